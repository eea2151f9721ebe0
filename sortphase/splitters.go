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
)

// bucketsFor returns the number of buckets that cuts total bytes into about share bytes
// each, rounded to the nearest power of two.
func (p *Pool) bucketsFor(total, share int64) int {
	const smallestSlice = 1 << 10 // the fewest bytes of a slab that the average bucket should get
	n := max(min(total/share, int64(p.slabSize/smallestSlice), mostBuckets), fewestBuckets)
	return 1 << (bits.Len64(uint64(n+n/3)) - 1)
}

// spillBuckets returns the buckets of a sorter whose first run on disk has so many bytes. The pool is locked.
//
// Where hundreds of sorters share little memory, every run is small. It then has only two buckets,
// since each costs a write, and an entry in an index that stays in memory.
func (p *Pool) spillBuckets(size int64) int {
	const smallRun = 32 << 10
	if max(size, p.limit/int64(len(p.sorters))) < smallRun {
		return 2
	}
	return p.bucketsFor(size, frameSize)
}

// splitters cut the keys into ranges: a key's bucket is the number of splitters at or below it.
type splitters struct {
	keys [][]byte
	// oneKey marks the buckets that can hold only one key.
	oneKey []bool

	// prefix is common to all the splitters. The finder compares the window of each key that follows the prefix.
	prefix []byte
	finder finder
	// ties[i] is the first splitter whose window equals that of splitter i.
	ties []int
}

func (s *splitters) buckets() int { return len(s.keys) + 1 }

// add appends a splitter, unless it is no greater than the last.
func (s *splitters) add(key []byte) {
	if n := len(s.keys); n == 0 || bytes.Compare(s.keys[n-1], key) < 0 {
		s.keys = append(s.keys, bytes.Clone(key))
		s.oneKey = append(s.oneKey, false)
	}
}

// isolate makes the last bucket hold only key, if that bucket starts at key.
func (s *splitters) isolate(key []byte) {
	if !bytes.Equal(key, s.keys[len(s.keys)-1]) {
		return
	}
	s.oneKey[len(s.keys)] = true
	if next := successor(key); next != nil {
		s.add(next)
	}
}

// successor returns the least byte string that is above every string starting with key, or nil if there is none.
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
	s.ties = make([]int, len(s.keys))
	for i, key := range s.keys {
		var padded [windowSize]byte
		copy(padded[:], key[len(s.prefix):])
		windows[i] = windowAt(raw.Of(padded[:]), 0)
		s.ties[i] = i
		if i > 0 && windows[i] == windows[i-1] {
			s.ties[i] = s.ties[i-1]
		}
	}
	s.finder = newFinder(windows, long)
}

// classify finds the bucket of each row.
func (s *splitters) classify(shape *shape, data []byte, at []uint32, buckets []uint16) {
	keys := raw.Of(data).From(shape.keyAt)
	if len(s.prefix) == 0 {
		if find(&s.finder, keys, at, buckets) {
			s.breakTies(shape, data, at, buckets)
		}
		return
	}
	// A key that lacks the prefix lies below all the splitters, or above them.
	var windows [BatchRows]uint32
	var sides [BatchRows]int8
	for i, start := range at {
		key := shape.key(data[start:])
		sides[i] = int8(bytes.Compare(key[:min(len(key), len(s.prefix))], s.prefix))
		windows[i] = start
		if sides[i] == 0 {
			windows[i] += uint32(len(s.prefix))
		}
	}
	find(&s.finder, keys, windows[:len(at)], buckets)
	for i, side := range sides[:len(at)] {
		if side < 0 {
			buckets[i] = 0
		} else if side > 0 {
			buckets[i] = uint16(len(s.keys))
		}
	}
	s.breakTies(shape, data, at, buckets)
}

// breakTies corrects the buckets that are flagged as tied, by comparing whole keys.
func (s *splitters) breakTies(shape *shape, data []byte, at []uint32, buckets []uint16) {
	for i, b := range buckets {
		if b < tied {
			continue
		}
		bucket := int(b - tied)
		if bucket > 0 {
			key, first := shape.key(data[at[i]:]), s.ties[bucket-1]
			alike := s.keys[first:bucket]
			bucket = first + sort.Search(len(alike), func(n int) bool { return bytes.Compare(alike[n], key) > 0 })
		}
		buckets[i] = uint16(bucket)
	}
}
