package workbook

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// headerRows is how far down a sheet its header is looked for, as in a CSV.
const headerRows = 1001

// SeveralSheetsError says that several sheets might be meant, and none was named.
type SeveralSheetsError struct{ Names []string }

func (e *SeveralSheetsError) Error() string {
	return fmt.Sprintf("the workbook has several sheets (%s): say which to read, as in `sheet: %q`", strings.Join(e.Names, ", "), e.Names[0])
}

// glance is what the top of a sheet shows.
type glance struct {
	sheet
	// first is its first row with any cells, and header the row that has the headings; either may be nil.
	first, header []string
}

// choose finds the sheet that is named or else, among those that are shown, the only one that has cells or the headings.
func (b *book) choose(options Options) (sheet, error) {
	if options.Sheet != "" {
		return b.named(options.Sheet)
	}
	var names []string
	var filled, headed []glance
	seen := map[string]bool{}
	for _, s := range b.sheets {
		if s.hidden || seen[s.part] {
			continue
		}
		seen[s.part] = true
		g, err := b.glanceAt(s, options.IsHeader)
		if err != nil {
			return sheet{}, err
		}
		if g.first != nil {
			names, filled = append(names, s.name), append(filled, g)
		}
		if g.header != nil {
			headed = append(headed, g)
		}
	}
	switch {
	case len(filled) == 0:
		return sheet{}, errors.New("the workbook shows no sheet that has any cells")
	case len(filled) == 1:
		return filled[0].sheet, nil
	case len(headed) == 1 && !slices.ContainsFunc(filled, headed[0].mayGoOnIn):
		return headed[0].sheet, nil
	}
	return sheet{}, &SeveralSheetsError{names}
}

// mayGoOnIn reports whether another sheet might hold more of the table: it is as wide, and starts with a number rather than with headings.
func (g glance) mayGoOnIn(other glance) bool {
	isNumber := func(cell string) bool { _, err := strconv.ParseFloat(cell, 64); return err == nil }
	return other.header == nil && len(other.first) == len(g.header) && slices.ContainsFunc(other.first, isNumber)
}

func (b *book) named(name string) (sheet, error) {
	var names []string
	for _, s := range b.sheets {
		if strings.EqualFold(strings.TrimSpace(s.name), strings.TrimSpace(name)) {
			return s, nil
		}
		names = append(names, s.name)
	}
	return sheet{}, fmt.Errorf("the workbook has no sheet %s; it has %s", name, strings.Join(names, ", "))
}

func (b *book) glanceAt(s sheet, isHeader func([]string) bool) (glance, error) {
	g := glance{sheet: s}
	c, err := b.openSheet(s, 0)
	if err != nil {
		return g, err
	}
	defer c.close()
	for range headerRows {
		if err := c.nextRow(); err != nil {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return g, err
		}
		row := c.texts()
		if g.first == nil {
			g.first = row
		}
		if isHeader == nil {
			break
		}
		if isHeader(row) {
			g.header = row
			break
		}
	}
	return g, nil
}

// texts returns the current row's cells without their quotes.
func (c *cells) texts() (row []string) {
	start := 0
	for _, end := range c.ends {
		text := string(c.line[start:end])
		if strings.HasPrefix(text, `"`) {
			text = strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
		}
		row, start = append(row, text), end+1
	}
	return row
}
