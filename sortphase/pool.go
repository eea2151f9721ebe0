package sortphase

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/offheap"
	"github.com/onepass/onepass/internal/store"
)

const (
	// largestSlab leaves each bucket a few kilobytes of a run, enough to stream.
	largestSlab = 2 * hugepage.Size
	// cachedPart is the size of part that sorts fastest.
	cachedPart = 256 << 10
	// largestPart bounds how long one thread can keep the others waiting for its unit.
	largestPart = 32 << 20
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
	partSize  int   // what parts aim at
	partLimit int64 // what they must not pass
	runSize   int64 // what one thread spills at once

	mu         sync.Mutex
	spilled    sync.Cond // a spill has ended
	spilling   int
	used       int64
	writers    int
	free       []*slab // of slabSize
	sorters    map[*Sorter]struct{}
	workspaces []*workspace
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
	share := memory / int64(threads)
	p := &Pool{
		scratch:   scratch,
		threads:   threads,
		helpers:   make(chan struct{}, threads-1),
		limit:     memory / 4 * 3,
		slabSize:  int(min(max(share/24, 2<<10), largestSlab)),
		partLimit: min(max(share/8, 4<<10), largestPart),
		sorters:   map[*Sorter]struct{}{},
	}
	if p.slabSize > hugepage.Size {
		p.slabSize -= p.slabSize % hugepage.Size
	}
	p.partSize = int(min(p.partLimit/4, cachedPart))
	p.runSize = min(max(share/3, 2*int64(p.slabSize)), 1<<30)
	p.spilled.L = &p.mu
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
	for _, s := range slices.Collect(maps.Keys(p.sorters)) {
		err = errors.Join(err, s.Close())
	}
	for _, s := range p.free {
		s.unmap()
	}
	p.free, p.workspaces = nil, nil
	return err
}

// slab is a block of whole rows.
type slab struct {
	// rows has at least Slack of spare capacity.
	rows  []byte
	unmap func()
}

func (s *slab) room() int { return cap(s.rows) - len(s.rows) - Slack }

// slabBytes returns the size of a slab with room for that many bytes of rows.
func (p *Pool) slabBytes(room int) int {
	size := room + Slack
	if size > p.slabSize/2 {
		return max(size, p.slabSize)
	}
	return size
}

// take returns an empty slab, whether or not there is memory for it.
func (p *Pool) take(room int) (*slab, error) {
	size := p.slabBytes(room)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used += int64(size)
	p.stats.PeakMemory = max(p.stats.PeakMemory, p.used)
	for last := len(p.free) - 1; last >= 0; last-- {
		s := p.free[last]
		if size == p.slabSize {
			p.free = p.free[:last]
			return s, nil
		}
		if p.used+int64(len(p.free)*p.slabSize) <= p.limit {
			break
		}
		s.unmap()
		p.free = p.free[:last]
	}
	if size != p.slabSize || size < hugepage.Size {
		return &slab{rows: make([]byte, 0, size), unmap: func() {}}, nil
	}
	memory, unmap, err := offheap.Map(size)
	if err != nil {
		p.used -= int64(size)
		return nil, fmt.Errorf("no memory for sorting (try a lower --memory): %w", err)
	}
	return &slab{rows: memory[:0], unmap: unmap}, nil
}

// give takes slabs back. Those of the standard size are kept, because the first touch of memory is dear.
func (p *Pool) give(slabs ...*slab) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slabs {
		p.used -= int64(cap(s.rows))
		if cap(s.rows) == p.slabSize {
			s.rows = s.rows[:0]
			p.free = append(p.free, s)
		} else {
			s.rows = nil
		}
	}
}

// makeRoom spills the sorters that hold most until size more bytes fit, and
// reports whether they do. Sorters that are being drained cannot spill.
func (p *Pool) makeRoom(size int64) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.used+size > p.limit {
		var victim *Sorter
		var most int64
		for s := range p.sorters {
			if s.sealedBytes > most {
				victim, most = s, s.sealedBytes
			}
		}
		switch {
		case p.spilling > 0 && most < p.runSize/2:
			p.spilled.Wait()
		case victim == nil:
			return false, nil
		default:
			if err := victim.spillOldest(); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// borrow returns a workspace, to be handed to restore.
func (p *Pool) borrow() *workspace {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.workspaces) - 1
	if last < 0 {
		return new(workspace)
	}
	w := p.workspaces[last]
	p.workspaces = p.workspaces[:last]
	return w
}

func (p *Pool) restore(w *workspace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.workspaces = append(p.workspaces, w)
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
