package columns

import (
	"encoding/binary"
	"math"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// shortValue stores narrow text unchanged in a fixed place, followed by a byte that holds its length.
type shortValue struct {
	column vector.Column
	width  int
}

// emptyLength stands for the length of an empty value.
const emptyLength = math.MaxUint8

func (f *shortValue) pack(*cursor, *vector.Vector, vector.Rows) error { return nil }

func (f *shortValue) put(c *cursor, v *vector.Vector, rows vector.Rows) error {
	f.putText(c, v, rows)
	at, width := c.at[:len(rows)], uint32(f.width)
	field, lengths := c.rows().From(f.width), v.Len
	c.offset += f.width + 1
	for i, row := range rows {
		n := lengths[row%vector.Size]
		if n > width {
			n = uint32(len(significant(&f.column, v.Bytes(int(row)), f.column.Charset.Blank())))
			if n > width {
				return errType
			}
		}
		*field.Byte(at[i]) = byte(n)
	}
	for i := range empties(v, rows) {
		*field.Byte(at[i]) = emptyLength
	}
	return nil
}

// putText copies the field's whole width, with overlapping moves. The bytes after a shorter text are copied
// too, which is faster than stopping at its end. The first case is for when those bytes may not be readable.
func (f *shortValue) putText(c *cursor, v *vector.Vector, rows vector.Rows) {
	field, at, width := c.rows(), c.at[:len(rows)], uint32(f.width)
	text, starts := raw.Of(v.Data), v.Start
	switch {
	case f.width > v.Fixed+vector.Slack || f.width > vector.Slack && v.Empty.Any():
		for i, row := range rows {
			copy(c.data[int(at[i])+c.offset:][:width], v.Bytes(int(row)))
		}
	case width > 32:
		for i, row := range rows {
			start := starts[row%vector.Size]
			*field.Pair(at[i]), *field.Pair(at[i] + 16) = *text.Pair(start), *text.Pair(start + 16)
			*field.Pair(at[i] + width - 32), *field.Pair(at[i] + width - 16) = *text.Pair(start + width - 32), *text.Pair(start + width - 16)
		}
	case width >= 16:
		for i, row := range rows {
			start := starts[row%vector.Size]
			*field.Pair(at[i]) = *text.Pair(start)
			*field.Pair(at[i] + width - 16) = *text.Pair(start + width - 16)
		}
	case width >= 8:
		for i, row := range rows {
			start := starts[row%vector.Size]
			*field.Word(at[i]) = *text.Word(start)
			*field.Word(at[i] + width - 8) = *text.Word(start + width - 8)
		}
	default:
		mask := raw.FirstBytes(f.width)
		for i, row := range rows {
			field.Merge(at[i], ^mask, text.Little(starts[row%vector.Size])&mask)
		}
	}
}

func (f *shortValue) get(c *cursor, v *vector.Vector) {
	pointAt(c, v, 0, f.width, 0)
	c.offset += f.width + 1
	if v.Fixed != 0 {
		return
	}
	for i, n := range v.Len[:len(c.at)] {
		if n == emptyLength {
			v.SetEmpty(i)
		}
	}
}

// longValue stores text in the row's tail. Its fixed field holds the length plus one, or emptyCode.
type longValue struct{ column vector.Column }

const lengthSize = 4

func (f *longValue) pack(c *cursor, v *vector.Vector, rows vector.Rows) error {
	blank, tails := f.column.Charset.Blank(), sizes(&c.tailSizes, &c.tailRoom, len(rows))
	for i, row := range rows {
		var n uint32
		if !v.Empty.Has(int(row)) {
			n = uint32(len(significant(&f.column, v.Bytes(int(row)), blank)))
		}
		c.longSizes = append(c.longSizes, n)
		tails[i] += n
	}
	return nil
}

func (f *longValue) put(c *cursor, v *vector.Vector, rows vector.Rows) error {
	field := c.rows()
	c.offset += lengthSize
	for i, n := range c.nextSizes() {
		binary.LittleEndian.PutUint32(field.Half(c.at[i])[:], n+1)
		if n > 0 {
			copy(c.data[c.tail(i, n):], v.Data[v.Start[rows[i]]:][:n])
		}
	}
	for i := range empties(v, rows) {
		binary.LittleEndian.PutUint32(field.Half(c.at[i])[:], emptyCode)
	}
	return nil
}

func (f *longValue) get(c *cursor, v *vector.Vector) {
	field := c.rows()
	c.offset += lengthSize
	v.Data = withSlack(c.data)
	for i, at := range c.at {
		code := uint32(field.Little32(at))
		if code == emptyCode {
			v.Empty.Set(i)
		}
		// A row without a tail has no place for one, so text of no length points at the row.
		v.Start[i], v.Len[i] = at, 0
		if code > 1 {
			v.Start[i], v.Len[i] = c.tail(i, code-1), code-1
		}
	}
}
