package output

import (
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/vector"
)

// TotalWriter is the vector.Writer of a format that shows totals.
type TotalWriter interface {
	vector.Writer
	// WriteLines is Write for rows and total lines mixed. Levels has an entry
	// for each row of the vectors: Row, or for a total how many leading keys
	// the rows that it covers share, 0 for the grand total. A total follows its
	// rows, maybe in a later unit. Those keys and the totalled columns have
	// values on it, and all other columns are marked Empty.
	WriteLines(batch *vector.Batch, levels *Levels) error
}

// Levels has the level of each line of a batch.
type Levels = [vector.Size]uint8

// Row is the level of a line that is no total.
const Row uint8 = 255

// LevelOf returns a line's level, which is Row if there are no levels.
func LevelOf(levels *Levels, row uint16) uint8 {
	if levels == nil {
		return Row
	}
	return levels[row]
}

// WithoutTotals lists the lines that are rows.
func WithoutTotals(lines vector.Rows, levels *Levels) vector.Rows {
	isTotal := func(row uint16) bool { return levels[row] != Row }
	if levels == nil || !slices.ContainsFunc(lines, isTotal) {
		return lines
	}
	return slices.DeleteFunc(slices.Clone(lines), isTotal)
}

// The words with which every format names its total lines.
const (
	GrandTotal = "Grand total"
	// BlankKey stands for a key that has no value to show.
	BlankKey = "(blank)"
)

// LimitNote returns the words that tell a reader of the rows that the view's limit left out. It is empty if there are none.
func (s *Spec) LimitNote() string {
	if s.CutAt == nil || *s.CutAt == 0 {
		return ""
	}
	note := "Limited to the view's first " + control.Plural(*s.CutAt, "row")
	if s.Levels > 0 {
		note += "; totals leave out the rest"
	}
	return note + "."
}

// TotalLabel returns the words that say what a total line is, and the column
// that shows them: the key that has ended, or else the first free one. The
// column is -1 if every cell has a total of its own.
func (s *Spec) TotalLabel(columns []*vector.Vector, row int, level uint8) (column int, label []byte) {
	label = []byte(GrandTotal)
	if level > 0 {
		key := s.Keys[level-1]
		look := s.Columns[key].Look()
		label = look.Append(nil, columns[key], row)
		if len(label) == 0 {
			label = []byte(BlankKey)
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
