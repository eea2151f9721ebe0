package sortphase

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/onepass/onepass/internal/raw"
)

// Writer adds rows to a sorter, for one thread.
type Writer struct {
	// Unit is the unit of the rows being written. One writer writes all of a unit.
	Unit uint32

	sorter  *Sorter
	open    *slab
	written int64 // bytes, in sealed slabs
	rows    int64

	// These are from the last Reserve.
	reserved        []byte
	at, keys, tails []uint32

	// oversized is set if the open slab was made for one large batch, and exceeds this writer's
	// share of memory. Commit then seals the slab so that it can spill.
	oversized bool
}

// Writer returns a writer. Any thread may call it.
func (s *Sorter) Writer() *Writer {
	w := &Writer{sorter: s}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.writers = append(s.writers, w)
	s.pool.writers++
	return w
}

// largestBatch keeps the offsets in any slab well within 32 bits.
const largestBatch = 1 << 30

var errBatchSize = errors.New("the rows to be sorted are too long: a batch of them passes 1 GB")

// Reserve makes room for len(at) rows, and sets at to their offsets in data. keys gives each key's length beyond
// Layout.Key, and tails gives each tail's length; nil stands for zeros. The three slices must not change until
// Commit. The caller may overwrite the sorter's own fields in the rows, and up to Slack bytes after the rows.
func (w *Writer) Reserve(at, keys, tails []uint32) (data []byte, err error) {
	w.at, w.keys, w.tails = at, keys, tails
	size := w.placeRows()
	if size >= largestBatch {
		return nil, errBatchSize
	}
	if w.open == nil || w.open.room() < int(size) {
		if err := w.openSlab(int(size)); err != nil {
			return nil, err
		}
	}
	w.reserved = w.open.rows[len(w.open.rows):][:size]
	return w.reserved, nil
}

// placeRows fills at, and returns the size of all the rows.
func (w *Writer) placeRows() (size int64) {
	at, keys, tails, stride := w.at, w.keys, w.tails, w.sorter.fixed.stride
	if keys == nil && tails == nil {
		return int64(fillStarts(at, 0, stride))
	}
	for i := range at {
		at[i] = uint32(size)
		size += int64(stride)
		if keys != nil {
			size += int64(keys[i])
		}
		if tails != nil && tails[i] != 0 {
			size += lengthSize + int64(tails[i])
		}
	}
	return size
}

// Commit adds the rows of the last Reserve.
func (w *Writer) Commit() {
	s := w.sorter
	if len(w.reserved) == len(w.at)*s.fixed.stride && !s.layout.VariableKey {
		w.finishFixed()
	} else {
		s.ragged.Store(true)
		w.finishRagged()
	}
	w.open.rows = w.open.rows[:len(w.open.rows)+len(w.reserved)]
	w.rows += int64(len(w.at))
	w.reserved, w.at, w.keys, w.tails = nil, nil, nil, nil
	if w.oversized {
		s.pool.mu.Lock()
		defer s.pool.mu.Unlock()
		w.seal()
	}
}

// finishFixed fills in the sorter's own fields (see Layout) in rows that have fixed keys and no tails.
func (w *Writer) finishFixed() {
	shape, data, at := &w.sorter.fixed, w.reserved, w.at
	if shape.Tails {
		for _, start := range at {
			data[start] = 0
		}
	}
	if shape.Stable {
		var unit [unitSize]byte
		binary.BigEndian.PutUint32(unit[:], w.Unit)
		units := raw.Of(data).From(shape.stride - unitSize)
		for _, start := range at {
			*units.Half(start) = unit
		}
	}
}

// finishRagged does the same for any rows.
func (w *Writer) finishRagged() {
	shape, keys, tails := &w.sorter.fixed, w.keys, w.tails
	flag := shape.ValuesAt() - 1
	for i, start := range w.at {
		row, keySize := w.reserved[start:], shape.keySize
		if keys != nil {
			keySize += int(keys[i])
		}
		if shape.VariableKey {
			binary.LittleEndian.PutUint32(row, uint32(keySize))
		}
		if shape.Stable {
			binary.BigEndian.PutUint32(row[shape.keyAt+keySize-unitSize:], w.Unit)
		}
		if tails != nil && tails[i] != 0 {
			row[flag] = 1
			binary.LittleEndian.PutUint32(row[shape.keyAt+keySize:], tails[i])
		} else if shape.Tails {
			row[flag] = 0
		}
	}
}

// openSlab seals the open slab and opens a new one with room for at least need bytes. Slab
// sizes double, so that a small view takes little memory. Open slabs cannot spill, so all
// writers together keep theirs to a quarter of the limit.
func (w *Writer) openSlab(need int) (err error) {
	if err := context.Cause(w.sorter.ctx); err != nil {
		return err
	}
	p := w.sorter.pool
	p.mu.Lock()
	w.seal()
	share := p.limit / 4 / int64(p.writers)
	p.mu.Unlock()
	w.oversized = int64(need) > share
	room := max(need, int(min(w.written, share, p.slabRoom())))
	// If nothing is left to spill, the slab is allocated over the limit.
	if _, err := p.makeRoom(int64(p.slabBytes(room))); err != nil {
		return err
	}
	w.open, err = p.allocSlab(room)
	return err
}

// seal hands the open slab to the sorter, which may then spill it. The caller holds the pool's lock.
func (w *Writer) seal() {
	if s := w.sorter; w.open != nil {
		s.sealed = append(s.sealed, w.open)
		s.sealedBytes += int64(cap(w.open.rows))
		w.written += int64(len(w.open.rows))
		w.open = nil
	}
}
