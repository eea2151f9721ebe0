package passfile

import (
	"cmp"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func isNumeric(t value.Type) bool {
	return t.Kind == value.KindNumber || t.Kind == value.KindReal || t.Kind == value.KindFraction
}

func sameKind(a, b value.Type) bool { return a.Kind == b.Kind || isNumeric(a) && isNumeric(b) }

func canCompare(a, b value.Type) bool {
	return sameKind(a, b) && (a.Kind != value.KindDate || a.Grain.Dateless() == b.Grain.Dateless())
}

// coarser returns the grain with fewer parts.
func coarser(a, b value.Grain) value.Grain {
	if len(a.Layout()) < len(b.Layout()) {
		return a
	}
	return b
}

func kindName(t value.Type) string {
	switch {
	case t.Kind == value.KindDate && t.Grain.Dateless():
		return "a time"
	case t.Kind == value.KindDate:
		return "a date"
	case isNumeric(t):
		return "a number"
	}
	return "text"
}

// describe names a value and its kind for a message.
func describe(x *views.Expr) string {
	name := x.Name
	if x.Op == views.OpConstant {
		name = cmp.Or(name, spell(x))
	}
	if name == "" {
		return kindName(x.Type)
	}
	return name + " (" + kindName(x.Type) + ")"
}

// asBytes is the bytes of text.
func asBytes(x *views.Expr) *views.Expr {
	return views.Retype(x, value.Type{Kind: value.KindBytes, Charset: x.Type.Charset})
}
