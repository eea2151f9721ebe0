package reference

import (
	"bytes"
	"math"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/keys"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// strip is one column of a piece: numbers, or codes in its writer's dictionary.
type strip struct {
	// A strip has small or low, or neither if its numbers count up from first.
	small     []int32
	low, high []int64
	first     int64
	// magnitude has every bit that any of the numbers needs.
	magnitude int64
	empty     *vector.Mask
}

func stripOfCodes(codes *keys.IDs, rows vector.Rows) strip {
	s := strip{small: make([]int32, len(rows))}
	for i, row := range rows {
		s.small[i] = codes[row%vector.Size]
	}
	return s
}

func stripOfNumbers(v *vector.Vector, rows vector.Rows) strip {
	first, low := v.Low[rows[0]], v.Low
	var magnitude, skipped int64
	for i, row := range rows {
		n := low[row%vector.Size]
		magnitude, skipped = magnitude|(n^n>>63), skipped|(n-first-int64(i))
	}
	s := strip{first: first, magnitude: magnitude}
	switch {
	case v.Form == vector.Wide:
		s.low, s.high, s.magnitude = listed[int64](low, rows), listed[int64](v.High, rows), math.MaxInt64
	case skipped == 0:
	case magnitude <= math.MaxInt32:
		s.small = listed[int32](low, rows)
	default:
		s.low = listed[int64](low, rows)
	}
	return s
}

type integer interface{ int8 | int16 | int32 | int64 }

func listed[T integer](numbers *[vector.Size]int64, rows vector.Rows) []T {
	list := make([]T, len(rows))
	for i, row := range rows {
		list[i] = T(numbers[row%vector.Size])
	}
	return list
}

func (s *strip) noteEmpty(v *vector.Vector, rows vector.Rows) {
	if !v.Empty.Any() {
		return
	}
	s.empty = new(vector.Mask)
	for i, row := range rows {
		if v.Empty.Has(int(row)) {
			s.empty.Set(i)
		}
	}
}

func (s *strip) memory() int64 { return int64(64 + 4*len(s.small) + 8*len(s.low) + 8*len(s.high)) }

func (s *strip) number(i int) int64 {
	switch {
	case s.small != nil:
		return int64(s.small[i])
	case s.low != nil:
		return s.low[i]
	}
	return s.first + int64(i)
}

// integers is a number for each hit, in as few bytes as the largest needs, so
// that more of a large table stays in the cache.
type integers interface {
	at(hit int32) int64
	put(hit int32, n int64)
	fill(p *piece, s *strip, recoded []int32)
	numbers(dst *[vector.Size]int64, hits *keys.IDs, rows vector.Rows)
	codes(dst, hits *keys.IDs, rows vector.Rows)
}

type array[T integer] []T

func newIntegers(n int, magnitude int64) (_ integers, bytes int64) {
	switch {
	case magnitude <= math.MaxInt8:
		return array[int8](hugepage.Make[int8](n)), int64(n)
	case magnitude <= math.MaxInt16:
		return array[int16](hugepage.Make[int16](n)), 2 * int64(n)
	case magnitude <= math.MaxInt32:
		return array[int32](hugepage.Make[int32](n)), 4 * int64(n)
	}
	return array[int64](hugepage.Make[int64](n)), 8 * int64(n)
}

func (a array[T]) at(hit int32) int64 { return int64(a[hit]) }

func (a array[T]) put(hit int32, n int64) { a[hit] = T(n) }

func (a array[T]) fill(p *piece, s *strip, recoded []int32) {
	dst := a[p.first:][:p.rows]
	if recoded != nil {
		for i, code := range s.small {
			dst[i] = T(recoded[code])
		}
		return
	}
	for i := range dst {
		dst[i] = T(s.number(i))
	}
}

func (a array[T]) numbers(dst *[vector.Size]int64, hits *keys.IDs, rows vector.Rows) {
	fetch(dst, a, hits, rows)
}

func (a array[T]) codes(dst, hits *keys.IDs, rows vector.Rows) { fetch(dst, a, hits, rows) }

func fetch[To, From integer](dst *[vector.Size]To, from []From, hits *keys.IDs, rows vector.Rows) {
	_, _ = dst[0], hits[0]
	for _, row := range rows {
		dst[row%vector.Size] = To(from[uint32(hits[row%vector.Size])])
	}
}

// column is a value for each hit. Spanned values are codes in its dictionary.
type column struct {
	vector.Column
	low integers
	// high is nil unless a number needs it, and empty unless a value is.
	high   array[int64]
	empty  []bool
	memory int64
}

// join makes one of the stored columns out of the pieces' strips.
func (l *load) join(index int) *column {
	c := &column{Column: vector.Column{Type: l.stored[index].Type}}
	var magnitude int64
	var notFound int32
	var recoded map[*writer][]int32
	if c.Spanned() {
		c.Dictionary, recoded, notFound = l.joinDictionaries(index)
		magnitude, c.memory = int64(c.Dictionary.Len()), c.Dictionary.Memory()
	}
	for _, p := range l.pieces {
		s := &p.columns[index]
		magnitude |= s.magnitude
		if s.high != nil && c.high == nil {
			c.high = hugepage.Make[int64](l.rows + 1)
		}
		if s.empty != nil && c.empty == nil {
			c.empty = make([]bool, l.rows+1)
		}
	}
	low, size := newIntegers(l.rows+1, magnitude)
	c.low, c.memory = low, c.memory+size+int64(8*len(c.high)+len(c.empty))
	c.low.put(0, int64(notFound))
	for _, p := range l.pieces {
		c.fill(p, &p.columns[index], recoded[p.writer])
	}
	return c
}

// joinDictionaries adds the other writers' texts to the dictionary of the busiest.
func (l *load) joinDictionaries(index int) (d *vector.Dictionary, recoded map[*writer][]int32, notFound int32) {
	t := l.stored[index].Type
	all, recoded := keys.NewInterner(t), map[*writer][]int32{}
	for i, w := range l.writers {
		if i == 0 {
			all = w.interners[index]
		} else {
			recoded[w] = all.Absorb(w.interners[index].Dictionary)
		}
		w.interners[index] = nil
	}
	switch t.Kind {
	case value.KindBytes:
		notFound = all.Dictionary.Add(bytes.Repeat([]byte{t.Charset.Blank()}, t.Width))
	case value.KindReal:
		zero := vector.NewDictionary()
		code := zero.Add([]byte("0"))
		notFound = all.Absorb(zero)[code]
	}
	return all.Dictionary, recoded, notFound
}

func (c *column) fill(p *piece, s *strip, recoded []int32) {
	c.low.fill(p, s, recoded)
	if c.high != nil && copy(c.high[p.first:], s.high) == 0 {
		for i := range p.rows {
			c.high[p.first+i] = s.number(i) >> 63
		}
	}
	if s.empty != nil {
		for i := range s.empty.All() {
			c.empty[p.first+i] = true
		}
	}
}

func (c *column) isEmpty(hit int32) bool { return c.empty != nil && c.empty[hit] }

func (c *column) bytes(hit int32) []byte { return c.Dictionary.Bytes(int32(c.low.at(hit))) }

func (c *column) int(hit int32) value.Int128 {
	if c.high != nil {
		return value.Int128{Low: uint64(c.low.at(hit)), High: c.high[hit]}
	}
	return value.Int(c.low.at(hit))
}

// described returns the column of the vectors that gather fills.
func (c *column) described() vector.Column {
	if c.Kind == value.KindBytes {
		return vector.Column{Type: c.Type}
	}
	return c.Column
}

func (c *column) gather(dst *vector.Vector, hits *keys.IDs, rows vector.Rows) {
	switch {
	case c.Kind == value.KindBytes:
		c.gatherSpans(dst, hits, rows)
	case c.Spanned():
		c.low.codes(dst.Code, hits, rows)
	case c.high == nil && dst.Form == vector.Narrow:
		c.low.numbers(dst.Low, hits, rows)
	default:
		for _, row := range rows {
			dst.SetInt(int(row), c.int(hits[row]))
		}
	}
	if c.empty == nil {
		return
	}
	for _, row := range rows {
		if dst.Empty.Clear(int(row)); c.empty[hits[row]] {
			dst.Empty.Set(int(row))
		}
	}
}

func (c *column) gatherSpans(dst *vector.Vector, hits *keys.IDs, rows vector.Rows) {
	var codes keys.IDs
	for _, row := range rows {
		codes[row] = int32(c.low.at(hits[row]))
	}
	coded := vector.Vector{Empty: dst.Empty, Dictionary: c.Dictionary, Code: &codes}
	coded.Spans(rows, dst)
}
