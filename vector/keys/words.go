package keys

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Every key is held in 96 bits, low and high. A number is low. Text of up to 12
// bytes is XORed with blanks, so that padding and absence both give zeros, and
// its last four bytes go in high, complemented. A high below short is a tag.
const (
	shortBytes = 12

	vacant   = 0
	emptyKey = 1
	// long marks a key that does not fit. The rest of high and the top of low
	// are its hash, and the place bits of low say where a heap holds its bytes.
	long  = 1 << 23
	short = 1 << 24
	// plain is the high of a key that low holds alone.
	plain = 1<<32 - 1

	place = 1<<40 - 1
)

// seed keeps a file from being made so that all its keys collide. No ID depends on it.
var seed = rand.Uint64()

var allPlain = func() (high [vector.Size]uint32) {
	for i := range high {
		high[i] = plain
	}
	return high
}()

func isLong(high uint32) bool { return high/long == 1 }

const golden = 0x9E3779B97F4A7C15

// hash multiplies twice: after once, keys of decimal digits still crowd together.
func hash(low int64, high uint32) uint32 {
	a, b := bits.Mul64(uint64(low)^seed, uint64(high)^golden)
	return uint32((a ^ b) * golden >> 32)
}

// words is one part of a batch's keys, encoded.
type words struct {
	low  *[vector.Size]int64
	high *[vector.Size]uint32
	// long holds the bytes of long keys, whose place bits are all set.
	long    *[vector.Size][]byte
	anyLong bool

	lowRoom  [vector.Size]int64
	highRoom [vector.Size]uint32
	wideRoom *[vector.Size][16]byte
	spans    vector.Vector
	pending  [vector.Size]uint16
	next     slotNumbers
	// heads and runs are the results of runHeads.
	heads, runs [vector.Size]uint16
}

// spareWords lets a thread's many coders work in the same room, which then stays in the cache.
var spareWords = sync.Pool{New: func() any { return new(words) }}

func borrowWords() *words { return spareWords.Get().(*words) }

func (w *words) release() { spareWords.Put(w) }

// bytes returns the bytes of a long key, and nil for any other.
func (w *words) bytes(row uint16) []byte {
	if isLong(w.high[row%vector.Size]) {
		return w.long[row%vector.Size]
	}
	return nil
}

func (w *words) encode(t *value.Type, v *vector.Vector, rows vector.Rows) {
	w.low, w.high, w.anyLong = &w.lowRoom, &allPlain, false
	switch {
	case t.Spanned():
		w.encodeText(t, v.Spans(rows, &w.spans), rows)
	case v.Form == vector.Narrow:
		w.low = v.Low
	default:
		w.encodeWide(v, rows)
	}
	if !v.Empty.Any() {
		return
	}
	w.lowRoom, w.highRoom = *w.low, *w.high
	w.low, w.high = &w.lowRoom, &w.highRoom
	for row := range v.Empty.All() {
		w.low[row], w.high[row] = 0, emptyKey
	}
}

func (w *words) encodeWide(v *vector.Vector, rows vector.Rows) {
	if w.wideRoom == nil {
		w.wideRoom = new([vector.Size][16]byte)
	}
	w.high = &w.highRoom
	for _, row := range rows {
		low, high := v.Low[row], v.High[row]
		w.low[row], w.high[row] = low, plain
		if high != low>>63 {
			bytes := w.wideRoom[row][:]
			binary.LittleEndian.PutUint64(bytes, uint64(low))
			binary.LittleEndian.PutUint64(bytes[8:], uint64(high))
			w.setLong(row, bytes)
		}
	}
}

func blanks(t *value.Type) uint64 { return uint64(t.Charset.Blank()) * raw.EachByte }

