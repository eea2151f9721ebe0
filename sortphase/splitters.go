package sortphase

import (
	"bytes"
	"encoding/binary"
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
	windowSize   = 16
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
	// tree holds the windows from index 1. The left child of i is 2i+1, and the right 2i.
	tree  [mostBuckets]window
	depth int
	// long is set if windows can tie where keys differ. Then ties[i] is the first splitter with the window of splitter i.
	long    bool
	windows []window
	ties    []int
}

type window struct{ high, low uint64 }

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

// index builds the search tree.
func (s *splitters) index() {
	s.long = slices.ContainsFunc(s.keys, func(key []byte) bool { return len(key) > windowSize })
	if s.long {
		first, last := s.keys[0], s.keys[len(s.keys)-1]
		for len(s.prefix) < min(len(first), len(last)) && first[len(s.prefix)] == last[len(s.prefix)] {
			s.prefix = first[:len(s.prefix)+1]
		}
	}
	for i, key := range s.keys {
		var padded [windowSize]byte
		copy(padded[:], key[len(s.prefix):])
		s.windows = append(s.windows, window{binary.BigEndian.Uint64(padded[:]), binary.BigEndian.Uint64(padded[8:])})
		s.ties = append(s.ties, i)
		if i > 0 && s.windows[i] == s.windows[i-1] {
			s.ties[i] = s.ties[i-1]
		}
	}
	s.depth = bits.Len(uint(len(s.keys)))
	next := 0
	var fill func(node int)
	fill = func(node int) {
		if node < 1<<s.depth {
			fill(2*node + 1)
			s.tree[node] = window{math.MaxUint64, math.MaxUint64}
			if next < len(s.windows) {
				s.tree[node] = s.windows[next]
			}
			next++
			fill(2 * node)
		}
	}
	fill(1)
}

// classify finds the bucket of each row.
func (s *splitters) classify(shape *shape, data []byte, at []uint32, room *[BatchRows]window, buckets []uint16) {
	windows, keys := room[:len(at)], raw.Of(data).From(shape.keyAt)
	if len(s.prefix) == 0 {
		for i, start := range at {
			windows[i] = window{keys.Big(start), keys.Big(start + 8)}
		}
	} else {
		for i, start := range at {
			key := shape.key(data[start:])
			if order := bytes.Compare(key[:min(len(key), len(s.prefix))], s.prefix); order == 0 {
				start += uint32(len(s.prefix))
				windows[i] = window{keys.Big(start), keys.Big(start + 8)}
			} else {
				extreme := uint64(int64(-order) >> 1)
				windows[i] = window{extreme, extreme}
			}
		}
	}
	descend(&s.tree, s.depth, len(s.keys), room, buckets[:len(at)])
	if !s.long {
		return
	}
	for i, b := range buckets[:len(at)] {
		if b > 0 && windows[i] == s.windows[b-1] {
			key, first := shape.key(data[at[i]:]), s.ties[b-1]
			buckets[i] = uint16(first + sort.Search(int(b)-first, func(n int) bool { return bytes.Compare(s.keys[first+n], key) > 0 }))
		}
	}
}

// descendGo counts the splitters at or below each window. It takes all the rows
// down one level at a time, so that it has no branches and no waiting.
func descendGo(tree *[mostBuckets]window, depth, count int, windows *[BatchRows]window, buckets []uint16) {
	for i := range buckets {
		buckets[i] = 1
	}
	for range depth {
		for i, key := range windows[:len(buckets)] {
			node := uint64(buckets[i])
			splitter := &tree[node%uint64(len(tree))]
			_, below := bits.Sub64(key.low, splitter.low, 0)
			_, below = bits.Sub64(key.high, splitter.high, below)
			node, _ = bits.Add64(node, node, below)
			buckets[i] = uint16(node)
		}
	}
	for i, leaf := range buckets {
		buckets[i] = uint16(min(2<<depth-1-int(leaf), count))
	}
}
