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
	// result is that of arithmetic.
	result
	// constant is a number or a string.
	constant
	// filler is ALL("text"), which takes its length from the other side.
	filler
	// moment is a date function.
	moment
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

// term is a value or a condition of the export, with the expression that gives it in a pass file.
type term struct {
	text      string
	looseness looseness
	kind      kind
	// decimals are the most that the expression's number has. A number recurs if z/OS may have rounded it to 34 digits.
	decimals int
	recurs   bool
	// lookups name those whose failure leaves the expression without a value.
	lookups []string
	// isField is set if the expression is a field of a file, whose bytes a cast or a test can read.
	isField bool
	// full is set for text that has all its characters even when it is joined to other text.
	full bool

	form form
	// format is an item's, with the mask that shaped it, if one did. Other text has only a Length, and a moment only a Date.
	format value.Format
	// value is the characters of a constant or a filler, or the CCYYMMDD of a moment that is a constant.
	value string
	isHex bool
	// day is the expression for the whole day of a moment such as RUNMONTH().
	day string
	// pieces are those of a concatenation.
	pieces []term
	// origin is the column whose bytes a field of a pipe has, if it has just those.
	origin *term
	// unspellable says why a number's characters cannot be told from its value, if they cannot.
	unspellable string
	// unsigned are the fields declared so whose sign, whatever it is, z/OS has moved into the number unread.
	unsigned []*export.Field

	// whens are the lines of a CASE, without its first and last.
	whens []string
	// unguarded and fallback are the two arguments, if the expression is the COALESCE that provides for a failed lookup.
	unguarded, fallback string
	// unset is set for a column's value where some record can get there without assigning one.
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

// derive is an expression on some terms, which needs all their lookups. Each %s of the pattern stands for a term, in turn.
func derive(k kind, pattern string, args ...any) term {
	x := term{kind: k}
	for _, arg := range args {
		if operand, isTerm := arg.(term); isTerm {
			x = x.needing(operand)
		}
	}
	x.text = fmt.Sprintf(pattern, args...)
	return x
}

// needing adds the lookups of another term.
func (x term) needing(y term) term {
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

// within is the term as an operand of an operator that binds so loosely.
func (x term) within(most looseness) term {
	if x.looseness > most {
		x.text, x.looseness = "("+x.text+")", tight
	}
	return x
}

func (x term) isText() bool {
	return x.form != result && x.form != moment && x.format.Usage == value.Text && x.format.Length > 0 || x.kind == text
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

// padded is text with the blanks at its end, which a pass file otherwise passes over.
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
	x, length := term{kind: text, looseness: sum, full: pieces[len(pieces)-1].full}, 0
	var spelled []string
	for i, piece := range pieces {
		if i < len(pieces)-1 {
			piece = piece.padded()
		}
		spelled, length, x = append(spelled, piece.text), length+piece.format.Length, x.needing(piece)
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

// shifted is a number times a power of ten, with any decimals that it then lacks taken off its type too.
func (x term) shifted(places int) term {
	if places == 0 {
		return x
	}
	factor := "1" + strings.Repeat("0", max(places, 0))
	if places < 0 {
		factor = "0." + strings.Repeat("0", -places-1) + "1"
	}
	y := derive(number, "%s * %s", x.within(product), factor)
	y.looseness, y.decimals = product, x.decimals-min(places, 0)
	return y.rounded(max(x.decimals-places, 0), value.Cut)
}

// orElse is a value with what stands in for it where a lookup fails.
func (x term) orElse(fallback term) term {
	if x.lookups == nil {
		return x
	}
	x.unguarded, x.fallback = x.text, fallback.text
	x.text, x.looseness = fmt.Sprintf("COALESCE(%s, %s)", x.text, fallback.text), tight
	x.lookups, x.isField, x.full = nil, false, false
	return x
}

// choose is one of two values of a column.
func choose(condition, then, otherwise term) term {
	x := term{kind: then.kind, format: then.format, decimals: max(then.decimals, otherwise.decimals), recurs: then.recurs || otherwise.recurs}
	x.unset, x.unspellable = then.unset || otherwise.unset, max(then.unspellable, otherwise.unspellable)
	if then.text == otherwise.text {
		then.unset, then.unspellable = x.unset, x.unspellable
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
