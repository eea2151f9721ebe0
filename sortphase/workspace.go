package sortphase

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
)

// workspace is the memory that one thread reuses for whichever sorter it serves.
type workspace struct {
	rows, packed   []byte
	pieces         []piece
	buckets        []uint16
	entries, spare []uint64
	starts         [BatchRows]uint32
}

// resized makes a buffer n long with Slack to spare, without keeping its contents.
func resized[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n+Slack {
		*buffer = make([]T, n+n/4+Slack)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}

// view returns the rows of pieces in one buffer, which is valid until the next call. Even
// one piece is copied: its slack is another thread's rows, which readers change in place.
func (w *workspace) view(pieces []piece) ([]byte, error) {
	rest := resized(&w.rows, int(sizeOf(pieces)))
	for i := range pieces {
		p := &pieces[i]
		if p.frame == nil {
			copy(rest, p.rows)
		} else if err := w.read(rest[:p.frame.size], p.file, p.frame); err != nil {
			return nil, err
		}
		rest = rest[p.size():]
	}
	return w.rows, nil
}

// order is a list of rows. An entry holds where its row starts in the bits of
// place, and above them some bits of the row's key. Its top bit is clear.
type order struct {
	entries []uint64
	place   uint64
}

func (o *order) start(i int) uint32 { return uint32(o.entries[i] & o.place) }

// sort returns the rows of data by key, and then as they lie.
func (w *workspace) sort(shape *shape, data []byte) order {
	entries := resized(&w.entries, len(data)/(shape.keyAt+shape.keySize))[:0]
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
	shape   *shape
	data    []byte
	keys    raw.Bytes
	spare   []uint64
	place   uint64
	keyBits int
}

// refine sorts entries whose keys agree in their first depth bytes.
func (r *refiner) refine(entries []uint64, depth int) {
	size := len(r.shape.key(r.data[entries[0]&r.place:]))
	var differ uint64
	for ; depth < size; depth += 8 {
		if differ = r.differences(entries, depth) & leading(size-depth); differ != 0 {
			break
		}
	}
	if differ == 0 {
		return
	}
	same := bits.LeadingZeros64(differ)
	depth, same = depth+same/8, same%8
	r.load(entries, depth, same)
	sortEntries(entries, r.spare, r.place)
	if depth += (same + min(r.keyBits, 64-same)) / 8; depth >= size && !r.shape.VariableKey {
		return
	}
	for i, place := 1, r.place; i < len(entries); i++ {
		if first := i - 1; entries[i]^entries[first] <= place {
			for i++; i < len(entries) && entries[i]^entries[first] <= place; {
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
	words, place, shift := r.keys.From(depth), r.place, uint(skip)%8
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
