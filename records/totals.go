package records

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/value"
)

// A spreadsheet saves a total with as many cells as any record, so it would be summed with them. A row
// is a total, and stops the run, if it shows two of these signs:
//
//  1. It has a label such as Total.
//  2. It is the first row to leave some column blank.
//  3. It has an amount, not zero, that is the sum of all those above it. Without a label, the field
//     needs two rows above, and decimals unless the row has only numbers, of more than one digit.
//     In the last row, each such column is a sign.
//     Once `skip` leaves out one subtotal, a row with the same word needs only the sum of those since a line that is no record.
//
// The last row is also a total if its label can be no name, as Grand total, or if it has a label and nearly the sum.
// The first row is one if it has a label and the sum of the rows below.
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
	// groupSums lists the fields in which the row has the sum of those since some line that is no record.
	groupSums []int
	// sumsBelow, for the first row, lists the fields in which it has the sum of all the others.
	sumsBelow []int
}

// checkTotal returns an error if a row is a total.
func (t *table) checkTotal(line []byte, e evidence) error {
	r := t.parse(line, nil)
	if r.fault != nil {
		return nil
	}
	cells := t.texts(line, r)
	if e.last && len(cells) > t.margin() && isTrailer(cells[t.margin()]) {
		pattern := patternFor(t.decode(line[:min(r.cells[t.margin()].end+1, len(line))]), len(cells) == 1)
		if word, _, spelledOut := strings.Cut(t.decode(line[:r.cells[t.margin()].end]), " "); spelledOut {
			pattern = patternFor(word+" ", false)
		}
		return &TotalError{Row: t.decode(line), What: "a trailer", Pattern: pattern, SafePattern: pattern, skipping: t.skip != nil}
	}
	label, blank := findLabel(cells), -1
	for column := t.margin(); column < t.width() && blank < 0; column++ {
		if column >= len(cells) || cells[column] == "" && !e.blankAbove(column) {
			blank = column
		}
	}
	sums := t.sumSigns(cells, label.rating, blank >= 0, e)
	repeats := sums == nil && e.groupSums != nil && (label.rating == sureLabel || label.rating == possibleLabel && t.convince(e.groupSums, cells))
	// proofs are the signs that a label needs beside it, before init leaves the row out unasked.
	proofs := sums
	switch {
	case repeats:
		proofs = append(proofs, fmt.Sprintf("its %s is the sum of its group", t.fields[e.groupSums[0]].Header))
	case sums != nil || label.rating != sureLabel:
	case e.sumsBelow != nil:
		proofs = append(proofs, fmt.Sprintf("its %s is the sum of those below", t.fields[e.sumsBelow[0]].Header))
	case e.nearSums != nil:
		proofs = append(proofs, fmt.Sprintf("its %s is the sum of those above, but for rounding", t.fields[e.nearSums[0]].Header))
	case label.isNoName() && e.last && e.above > 0:
		proofs = append(proofs, "it is the last row")
	}

	var signs []string
	if label.rating == sureLabel || label.rating == possibleLabel && proofs != nil {
		signs = append(signs, "it has the label "+quoteAll([]string{label.text}))
	} else {
		label.column = -1
	}
	if blank >= 0 {
		signs = append(signs, fmt.Sprintf("it is the first row to leave column %d blank", blank+1-t.margin()))
	}
	if signs = append(signs, proofs...); len(signs) < 2 || label.rating == noLabel && !e.last && t.hasOwnDetails(cells, e.previous) {
		return nil
	}
	total := &TotalError{Row: t.decode(line), What: "a total", Signs: signs, Pattern: t.totalPattern(line, r, label.column, blank, repeats), skipping: t.skip != nil}
	switch {
	case label.rating != sureLabel || proofs == nil:
	case repeats && !t.convince(e.groupSums, cells), e.sumsBelow != nil && !t.convince(e.sumsBelow, cells):
	case label.isNoName() || blank >= 0 && !slices.ContainsFunc(cells[:min(max(blank, label.column), len(cells))], isFigure),
		repeats && label.column+1 < len(cells) && cells[label.column+1] == "" && !slices.ContainsFunc(cells[:label.column], isFigure):
		total.SafePattern = total.Pattern
	default:
		total.SafePattern = patternFor(total.Row, true)
	}
	return total
}

// convince reports whether a row's sums in some fields can hardly be chance, as a small quantity's may: one has decimals, or the row has no other number.
func (t *table) convince(fields []int, cells []string) bool {
	numbers := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return KindOf(cell) != value.KindNumber })
	return len(fields) >= len(numbers) || slices.ContainsFunc(fields, func(field int) bool { return t.fields[field].Format.Decimals > 0 })
}

// sumSigns describes the sums of a row that count as signs.
func (t *table) sumSigns(cells []string, label rating, hasFirstBlank bool, e evidence) (signs []string) {
	onlyNumbers := hasFirstBlank && cells[0] == "" && !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && KindOf(cell) != value.KindNumber })
	severalDigits := slices.ContainsFunc(cells, func(cell string) bool { return len(cell) > 1 })
	fields := e.sums
	if onlyNumbers && fields == nil {
		fields = e.nearSums
	}
	for _, field := range fields {
		labelled := label == sureLabel || label == possibleLabel && (hasFirstBlank || e.last && e.above >= 2)
		if labelled || e.above >= 2 && (t.fields[field].Format.Decimals > 0 || e.last && onlyNumbers && severalDigits) {
			signs = append(signs, fmt.Sprintf("its %s is the sum of those above", t.fields[field].Header))
		}
	}
	if !e.last {
		return signs[:min(len(signs), 1)]
	}
	return signs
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
// A subtotal's pattern matches those of the other groups too, if it has a blank or repeats one that is skipped.
func (t *table) totalPattern(line []byte, r row, labelled, blank int, repeats bool) string {
	amount := slices.IndexFunc(r.cells, func(c cell) bool { return KindOf(t.text(line, c)) == value.KindNumber })
	if amount < 0 || (labelled < 0 || labelled > amount) && (blank < 0 || blank > amount) {
		return patternFor(t.decode(line), true)
	}
	start := t.decode(line[:r.cells[amount].start])
	if labelled < 0 || labelled > amount || !repeats && (labelled > 0 || blank < 0 || blank > amount) {
		return patternFor(start, false)
	}
	before, label := t.decode(line[:r.cells[labelled].start]), t.decode(line[r.cells[labelled].start:r.cells[labelled].end])
	anyGroup := "[^" + strings.ReplaceAll(regexp.QuoteMeta(string(t.separator())), "\t", `\t`) + "]*"
	if word, _, found := strings.Cut(label, " for "); found && isTotalWord(word) {
		return patternFor(before+word+" for ", false)
	}
	if group := strings.LastIndexByte(strings.TrimRight(label, `" `), ' '); group > 0 && isTotalWord(label[group:]) {
		return patternFor(before, false) + anyGroup + patternFor(start[len(before)+group:], false)[1:]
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
