package records

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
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
	// These describe the batch being split. Its text runs from its first row to its last, and has slack.
	batch  *Batch
	table  *table
	needed []bool
	text   []byte

	marks
	// firsts holds the index in places of each row's first delimiter.
	firsts rowPlaces
	// before and rowEnds are the places just outside each row, in the batch's text.
	before, rowEnds rowPlaces
	groups          [2]struct {
		number int
		edges  [groupColumns]rowPlaces
	}
	// mayBeEmpty is false for a needed column that has no empty cell.
	mayBeEmpty []bool
	// quoted lists the rows that may have quotes, and spare holds a column that no input does.
	quoted   vector.Rows
	spare    *vector.Vector
	rowRoom  [vector.Size]uint16
	cellRoom [1]cell
}

// split fills the needed inputs of a batch from its first, and adds to its bad rows.
func (s *splitter) split(b *Batch, needed []bool) {
	t, records, n := b.body.table, b.Inputs[0], b.Count
	origin := records.Start[0]
	length := records.Start[n-1] + records.Len[n-1] - origin
	s.batch, s.table, s.needed = b, t, needed
	s.text = records.Data[origin:][:length+vector.Slack]

	s.resolve(quoting{}, s.classify(s.text[:length], &t.specials))
	s.findRows()
	if t.closed {
		s.checkClosing()
	}
	s.spanCells(t.charset == value.UTF8 && s.isPlain(s.text[:length]))
	s.mendOddities()
	for i := 0; s.quotedEnds != 0 && i < len(s.quoted); i++ {
		if row := int(s.quoted[i]); t.swallowsRows(records.Bytes(row)) {
			b.Bad.Set(row)
		}
	}
	for row := range b.Bad.All() {
		for _, v := range b.Inputs[firstCell:] {
			v.Start[row], v.Len[row] = 0, 0
		}
	}
	for column := 0; t.spaced && column < t.cells; column++ {
		for v := range s.vectorsOf(column) {
			if column > 0 || t.indented {
				s.skipBlanks(v)
			}
		}
	}
}

func isNeeded(needed []bool, input int) bool {
	return needed == nil || input < len(needed) && needed[input]
}

// vectorsOf yields the needed inputs that a column supplies.
func (s *splitter) vectorsOf(column int) iter.Seq[*vector.Vector] {
	return func(yield func(*vector.Vector) bool) {
		for _, input := range s.table.inputs[column] {
			if isNeeded(s.needed, input) && !yield(s.batch.Inputs[input]) {
				return
			}
		}
	}
}

// spanCells points the inputs at their cells. That is right for all but oddities and bad rows.
func (s *splitter) spanCells(plain bool) {
	data := s.text
	hasOddity := func(word uint32) bool { return s.quotes[word] != 0 }
	if s.table.spaced || slices.ContainsFunc(s.touched, hasOddity) {
		s.batch.unquoted = append(s.batch.unquoted[:0], s.text...)
		data = s.batch.unquoted
	}
	s.quoted = s.quotedRows()
	s.groups[0].number, s.groups[1].number = -1, -1
	s.mayBeEmpty = slices.Grow(s.mayBeEmpty[:0], s.table.cells)[:s.table.cells]
	for column := range s.table.inputs {
		for v := range s.vectorsOf(column) {
			v.Data, v.Plain = data, plain
			s.mayBeEmpty[column] = s.span(v, column)
		}
	}
}

// span points a vector at the cells of a column. It reports false only if none is empty.
func (s *splitter) span(v *vector.Vector, column int) (mayBeEmpty bool) {
	mayBeEmpty = spansBetween(v.Start, v.Len, s.edge(column-1), s.edge(column), s.batch.Count)
	return stripQuotes(v, s.quoted, s.table.quote) || mayBeEmpty
}

