package sortphase

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/internal/store"
)

// piece is some whole rows, in memory or in a frame of a temporary file.
type piece struct {
	rows []byte
	// owner, if set, is a slab that holds nothing else, to be given back once the rows are copied.
	owner *slab

	file  store.Temp
	frame *frame
}

func (p *piece) size() int {
	if p.frame != nil {
		return int(p.frame.size)
	}
	return len(p.rows)
}

func sizeOf(pieces []piece) (total int64) {
	for i := range pieces {
		total += int64(pieces[i].size())
	}
	return total
}

// spans groups pieces, in order, into the fewest lists of at most that size. A larger piece stands alone.
func spans(pieces []piece, most int64) (groups [][]piece) {
	first, size := 0, int64(0)
	for i := range pieces {
		n := int64(pieces[i].size())
		if size > 0 && size+n > most {
			groups, first, size = append(groups, pieces[first:i]), i, 0
		}
		size += n
	}
	if first < len(pieces) {
		groups = append(groups, pieces[first:])
	}
	return groups
}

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
	idle  []*spillFile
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

// arrange makes a run in memory of about a slab of pieces.
func (l *level) arrange(w *workspace, shape *shape, pieces []piece) (*run, error) {
	data, err := w.view(pieces)
	if err != nil {
		return nil, err
	}
	out, err := l.pool.take(len(data))
	if err != nil {
		return nil, err
	}
	out.rows = out.rows[:len(data)]

	var next [mostBuckets]uint32
	buckets := resized(&w.buckets, len(data)/(shape.keyAt+shape.keySize))
	for from, row := 0, 0; from < len(data); {
		at, end := shape.starts(data, from, &w.starts)
		l.splitters.classify(shape, data, at, buckets[row:])
		last := uint32(end)
		for i := len(at) - 1; i >= 0; i-- {
			next[buckets[row+i]%mostBuckets] += last - at[i]
			last = at[i]
		}
		from, row = end, row+len(at)
	}
	bounds := make([]uint32, l.splitters.buckets()+1)
	for b, size := range next[:len(bounds)-1] {
		next[b], bounds[b+1] = bounds[b], bounds[b]+size
	}
	if shape.stride != 0 {
		scatter(raw.Of(out.rows), raw.Of(data), uint32(shape.stride), buckets, &next)
	} else {
		for row := 0; len(data) > 0; row++ {
			size, at := shape.size(data), &next[buckets[row]]
			copy(out.rows[*at:], data[:size])
			data, *at = data[size:], *at+uint32(size)
		}
	}
	l.release(pieces)
	return &run{bounds: bounds, slab: out}, nil
}

// scatterGo copies each row to where its bucket goes on.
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
	groups := spans(pieces, min(int64(l.pool.slabSize-Slack), sizeOf(pieces)/int64(l.pool.threads)))
	first := len(l.runs)
	l.runs = append(l.runs, make([]*run, len(groups))...)
	return l.pool.each(ctx, len(groups), func(w *workspace, _, i int) (err error) {
		l.runs[first+i], err = l.arrange(w, shape, groups[i])
		return err
	})
}

// send adds pieces to the level as runs on disk.
func (l *level) send(ctx context.Context, shape *shape, pieces []piece) error {
	groups := spans(pieces, l.pool.runSize)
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
	for _, group := range spans(pieces, int64(l.pool.slabSize-Slack)) {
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
	held, each := l.runs[first:], int(l.pool.runSize)/l.pool.slabSize
	written := make([]*run, (len(held)+each-1)/each)
	err := l.pool.each(ctx, len(written), func(w *workspace, _, i int) error {
		written[i] = new(run)
		return l.write(ctx, w, shape, held[i*each:min((i+1)*each, len(held))], written[i])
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
