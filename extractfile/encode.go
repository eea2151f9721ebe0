package extractfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

const (
	// spill is how many bytes too many a field may write. The next field or the next control area replaces them.
	spill = controlSize
	// Every field goes over the records again, so they are written in stretches that stay in the
	// first-level cache. A stretch has at least fewestInStretch records, to pay for starting each field.
	stretchSize     = 16 << 10
	fewestInStretch = 32
)

// encoder turns a batch into records, a field at a time. First measure sizes them, and then append writes them.
type encoder struct {
	layout *layout
	batch  vector.Batch
	// Record i lies from starts[i] to starts[i+1].
	starts [vector.Size + 1]uint32
	// Every record has the common sizes and, if the batch is uneven, its own as well.
	common recordSizes
	own    [vector.Size]recordSizes
	uneven bool
	// small says of each field whether it is packed and allSmall.
	small []bool

	// While a stretch is written, at[i] is where in data the next field of rows[i] goes.
	data []byte
	rows vector.Rows
	at   []uint32

	// These are room to work in.
	atRoom, from, lengths [vector.Size]uint32
	digits                [vector.Size]uint64
	signs                 [vector.Size]byte
	filled                [vector.Size]uint16
	spans                 vector.Vector
}

// measure works out the sizes of a batch's records, none less than shortest, and returns their total.
func (e *encoder) measure(l *layout, b vector.Batch, shortest int) (total int64) {
	e.layout, e.batch = l, b
	e.common, e.uneven, e.small = l.fixed, false, e.small[:0]
	for i := range l.fields {
		e.measureField(&l.fields[i], b.Columns[l.fields[i].vector])
	}
	common := controlSize + e.common.total()
	for i := range b.Rows {
		size := common
		if e.uneven {
			size += e.own[i].total()
		}
		e.starts[i] = uint32(total)
		total += max(size, int64(shortest))
	}
	e.starts[len(b.Rows)] = uint32(total)
	return total
}

// measureField adds what a field takes beyond its fixed size.
func (e *encoder) measureField(f *field, v *vector.Vector) {
	small := !f.Type.Spanned() && f.area != views.SK && f.allSmall(v, e.batch.Rows)
	e.small = append(e.small, small)
	switch {
	case f.area == views.CT && small && !v.Empty.Any():
		e.common.areas[views.CT] += uint32(numberSize + f.Length)
		e.common.entries++
	case f.area == views.CT:
		e.measureEntries(f, v, small)
	case f.Length == 0:
		sizes := e.ownSizes()
		for i, row := range e.batch.Rows {
			// A record that reaches the limit is refused, so its size need only not overflow.
			size := &sizes[i].areas[f.area]
			*size = uint32(min(int(*size)+len(f.significant(v, row)), largestRecord))
		}
	}
}

