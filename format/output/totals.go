package output

import (
	"slices"

	"github.com/onepass/onepass/internal/vector"
)

// TotalLabel returns the words that say what a total line is, and the column
// that shows them: the key that has ended, or else the first free one. The
// column is -1 if every cell has a total of its own.
func (s *Spec) TotalLabel(columns []*vector.Vector, row int, level uint8) (column int, label []byte) {
	label = []byte("Grand total")
	if level > 0 {
		key := s.Keys[level-1]
		look := s.Columns[key].Look()
		if label = look.Append(nil, columns[key], row); len(label) == 0 {
			label = []byte("(blank)")
		}
		if !s.Columns[key].Hidden {
			return key, append(label, " total"...)
		}
		label = []byte("Total")
	}
	for i := range s.Shown() {
		if columns[i].Empty.Has(row) && !slices.Contains(s.Keys[:level], i) {
			return i, label
		}
	}
	return -1, nil
}

// TrailerLine spells a trailer for people to read.
func TrailerLine(totals []Total) string {
	line := TrailerWord
	for _, total := range totals {
		line += "  " + total.Name + " " + total.Value
	}
	return line
}
