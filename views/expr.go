package views

import (
	"iter"

	"github.com/onepass/onepass/value"
)

// Expr is a typed expression. It is never changed once built, so it can be
// shared. Build one with the functions of this package, which work out its Type.
//
// An operation on an empty value gives an empty value, and a test of one is
// false, unless the Op says otherwise.
type Expr struct {
	Op   Op
	Type value.Type
	Args []*Expr `json:",omitempty"`

	// Name is what messages and listings call the expression, if it is a field or parameter.
	Name string   `json:",omitempty"`
	At   Position `json:"-"`
	// OnFault says what happens to a record for which the operation itself fails.
	OnFault Policy `json:",omitempty"`
	// Advice ends the message of a fault that another policy would have gone on with.
	Advice string `json:"-"`

	// Int is a constant number, date or condition.
	Int value.Int128 `json:",omitzero"`
	// Text is constant text or bytes, or the reason of a Fault.
	Text []byte `json:",omitempty"`
	// Input is the number of an Input, and Column the index of a ColumnValue in its view's Columns.
	Input, Column int
	// Offset is how many bytes or characters come before a Slice or a Substring.
	Offset int
	// Length is how many bytes or characters a Slice, Substring, Right or Pad gives.
	Length int
	// Digits is the most digits that the result of a Round may have.
	Digits int
	// Filler is the byte that IsFilled tests for.
	Filler byte
	// Level is that of the Each whose rows an Entry numbers.
	Level int
	// Unit is what a Span counts: days, months or years.
	Unit value.Grain
	// View tells apart the Inputs that are rows of different views, and the columns that they keep from record to record.
	View ViewID
	// JoinID and TableValue are set by the compiler: the ID of the join that a
	// Found tests, and which of its table's values a Lookup reads.
	JoinID, TableValue int

	// Function names what a Call calls, and Settings are the constants that follow its Args.
	Function string
	Settings []*Expr

	// These belong to the operations whose functions take them.
	Relation  Relation        `json:",omitempty"`
	Rounding  value.Rounding  `json:",omitempty"`
	Precision value.Precision `json:",omitempty"`
	Format    value.Format    `json:",omitzero"`
	Join      *Join           `json:"-"`
	Routine   *Routine        `json:"-"`
	Exit      Exit            `json:"-"`
}

// Parts yields e and all the arguments beneath it, each once and before its own.
func (e *Expr) Parts() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { e.walk(yield, map[*Expr]bool{}) }
}

func (e *Expr) walk(yield func(*Expr) bool, seen map[*Expr]bool) bool {
	if seen[e] {
		return true
	}
	seen[e] = true
	if !yield(e) {
		return false
	}
	for _, arg := range e.Args {
		if !arg.walk(yield, seen) {
			return false
		}
	}
	return true
}

// Policy says what to do about a fault. A fault counts only if a view uses the faulty value.
type Policy uint8

// The policies.
const (
	// Fail stops the run, or rejects the record.
	Fail Policy = iota
	// Tolerate goes on with the value that z/OS gives, and counts a mainframe-rule event.
	Tolerate
	// Blank makes the value empty, and counts that.
	Blank
	// Ignore goes on as Tolerate does, and counts nothing.
	Ignore
)

// Relation is the operator of a comparison: the set of outcomes for which it holds.
type Relation uint8

// The relations.
const (
	Less Relation = 1 << iota
	Equal
	Greater
	LessOrEqual    = Less | Equal
	GreaterOrEqual = Greater | Equal
	NotEqual       = Less | Greater
)

// Holds reports whether the relation holds for an order of -1, 0 or 1.
func (r Relation) Holds(order int) bool { return r>>(order+1)&1 != 0 }

// Mirrored is the relation that holds once the two sides have changed places.
func (r Relation) Mirrored() Relation { return r&Equal | r&Less<<2 | r&Greater>>2 }

// Op is the operation of an Expr. The function of the same name says what it
// does. Each also has a name in the schema of manifests, in extractfile.
type Op uint8

// The operations.
const (
	OpConstant Op = iota
	OpEmpty
	OpColumn
	OpAdd
	OpSubtract
	OpMultiply
	OpDivide
	OpAbs
	OpRound
	OpCompare
	OpContains
	OpBeginsWith
	OpEndsWith
	OpIsFilled
	OpIsNumeric
	OpIsEmpty
	OpAnd
	OpOr
	OpNot
	OpChoose
	OpSubstring
	OpRight
	OpPad
	OpConcat
	OpRecode
	OpRegrain
	OpRetype
	OpSpan
	OpInput
	OpSlice
	OpDecode
	OpPrior
	OpCarry
	OpSourceFile
	OpRecordNumber
	OpLookup
	OpFound
	OpEntry
	OpDepth
	OpTreeOrder
	OpOtherwise
	OpUnmatched
	OpFault
	OpApply
	OpCall
	OpExtreme
	OpLastDay
	OpExit
	OpInherited
	// OpPosition is made by the compiler alone. It gives the record's logictable.Position.
	OpPosition
)
