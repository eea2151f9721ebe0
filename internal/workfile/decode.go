package workfile

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// decoder turns one view's records back into batches, whose text points into the records.
type decoder struct {
	batch vector.Batch
	// data has vector.Slack of spare capacity. Descending keys are inverted in it.
	data     []byte
	at, ends [vector.Size]uint32
}

func newDecoder(schema vector.Schema) *decoder {
	d := new(decoder)
	for _, column := range schema {
		d.batch.Columns = append(d.batch.Columns, vector.New(column))
	}
	return d
}

var errFraming = errors.New("a record has the wrong length or view number")

// next decodes a batch of the records in data, and returns the rest.
func (d *decoder) next(l *layout, data []byte) (rest []byte, err error) {
	n, end, tag := 0, uint32(0), l.tag()
	for ; n < vector.Size && int(end) < len(data); n++ {
		record := data[end:]
		if len(record) < controlSize {
			return nil, errFraming
		}
		length := lengthOf(record)
		if length < controlSize || int64(length) > int64(len(record)) || binary.BigEndian.Uint32(record[12:]) != tag {
			return nil, errFraming
		}
		d.at[n], d.ends[n] = end+controlSize, end+length
		end += length
	}
	d.data, d.batch.Rows = data[:int(end)+vector.Slack], vector.FirstRows(n)
	for i := range l.fields {
		f := &l.fields[i]
		v := d.batch.Columns[f.vector]
		if v.Reset(); !d.field(f, v, d.at[:n]) {
			return nil, fmt.Errorf("a record has no valid value for column %s", f.name)
		}
	}
	return data[end:], nil
}

// field reads one field of every record, and reports whether all were valid.
func (d *decoder) field(f *field, v *vector.Vector, at []uint32) (valid bool) {
	if f.area == views.CT {
		return d.entries(f, v, at)
	}
	size := uint32(f.fixedSize())
	for i, start := range at {
		if d.ends[i%vector.Size]-start < size {
			return false
		}
	}
	if f.descending {
		for _, start := range at {
			invert(d.data[start : start+size])
		}
	}
	if f.flagged() {
		for i := range at {
			if d.data[at[i]] == flagEmpty {
				v.Empty.Set(i)
			}
			at[i]++
		}
	}
	switch {
	case f.Length == 0:
		valid = d.counted(f, v, at)
	case f.Type.Spanned():
		valid, v.Data, v.Fixed = true, d.data, f.Length
		for i, length := 0, uint32(f.Length); i < len(at); i++ {
			v.Start[i%vector.Size], v.Len[i%vector.Size] = at[i], length
			at[i] += length
		}
	case f.area == views.SK:
		valid = true
		d.sortable(f, v, at)
	default:
		valid = d.packed(f, v, at)
	}
	for row := range v.Empty.All() {
		if v.Fixed = 0; f.Type.Spanned() {
			v.Len[row] = 0
		} else {
			v.SetInt(row, value.Int128{})
		}
	}
	return valid
}

func (d *decoder) counted(f *field, v *vector.Vector, at []uint32) bool {
	v.Data, v.Fixed = d.data, 0
	for i := range at {
		start, length := at[i]+lengthSize, binary.BigEndian.Uint32(d.data[at[i]:])
		if length > d.ends[i]-start {
			return false
		}
		if f.descending {
			invert(d.data[start : start+length])
		}
		v.Start[i], v.Len[i], at[i] = start, length, start+length
		if f.Type.Width > 0 && int(length) > f.Type.Width {
			return false
		}
	}
	return true
}

func (d *decoder) sortable(f *field, v *vector.Vector, at []uint32) {
	length := uint32(f.Length)
	for i, start := range at {
		high := int64(binary.BigEndian.Uint64(d.data[start:]) ^ 1<<63)
		if length == 16 {
			v.SetInt(i, value.Int128{High: high, Low: binary.BigEndian.Uint64(d.data[start+8:])})
		} else {
			v.Low[i%vector.Size] = high >> ((64 - 8*length) % 64)
		}
		at[i] += length
	}
}

