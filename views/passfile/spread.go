package passfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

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
	s.children(root, occurrence{})
}

// declare makes the items beneath one, of which a record has that many.
func (s *spreader) declare(group *copybook.Item, parent *item, occurrences int) bool {
	for _, source := range group.Children {
		it := &item{name: source.Name, at: source.At, parent: parent, format: source.Format, table: source.Occurs > 0, native: source.Native()}
		if parent != nil {
			it.bounds = parent.bounds
		}
		if it.table {
			it.bounds = append(slices.Clip(it.bounds), source.Occurs)
		}
		for outer := it; outer != nil && !outer.binary && !source.Format.InCharacters() && source.Format.Usage != value.National; outer = outer.parent {
			outer.binary = true
		}
		s.declared[source] = it
		s.all = append(s.all, it)
		for i, condition := range source.Conditions {
			named := &item{name: condition.Name, at: condition.At, parent: it, bounds: it.bounds, condition: &source.Conditions[i]}
			s.conditions[it] = append(s.conditions[it], named)
			s.all = append(s.all, named)
		}
		count := occurrences * max(source.Occurs, 1)
		s.fields += count * (1 + len(source.Conditions))
		if s.fields > maxFields {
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

// occurrence says where one occurrence of a group lies in the record.
type occurrence struct {
	group      *field
	subscripts []int
	// distance is the bytes from the group's first occurrence, with every table at its largest.
	distance int
	// shift takes off the entries not in use that come before; nil if there can be none.
	shift *views.Expr
}

// children spreads what lies in one occurrence of a group. It returns by how much the
// occurrence falls short of its largest size, as a negative number of bytes; nil if it never does.
func (s *spreader) children(source *copybook.Item, in occurrence) (shortfall *views.Expr) {
	start := in.shift
	for _, child := range source.Children {
		in.shift = plus(start, shortfall)
		if child.Renames { // Its bytes come before any table that varies.
			in.shift = start
		}
		if short := s.entries(child, in); !child.Overlaid {
			shortfall = plus(shortfall, short)
		}
	}
	return shortfall
}

// entries spreads an item, or all the entries of a table. It returns their shortfall.
func (s *spreader) entries(source *copybook.Item, in occurrence) (shortfall *views.Expr) {
	it, size := s.declared[source], source.Format.Length
	var count *views.Expr
	if source.DependsOn != nil {
		count = s.count(source, s.declared[source.DependsOn].occurrence(in.subscripts))
		unused := views.Arithmetic(views.OpSubtract, count, views.Integer(source.Occurs), value.Exact)
		shortfall = views.Arithmetic(views.OpMultiply, unused, views.Integer(size), value.Exact)
	}
	// shifts has that of each entry, and short is the latest one's own shortfall.
	shifts, short := []*views.Expr{in.shift}, (*views.Expr)(nil)
	for entry := range max(source.Occurs, 1) {
		subscripts := in.subscripts
		if it.table {
			subscripts = append(slices.Clip(subscripts), entry+1)
		}
		f := it.newField(in.group, subscripts)
		if count != nil {
			f.inUse = views.Compare(count, views.GreaterOrEqual, views.Integer(entry+1))
		}
		short = s.children(source, s.lay(source, f, in.distance+entry*size, shifts[entry]))
		shifts = append(shifts, plus(shifts[entry], short))
		if short != nil && count != nil { // an entry not in use is in the shortfall already, whole
			shortfall = plus(shortfall, views.Choose(f.inUse, short, views.Integer(0)))
		} else {
			shortfall = plus(shortfall, short)
		}
	}
	if it.table && anyEntries(in.subscripts) == len(in.subscripts) {
		s.anyEntry(source, in, count, short, shifts[:source.Occurs])
	}
	return shortfall
}

// lay gives a field its place and its conditions, and returns the occurrence of what lies in it.
func (s *spreader) lay(source *copybook.Item, f *field, distance int, shift *views.Expr) occurrence {
	f.offset, f.shift = source.Offset+distance, shift
	for _, condition := range s.conditions[f.item] {
		condition.newField(f, f.subscripts)
	}
	if len(source.Children) == 0 && f.name != "" && !source.Renames && anyEntries(f.subscripts) == 0 {
		s.listed = append(s.listed, f)
	}
	return occurrence{f, f.subscripts, distance, shift}
}

// anyEntry spreads the entry of a table that each reads: the first, shifted by all those before the row's own.
// Count is nil if all are in use. The others describe the numbered entries: the shortfall of one, and the shifts of all.
func (s *spreader) anyEntry(source *copybook.Item, in occurrence, count, short *views.Expr, shifts []*views.Expr) {
	it := s.declared[source]
	f := it.newField(in.group, append(slices.Clip(in.subscripts), anyEntry))
	f.number, f.count = views.Entry(len(f.subscripts), source.Occurs), cmp.Or(count, views.Integer(source.Occurs))
	if count != nil {
		f.inUse = views.Compare(count, views.GreaterOrEqual, f.number)
	}
	start, stride := in.shift, views.Integer(source.Format.Length)
	if short != nil && s.holdsOwnCount(source) {
		start = pick(f.number, 1, source.Occurs, func(n int) *views.Expr { return cmp.Or(shifts[n-1], views.Integer(0)) })
	} else {
		stride = plus(stride, short)
	}
	before := views.Arithmetic(views.OpSubtract, f.number, views.Integer(1), value.Exact)
	s.children(source, s.lay(source, f, in.distance, plus(start, views.Arithmetic(views.OpMultiply, before, stride, value.Exact))))
}

// holdsOwnCount reports whether the entries of a table can differ in size, since each has the count of a table in it.
func (s *spreader) holdsOwnCount(table *copybook.Item) bool {
	for inner := range table.All() {
		if inner != table && inner.DependsOn != nil && s.declared[inner.DependsOn].within(s.declared[table]) {
			return true
		}
	}
	return false
}

// count is the entries of a table that are in use. All that follows rests on it, so it is never empty.
func (s *spreader) count(table *copybook.Item, counter *field) *views.Expr {
	s.checkSettled(counter.item)
	name, format := counter.label(), counter.format
	stored := s.bytesOf(counter, views.Fail)
	count := views.Decode(stored, format, s.collation).Named(name).Placed(counter.at)
	fits := views.And(views.Compare(count, views.GreaterOrEqual, views.Integer(0)), views.Compare(count, views.LessOrEqual, views.Integer(table.Occurs)))
	reason := fmt.Sprintf("%s is not from 0 to %d, as the count of table %s must be", name, table.Occurs, cmp.Or(table.Name, "FILLER"))
	if table.Unbounded {
		reason += ", which is the limit for an UNBOUNDED table: declare a larger size in its place"
	}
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
