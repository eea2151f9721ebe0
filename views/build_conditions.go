package views

import "github.com/onepass/onepass/value"

// A test is false if an operand is empty, or needs a lookup that fails.

func test(op Op, args ...*Expr) *Expr {
	return &Expr{Op: op, Type: value.Type{Kind: value.KindCondition}, Args: args}
}

// Truth is a constant condition.
func Truth(holds bool) *Expr {
	e := test(OpConstant)
	if holds {
		e.Int = value.Int(1)
	}
	return e
}

// Compare compares two values of one kind: numbers, reals and fractions by
// value, dates of one grain, text in any charsets by its collation, or bytes.
func Compare(a *Expr, relation Relation, b *Expr) *Expr {
	e := test(OpCompare, a, b)
	e.Relation = relation
	return e
}

// Match applies OpContains, OpBeginsWith or OpEndsWith to two texts, or to
// bytes. Text is taken to go on with blanks, except by OpEndsWith; a part that
// is text loses its trailing blanks unless it is a constant.
func Match(op Op, whole, part *Expr) *Expr { return test(op, whole, part) }

// IsFilled holds if every byte of x is that byte. No bytes at all count as blanks.
func IsFilled(x *Expr, with byte) *Expr {
	e := test(OpIsFilled, x)
	e.Filler = with
	return e
}

// IsNumeric holds if the bytes are a valid number of the format.
func IsNumeric(bytes *Expr, format value.Format) *Expr {
	e := test(OpIsNumeric, bytes)
	e.Format = format
	return e
}

// IsEmpty holds if x is empty.
func IsEmpty(x *Expr) *Expr { return test(OpIsEmpty, x) }

// And looks at b only where a holds.
func And(a, b *Expr) *Expr { return test(OpAnd, a, b) }

// Or looks at b only where a does not hold.
func Or(a, b *Expr) *Expr { return test(OpOr, a, b) }

// Not holds where x does not.
func Not(x *Expr) *Expr { return test(OpNot, x) }
