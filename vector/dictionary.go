package vector

import (
	"iter"
	"runtime"

	"github.com/onepass/onepass/internal/hugepage"
)

// Dictionary lists the texts that a column can hold, so that rows carry codes
// instead. Entries are in the column's charset, in no order, and may repeat.
// Once in use it is only read, by any number of threads.
type Dictionary struct {
	data   []byte
	bounds []uint32
}

// NewDictionary returns a dictionary whose code 0 is text of no length.
func NewDictionary() *Dictionary {
	return &Dictionary{data: make([]byte, Slack), bounds: []uint32{0, 0}}
}

// Add appends an entry and returns its code. All the entries together stay under 4 GB.
func (d *Dictionary) Add(text []byte) int32 {
	var slack [Slack]byte
	d.data = append(append(d.data[:len(d.data)-Slack], text...), slack[:]...)
	d.bounds = append(d.bounds, uint32(len(d.data)-Slack))
	return int32(len(d.bounds) - 2)
}

// AddAll appends the entries of another dictionary, from its code 1 on.
func (d *Dictionary) AddAll(other *Dictionary) {
	offset, first := len(d.data)-Slack, len(d.bounds)
	d.data, d.bounds = append(d.data[:offset], other.data...), append(d.bounds, other.bounds[2:]...)
	for i := first; i < len(d.bounds); i++ {
		d.bounds[i] += uint32(offset)
	}
}

// Extend adds room for so many entries, of so many bytes in all. It returns the code and the offset of the first, for Fill.
func (d *Dictionary) Extend(entries, bytes int) (code int32, offset int) {
	code, offset = int32(d.Len()), len(d.data)-Slack
	d.data = append(hugepage.Unset[byte](len(d.data) + bytes)[:0], d.data...)[:len(d.data)+bytes]
	d.bounds = append(hugepage.Unset[uint32](len(d.bounds) + entries)[:0], d.bounds...)[:len(d.bounds)+entries]
	return code, offset
}

// Fill puts into that room some entries, which are the text cut at the ends. Several threads may each fill their own.
func (d *Dictionary) Fill(code int32, offset int, text []byte, ends []uint32) {
	copy(d.data[offset:], text)
	for i, end := range ends {
		d.bounds[int(code)+1+i] = uint32(offset) + end
	}
}

// Len returns the number of entries.
func (d *Dictionary) Len() int { return len(d.bounds) - 1 }

// Memory returns the bytes that the dictionary holds.
func (d *Dictionary) Memory() int64 { return int64(cap(d.data) + 4*cap(d.bounds)) }

// Bytes returns an entry. Its capacity has Slack to spare.
func (d *Dictionary) Bytes(code int32) []byte { return d.data[d.bounds[code]:d.bounds[code+1]] }

// Batches yields all the entries in order, as the rows of a coded vector that it reuses.
func (d *Dictionary) Batches() iter.Seq2[*Vector, Rows] {
	return func(yield func(*Vector, Rows) bool) {
		coded := New(Column{Dictionary: d})
		for first := 0; first < d.Len(); first += Size {
			rows := FirstRows(min(d.Len()-first, Size))
			for row := range rows {
				coded.Code[row] = int32(first + row)
			}
			if !yield(coded, rows) {
				return
			}
		}
	}
}

// Prefetch brings the rows' entries of a large dictionary into the cache. Its loop is short, so many misses
// are under way at once, where a loop that compares each entry would wait for them one by one.
func (d *Dictionary) Prefetch(codes *[Size]int32, rows Rows) {
	const cached = 256 << 10
	if len(d.data) < cached {
		return
	}
	var bounds uint32
	for _, row := range rows {
		bounds |= d.bounds[codes[row%Size]]
	}
	var bytes byte
	for _, row := range rows {
		code := codes[row%Size]
		bytes |= d.data[d.bounds[code]] | d.data[d.bounds[code+1]]
	}
	runtime.KeepAlive(bounds + uint32(bytes))
}

// locate sets the spans of the rows' entries.
//
//go:noinline
func (d *Dictionary) locate(codes *[Size]int32, rows Rows, starts, lengths *[Size]uint32) {
	bounds := d.bounds
	_, _, _ = codes[0], starts[0], lengths[0]
	for _, row := range rows {
		i := uint(row) % Size
		code := uint(uint32(codes[i]))
		end, start := bounds[code+1], bounds[code]
		starts[i], lengths[i] = start, end-start
	}
}
