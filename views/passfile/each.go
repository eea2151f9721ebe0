package passfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

// This file lowers each. A view's logic is lowered once, in a scope that stands for any one of a record's rows.

// anyEntry is the subscript of the entry that a row has. No numbered subscript comes before it.
const anyEntry = 0

// anyEntries counts the subscripts that are anyEntry.
func anyEntries(subscripts []int) (n int) {
	for n < len(subscripts) && subscripts[n] == anyEntry {
		n++
	}
	return n
}

// scopeOn returns the view's scope on a file: on its records, or under each on their rows. It returns nil after an error.
func (v *view) scopeOn(f *file) *scope {
	name := v.spec.Each
	if !name.given() {
		return f.scope.of(v)
	}
	l := v.lookups.get(name.value)
	if l != nil && !slices.ContainsFunc(f.named(name.value), func(it *item) bool { return it.table }) {
		if !l.findsAll() && !l.spec.Parent.given() {
			v.errorf(name.at, "lookup %s finds only one record, so there is nothing for each to do", l.name.value).Hint =
				"give the lookup `duplicates: all` or a `parent`, or leave each out"
		}
		s := f.newScope(nil).of(v)
		s.each = l
		s.eachJoin() // for its errors, even if no column reads it
		return s
	}
	before := len(v.diagnostics)
	switch table := f.item(name); {
	case table == nil && len(v.diagnostics) > before && len(v.lookups.all) > 0:
		d := &v.diagnostics[before]
		d.Hint = cmp.Or(v.lookups.suggest(name.value), d.Hint, "each names a table of the copybook, or a lookup")
	case table == nil:
	case !table.table:
		v.errorf(name.at, "%s is not a table", name.value).Hint = "each names the item that has OCCURS, or a lookup"
	default:
		return f.newScope(table.occurrence(make([]int, len(table.bounds)))).of(v)
	}
	return nil
}

// eachJoin returns the join that has a record for each row, in a scope under each with a lookup.
func (s *scope) eachJoin() *views.Join { return s.joinNamed(s.each, s.view.spec.Each.at) }

// rows returns the Each whose rows the scope stands for, or nil if it stands for whole records.
func (s *scope) rows() *views.Each {
	if s.each != nil {
		return &views.Each{Join: s.joins[joinKey{lookup: s.each}].value}
	}
	return s.file.entriesOf(s.entry)
}

// entriesOf returns the Each that has a row for every entry that a field may be, or lie in. It is nil for a numbered field.
func (f *file) entriesOf(field *field) *views.Each {
	for field != nil && field.number == nil {
		field = field.group
	}
	if field == nil {
		return nil
	}
	each := &views.Each{Outer: f.entriesOf(field.group), Count: field.count}
	if present := f.presence(field.group); present != nil {
		each.Count = views.Choose(present, field.count, views.Integer(0))
	}
	return each
}

// entryNumber returns the last subscript of a field in a table.
func (f *field) entryNumber() *views.Expr {
	for !f.table {
		f = f.group
	}
	return cmp.Or(f.number, views.Integer(f.subscripts[len(f.subscripts)-1]))
}

// byNumber returns a value of a field under each that must be worked out for every numbered field that it may be.
func (f *field) byNumber(of func(numbered *field) *views.Expr) *views.Expr {
	n := anyEntries(f.subscripts)
	if n == 0 {
		return of(f)
	}
	return pick(views.Entry(n, f.bounds[n-1]), 1, f.bounds[n-1], func(number int) *views.Expr {
		subscripts := slices.Clone(f.subscripts)
		subscripts[n-1] = number
		return f.occurrence(subscripts).byNumber(of)
	})
}

// pick returns the value that goes with a number from first to last. It halves the range, so that a row takes few steps.
func pick(number *views.Expr, first, last int, of func(int) *views.Expr) *views.Expr {
	if first == last {
		return of(first)
	}
	middle := (first + last) / 2
	return views.Choose(views.Compare(number, views.LessOrEqual, views.Integer(middle)), pick(number, first, middle, of), pick(number, middle+1, last, of))
}

// splitFilter cuts a condition into the leading tests that are the same for all the rows of a record, and the rest. Either may be nil.
func splitFilter(condition *views.Expr) (ofRecord, ofRow *views.Expr) {
	switch {
	case condition == nil || !condition.VariesByRow():
		return condition, nil
	case condition.Op != views.OpAnd:
		return nil, condition
	}
	ofRecord, ofRow = splitFilter(condition.Args[0])
	if ofRow != nil {
		return ofRecord, views.And(ofRow, condition.Args[1])
	}
	more, ofRow := splitFilter(condition.Args[1])
	return views.Both(ofRecord, more), ofRow
}

func (l *lookup) findsAll() bool { return l.spec.Duplicates.value == "all" }

// forRows returns a join as a scope under each makes it.
func (l *lookup) forRows(s *scope, join *views.Join) *views.Join {
	if join == nil {
		return nil
	}
	join = l.loadedIfUnsorted(join)
	join.Each = s.each == l
	return join
}

// loadedIfUnsorted has a merged lookup load its file after all if its key differs between the rows of a record, for those come in no order.
func (l *lookup) loadedIfUnsorted(join *views.Join) *views.Join {
	if join.Table != nil && join.Table.Merged && views.Found(join).VariesByRow() {
		loaded := *join.Table
		loaded.Merged = false
		join.Table = l.share(&loaded, fmt.Sprintf("loaded %p", join.Table))
	}
	return join
}
