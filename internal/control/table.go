package control

// section is one table of the report, as both the text and the page show it.
type section struct {
	// Tag is GenevaERS's, where it has such a section.
	Tag, Title string
	// Note says how to read the table, and None stands for one without rows.
	Note, None string
	Columns    []column
	Rows       []row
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
)

type row struct {
	Cells []string
	Mark  mark
}

// mark sets a row apart; the page uses it as the row's class.
type mark string

const (
	unmarked  mark = ""
	totalLine mark = "total"
	faultLine mark = "fault"
)

func columns(s style, headings ...string) []column {
	list := make([]column, len(headings))
	for i, heading := range headings {
		list[i] = column{heading, s}
	}
	return list
}

func (s *section) add(cells ...string) { s.addMarked(unmarked, cells...) }

func (s *section) addMarked(mark mark, cells ...string) {
	for i, cell := range cells {
		cells[i] = Printable(cell)
	}
	s.Rows = append(s.Rows, row{cells, mark})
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
