package views

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/value"
)

// Named returns e under the name that messages and listings give it.
func (e *Expr) Named(name string) *Expr {
	named := *e
	named.Name = name
	return &named
}

// Placed returns e with its place in the definitions.
func (e *Expr) Placed(at Position) *Expr {
	placed := *e
	placed.At = at
	return &placed
}

// Faulting returns e with another policy for its own faults.
func (e *Expr) Faulting(policy Policy) *Expr {
	changed := *e
	changed.OnFault = policy
	changed.Type.Optional = e.Type.Optional || policy == Blank
	return &changed
}

// derive builds an operation that is empty where an argument is.
func derive(op Op, t value.Type, args ...*Expr) *Expr {
	t.Optional = slices.ContainsFunc(args, func(a *Expr) bool { return a.Type.Optional })
	return &Expr{Op: op, Type: t, Args: args}
}

// Number is the constant n divided by ten to the power of scale.
func Number(n value.Int128, scale int) *Expr {
	return &Expr{Op: OpConstant, Int: n, Type: value.Type{Kind: value.KindNumber, Scale: scale, Digits: max(n.Digits(), scale, 1)}}
}

// Integer is a constant whole number.
func Integer(n int) *Expr { return Number(value.Int(int64(n)), 0) }

// Date is a constant date.
func Date(digits int64, grain value.Grain) *Expr {
	return &Expr{Op: OpConstant, Int: value.Int(digits), Type: value.Type{Kind: value.KindDate, Grain: grain}}
}

// Text is constant text in UTF-8.
func Text(text string, collation value.Collation) *Expr {
	return &Expr{Op: OpConstant, Text: []byte(text), Type: value.Type{Kind: value.KindText, Collation: collation, Width: max(len(text), 1)}}
}

// Bytes is constant bytes.
func Bytes(data []byte, charset value.Charset) *Expr {
	return &Expr{Op: OpConstant, Text: data, Type: value.Type{Kind: value.KindBytes, Charset: charset, Width: len(data)}}
}

// Empty is the empty value of a type.
func Empty(t value.Type) *Expr {
	t.Optional = true
	return &Expr{Op: OpEmpty, Type: t}
}

// ColumnValue is the value that a column has so far. The index is into the view's Columns.
func ColumnValue(index int, t value.Type) *Expr { return &Expr{Op: OpColumn, Column: index, Type: t} }

// Choose is then where the condition holds, and otherwise elsewhere. The two have one kind.
func Choose(condition, then, otherwise *Expr) *Expr {
	return &Expr{Op: OpChoose, Type: Unify(then.Type, otherwise.Type), Args: []*Expr{condition, then, otherwise}}
}

// Extreme is the Less or the Greater of two values of one kind. Unlike Choose it needs both.
func Extreme(a *Expr, relation Relation, b *Expr) *Expr {
	e := derive(OpExtreme, Unify(a.Type, b.Type), a, b)
	e.Relation = relation
	return e
}

// When is x where the condition holds, and empty elsewhere.
func When(condition, x *Expr) *Expr { return Choose(condition, x, Empty(x.Type)) }

// Default is x, or the fallback where x is empty.
func Default(x, fallback *Expr) *Expr {
	e := Choose(IsEmpty(x), fallback, x)
	e.Type.Optional = fallback.Type.Optional
	return e
}

// Shown marks the place of a value in the reason of a Fault.
const Shown = "\uFFFC"

// Fault is the constant x, but a view that uses it has a fault with that reason, in which each
// Shown stands for one of the values that it is about. If it is about the condition that some
// lookups find a record, the message starts with the one that failed, and its key.
func Fault(x *Expr, reason string, about ...*Expr) *Expr {
	return &Expr{Op: OpFault, Type: x.Type, Args: append([]*Expr{x}, about...), Text: []byte(reason)}
}

// Unless is x, but where the condition holds it is a Fault that stops the run.
func Unless(condition, x, fault *Expr) *Expr {
	e := Choose(Not(condition), x, fault)
	e.Type.Optional = x.Type.Optional
	return e
}

// Unify returns a type that holds the values of two types of one kind. Numbers,
// reals and fractions count as one kind.
func Unify(a, b value.Type) value.Type {
	t := a
	t.Optional = a.Optional || b.Optional
	switch {
	case a.Kind != b.Kind:
		t = value.Type{Kind: value.KindFraction, Optional: t.Optional}
	case a.Kind == value.KindNumber:
		t.Scale = max(a.Scale, b.Scale)
		t.Digits = min(max(a.Digits-a.Scale, b.Digits-b.Scale)+t.Scale, value.MaxDigits)
	case a.Kind == value.KindBytes && a.Width != b.Width:
		t.Width = 0
	case a.Kind == value.KindText:
		if a.Charset != b.Charset {
			a, b = InUTF8(a), InUTF8(b)
		}
		t.Charset = a.Charset
		t.Collation = cmp.Or(a.Collation, b.Collation)
		t.Width = max(a.Width, b.Width)
		if a.Width == 0 || b.Width == 0 {
			t.Width = 0
		}
	}
	return t
}

// InUTF8 returns the type that text has once it is recoded to UTF-8.
func InUTF8(t value.Type) value.Type {
	if t.Kind == value.KindText && t.Charset != value.UTF8 {
		const widest = 3 // no code page has a character beyond U+FFFF
		t.Charset, t.Width = value.UTF8, t.Width*widest
	}
	return t
}
