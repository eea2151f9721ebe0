package records

import (
	"math"
	"slices"

	"github.com/onepass/onepass/vector"
)

// sampleRows is how many rows a run looks at to learn the shape of a table.
const sampleRows = 100

// sample is the first rows of some text as one dialect reads them, without those whose quotes are faulty.
type sample struct {
	*dialect
	rows []candidate
	// width is the commonest number of cells, among the rows that have enough.
	width int
	// regular counts the rows of that width.
	regular int
	// batchBytes is a little less than a batch of such rows takes; 0 if there are too few to tell.
	batchBytes int
}

// sample reads up to most rows.
func (d *dialect) sample(text []byte, whole bool, leastCells, most int) *sample {
	var found index
	_, _ = d.cut(text, 0, len(text), whole, &found) // The rows before a fault are evidence enough.
	s, widths := &sample{dialect: d}, map[int]int{}
	if found.len() > sampleRows {
		s.batchBytes = len(text) * (vector.Size - vector.Size/64) / found.len()
	}
	for i := range min(found.len(), most) {
		line := found.record(text, i)
		r := d.parse(line, nil)
		if r.fault != nil {
			continue
		}
		s.rows = append(s.rows, candidate{dialect: d, line: line, start: int(found.starts[i]), cells: d.texts(line, r)})
		if width := len(r.cells); width >= leastCells {
			if widths[width]++; widths[width] >= s.regular {
				s.width, s.regular = width, widths[width]
			}
		}
	}
	return s
}

// closes reports whether most rows of the usual width end with a blank cell.
func (s *sample) closes() bool {
	closed := 0
	for _, row := range s.rows {
		if len(row.cells) == s.width && row.cells[s.width-1] == "" {
			closed++
		}
	}
	return 2*closed > s.regular
}

// isTable reports whether most rows are regular. Lines above the first regular row are titles, and do not count against it.
func (s *sample) isTable() bool {
	const usualTitles = 10
	titles := slices.IndexFunc(s.rows, func(row candidate) bool { return len(row.cells) == s.width })
	return s.regular > 0 && 2*s.regular >= len(s.rows)-titles && titles <= usualTitles+s.regular
}

// likelyTable returns the reading in which text has the most regular rows, and then the most cells; nil if
// it is no table. Decimal commas make a semicolon file regular in both.
func likelyTable(text []byte, whole bool, dialects []*dialect, leastCells, most int) (best *sample) {
	bestFit := 0
	for _, d := range dialects {
		s := d.sample(text, whole, leastCells, most)
		if !s.isTable() {
			continue
		}
		fit := len(s.fitting())
		decimalCommas := best != nil && fit == bestFit && best.separator() == ',' && best.onlyInNumbers()
		if best == nil || fit > bestFit || fit == bestFit && s.width > best.width || decimalCommas {
			best, bestFit = s, fit
		}
	}
	return best
}

// fitting returns the rows that have the usual width, but for a closing delimiter.
func (s *sample) fitting() []candidate {
	closes := s.closes()
	return slices.DeleteFunc(slices.Clone(s.rows), func(row candidate) bool {
		return filledWidth(row.cells) > s.width || len(row.cells) < s.width && (!closes || len(row.cells) < s.width-1)
	})
}

// likelyHeader returns the first row that is about as full as the fullest, since a spreadsheet pads titles
// to the width of the table. Rows from the first record on are no headers, unless none stands above it.
func (s *sample) likelyHeader() candidate {
	rows := s.fitting()
	last := rows[len(rows)-1]
	fullness := func(row candidate) int { return countFilled(row.cells) }
	isRecord := func(row candidate) bool {
		return 2*fullness(row) > fullness(last) && slices.ContainsFunc(row.cells, isFigure)
	}
	if first := slices.IndexFunc(rows, isRecord); first > 0 && slices.ContainsFunc(rows[:first], func(row candidate) bool { return fullness(row) > 1 }) {
		rows = rows[:first]
	}
	fullest := math.MinInt
	for _, row := range rows {
		fullest = max(fullest, fullness(row))
	}
	return rows[slices.IndexFunc(rows, func(row candidate) bool {
		return fullness(row) == fullest || fullness(row) > 1 && 4*fullness(row) >= 3*fullest
	})]
}
