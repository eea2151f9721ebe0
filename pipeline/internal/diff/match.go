package diff

import (
	"bytes"
	"context"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

// firstRows is how many of the rows that differ a Comparison keeps.
const firstRows = 10

// matcher takes the sorted rows of both sides, and finds those that differ.
type matcher struct {
	result *control.Comparison
	each   func(*control.Comparison, control.RowChange) error
	// err is the first error of each.
	err error

	// row is the latest row, and copies how many of it each side has had.
	row    []byte
	copies [2]int64
	// key is that of the latest row that did not cancel. While it has no more than one such row of each
	// side, they are held, as they may be one changed row. Once it has more, it is crowded.
	key     []byte
	held    [2][]byte
	crowded bool

	// The threads sort their units side by side, and take turns to match them.
	turns ordered.Turns
}

func (m *matcher) take(row []byte, side byte) {
	if !bytes.Equal(row, m.row) {
		m.endRow()
		m.row = append(m.row[:0], row...)
	}
	m.copies[side]++
}

// endRow cancels the copies of a row, and deals with any that are left.
func (m *matcher) endRow() {
	both := min(m.copies[before], m.copies[after])
	m.result.Unchanged += both
	for side, copies := range m.copies {
		for range copies - both {
			m.unmatched(side)
		}
	}
	m.copies = [2]int64{}
}

func (m *matcher) unmatched(side int) {
	if key := leadingCells(m.row, m.result.Keys); !bytes.Equal(key, m.key) {
		m.endKey()
		m.key, m.crowded = append(m.key[:0], key...), false
	}
	if !m.crowded && len(m.held[side]) == 0 {
		m.held[side] = append(m.held[side], m.row...)
		return
	}
	m.crowded = true
	m.endKey()
	var rows [2][]byte
	rows[side] = m.row
	m.report(rows[before], rows[after])
}

// endKey reports the rows that are held.
func (m *matcher) endKey() {
	if m.crowded {
		m.report(m.held[before], nil)
		m.report(nil, m.held[after])
	} else {
		m.report(m.held[before], m.held[after])
	}
	m.held[before], m.held[after] = m.held[before][:0], m.held[after][:0]
}

// report counts and lists a row that differs. A side that lacks the row is empty.
func (m *matcher) report(earlier, later []byte) {
	r := m.result
	switch {
	case len(earlier) > 0 && len(later) > 0:
		r.Changed++
	case len(earlier) > 0:
		r.Removed++
	case len(later) > 0:
		r.Added++
	default:
		return
	}
	if m.err != nil || m.each == nil && len(r.First) == firstRows {
		return
	}
	change := control.RowChange{Before: cellsOf(earlier), After: cellsOf(later)}
	if len(r.First) < firstRows {
		r.First = append(r.First, change)
	}
	if m.each != nil {
		m.err = m.each(r, change)
	}
}

func (m *matcher) finish() error {
	m.endRow()
	m.endKey()
	return m.err
}

// unitReader brings one thread's units to the matcher, each in its turn.
type unitReader struct {
	*matcher
	ctx  context.Context
	turn ordered.Turn
}

func (r *unitReader) Begin(unit uint32) error {
	r.turn = r.turns.Of(vector.Unit(unit))
	return nil
}

func (r *unitReader) Rows(data []byte, at []uint32) error {
	if taken, err := r.turn.Take(r.ctx); !taken {
		return err
	}
	for _, start := range at {
		row := data[start:]
		r.take(rowLayout.KeyOf(row), row[rowLayout.ValuesAt()])
	}
	return r.err
}

func (r *unitReader) End() error {
	r.turn.Pass()
	return nil
}
