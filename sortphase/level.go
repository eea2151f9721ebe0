package sortphase

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/store"
)

// run holds rows grouped by bucket, in memory or on disk. Within a bucket the rows are in
// order of arrival, not sorted.
type run struct {
	// Bucket b lies from bounds[b] to bounds[b+1]. The bounds index the slab's bytes if there is
	// a slab, and frames otherwise.
	bounds []uint32
	slab   *slab
	file   store.Temp
	frames []frame
}

// level is the runs that share one set of splitters. A sorter starts with one level, and
// Drain makes a deeper level for each oversized bucket.
type level struct {
	pool      *Pool
	depth     int
	splitters *splitters
	// runs are in order of arrival.
	runs []*run

	mu    sync.Mutex
	files []*spillFile
	idle  []*spillFile // the files that no thread is writing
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
			l.pool.freeSlabs(p.owner)
			*p = piece{}
		}
	}
}

// addInMemory adds pieces to the level as runs in memory.
func (l *level) addInMemory(ctx context.Context, shape *shape, pieces []piece) error {
	defer l.release(pieces)
	groups := groupBySize(pieces, min(l.pool.slabRoom(), sizeOf(pieces)/int64(l.pool.threads)))
	first := len(l.runs)
	l.runs = append(l.runs, make([]*run, len(groups))...)
	return l.pool.forEach(ctx, len(groups), func(w *workspace, _, i int) (err error) {
		l.runs[first+i], err = l.partition(w, shape, groups[i])
		return err
	})
}

// addOnDisk gives a new, empty level its pieces, as runs on disk.
func (l *level) addOnDisk(ctx context.Context, shape *shape, pieces []piece) error {
	groups := groupBySize(pieces, l.pool.runSize)
	l.runs = make([]*run, len(groups))
	return l.pool.forEach(ctx, len(groups), func(w *workspace, _, i int) error {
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
		r, err := l.partition(w, shape, group)
		if err != nil {
			return err
		}
		arranged = append(arranged, r)
	}
	return l.write(ctx, w, shape, arranged, to)
}

// evict moves the level's runs from memory to disk. Runs in memory always come after those on disk in l.runs.
func (l *level) evict(ctx context.Context, shape *shape) error {
	first := len(l.runs)
	for first > 0 && l.runs[first-1].slab != nil {
		first--
	}
	held := l.runs[first:]
	groups := slices.Collect(slices.Chunk(held, int(l.pool.runSize)/l.pool.slabSize))
	written := make([]*run, len(groups))
	err := l.pool.forEach(ctx, len(written), func(w *workspace, _, i int) error {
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
			l.pool.freeSlabs(r.slab)
			r.slab = nil
		}
	}
}

// close frees the level's memory and removes its files. It closes the files in parallel,
// because freeing a file's cached pages is slow.
func (l *level) close() error {
	l.drop(l.runs)
	var closing errgroup.Group
	for _, f := range l.files {
		closing.Go(f.Close)
	}
	l.runs, l.files, l.idle = nil, nil, nil
	return closing.Wait()
}

// partition copies pieces, about one slab's worth, into a run in memory. It is a counting sort on the rows' buckets.
func (l *level) partition(w *workspace, shape *shape, pieces []piece) (*run, error) {
	data, err := w.gather(pieces)
	if err != nil {
		return nil, err
	}
	out, err := l.pool.allocSlab(len(data))
	if err != nil {
		return nil, err
	}
	out.rows = out.rows[:len(data)]

	var sizes [mostBuckets]uint32
	next := &w.next
	buckets := l.splitters.classifyAll(w, shape, data, &sizes)
	bounds := make([]uint32, l.splitters.buckets()+1)
	for b, size := range sizes[:l.splitters.buckets()] {
		next[b] = bounds[b]
		bounds[b+1] = bounds[b] + size
	}
	if shape.stride != 0 {
		scatter(raw.Of(out.rows), raw.Of(data), uint32(shape.stride), buckets, next)
	} else {
		scatterRagged(out.rows, data, shape, buckets, next)
	}
	l.release(pieces)
	return &run{bounds: bounds, slab: out}, nil
}

// classifyAll returns the bucket of each row of data, and adds each row's size to sizes[bucket].
func (s *splitters) classifyAll(w *workspace, shape *shape, data []byte, sizes *[mostBuckets]uint32) []uint16 {
	buckets, rows := resized(&w.buckets, shape.maxRows(data)), 0
	for from := 0; from < len(data); {
		at, end := shape.starts(data, from, &w.starts)
		batch := buckets[rows:][:len(at)]
		s.classify(shape, data, at, batch)
		rowEnd := uint32(end)
		for i := len(at) - 1; i >= 0; i-- {
			sizes[batch[i]%mostBuckets] += rowEnd - at[i]
			rowEnd = at[i]
		}
		from = end
		rows += len(at)
	}
	return buckets[:rows]
}

// scatter is scatterGo, or its assembly version where the processor allows.
var scatter = scatterGo

// scatterGo copies each row to the next free place in its bucket. Every row is stride bytes long.
func scatterGo(to, from raw.Bytes, stride uint32, buckets []uint16, next *[mostBuckets]uint32) {
	start := uint32(0)
	for _, b := range buckets {
		at := next[b%mostBuckets]
		next[b%mostBuckets] = at + stride
		for n := uint32(0); n < stride-16; n += 16 {
			*to.Pair(at + n) = *from.Pair(start + n)
		}
		*to.Pair(at + stride - 16) = *from.Pair(start + stride - 16)
		start += stride
	}
}

// scatterRagged does the same for rows of any size.
func scatterRagged(to, from []byte, shape *shape, buckets []uint16, next *[mostBuckets]uint32) {
	for _, b := range buckets {
		size := shape.size(from)
		copy(to[next[b]:], from[:size])
		next[b] += uint32(size)
		from = from[size:]
	}
}
