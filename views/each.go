package views

import "github.com/onepass/onepass/value"

// Each makes a record fan out into rows: one for each entry of a table in it, or for each
// record that a lookup finds. A row has the fields of its record, and the rows keep their order.
type Each struct {
	// Outer, for a table within a table, makes the rows that fan out in their turn.
	Outer *Each
	// Where, if set, picks the records that have rows at all.
	Where *Expr
	// Count is the number of rows, a whole number that is not negative. Entry numbers them.
	Count *Expr
	// Join, in place of Count, gives a row for each record that it finds, or one in which it fails. Its Each is set.
	Join *Join
}

// Levels returns the Each and those around it, outermost first. A nil Each has none.
func (e *Each) Levels() []*Each {
	if e == nil {
		return nil
	}
	return append(e.Outer.Levels(), e)
}

// Entry numbers from 1 the rows that one level of an Each makes of a record, which are at most so many. The outermost level is 1.
func Entry(level, most int) *Expr {
	return &Expr{Op: OpEntry, Name: "entry_number", Level: level, Type: Integer(most).Type}
}

// VariesByRow reports whether e can differ between the rows that an Each makes of one record.
func (e *Expr) VariesByRow() (varies bool) {
	w := Walker{Visit: func(_ *File, part *Expr) { varies = varies || part.Op == OpEntry || part.Join != nil && part.Join.Each }}
	w.exprs(nil, e)
	return varies
}

// AnyEntry stands in the name of a field for a subscript that is the row's Entry, as in price(entry).
const AnyEntry = "entry"

// Depth is, for the record that a join finds in a tree, 1 if it is a root, and otherwise one more than its parent's.
func Depth(join *Join) *Expr { return ofTree(join, OpDepth, "depth") }

// TreeOrder numbers the records of a tree from 1: parents before their children, and siblings in the order of the file.
func TreeOrder(join *Join) *Expr { return ofTree(join, OpTreeOrder, "place in the tree") }

func ofTree(join *Join, op Op, name string) *Expr {
	return Lookup(join, &Expr{Op: op, Name: name, Type: value.Type{Kind: value.KindNumber, Digits: 9}})
}

// Tree says how the rows of a view that is sorted by a tree nest. Both index the view's Columns, and are sort keys.
type Tree struct {
	// Label is the column that is indented, and Depth a hidden one that is 1 in a root.
	Label, Depth int
}
