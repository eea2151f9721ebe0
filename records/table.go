package records

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
)

// table is the shape of one CSV file.
type table struct {
	*dialect
	// header is what stands for the header row in a file of rejects: any sep= line, and the row as the file has it.
	header []byte
	// names are the headings; nil if there is no header row.
	names []string
	// columns holds the column, from 0, of each of the fields.
	fields  []Field
	columns []int
	// inputs lists, for each column of the file, the inputs that it supplies.
	inputs [][]int
	// boxed says that a bar stands before and after each row, so that its first and last cells are no columns.
	boxed bool
	// closed says that a delimiter ends the rows, but not the header.
	closed bool
	// spaced says that the blanks before a cell are no part of it, and indented that those before a row are not.
	spaced, indented bool
	// padded says that the first rows have cells that end in blanks.
	padded bool
	// batchBytes is that of the sample of its first rows.
	batchBytes int
	// titles and skippedAbove count the lines above the header row.
	titles, skippedAbove int64
}

// newTable matches the fields to the columns of a header row, which has all their names.
// The rows below it show whether they end as it does.
func newTable(header candidate, fields []Field, below *sample) (*table, error) {
	t := &table{dialect: header.dialect, names: header.cells, fields: fields, boxed: isBoxed(header)}
	unspaced := func(c cell) bool { return c.start == c.end || header.line[c.start] != t.blank }
	cells := t.parse(header.line, nil).cells
	t.spaced = t.boxed || len(cells) > 1 && !slices.ContainsFunc(cells[1:], unspaced)
	t.indented = t.spaced && !unspaced(cells[0])
	t.cells = len(t.names)
	if err := t.findColumns(); err != nil {
		return nil, err
	}
	switch {
	case below.width >= t.width() && below.width < t.cells:
		t.cells = below.width
	case below.width == t.cells+1 && below.closes() && !t.splitsAmounts(below):
		t.cells, t.closed = below.width, true
	}
	t.listInputs()
	t.padded = t.spaced || slices.ContainsFunc(below.rows, isPadded)
	t.batchBytes = below.batchBytes
	return t, nil
}

// newBareTable makes the table of a file that has no header row, and at least one record.
func newBareTable(fields []Field, rows *sample) (*table, error) {
	t := &table{dialect: rows.dialect, fields: fields, boxed: !slices.ContainsFunc(rows.rows, func(row candidate) bool { return !isBoxed(row) })}
	t.cells, t.spaced = len(rows.rows[0].cells), t.boxed
	t.padded = t.spaced || slices.ContainsFunc(rows.rows, isPadded)
	t.batchBytes = rows.batchBytes
	if err := t.findColumns(); err != nil {
		return nil, err
	}
	t.listInputs()
	return t, nil
}

func isBoxed(row candidate) bool {
	last := len(row.cells) - 1
	return row.separator() == '|' && last > 1 && row.cells[0] == "" && row.cells[last] == ""
}

func isPadded(row candidate) bool {
	return bytes.Contains(row.line, []byte{row.blank, row.delimiter}) || bytes.HasSuffix(row.line, []byte{row.blank})
}

// width is the number of cells up to the last column, without those that a closing delimiter makes.
func (t *table) width() int {
	if t.names == nil {
		return t.cells - t.margin()
	}
	return max(filledWidth(t.names), slices.Max(t.columns)+1)
}

// margin is the number of cells before the first column.
func (t *table) margin() int {
	if t.boxed {
		return 1
	}
	return 0
}

// findColumns finds each field's column, by its number or its name.
func (t *table) findColumns() error {
	columnsNamed := make(map[string][]int)
	for column, name := range t.names {
		columnsNamed[fold(name)] = append(columnsNamed[fold(name)], column)
	}
	for _, field := range t.fields {
		if field.Column > 0 {
			if have := t.cells - 2*t.margin(); field.Column > have {
				return fmt.Errorf("field %s is in column %d, but the first row has %s: check the fields and `delimiter` or, if that row is a title, add it to `skip`",
					field.Header, field.Column, countCells(have))
			}
			t.columns = append(t.columns, t.margin()+field.Column-1)
			continue
		}
		found := columnsNamed[fold(field.Header)]
		// A name spelt just as declared is preferred to those that only resemble it.
		exact := slices.DeleteFunc(slices.Clone(found), func(column int) bool { return t.names[column] != field.Header })
		if len(exact) > 0 {
			found = exact
		}
		if len(found) > 1 {
			first, second := found[0]+1-t.margin(), found[1]+1-t.margin()
			return fmt.Errorf("the header row has %q twice, as column %d (%q) and column %d (%q): say which is the field's, with `column: %d` or `column: %d`",
				field.Header, first, t.names[found[0]], second, t.names[found[1]], first, second)
		}
		t.columns = append(t.columns, found[0])
	}
	return nil
}

