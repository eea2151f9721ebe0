package starter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
)

// A column gets a type only if every cell of the sample reads as one, and loses nothing by it. Any other stays text.

// marks are a way to write numbers.
type marks struct{ point, thousands rune }

// conventions are the ways to try, the plainest first.
var conventions = []marks{{'.', 0}, {',', 0}, {'.', ','}, {',', '.'}, {'.', '\''}, {',', ' '}, {'.', ' '}}

// likeliestMarks returns the conventions under which most columns are numbers.
func likeliestMarks(columns []cells, delimiter rune) (likeliest []marks) {
	most := -1
	for _, m := range conventions {
		count := 0
		for _, column := range columns {
			values, _ := column.withoutPlaceholders()
			if _, _, ok := values.numbers(m); ok {
				count++
			}
		}
		if count > most {
			most, likeliest = count, nil
		}
		if count == most {
			likeliest = append(likeliest, m)
		}
	}
	if likeliest[0] == conventions[0] && delimiter != ';' {
		return likeliest[:1] // Nothing hints that 1.234 is other than it seems.
	}
	return likeliest
}

var zeroDate = regexp.MustCompile(`^0{2,4}[-/.]?00[-/.]?0{2,4}( 00:00(:00)?)?$`)

func (c cells) withoutPlaceholders() (values cells, placeholders []string) {
	return c.without(decode.IsPlaceholder)
}

// without returns the cells that fail a test, and each spelling of the others once.
func (c cells) without(test func(cell string) bool) (kept cells, spellings []string) {
	for _, cell := range c {
		if !test(cell) {
			kept = append(kept, cell)
		} else if !slices.Contains(spellings, cell) {
			spellings = append(spellings, cell)
		}
	}
	return kept, spellings
}

// infer returns the keys that give a column's type, and a comment if there is a doubt.
func (d *draft) infer(name string, column cells, likeliest []marks) (keys, caveat string) {
	values, nothing := column.withoutPlaceholders()
	numbers, decimals, isNumber := values.numbers(likeliest[0])
	dates, zeros := values.without(zeroDate.MatchString)
	switch {
	case len(values) == 0:
	case (!isNumber || strings.Contains(name, "date")) && (dates.readAs(dayFirst) || dates.readAs(monthFirst)):
		keys, caveat = dates.dateKeys()
		nothing = append(nothing, zeros...)
	case values.every(shortDate.MatchString):
		caveat = "year first or last? Write type: date, with a date such as DD/MM/YY, MM/DD/YY or YY/MM/DD"
	case !isNumber:
		caveat = values.whyNoNumbers(likeliest[0])
	case slices.ContainsFunc(d.rivalMarks(values, likeliest), func(other marks) bool {
		otherwise, _, ok := values.numbers(other)
		return ok && !slices.Equal(numbers, otherwise)
	}):
		marked := max(slices.IndexFunc(values, func(cell string) bool { return strings.ContainsAny(cell, ".,") }), 0)
		caveat = fmt.Sprintf("%q can be read in two ways: make it a number, and give the file decimal and thousands", values[marked])
	case codeName.MatchString(name) && slices.ContainsFunc(numbers, func(n string) bool { return placesOf(n) != decimals }):
		caveat = "text, because as numbers 1.1 and 1.10 would be one code"
	case decimals == 0:
		keys = "type: number"
	default:
		d.amount = cmp.Or(d.amount, name)
		keys = "type: number, decimals: " + strconv.Itoa(decimals)
	}
	if keys == "" {
		d.key = cmp.Or(d.key, name)
		return "type: text", caveat
	}
	if nothing != nil {
		for i, word := range nothing {
			nothing[i] = strconv.Quote(word)
		}
		keys += ", empty: [" + strings.Join(nothing, ", ") + "]"
		caveat = cmp.Or(caveat, "check that what empty lists stands for no value")
	}
	return keys, caveat
}

var codeName = regexp.MustCompile(`(^|_)(id|no|nr|key|code|number|version|section)$|^(gl_|ledger_)?(account|acct)$`)

func placesOf(number string) int {
	_, fraction, _ := strings.Cut(number, ".")
	return len(fraction)
}

// rivalMarks returns the other ways in which a column may have been written. Nobody
// writes 950 beside 1.200 if the point is a decimal one, so it may then mark thousands.
func (d *draft) rivalMarks(c cells, likeliest []marks) []marks {
	hasPoint := func(cell string) bool { return strings.Contains(cell, ".") }
	isPlain := func(cell string) bool { return !hasPoint(cell) && strings.ContainsAny(cell, "123456789") }
	if !d.json && slices.ContainsFunc(c, isPlain) && slices.ContainsFunc(c, func(cell string) bool { return hasPoint(cell) && strings.HasSuffix(cell, "0") }) {
		return append(slices.Clone(likeliest[1:]), marks{',', '.'})
	}
	return likeliest[1:]
}

