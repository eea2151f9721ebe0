// Package sortphase sorts rows of bytes by their keys. It is a parallel sample sort that
// spills to temporary files when the rows do not fit in memory.
//
// A pass has one Pool, which holds the memory limit and the threads, and a Sorter for each stream of rows.
// Each writing thread has its own Writer: the thread calls Reserve, fills in its rows as the Layout says,
// and calls Commit. When all writers have finished, Drain hands the sorted rows to a Reader on each thread.
//
// The sort takes these steps:
//
//  1. Writers append rows to blocks of memory called slabs (writer.go, slab.go).
//  2. When memory is full, or at Drain, a sample of the rows gives the splitters. These are keys that cut the
//     key range into buckets (sample.go, splitters.go, finder.go).
//  3. A counting sort copies the rows of a slab into a run, bucket by bucket. The rows within a bucket are not
//     sorted yet (level.go).
//  4. A run that must leave memory is written as checksummed frames, which are compressed while that halves
//     them (spill.go).
//  5. Drain gathers a few adjacent buckets from every run into a part that fits the CPU cache (drain.go).
//  6. One thread sorts the part and hands it to its Reader (refine.go, quicksort.go).
//
// Parts cover separate key ranges, so the threads work independently and there is no merge. A bucket that is too
// large for one part goes through steps 2 to 6 again with splitters of its own. Each such round is a level.
//
// Keys compare as bytes, and no key may be a proper prefix of another. Rows with equal keys
// that were written in the same unit (see vector.Sink) keep their order of arrival.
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
	// fixed is the shape of rows that have the shortest key and no tail.
	fixed shape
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
	s := &Sorter{ctx: ctx, pool: p, layout: layout, fixed: layout.shape(false), top: level{pool: p, depth: 1}}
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

// shape returns a shape that suits all the rows committed so far.
func (s *Sorter) shape() *shape { return new(s.layout.shape(s.ragged.Load())) }

// Close drops whatever rows are left, and removes the sorter's files.
func (s *Sorter) Close() error {
	s.pool.freeSlabs(s.stopWriting()...)
	return s.top.close()
}

// stopWriting ends all writing and spilling, and returns the slabs that are still in memory.
func (s *Sorter) stopWriting() []*slab {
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

// spillOldest writes the oldest sealed slabs to disk as one run. The caller holds the pool's
// lock, which is released during the write.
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

	w, shape := p.getWorkspace(), s.shape()
	// No slab is freed until the splitters exist, so the first spill can safely sample all the slabs.
	s.choose.Do(func() {
		s.top.splitters = p.splittersOf(w, shape, all, buckets)
	})
	err := s.top.spill(s.ctx, w, shape, piecesOf(all[:n]), run)
	p.putWorkspace(w)

	p.mu.Lock()
	s.err = cmp.Or(s.err, err)
	p.spilling--
	s.spills.Done()
	p.spilled.Broadcast()
	return err
}
