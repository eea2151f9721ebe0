package sortphase

import (
	"math"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
)

const windowSize = 16

// window is some bytes of a key, as one number.
type window struct{ high, low uint64 }

func windowAt(keys raw.Bytes, at uint32) window { return window{keys.Big(at), keys.Big(at + 8)} }

// tied marks a count whose last window is equal to the row's.
const tied = 1 << 15

// finder counts the windows of a sorted list that are at or below a row's. A table
// on the leading bits says where to start, and a binary search without branches
// does the rest: about four steps for a thousand windows, and never more than without the table.
type finder struct {
	// A window's cell is how far its high word lies above base, shifted. Below holds the windows in lower cells.
	base, shift uint64
	below       []uint16
	// windows are from index 1, with the greatest possible after them. There are count.
	windows []window
	count   int
	// step is the first step of the search, and tie is tied or, if ties do not matter, 0.
	step, tie int
}

func newFinder(windows []window, markTies bool) finder {
	f := finder{windows: append([]window{{}}, windows...), count: len(windows), step: 1}
	if markTies {
		f.tie = tied
	}
	var span uint64
	if len(windows) > 0 {
		f.base, span = windows[0].high, windows[len(windows)-1].high-windows[0].high
	}
	const cellsForEach = 5 // as a power of two: text uses few of the values of its bytes
	f.shift = uint64(max(bits.Len64(span)-bits.Len(uint(len(windows)))-cellsForEach, 0))
	f.below = make([]uint16, span>>f.shift+1)
	next := 0
	for cell := range f.below {
		f.below[cell] = uint16(next)
		for next < len(windows) && f.cell(windows[next]) == cell {
			next++
		}
		for 2*f.step <= next-int(f.below[cell]) {
			f.step *= 2
		}
	}
	for range 2 * f.step {
		f.windows = append(f.windows, window{math.MaxUint64, math.MaxUint64})
	}
	return f
}

func (f *finder) cell(w window) int {
	return int(min((max(w.high, f.base)-f.base)>>(f.shift%64), uint64(len(f.below)-1)))
}

var find = findGo

// findGo sets the count of each row, and reports whether it marked any as tied. Each step of the
// search is taken for all the rows in turn, so that one row's loads need not wait for another's.
func findGo(f *finder, keys raw.Bytes, at []uint32, counts []uint16) bool {
	counts = counts[:len(at)]
	for i, start := range at {
		counts[i] = f.below[f.cell(window{high: keys.Big(start)})]
	}
	for step := f.step; step > 0; step /= 2 {
		windows := f.windows[step:]
		for i, start := range at {
			key, w := keys.From(int(start)), raw.At(windows, int(counts[i]))
			_, less := bits.Sub64(key.Big(8), w.low, 0)
			_, less = bits.Sub64(key.Big(0), w.high, less)
			counts[i] += uint16(step & int(less-1))
		}
	}
	marks := 0
	for i, start := range at {
		n := min(int(counts[i]), f.count)
		if f.tie != 0 && f.windows[n] == windowAt(keys, start) {
			n |= f.tie
		}
		counts[i] = uint16(n)
		marks |= n
	}
	return marks >= tied
}
