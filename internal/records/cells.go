package records

import (
	"math"
	"math/bits"
	"slices"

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
	// unquoted is a copy of the batch's text, in which doubled quotes can be made single.
	unquoted []byte
	rowRoom  [vector.Size]uint16
	cellRoom [1]cell
}

func (s *splitter) split(b *Batch, t *table, needed []bool) {
	records, n := b.Inputs[0], b.Count
	origin := records.Start[0]
	length := records.Start[n-1] + records.Len[n-1] - origin
	text := records.Data[origin:][:length+vector.Slack]

	s.resolve(quoting{}, s.classify(text[:length], &t.specials))
	s.findRows(b, t.cells)
	quotedRows := s.quotedRows(b)
	data := text
	if t.spaced || slices.ContainsFunc(s.touched, func(word uint32) bool { return s.quotes[word] != 0 }) {
		s.unquoted = append(s.unquoted[:0], text...)
		data = s.unquoted
	}

	s.groups[0].number, s.groups[1].number = -1, -1
	for column, inputs := range t.inputs {
		for _, input := range inputs {
			if !isNeeded(needed, input) {
				continue
			}
			v := b.Inputs[input]
			v.Data = data
			// Bad rows get nonsense for now.
			spansBetween(v.Start, v.Len, s.edge(column-1, t.cells, n), s.edge(column, t.cells, n), n)
			stripQuotes(v, quotedRows, t.quote)
		}
	}
	s.mendOddities(b, t, text, needed)
	for row := range b.Bad.All() {
		for _, v := range b.Inputs[1:] {
			v.Start[row], v.Len[row] = 0, 0
		}
	}
	for column := 1; t.spaced && column < t.cells; column++ {
		for _, input := range t.inputs[column] {
			if isNeeded(needed, input) {
				s.skipBlanks(b.Inputs[input], n, t, text)
			}
		}
	}
}

// skipBlanks starts each cell after the blanks that follow its delimiter, and unquotes what it finds there.
func (s *splitter) skipBlanks(v *vector.Vector, n int, t *table, text []byte) {
	for row, start := range v.Start[:n] {
		if v.Len[row] == 0 || text[start] != t.blank || text[start-1] != t.delimiter {
			continue
		}
		end := start + v.Len[row]
		for start < end && text[start] == t.blank {
			start++
		}
		cell := text[start:end]
		if len(cell) > 1 && cell[0] == t.quote && t.parse(cell, s.cellRoom[:]).fault == nil {
			cell = t.appendUnquoted(s.unquoted[start:start], cell)
		}
		v.Start[row], v.Len[row] = start, uint32(len(cell))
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

// quotedRows lists the sound rows that share a word of marks with a quote.
func (s *splitter) quotedRows(b *Batch) vector.Rows {
	rows, row := s.rowRoom[:0], 0
	for _, word := range s.touched {
		start := word * wordBytes
		for row < b.Count && s.rowEnds[row] <= start {
			row++
		}
		for ; row < b.Count && s.before[row]+1 < start+wordBytes; row++ {
			if !b.Bad.Has(row) {
				rows = append(rows, uint16(row))
			}
		}
	}
	return rows
}

// stripQuotes is right for the cells that have no oddity.
func stripQuotes(v *vector.Vector, rows vector.Rows, quote byte) {
	data, starts, lengths := v.Data, v.Start, v.Len
	for _, row := range rows {
		if i := row % vector.Size; data[starts[i]] == quote && lengths[i] >= 2 {
			starts[i], lengths[i] = starts[i]+1, lengths[i]-2
		}
	}
}

// mendOddities goes over the cells that have oddities, read or not.
func (s *splitter) mendOddities(b *Batch, t *table, text []byte, needed []bool) {
	row, mended := 0, uint32(0)
	for _, word := range s.touched {
		for oddities := s.quotes[word]; oddities != 0; oddities &= oddities - 1 {
			place := word*wordBytes + uint32(bits.TrailingZeros64(oddities))
			for row < b.Count && s.rowEnds[row] <= place {
				row++
			}
			if row < b.Count && place > s.before[row]+1 && place >= mended && !b.Bad.Has(row) {
				mended = s.mendCell(b, t, text, needed, row, place)
			}
		}
	}
}

// mendCell unquotes the cell of a row that holds a place, or finds the row bad. It returns the cell's end.
func (s *splitter) mendCell(b *Batch, t *table, text []byte, needed []bool, row int, place uint32) uint32 {
	delimiters := s.places[s.firsts[row]:][:t.cells-1]
	column, _ := slices.BinarySearch(delimiters, place)
	start, end := s.before[row]+1, s.rowEnds[row]
	if column > 0 {
		start = delimiters[column-1] + 1
	}
	if column < len(delimiters) {
		end = delimiters[column]
	}
	if t.parse(text[start:end], s.cellRoom[:]).fault != nil {
		b.Bad.Set(row)
		return end
	}
	for _, input := range t.inputs[column] {
		if isNeeded(needed, input) {
			unquoted := t.appendUnquoted(s.unquoted[start:start], text[start:end])
			b.Inputs[input].Start[row], b.Inputs[input].Len[row] = start, uint32(len(unquoted))
		}
	}
	return end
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
