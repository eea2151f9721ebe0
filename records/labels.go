package records

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// rating says how surely a cell names a total.
type rating uint8

const (
	noLabel rating = iota
	// A possibleLabel, such as "Total East", may as well be a name: "Total Energies". It needs the arithmetic.
	possibleLabel
	sureLabel
)

// These are folded. noNames are those that no customer or account is called.
var (
	noNames = []string{
		"grandtotal", "subtotal", "subtotals", "gesamtsumme", "zwischensumme", "gesamtergebnis",
		"soustotal", "totalgénéral", "totalgeneral", "総計", "总计", "小計", "小计",
	}
	totalWords = append([]string{
		"total", "totals", "sum", "summe", "gesamt", "totaal", "totale", "totalt", "totaux", "summa", "suma",
		"razem", "celkem", "összesen", "yhteensä", "итого", "всего", "合計", "合计", "합계",
	}, noNames...)
)

func isTotalWord(text string) bool { return slices.Contains(totalWords, wordOf(text)) }

func wordOf(text string) string {
	return fold(strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

// label is the cell of a row that is most like the label of a total.
type label struct {
	rating rating
	column int
	text   string
	// leads is set if it is the first cell that its row fills.
	leads bool
}

func findLabel(cells []string) label {
	best, first := label{column: -1}, slices.IndexFunc(cells, isFilled)
	for column, text := range cells {
		if r := rate(text, column == first); r > best.rating {
			best = label{r, column, text, column == first}
		}
	}
	return best
}

func (l label) isNoName() bool { return l.leads && slices.Contains(noNames, wordOf(l.text)) }

// rate rates a cell. A spreadsheet's subtotal, "East Total", is the first that its row fills.
func rate(text string, isFirst bool) rating {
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

// trailerStart matches the first cell of the trailer that Onepass writes. In a workbook, that cell has the figures too.
var trailerStart = regexp.MustCompile(`^TRAILER(\PL*$| +(count \d|sum\())`)

func isTrailer(firstCell string) bool { return trailerStart.MatchString(firstCell) }
