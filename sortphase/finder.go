package sortphase

import (
	"math"
	"math/bits"

	"github.com/onepass/onepass/internal/raw"
)

const windowSize = 16

// window is 16 bytes of a key, read as one big-endian number.
type window struct{ high, low uint64 }

func windowAt(keys raw.Bytes, at uint32) window { return window{keys.Big(at), keys.Big(at + 8)} }

// tied is a flag in a count from find. It says that the last window counted equals the row's
// window, so whole keys must be compared.
const tied = 1 << 15

// finder searches the sorted windows of the splitters. For each row it counts the windows that are at or below
// the row's window. A table indexed by the leading bits says where to start, and a branchless binary search does
// the rest. That takes about four steps for a thousand windows, and never more than a plain binary search.
type finder struct {
	// A window's cell in the table is (high - base) >> shift. below[cell] is the number of windows in lower cells.
	base, shift uint64
	below       []uint16
	// The count real windows start at index 1. The greatest possible window pads the end, so
	// that the search needs no bounds check.
	windows []window
	count   int
	// step is the size of the search's first step. tie is the flag tied, or 0 if ties do not matter.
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
	const cellsForEach = 5 // log2 of the table's cells for each window; many, as text uses few of a byte's values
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

// findGo sets counts[i] for the row at at[i], and reports whether it flagged any count as tied. It takes each
// step of the search for all the rows in turn, so that one row's memory loads need not wait for another's.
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
