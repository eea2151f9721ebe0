package sortphase

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
)

// order is a list of rows, with a 64-bit entry for each. The low bits of an entry (offsetMask) hold the row's
// offset. The bits above them hold some bits of the row's key, so entries sort as numbers. The top bit is clear.
type order struct {
	entries    []uint64
	offsetMask uint64
}

func (o *order) start(i int) uint32 { return uint32(o.entries[i] & o.offsetMask) }

// sort returns the rows of data in key order. Rows with equal keys keep their order.
func (w *workspace) sort(shape *shape, data []byte) order {
	entries := resized(&w.entries, shape.maxRows(data))[:0]
	for from := 0; from < len(data); {
		var at []uint32
		at, from = shape.starts(data, from, &w.starts)
		batch := entries[len(entries):][:len(at)]
		for i, start := range at {
			batch[i] = uint64(start)
		}
		entries = entries[:len(entries)+len(at)]
	}
	offsetBits := bits.Len(uint(len(data)))
	r := refiner{
		shape:      shape,
		data:       data,
		keys:       raw.Of(data).From(shape.keyAt),
		spare:      resized(&w.spare, len(entries)),
		offsetMask: 1<<offsetBits - 1,
		keyBits:    63 - offsetBits,
	}
	if len(entries) > 1 {
		r.refine(entries, 0)
	}
	return order{entries, r.offsetMask}
}

// refiner sorts entries by the first five or so bytes in which their keys differ. It then sorts each group of ties by
// the next such bytes. An entry stays one word, so a long key costs more only where keys have a long common prefix.
type refiner struct {
	shape *shape
	data  []byte
	// keys is data advanced by the key's offset, so that indexing it by a row's offset gives the row's key.
	keys  raw.Bytes
	spare []uint64
	// An entry holds its row's offset under offsetMask, and keyBits bits of the key above that.
	offsetMask uint64
	keyBits    int
}

// refine sorts entries whose keys agree in their first depth bytes.
func (r *refiner) refine(entries []uint64, depth int) {
	size := len(r.shape.key(r.data[entries[0]&r.offsetMask:]))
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
	sortEntries(entries, r.spare, r.offsetMask)

	// Entries that tie agree in all the whole bytes that they held.
	depth += min(skip+r.keyBits, 64) / 8
	if depth >= size && !r.shape.VariableKey {
		return
	}
	for i, offsetMask := 1, r.offsetMask; i < len(entries); i++ {
		if first := i - 1; entries[i]^entries[first] <= offsetMask {
			i++
			for i < len(entries) && entries[i]^entries[first] <= offsetMask {
				i++
			}
			r.refine(entries[first:i], depth)
		}
	}
}

// leading masks the first n bytes of a big-endian word.
func leading(n int) uint64 { return ^(uint64(math.MaxUint64) >> (8 * uint(min(n, 8)))) }

// differences returns the bits in which the keys differ, in the eight bytes at depth. Reading past the end of a
// short key does no harm: no key is a prefix of another, so that key differs from the first key before it ends.
func (r *refiner) differences(entries []uint64, depth int) uint64 {
	words, offsetMask := r.keys.From(depth), r.offsetMask
	first, differ := words.Little(uint32(entries[0]&offsetMask)), uint64(0)
	for _, e := range entries {
		differ |= words.Little(uint32(e&offsetMask)) ^ first
	}
	return bits.ReverseBytes64(differ)
}

// load puts into each entry the bits of its key that follow depth bytes and skip bits.
func (r *refiner) load(entries []uint64, depth, skip int) {
	words, offsetMask := r.keys.From(depth), r.offsetMask
	shift := uint(skip) % 8 // the remainder spares the compiler a check
	if r.shape.VariableKey {
		for i, e := range entries {
			e &= offsetMask
			mask := leading(int(binary.LittleEndian.Uint32(r.data[e:])) - depth)
			entries[i] = (words.Big(uint32(e))&mask)<<shift>>1&^offsetMask | e
		}
		return
	}
	mask := leading(r.shape.keySize-depth) << shift >> 1 &^ offsetMask
	for i, e := range entries {
		e &= offsetMask
		entries[i] = words.Big(uint32(e))<<shift>>1&mask | e
	}
}
