package records

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// findBlanks appends, for each column of the batch just split, the first sound row that leaves it blank, or the number of rows.
func (s *splitter) findBlanks(firsts []int) []int {
	t, count := s.table, s.batch.Count
	if s.spare == nil {
		s.spare = vector.New(vector.Column{})
	}
	for column := range t.cells {
		cells := s.spare
		for v := range s.vectorsOf(column) {
			cells = v
		}
		if cells == s.spare {
			cells.Data = s.text
			s.mayBeEmpty[column] = s.span(cells, column)
		}
		firsts = append(firsts, count)
		if t.padded || s.mayBeEmpty[column] {
			firsts[column] = s.firstBlank(cells)
		}
	}
	return firsts
}

// firstBlank looks into cells only in a padded table. In others, a cell that has blanks counts as filled.
func (s *splitter) firstBlank(cells *vector.Vector) int {
	t := s.table
	for row, length := range cells.Len[:s.batch.Count] {
		if length != 0 && !t.padded || s.batch.Bad.Has(row) {
			continue
		}
		if length == 0 || cells.Data[cells.Start[row]] == t.blank && len(value.Trim(cells.Bytes(row), t.blank)) == 0 {
			return row
		}
	}
	return s.batch.Count
}
