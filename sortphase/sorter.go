// Package sortphase sorts rows of bytes by their keys, on all threads, within a
// limit on memory that all of a run's sorters share.
//
// A run has one Pool, and a Sorter for each stream. Every thread that writes has
// a Writer: it calls Reserve, fills in its rows as the Layout says, and calls Commit.
// When all have finished, Drain hands the rows to a Reader on each thread.
//
// Writers append rows to slabs. When the rows are wanted, or memory is full,
// splitters drawn from a sample cut the keys into buckets, and each slab is
// rearranged bucket by bucket into a run. A run that must leave memory is
// written as checksummed frames, compressed where that halves them. Draining
// gathers a few buckets from every run into a part that fits the cache, sorts
// it and hands it on. Parts do not overlap, so they are independent and no
// single merge holds the threads up. A bucket too large for one part is split
// again with splitters of its own, through as many levels as it takes.
//
// Keys compare as bytes, and none may be a proper prefix of another. Rows of one
// unit with equal keys keep their order of arrival.
package sortphase

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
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

// shape returns that of all the rows committed so far.
func (s *Sorter) shape() *shape { return new(s.layout.shape(s.ragged.Load())) }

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
	buckets := p.spillBuckets(size)
	p.mu.Unlock()

	w, shape := p.borrow(), s.shape()
	// No slab is given back before there are splitters, so the first spill may sample them all.
	s.choose.Do(func() {
		s.top.splitters = p.splittersOf(w, shape, all, buckets)
	})
	err := s.top.spill(s.ctx, w, shape, piecesOf(all[:n]), run)
	p.restore(w)

	p.mu.Lock()
	s.err = cmp.Or(s.err, err)
	p.spilling--
	s.spills.Done()
	p.spilled.Broadcast()
	return err
}
