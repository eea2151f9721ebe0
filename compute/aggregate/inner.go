package aggregate

import (
	"encoding/binary"
	"math"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// The groups that begin and end within one dense batch need no table: a key is
// that of the group's first row, and a sum the difference of two running totals.
// With three rows to a group, that takes a third of the time.

// inner is the working room for such groups.
type inner struct {
	heads   [vector.Size]uint16
	running [vector.Size]int64
}

// addDense is Add for a batch with inner groups of plain values. It reports false, having changed nothing, for any other.
func (r *Runs) addDense(b *vector.Batch) (done bool, err error) {
	if r.depth == 0 || r.depth > math.MaxInt8 || !b.Rows.Dense() {
		return false, nil
	}
	heads := r.headsOf(b)
	if len(heads) < 2 || !r.putNumbers(b, heads) {
		return false, nil
	}
	// The open group comes first, and the last one stays open.
	t, last := r.table, heads[len(heads)-1]
	if t.groups == 0 {
		r.open = b.Shared[0]
	}
	clear(r.groups[:max(int(heads[0]), len(b.Rows)-int(last))])
	t.Add(b.Rows[:heads[0]], r.groups[:], 1, b.Columns)
	err = t.Read(r.results.Columns, 0, 1)
	t.Reset()
	t.Add(b.Rows[last:], r.groups[:], 1, b.Columns)

	for i := range t.columns {
		if t.columns[i].spans() {
			putTexts(r.results.Columns[i], b.Columns[i], heads[:len(heads)-1])
		}
	}
	r.shared[1] = r.open
	r.open = b.Shared[last]
	for i, head := range heads {
		r.shared[i+2] = b.Shared[head%vector.Size]
	}
	r.results.Rows = vector.FirstRows(len(heads))
	return true, err
}

// headsOf lists the rows that end the group before them.
func (r *Runs) headsOf(b *vector.Batch) vector.Rows {
	var heads vector.Mask
	depths := uint64(r.depth) * raw.EachByte
	for i := 0; i < len(b.Rows); i += 8 {
		shared := binary.LittleEndian.Uint64(b.Shared[i:])
		// A byte that is below the depth borrows the high bit that it is lent.
		below := ^((shared | raw.HighBits) - depths | shared) & raw.HighBits
		heads[i/64] |= raw.PackBits(below>>7) << (i % 64)
	}
	rows := vector.FirstMask(len(b.Rows))
	heads.Keep(&rows)
	if r.table.groups == 0 {
		heads.Clear(0)
	}
	return heads.Rows(&r.inner.heads)
}

// putNumbers gives the results, from row 1 on, the numbers and codes of the
// groups between the heads. It reports whether every column is plain.
func (r *Runs) putNumbers(b *vector.Batch, heads vector.Rows) bool {
	for i := range r.table.columns {
		c, v, to := &r.table.columns[i], b.Columns[i], r.results.Columns[i]
		switch {
		case v.Empty.Any() || v.Form != vector.Narrow:
			return false
		case c.summed():
			if !r.inner.putSums(to.Low, v.Low, heads) {
				return false
			}
		case c.Func != Key && c.Func != views.First:
			return false
		case c.Dictionary != nil:
			gather(to.Code, v.Code, heads[:len(heads)-1])
		case !c.Spanned():
			gather(to.Low, v.Low, heads[:len(heads)-1])
		}
	}
	return true
}

func gather[T any](to, from *[vector.Size]T, rows vector.Rows) {
	for i, row := range rows {
		to[uint(i+1)%vector.Size] = from[row%vector.Size]
	}
}

// putSums reports false if the values are so large that a group's sum might not fit.
func (in *inner) putSums(to, from numbers, heads vector.Rows) bool {
	const largest = 1 << 63 / vector.Size / 2
	var total, seen int64
	running, end := &in.running, heads[len(heads)-1]%vector.Size
	for i, n := range from[:end] {
		running[i] = total
		total, seen = total+n, seen|(n+largest)
	}
	running[end] = total
	before := running[heads[0]%vector.Size]
	for i, head := range heads[1:] {
		after := running[head%vector.Size]
		to[uint(i+1)%vector.Size], before = after-before, after
	}
	return uint64(seen) < 2*largest
}

// putTexts copies the listed rows to the results, from row 1 on.
func putTexts(to, from *vector.Vector, rows vector.Rows) {
	if 0 < from.Fixed && from.Fixed <= 8 {
		putShortTexts(to, from, rows)
		return
	}
	starts, lengths, size := from.Start, from.Len, 0
	for _, row := range rows {
		size += int(lengths[row%vector.Size])
	}
	at := to.Reserve(size)
	data, texts := to.Data, from.Data
	for i, row := range rows {
		start, length := starts[row%vector.Size], lengths[row%vector.Size]
		to.Start[uint(i+1)%vector.Size], to.Len[uint(i+1)%vector.Size] = uint32(at), length
		if length <= short/2 {
			*(*[short / 2]byte)(data[at:]) = [short / 2]byte(texts[start:])
		} else {
			copy(data[at:], texts[start:][:length])
		}
		at += int(length)
	}
}

// putShortTexts is putTexts for rows of one length, a word at most.
func putShortTexts(to, from *vector.Vector, rows vector.Rows) {
	length := uint32(from.Fixed)
	at := uint32(to.Reserve(from.Fixed * len(rows)))
	data, texts := raw.Of(to.Data), raw.Of(from.Data)
	starts, lengths := to.Start[1:][:len(rows)], to.Len[1:][:len(rows)]
	for i, row := range rows {
		*data.Word(at) = *texts.Word(from.Start[row%vector.Size])
		starts[i], lengths[i] = at, length
		at += length
	}
	if to.Len[0] == length && !to.Empty.Any() {
		to.Fixed = from.Fixed
	}
}
