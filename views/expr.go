package views

import (
	"iter"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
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

	Int       value.Int128    `json:",omitzero"`
	Text      []byte          `json:",omitempty"`
	Index     int             `json:",omitempty"`
	Length    int             `json:",omitempty"`
	Relation  Relation        `json:",omitempty"`
	Rounding  value.Rounding  `json:",omitempty"`
	Precision value.Precision `json:",omitempty"`
	Format    value.Format    `json:",omitzero"`
	Join      *Join           `json:"-"`
	Routine   *Routine        `json:"-"`
}

// Parts yields e and all the arguments beneath it, each before its own.
func (e *Expr) Parts() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { e.walk(yield, map[*Expr]bool{}) }
}

func (e *Expr) walk(yield func(*Expr) bool, seen map[*Expr]bool) bool {
	if seen[e] {
		return true
	}
	seen[e] = true
	return yield(e) && !slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !arg.walk(yield, seen) })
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

// Op is the operation of an Expr. The function of the same name says what it
// does. Manifests hold these numbers, so new ones go at the end.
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
	OpOtherwise
	OpUnmatched
	OpFault
	OpApply
)

// Routine is a conversion or test that a reader has prepared for particular
// formats, such as one of z/OS's assignments. See Apply.
type Routine struct {
	// Key is the same for routines that do the same, so that views share the work.
	Key string
	// Label describes the routine in listings.
	Label string
	// New returns the routine for one thread.
	New func() RoutineFunc
	// Stops, if set, picks the faults whose policy is Fail whatever the expression's OnFault.
	Stops func(reason string) bool
}

// Stops reports whether a fault of the operation stops the run whatever its OnFault.
func (e *Expr) Stops(reason string) bool {
	return e.Routine != nil && e.Routine.Stops != nil && e.Routine.Stops(reason)
}

// RoutineFunc works out the listed rows of dst from args. For a row that it
// finds fault with, it stores the value that z/OS would go on with, and calls
// fault with a reason that is the same for every such row.
type RoutineFunc func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(row int, reason string))
