package workfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// encoder turns batches into records, a field at a time. A field may write up to
// spill bytes too many, which the next field or the next control area replaces.
type encoder struct {
	// at is where each record's next field goes.
	starts, at [vector.Size]uint32
	// from and lengths are the spans of the text being written.
	from, lengths [vector.Size]uint32
	// Every record has the common sizes and, if the batch is uneven, its own as well.
	common recordSizes
	own    [vector.Size]recordSizes
	uneven bool
	// small says of each field whether it is packed and allSmall.
	small  []bool
	digits [vector.Size]uint64
	spans  vector.Vector
	data   []byte
	rows   vector.Rows
}

type recordSizes struct {
	areas   [views.CT + 1]uint32
	entries uint32
}

func (s *recordSizes) total() int64 {
	return int64(s.areas[views.SK]) + int64(s.areas[views.TitleKey]) + int64(s.areas[views.DT]) + int64(s.areas[views.CT])
}

func (s *recordSizes) add(other *recordSizes) {
	for area, size := range other.areas {
		s.areas[area] += size
	}
	s.entries += other.entries
}

const spill = controlSize

// measure works out the records' sizes, and returns their total.
func (e *encoder) measure(l *layout, columns []*vector.Vector, rows vector.Rows, shortest int) (total int64) {
	e.rows, e.small, e.uneven = rows, e.small[:0], false
	e.common = recordSizes{areas: [...]uint32{uint32(l.fixed[views.SK]), uint32(l.fixed[views.TitleKey]), uint32(l.fixed[views.DT]), 0}}
	for i := range l.fields {
		f := &l.fields[i]
		v := columns[f.vector]
		small := !f.Type.Spanned() && f.area != views.SK && f.allSmall(v, rows)
		switch e.small = append(e.small, small); {
		case f.area == views.CT && small && !v.Empty.Any():
			e.common.areas[views.CT] += uint32(numberSize + f.Length)
			e.common.entries++
		case f.area == views.CT:
			e.measureEntries(f, v, small)
		case f.Length == 0:
			sizes := e.ownSizes()
			for i, row := range rows {
				size := &sizes[i].areas[f.area]
				*size = uint32(min(int(*size)+len(f.significant(v, row)), largestRecord))
			}
		}
	}
	common := controlSize + e.common.total()
	for i := range rows {
		size := common
		if e.uneven {
			size += e.own[i].total()
		}
		e.starts[i], e.at[i] = uint32(total), uint32(total)+controlSize
		total += max(size, int64(shortest))
	}
	return total
}

// ownSizes returns what each record has beyond the common sizes.
func (e *encoder) ownSizes() []recordSizes {
	if !e.uneven {
		e.uneven = true
		clear(e.own[:len(e.rows)])
	}
	return e.own[:len(e.rows)]
}

// significant returns the bytes of a row that must be kept.
func (f *field) significant(v *vector.Vector, row uint16) []byte {
	switch {
	case v.Empty.Has(int(row)):
		return nil
	case f.Type.Kind == value.KindText:
		return value.Trim(v.Bytes(int(row)), f.Type.Charset.Blank())
	}
	return v.Bytes(int(row))
}

// append adds the records that measure was last given.
func (e *encoder) append(dst []byte, l *layout, columns []*vector.Vector, total int) ([]byte, error) {
	n := len(e.rows)
	if n == 0 {
		return dst, nil
	}
	dst = slices.Grow(dst, total+vector.Slack)
	e.data = dst[len(dst):][:total+vector.Slack]
	for i := range l.fields {
		f := &l.fields[i]
		if !e.field(f, columns[f.vector], e.small[i]) {
			return dst, fmt.Errorf("column %s: a value does not fit its %d bytes in the extract record", f.name, f.Length)
		}
	}
	var control [controlSize]byte
	end, data := uint32(total), raw.Of(e.data)
	for i := n - 1; i >= 0; i-- {
		start := e.starts[i]
		if e.at[i] < end {
			clear(e.data[e.at[i]:end])
		}
		if e.uneven || i == n-1 {
			sizes := e.common
			if e.uneven {
				sizes.add(&e.own[i])
			}
			putControl(control[:], end-start, sizes.areas[views.SK], sizes.areas[views.TitleKey], sizes.areas[views.DT], sizes.entries, l.tag())
		}
		*data.Pair(start), end = control, start
	}
	e.data = nil
	return dst[:len(dst)+total], nil
}

