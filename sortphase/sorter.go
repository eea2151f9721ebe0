package sortphase

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/internal/raw"
)

// Sorter collects rows from any number of writers, and is then drained once.
type Sorter struct {
	ctx    context.Context
	pool   *Pool
	layout Layout
	// even is the shape of the smallest rows.
	even shape
	// ragged is set once rows differ in size.
	ragged atomic.Bool

	// top is the first level of splitting, whose splitters are chosen once.
	top    level
	choose sync.Once
	spills sync.WaitGroup

	// The pool's lock guards the rest, as any thread that wants memory may spill any sorter.
	writers     []*Writer
	sealed      []*slab // in the order that they were filled
	sealedBytes int64
	err         error
}

// NewSorter returns a sorter, which costs next to nothing until it has rows.
// Writing fails once the context is cancelled.
func (p *Pool) NewSorter(ctx context.Context, layout Layout) *Sorter {
	s := &Sorter{ctx: ctx, pool: p, layout: layout, even: layout.shape(false), top: level{pool: p, depth: 1}}
	s.ragged.Store(layout.VariableKey)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sorters[s] = struct{}{}
	return s
}

// Rows returns the number of rows written. No writer may be at work.
func (s *Sorter) Rows() (rows int64) {
	for _, w := range s.writers {
		rows += w.rows
	}
	return rows
}

// Close drops whatever rows are left, and removes the sorter's files.
func (s *Sorter) Close() error {
	s.pool.give(s.retire()...)
	return s.top.close()
}

// retire ends the writing and spilling, and hands over the slabs that are still in memory.
func (s *Sorter) retire() []*slab {
	p := s.pool
	p.mu.Lock()
	if _, open := p.sorters[s]; open {
		delete(p.sorters, s)
		p.writers -= len(s.writers)
	}
	for _, w := range s.writers {
		w.seal()
	}
	slabs := s.sealed
	s.sealed, s.sealedBytes = nil, 0
	p.mu.Unlock()
	s.spills.Wait()
	return slabs
}

// spillOldest writes out a run. It is called with the pool locked, and unlocks it meanwhile.
func (s *Sorter) spillOldest() error {
	p, all := s.pool, s.sealed
	var size int64
	n := 0
	for ; n < len(all) && size < p.runSize; n++ {
		size += int64(cap(all[n].rows))
	}
	s.sealed, s.sealedBytes = all[n:], s.sealedBytes-size
	run := new(run)
	s.top.runs = append(s.top.runs, run)
	s.spills.Add(1)
	p.spilling++
	p.mu.Unlock()

	w, shape := p.borrow(), s.layout.shape(s.ragged.Load())
	// No slab is given back before there are splitters, so the first spill may sample them all.
	s.choose.Do(func() {
		s.top.splitters = w.sampleMemory(&shape, all, p, bucketsFor(size, frameSize, p))
	})
	err := s.top.spill(s.ctx, w, &shape, piecesOf(all[:n]), run)
	p.restore(w)

	p.mu.Lock()
	if s.err == nil {
		s.err = err
	}
	p.spilling--
	s.spills.Done()
	p.spilled.Broadcast()
	return err
}

// Writer adds rows to a sorter, for one thread.
type Writer struct {
	// Unit is the unit of the rows being written. One writer writes all of a unit.
	Unit uint32

	sorter  *Sorter
	open    *slab
	written int64 // bytes, in sealed slabs
	rows    int64

	reserved []byte
	// overShare is set if the open slab was made for one batch, and is too large to stay open.
	overShare bool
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

var errBatchSize = errors.New("the rows to be sorted are too long: a batch of them passes 1 GB")

// Reserve makes room for len(at) rows, and sets at to where they start in data.
// Keys gives each key's length beyond Layout.Key, and tails each tail's length;
// nil stands for zeros. The caller may spoil the sorter's own parts of the rows,
// and Slack beyond them.
func (w *Writer) Reserve(at, keys, tails []uint32) (data []byte, err error) {
	stride, size := w.sorter.even.stride, int64(0)
	if keys == nil && tails == nil {
		size = int64(fillStarts(at, 0, stride))
	} else {
		for i := range at {
			at[i] = uint32(size)
			if size += int64(stride); keys != nil {
				size += int64(keys[i])
			}
			if tails != nil && tails[i] != 0 {
				size += lengthSize + int64(tails[i])
			}
		}
	}
	if size > math.MaxInt32/2 {
		return nil, errBatchSize
	}
	if w.open == nil || w.open.room() < int(size) {
		if err := w.renew(int(size)); err != nil {
			return nil, err
		}
	}
	w.reserved = w.open.rows[len(w.open.rows):][:size]
	return w.reserved, nil
}

// Commit adds the rows of the last Reserve, which had the same arguments.
func (w *Writer) Commit(at, keys, tails []uint32) {
	if s := w.sorter; len(w.reserved) == len(at)*s.even.stride && !s.layout.VariableKey {
		w.frameEven(&s.even, at)
	} else {
		s.ragged.Store(true)
		w.frameRagged(&s.even, at, keys, tails)
	}
	w.open.rows, w.reserved = w.open.rows[:len(w.open.rows)+len(w.reserved)], nil
	w.rows += int64(len(at))
	if w.overShare {
		w.sorter.pool.mu.Lock()
		defer w.sorter.pool.mu.Unlock()
		w.seal()
	}
}

// frameEven fills in the sorter's own parts of rows that have fixed keys and no tails.
func (w *Writer) frameEven(shape *shape, at []uint32) {
	data := w.reserved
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

// frameRagged does the same for any rows.
func (w *Writer) frameRagged(shape *shape, at, keys, tails []uint32) {
	flag := shape.ValuesAt() - 1
	for i, start := range at {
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

// renew opens a slab with at least that much room. Slabs double, so that a small
// view takes little; open ones cannot spill, so they share a quarter of the memory.
func (w *Writer) renew(need int) (err error) {
	if err := context.Cause(w.sorter.ctx); err != nil {
		return err
	}
	p := w.sorter.pool
	p.mu.Lock()
	w.seal()
	share := p.limit / 4 / int64(p.writers)
	p.mu.Unlock()
	w.overShare = int64(need) > share
	room := max(need, int(min(w.written, share, int64(p.slabSize-Slack))))
	if _, err := p.makeRoom(int64(p.slabBytes(room))); err != nil {
		return err
	}
	w.open, err = p.take(room)
	return err
}

// seal hands the open slab to the sorter. The pool is locked.
func (w *Writer) seal() {
	if s := w.sorter; w.open != nil {
		s.sealed = append(s.sealed, w.open)
		s.sealedBytes += int64(cap(w.open.rows))
		w.written += int64(len(w.open.rows))
		w.open = nil
	}
}

func piecesOf(slabs []*slab) []piece {
	pieces := slices.Grow([]piece(nil), len(slabs))
	for _, s := range slabs {
		pieces = append(pieces, piece{rows: s.rows, owner: s})
	}
	return pieces
}
