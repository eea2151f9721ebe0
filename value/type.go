package value

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind says what a value means while a pass runs.
type Kind uint8

// The kinds of value.
const (
	// KindText is characters in a Charset. Trailing blanks count for nothing.
	KindText Kind = iota
	// KindBytes is stored bytes, compared and kept exactly as they are.
	KindBytes
	// KindNumber is an integer divided by ten to the power of Scale.
	KindNumber
	// KindDate is a date or time, held as the integer that its Grain spells.
	KindDate
	// KindReal is a floating-point field, held as the UTF-8 text of the shortest
	// decimal that names it, because no one scale suits all its values.
	KindReal
	// KindFraction is a result with no fixed scale, such as a quotient. It is
	// compared or rounded, never stored.
	KindFraction
	// KindCondition is true or false.
	KindCondition
)

// Grain says which parts a date has.
type Grain uint8

// The grains, each with the digits of its integer.
const (
	Day    Grain = iota // CCYYMMDD
	Month               // CCYYMM
	Year                // CCYY
	Moment              // CCYYMMDDHHNNSSTT
	Clock               // HHNNSSTT
	// The twenty digits of a MicroMoment would not fit 64 bits, so these two are counts, and not Spelled.
	MicroMoment // microseconds from the start of the year 1
	MicroClock  // microseconds from midnight
)

// Spelled reports whether the integer of a date has the digits of the grain's Layout.
func (g Grain) Spelled() bool { return g < MicroMoment }

// Timed reports whether the grain has both a day and a time.
func (g Grain) Timed() bool { return g == Moment || g == MicroMoment }

// Dateless reports whether the grain is a time of day alone.
func (g Grain) Dateless() bool { return g == Clock || g == MicroClock }

// Digits bounds the digits of the grain's integer.
func (g Grain) Digits() int { return min(len(g.Layout()), 18) }

// Collation is the order of text.
type Collation uint8

// The collations.
const (
	ByCodePoint Collation = iota
	ByEBCDIC
)

// Rounding says what becomes of surplus decimals.
type Rounding uint8

// The rounding modes.
const (
	HalfAway Rounding = iota
	HalfEven
	Cut
)

// Precision says how arithmetic treats results that it has not been told to round.
type Precision uint8

// The precisions.
const (
	// Exact loses nothing, not even in a division.
	Exact Precision = iota
	// Decimal128 rounds each result to 34 digits, half to even, as z/OS does. A
	// division by zero gives infinity, or not-a-number.
	Decimal128
)

// MaxDigits is the most digits that a stored number can have.
const MaxDigits = 38

// Type is all that is known of a value before the first record is read.
type Type struct {
	Kind Kind
	// Scale is a number's decimals, never negative.
	Scale int `json:",omitempty"`
	// Digits bounds a number's digits, decimals included. Up to 18 always fit an int64.
	Digits int   `json:",omitempty"`
	Grain  Grain `json:",omitempty"`
	// Charset encodes text, and gives bytes their blank and their digits.
	Charset   Charset   `json:",omitempty"`
	Collation Collation `json:",omitempty"`
	// Width is the most bytes that text takes, or exactly how many bytes take.
	// It is 0 when there is no bound.
	Width int `json:",omitempty"`
	// Optional values can be empty.
	Optional bool `json:",omitempty"`
}

// Spanned reports whether values of the type are runs of bytes rather than numbers.
func (t Type) Spanned() bool {
	return t.Kind == KindText || t.Kind == KindBytes || t.Kind == KindReal
}

// Show spells a value of the type for listings and messages: n if it is a
// number or a date, and otherwise text, in hex unless all of it can be read.
func (t Type) Show(n Int128, text []byte) string {
	switch t.Kind {
	case KindDate:
		return string(AppendDate(nil, int64(n.Low), t.Grain))
	case KindReal:
		return string(text)
	case KindText, KindBytes:
		shown := string(t.Charset.AppendUTF8(nil, Trim(text, t.Charset.Blank())))
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) {
			return fmt.Sprintf("X'%X'", text)
		}
		return strconv.Quote(shown)
	}
	return string(AppendDecimal(nil, n, t.Scale))
}
