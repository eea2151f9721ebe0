package passfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
	"github.com/onepass/onepass/views/logictext"
)

// layout is the names of a file.
type layout struct {
	// items holds each item under its folded name, and under its unique one.
	items map[string][]*item
	names []string
	// listed are the fields that `columns: all` gives.
	listed []*field
	// point and thousands are the marks of numbers in text.
	point, thousands rune
	dates            lazy[*views.Bounds]
}

// item is something that a file declares: a field, a group, a level-88 condition or a derived field.
type item struct {
	// name is as declared. No other item of the file has the same unique name.
	name, unique string
	at           views.Position
	parent       *item
	format       value.Format
	// bounds are the sizes of the tables that the item is or lies in, outermost first.
	bounds []int
	table  bool
	// fields are the item's occurrences, in the order of the record.
	fields []*field

	condition *copybook.Condition
	derived   *derivedSpec
	// piped is the input of a pipe's field.
	piped          *views.Expr
	when, fallback text
	carried, bad   bool
	// decides marks a field that says whether its record is the header that carries it.
	decides bool
	// tested marks a reference field whose class a view has tested.
	tested bool
}

// field is one occurrence of an item.
type field struct {
	*item
	group      *field
	subscripts []int
	// offset is the field's with every table at its largest; shift, if any, takes off the entries not in use.
	offset int
	shift  *views.Expr
	// inUse is the condition for an entry of a DEPENDING ON table.
	inUse           *views.Expr
	value, presence lazy[*views.Expr]
}

func (it *item) newField(group *field, subscripts []int) *field {
	f := &field{item: it, group: group, subscripts: subscripts}
	it.fields = append(it.fields, f)
	return f
}

func (f *field) label() string { return f.unique + logictext.Subscripted(f.subscripts) }

// occurrence returns the field with those subscripts, which are within bounds. Any beyond the item's own are ignored.
func (it *item) occurrence(subscripts []int) *field {
	index := 0
	for i, bound := range it.bounds {
		index = index*bound + subscripts[i] - 1
	}
	return it.fields[index]
}

// within reports whether the item is, or lies in, another.
func (it *item) within(outer *item) bool {
	for ; it != nil; it = it.parent {
		if it == outer {
			return true
		}
	}
	return false
}

func (l *layout) register(it *item) {
	if l.items == nil {
		l.items = map[string][]*item{}
	}
	for _, name := range slices.Compact([]string{foldName(it.name), foldName(it.unique)}) {
		l.items[name] = append(l.items[name], it)
	}
	l.names = append(l.names, it.unique)
}

// spreader gives every occurrence of a record's items a field.
type spreader struct {
	*file
	declared map[*copybook.Item]*item
	// conditions are the level-88 items of each item.
	conditions map[*item][]*item
	all        []*item
}

func (f *file) spread(root *copybook.Item) {
	s := &spreader{file: f, declared: map[*copybook.Item]*item{}, conditions: map[*item][]*item{}}
	if !s.declare(root, nil, 1) {
		f.broken = true
		return
	}
	s.name()
	s.children(root, nil, nil, 0, nil)
}

// declare makes the items beneath one, of which a record has that many.
func (s *spreader) declare(group *copybook.Item, parent *item, occurrences int) bool {
	for _, source := range group.Children {
		it := &item{name: source.Name, at: source.At, parent: parent, format: source.Format, table: source.Occurs > 0}
		if parent != nil {
			it.bounds = parent.bounds
		}
		if it.table {
			it.bounds = append(slices.Clip(it.bounds), source.Occurs)
		}
		s.declared[source], s.all = it, append(s.all, it)
		for i, condition := range source.Conditions {
			named := &item{name: condition.Name, at: condition.At, parent: it, bounds: it.bounds, condition: &source.Conditions[i]}
			s.conditions[it], s.all = append(s.conditions[it], named), append(s.all, named)
		}
		count := occurrences * max(source.Occurs, 1)
		if s.fields += count * (1 + len(source.Conditions)); s.fields > maxFields {
			s.errorf(source.At, "the files of a pass have at most %d fields, counting every entry of a table", maxFields)
			return false
		}
		if !s.declare(source, it, count) {
			return false
		}
	}
	return true
}

// name gives each item a unique name: its own, or if that is shared, one with its groups' names before it.
func (s *spreader) name() {
	shared, taken := map[string]int{}, map[string]int{}
	for _, it := range s.all {
		shared[foldName(it.name)]++
	}
	for _, it := range s.all {
		if it.name == "" {
			continue
		}
		name := it.name
		if len(s.spec.Copybook) > 0 {
			name = foldName(name)
		}
		if shared[foldName(name)] > 1 {
			for group := it.parent; group != nil && (shared[name] > 0 || taken[name] > 0); group = group.parent {
				if group.name != "" {
					name = foldName(group.name) + "_" + name
				}
			}
			for stem := name; shared[name] > 0 || taken[name] > 0; {
				taken[stem]++
				name = stem + "_" + strconv.Itoa(taken[stem])
			}
			taken[name]++
		}
		it.unique = name
		s.register(it)
	}
}

