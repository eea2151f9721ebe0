package output

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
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

func appendBundle(dst []byte, columns []Column, vectors []*vector.Vector, rows vector.Rows, levels *Levels) []byte {
	dst = le.AppendUint16(dst, uint16(len(rows)))
	for _, row := range rows {
		dst = append(dst, LevelOf(levels, row))
	}
	for i, v := range vectors {
		flags := len(dst)
		if dst = append(dst, 0); v.Empty.Any() {
			dst[flags] = someEmpty
			for _, row := range rows {
				if dst = append(dst, 0); v.Empty.Has(int(row)) {
					dst[len(dst)-1] = 1
				}
			}
		}
		if columns[i].Spanned() {
			dst = appendTexts(dst, &columns[i], v, rows, dst[flags] == someEmpty)
		} else if dst = appendHalves(dst, v.Low, rows); v.Form == vector.Wide {
			dst[flags] |= wideNumbers
			dst = appendHalves(dst, v.High, rows)
		}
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

func appendTexts(dst []byte, c *Column, v *vector.Vector, rows vector.Rows, anyEmpty bool) []byte {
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
			text = c.significant(text)
			dst = append(dst, text...)
		}
		le.PutUint32(dst[lengths+4*i:], uint32(len(text)))
	}
	return dst
}

func (c *Column) significant(text []byte) []byte {
	if c.Kind != value.KindText {
		return text
	}
	return value.Trim(text, c.Charset.Blank())
}

// appendKey appends bytes that are the same for equal values, and only for those.
func appendKey(dst []byte, c *Column, v *vector.Vector, row int) []byte {
	switch {
	case v.Empty.Has(row):
		return append(dst, 0)
	case c.Spanned():
		return append(append(dst, 1), c.significant(v.Bytes(row))...)
	}
	n := v.Int(row)
	return le.AppendUint64(le.AppendUint64(dst, n.Low), uint64(n.High))
}

// replay turns bundles back into batches for one file.
type replay struct {
	spec   *Spec
	to     vector.Writer
	totals TotalWriter // nil if the format shows none
	batch  vector.Batch
	levels Levels
	count  int
	// keys are those of the row before.
	keys [][]byte
	key  []byte
}

func newReplay(spec *Spec, to vector.Writer) *replay {
	r := &replay{spec: spec, to: to, keys: make([][]byte, len(spec.Keys))}
	if r.totals, _ = to.(TotalWriter); r.totals != nil {
		r.batch.Shared = new([vector.Size]uint8)
	}
	for _, c := range spec.Columns {
		r.batch.Columns = append(r.batch.Columns, vector.New(vector.Column{Type: c.Type}))
	}
	return r
}

func (r *replay) add(frames []byte) error {
	for len(frames) > 0 {
		var bundle []byte
		bundle, frames = cutFrame(frames)
		n := int(le.Uint16(bundle[frameWord:]))
		if r.count+n > vector.Size {
			if err := r.flush(); err != nil {
				return err
			}
		}
		bundle = bundle[frameWord+2:]
		bundle = bundle[copy(r.levels[r.count:][:n], bundle):]
		for _, v := range r.batch.Columns {
			bundle = readColumn(v, r.count, n, bundle)
		}
		r.count += n
	}
	return nil
}

// readColumn fills n rows of v from first on, and returns the rest of the bundle.
func readColumn(v *vector.Vector, first, n int, data []byte) []byte {
	flags := data[0]
	if data = data[1:]; flags&someEmpty != 0 {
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
			starts[i], lengths[i], total = at+total, length, total+length
		}
		v.Reserve(int(total))
		return data[4*n+copy(v.Data[at:][:total], data[4*n:]):]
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
	for row := first; v.Form == vector.Wide && row < first+n; row++ {
		v.High[row] = v.Low[row] >> 63
	}
	return data[8*n:]
}

// share counts the leading keys that a row has in common with the one before it in this file.
func (r *replay) share(row int) (shared uint8) {
	for k, column := range r.spec.Keys {
		r.key = appendKey(r.key[:0], &r.spec.Columns[column], r.batch.Columns[column], row)
		if int(shared) == k && bytes.Equal(r.keys[k], r.key) {
			shared++
		} else {
			r.keys[k], r.key = r.key, r.keys[k]
		}
	}
	return shared
}

func (r *replay) flush() (err error) {
	if r.count == 0 {
		return nil
	}
	if r.batch.Rows, r.count = vector.FirstRows(r.count), 0; r.totals != nil {
		for row, level := range r.levels[:len(r.batch.Rows)] {
			if r.batch.Shared[row] = level; level == Row {
				r.batch.Shared[row] = r.share(row)
			}
		}
		err = r.totals.WriteLines(&r.batch, &r.levels)
	} else {
		r.batch.Rows = withoutTotals(r.batch.Rows, &r.levels)
		err = r.to.Write(&r.batch)
	}
	for _, v := range r.batch.Columns {
		v.Reset()
	}
	return err
}
