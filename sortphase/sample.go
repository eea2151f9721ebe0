package sortphase

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

const (
	// oversampling is the rows sampled for each bucket; few buckets then pass twice the mean.
	oversampling = 8
	// Where reaching a row means reading those before it, a sample comes from one part in sparseness.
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
	// gap is the mean number of bytes from one draw to the next. It is at least
	// spacing times the row that was drawn, which keeps the sample to the size of a part.
	gap, spacing int64
	// skip is how far off the next draw is.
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

// draw takes the sample's share of the next rows.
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

// nextRow returns the start of the row to draw. Ragged rows can be found only by
// walking on from the last, so they are drawn from the start of data, closer together.
func (s *sample) nextRow(data []byte, walked int) int {
	if stride := s.shape.stride; stride != 0 {
		return int(s.skip) / stride * stride
	}
	return walked + s.shape.cut(data[walked:], int(s.skip/sparseness)-walked)
}

// splitters cuts the sample evenly. A key that fills a share by itself gets a
// bucket of its own, so every bucket is either smaller than the whole, or single.
func (s *sample) splitters(w *workspace, wholeGroups bool) *splitters {
	data := slices.Grow(s.rows, Slack)
	order := w.sort(s.shape, data)
	made := &splitters{single: []bool{false}}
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
