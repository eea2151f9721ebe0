package function

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// Param is a parameter of a function. Only the last may be Optional, or be one that Repeats.
type Param struct {
	Name              string
	Kind              Kind
	Optional, Repeats bool
}

// Kind says what a parameter takes.
type Kind uint8

// The kinds of parameter. For those that take dates, the reader first takes for a date whatever can be one.
const (
	Any Kind = iota
	Text
	Number
	Whole
	// Date is any value that has a year, and Day the same, brought to its day or its first day.
	Date
	Day
	// Time is any value that has a time of day.
	Time
	// Alike arguments are brought to one kind by the reader. So are Alternatives, each of
	// which but the last it makes empty where a lookup fails.
	Alike
	Alternative

	// The rest are settings: a number of decimals, one that may be negative, text, and any constant.
	Places
	SignedPlaces
	Literal
	Constant
)

func (k Kind) isSetting() bool { return k >= Places }

var (
	aText   = Param{Name: "text", Kind: Text}
	aNumber = Param{Name: "x", Kind: Number}
	aLength = Param{Name: "length", Kind: Whole}
	aDay    = Param{Name: "date", Kind: Day}
	places  = Param{Name: "decimals", Kind: Places}

	signedPlaces = Param{Name: "decimals", Kind: SignedPlaces}
)

// mostZeros is the most whole digits that rounding may make zero.
const mostZeros = 18

// refuse says what the parameter wants, if that is not x.
func (p Param) refuse(x *views.Expr) (wanted, hint string) {
	t, constant := x.Type, x.Op == views.OpConstant
	isWhole, isDate := t.Kind == value.KindNumber && t.Scale == 0, t.Kind == value.KindDate
	switch {
	case t.Kind == value.KindCondition || t.Kind == value.KindBytes:
		return "a value", ""
	case p.Kind == Text && t.Kind != value.KindText:
		return "text", "TEXT(value) spells a number or a date"
	case (p.Kind == Number || p.Kind == Whole) && (t.Kind == value.KindText || isDate):
		return "a number", "NUMBER(text, decimals) reads one from text"
	case p.Kind == Whole && !isWhole:
		return "a whole number", "ROUND(x, 0) or TRUNC(x, 0) makes one"
	case (p.Kind == Date || p.Kind == Day) && (!isDate || t.Grain.Dateless()):
		return "a date", ""
	case p.Kind == Time && (!isDate || !timed(t.Grain)):
		return "a time", "give the field a layout that has one, as in date: HH:NN:SS"
	case p.Kind == Places && (!constant || !isWhole || x.Int.Sign() < 0 || x.Int.Cmp(value.Int(value.MaxDigits)) > 0):
		return fmt.Sprintf("a constant from 0 to %d", value.MaxDigits), ""
	case p.Kind == SignedPlaces && (!constant || !isWhole || x.Int.Cmp(value.Int(-mostZeros)) < 0 || x.Int.Cmp(value.Int(value.MaxDigits)) > 0):
		return fmt.Sprintf("a constant from -%d to %d", mostZeros, value.MaxDigits), ""
	case p.Kind == Literal && (!constant || t.Kind != value.KindText):
		return "a constant in double quotes", ""
	case p.Kind == Constant && !constant:
		return "a constant", ""
	}
	return "", ""
}

func timed(grain value.Grain) bool { return grain.Timed() || grain.Dateless() }

// prepare brings an argument to the form in which kernels read it.
func (p Param) prepare(x *views.Expr) *views.Expr {
	switch p.Kind {
	case Day:
		return views.Regrain(x, value.Day)
	case Time:
		return views.Regrain(x, value.Clock)
	}
	return x
}

// spelt returns constant text in UTF-8.
func spelt(constant *views.Expr) string {
	return string(constant.Type.Charset.AppendUTF8(nil, constant.Text))
}

// encoded returns constant text in a charset, and whether that has all its characters.
func encoded(constant *views.Expr, charset value.Charset) (*views.Expr, bool) {
	text, ok := charset.AppendEncoded(nil, []byte(spelt(constant)))
	e := views.Text(string(text), constant.Type.Collation)
	e.Type.Charset = charset
	return e, ok
}

// shareCharset brings the arguments that are text to one charset: that of the first, if
// that takes no more than to respell some constants, and otherwise UTF-8.
func (c *Call) shareCharset() {
	charset := c.Args[0].Type.Charset
	if slices.ContainsFunc(c.Args, func(x *views.Expr) bool {
		if x.Op == views.OpConstant && x.Type.Kind == value.KindText {
			_, ok := encoded(x, charset)
			return !ok
		}
		return x.Type.Kind == value.KindText && x.Type.Charset != charset
	}) {
		charset = value.UTF8
	}
	for i, x := range c.Args {
		switch {
		case x.Type.Kind != value.KindText || x.Type.Charset == charset:
		case x.Op == views.OpConstant:
			c.Args[i], _ = encoded(x, charset)
		default:
			c.Args[i] = views.Recode(x, charset)
		}
	}
}

// These give the types of results.

func likeFirst(c *Call) value.Type { return c.Args[0].Type }

func aCondition(*Call) value.Type { return value.Type{Kind: value.KindCondition} }

func wholeOf(digits int) func(*Call) value.Type {
	return func(*Call) value.Type { return value.Type{Kind: value.KindNumber, Digits: digits} }
}

// textOf is text in the charset of the first argument, if that is text, and of at most so many bytes; 0 is no bound.
func (c *Call) textOf(width int) value.Type {
	return value.Type{Kind: value.KindText, Charset: c.Args[0].Type.Charset, Collation: c.Collation, Width: width}
}