func (t *table) listInputs() {
	t.inputs = make([][]int, t.cells)
	for i, column := range t.columns {
		t.inputs[column] = append(t.inputs[column], firstCell+i)
	}
}

// splitsAmounts reports whether a comma within an amount, rather than a closing delimiter,
// explains why every row has a cell too many: 19,50 or 1,250.00 before a blank last column.
func (t *table) splitsAmounts(rows *sample) bool {
	for i, column := range t.columns {
		isWhole := func(row candidate) bool {
			return len(row.cells) == rows.width && (strings.Contains(row.cells[column], ".") || KindOf(row.cells[column+1]) != value.KindNumber)
		}
		if t.separator() == ',' && t.fields[i].Format.Decimals > 0 && !slices.ContainsFunc(rows.rows, isWhole) {
			return true
		}
	}
	return false
}

func countCells(n int) string {
	if n == 1 {
		return "1 cell"
	}
	return fmt.Sprintf("%d cells", n)
}

// swallowsRows reports whether a row is several lines that would each be a row, were their quotes taken for text. Two stray
// quotes make such a row. Commas are common in the lines of an address, so other delimiters than tabs need the figures in their places too.
func (t *table) swallowsRows(row []byte) bool {
	if t.unquotes || t.cells < 2 || bytes.Count(row, []byte{t.delimiter}) < 2*(t.cells-1) {
		return false
	}
	lines := 0
	for rest := row; len(rest) > 0; {
		line := rest
		if end := t.nextLine(rest, 0); end > 0 {
			line, rest = rest[:end-1], rest[end:]
		} else {
			rest = nil
		}
		if len(line) == 0 {
			continue
		}
		cells := strings.Split(t.decode(line), string(t.separator()))
		if lines++; len(cells) != t.cells || t.separator() != '\t' && (t.cells < 3 || !t.hasFiguresInPlace(cells)) {
			return false
		}
	}
	return lines > 1
}

// hasFiguresInPlace reports whether some fields are numbers or dates, and each has such a cell.
func (t *table) hasFiguresInPlace(cells []string) (some bool) {
	for i, column := range t.columns {
		if field := &t.fields[i]; field.Format.Type().Kind != value.KindText {
			if some = field.looksLikeOne(strings.TrimSpace(cells[column])); !some {
				break
			}
		}
	}
	return some
}

// explain says why a row is bad.
func (t *table) explain(line []byte) string {
	r := t.parse(line, nil)
	if r.fault != nil {
		return fmt.Sprintf("cell %d %v", r.faulty+1, r.fault)
	}
	if t.swallowsRows(line) {
		return `quotes join several lines that would each be a whole row: if those quotes are part of the text, put quotes round their cells too, and write each as ""`
	}
	model := "the header has"
	if t.cells != len(t.names) {
		model = "the first rows have"
	}
	counts := fmt.Sprintf("the row has %s, but %s %d", countCells(len(r.cells)), model, t.cells)
	skip := skipSetting(patternFor(t.decode(line), true))
	switch {
	case len(r.cells) == t.cells && t.closed && t.text(line, r.cells[t.cells-1]) != "":
		counts = fmt.Sprintf("the row has %s, but the header has %d", countCells(t.cells), t.cells-1)
	case len(r.cells) == t.cells:
		return fmt.Sprintf("this looks like a note under the data: add %s or, if it is a record, move it above another", skip)
	case len(r.cells) < t.cells:
		return fmt.Sprintf("%s: it may be cut short, or have a line end in a cell that is not quoted; only if it is a note or a total, add %s", counts, skip)
	case t.cells == 1:
		return fmt.Sprintf("%s: if %q is part of the value, put quotes round it or set `delimiter` to another character", counts, t.separator())
	}
	return fmt.Sprintf("%s: a cell that holds %q needs quotes round it, with no blank before them", counts, t.separator())
}