func (w *words) encodeText(t *value.Type, v *vector.Vector, rows vector.Rows) {
	// Bytes have no padding, so only those of the type's own width can be short.
	exact := t.Kind == value.KindBytes
	fixed := v.Fixed > 0 && (!exact || v.Fixed == t.Width)
	if fixed && v.Fixed <= 8 {
		loadLow(w.low, raw.Of(v.Data), v.Start, rows, blanks(t), raw.FirstBytes(v.Fixed))
		return
	}
	w.high = &w.highRoom
	if fixed && v.Fixed <= shortBytes && w.loadEven(raw.Of(v.Data), v.Start, rows, blanks(t), uint32(raw.FirstBytes(v.Fixed-8))) {
		return
	}
	if !exact || fixed {
		rows = w.loadShort(v, rows, blanks(t))
	}
	for _, row := range rows {
		text := v.Bytes(int(row))
		if !exact {
			text = value.Trim(text, t.Charset.Blank())
		}
		if len(text) <= shortBytes && (!exact || len(text) == t.Width) {
			w.low[row], w.high[row] = load((*[shortBytes]byte)(text[:shortBytes]), uint32(len(text)), blanks(t))
			if w.high[row] >= short {
				continue
			}
		}
		w.setLong(row, text)
	}
}

//go:noinline
func loadLow(low *[vector.Size]int64, data raw.Bytes, starts *[vector.Size]uint32, rows vector.Rows, blanks, mask uint64) {
	_, _ = low[0], starts[0]
	for _, row := range rows {
		low[row%vector.Size] = int64((data.Little(starts[row%vector.Size]) ^ blanks) & mask)
	}
}

// loadEven is loadShort for text of one length, from 9 to 12 bytes. It reports whether every row was short.
//
//go:noinline
func (w *words) loadEven(data raw.Bytes, starts *[vector.Size]uint32, rows vector.Rows, blanks uint64, mask uint32) bool {
	_, _ = w.lowRoom[0], starts[0]
	for _, row := range rows {
		i := row % vector.Size
		high := ^((uint32(data.Little32(starts[i]+8)) ^ uint32(blanks)) & mask)
		w.lowRoom[i], w.highRoom[i] = int64(data.Little(starts[i])^blanks), high
		if high < short {
			return false
		}
	}
	return true
}

// loadShort encodes the rows that are plainly short, and lists the rest.
func (w *words) loadShort(v *vector.Vector, rows vector.Rows, blanks uint64) vector.Rows {
	data, starts, lengths, n := raw.Of(v.Data), v.Start, v.Len, uint(0)
	_, _, _ = starts[0], lengths[0], w.lowRoom[0]
	for _, row := range rows {
		i := uint(row) % vector.Size
		length := lengths[i]
		low, high := load((*[shortBytes]byte)(data.Pair(starts[i])[:]), length, blanks)
		w.lowRoom[i], w.highRoom[i] = low, high
		if length > shortBytes || high < short {
			w.pending[n%vector.Size] = uint16(i)
			n++
		}
	}
	return w.pending[:n]
}

// shortMasks masks the bytes of low and high that text of each length has: one load for both.
var shortMasks = func() (masks [16]struct{ low, high uint64 }) {
	for n := range masks {
		masks[n].low, masks[n].high = raw.FirstBytes(n), raw.FirstBytes(n-8)
	}
	return masks
}()

func load(text *[shortBytes]byte, length uint32, blanks uint64) (low int64, high uint32) {
	mask := &shortMasks[length%16]
	return int64((binary.LittleEndian.Uint64(text[:]) ^ blanks) & mask.low),
		^((binary.LittleEndian.Uint32(text[8:]) ^ uint32(blanks)) & uint32(mask.high))
}

func (w *words) setLong(row uint16, bytes []byte) {
	if w.long == nil {
		w.long = new([vector.Size][]byte)
	}
	w.anyLong = true
	h := xxh3.HashSeed(bytes, seed)
	w.low[row], w.high[row], w.long[row] = int64(h|place), long|uint32(h)%long, bytes
}

// joined is the most IDs that one key holds.
const joined = 3

// join makes keys of two or three IDs.
func (w *words) join(parts []*IDs, rows vector.Rows) {
	w.low, w.high, w.anyLong = &w.lowRoom, &allPlain, false
	a, b := parts[0], parts[1]
	for _, row := range rows {
		i := row % vector.Size
		w.lowRoom[i] = int64(a[i])<<32 | int64(b[i])
	}
	if len(parts) == joined {
		w.high = &w.highRoom
		for _, row := range rows {
			w.highRoom[row%vector.Size] = ^uint32(parts[2][row%vector.Size])
		}
	}
}
