package control

import "slices"

// section is one table of the report, as both the text and the page show it.
type section struct {
	// Tag is GenevaERS's, where it has such a section.
	Tag, Title string
	// Note says how to read the table, and None stands for one without rows.
	Note, None string
	Columns    []column
	Rows       []row
	// Files and Folded are for the page alone: links to go above the table, and a longer table to fold beneath it.
	Files  []link
	Folded *section
}

type column struct {
	Heading string
	Style   style
}

// style is how a column's cells are set; the page uses it as their class.
type style string

const (
	words  style = "words"
	figure style = "figure"
	code   style = "code"
	// A list has items that are Printable already, with a line feed between them.
	list style = "list"
)

type row struct {
	Cells []string
	Mark  mark
	// subject, if set, is the key of the row's place.
	subject *string
	// links has the address that a cell leads to on the page, by its index.
	links map[int]string
}

// place picks the rows of the section with that tag whose subject is that key.
type place struct{ tag, key string }

// about lets a caution or a finding point to the row.
func (r *row) about(subject string) *row {
	r.subject = &subject
	return r
}

// linking makes one cell a link, if the address is not empty.
func (r *row) linking(cell int, address string) { r.links = map[int]string{cell: address} }

// mark sets a row apart; the page uses it as the row's class.
type mark string

const (
	unmarked    mark = ""
	totalLine   mark = "total"
	faultLine   mark = "fault"
	cautionLine mark = "caution"
)

func columns(s style, headings ...string) []column {
	all := make([]column, len(headings))
	for i, heading := range headings {
		all[i] = column{heading, s}
	}
	return all
}

// add returns the new row, which is valid until the next is added.
func (s *section) add(cells ...string) *row { return s.addMarked(unmarked, cells...) }

func (s *section) addMarked(mark mark, cells ...string) *row {
	for i, cell := range cells {
		if s.Columns[i].Style != list {
			cells[i] = Printable(cell)
		}
	}
	s.Rows = append(s.Rows, row{Cells: cells, Mark: mark})
	return &s.Rows[len(s.Rows)-1]
}

// addTotal adds a line of totals, unless it would repeat the only row.
func (s *section) addTotal(cells ...string) {
	if len(s.Rows) > 1 {
		s.addMarked(totalLine, cells...)
	}
}

// addChecked adds a row, which stands out unless it is ok.
func (s *section) addChecked(ok bool, cells ...string) {
	if ok {
		s.add(cells...)
	} else {
		s.addMarked(faultLine, cells...)
	}
}

// keepFaults drops the rows that are in order. On the report of a failure, they would read as success.
func (s *section) keepFaults() {
	if s.Rows = slices.DeleteFunc(s.Rows, func(r row) bool { return r.Mark != faultLine }); len(s.Rows) == 0 {
		s.None = "Not shown, as the run failed."
	}
}
