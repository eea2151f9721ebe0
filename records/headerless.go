package records

import (
	"fmt"
	"slices"
)

// widestColumn is the greatest column, from 1, that a field names by its number.
func (f *Framing) widestColumn() (widest int) {
	for _, field := range f.Fields {
		widest = max(widest, field.Column)
	}
	return widest
}

// bareTable finds the shape of a file that has no header row.
func (b *body) bareTable(f *Framing, dialects []*dialect) (*table, error) {
	var readings []*sample
	for _, d := range dialects {
		readings = append(readings, d.sample(b.head, b.whole, 0, sampleRows))
	}
	if readings = slices.DeleteFunc(readings, func(s *sample) bool { return len(s.rows) == 0 }); len(readings) == 0 {
		if !b.whole && len(b.head) < MaxLength {
			if err := b.peek(MaxLength); err != nil {
				return nil, err
			}
			return b.bareTable(f, dialects)
		}
		// Any row that there is has faulty quotes.
		return newBareTable(f.Fields, &sample{dialect: dialects[0], rows: []candidate{{dialect: dialects[0], cells: make([]string, f.widestColumn())}}})
	}
	rows, err := chooseReading(readings, f)
	if err != nil {
		return nil, err
	}
	t, err := newBareTable(f.Fields, rows)
	if err != nil {
		return nil, err
	}
	for i, column := range t.columns {
		if fold(rows.rows[0].cells[column]) != fold(t.fields[i].Header) {
			return t, nil
		}
	}
	return nil, fmt.Errorf("the first row, %s, has the fields' names, so it is a header: take out `header: false`", quoteAll(rows.rows[0].cells))
}

// chooseReading returns the one reading in which the rows have enough cells, and mostly the same number.
func chooseReading(readings []*sample, f *Framing) (*sample, error) {
	isPoint := func(s *sample) bool {
		return slices.ContainsFunc(f.Fields, func(field Field) bool { return field.Format.Point == s.separator() })
	}
	widest := slices.MaxFunc(readings, func(a, b *sample) int { return len(a.rows[0].cells) - len(b.rows[0].cells) })
	likely := slices.DeleteFunc(slices.Clone(readings), func(s *sample) bool {
		return len(s.rows[0].cells) < max(f.widestColumn(), 2) || len(s.rows[0].cells) != s.width || 2*s.regular <= len(s.rows)
	})
	if len(likely) > 1 {
		likely = slices.DeleteFunc(likely, isPoint)
	}
	switch len(likely) {
	case 0:
		return widest, nil
	case 1:
		return likely[0], nil
	}
	return nil, fmt.Errorf("the rows may be separated by %q or by %q, and there is no header to tell which: set `delimiter`", likely[0].separator(), likely[1].separator())
}
