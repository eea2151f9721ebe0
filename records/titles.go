package records

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/onepass/onepass/value"
)

// KindOf tells whether a cell looks like a number or a date, whatever its marks and spelling. Anything else is text.
func KindOf(text string) value.Kind {
	if !strings.ContainsFunc(text, unicode.IsDigit) {
		return value.KindText
	}
	_, err := value.ParseDate([]byte(text))
	if isDate := err == nil || errors.Is(err, value.ErrAmbiguousDate); isDate && strings.Trim(text, "0123456789") != "" {
		return value.KindDate
	}
	for _, side := range []string{"DR", "CR", "DB"} {
		text = strings.TrimSuffix(strings.ToUpper(text), side)
	}
	text, _, _ = value.CutExponent(text)
	digits := strings.TrimFunc(text, func(r rune) bool { return !unicode.IsDigit(r) })
	if strings.ContainsFunc(text, unicode.IsLetter) || strings.ContainsAny(digits, "-/:") {
		return value.KindText
	}
	return value.KindNumber
}

func isFigure(text string) bool { return KindOf(text) != value.KindText }

// looksLikeOne reports whether a cell looks like a value of a number or date field.
func (f *Field) looksLikeOne(text string) bool {
	kind := f.Format.Type().Kind
	if kind == value.KindDate {
		if _, err := f.Format.Date.ParseAny([]byte(text)); err == nil {
			return true
		}
	}
	return kind != value.KindText && kind == KindOf(text)
}

// readsAsRecord reports whether a row has a number or a date where a field has one, or
// where the first record does. A row with one filled cell is a caption.
func (t *table) readsAsRecord(cells, firstRecord []string) bool {
	if countFilled(cells) == 1 && len(t.columns) > 1 {
		return false
	}
	for i, column := range t.columns {
		if column < len(cells) && t.fields[i].looksLikeOne(cells[column]) {
			return true
		}
	}
	if len(cells) != len(firstRecord) {
		return false
	}
	for column, text := range cells {
		if isFigure(text) && KindOf(text) == KindOf(firstRecord[column]) {
			return true
		}
	}
	return false
}

func countFilled(texts []string) (n int) {
	for _, text := range texts {
		if text != "" {
			n++
		}
	}
	return n
}

// isCaption reports whether a line of a wider table is one figure and its name, which
// ends in a colon or is words where the first record has a date.
func isCaption(cells, firstRecord []string) bool {
	if countFilled(cells) != 2 || len(firstRecord) <= 2 {
		return false
	}
	words := strings.Fields(cells[0])
	return strings.HasSuffix(cells[0], ":") || KindOf(firstRecord[0]) == value.KindDate && len(words) > 1 && !isFigure(words[0]) && !isFigure(words[1])
}

// countTitles counts the lines of the text above the header row, and refuses one that may be a record.
func (t *table) countTitles(above []byte, firstRecord []string) error {
	var lines index
	// A title too may have a figure, as in "Year,2026". If it lacks some declared column, it takes two in a row to be records.
	shortBefore := false
	for at := 0; at >= 0 && at < len(above); at = t.nextLine(above, at) {
		line := above[at:]
		if end := t.nextLine(line, 0); end > 0 {
			line = line[:end-1]
		}
		if len(line) == 0 || !t.isRecord(line, &lines) {
			continue
		}
		t.titles++
		// A quoted cell may go on over further lines.
		r := t.parse(above[at:], nil)
		cells := t.texts(above[at:], r)
		reads, short := r.fault == nil && !isCaption(cells, firstRecord) && t.readsAsRecord(cells, firstRecord), len(cells) <= slices.Max(t.columns)
		if reads && (!short || shortBefore) {
			text := t.decode(line)
			return fmt.Errorf("the line %s stands above the header row, but reads as a record: if exports were joined, give each the same header, "+
				"or a file of its own; if the line is a title, add %s", quoteAll([]string{text}), skipSetting(patternFor(text, true)))
		}
		shortBefore = reads
	}
	t.skippedAbove = lines.skipped
	return nil
}