// skipBlanks starts each cell after the blanks that stand outside any quotes, and unquotes what it finds there.
func (s *splitter) skipBlanks(v *vector.Vector) {
	t, text := s.table, s.text
	for row, start := range v.Start[:s.batch.Count] {
		if v.Len[row] == 0 || text[start] != t.blank || start > 0 && text[start-1] == t.quote {
			continue
		}
		end := start + v.Len[row]
		for start < end && text[start] == t.blank {
			start++
		}
		cell := text[start:end]
		if len(cell) > 1 && cell[0] == t.quote && t.parse(cell, s.cellRoom[:]).fault == nil {
			cell = t.appendUnquoted(s.batch.unquoted[start:start], cell)
		}
		v.Start[row], v.Len[row] = start, uint32(len(cell))
	}
}

// findRows fills firsts, before and rowEnds, and marks the rows that have too few or too many cells.
func (s *splitter) findRows() {
	b, cells := s.batch, s.table.cells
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

// checkClosing marks the rows that have something after their closing delimiter.
func (s *splitter) checkClosing() {
	for row := range s.batch.Count {
		if last := s.text[s.rowEnds[row]-1]; last == s.table.delimiter || s.batch.Bad.Has(row) {
			continue
		}
		delimiter := s.places[int(s.firsts[row])+s.table.cells-2]
		if !s.table.isEmpty(s.text[delimiter:s.rowEnds[row]]) {
			s.batch.Bad.Set(row)
		}
	}
}

// edge returns, for each row, the place of the delimiter after a column. Those
// before the first column and after the last are just outside the row.
func (s *splitter) edge(column int) *rowPlaces {
	switch column {
	case -1:
		return &s.before
	case s.table.cells - 1:
		return &s.rowEnds
	}
	// The slots hold a group and the one before it, which is all that a walk from left to right needs.
	group := column / groupColumns
	slot := &s.groups[group%len(s.groups)]
	if slot.number != group {
		slot.number = group
		gatherEdges(&slot.edges, &s.firsts, s.places[group*groupColumns:], s.batch.Count)
	}
	return &slot.edges[column%groupColumns]
}

// quotedRows lists the sound rows that share a word of marks with a quote.
func (s *splitter) quotedRows() vector.Rows {
	b := s.batch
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
func stripQuotes(v *vector.Vector, rows vector.Rows, quote byte) (emptied bool) {
	data, starts, lengths := v.Data, v.Start, v.Len
	for _, row := range rows {
		if i := row % vector.Size; data[starts[i]] == quote && lengths[i] >= 2 {
			starts[i], lengths[i] = starts[i]+1, lengths[i]-2
			emptied = emptied || lengths[i] == 0
		}
	}
	return emptied
}

// mendOddities goes over the cells that have oddities, read or not.
func (s *splitter) mendOddities() {
	b := s.batch
	row, mended := 0, uint32(0)
	for _, word := range s.touched {
		for oddities := s.quotes[word]; oddities != 0; oddities &= oddities - 1 {
			place := word*wordBytes + uint32(bits.TrailingZeros64(oddities))
			for row < b.Count && s.rowEnds[row] <= place {
				row++
			}
			if row < b.Count && place > s.before[row]+1 && place >= mended && !b.Bad.Has(row) {
				mended = s.mendCell(row, place)
			}
		}
	}
}

// mendCell unquotes the cell of a row that holds a place, or finds the row bad. It returns the cell's end.
func (s *splitter) mendCell(row int, place uint32) uint32 {
	t := s.table
	delimiters := s.places[s.firsts[row]:][:t.cells-1]
	column, _ := slices.BinarySearch(delimiters, place)
	start, end := s.before[row]+1, s.rowEnds[row]
	if column > 0 {
		start = delimiters[column-1] + 1
	}
	if column < len(delimiters) {
		end = delimiters[column]
	}
	cell := s.text[start:end]
	if t.parse(cell, s.cellRoom[:]).fault != nil {
		s.batch.Bad.Set(row)
		return end
	}
	for v := range s.vectorsOf(column) {
		unquoted := t.appendUnquoted(s.batch.unquoted[start:start], cell)
		v.Start[row], v.Len[row] = start, uint32(len(unquoted))
		s.mayBeEmpty[column] = s.mayBeEmpty[column] || len(unquoted) == 0
	}
	return end
}
