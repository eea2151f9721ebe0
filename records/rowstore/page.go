package rowstore

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// A page never leaves its process, so it is in the processor's own byte order.
// It is its columns one after another, each in parts that are padded to 8 bytes:
//
//	heading  the column's size in bytes, and which of the next parts it has
//	mask     the empty rows, if there are any
//	run      the numbers, the codes, or the lengths of the text
//	run      the upper halves, if the numbers are Wide
//	text     the rows' bytes, end to end
//
// A run is a runHeading, and then each value less the least, low byte first, in as few bytes as the greatest needs.

type heading struct {
	size           uint32
	hasEmpty, wide bool
	_              [2]byte
}

type runHeading struct {
	least int64
	// width is the bytes of each value, and 0 if all are alike.
	width int64
}

// packer is one thread's room to make a page.
type packer struct {
	page []byte
	// gathered takes the values of a run.
	gathered [vector.Size]int64
	// spans is room for text that comes as codes.
	spans vector.Vector
}

// extend adds room for n values to a page, and returns it. It is valid until the page is extended again.
func extend[T any](page *[]byte, n int) []T {
	at, size := len(*page), padded[T](n)
	*page = slices.Grow(*page, size+vector.Slack)[:at+size]
	return unsafe.Slice((*T)(unsafe.Pointer(&(*page)[:at+1][at])), n)
}

// take is the counterpart of extend: it takes n values off the front of a page.
func take[T any](page *[]byte, n int) []T {
	values := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(*page))), n)
	*page = (*page)[padded[T](n):]
	return values
}

func padded[T any](n int) int { return (n*int(unsafe.Sizeof(*new(T))) + 7) &^ 7 }

// pack returns the page of a batch, which is valid until the next call.
func (p *packer) pack(schema vector.Schema, b *vector.Batch) []byte {
	p.page = p.page[:0]
	for i, v := range b.Columns {
		start := len(p.page)
		extend[heading](&p.page, 1)
		h := heading{hasEmpty: p.packEmpty(v, b.Rows)}
		switch {
		case schema[i].Dictionary != nil:
			p.packRun(gather(&p.gathered, v.Code, b.Rows))
		case schema[i].Spanned():
			p.packText(v.Spans(b.Rows, &p.spans), b.Rows)
		default:
			p.packRun(gather(&p.gathered, v.Low, b.Rows))
			if h.wide = v.Form == vector.Wide; h.wide {
				p.packRun(gather(&p.gathered, v.High, b.Rows))
			}
		}
		h.size = uint32(len(p.page) - start)
		take[heading](new(p.page[start:]), 1)[0] = h
	}
	return p.page
}

// packEmpty adds the mask of the empty rows, and reports whether there are any.
func (p *packer) packEmpty(v *vector.Vector, rows vector.Rows) bool {
	if !v.Empty.Any() {
		return false
	}
	var flags vector.Flags
	for i, row := range rows {
		flags.Set(uint16(i), v.Empty.Has(int(row)))
	}
	empty := flags.Mask()
	if empty.Any() {
		extend[vector.Mask](&p.page, 1)[0] = empty
	}
	return empty.Any()
}

type integer interface {
	int64 | int32 | uint32
}

// gather lists some rows of an array.
func gather[T integer](into *[vector.Size]int64, from *[vector.Size]T, rows vector.Rows) []int64 {
	if numbers, ok := any(from).(*[vector.Size]int64); ok && rows.Dense() {
		return numbers[:len(rows)]
	}
	values := into[:len(rows)]
	for i, row := range rows {
		values[i] = int64(from[row%vector.Size])
	}
	return values
}

func (p *packer) packRun(values []int64) {
	least, greatest := values[0], values[0]
	for _, n := range values {
		least, greatest = min(least, n), max(greatest, n)
	}
	width := (bits.Len64(uint64(greatest-least)) + 7) / 8
	extend[runHeading](&p.page, 1)[0] = runHeading{least, int64(width)}
	if width == 0 {
		return
	}
	// Each value is stored as a whole word, whose end the next overwrites. The last ends in the page's slack.
	to := raw.Of(extend[byte](&p.page, width*len(values)))
	for i, n := range values {
		binary.LittleEndian.PutUint64(to.Word(uint32(i * width))[:], uint64(n-least))
	}
}

func (p *packer) packText(v *vector.Vector, rows vector.Rows) {
	if 0 < v.Fixed && v.Fixed <= 8 && !v.Empty.Any() {
		p.packShortTexts(v, rows)
		return
	}
	lengths := gather(&p.gathered, v.Len, rows)
	p.packRun(lengths)
	var size int64
	for _, length := range lengths {
		size += length
	}
	at := len(p.page)
	extend[byte](&p.page, int(size))
	text := p.page[at:cap(p.page)]
	for i, row := range rows {
		vector.CopyText(text, v.Data[v.Start[row%vector.Size]:][:lengths[i]])
		text = text[lengths[i]:]
	}
}

// packShortTexts is packText for rows of one length, a word at most.
func (p *packer) packShortTexts(v *vector.Vector, rows vector.Rows) {
	extend[runHeading](&p.page, 1)[0] = runHeading{least: int64(v.Fixed)}
	from, to, length := raw.Of(v.Data), raw.Of(extend[byte](&p.page, v.Fixed*len(rows))), v.Fixed
	for i, row := range rows {
		*to.Word(uint32(i * length)) = *from.Word(v.Start[row%vector.Size])
	}
}

// unpack reads the first column of a page into a vector, unless that is nil, and returns the other columns.
func unpack(v *vector.Vector, page []byte, rows int) (rest []byte) {
	column := page
	h := take[heading](&column, 1)[0]
	if v == nil {
		return page[h.size:]
	}
	v.Reset()
	if h.hasEmpty {
		v.Empty = take[vector.Mask](&column, 1)[0]
	}
	switch {
	case v.Dictionary != nil:
		unpackRun(v.Code[:rows], &column)
	case v.Len != nil:
		unpackText(v, column, rows)
	default:
		unpackRun(v.Low[:rows], &column)
		if h.wide {
			v.Widen()
			unpackRun(v.High[:rows], &column)
		}
	}
	return page[h.size:]
}

// unpackRun takes a run off the front of a page, and reports whether its values are all alike.
func unpackRun[T integer](values []T, page *[]byte) (alike bool) {
	h := take[runHeading](page, 1)[0]
	from, mask := raw.Of(*page), raw.FirstBytes(int(h.width))
	for i := range values {
		values[i] = T(int64(from.Little(uint32(i)*uint32(h.width))&mask) + h.least)
	}
	*page = (*page)[padded[byte](int(h.width)*len(values)):]
	return h.width == 0
}

func unpackText(v *vector.Vector, column []byte, rows int) {
	v.Fixed = 0
	if unpackRun(v.Len[:rows], &column) {
		v.Fixed = int(v.Len[0])
	}
	var end uint32
	for i, length := range v.Len[:rows] {
		v.Start[i] = end
		end += length
	}
	v.Data = column[:end+vector.Slack]
}
