package importer

import (
	"fmt"
	"strings"

	"github.com/onepass/onepass/value"
)

// kind is what a value is in a pass file. It is unknown once the view has been left out.
type kind uint8

const (
	unknown kind = iota
	text
	number
	date
)

// looseness is how loosely a term's outermost operator binds.
type looseness uint8

const (
	tight looseness = iota
	product
	sum
	comparison
	conjunction
	disjunction
)

// inexact is the decimals of a quotient.
const inexact = value.MaxDigits

// term is a value or a condition, as a pass file spells it.
type term struct {
	text      string
	looseness looseness
	kind      kind
	// length is that of text, and decimals those of a number.
	length, decimals int
	// code is the export's date code, even where a pass file has no such date.
	code value.DateLayout
	// stored is the format of a field, and nil for anything else.
	stored             *value.Format
	constant, lookedUp bool
	// reckoned is set for arithmetic.
	reckoned bool
}

// termOf is a field.
func termOf(name string, f value.Format) term {
	x := term{text: name, kind: number, length: f.Length, decimals: f.Decimals, code: f.Date, stored: &f}
	switch {
	case f.Date != "":
		x.kind = date
	case f.Usage == value.Text:
		x.kind = text
	}
	return x
}

func numeral(digits string) term {
	_, fraction, _ := strings.Cut(digits, ".")
	return term{text: digits, kind: number, decimals: len(strings.TrimRight(fraction, "0")), constant: true}
}

func literal(s string) term {
	return term{text: `"` + s + `"`, kind: text, length: len([]rune(s)), constant: true}
}

// within is the term as an operand of an operator that binds so loosely.
func (x term) within(most looseness) string {
	if x.looseness > most {
		return "(" + x.text + ")"
	}
	return x.text
}

// quoted is a numeral as text. Other terms stay as they are.
func (x term) quoted() term {
	if x.kind == number && x.constant {
		return literal(x.text)
	}
	return x
}

// undated is a field without its date code.
func (x term) undated() term {
	if x.kind != date || x.stored == nil {
		return x
	}
	f := *x.stored
	f.Date = ""
	return x.recast("NODTF", f)
}

// recast is a field behind a cast, which gives it a format.
func (x term) recast(name string, f value.Format) term {
	y := termOf("<"+name+">"+x.text, f)
	y.lookedUp = x.lookedUp
	return y
}

// part is some characters of text, from 1.
func (x term) part(start, length int) term {
	y := term{kind: x.kind, length: length, lookedUp: x.lookedUp, text: fmt.Sprintf("SUBSTR(%s, %d, %d)", x.text, start, length)}
	if start == 1 {
		y.text = fmt.Sprintf("LEFT(%s, %d)", x.text, length)
	}
	return y
}

// cut is text with no more than so many characters.
func (x term) cut(length int) term {
	switch {
	case x.kind != text || x.length <= length:
		return x
	case x.constant:
		return literal(string([]rune(x.text)[1:][:length]))
	}
	return x.part(1, length)
}
