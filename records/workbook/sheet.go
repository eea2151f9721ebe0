package workbook

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
)

const (
	mostColumns = 16_384
	// longestRow is records.MaxLength.
	longestRow = 4 << 20
	// uncalculated stands for a formula that was saved without its value. It is no number or date, as #N/A is none.
	uncalculated = "#UNCALCULATED!"
)

// cells reads the rows of a sheet.
type cells struct {
	*book
	*scanner
	content io.Closer
	// point is the decimal mark to give numbers.
	point rune

	// number is that of the current row, from 1. line is its cells with commas between, up to
	// the last that holds something, and cell n ends at ends[n].
	number int
	line   []byte
	ends   []int
	value  []byte
	// stored is the content of the current cell's v.
	stored []byte
}

func (b *book) openSheet(s sheet, point rune) (*cells, error) {
	content, err := b.open(s.part, sheetPart)
	if err != nil {
		return nil, err
	}
	return &cells{book: b, scanner: newScanner(content), content: content, point: point}, nil
}

func (c *cells) close() { _ = c.content.Close() } // only read

// nextRow goes to the next row that holds anything. The error is io.EOF at the end of the sheet.
func (c *cells) nextRow() error {
	c.line, c.ends = c.line[:0], c.ends[:0]
	for column := 0; ; {
		err := c.next()
		switch name := c.name; {
		case err != nil:
		case c.opens && string(name) == "c":
			column, err = c.readCell(column + 1)
		case c.opens && string(name) == "row":
			column, c.number = 0, c.number+1
			for name, content := c.nextAttribute(); name != nil; name, content = c.nextAttribute() {
				if string(name) == "r" {
					c.number = max(wholeNumber(content), 0)
					break
				}
			}
		case c.closes && string(name) == "row" && len(c.ends) > 0:
			return nil
		case c.closes && (string(name) == "sheetData" || string(name) == "worksheet"):
			return cmp.Or(c.finish(), io.EOF)
		}
		if err != nil {
			return err
		}
	}
}

// wholeNumber returns -1 for anything but up to nine digits.
func wholeNumber(text []byte) (n int) {
	for _, digit := range text {
		if digit-'0' > 9 {
			return -1
		}
		n = 10*n + int(digit-'0')
	}
	if len(text) == 0 || len(text) > 9 {
		return -1
	}
	return n
}

// columnOf reads the letters of a reference such as AB7. A is 1.
func columnOf(reference []byte) (column int) {
	for _, letter := range reference {
		if letter &^= 0x20; letter < 'A' || letter > 'Z' || column > mostColumns {
			break
		}
		column = 26*column + int(letter-'A') + 1
	}
	return column
}

// readCell adds the cell that has just opened to the row. It returns the cell's column, which is the one given unless it says.
func (c *cells) readCell(column int) (_ int, err error) {
	var kind byte
	var l look
	for name, content := c.nextAttribute(); name != nil; name, content = c.nextAttribute() {
		switch string(name) {
		case "r":
			column = columnOf(content)
		case "s":
			if style := wholeNumber(content); 0 <= style && style < len(c.looks) {
				l = c.looks[style]
			}
		case "t":
			kind = kindOf(content)
		}
	}
	formula := false
	c.value, c.stored = c.value[:0], c.stored[:0]
	for err == nil && (!c.closes || string(c.name) != "c") {
		switch err = c.next(); {
		case err != nil:
		case string(c.name) == "v" && !c.opens:
			c.stored = append(c.stored[:0], c.text...)
		case string(c.name) == "is" && c.opens:
			c.value, err = c.appendRich(c.value[:0], "is")
		case string(c.name) == "f":
			formula = true
		}
	}
	if err == nil && len(c.value) == 0 {
		err = c.spell(kind, l, formula)
	}
	if err != nil || len(c.value) == 0 {
		return column, err
	}
	return column, c.add(column)
}

// The kinds of cell. A number is the default.
const (
	numberCell = iota
	sharedCell
	truthCell
	textCell // also an error such as #N/A, and a date in ISO's spelling
)

func kindOf(t []byte) byte {
	switch string(t) {
	case "n", "":
		return numberCell
	case "s":
		return sharedCell
	case "b":
		return truthCell
	}
	return textCell
}

// spell gives the cell the value that is stored for it.
func (c *cells) spell(kind byte, l look, formula bool) error {
	stored := bytes.TrimSpace(c.stored)
	switch {
	case kind == textCell:
		c.value = appendText(c.value, c.stored)
	case len(stored) == 0 && formula:
		c.value = append(c.value, uncalculated...)
	case len(stored) == 0:
	case kind == sharedCell:
		text, ok := c.strings.get(wholeNumber(stored))
		if !ok {
			return damaged(fmt.Errorf("a cell of row %d refers to a text that it lacks", c.number))
		}
		c.value = append(c.value, text...)
	case kind == truthCell:
		truth, _ := strconv.ParseBool(string(stored))
		c.value = append(c.value, bytes.ToUpper(strconv.AppendBool(nil, truth))...)
	default:
		c.value = c.appendNumber(c.value, stored, l)
		if c.point != 0 && !bytes.Contains(c.value, []byte(":")) {
			c.value = bytes.Replace(c.value, []byte("."), []byte(string(c.point)), 1)
		}
	}
	return nil
}

// add puts the value in a column of the line, in quotes if it needs them.
func (c *cells) add(column int) error {
	if column <= len(c.ends) || column > mostColumns {
		return damaged(fmt.Errorf("the cells of row %d are out of order", c.number))
	}
	for len(c.ends) < column {
		if len(c.ends) > 0 {
			c.line = append(c.line, ',')
		}
		c.ends = append(c.ends, len(c.line))
	}
	if needsQuotes(c.value) {
		c.line = append(append(append(c.line, '"'), bytes.ReplaceAll(c.value, []byte(`"`), []byte(`""`))...), '"')
	} else {
		c.line = append(c.line, c.value...)
	}
	if c.ends[column-1] = len(c.line); len(c.line) > longestRow {
		return fmt.Errorf("row %d is past the limit of %d MB", c.number, longestRow>>20)
	}
	return nil
}

func needsQuotes(text []byte) bool {
	for _, b := range text {
		if b <= ',' && (b == ',' || b == '"' || b < ' ') {
			return true
		}
	}
	return text[0] == ' '
}
