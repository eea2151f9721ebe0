package views

// Statement is one step of a view's logic: an *If, *Assign, *Write, *Repeat or *Stop.
type Statement interface{ statement() }

// If runs Then for the records that meet Condition, and Else for the others.
type If struct {
	Condition  *Expr
	Then, Else []Statement
}

// Assign gives a column its value. The value has the column's kind and, if it
// is a number, no more decimals; the compiler adds zeros and recodes text.
//
// An SK or DT column keeps its value from one record to the next, and starts as
// zero or X'00'. A CT column is empty if Optional, or else zero, until assigned.
// Logic that reads an earlier record's value ahead of an Assign to that column runs a record at a time.
type Assign struct {
	// Column indexes the view's Columns.
	Column int
	Value  *Expr
}

// Write writes one row, to a view or to a pipe.
type Write struct {
	// To is the view itself or one of the pass's Datasets; nil if Pipe is set.
	To   *View
	Pipe *File
	// Values are the row; nil stands for the view's extracted columns as they are.
	Values []*Expr
	// Input marks a write of the event record, unchanged.
	Input bool
	// Copy marks a write that repeats the one before it to another place, and so is not counted.
	Copy bool
	// EmptiesCT keeps the values that CT columns have so far out of later writes. Logic can still read them.
	EmptiesCT bool
	At        Position
}

// Repeat calls a write exit, and runs Logic for each record that the exit gives. That logic assigns no column.
type Repeat struct {
	// Call is a CallExit.
	Call  *Expr
	Logic []Statement
}

// Stop ends the view's work on a record.
type Stop struct{}

func (*If) statement()     {}
func (*Assign) statement() {}
func (*Write) statement()  {}
func (*Repeat) statement() {}
func (*Stop) statement()   {}
