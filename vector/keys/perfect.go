package keys

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// perfect is a perfect hash table of plain keys, made by "hash and displace". A key's hash chooses a
// bucket, and each bucket has a displacement that was found to send its keys to places of their own.
// A search then needs no branch, and 20,000 keys take 340 KB, which stay in the cache, where slots take 2 MB.
type perfect struct {
	// A key's hash is its product with mix. Shifting a product by shift leaves the number of a place.
	mix           uint64
	shift         uint
	displacements []uint16
	// A vacant place has the ID 0.
	keys []int64
	ids  []uint16
}

const (
	placesToABucket = 4
	// mostInABucket is passed only if the mix happens to crowd the keys together.
	mostInABucket = 20
)

func (p *perfect) memory() int64 { return int64(2*len(p.displacements) + 10*len(p.keys)) }

func bucketOf(hashed uint64, shift uint) int { return int(hashed >> (shift % 64) / placesToABucket) }

func placeOf(hashed uint64, displacement uint16, shift uint) int {
	return int(hashed * (2*uint64(displacement) + 1) >> (shift % 64))
}

// newPerfect returns a table with the keys of some slots, or nil if they do not suit one.
func newPerfect(slots []slot, count int) *perfect {
	if count <= vector.Size || count > math.MaxUint16 {
		return nil
	}
	keys := make([]int64, count+1) // by ID
	for _, s := range slots {
		if s.high != plain && s.high != vacant {
			return nil
		}
		keys[s.id] = s.low
	}
	placeBits := bits.Len(uint(count + count/4))
	for range 16 {
		p := &perfect{mix: rand.Uint64() | 1, shift: uint(64 - placeBits)}
		p.displacements, p.keys, p.ids = make([]uint16, 1<<placeBits/placesToABucket), make([]int64, 1<<placeBits), make([]uint16, 1<<placeBits)
		if p.fill(keys) {
			return p
		}
	}
	return nil
}

// fill reports whether it found places for all the keys.
func (p *perfect) fill(keys []int64) bool {
	// Each bucket is a list of IDs, which starts at first and goes on through next.
	first, sizes, next := make([]uint16, len(p.displacements)), make([]uint16, len(p.displacements)), make([]uint16, len(keys))
	for id := 1; id < len(keys); id++ {
		bucket := bucketOf(uint64(keys[id])*p.mix, p.shift)
		next[id], first[bucket] = first[bucket], uint16(id)
		sizes[bucket]++
	}
	// The large buckets go first, while most places are vacant.
	for size := slices.Max(sizes); size > 0; size-- {
		for bucket := range sizes {
			if size > mostInABucket || sizes[bucket] == size && !p.displace(bucket, first[bucket], next, keys) {
				return false
			}
		}
	}
	return true
}

// displace tries displacements for a bucket, in a scattered order, until all its keys find vacant places.
func (p *perfect) displace(bucket int, first uint16, next []uint16, keys []int64) bool {
	for try := range uint16(1 << 14) {
		displacement := (try + 1) * uint16(golden>>48)
		place := func(id uint16) int { return placeOf(uint64(keys[id])*p.mix, displacement, p.shift) }
		id := first
		for ; id != 0 && p.ids[place(id)] == 0; id = next[id] {
			p.keys[place(id)], p.ids[place(id)] = keys[id], id
		}
		if id == 0 {
			p.displacements[bucket] = displacement
			return true
		}
		for placed := first; placed != id; placed = next[placed] {
			p.ids[place(placed)] = 0
		}
	}
	return false
}

// find sets the IDs of plain keys. Two short loops keep more cache misses under way than one long one.
func (p *perfect) find(low *[vector.Size]int64, rows vector.Rows, ids *IDs) {
	displacements, mix, shift := p.displacements, p.mix, p.shift
	_, _ = low[0], ids[0]
	for _, row := range rows {
		hashed := uint64(low[uint(row)%vector.Size]) * mix
		ids[uint(row)%vector.Size] = int32(placeOf(hashed, *raw.At(displacements, bucketOf(hashed, shift)), shift))
	}
	keys, held := p.keys, p.ids
	for _, row := range rows {
		i := uint(row) % vector.Size
		id := int32(*raw.At(held, int(ids[i])))
		if *raw.At(keys, int(ids[i])) != low[i] {
			id = 0
		}
		ids[i] = id
	}
}
