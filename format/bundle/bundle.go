// Package bundle keeps the lines of an output as bytes, for one that cannot be written
// until it has seen them all, and replays them later as batches.
package bundle

import (
	"encoding/binary"
	"slices"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// A bundle is some lines of one batch that wait for their file. It has their
// number in two bytes, and their levels. Each column follows: a byte of flags; if
// any line is empty, a byte for each; and then the low and any high halves of the
// numbers, or the lengths and the bytes of the text.
const (
	someEmpty = 1 << iota
	wideNumbers
)

var le = binary.LittleEndian

// Append appends some lines of a batch as a bundle, in a frame.
func Append(dst []byte, columns []output.Column, vectors []*vector.Vector, rows vector.Rows, levels *output.Levels) []byte {
	start := len(dst)
	dst = le.AppendUint16(OpenFrame(dst), uint16(len(rows)))
	for _, row := range rows {
		dst = append(dst, output.LevelOf(levels, row))
	}
	for i, v := range vectors {
		dst = appendColumn(dst, &columns[i], v, rows)
	}
	CloseFrame(dst[start:])
	return dst
}

func appendColumn(dst []byte, c *output.Column, v *vector.Vector, rows vector.Rows) []byte {
	flags := len(dst)
	dst = append(dst, 0)
	anyEmpty := v.Empty.Any()
	if anyEmpty {
		dst[flags] |= someEmpty
		for _, row := range rows {
			dst = append(dst, raw.One[byte](v.Empty.Has(int(row))))
		}
	}
	if c.Spanned() {
		return appendTexts(dst, c, v, rows, anyEmpty)
	}
	dst = appendHalves(dst, v.Low, rows)
	if v.Form == vector.Wide {
		dst[flags] |= wideNumbers
		dst = appendHalves(dst, v.High, rows)
	}
	return dst
}

func appendHalves(dst []byte, halves *[vector.Size]int64, rows vector.Rows) []byte {
	start := len(dst)
	dst = slices.Grow(dst, 8*len(rows))[:start+8*len(rows)]
	for i, row := range rows {
		le.PutUint64(dst[start+8*i:], uint64(halves[row%vector.Size]))
	}
	return dst
}

func appendTexts(dst []byte, c *output.Column, v *vector.Vector, rows vector.Rows, anyEmpty bool) []byte {
	lengths := len(dst)
	dst = append(dst, make([]byte, 4*len(rows))...)
	for i, row := range rows {
		if anyEmpty && v.Empty.Has(int(row)) {
			continue
		}
		text := v.Bytes(int(row))
		if len(text) <= vector.Slack && cap(dst)-len(dst) >= vector.Slack {
			vector.CopyBlock(dst[len(dst):], text)
			dst = dst[:len(dst)+len(text)]
		} else {
			text = significant(c, text)
			dst = append(dst, text...)
		}
		le.PutUint32(dst[lengths+4*i:], uint32(len(text)))
	}
	return dst
}

// significant drops the blanks that count for nothing.
func significant(c *output.Column, text []byte) []byte {
	if c.Kind != value.KindText {
		return text
	}
	return value.Trim(text, c.Charset.Blank())
}

// readColumn fills n rows of v from first on, and returns the rest of the bundle.
func readColumn(v *vector.Vector, first, n int, data []byte) []byte {
	flags := data[0]
	data = data[1:]
	if flags&someEmpty != 0 {
		for i, empty := range data[:n] {
			if empty != 0 {
				v.Empty.Set(first + i)
			}
		}
		data = data[n:]
	}
	if v.Start != nil {
		starts, lengths, total := v.Start[first:][:n], v.Len[first:][:n], uint32(0)
		at := uint32(v.Reserve(0))
		for i := range lengths {
			length := le.Uint32(data[4*i:])
			starts[i], lengths[i] = at+total, length
			total += length
		}
		v.Reserve(int(total))
		data = data[4*n:]
		copy(v.Data[at:][:total], data)
		return data[total:]
	}
	if flags&wideNumbers != 0 {
		for i := range n {
			v.SetInt(first+i, value.Int128{Low: le.Uint64(data[8*i:]), High: int64(le.Uint64(data[8*(n+i):]))})
		}
		return data[16*n:]
	}
	for i := range v.Low[first:][:n] {
		v.Low[first+i] = int64(le.Uint64(data[8*i:]))
	}
	v.Extend(vector.FirstRows(first + n)[first:])
	return data[8*n:]
}

// AppendIdentity appends bytes that are the same for equal values, and only for those.
func AppendIdentity(dst []byte, c *output.Column, v *vector.Vector, row int) []byte {
	switch {
	case v.Empty.Has(row):
		return append(dst, 0)
	case c.Spanned():
		return append(append(dst, 1), significant(c, v.Bytes(row))...)
	}
	n := v.Int(row)
	return le.AppendUint64(le.AppendUint64(dst, n.Low), uint64(n.High))
}

// FrameWord is the size of the word that starts a frame, and gives the length of the rest.
const FrameWord = 4

// OpenFrame starts a frame, whose content is then appended.
func OpenFrame(dst []byte) []byte { return append(dst, make([]byte, FrameWord)...) }

// CloseFrame gives a frame its length.
func CloseFrame(frame []byte) { le.PutUint32(frame, uint32(len(frame)-FrameWord)) }

// CutFrame returns the first frame of data, its length word included, and the rest.
func CutFrame(data []byte) (frame, rest []byte) {
	end := FrameWord + int(le.Uint32(data))
	return data[:end], data[end:]
}
