// Package logictext parses GenevaERS logic text into an untyped syntax tree.
//
// Parse, ParseValue and ParseCondition keep nothing between calls, but a Source
// serves for one of them only, since its Locate never goes back.
//
// The parser knows the grammar, which statements each context allows, and
// whether a thing is a condition or a value. Names and types are for the
// reader that lowers the tree, because pass files and Workbench exports give
// them different rules. What the two share is here: the flow of control
// (Lowering) and the run and fiscal dates (Clock).
package logictext

import (
	"strconv"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// Node is any part of the tree.
type Node interface{ Position() views.Position }

type place struct{ at views.Position }

// Position is where the node starts, or for a Binary where its operator stands.
func (p place) Position() views.Position { return p.at }

// Expr is a value or a condition. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// Number is a numeric constant, as typed and without a sign.
type Number struct {
	place
	Text string
}

// String is a text constant. If Hex is set, Text holds the bytes that were spelled.
type String struct {
	place
	Text string
	Hex  bool
}

// Name is {Field} or {Lookup.Field}. As the argument of ISFOUND and ISNOTFOUND it has only a Lookup.
type Name struct {
	place
	Lookup, Field string
	// Date is the effective date of the lookup, or nil.
	Date    Expr
	Symbols []Symbol

	// Of and Subscripts are those of a pass file's `a OF b(2)`.
	Of         []string
	Subscripts []int
	// Hyphenated is the whole of a-b-c, if this is one of its words and has no
	// braces. It is a subtraction, but may have been meant as one name.
	Hyphenated string
}

// NewName returns the name of a field that was given apart from any logic text.
func NewName(at views.Position, field string) *Name { return &Name{place: place{at}, Field: field} }

func (n *Name) String() string {
	text := strings.Join(append([]string{n.Field}, n.Of...), " OF ") + Subscripted(n.Subscripts)
	if n.Lookup == "" || n.Field == "" {
		return n.Lookup + text
	}
	return n.Lookup + "." + text
}

// AsCall returns a name with subscripts, such as MOD(7, 3), as the call that it may also be; nil for any other name.
func (n *Name) AsCall() *Call {
	if n.Subscripts == nil || n.Lookup != "" || n.Of != nil {
		return nil
	}
	call := &Call{place: n.place, Function: Function(strings.ToUpper(n.Field))}
	for _, subscript := range n.Subscripts {
		call.Args = append(call.Args, &Number{n.place, strconv.Itoa(subscript)})
	}
	return call
}

// Subscripted spells subscripts as they follow a name: "(2,1)", or "" for none.
func Subscripted(subscripts []int) string {
	if len(subscripts) == 0 {
		return ""
	}
	parts := make([]string, len(subscripts))
	for i, n := range subscripts {
		parts[i] = strconv.Itoa(n)
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// Symbol gives a value, a *Number or a *String, to the key part of a lookup. The Name lacks its $.
type Symbol struct {
	place
	Name  string
	Value Expr
}

// ColumnRef is COL.n, which counts from 1.
type ColumnRef struct {
	place
	Number int
}

// Casts are those that stand before an item or before COLUMN.
type Casts struct {
	// Usage is nil if there is no cast of type.
	Usage *value.Usage
	// NoDate is <NODTF>.
	NoDate bool
}

// Cast reads the bytes of an item in another way.
type Cast struct {
	place
	Casts
	X Expr
}

// Date is DATE("text", layout). A pass file may leave the layout out, or write just 2026-01-31.
type Date struct {
	place
	Text   string
	Layout value.DateLayout
}

// Unary is a sign (Add or Subtract) or Not.
type Unary struct {
	place
	Op Operator
	X  Expr
}

// Binary is any operator but Not. Chains lean to the left.
type Binary struct {
	place
	Op   Operator
	X, Y Expr
}

// Test is IN, BETWEEN, LIKE or MATCHES, which only pass files have.
type Test struct {
	place
	Op Operator
	// Negated marks a NOT before the word.
	Negated bool
	X       Expr
	// Others are the list, the two ends, or the pattern.
	Others []Expr
}

// Case is CASE ... END, which only pass files have.
type Case struct {
	place
	// Subject is nil if the Whens are conditions, rather than values that it may equal.
	Subject      Expr
	Whens, Thens []Expr
	// Else may be nil.
	Else Expr
}

// Call applies a function. For one of GenevaERS's own forms, the parser has checked the number and form
// of its arguments. In a pass file, any other has only Args, and it is for the reader to know the name.
type Call struct {
	place
	Function Function
	// Negated marks the ISNOT form of a test.
	Negated bool
	// Args are the operands, and Counts the whole numbers that follow them.
	Args   []Expr
	Counts []int
}

func (*Number) expr()    {}
func (*String) expr()    {}
func (*Name) expr()      {}
func (*ColumnRef) expr() {}
func (*Cast) expr()      {}
func (*Date) expr()      {}
func (*Clock) expr()     {}
func (*Unary) expr()     {}
func (*Binary) expr()    {}
func (*Call) expr()      {}
func (*Test) expr()      {}
func (*Case) expr()      {}

// Statement is an *If, *Select, *Assign or *Write.
type Statement interface {
	Node
	statement()
}

// If is IF ... THEN ... ELSE ... ENDIF.
type If struct {
	place
	Condition  Expr
	Then, Else []Statement
}

// Select is SELECTIF or SKIPIF, or without a Condition SELECT or SKIP.
type Select struct {
	place
	Skip      bool
	Condition Expr
}

// Assign is COLUMN = Value, or COL.n = Value.
type Assign struct {
	place
	// Column counts from 1; 0 is the current column.
	Column int
	Casts  Casts
	Value  Expr
}

// WriteSource is what a WRITE writes: its SOURCE option in capitals, or "" if it has none.
type WriteSource string

// The sources of a write.
const (
	SourceInput WriteSource = "INPUT"
	SourceData  WriteSource = "DATA"
	SourceView  WriteSource = "VIEW"
)

// Destination is the kind of a WRITE's DEST option.
type Destination uint8

// The destinations.
const (
	ToDefault Destination = iota
	ToExtract
	ToFile
)

// Write is WRITE(...).
type Write struct {
	place
	Source      WriteSource
	Destination Destination
	// Extract is the work file of ToExtract; 0 if no number was given.
	Extract int
	// LogicalFile and PhysicalFile are those of ToFile. The second may be missing.
	LogicalFile, PhysicalFile string
	// Exit is nil if the write names none.
	Exit *Exit
}

// Exit is a write exit, named as USEREXIT does or, if ByModule, as PROCEDURE does.
type Exit struct {
	Name      string
	ByModule  bool
	Parameter string
}

// NewAssign returns the statement that gives the current column a value.
func NewAssign(value Expr) *Assign { return &Assign{place: place{value.Position()}, Value: value} }

func (*If) statement()     {}
func (*Select) statement() {}
func (*Assign) statement() {}
func (*Write) statement()  {}
