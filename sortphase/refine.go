package sortphase

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
)

// order is a list of rows. An entry holds where its row starts in the bits of
// place, and above them some bits of the row's key. Its top bit is clear.
type order struct {
	entries []uint64
	place   uint64
}

func (o *order) start(i int) uint32 { return uint32(o.entries[i] & o.place) }

// sort returns the rows of data by key, and then as they lie.
func (w *workspace) sort(shape *shape, data []byte) order {
	entries := resized(&w.entries, shape.mostRows(data))[:0]
	for from := 0; from < len(data); {
		var at []uint32
		at, from = shape.starts(data, from, &w.starts)
		batch := entries[len(entries):][:len(at)]
		for i, start := range at {
			batch[i] = uint64(start)
		}
		entries = entries[:len(entries)+len(at)]
	}
	placeBits := bits.Len(uint(len(data)))
	r := refiner{
		shape:   shape,
		data:    data,
		keys:    raw.Of(data).From(shape.keyAt),
		spare:   resized(&w.spare, len(entries)),
		place:   1<<placeBits - 1,
		keyBits: 63 - placeBits,
	}
	if len(entries) > 1 {
		r.refine(entries, 0)
	}
	return order{entries, r.place}
}

// refiner sorts by the first five or so bytes in which keys differ, and then each tie
// by the next. Entries stay one word, so long keys cost only where they are alike.
type refiner struct {
	shape *shape
	data  []byte
	// keys is data, moved on so that a row's start indexes its key.
	keys  raw.Bytes
	spare []uint64
	// An entry has place as an order does, and keyBits above it.
	place   uint64
	keyBits int
}

// refine sorts entries whose keys agree in their first depth bytes.
func (r *refiner) refine(entries []uint64, depth int) {
	size := len(r.shape.key(r.data[entries[0]&r.place:]))
	var differ uint64
	for ; depth < size; depth += 8 {
		differ = r.differences(entries, depth) & leading(size-depth)
		if differ != 0 {
			break
		}
	}
	if differ == 0 {
		return
	}
	alike := bits.LeadingZeros64(differ)
	depth, skip := depth+alike/8, alike%8
	r.load(entries, depth, skip)
	sortEntries(entries, r.spare, r.place)

	// Entries that tie agree in all the whole bytes that they held.
	depth += min(skip+r.keyBits, 64) / 8
	if depth >= size && !r.shape.VariableKey {
		return
	}
	for i, place := 1, r.place; i < len(entries); i++ {
		if first := i - 1; entries[i]^entries[first] <= place {
			i++
			for i < len(entries) && entries[i]^entries[first] <= place {
				i++
			}
			r.refine(entries[first:i], depth)
		}
	}
}

// leading masks the first n bytes of a big-endian word.
func leading(n int) uint64 { return ^(uint64(math.MaxUint64) >> (8 * uint(min(n, 8)))) }

// differences returns the bits in which the keys' words at that depth are not all alike.
// A shorter key differs from the first one before it ends, so what follows it does no harm.
func (r *refiner) differences(entries []uint64, depth int) uint64 {
	words, place := r.keys.From(depth), r.place
	first, differ := words.Little(uint32(entries[0]&place)), uint64(0)
	for _, e := range entries {
		differ |= words.Little(uint32(e&place)) ^ first
	}
	return bits.ReverseBytes64(differ)
}

// load puts into each entry the bits of its key that follow depth bytes and skip bits.
func (r *refiner) load(entries []uint64, depth, skip int) {
	words, place := r.keys.From(depth), r.place
	shift := uint(skip) % 8 // the remainder spares the compiler a check
	if r.shape.VariableKey {
		for i, e := range entries {
			e &= place
			mask := leading(int(binary.LittleEndian.Uint32(r.data[e:])) - depth)
			entries[i] = (words.Big(uint32(e))&mask)<<shift>>1&^place | e
		}
		return
	}
	mask := leading(r.shape.keySize-depth) << shift >> 1 &^ place
	for i, e := range entries {
		e &= place
		entries[i] = words.Big(uint32(e))<<shift>>1&mask | e
	}
}