// ownSizes returns what each record has beyond the common sizes.
func (e *encoder) ownSizes() []recordSizes {
	own := e.own[:len(e.batch.Rows)]
	if !e.uneven {
		e.uneven = true
		clear(own)
	}
	return own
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

// append adds the records that measure was last given, of which there is at least one.
func (e *encoder) append(dst []byte) ([]byte, error) {
	count := len(e.batch.Rows)
	total := int(e.starts[count])
	dst = slices.Grow(dst, total+spill)
	e.data = dst[len(dst):][:total+spill]
	defer func() { e.data = nil }()
	step := max(stretchSize*count/total, fewestInStretch)
	for first := 0; first < count; first += step {
		if err := e.writeStretch(first, min(first+step, count)); err != nil {
			return dst, err
		}
	}
	return dst[:len(dst)+total], nil
}

// writeStretch writes the records from first up to end.
func (e *encoder) writeStretch(first, end int) error {
	e.rows, e.at = e.batch.Rows[first:end], e.atRoom[:end-first]
	starts := e.starts[first : end+1]
	for i := range e.at {
		e.at[i] = starts[i] + controlSize
	}
	for i := range e.layout.fields {
		f := &e.layout.fields[i]
		if !e.field(f, e.batch.Columns[f.vector], e.small[i]) {
			return fmt.Errorf("column %s: a value does not fit its %d bytes in the extract record", f.name, f.Length)
		}
	}
	var control [controlSize]byte
	data := raw.Of(e.data)
	for i, written := range e.at {
		start, next := starts[i], starts[i+1]
		if written < next {
			clear(e.data[written:next])
		}
		if e.uneven || i == 0 {
			sizes := e.common
			if e.uneven {
				sizes.add(&e.own[first+i])
			}
			putControl(control[:], next-start, &sizes, e.layout.tag())
		}
		*data.Pair(start) = control
	}
	return nil
}

// field writes one field of every record of the stretch, and reports whether the values fit.
func (e *encoder) field(f *field, v *vector.Vector, small bool) (fits bool) {
	if f.flagged() {
		e.flags(v)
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
		for _, end := range e.at {
			invert(e.data[end-size : end])
		}
	}
	return fits
}

func (e *encoder) flags(v *vector.Vector) {
	at := e.at[:len(e.rows)]
	for i, row := range e.rows {
		e.data[at[i]] = flagHasAValue
		if v.Empty.Has(int(row)) {
			e.data[at[i]] = flagEmpty
		}
		at[i]++
	}
}

// counted writes text after its length.
func (e *encoder) counted(f *field, v *vector.Vector) {
	flagSize := uint32(f.fixedSize() - lengthSize)
	for i, row := range e.rows {
		text, start := f.significant(v, row), e.at[i]
		binary.BigEndian.PutUint32(e.data[start:], uint32(len(text)))
		e.at[i] += lengthSize + uint32(copy(e.data[start+lengthSize:], text))
		if f.descending {
			invert(e.data[start-flagSize : e.at[i]])
		}
	}
}

// padded writes text filled out with blanks, sixteen bytes of every row at a time, so that no branch depends on a row.
func (e *encoder) padded(f *field, v *vector.Vector) (fits bool) {
	length := uint32(f.Length)
	starts, lengths := e.from[:len(e.rows)], e.lengths[:len(e.rows)]
	shortest := length
	if !gatherSpans(starts, lengths, v, e.rows, length) {
		if !f.trimToFit(lengths, v, e.rows) {
			return false
		}
		shortest = slices.Min(lengths)
	}
	for done := uint32(0); done < length; done += spill {
		copyPairs(raw.Of(e.data).From(int(done)), e.at, raw.Of(v.Data), starts, lengths, done)
	}
	var blanks [spill]byte
	value.Fill(blanks[:], f.Type.Charset.Blank())
	for done := uint32(0); shortest+done < length; done += spill {
		fillPairs(raw.Of(e.data), e.at, blanks, lengths, done, length)
	}
	advance(e.at, length)
	return true
}

// gatherSpans lists the rows' text, and reports whether all of it has just that length.
func gatherSpans(starts, lengths []uint32, v *vector.Vector, rows vector.Rows, length uint32) (exact bool) {
	starts, lengths = starts[:len(rows)], lengths[:len(rows)]
	allStarts, allLengths := v.Start, v.Len
	var uneven uint32
	for i, row := range rows {
		n := allLengths[row%vector.Size]
		starts[i], lengths[i] = allStarts[row%vector.Size], n
		uneven |= n ^ length
	}
	return uneven == 0
}

// trimToFit drops the trailing blanks of text that is too long with them, and reports whether all the rows then fit.
func (f *field) trimToFit(lengths []uint32, v *vector.Vector, rows vector.Rows) bool {
	length, exact := uint32(f.Length), f.Type.Kind == value.KindBytes
	for i, n := range lengths {
		if n == length || n < length && !exact {
			continue
		}
		lengths[i] = uint32(len(f.significant(v, rows[i])))
		if lengths[i] > length || exact && !v.Empty.Has(int(rows[i])) {
			return false
		}
	}
	return true
}

// copyPairs copies the sixteen bytes of each text that follow those done. Text that has ended is not read far past its end.
func copyPairs(to raw.Bytes, at []uint32, text raw.Bytes, starts, lengths []uint32, done uint32) {
	starts, lengths = starts[:len(at)], lengths[:len(at)]
	for i, cell := range at {
		*to.Pair(cell) = *text.Pair(starts[i] + lesser(done, lengths[i]))
	}
}

// fillPairs writes sixteen more blanks after each text, none starting past the end of its cell.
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
	return allNarrow(v, e.rows) && (length == 8 || allBetween(v.Low, e.rows, math.MinInt32, math.MaxInt32))
}

// allNarrow reports whether the rows' numbers fit 64 bits.
func allNarrow(v *vector.Vector, rows vector.Rows) bool {
	return v.Form == vector.Narrow || !slices.ContainsFunc(rows, func(row uint16) bool { return v.High[row] != v.Low[row]>>63 })
}

// allBetween reports whether the rows' numbers are within bounds, which are far from the ends of int64.
func allBetween(numbers *[vector.Size]int64, rows vector.Rows, least, most int64) bool {
	var margins int64
	for _, row := range rows {
		n := numbers[row%vector.Size]
		margins |= (n - least) | (most - n)
	}
	return margins >= 0
}
