package importer

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/workbench/export"
)

// kind is what a value is in a pass file. It is unknown once the view has been left out.
type kind uint8

const (
	unknown kind = iota
	text
	number
	date
)

// form is what a value is in the export. GenevaERS has a rule for each pair of forms.
type form uint8

const (
	// item is stored bytes with a format: a field, a column, or a part or concatenation of them.
	item form = iota
	// result is the result of arithmetic.
	result
	// constant is a number or a string.
	constant
	// filler is ALL("text"), which takes its length from the other side.
	filler
	// dateFunction is the value of DATE, RUNDAY or a similar function.
	dateFunction
)

// precedence says how tightly a term's outermost operator binds, from the tightest to the loosest.
type precedence uint8

const (
	primary precedence = iota
	product
	sum
	comparison
	conjunction
	disjunction
)

// inexact stands for the number of decimals of a quotient, which has no limit.
const inexact = value.MaxDigits

// term is a value or a condition of the export, with the expression that gives it in a pass file.
type term struct {
	text       string
	precedence precedence
	kind       kind
	// decimals is the most decimals that the number can have. recurring is set if the
	// number may be a recurring fraction, such as 1/3, which z/OS rounds to 34 digits.
	decimals  int
	recurring bool
	// lookups names the lookups that the expression reads without a fallback.
	lookups []string
	// isField is set if the expression is a field of a file, whose bytes a cast or a test can read.
	isField bool
	// full is set for text that keeps its trailing blanks when & joins it to other text.
	full bool

	form form
	// format is an item's format, with its mask if one was applied. Of other text only Length is set, and of a date function only Date.
	format value.Format
	// value is the characters of a constant or a filler, or the CCYYMMDD of a date function that is a constant.
	value string
	isHex bool
	// day is the expression for the whole day of a date function such as RUNMONTH().
	day string
	// pieces are the operands of a concatenation.
	pieces []term
	// origin is set for a field of a pipe that covers exactly one of the writer's columns. It is that column.
	origin *term
	// digitsUnknown, if not empty, says why the number's stored characters cannot be computed from its value.
	digitsUnknown string
	// unsigned lists the unsigned fields whose sign z/OS has copied into this number without checking it.
	unsigned []*export.Field

	// whens has the WHEN and ELSE lines, if the expression is a CASE.
	whens []string
	// unguarded and fallback are set if the expression is COALESCE(unguarded, fallback), for a failed lookup.
	unguarded, fallback string
	// unset is set for a column's value if some records reach this point without assigning the column.
	unset bool
}

func (x term) String() string { return x.text }

func numeral(digits string) term {
	if n, scale, err := value.ParseDecimal(digits); err == nil {
		digits = string(value.AppendDecimal(nil, n, scale))
	}
	if strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	_, fraction, _ := strings.Cut(digits, ".")
	return term{text: digits, value: digits, kind: number, form: constant, decimals: len(fraction)}
}

