package starter

import (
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

// isHeader tells whether the first row of a table is its header, by how it differs from the columns below it.
// Without evidence it gives an error, since a wrong guess loses a record or adds one.
func isHeader(first []string, below []cells) (bool, error) {
	var signs headerSigns
	for i, cell := range first {
		if cell != "" {
			signs.compare(cell, below[i])
		}
	}
	cause := ""
	switch {
	case signs.likeFigures > 0 && signs.overFigures == 0 && signs.periods == 0 && !countsUp(first):
		return false, nil
	case signs.likeFigures == 0 && signs.overFigures > 0:
		switch {
		case signs.headings > signs.alike, signs.alike == 0 && signs.standIns < signs.overFigures, signs.alike > 0 && isOneNameNumbered(first):
			return true, nil
		case signs.alike > 0:
			cause = ", since it has words over numbers or dates, but its other text is like that below it"
		default:
			cause = ", since its words over numbers or dates may stand for missing values"
		}
	case signs.likeFigures > 0, signs.periods > 0:
	case signs.alike > 0 && signs.headings == 0:
		return false, nil
	case signs.headings > signs.alike, signs.styled > 0 && signs.styled+signs.headings == signs.filled && inOneCase(first):
		return true, nil
	}
	return false, fmt.Errorf("cannot tell whether the row %.200q is a header or a record%s: add --header or --header=false or, if it is a title, --skip PATTERN",
		strings.Join(first, ", "), cause)
}

// headerSigns counts the cells of a first row by what each suggests.
type headerSigns struct {
	// likeFigures are numbers or dates over more of the same, and overFigures are text over them.
	likeFigures, overFigures int
	// standIns are those of overFigures that a record may have for a missing value.
	standIns int
	// periods are numbers that may head a column, as years do.
	periods int
	// alike is text that is like that below it, and headings is text that is like a heading.
	alike, headings int
	// styled is text that is written otherwise than that below it. A record may have one such cell, but hardly all.
	styled int
	filled int
}

var (
	period  = regexp.MustCompile(`^(19|20)\d\d(0[1-9]|1[0-2])?$`)
	standIn = regexp.MustCompile(`(?i)^(unknown|pending|missing|none|nil|void|tb[acd]|not .+)$`)
	// headingWords end many headings, and few values.
	headingWords = regexp.MustCompile(`(?i)(^|[ _.-])(id|no|nr|key|code|name|type|kind|class|group|category|status|date|time|day|month|year|period|number|amount|value|` +
		`description|text|label|title|memo|notes?|comment|account|item|product|customer|region|country|city|currency|unit|from|to|parent|child|email|address)$`)
)

func (s *headerSigns) compare(cell string, below cells) {
	s.filled++
	kind, usual := records.KindOf(cell), below.usualKind()
	hasMark := func(text string) bool { return strings.ContainsAny(text, ".,") }
	switch {
	case kind == value.KindNumber && len(below) > 0 && usual == kind && !hasMark(cell) && below.every(hasMark),
		period.MatchString(cell) && (len(below) == 0 || !below.every(period.MatchString)):
		s.periods++
	case kind != value.KindText && (kind == usual || len(below) == 0):
		s.likeFigures++
	case decode.IsPlaceholder(cell):
	case usual != value.KindText && kind == value.KindText && hasDigit(cell) && len(cell) <= 2*len(below[0]) && 2*countDigits(cell) > len(cell):
		s.periods++ // or a mistyped number
	case usual != value.KindText:
		s.overFigures++
		if standIn.MatchString(cell) {
			s.standIns++
		} else if headingWords.MatchString(cell) {
			s.headings++
		}
	case kind != value.KindText, slices.Contains(below, cell), hasDigit(cell) && below.most(func(text string) bool { return shape(text) == shape(cell) }):
		s.alike++
	case headingWords.MatchString(cell) && !strings.Contains(cell, " "),
		len(below) > 1 && !hasDigit(cell) && below.every(func(text string) bool { return hasDigit(text) && shape(text) == shape(below[0]) }):
		s.headings++
	case len(below) == 0, headingWords.MatchString(cell), below.every(func(text string) bool { return style(text) != style(cell) }):
		s.styled++
	}
}

// countsUp reports whether a row has three whole numbers in even steps, as over months or ages.
func countsUp(row []string) bool {
	for ; len(row) >= 3; row = row[1:] {
		a, errA := strconv.Atoi(row[0])
		b, errB := strconv.Atoi(row[1])
		c, errC := strconv.Atoi(row[2])
		if errA == nil && errB == nil && errC == nil && b > a && c-b == b-a {
			return true
		}
	}
	return false
}

// isOneNameNumbered reports whether the cells differ only in their closing digits, as in Column1, Column2.
func isOneNameNumbered(row []string) bool {
	name := func(cell string) string { return strings.TrimRight(cell, "0123456789") }
	return !slices.ContainsFunc(row, func(cell string) bool { return name(cell) != name(row[0]) })
}

func hasDigit(text string) bool { return countDigits(text) > 0 }

func countDigits(text string) int {
	return len(strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text))
}

// shape reduces text to its runs of letters and of digits: AB-12 and C-345 are both a-9.
func shape(text string) string {
	runes := []rune(text)
	for i, r := range runes {
		if unicode.IsLetter(r) {
			runes[i] = 'a'
		} else if unicode.IsDigit(r) {
			runes[i] = '9'
		}
	}
	return string(slices.Compact(runes))
}

// style says whether text has capitals, small letters, and anything that a program would not put in a name.
func style(text string) [3]bool {
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && r != '_' }
	return [3]bool{strings.ContainsFunc(text, unicode.IsUpper), strings.ContainsFunc(text, unicode.IsLower), strings.ContainsFunc(text, isOther)}
}

// inOneCase reports whether a row is all in capitals, or has no cell that is, as headings are written alike.
func inOneCase(row []string) bool {
	inCapitals := func(text string) bool { return text != strings.ToLower(text) && text == strings.ToUpper(text) }
	return inCapitals(strings.Join(row, "")) || !slices.ContainsFunc(row, inCapitals)
}

// checkSubheadings refuses a first record that may be a second row of the header, such as one of units: it has
// no number or date, but text over a column of them, and a blank over a column that has no other.
func checkSubheadings(guess records.Guess) error {
	if len(guess.Rows) < 2 {
		return nil
	}
	row := guess.Rows[0]
	guess.Rows = guess.Rows[1:]
	var overFigures, blank bool
	for i, below := range columnsOf(guess) {
		switch cell := row[i]; {
		case records.KindOf(cell) != value.KindText:
			return nil
		case cell == "":
			blank = blank || len(below) == len(guess.Rows)
		case !decode.IsPlaceholder(cell):
			overFigures = overFigures || below.usualKind() != value.KindText
		}
	}
	if !overFigures || !blank {
		return nil
	}
	return fmt.Errorf("the row %.200q may be part of the header, as a row of units is: leave it out with --skip PATTERN or, if it is a record, add --header",
		strings.Join(row, string(guess.Framing.Delimiter)))
}

// usualKind is what most cells look like, placeholders aside.
func (c cells) usualKind() value.Kind {
	values, _ := c.withoutPlaceholders()
	for _, kind := range []value.Kind{value.KindNumber, value.KindDate} {
		if values.most(func(cell string) bool { return records.KindOf(cell) == kind }) {
			return kind
		}
	}
	return value.KindText
}
