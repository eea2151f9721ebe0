package records

import (
	"fmt"
	"slices"
)

// table is the shape of one CSV file.
type table struct {
	*dialect
	// header is the header row as it stands in the file, after its sep= line if it has one.
	header []byte
	// inputs lists, for each column of the file, the inputs that it supplies.
	inputs [][]int
	// spaced says that the header has a blank after every delimiter, as people type them.
	spaced bool
}

// newTable matches the declared headers to the columns of a header row, which has them all.
func newTable(header *candidate, declared []string) (*table, error) {
	names := header.names
	t := &table{dialect: header.dialect, inputs: make([][]int, len(names))}
	t.cells = len(names)
	unspaced := func(c cell) bool { return c.start == c.end || header.line[c.start] != t.blank }
	t.spaced = t.cells > 1 && !slices.ContainsFunc(t.parse(header.line, nil).cells[1:], unspaced)

	columnsNamed := make(map[string][]int)
	for column, name := range names {
		columnsNamed[fold(name)] = append(columnsNamed[fold(name)], column)
	}
	for i, name := range declared {
		found := columnsNamed[fold(name)]
		// A name spelt just as declared is preferred to those that only resemble it.
		exact := slices.DeleteFunc(slices.Clone(found), func(column int) bool { return names[column] != name })
		if len(exact) > 0 {
			found = exact
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("the header row has %q twice, as column %d (%q) and column %d (%q): rename one of them",
				name, found[0]+1, names[found[0]], found[1]+1, names[found[1]])
		}
		t.inputs[found[0]] = append(t.inputs[found[0]], firstCell+i)
	}
	return t, nil
}

// explain says why a row is bad.
func (t *table) explain(line []byte) string {
	r := t.parse(line, nil)
	if r.fault != nil {
		return fmt.Sprintf("cell %d %v", r.faulty+1, r.fault)
	}
	counts := fmt.Sprintf("the row has %d cells, but the header has %d", len(r.cells), t.cells)
	if len(r.cells) == 1 {
		counts = fmt.Sprintf("the row has 1 cell, but the header has %d", t.cells)
	}
	switch {
	case len(r.cells) == t.cells:
		return fmt.Sprintf("this looks like %s under the data: delete it or, if it is a record, move it above another", t.footer(line))
	case len(r.cells) < t.cells:
		return counts + ": it may be cut short, be a note or a total, or have a line end in a cell that is not quoted"
	case t.cells == 1:
		return fmt.Sprintf("%s: if %q is part of the value, put quotes round it or set `delimiter` to another character", counts, t.separator())
	}
	return fmt.Sprintf("%s: a cell that holds %q needs quotes round it, with no blank before them", counts, t.separator())
}
