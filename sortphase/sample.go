package sortphase

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

const (
	// oversampling is the rows sampled for each bucket; few buckets then pass twice the mean.
	oversampling = 8
	// Where a row can be reached only by reading the rows before it, only 1/sparseness of the data is sampled.
	sparseness = 16
)

// splittersOf chooses splitters for the rows of slabs.
func (p *Pool) splittersOf(w *workspace, shape *shape, slabs []*slab, buckets int) *splitters {
	sample := p.newSample(shape, sizeOf(piecesOf(slabs)), buckets)
	for _, s := range slabs {
		sample.draw(s.rows)
	}
	return sample.splitters(w, shape.WholeGroups)
}

// sample draws rows evenly from a known number of bytes.
type sample struct {
	shape   *shape
	buckets int
	// gap is the mean number of bytes from one drawn row to the next. After a long row the gap
	// is raised to spacing times the row's size, which keeps the sample to the size of a part.
	gap, spacing int64
	// skip is the number of bytes until the next draw.
	skip   int64
	random *rand.Rand
	rows   []byte
}

func (p *Pool) newSample(shape *shape, total int64, buckets int) *sample {
	return &sample{
		shape:   shape,
		buckets: buckets,
		gap:     total / int64(buckets*oversampling),
		spacing: max(total/p.partLimit, 1),
		random:  rand.New(rand.NewPCG(1, 1)),
	}
}

// draw samples the next stretch of rows.
func (s *sample) draw(data []byte) {
	walked := 0
	for s.skip < int64(len(data)) {
		at := s.nextRow(data, walked)
		if at == len(data) {
			s.skip = 0
			return
		}
		row := data[at:][:s.shape.size(data[at:])]
		s.rows = append(s.rows, row...)
		walked = at + len(row)
		// The gaps vary, so as not to keep step with a pattern in the input.
		gap := max(s.gap, int64(len(row))*s.spacing)
		s.skip += gap/2 + s.random.Int64N(gap)
	}
	s.skip -= int64(len(data))
}

// nextRow returns the offset of the row to draw. Rows of varying size can be found only by
// walking from the previous row, so they are all drawn from the first 1/sparseness of data.
func (s *sample) nextRow(data []byte, walked int) int {
	if stride := s.shape.stride; stride != 0 {
		return int(s.skip) / stride * stride
	}
	return walked + s.shape.cut(data[walked:], int(s.skip/sparseness)-walked)
}

// splitters sorts the sample and takes keys at even intervals. A key that fills a whole interval gets a bucket
// to itself. So each bucket either is smaller than the input or holds one key, and repeated splitting ends.
func (s *sample) splitters(w *workspace, wholeGroups bool) *splitters {
	data := slices.Grow(s.rows, Slack)
	order := w.sort(s.shape, data)
	made := &splitters{oneKey: []bool{false}}
	var previous []byte
	for b := 1; b < s.buckets && len(order.entries) > 0; b++ {
		key := s.shape.key(data[order.start(b*len(order.entries)/s.buckets):])
		if wholeGroups {
			key = key[:len(key)-s.shape.unitSize()]
		}
		made.add(key)
		if b > 1 && bytes.Equal(key, previous) {
			made.isolate(key)
		}
		previous = key
	}
	made.index()
	return made
}
