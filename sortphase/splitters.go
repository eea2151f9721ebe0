package sortphase

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/onepass/onepass/internal/raw"
)

const (
	fewestBuckets = 16
	mostBuckets   = 2048
	// oversampling is the rows sampled for each bucket; few buckets then pass twice the mean.
	oversampling = 8
)

// bucketsFor returns how many buckets cut total bytes into shares of about that size.
func bucketsFor(total, share int64, p *Pool) int {
	const smallestSlice = 1 << 10 // of a slab, for one bucket
	n := max(min(total/share, int64(p.slabSize/smallestSlice), mostBuckets), fewestBuckets)
	return 1 << (bits.Len64(uint64(n+n/3)) - 1)
}

// splitters cut the keys into ranges: a key's bucket is the number of splitters at or below it.
type splitters struct {
	keys [][]byte
	// single marks the buckets that can hold only one key.
	single []bool

	// The search looks at a window of each key, after the prefix that all splitters have.
	prefix []byte
	finder
	// ties[i] is the first splitter with the window of splitter i.
	ties []int
}

func (s *splitters) buckets() int { return len(s.keys) + 1 }

// sampleMemory chooses splitters for the rows of slabs.
func (w *workspace) sampleMemory(shape *shape, slabs []*slab, p *Pool, buckets int) *splitters {
	var total int64
	for _, s := range slabs {
		total += int64(len(s.rows))
	}
	sample := newSample(shape, total, p, buckets)
	for _, s := range slabs {
		sample.draw(s.rows)
	}
	return sample.splitters(w, shape.WholeGroups)
}

// sample draws rows evenly from a known number of bytes.
type sample struct {
	shape   *shape
	buckets int
	gap     int64 // bytes from one draw to the next
	spacing int64 // and the least gap for each byte drawn, which bounds the sample's size
	skip    int64
	random  uint64
	rows    []byte
}

func newSample(shape *shape, total int64, p *Pool, buckets int) *sample {
	return &sample{shape: shape, buckets: buckets, gap: total / int64(buckets*oversampling), spacing: total / p.partLimit}
}

func (s *sample) draw(data []byte) {
	// Ragged rows can be found only by walking, so they are drawn from the first sixteenth.
	walked := 0
	for s.skip < int64(len(data)) {
		var at int
		if stride := s.shape.stride; stride != 0 {
			at = int(s.skip) / stride * stride
		} else if at = walked + s.shape.cut(data[walked:], int(s.skip/16)-walked); at == len(data) {
			s.skip = int64(len(data))
			break
		}
		size := s.shape.size(data[at:])
		walked = at + size
		s.rows = append(s.rows, data[at:][:size]...)
		// The gaps vary, so as not to keep step with a pattern in the input.
		s.random = s.random*6364136223846793005 + 1442695040888963407
		gap := max(s.gap, int64(size)*max(s.spacing, 1))
		s.skip += gap/2 + int64(s.random>>1)%gap
	}
	s.skip -= int64(len(data))
}

// splitters cuts the sample evenly. A key that fills a share by itself gets a
// bucket of its own, so every bucket is either smaller than the whole, or single.
func (s *sample) splitters(w *workspace, wholeGroups bool) *splitters {
	data := slices.Grow(s.rows, Slack)
	order := w.sort(s.shape, data)
	keyOf := func(i int) []byte {
		key := s.shape.key(data[order.start(i):])
		if wholeGroups {
			key = key[:len(key)-s.shape.unitSize()]
		}
		return key
	}
	made := &splitters{single: []bool{false}}
	add := func(key []byte) {
		if n := len(made.keys); n == 0 || bytes.Compare(made.keys[n-1], key) < 0 {
			made.keys, made.single = append(made.keys, bytes.Clone(key)), append(made.single, false)
		}
	}
	n := len(order.entries)
	for b := 1; b < s.buckets && n > 0; b++ {
		key := keyOf(b * n / s.buckets)
		add(key)
		if repeated := b > 1 && bytes.Equal(key, keyOf((b-1)*n/s.buckets)); repeated && bytes.Equal(key, made.keys[len(made.keys)-1]) {
			made.single[len(made.keys)] = true
			if next := successor(key); next != nil {
				add(next)
			}
		}
	}
	made.index()
	return made
}

// successor returns the least bytes above all that start with key, or nil if there are none.
func successor(key []byte) []byte {
	for i := len(key) - 1; i >= 0; i-- {
		if key[i] != math.MaxUint8 {
			return append(bytes.Clone(key[:i]), key[i]+1)
		}
	}
	return nil
}

// index prepares the search.
func (s *splitters) index() {
	long := slices.ContainsFunc(s.keys, func(key []byte) bool { return len(key) > windowSize })
	if long {
		first, last := s.keys[0], s.keys[len(s.keys)-1]
		for len(s.prefix) < min(len(first), len(last)) && first[len(s.prefix)] == last[len(s.prefix)] {
			s.prefix = first[:len(s.prefix)+1]
		}
	}
	windows := make([]window, len(s.keys))
	for i, key := range s.keys {
		var padded [windowSize]byte
		copy(padded[:], key[len(s.prefix):])
		windows[i], s.ties = windowAt(raw.Of(padded[:]), 0), append(s.ties, i)
		if i > 0 && windows[i] == windows[i-1] {
			s.ties[i] = s.ties[i-1]
		}
	}
	s.finder = newFinder(windows, long)
}

// classify finds the bucket of each row.
func (s *splitters) classify(shape *shape, data []byte, at []uint32, buckets []uint16) {
	keys := raw.Of(data).From(shape.keyAt)
	buckets = buckets[:len(at)]
	if len(s.prefix) == 0 {
		if find(&s.finder, keys, at, buckets) {
			s.settle(shape, data, at, buckets)
		}
		return
	}
	var windows [BatchRows]uint32
	var sides [BatchRows]int8
	for i, start := range at {
		key := shape.key(data[start:])
		if windows[i], sides[i] = start, int8(bytes.Compare(key[:min(len(key), len(s.prefix))], s.prefix)); sides[i] == 0 {
			windows[i] += uint32(len(s.prefix))
		}
	}
	find(&s.finder, keys, windows[:len(at)], buckets)
	for i, side := range sides[:len(at)] {
		if side != 0 {
			buckets[i] = uint16(max(int(side), 0) * len(s.keys))
		}
	}
	s.settle(shape, data, at, buckets)
}

// settle compares whole keys where their windows tied.
func (s *splitters) settle(shape *shape, data []byte, at []uint32, buckets []uint16) {
	for i, b := range buckets {
		if b > tied {
			key, first := shape.key(data[at[i]:]), s.ties[b-tied-1]
			buckets[i] = uint16(first + sort.Search(int(b-tied)-first, func(n int) bool { return bytes.Compare(s.keys[first+n], key) > 0 }))
		} else if b == tied {
			buckets[i] = 0
		}
	}
}
