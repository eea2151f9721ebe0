package passfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
	"github.com/onepass/onepass/views/logictext"
)

// layout is what a file declares, by name.
type layout struct {
	// items holds each item under its folded name, and under its unique one.
	items map[string][]*item
	names []string
	// listed are the fields that `columns: all` gives.
	listed []*field
	// point and thousands are the marks of numbers in text.
	point, thousands rune
	dates            lazy[*views.Bounds]
	// positions is nil where they are bytes.
	positions *positions
	// length is the record_length that is an expression.
	length *views.Expr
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
	// anyFields[k] are its occurrences under each: those whose first k+1 subscripts are anyEntry.
	anyFields [][]*field

	condition *copybook.Condition
	derived   *derivedSpec
	// piped is the input of a pipe's field.
	piped *views.Expr
	// typed is the value of a field that its file gives as a number or a date, rather than as bytes.
	typed *views.Expr
	// when, fallback, invalid and carried are what the keys when, default, invalid and carry say of the item.
	when, fallback, invalid text
	carried                 bool
	// bad is set if the item has no format, because of an error.
	bad bool
	// decides marks a field that says whether its record is the header that carries it.
	decides bool
	// native marks COMP-5, and ordered a field with a byte_order of its own. settled is set once checkSettled has looked.
	native, ordered, settled bool
	// binary marks a packed or binary field, or a group that holds one. Its last X'00' is no padding.
	binary bool
	// decodedAtLoad marks a reference field whose value has been lowered into its table.
	decodedAtLoad bool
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
	inUse *views.Expr
	// number and count are set if the field is any entry of its table: which one it is, and how many are in use.
	number, count   *views.Expr
	value, presence lazy[*views.Expr]
}

func (it *item) newField(group *field, subscripts []int) *field {
	f := &field{item: it, group: group, subscripts: subscripts}
	if n := anyEntries(subscripts); n == 0 {
		it.fields = append(it.fields, f)
	} else {
		if it.anyFields == nil {
			it.anyFields = make([][]*field, len(it.bounds))
		}
		it.anyFields[n-1] = append(it.anyFields[n-1], f)
	}
	return f
}

func (f *field) label() string {
	n := anyEntries(f.subscripts)
	return f.unique + strings.Replace(logictext.Subscripted(f.subscripts), "0", views.AnyEntry, n)
}

// occurrence returns the field with those subscripts, which are within bounds. Any beyond the item's own are ignored.
func (it *item) occurrence(subscripts []int) *field {
	fields, index, n := it.fields, 0, min(anyEntries(subscripts), len(it.bounds))
	if n > 0 {
		fields = it.anyFields[n-1]
	}
	for i := n; i < len(it.bounds); i++ {
		index = index*it.bounds[i] + subscripts[i] - 1
	}
	return fields[index]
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

// conditional reports whether the item, or a group around it, has a `when`.
func (it *item) conditional() bool { return it != nil && (it.when.given() || it.parent.conditional()) }

// sharedSubscripts returns an entry's subscripts for the tables that the item lies in too.
func (it *item) sharedSubscripts(entry *field) []int {
	for outer := entry; outer != nil; outer = outer.group {
		if outer.table && it.within(outer.item) {
			return outer.subscripts
		}
	}
	return nil
}

// named returns the items that have a name.
func (l *layout) named(name string) []*item { return l.items[foldName(name)] }

func (l *layout) register(it *item) {
	if l.items == nil {
		l.items = map[string][]*item{}
	}
	for _, name := range slices.Compact([]string{foldName(it.name), foldName(it.unique)}) {
		l.items[name] = append(l.items[name], it)
	}
	l.names = append(l.names, it.unique)
}

// addComputed declares a field that has no bytes in the record: a derived or a piped one.
func (l *layout) addComputed(it *item) {
	it.unique = it.name
	l.register(it)
	l.listed = append(l.listed, it.newField(nil, nil))
}

var qualifier = regexp.MustCompile(`(?i)\s+OF\s+`)

// item returns the item that a key's value names, or nil.
func (f *file) item(name text) *item {
	if !name.usable() {
		return nil
	}
	parts := []string{name.value}
	if f.named(name.value) == nil {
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
	items := l.named(name)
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

// meanings returns the items that a name could be. Where its subscripts are part of an item's
// own name, as in a piped column called amount(2), it also returns the name without subscripts.
func (l *layout) meanings(n *logictext.Name) ([]*item, *logictext.Name) {
	if n.Subscripts != nil {
		whole := n.Field + logictext.Subscripted(n.Subscripts)
		if items := l.named(whole); items != nil {
			return items, logictext.NewName(n.Position(), whole)
		}
	}
	return l.candidates(n.Field, n.Of), n
}

// occurrence applies a name's subscripts to its sole candidate. Those of the
// tables that it shares with the entry may be left out.
func (f *file) occurrence(candidates []*item, n *logictext.Name, entry *field) *field {
	it := f.sole(candidates, n.Field, n.Position())
	if it == nil || it.bad {
		return nil
	}
	subscripts := n.Subscripts
	if missing := len(it.bounds) - len(subscripts); missing > 0 {
		for outer := entry; outer != nil; outer = outer.group {
			if outer.table && len(outer.subscripts) == missing && it.within(outer.item) {
				subscripts = slices.Concat(outer.subscripts, subscripts)
			}
		}
	}
	switch {
	case len(it.bounds) == 0 && len(subscripts) > 0:
		f.errorf(n.Position(), "%s is not in a table, so it takes no subscript", n.Field)
		return nil
	case len(subscripts) != len(it.bounds):
		f.errorf(n.Position(), "%s is in a table", n.Field).Hint = fmt.Sprintf("write %s, or give the view each", it.fields[0].label())
		return nil
	}
	for i, subscript := range subscripts {
		if written := i >= len(subscripts)-len(n.Subscripts); written && (subscript < 1 || subscript > it.bounds[i]) {
			f.errorf(n.Position(), "%s is outside its table, whose entries are 1 to %d", n, it.bounds[i])
			return nil
		}
	}
	return it.occurrence(subscripts)
}
