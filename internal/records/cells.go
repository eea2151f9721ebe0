package records

import (
	"math"

	"github.com/onepass/onepass/internal/vector"
)

const (
	// groupColumns is how many columns are read off the list of places at once.
	groupColumns = 4
	// groupRows is how many rows the vector kernels take at once. They round up to it.
	groupRows = 8
)

// rowPlaces holds a place for each row of a batch.
type rowPlaces = [vector.Size]uint32

// splitter finds the cells of a batch of CSV rows, for one thread. It lists the
// places of all the delimiters, and then reads each needed column off the list.
type splitter struct {
	marks
	// firsts holds the index in places of each row's first delimiter.
	firsts rowPlaces
	// before and rowEnds are the places just outside each row, in the batch's text.
	before, rowEnds rowPlaces
	groups          [2]struct {
		number int
		edges  [groupColumns]rowPlaces
	}
	// oddities lists the places where a closing quote does not end its cell.
	oddities []uint32
	// unquoted is a copy of the batch's text, in which doubled quotes can be made single.
	unquoted []byte
	room     []cell
}

func (s *splitter) split(b *Batch, t *table, needed []bool) {
	records, n := b.Inputs[0], b.Count
	origin := records.Start[0]
	length := records.Start[n-1] + records.Len[n-1] - origin
	data := records.Data[origin:][:length+vector.Slack]

	quoted := s.classify(data[:length], &t.specials)
	s.oddities = s.oddities[:0]
	if quoted {
		s.resolve(quoting{})
		s.oddities = list(s.oddities, s.quotes, listSparse)
		// The last word can mark the byte after the text.
		if last := len(s.oddities) - 1; last >= 0 && s.oddities[last] == length {
			s.oddities = s.oddities[:last]
		}
	}
	s.findRows(b, t.cells)
	if len(s.oddities) > 0 {
		s.unquoted = append(s.unquoted[:0], data...)
		data = s.unquoted
	}

	s.groups[0].number, s.groups[1].number = -1, -1
	for _, i := range t.order {
		if !isNeeded(needed, 1+i) {
			continue
		}
		v := b.Inputs[1+i]
		v.Data = data
		// Bad rows get nonsense for now.
		spansBetween(v.Start, v.Len, s.edge(t.columns[i]-1, t.cells, n), s.edge(t.columns[i], t.cells, n), n)
		if quoted {
			stripQuotes(v, n, t.quote, &b.Bad)
		}
	}
	if len(s.oddities) > 0 {
		s.mendRows(b, t, needed)
	}
	for row := range b.Bad.All() {
		for _, v := range b.Inputs[1:] {
			v.Start[row], v.Len[row] = 0, 0
		}
	}
}

func isNeeded(needed []bool, input int) bool {
	return needed == nil || input < len(needed) && needed[input]
}

// findRows fills firsts, before and rowEnds, and marks the rows that have too few or too many cells.
func (s *splitter) findRows(b *Batch, cells int) {
	s.places = list(s.places, s.delimiters, listDense)
	// Past the end, there is enough for the last row to be read however short it is.
	for range cells + groupColumns {
		s.places = append(s.places, math.MaxUint32)
	}
	places, starts, lengths := s.places, b.Inputs[0].Start, b.Inputs[0].Len
	origin, at := starts[0], 0
	for row := range b.Count {
		i := uint(row) % vector.Size
		start := starts[i] - origin
		end := start + lengths[i]
		// Empty rows, which are no records, and bad ones leave delimiters behind.
		for places[at] < start {
			at++
		}
		s.firsts[i], s.before[i], s.rowEnds[i] = uint32(at), start-1, end
		if after := at + cells - 1; places[after] >= end && (cells == 1 || places[after-1] < end) {
			at = after
		} else {
			b.Bad.Set(row)
		}
	}
	clear(s.firsts[b.Count:min(b.Count+groupRows, vector.Size)])
}

// edge returns, for each row, the place of the delimiter after a column. Those
// before the first column and after the last are just outside the row.
func (s *splitter) edge(column, cells, n int) *rowPlaces {
	switch column {
	case -1:
		return &s.before
	case cells - 1:
		return &s.rowEnds
	}
	// The slots hold a group and the one before it, which is all that a walk from left to right needs.
	group := column / groupColumns
	slot := &s.groups[group%len(s.groups)]
	if slot.number != group {
		slot.number = group
		gatherEdges(&slot.edges, &s.firsts, s.places[group*groupColumns:], n)
	}
	return &slot.edges[column%groupColumns]
}

func stripQuotes(v *vector.Vector, n int, quote byte, bad *vector.Mask) {
	for row := range bad.All() {
		v.Start[row], v.Len[row] = 0, 0
	}
	data, lengths := v.Data, v.Len[:n]
	for i, start := range v.Start[:n] {
		if data[start] == quote && lengths[i] >= 2 {
			v.Start[i], lengths[i] = start+1, lengths[i]-2
		}
	}
}

// mendRows parses again the rows that have oddities.
func (s *splitter) mendRows(b *Batch, t *table, needed []bool) {
	oddities := s.oddities
	for row := 0; row < b.Count && len(oddities) > 0; row++ {
		odd := false
		for ; len(oddities) > 0 && oddities[0] < s.rowEnds[row]; oddities = oddities[1:] {
			odd = true
		}
		if !odd || b.Bad.Has(row) {
			continue
		}
		raw := b.Inputs[0].Bytes(row)
		parsed := t.parse(raw, s.room)
		s.room = parsed.cells
		if parsed.fault != nil {
			b.Bad.Set(row)
			continue
		}
		for i, column := range t.columns {
			if isNeeded(needed, 1+i) {
				c, v := parsed.cells[column], b.Inputs[1+i]
				start := s.before[row] + 1 + uint32(c.start)
				text := t.appendUnquoted(s.unquoted[start:start], raw[c.start:c.end])
				v.Start[row], v.Len[row] = start, uint32(len(text))
			}
		}
	}
}

// gatherPortable copies, for each of n rows, the groupColumns places from its first.
func gatherPortable(edges *[groupColumns]rowPlaces, firsts *rowPlaces, places []uint32, n int) {
	for row, first := range firsts[:n] {
		four := (*[groupColumns]uint32)(places[first:])
		edges[0][row], edges[1][row], edges[2][row], edges[3][row] = four[0], four[1], four[2], four[3]
	}
}

// spansPortable gives each of n rows the text between two edges.
func spansPortable(starts, lengths, left, right *rowPlaces, n int) {
	for row, edge := range left[:n] {
		starts[row], lengths[row] = edge+1, right[row]-edge-1
	}
}
