package bundle

import (
	"bytes"
	"io"
	"slices"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
)

// Replay turns bundles back into batches for one file.
type Replay struct {
	spec   *output.Spec
	to     vector.Writer
	totals output.TotalWriter // nil if the format shows none
	batch  vector.Batch
	levels output.Levels
	// count is the lines that the batch has so far.
	count int
	// keys has the identities of the keys of the row before, and key is room for one.
	keys [][]byte
	key  []byte
}

// NewReplay returns a replay into a writer, whose unit the caller begins and ends. Total lines go only to an output.TotalWriter.
func NewReplay(spec *output.Spec, to vector.Writer) *Replay {
	r := &Replay{spec: spec, to: to, keys: make([][]byte, len(spec.Keys))}
	r.totals, _ = to.(output.TotalWriter)
	if r.totals != nil {
		r.batch.Shared = new([vector.Size]uint8)
	}
	for _, c := range spec.Columns {
		r.batch.Columns = append(r.batch.Columns, vector.New(vector.Column{Type: c.Type}))
	}
	return r
}

// Add takes the next bundles.
func (r *Replay) Add(frames []byte) error {
	for len(frames) > 0 {
		var bundle []byte
		bundle, frames = CutFrame(frames)
		n := int(le.Uint16(bundle[FrameWord:]))
		if r.count+n > vector.Size {
			if err := r.Flush(); err != nil {
				return err
			}
		}
		bundle = bundle[FrameWord+2:]
		bundle = bundle[copy(r.levels[r.count:][:n], bundle):]
		for _, v := range r.batch.Columns {
			bundle = readColumn(v, r.count, n, bundle)
		}
		r.count += n
	}
	return nil
}

// AddAll takes all the bundles that a reader has.
func (r *Replay) AddAll(bundles io.Reader) error {
	frame := make([]byte, FrameWord)
	for {
		if _, err := io.ReadFull(bundles, frame[:FrameWord]); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		length := int(le.Uint32(frame))
		frame = slices.Grow(frame[:FrameWord], length)[:FrameWord+length]
		if _, err := io.ReadFull(bundles, frame[FrameWord:]); err != nil {
			return err
		}
		if err := r.Add(frame); err != nil {
			return err
		}
	}
}

// share counts the leading keys that a row has in common with the one before it in this file.
func (r *Replay) share(row int) (shared uint8) {
	for k, column := range r.spec.Keys {
		r.key = AppendIdentity(r.key[:0], &r.spec.Columns[column], r.batch.Columns[column], row)
		if int(shared) == k && bytes.Equal(r.keys[k], r.key) {
			shared++
		} else {
			r.keys[k], r.key = r.key, r.keys[k]
		}
	}
	return shared
}

// Flush writes the lines that wait for a batch to fill.
func (r *Replay) Flush() (err error) {
	if r.count == 0 {
		return nil
	}
	r.batch.Rows = vector.FirstRows(r.count)
	r.count = 0
	if r.totals != nil {
		for row, level := range r.levels[:len(r.batch.Rows)] {
			r.batch.Shared[row] = level
			if level == output.Row {
				r.batch.Shared[row] = r.share(row)
			}
		}
		err = r.totals.WriteLines(&r.batch, &r.levels)
	} else {
		r.batch.Rows = output.WithoutTotals(r.batch.Rows, &r.levels)
		err = r.to.Write(&r.batch)
	}
	for _, v := range r.batch.Columns {
		v.Reset()
	}
	return err
}