func literal(s string) term {
	x := textOf(`"`+s+`"`, len([]rune(s)))
	x.form, x.value, x.full = constant, s, true
	if strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) || r == '"' }) || strings.HasPrefix(s, `\`) {
		x.text = x.hex()
	}
	return x
}

// hex spells a string's bytes.
func (x term) hex() string {
	stored, _ := zos.Charset.AppendEncoded(nil, []byte(x.value))
	return fmt.Sprintf(`"\x%X"`, stored)
}

func textOf(expression string, length int) term {
	return term{text: expression, kind: text, format: value.Format{Length: length, Charset: zos.Charset}}
}

// derive builds an expression from a format string. The result reads the lookups of every argument that is a term.
func derive(k kind, pattern string, args ...any) term {
	x := term{kind: k}
	for _, arg := range args {
		if operand, isTerm := arg.(term); isTerm {
			x = x.withLookupsOf(operand)
		}
	}
	x.text = fmt.Sprintf(pattern, args...)
	return x
}

// withLookupsOf adds the lookups of another term.
func (x term) withLookupsOf(y term) term {
	for _, name := range y.lookups {
		if !slices.Contains(x.lookups, name) {
			x.lookups = append(slices.Clip(x.lookups), name)
		}
	}
	return x
}

// sized is the term as text of some length.
func (x term) sized(length int) term {
	x.format = value.Format{Length: length, Charset: zos.Charset}
	return x
}

// asOperand puts the term in parentheses if it binds more loosely than most.
func (x term) asOperand(most precedence) term {
	if x.precedence > most {
		x.text, x.precedence = "("+x.text+")", primary
	}
	return x
}

func (x term) isText() bool {
	return x.form != result && x.form != dateFunction && x.format.Usage == value.Text && x.format.Length > 0 || x.kind == text
}

func (x term) isNumeral() bool { return x.form == constant && x.kind == number }

// filled is a filler as a string of some length. Other terms stay as they are.
func (x term) filled(length int) term {
	if x.form != filler {
		return x
	}
	y := literal(string([]rune(strings.Repeat(x.value, length/x.format.Length+1))[:length]))
	y.isHex = x.isHex
	return y
}

// padded returns text at its full length. A pass file's & would otherwise drop the trailing blanks.
func (x term) padded() term {
	if x.full {
		return x
	}
	y := derive(text, `RPAD(%s, %d, " ")`, x, x.format.Length).sized(x.format.Length)
	y.full = true
	return y
}

// part is some characters of text, after skipping some.
func (x term) part(skip, length int) term {
	var y term
	switch {
	case skip == 0 && length >= x.format.Length:
		return x
	case x.form == constant:
		return literal(string([]rune(x.value)[skip:][:length]))
	case skip == 0:
		y = derive(text, "LEFT(%s, %d)", x, length)
	case x.isField:
		y = derive(text, "SUBSTR(%s, %d, %d)", x, skip+1, length)
	default: // A pass file refuses a start past the longest value that the expression can have.
		y = derive(text, "SUBSTR(%s, %d, %d)", x.padded(), skip+1, length)
	}
	return y.sized(length)
}

// joined is pieces of text one after another, each at its full length.
func joined(pieces ...term) term {
	if len(pieces) == 1 {
		return pieces[0]
	}
	x, length := term{kind: text, precedence: sum, full: pieces[len(pieces)-1].full}, 0
	var spelled []string
	for i, piece := range pieces {
		if i < len(pieces)-1 {
			piece = piece.padded()
		}
		spelled, length, x = append(spelled, piece.text), length+piece.format.Length, x.withLookupsOf(piece)
	}
	x.text = strings.Join(spelled, " & ")
	return x.sized(length)
}

// roundings name the functions that round.
var roundings = map[value.Rounding]string{value.Cut: "TRUNC", value.HalfAway: "ROUND", value.HalfEven: "ROUND_EVEN"}

// rounded is a number with no more than so many decimals.
func (x term) rounded(decimals int, mode value.Rounding) term {
	if x.decimals <= decimals {
		return x
	}
	y := derive(number, "%s(%s, %d)", roundings[mode], x, decimals)
	y.decimals = decimals
	return y
}

// shifted multiplies a number by a power of ten. Decimals that can then only be zeros are dropped.
func (x term) shifted(places int) term {
	if places == 0 {
		return x
	}
	factor := "1" + strings.Repeat("0", max(places, 0))
	if places < 0 {
		factor = "0." + strings.Repeat("0", -places-1) + "1"
	}
	y := derive(number, "%s * %s", x.asOperand(product), factor)
	y.precedence, y.decimals = product, x.decimals-min(places, 0)
	return y.rounded(max(x.decimals-places, 0), value.Cut)
}

// orElse returns the term with a fallback for the records in which one of its lookups fails.
func (x term) orElse(fallback term) term {
	if x.lookups == nil {
		return x
	}
	x.unguarded, x.fallback = x.text, fallback.text
	x.text, x.precedence = fmt.Sprintf("COALESCE(%s, %s)", x.text, fallback.text), primary
	x.lookups, x.isField, x.full = nil, false, false
	return x
}

// choose is one of two values of a column.
func choose(condition, then, otherwise term) term {
	x := term{kind: then.kind, format: then.format, decimals: max(then.decimals, otherwise.decimals), recurring: then.recurring || otherwise.recurring}
	x.unset, x.digitsUnknown = then.unset || otherwise.unset, max(then.digitsUnknown, otherwise.digitsUnknown)
	if then.text == otherwise.text {
		then.unset, then.digitsUnknown = x.unset, x.digitsUnknown
		return then
	}
	x.unsigned = slices.Concat(then.unsigned, otherwise.unsigned)
	x.whens = append([]string{"WHEN " + condition.text + " THEN " + then.text}, otherwise.whens...)
	if otherwise.whens == nil {
		x.whens = append(x.whens, "ELSE "+otherwise.text)
	}
	x.text = "CASE " + strings.Join(x.whens, " ") + " END"
	return x
}

// spelled is the expression as YAML. A long CASE gets a line for each WHEN.
func (x term) spelled() string {
	const longest = 90
	if x.whens != nil && len(x.text) > longest {
		return strings.Join(append(nested("CASE", x.whens), "END"), "\n")
	}
	return logic(x.text)
}