func (d *decoder) packed(f *field, v *vector.Vector, at []uint32) bool {
	reader := newPackedReader(f.Length, 0)
	for i := range at {
		at[i] += uint32(f.Length)
	}
	return reader.read(v, d.data, at)
}

// entries reads the CT entries of one column. A record whose next entry is another's has none for it.
func (d *decoder) entries(f *field, v *vector.Vector, at []uint32) bool {
	data, size, number := d.data, uint32(numberSize+f.Length), f.number
	var long vector.Mask
	for i, start := range at {
		left, found := d.ends[i%vector.Size]-start, binary.BigEndian.Uint16(data[start:])
		switch {
		case found == number && left >= size:
			at[i] += size
		case found == number|longEntry && left >= numberSize+longestPacked:
			at[i] += numberSize + longestPacked
			long.Set(i)
		default:
			v.Empty.Set(i)
		}
	}
	reader := newPackedReader(f.Length, f.zeros())
	reader.skip = v.Empty
	reader.skip.Add(&long)
	valid := reader.read(v, data, at)
	for row := range v.Empty.All() {
		v.SetInt(row, value.Int128{})
	}
	reader = newPackedReader(longestPacked, 0)
	for row := range long.All() {
		valid = valid && reader.readAny(v, row, data[:at[row]])
	}
	return valid
}

// packedReader reads packed numbers that end in some surplus zeros.
type packedReader struct {
	format value.Format
	zeros  int
	skip   vector.Mask
}

func newPackedReader(length, zeros int) packedReader {
	return packedReader{format: value.Format{Usage: value.Packed, Length: length, Signed: true}, zeros: zeros}
}

// read reads the numbers that end at ends, each of which lies past a control area.
func (r *packedReader) read(v *vector.Vector, data []byte, ends []uint32) bool {
	length, shift := uint(r.format.Length), uint(4+4*r.zeros)%64
	lowMask, highMask := ^(^uint64(0) << (8 * length)), ^(^uint64(0) << (8 * (max(length, 8) - 8)))
	// All that is not sixteen digits must be zeros and a preferred sign.
	surplus := uint64(1)<<shift - 2
	var others vector.Mask
	for i, end := range ends {
		cell := (*[16]byte)(data[end-16:])
		high, low := binary.BigEndian.Uint64(cell[:])&highMask, binary.BigEndian.Uint64(cell[8:])&lowMask
		digits := high<<(-shift%64) | low>>shift
		notDigits := digits & (digits<<1 | digits<<2) & 0x8888888888888888
		if notDigits|high>>shift|(low&surplus^plus) != 0 {
			others.Set(i)
		}
		digits -= digits >> 4 & 0x0F0F0F0F0F0F0F0F * (16 - 10)
		digits -= digits >> 8 & 0x00FF00FF00FF00FF * (1<<8 - 100)
		digits -= digits >> 16 & 0x0000FFFF0000FFFF * (1<<16 - 1e4)
		digits -= digits >> 32 * (1<<32 - 1e8)
		minus := -(low & 1)
		v.Low[i%vector.Size] = int64((digits ^ minus) - minus)
	}
	if length > 16 {
		for i, end := range ends {
			if binary.BigEndian.Uint32(data[end-uint32(length):])>>(8*(longestPacked-length)) != 0 {
				others.Set(i)
			}
		}
	}
	others.Remove(&r.skip)
	for row := range others.All() {
		if !r.readAny(v, row, data[:ends[row]]) {
			return false
		}
	}
	return true
}

// readAny reads the number that data ends with, whatever its size.
func (r *packedReader) readAny(v *vector.Vector, row int, data []byte) bool {
	n, flaw := r.format.ReadInteger(data[len(data)-r.format.Length:])
	magnitude, rest := n.Abs().QuoRem(value.Pow10(r.zeros))
	v.SetInt(row, magnitude.NegIf(n.Sign() < 0))
	return flaw == value.Sound && rest.IsZero()
}
