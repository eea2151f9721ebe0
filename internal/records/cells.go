package records

import (
	"math"

	"github.com/onepass/onepass/internal/vector"
)

// splitter finds the cells of a batch of CSV rows, for one thread. It lists the
// places of all the delimiters, and then reads each needed column off the list.
type splitter struct {
	marks
	// firsts holds the index in places of each row's first delimiter.
	firsts [vector.Size]uint32
	// starts and rowEnds bound the rows within the batch's text.
	starts, rowEnds [vector.Size]uint32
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
		s.oddities = list(s.oddities, s.quotes, 0)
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

	for i, column := range t.columns {
		if !isNeeded(needed, 1+i) {
			continue
		}
		v := b.Inputs[1+i]
		v.Data = data
		s.readColumn(v, n, column, t.cells)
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

// findRows fills firsts, starts and rowEnds, and marks the rows that have too few or too many cells.
func (s *splitter) findRows(b *Batch, cells int) {
	s.places = list(s.places, s.delimiters, cells+1)
	for range cells + 1 {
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
		s.firsts[i], s.starts[i], s.rowEnds[i] = uint32(at), start, end
		if after := at + cells - 1; places[after] >= end && (cells == 1 || places[after-1] < end) {
			at = after
		} else {
			b.Bad.Set(row)
		}
	}
}

// readColumn points v at one cell of each row. Bad rows get nonsense.
func (s *splitter) readColumn(v *vector.Vector, n, column, cells int) {
	places, firsts := s.places, s.firsts[:n]
	starts, lengths := v.Start[:len(firsts)], v.Len[:len(firsts)]
	switch {
	case cells == 1:
		for i := range firsts {
			starts[i], lengths[i] = s.starts[i], s.rowEnds[i]-s.starts[i]
		}
	case column == 0:
		for i, first := range firsts {
			starts[i], lengths[i] = s.starts[i], places[first]-s.starts[i]
		}
	case column == cells-1:
		places = places[column-1:]
		for i, first := range firsts {
			start := places[first] + 1
			starts[i], lengths[i] = start, s.rowEnds[i]-start
		}
	default:
		cellsBetween(starts, lengths, firsts, places[column-1:])
	}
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
				start := s.starts[row] + uint32(c.start)
				text := t.appendUnquoted(s.unquoted[start:start], raw[c.start:c.end])
				v.Start[row], v.Len[row] = start, uint32(len(text))
			}
		}
	}
}

// cellsBetween gives row i the text between the delimiter at places[firsts[i]] and the next.
func cellsBetween(starts, lengths, firsts, places []uint32) {
	starts, lengths = starts[:len(firsts)], lengths[:len(firsts)]
	for i, first := range firsts {
		end := places[int(first)+1]
		start := places[first] + 1
		starts[i], lengths[i] = start, end-start
	}
}
