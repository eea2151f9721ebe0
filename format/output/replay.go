package output

import (
	"bytes"
	"encoding/binary"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// A line that waits for its file is its level, and then for each column a
// uvarint and that many bytes less one: none if it is empty, text without its
// padding, or a number as 8 or 16 bytes. Equal values have equal bytes.

func appendLine(dst []byte, columns []Column, vectors []*vector.Vector, row int) []byte {
	for i, v := range vectors {
		switch c := &columns[i]; {
		case v.Empty.Has(row):
			dst = append(dst, 0)
		case c.Spanned():
			text := v.Bytes(row)
			if c.Kind == value.KindText {
				text = value.Trim(text, c.Charset.Blank())
			}
			dst = append(binary.AppendUvarint(dst, uint64(len(text)+1)), text...)
		default:
			n := v.Int(row)
			if _, narrow := n.Int64(); narrow {
				dst = binary.LittleEndian.AppendUint64(append(dst, 8+1), n.Low)
			} else {
				dst = binary.LittleEndian.AppendUint64(append(dst, 16+1), n.Low)
				dst = binary.LittleEndian.AppendUint64(dst, uint64(n.High))
			}
		}
	}
	return dst
}

// replay turns such lines back into batches for one file.
type replay struct {
	spec   *Spec
	to     vector.Writer
	totals TotalWriter // nil if the format shows none
	batch  vector.Batch
	levels Levels
	count  int
	// cells are the columns of the line in hand, and keys those of the row before.
	cells, keys [][]byte
}

func newReplay(spec *Spec, to vector.Writer) *replay {
	r := &replay{spec: spec, to: to, cells: make([][]byte, len(spec.Columns)), keys: make([][]byte, len(spec.Keys))}
	r.totals, _ = to.(TotalWriter)
	r.batch.Shared = new([vector.Size]uint8)
	for _, c := range spec.Columns {
		r.batch.Columns = append(r.batch.Columns, vector.New(vector.Column{Type: c.Type}))
	}
	return r
}

func (r *replay) add(frames []byte) error {
	for len(frames) > 0 {
		var line []byte
		line, frames = cutFrame(frames)
		level := line[frameWord]
		if level != Row && r.totals == nil {
			continue
		}
		r.read(line[frameWord+1:])
		r.levels[r.count], r.batch.Shared[r.count] = level, level
		if level == Row {
			r.batch.Shared[r.count] = r.share()
		}
		if r.count++; r.count == vector.Size {
			if err := r.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *replay) read(line []byte) {
	for i, v := range r.batch.Columns {
		size, start := binary.Uvarint(line)
		end := start + max(int(size), 1) - 1
		stored := line[start:end]
		r.cells[i], line = line[:end], line[end:]
		if size == 0 {
			v.Empty.Set(r.count)
		}
		switch {
		case v.Start != nil:
			v.SetBytes(r.count, stored)
		case len(stored) == 0:
			v.SetInt(r.count, value.Int128{})
		case len(stored) == 8:
			v.SetInt(r.count, value.Int(int64(binary.LittleEndian.Uint64(stored))))
		default:
			v.SetInt(r.count, value.Int128{Low: binary.LittleEndian.Uint64(stored), High: int64(binary.LittleEndian.Uint64(stored[8:]))})
		}
	}
}

// share counts the leading keys that the row in hand has in common with the one before it in this file.
func (r *replay) share() (shared uint8) {
	for k, column := range r.spec.Keys {
		if int(shared) == k && bytes.Equal(r.keys[k], r.cells[column]) {
			shared++
		} else {
			r.keys[k] = append(r.keys[k][:0], r.cells[column]...)
		}
	}
	return shared
}

func (r *replay) flush() (err error) {
	if r.count == 0 {
		return nil
	}
	r.batch.Rows, r.count = vector.FirstRows(r.count), 0
	if r.totals != nil {
		err = r.totals.WriteLines(&r.batch, &r.levels)
	} else {
		err = r.to.Write(&r.batch)
	}
	for _, v := range r.batch.Columns {
		v.Reset()
	}
	return err
}
