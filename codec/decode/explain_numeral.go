package decode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
)

// valueAs returns the number in text as a format reads it, and whether it does.
func valueAs(f value.Format, stored []byte) (string, bool) {
	n, fault := f.ReadNumeral(stored)
	return string(value.AppendDecimal(nil, n, max(f.Decimals, 0))), fault == value.NoFault
}

// IsPlaceholder reports whether text is one of the usual ways to write no value.
// A spreadsheet's #REF!, or inf, is none: it is a value that was lost.
func IsPlaceholder(text string) bool {
	placeholders := []string{"-", "--", "---", "–", "—", ".", "?", "n/a", "n.a.", "na", "#n/a", "nan", "nil", "null", "(null)", "none", `\n`}
	return slices.Contains(placeholders, strings.ToLower(text))
}

func (d *Decoder) explainNumeral(stored []byte, fault value.Fault) string {
	shown := quote(d.format.Charset, stored)
	switch fault {
	case value.UnknownMark, value.BadGrouping, value.TooManyDecimals:
		return shown + d.explainMarks(stored, fault)
	case value.AmbiguousPoint:
		implied, written := d.format, d.format
		implied.NoPoint, written.NoPoint = value.ImpliedPoint, value.WholeNumber
		small, _ := valueAs(implied, stored)
		large, _ := valueAs(written, stored)
		return fmt.Sprintf("%s has no point: give the field `point: implied` if it means %s, or `point: written` if it means %s", shown, small, large)
	case value.AmbiguousSide:
		return shown + " is marked as a debit or a credit: say which is minus, with `negative: DR` (as on a bank statement) or `negative: CR` (as in a ledger)"
	case value.MinorUnit:
		return shown + " is in cents or the like, and other amounts may not be: write it in the currency's main unit"
	case value.TooManyDigits:
		return fmt.Sprintf("%s has more than %d digits", shown, d.typ.Digits)
	case value.SignInUnsigned:
		return shown + " is negative, but the field has `signed: false`"
	case value.HasExponent:
		return shown + " is in scientific notation, and may have lost digits, as it does in a spreadsheet: go back to the original data, and format the column as numbers before saving it"
	}
	if advice, ok := d.misencoded(stored); ok {
		return advice
	}
	if filler, ok := d.filler(stored); ok {
		return explainFiller(filler, "number")
	}
	if text := strings.TrimSpace(string(d.inUTF8(stored))); IsPlaceholder(text) {
		return shown + " is not a number: correct it or, " + allowEmpty(text)
	}
	return shown + " is not a number: correct it"
}

// explainMarks lists the settings under which a number can be read, each with the value that it gives.
func (d *Decoder) explainMarks(stored []byte, fault value.Fault) string {
	f := d.format
	point, _ := f.Marks()
	problem := fmt.Sprintf(" is not a number with the decimal mark %q", string(point))
	if fault == value.TooManyDecimals {
		problem = fmt.Sprintf(" has more than %d decimals, and is never rounded", max(f.Decimals, 0))
	}
	if f.Picture != "" || f.Usage == value.Masked {
		return " has a mark or decimals that the field's picture or type does not allow: " + checkLayout
	}
	var offers, values []string
	for _, marks := range markPairs(f, string(d.inUTF8(stored))) {
		trial := f
		trial.Point, trial.Thousands = marks[0], marks[1]
		n, ok := valueAs(trial, stored)
		// More decimals would move an implied point.
		for !ok && !f.ImpliesPoint() && trial.Decimals < min(len(stored), value.MaxDigits) {
			trial.Decimals++
			n, ok = valueAs(trial, stored)
		}
		if !ok || slices.Contains(values, n) {
			continue
		}
		var settings []string
		if marks != [2]rune{f.Point, f.Thousands} && (marks != [2]rune{'.'} || trial.Decimals == f.Decimals) {
			setting := fmt.Sprintf("the file `decimal: %q`", string(marks[0]))
			if marks[1] != 0 {
				setting += fmt.Sprintf(" and `thousands: %q`", string(marks[1]))
			}
			settings = append(settings, setting)
		}
		if trial.Decimals != f.Decimals {
			settings = append(settings, fmt.Sprintf("the field `decimals: %d`", trial.Decimals))
		}
		values = append(values, n)
		offers = append(offers, fmt.Sprintf("if it means %s, give %s", n, strings.Join(settings, ", and ")))
	}
	if offers == nil {
		return problem + ": correct it"
	}
	return problem + ": " + strings.Join(offers, "; ")
}

// markPairs returns the decimal and thousands marks that a number may have. A decimal mark
// that the file states is kept, since another would change the values that can be read now.
func markPairs(f value.Format, text string) (pairs [][2]rune) {
	points := []rune{'.', ','}
	if f.Point != 0 || f.Thousands != 0 {
		point, _ := f.Marks()
		points = []rune{point}
		pairs = append(pairs, [2]rune{f.Point, f.Thousands})
	}
	if f.Thousands != 0 {
		return pairs
	}
	text = strings.NewReplacer("\u00A0", " ", "\u202F", " ", "’", "'").Replace(text)
	for _, point := range points {
		pairs = append(pairs, [2]rune{point})
		for _, thousands := range ",.' " {
			if thousands != point && !f.ImpliesPoint() && strings.ContainsRune(text, thousands) {
				pairs = append(pairs, [2]rune{point, thousands})
			}
		}
	}
	return pairs
}
