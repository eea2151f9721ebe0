package sortphase

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/store"
)

// run is rows arranged bucket by bucket, each bucket in order of arrival.
type run struct {
	// Bucket b lies from bounds[b] to bounds[b+1]: in the slab's bytes, or else in the frames.
	bounds []uint32
	slab   *slab
	file   store.Temp
	frames []frame
}

// level is rows that one set of splitters has divided.
type level struct {
	pool      *Pool
	depth     int
	splitters *splitters
	// runs are in order of arrival.
	runs []*run

	mu    sync.Mutex
	files []*spillFile
	idle  []*spillFile // those that no thread is writing
}

// pieces appends the rows of the buckets from first up to end.
func (l *level) pieces(to []piece, first, end int) []piece {
	for _, r := range l.runs {
		from, until := r.bounds[first], r.bounds[end]
		if r.slab == nil {
			for i := from; i < until; i++ {
				to = append(to, piece{file: r.file, frame: &r.frames[i]})
			}
		} else if from < until {
			to = append(to, piece{rows: r.slab.rows[from:until]})
		}
	}
	return to
}

// sizes returns the bytes in each bucket.
func (l *level) sizes() []int64 {
	sizes := make([]int64, l.splitters.buckets())
	for _, r := range l.runs {
		for b := range sizes {
			if r.slab != nil {
				sizes[b] += int64(r.bounds[b+1] - r.bounds[b])
				continue
			}
			for _, f := range r.frames[r.bounds[b]:r.bounds[b+1]] {
				sizes[b] += int64(f.size)
			}
		}
	}
	return sizes
}

// release gives back the slabs that pieces still own.
func (l *level) release(pieces []piece) {
	for i := range pieces {
		if p := &pieces[i]; p.owner != nil {
			l.pool.give(p.owner)
			*p = piece{}
		}
	}
}

// keep adds pieces to the level as runs in memory.
func (l *level) keep(ctx context.Context, shape *shape, pieces []piece) error {
	defer l.release(pieces)
	groups := groupBySize(pieces, min(l.pool.slabRoom(), sizeOf(pieces)/int64(l.pool.threads)))
	first := len(l.runs)
	l.runs = append(l.runs, make([]*run, len(groups))...)
	return l.pool.each(ctx, len(groups), func(w *workspace, _, i int) (err error) {
		l.runs[first+i], err = l.arrange(w, shape, groups[i])
		return err
	})
}

// send gives a new level its pieces, as runs on disk.
func (l *level) send(ctx context.Context, shape *shape, pieces []piece) error {
	groups := groupBySize(pieces, l.pool.runSize)
	l.runs = make([]*run, len(groups))
	return l.pool.each(ctx, len(groups), func(w *workspace, _, i int) error {
		l.runs[i] = new(run)
		return l.spill(ctx, w, shape, groups[i], l.runs[i])
	})
}

// spill writes pieces out as one run.
func (l *level) spill(ctx context.Context, w *workspace, shape *shape, pieces []piece, to *run) error {
	defer l.release(pieces)
	var arranged []*run
	defer func() { l.drop(arranged) }()
	for _, group := range groupBySize(pieces, l.pool.slabRoom()) {
		r, err := l.arrange(w, shape, group)
		if err != nil {
			return err
		}
		arranged = append(arranged, r)
	}
	return l.write(ctx, w, shape, arranged, to)
}

// evict moves the level's runs from memory to disk. They follow all that are there already.
func (l *level) evict(ctx context.Context, shape *shape) error {
	first := len(l.runs)
	for first > 0 && l.runs[first-1].slab != nil {
		first--
	}
	held := l.runs[first:]
	groups := slices.Collect(slices.Chunk(held, int(l.pool.runSize)/l.pool.slabSize))
	written := make([]*run, len(groups))
	err := l.pool.each(ctx, len(written), func(w *workspace, _, i int) error {
		written[i] = new(run)
		return l.write(ctx, w, shape, groups[i], written[i])
	})
	l.drop(held)
	l.runs = append(l.runs[:first], written...)
	return err
}

// drop gives back the memory of runs.
func (l *level) drop(runs []*run) {
	for _, r := range runs {
		if r != nil && r.slab != nil {
			l.pool.give(r.slab)
			r.slab = nil
		}
	}
}

// close gives back the level's memory and removes its files, side by side, as freeing a file's pages takes a while.
func (l *level) close() error {
	l.drop(l.runs)
	var closing errgroup.Group
	for _, f := range l.files {
		closing.Go(f.Close)
	}
	l.runs, l.files, l.idle = nil, nil, nil
	return closing.Wait()
}
