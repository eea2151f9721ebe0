package records

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/value"
)

// A spreadsheet saves a total with as many cells as any record, so it would be summed with them. A row
// is a total, and stops the run, if it shows two of these signs:
//
//  1. It has a label such as Total.
//  2. It is the first row to leave some column blank.
//  3. It has an amount, not zero, that is the sum of all those above it. Without a label, the field
//     needs decimals and two rows above. In the last row, each such column is a sign.
//
// The last row is also a total if its label can be no name, as Grand total, or if it has a label and nearly the sum.
// Before the last row, 10.00, 10.00 and 20.00 happen by chance, so a row without a label is a record if it has
// details of its own: see hasOwnDetails.
//
// This file has those rules. tally.go finds the few rows to which they need to be applied.

// evidence is what a row has in common with a total, as only the rows above it can show.
type evidence struct {
	above int64
	// previous is the row just above, if any.
	previous []byte
	// blankAbove reports whether a row above has left a column blank.
	blankAbove func(column int) bool
	// sums lists the fields in which the row has the sum of those above.
	sums []int
	last bool
	// nearSums, for the last row, lists the fields in which rounding could explain the difference.
	nearSums []int
}

// label says how surely a cell names a total.
type label uint8

const (
	noLabel label = iota
	// A possibleLabel, such as "Total East", may as well be a name: "Total Energies". It needs the arithmetic.
	possibleLabel
	sureLabel
)

// totalWords are folded. noNames are those that no customer or account is called.
var (
	totalWords = append([]string{"total", "totals", "sum", "summe", "gesamt", "totaal", "totale", "totalt"}, noNames...)
	noNames    = []string{"grandtotal", "subtotal", "subtotals", "gesamtsumme", "zwischensumme", "gesamtergebnis", "soustotal", "totalgénéral", "totalgeneral"}
)

func isTotalWord(text string) bool { return slices.Contains(totalWords, wordOf(text)) }

