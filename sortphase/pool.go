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
	// largestSlab leaves each bucket a few kilobytes of a run, enough to stream.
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

// Pool is the memory, threads and temporary files that the sorters of a run share.
//
// Three quarters of its memory hold rows, and the rest is for threads to work
// in. It takes a batch whole, however small it is itself.
type Pool struct {
	scratch store.Scratch
	threads int
	// helpers holds a token for each thread at work besides the callers of Drain.
	helpers chan struct{}

	limit     int64 // on slabs
	slabSize  int
	partSize  int64 // what parts aim at
	partLimit int64 // what they must not pass
	runSize   int64 // what one thread spills at once

	mu         sync.Mutex
	spilled    sync.Cond            // a spill has ended
	spilling   int                  // spills under way
	used       int64                // by slabs that are not free
	writers    int                  // of all sorters
	free       []*slab              // of slabSize
	sorters    map[*Sorter]struct{} // those that may still spill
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
	// PeakMemory is the most that rows have taken.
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

	// Of a thread's share, a part may take an eighth, and a run a third: about eight slabs.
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

// Close closes every sorter, and gives back the memory. None may still be in use.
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

// borrow returns a workspace, to be handed to restore.
func (p *Pool) borrow() *workspace {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.workspaces) == 0 {
		return new(workspace)
	}
	return pop(&p.workspaces)
}

func (p *Pool) restore(w *workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.workspaces = append(p.workspaces, w)
}

// pop takes the last item from a list that has one.
func pop[T any](list *[]T) T {
	last := len(*list) - 1
	item := (*list)[last]
	*list = slices.Delete(*list, last, last+1)
	return item
}

// each starts tasks 0 to n-1 in order, on the caller's thread, which is number
// 0, and on whichever of the pool's threads come free. After a failure it starts no more.
func (p *Pool) each(ctx context.Context, n int, do func(w *workspace, thread, task int) error) error {
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func(thread int) {
		w := p.borrow()
		defer p.restore(w)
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
