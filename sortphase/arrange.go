package sortphase

import "github.com/onepass/onepass/internal/raw"

// arrange makes a run in memory of about a slab of pieces, by a counting sort on their buckets.
func (l *level) arrange(w *workspace, shape *shape, pieces []piece) (*run, error) {
	data, err := w.gather(pieces)
	if err != nil {
		return nil, err
	}
	out, err := l.pool.take(len(data))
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

// classifyAll returns the bucket of each row of data, and adds the row's size to that bucket's.
func (s *splitters) classifyAll(w *workspace, shape *shape, data []byte, sizes *[mostBuckets]uint32) []uint16 {
	buckets, rows := resized(&w.buckets, shape.mostRows(data)), 0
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

var scatter = scatterGo

// scatterGo copies each row of one size to the next place in its bucket.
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