// children spreads what lies in one occurrence of a group, which is that many
// bytes after the first. It returns by how much the occurrence falls short of its
// largest size, as a negative number of bytes; nil if it never does.
func (s *spreader) children(source *copybook.Item, group *field, subscripts []int, distance int, shift *views.Expr) (shortfall *views.Expr) {
	for _, child := range source.Children {
		if short := s.entries(child, group, subscripts, distance, plus(shift, shortfall)); !child.Overlaid {
			shortfall = plus(shortfall, short)
		}
	}
	return shortfall
}

// entries spreads an item, or all the entries of a table. It returns their shortfall.
func (s *spreader) entries(source *copybook.Item, group *field, outer []int, distance int, shift *views.Expr) (shortfall *views.Expr) {
	it, size := s.declared[source], source.Format.Length
	var count *views.Expr
	if source.DependsOn != nil {
		count = s.count(source, s.declared[source.DependsOn].occurrence(outer))
		unused := views.Arithmetic(views.OpSubtract, count, views.Integer(source.Occurs), value.Exact)
		shortfall = views.Arithmetic(views.OpMultiply, unused, views.Integer(size), value.Exact)
	}
	for entry := range max(source.Occurs, 1) {
		subscripts := outer
		if it.table {
			subscripts = append(slices.Clip(outer), entry+1)
		}
		f := it.newField(group, subscripts)
		f.offset, f.shift = source.Offset+distance+entry*size, shift
		if count != nil {
			f.inUse = views.Compare(count, views.GreaterOrEqual, views.Integer(entry+1))
		}
		for _, condition := range s.conditions[it] {
			condition.newField(f, subscripts)
		}
		if len(source.Children) == 0 && it.name != "" && !source.Renames {
			s.listed = append(s.listed, f)
		}
		short := s.children(source, f, subscripts, distance+entry*size, shift)
		if shift = plus(shift, short); short != nil && count != nil {
			short = views.Choose(f.inUse, short, views.Integer(0))
		}
		shortfall = plus(shortfall, short)
	}
	return shortfall
}

// count is the entries of a table that are in use. All that follows rests on it, so it is never empty.
func (s *spreader) count(table *copybook.Item, counter *field) *views.Expr {
	name, format := counter.label(), counter.format
	count := views.Decode(views.Slice(s.record, counter.offset, format.Length, counter.shift).Named(name), format, s.collation).Named(name).Placed(counter.at)
	fits := views.And(views.Compare(count, views.GreaterOrEqual, views.Integer(0)), views.Compare(count, views.LessOrEqual, views.Integer(table.Occurs)))
	reason := fmt.Sprintf("%s is not from 0 to %d, as the count of table %s must be", name, table.Occurs, cmp.Or(table.Name, "FILLER"))
	return views.Choose(fits, count, views.Fault(views.Integer(0), reason).Named(name).Placed(table.At))
}

// plus adds two numbers of bytes, either of which may be nil for none.
func plus(a, b *views.Expr) *views.Expr {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	sum := views.Arithmetic(views.OpAdd, a, b, value.Exact)
	sum.Type.Digits = value.Int(copybook.MaxRecordLength).Digits() // and not one more for each term
	return sum
}

var qualifier = regexp.MustCompile(`(?i)\s+OF\s+`)

// item returns the item that a key's value names, or nil.
func (f *file) item(name text) *item {
	if name.bad || !name.given() {
		return nil
	}
	parts := []string{name.value}
	if f.items[foldName(name.value)] == nil {
		parts = qualifier.Split(strings.NewReplacer("{", "", "}", "").Replace(name.value), -1)
	}
	candidates := f.candidates(parts[0], parts[1:])
	if len(candidates) == 0 && !f.broken {
		f.errorf(name.at, "file %s has no field or group %s", f.name.value, name.value).Hint = f.suggest(parts[0], f.names)
	}
	return f.sole(candidates, name.value, name.at)
}

// candidates returns the items of that name that lie in those groups, innermost first.
func (l *layout) candidates(name string, groups []string) []*item {
	items := l.items[foldName(name)]
	if len(groups) == 0 {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		rest := groups
		for group := it.parent; group != nil && len(rest) > 0; group = group.parent {
			if foldName(group.name) == foldName(rest[0]) {
				rest = rest[1:]
			}
		}
		return len(rest) > 0
	})
}

// sole returns the only candidate, and reports a name that has several.
func (f *file) sole(candidates []*item, name string, at views.Position) *item {
	switch len(candidates) {
	case 0:
		return nil
	case 1:
		return candidates[0]
	}
	f.errorf(at, "file %s has %d items named %s", f.name.value, len(candidates), name).Hint =
		fmt.Sprintf("say which with OF and its group, or write %s or %s", candidates[0].unique, candidates[1].unique)
	return nil
}