// numbers reads the cells as numbers, and returns them with the most decimals that one is written with.
// Cells such as 007 and +4420 are codes, which would not survive as numbers; nor would a mixture of currencies.
func (c cells) numbers(m marks) (values []string, decimals int, ok bool) {
	var currencies []string
	// A cell with an exponent must reach the column's last place.
	fewestScientific := value.MaxDigits
	for _, cell := range c {
		_, fraction, pointed := strings.Cut(cell, string(m.point))
		places := len(fraction) - len(strings.TrimLeft(fraction, "0123456789"))
		mantissa, exponent, scientific := value.CutExponent(cell)
		places = min(max(places-exponent, 0), len(cell)+value.MaxDigits)
		if scientific && strings.ContainsAny(mantissa, "123456789") {
			fewestScientific = min(fewestScientific, places)
		}
		format := value.Format{Usage: value.Numeral, Signed: true, Decimals: min(places, value.MaxDigits), Point: m.point, Thousands: m.thousands}
		n, fault := format.ReadNumeral([]byte(cell))
		unmarked := strings.TrimPrefix(cell, "'")
		isCode := !pointed && !scientific && len(unmarked) > 1 && (unmarked[0] == '0' || unmarked[0] == '+')
		if symbol := strings.TrimFunc(cell, func(r rune) bool { return !unicode.Is(unicode.Sc, r) }); symbol != "" && !slices.Contains(currencies, symbol) {
			currencies = append(currencies, symbol)
		}
		if fault != value.NoFault || isCode || len(currencies) > 1 {
			return nil, 0, false
		}
		values = append(values, string(value.AppendDecimal(nil, n, places)))
		decimals = max(decimals, places)
	}
	tooLong := func(number string) bool {
		whole, _, _ := strings.Cut(number, ".")
		return countDigits(whole)+decimals > value.MaxDigits
	}
	return values, decimals, decimals <= fewestScientific && !slices.ContainsFunc(values, tooLong)
}

var side = regexp.MustCompile(`(?i)^(DR|CR|DB)\b|(\d|\b)(DR|CR|DB)\.?$`)

// whyNoNumbers explains a column that stays text although most of its cells look like numbers or dates.
func (c cells) whyNoNumbers(m marks) string {
	kind := c.usualKind()
	odd := slices.IndexFunc(c, func(cell string) bool {
		if kind == value.KindDate {
			return !cells{cell}.readAs(dayFirst) && !cells{cell}.readAs(monthFirst)
		}
		_, _, ok := cells{cell}.numbers(m)
		return !ok
	})
	switch {
	case kind == value.KindText, odd >= 0 && countDigits(c[odd]) == len(c[odd]):
		return ""
	case odd < 0:
		return "text, because its values are not all written in one way or one currency, or some have lost digits to an exponent"
	case side.MatchString(c[odd]) && records.KindOf(c[odd]) == value.KindNumber:
		return fmt.Sprintf("%.40q is a debit or a credit: make it a number, and say which is minus with negative: DR or negative: CR", c[odd])
	}
	return fmt.Sprintf("text, because of %.40q", c[odd])
}

const dayFirst, monthFirst, yearFirst value.DateLayout = "DD/MM/CCYY", "MM/DD/CCYY", "CCYY-MM-DD"

func (c cells) readAs(layout value.DateLayout) bool {
	return c.every(func(cell string) bool { _, err := layout.ParseAny([]byte(cell)); return err == nil })
}

var (
	timeOfDay = regexp.MustCompile(`\d:\d\d|\d[ T-]\d\d?\.\d\d`)
	// A shortDate may have its year at either end.
	shortDate = regexp.MustCompile(`^\d\d?[-./]\d\d?[-./]\d\d$`)
)

// dateKeys describes a column of dates in day-first or month-first order. It returns no keys if the order is in doubt.
func (c cells) dateKeys() (keys, caveat string) {
	const whichFirst = "day or month first? Write type: date, with date: DD/MM/CCYY or date: MM/DD/CCYY"
	var order value.DateLayout
	switch {
	case !c.readAs(monthFirst):
		order = dayFirst
	case !c.readAs(dayFirst):
		order = monthFirst
	case !c.readAs(""):
		return "", whichFirst
	}
	switch {
	case slices.ContainsFunc(c, timeOfDay.MatchString):
		return c.momentKeys(cmp.Or(order, yearFirst))
	case order == "":
		return "type: date", ""
	}
	return "type: date, date: " + string(order), ""
}

// momentKeys describes a column of dates with times, which a plain date would drop.
func (c cells) momentKeys(day value.DateLayout) (keys, caveat string) {
	for _, clock := range []value.DateLayout{" HH:NN", " HH:NN:SS", " HH:NN:SS.FFF", " HH:NN:SS.FFFFFF", " HH:NN AM", " HH:NN:SS AM"} {
		if layout, err := value.ParseDateLayout(string(day + clock)); err == nil && c.readAs(layout) {
			return "type: date, date: " + Quote(string(day+clock)), ""
		}
	}
	return "", "text, so as to keep the time of day; type: date would keep only the day"
}
