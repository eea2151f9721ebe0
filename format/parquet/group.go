package parquet

import (
	"io"
	"iter"
	"slices"

	"github.com/onepass/onepass/format/output"
)

const groupRows = 1 << 17

// groupBytes returns the bytes of values at which a row group ends. The footer describes each
// column of each group, so wider rows need more bytes for two reasons, and the limit goes with the square.
func groupBytes(columns int) int {
	return int(min(max(4<<10*int64(columns)*int64(columns), 8<<20), 1<<30))
}

// group holds the rows of one row group until they are encoded: the earlier in runs in a spool, the later as chunks in memory.
type group struct {
	rows, bytes int

	spool   *output.Spool
	runs    []run
	spilled int // rows

	// The first and last chunks may hold rows of other groups too. Skip is how many of the first's come before this group.
	chunks []byte
	skip   int
}

// run is some rows in the spool, a column at a time: its definition levels, and then its values.
type run struct {
	rows    int
	lengths []uint32
	// offset is that of the first column that has not been encoded.
	offset int64
}

func (g *group) isFull(columns []column) bool {
	return g.rows == groupRows || g.bytes >= groupBytes(len(columns))
}

// count counts the chunk's rows from first on, until the group is full, and returns the next.
func (g *group) count(c chunk, first int, columns []column) (next int) {
	if g.rows == 0 {
		g.skip = first
	}
	if first == 0 && g.rows+c.rows() <= groupRows && g.bytes+c.valueBytes() < groupBytes(len(columns)) {
		g.rows, g.bytes = g.rows+c.rows(), g.bytes+c.valueBytes()
		return c.rows()
	}
	sizes := c.rowSizes(columns)
	for next = first; next < len(sizes) && !g.isFull(columns); next++ {
		g.rows, g.bytes = g.rows+1, g.bytes+sizes[next]
	}
	return next
}

// keep adds a chunk that has been counted. If the chunks then pass that much memory, they become a run.
func (g *group) keep(c chunk, columns []column, memory int) error {
	if need := len(g.chunks) + len(c); need <= memory {
		if need+wordSlack > cap(g.chunks) {
			g.chunks = append(make([]byte, 0, min(2*need, memory)+wordSlack), g.chunks...)
		}
		g.chunks = append(g.chunks, c...)
		return nil
	}
	held := g.held(c)
	r := run{rows: held.rows, offset: g.spool.Len(), lengths: make([]uint32, len(columns))}
	for i := range columns {
		start := g.spool.Len()
		for s := range held.slices(&columns[i]) {
			if err := g.spool.Append(s.levels); err != nil {
				return err
			}
		}
		for s := range held.slices(&columns[i]) {
			if err := g.spool.Append(s.values); err != nil {
				return err
			}
		}
		r.lengths[i] = uint32(g.spool.Len() - start)
		held.nextColumn()
	}
	g.runs, g.spilled, g.chunks, g.skip = append(g.runs, r), g.rows, g.chunks[:0], 0
	return nil
}

// heldRows reads the rows of a group that are in memory, a column at a time.
type heldRows struct {
	skip, rows int
	chunks     []unread
}

// unread is the columns of a chunk that are still to be read.
type unread struct {
	rows    int
	columns []byte
}

// held returns the rows of the group's chunks, and then of one more unless that is nil.
func (g *group) held(more chunk) heldRows {
	h := heldRows{skip: g.skip, rows: g.rows - g.spilled}
	for _, data := range [][]byte{g.chunks, more} {
		for len(data) > 0 {
			var c chunk
			c, data = cutChunk(data)
			h.chunks = append(h.chunks, unread{c.rows(), c[chunkHeader:]})
		}
	}
	return h
}

// slices yields the rows of the column in hand.
func (h *heldRows) slices(c *column) iter.Seq[slice] {
	return func(yield func(slice) bool) {
		left := h.rows
		for i, chunk := range h.chunks {
			s, _ := cutColumn(chunk.columns, chunk.rows)
			if i == 0 {
				_, s = s.cut(h.skip, c)
			}
			s, _ = s.cut(left, c)
			left -= len(s.levels)
			if !yield(s) {
				return
			}
		}
	}
}

func (h *heldRows) nextColumn() {
	for i := range h.chunks {
		_, h.chunks[i].columns = cutColumn(h.chunks[i].columns, h.chunks[i].rows)
	}
}

// groupReader reads all the rows of a full group, a column at a time.
type groupReader struct {
	*group
	held heldRows
	// column is the number of the column in hand, room is for its part of a run, and err is the first failure to read one.
	column int
	room   *[]byte
	err    error
}

// slices yields the rows of the column in hand. A slice is valid until the next, and wordSlack bytes follow its values.
func (r *groupReader) slices(c *column) iter.Seq[slice] {
	return func(yield func(slice) bool) {
		for _, run := range r.runs {
			length := int(run.lengths[r.column])
			data := slices.Grow((*r.room)[:0], length+wordSlack)[:length]
			*r.room = data
			if _, err := io.ReadFull(r.spool.Section(run.offset, int64(length)), data); err != nil {
				r.err = err
				return
			}
			if !yield(slice{data[:run.rows], data[run.rows:]}) {
				return
			}
		}
		r.held.slices(c)(yield)
	}
}

func (r *groupReader) nextColumn() {
	for i := range r.runs {
		r.runs[i].offset += int64(r.runs[i].lengths[r.column])
	}
	r.held.nextColumn()
	r.column++
}
