package extractfile

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// decoder turns one view's records back into batches, whose text points into the records.
type decoder struct {
	batch vector.Batch
	// data has vector.Slack of spare capacity. Descending keys are inverted in it.
	data []byte
	// Record i has its next field at at[i], and ends at ends[i].
	at, ends [vector.Size]uint32
	// assured is the fixed bytes of the fields not yet read, which every record is known to have.
	assured uint32
	// words holds packed numbers cut down to eight bytes, for unpack.
	words  *vector.Vector
	unpack *decode.Decoder
}

func newDecoder(schema vector.Schema) *decoder {
	d := &decoder{
		batch:  vector.Batch{Columns: schema.Vectors()},
		words:  vector.New(vector.Column{}),
		unpack: decode.New(value.Format{Usage: value.Packed, Length: 8, Signed: true}),
	}
	for row := range vector.Size {
		d.words.Room(row, 8)
	}
	d.words.Fixed = 8
	return d
}

var errFraming = errors.New("a record has the wrong length or view number")

// next decodes a batch of the records in data, and returns the rest.
func (d *decoder) next(l *layout, data []byte) (rest []byte, err error) {
	n, end, tag := 0, uint32(0), l.tag()
	d.assured = uint32(l.fixed.total())
	for shortest := controlSize + d.assured; n < vector.Size && int(end) < len(data); n++ {
		record := data[end:]
		if len(record) < controlSize {
			return nil, errFraming
		}
		length := lengthOf(record)
		if length < shortest || int64(length) > int64(len(record)) || binary.BigEndian.Uint32(record[tagAt:]) != tag {
			return nil, errFraming
		}
		d.at[n], d.ends[n] = end+controlSize, end+length
		end += length
	}
	d.data, d.batch.Rows = data[:int(end)+vector.Slack], vector.FirstRows(n)
	for i := range l.fields {
		f := &l.fields[i]
		v := d.batch.Columns[f.vector]
		v.Reset()
		if !d.field(f, v, d.at[:n]) {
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
	d.assured -= size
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
		valid = true
		d.padded(f, v, at)
	case f.area == views.SK:
		valid = true
		d.sortable(f, v, at)
	default:
		advance(at, uint32(f.Length))
		empty := v.Empty
		valid = d.packed(f, v, at, &empty)
		v.Empty = empty
	}
	for row := range v.Empty.All() {
		v.Fixed = 0
		v.SetEmpty(row)
	}
	return valid
}

func (d *decoder) padded(f *field, v *vector.Vector, at []uint32) {
	length := uint32(f.Length)
	v.Data, v.Fixed = d.data, f.Length
	copy(v.Start[:], at)
	advance(at, length)
	// The lengths stand from one batch to the next, unless some rows may have been empty.
	if v.Len[0] != length || f.flagged() {
		for row := range v.Len {
			v.Len[row] = length
		}
	}
}

// counted reads text that follows its length.
func (d *decoder) counted(f *field, v *vector.Vector, at []uint32) bool {
	v.Data, v.Fixed = d.data, 0
	for i := range at {
		start, length := at[i]+lengthSize, binary.BigEndian.Uint32(d.data[at[i]:])
		if length > d.ends[i]-start-d.assured || f.Type.Width > 0 && int(length) > f.Type.Width {
			return false
		}
		if f.descending {
			invert(d.data[start : start+length])
		}
		v.Start[i], v.Len[i], at[i] = start, length, start+length
	}
	return true
}

// sortable reads binary numbers that have the sign bit inverted.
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