func wordOf(text string) string {
	return fold(strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

// labelOf rates a cell. A spreadsheet's subtotal, "East Total", is the first that its row fills.
func labelOf(text string, isFirst bool) label {
	words := strings.Fields(text)
	switch {
	case len(words) == 0:
		return noLabel
	case isTotalWord(text), isFirst && isTotalWord(words[len(words)-1]):
		return sureLabel
	case isFirst && isTotalWord(words[0]) && (strings.HasSuffix(words[0], ":") || strings.EqualFold(words[1], "for")):
		return sureLabel
	case isTotalWord(words[0]), isTotalWord(words[len(words)-1]):
		return possibleLabel
	}
	return noLabel
}

// isTrailer reports whether a row starts as the trailer that Onepass writes does.
func isTrailer(cells []string) bool {
	rest, found := strings.CutPrefix(cells[0], "TRAILER")
	return found && !strings.ContainsFunc(rest, unicode.IsLetter)
}

// checkTotal returns an error if a row is a total.
func (t *table) checkTotal(line []byte, e evidence) error {
	r := t.parse(line, nil)
	if r.fault != nil {
		return nil
	}
	cells := t.texts(line, r)
	if e.last && len(cells) > t.margin() && isTrailer(cells[t.margin():]) {
		pattern := patternFor(t.decode(line[:min(r.cells[t.margin()].end+1, len(line))]), len(cells) == 1)
		return &TotalError{Row: t.decode(line), What: "a trailer", Pattern: pattern, SafePattern: pattern, skipping: t.skip != nil}
	}
	rating, labelled := noLabel, -1
	for column, first := 0, slices.IndexFunc(cells, isFilled); column < len(cells); column++ {
		if l := labelOf(cells[column], column == first); l > rating {
			rating, labelled = l, column
		}
	}
	blank := -1
	for column := t.margin(); column < t.width() && blank < 0; column++ {
		if column >= len(cells) || cells[column] == "" && !e.blankAbove(column) {
			blank = column
		}
	}
	var sums []string
	for _, field := range e.sums {
		if rating == sureLabel || rating == possibleLabel && (blank >= 0 || e.last && e.above >= 2) || t.fields[field].Format.Decimals > 0 && e.above >= 2 {
			sums = append(sums, fmt.Sprintf("its %s is the sum of those above", t.fields[field].Header))
		}
	}

	var signs []string
	if rating == sureLabel || rating == possibleLabel && sums != nil {
		signs = append(signs, "it has the label "+quoteAll(cells[labelled:labelled+1]))
	} else {
		labelled = -1
	}
	if blank >= 0 {
		signs = append(signs, fmt.Sprintf("it is the first row to leave column %d blank", blank+1-t.margin()))
	}
	if !e.last {
		sums = sums[:min(len(sums), 1)]
	}
	if signs = append(signs, sums...); len(signs) == 1 && e.last && rating == sureLabel {
		if e.nearSums != nil {
			signs = append(signs, fmt.Sprintf("its %s is the sum of those above, but for rounding", t.fields[e.nearSums[0]].Header))
		} else if e.above > 0 && labelled == slices.IndexFunc(cells, isFilled) && slices.Contains(noNames, wordOf(cells[labelled])) {
			signs = append(signs, "it is the last row")
		}
	}
	if len(signs) < 2 || rating == noLabel && !e.last && t.hasOwnDetails(cells, e.previous) {
		return nil
	}
	total := &TotalError{Row: t.decode(line), What: "a total", Signs: signs, Pattern: t.totalPattern(line, r, labelled, blank), skipping: t.skip != nil}
	switch {
	case rating != sureLabel:
	case blank >= 0 && !slices.ContainsFunc(cells[:min(max(blank, labelled), len(cells))], isFigure):
		total.SafePattern = total.Pattern
	default:
		total.SafePattern = patternFor(total.Row, true)
	}
	return total
}

// hasOwnDetails reports whether a row has two texts or dates that the row above it lacks. A subtotal has at
// most one, its label in some language: its other cells are amounts, blanks, fillers such as *, or the keys of its group.
func (t *table) hasOwnDetails(cells []string, previous []byte) bool {
	r := t.parse(previous, nil)
	if r.fault != nil {
		return false
	}
	above, own := t.texts(previous, r), 0
	for column, cell := range cells[:min(len(cells), len(above))] {
		isRepeat := cell == above[column] || slices.Contains(cells[:column], cell)
		if !isRepeat && wordOf(cell) != "" && KindOf(cell) != value.KindNumber && !decode.IsPlaceholder(cell) {
			own++
		}
	}
	return own >= 2
}

// totalPattern matches the rows that start as a total does, up to its first amount. Unless
// that takes in its label or its blank, and so sets it apart from records, it matches this row alone.
func (t *table) totalPattern(line []byte, r row, labelled, blank int) string {
	amount := slices.IndexFunc(r.cells, func(c cell) bool { return KindOf(t.text(line, c)) == value.KindNumber })
	if amount < 0 || (labelled < 0 || labelled > amount) && (blank < 0 || blank > amount) {
		return patternFor(t.decode(line), true)
	}
	start := t.decode(line[:r.cells[amount].start])
	// Each group has a subtotal of its own.
	if first := t.decode(line[:r.cells[0].end]); labelled == 0 && blank >= 0 && blank < amount {
		if group := strings.LastIndexByte(strings.TrimRight(first, `" `), ' '); group > 0 && isTotalWord(first[group:]) {
			return "^[^" + strings.ReplaceAll(regexp.QuoteMeta(string(t.separator())), "\t", `\t`) + "]*" + patternFor(start[group:], false)[1:]
		}
	}
	return patternFor(start, false)
}

// TotalError is a row that is a total.
type TotalError struct {
	// Row is in UTF-8, and What says what it looks like.
	Row, What string
	Signs     []string
	// Pattern matches the totals of its kind. SafePattern can be used without asking: it is the same or,
	// if that might match a record, matches just this row. It is empty if no label confirms the total.
	Pattern, SafePattern string
	// skipping is set if the file has patterns already.
	skipping bool
}

func (e *TotalError) Error() string {
	otherwise := "if it is a record, and the file has no totals, say `skip: []`"
	if e.skipping {
		otherwise = "if it is a record, and the patterns match all the file's totals, say `other_totals: false`"
	}
	what := e.What
	if e.Signs != nil {
		what += " (" + strings.Join(e.Signs, "; ") + ")"
	}
	return fmt.Sprintf("this row looks like %s, which must not be summed with the records: add %s, which leaves out every line that it matches; %s",
		what, skipSetting(e.Pattern), otherwise)
}
