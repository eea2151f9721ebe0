package sortphase

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/store"
)

const (
	// largestSlab gives each bucket a few kilobytes of a run, which is enough to copy at full speed.
	largestSlab = 2 * hugepage.Size
	// cachedPart is the size of part that sorts fastest.
	cachedPart = 256 << 10
	// largestPart bounds how long one thread can keep the others waiting for its unit.
	largestPart = 32 << 20
	// largestRun bounds how long one spill can keep the others waiting for memory.
	largestRun = 1 << 30
	// These floors keep a sort going in any memory at all.
	smallestSlab, smallestPart = 2 << 10, 4 << 10
)

// Pool is the memory, threads and temporary files that the sorters of a pass share.
//
// Three quarters of the memory hold rows, and the rest is for the threads' workspaces. The
// pool accepts a batch whole even if the batch exceeds the limit.
type Pool struct {
	scratch store.Scratch
	threads int
	// helpers is a semaphore that limits the working threads, apart from the callers of Drain.
	helpers chan struct{}

	limit     int64 // the most bytes that slabs should take
	slabSize  int
	partSize  int64 // the usual size of a part
	partLimit int64 // a larger bucket is split
	runSize   int64 // the bytes that one thread spills at once

	mu         sync.Mutex
	spilled    sync.Cond            // a spill has ended
	spilling   int                  // spills under way
	used       int64                // bytes in slabs that are not free
	writers    int                  // the number of writers of all open sorters
	free       []*slab              // unused slabs of slabSize bytes
	sorters    map[*Sorter]struct{} // the sorters that may still spill
	workspaces []*workspace         // idle
	stats      Stats
}

// Stats counts the work of a pool's sorters.
type Stats struct {
	// Rows is the rows of the sorters that have been drained.
	Rows int64
	// Spills is the runs written to temporary files, and SpilledBytes their size there.
	Spills, SpilledBytes int64
	// Levels is the most times that any rows were split into buckets.
	Levels int
	// PeakMemory is the most bytes that slabs have taken at once.
	PeakMemory int64
}

// NewPool returns a pool, which takes memory only as rows arrive.
func NewPool(memory int64, threads int, scratch store.Scratch) *Pool {
	threads = max(threads, 1)
	p := &Pool{
		scratch: scratch,
		threads: threads,
		helpers: make(chan struct{}, threads-1),
		limit:   memory / 4 * 3,
		sorters: map[*Sorter]struct{}{},
	}
	p.spilled.L = &p.mu

	// A part may take an eighth of one thread's share of memory. A run may take a third, which is about eight slabs.
	share := memory / int64(threads)
	p.slabSize = int(min(max(share/24, smallestSlab), largestSlab))
	if p.slabSize > hugepage.Size {
		p.slabSize -= p.slabSize % hugepage.Size
	}
	p.partLimit = min(max(share/8, smallestPart), largestPart)
	p.partSize = min(p.partLimit/4, cachedPart)
	p.runSize = min(max(share/3, 2*int64(p.slabSize)), largestRun)
	return p
}

// Stats returns the counts so far.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

// Close closes every sorter and frees the memory. No sorter may still be in use.
func (p *Pool) Close() (err error) {
	for s := range p.sorters {
		err = errors.Join(err, s.Close())
	}
	for _, s := range p.free {
		s.unmap()
	}
	p.free, p.workspaces = nil, nil
	return err
}

// getWorkspace returns an idle workspace, which the caller hands back to putWorkspace.
func (p *Pool) getWorkspace() *workspace {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.workspaces) == 0 {
		return new(workspace)
	}
	return pop(&p.workspaces)
}

func (p *Pool) putWorkspace(w *workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.workspaces = append(p.workspaces, w)
}

// pop removes and returns the last item of a list that is not empty.
func pop[T any](list *[]T) T {
	last := len(*list) - 1
	item := (*list)[last]
	*list = slices.Delete(*list, last, last+1)
	return item
}

// forEach starts tasks 0 to n-1 in order. The calling thread works as thread 0, and the
// pool's other threads join as they come free. After a failure no more tasks start.
func (p *Pool) forEach(ctx context.Context, n int, do func(w *workspace, thread, task int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func(thread int) {
		w := p.getWorkspace()
		defer p.putWorkspace(w)
		for failure.Load() == nil {
			err := context.Cause(ctx)
			if err == nil {
				task := int(next.Add(1) - 1)
				if task >= n {
					return
				}
				err = do(w, thread, task)
			}
			if err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		}
	}
	var helpers sync.WaitGroup
	done := make(chan struct{})
	for thread := 1; thread < min(p.threads, n); thread++ {
		helpers.Go(func() {
			select {
			case p.helpers <- struct{}{}:
				work(thread)
				<-p.helpers
			case <-done:
			}
		})
	}
	work(0)
	close(done)
	helpers.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}