// field writes one field of every record, and reports whether the values fit.
func (e *encoder) field(f *field, v *vector.Vector, small bool) (fits bool) {
	at := e.at[:len(e.rows)]
	if f.flagged() {
		for i, row := range e.rows {
			if e.data[at[i]] = flagHasAValue; v.Empty.Has(int(row)) {
				e.data[at[i]] = flagEmpty
			}
			at[i]++
		}
	}
	switch {
	case f.Length == 0:
		e.counted(f, v)
		return true
	case f.Type.Spanned():
		fits = e.padded(f, v.Spans(e.rows, &e.spans))
	case f.area == views.SK:
		fits = e.sortable(f, v)
	case small:
		fits = true
		e.packSmall(f, v)
	default:
		fits = e.packAny(f, v)
	}
	if size := uint32(f.fixedSize()); f.descending && fits {
		for _, end := range at {
			invert(e.data[end-size : end])
		}
	}
	return fits
}

func (e *encoder) counted(f *field, v *vector.Vector) {
	for i, row := range e.rows {
		text, start := f.significant(v, row), e.at[i]
		binary.BigEndian.PutUint32(e.data[start:], uint32(len(text)))
		e.at[i] += lengthSize + uint32(copy(e.data[start+lengthSize:], text))
		if f.descending {
			invert(e.data[start+lengthSize-uint32(f.fixedSize()) : e.at[i]])
		}
	}
}

// padded copies text sixteen bytes of every row at a time, so that no branch depends on a row.
func (e *encoder) padded(f *field, v *vector.Vector) bool {
	length, at := uint32(f.Length), e.at[:len(e.rows)]
	starts, lengths := v.Start[:len(at)], e.lengths[:len(at)]
	var uneven uint32
	for i, row := range e.rows {
		n := v.Len[row%vector.Size]
		if n > length || f.Type.Kind == value.KindBytes && n != length {
			n = uint32(len(f.significant(v, row)))
			if n > length || f.Type.Kind == value.KindBytes && n != length && !v.Empty.Has(int(row)) {
				return false
			}
		}
		lengths[i], uneven = n, uneven|(n^length)
	}
	if !e.rows.Dense() {
		starts = e.from[:len(at)]
		for i, row := range e.rows {
			starts[i] = v.Start[row%vector.Size]
		}
	}
	for done := uint32(0); done < length; done += spill {
		copyPairs(raw.Of(e.data).From(int(done)), at, raw.Of(v.Data), starts, lengths, done)
	}
	var blanks [spill]byte
	value.Fill(blanks[:], f.Type.Charset.Blank())
	for done := uint32(0); done < length && uneven != 0; done += spill {
		fillPairs(raw.Of(e.data), at, blanks, lengths, done, length)
	}
	advance(at, length)
	return true
}

func copyPairs(to raw.Bytes, at []uint32, text raw.Bytes, starts, lengths []uint32, done uint32) {
	starts, lengths = starts[:len(at)], lengths[:len(at)]
	for i, cell := range at {
		*to.Pair(cell) = *text.Pair(starts[i] + lesser(done, lengths[i]))
	}
}

func fillPairs(to raw.Bytes, at []uint32, blanks [spill]byte, lengths []uint32, done, length uint32) {
	lengths = lengths[:len(at)]
	for i, cell := range at {
		*to.Pair(cell + lesser(lengths[i]+done, length)) = blanks
	}
}

// lesser is min without the branch that the compiler keeps when the result is an address.
func lesser(a, b uint32) uint32 { return b + (a-b)&uint32(int32(a-b)>>31) }

// sortable writes binary numbers with the sign bit inverted.
func (e *encoder) sortable(f *field, v *vector.Vector) bool {
	data, at, length := raw.Of(e.data), e.at[:len(e.rows)], uint32(f.Length)
	if length == 16 {
		for i, row := range e.rows {
			n := v.Int(int(row))
			data.PutBig(at[i], uint64(n.High)^1<<63)
			data.PutBig(at[i]+8, n.Low)
			at[i] += length
		}
		return true
	}
	low, shift := v.Low, (64-8*length)%64
	for i, row := range e.rows {
		data.PutBig(at[i], uint64(low[row%vector.Size])<<shift^1<<63)
		at[i] += length
	}
	return magnitudes(v, e.rows)>>(8*length-1) == 0
}

// magnitudes returns the bits that any of the numbers has, or its complement if it is negative. All are set if one is wide.
func magnitudes(v *vector.Vector, rows vector.Rows) (all uint64) {
	low := v.Low
	for _, row := range rows {
		n := low[row%vector.Size]
		all |= uint64(n ^ n>>63)
	}
	for i := 0; v.Form == vector.Wide && i < len(rows); i++ {
		if v.High[rows[i]] != low[rows[i]]>>63 {
			return math.MaxUint64
		}
	}
	return all
}
