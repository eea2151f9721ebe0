package format

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// reduceToMiddle adds the steps that give a column each group's middle two values. The counts column says how many
// times a row's value occurs.
func (r *route) reduceToMiddle(column, values, counts int, by []int) {
	r.schema[counts].Digits = 9 // which keeps the sort's rows short; it takes a larger number all the same
	r.holdPairs(by, values, counts, 0, (*pairs).sortMiddles)
	r.keepIf(counts, func(n int64) bool { return n > 0 })
	// Empty sorts first, so each group starts with the rows that give its size.
	r.sort(Sort{Keys: ascending(slices.Concat(by, []int{values})...)})
	r.prefixScan(by, r.middle(column, values, counts, len(by)))
	r.dropEmpty(column)
}

// middle takes rows that are sorted by group and value. Its column is empty except in the one or two rows that hold a
// group's middle values, so the column's sum over a group is twice the median.
func (r *route) middle(column, values, counts, depth int) prefixFunction {
	var size, seen int64
	return prefixFunction{column, func(b *vector.Batch, out *vector.Vector) error {
		v, times := b.Columns[values], b.Columns[counts].Low
		out.Empty = vector.FirstMask(vector.Size)
		clear(out.Low[:len(b.Rows)])
		for row, shared := range b.Shared[:len(b.Rows)] {
			if int(shared) < depth {
				size, seen = 0, 0
			}
			if v.Empty.Has(row) {
				size += times[row]
				continue
			}
			before := seen
			seen += times[row]
			lower, upper := (size-1)/2, size/2
			if seen <= lower || before > upper {
				continue
			}
			n, ok := v.Int(row), true
			if before <= lower && upper < seen {
				n, ok = n.AddChecked(n)
			}
			if !ok {
				return fmt.Errorf("view %s: column %s has more than %d digits: give its values fewer decimals", r.plan.view.Name, r.plan.view.Columns[column].Name, value.MaxDigits)
			}
			out.Empty.Clear(row)
			out.SetInt(row, n)
		}
		return nil
	}}
}

// window is a range of one group's values, including both ends.
type window struct{ least, most int64 }

var allValues = window{math.MinInt64, math.MaxInt64}

// windowCounts counts a group's values: those below its window, those above the window, and all of them.
type windowCounts struct{ below, above, size int64 }

// sortMiddles sends to the sort only the values near the middle of their group, as in Floyd and Rivest's selection. A
// random sample gives each group a window, and a full count shows whether the middle two values are inside. If not, the
// window is widened, so the sample affects only the time. The values below the window become one row with their count,
// and the values above are dropped.
func (p *pairs) sortMiddles() error {
	chunks := p.chunks(0)
	windows := sampleWindows(chunks, int(p.groups.Rows))
	var mu sync.Mutex
	totals := make([]windowCounts, len(windows))
	err := p.onThreads(len(chunks), func(first, end int) error {
		counts := countAroundWindows(chunks[first:end], windows)
		mu.Lock()
		defer mu.Unlock()
		for group, c := range counts {
			t := &totals[group]
			t.below, t.above, t.size = t.below+c.below, t.above+c.above, t.size+c.size
		}
		return nil
	})
	if err != nil {
		return err
	}
	for group := range windows {
		windows[group].takeInMiddle(&totals[group])
	}
	return p.onThreads(len(chunks), func(first, end int) error {
		return p.write(p.toSort(), func(out *pairWriter) {
			for group := 0; first == 0 && group < len(windows); group++ {
				if below := totals[group].below; below > 0 {
					row := out.addPair(pair{low: windows[group].least, group: uint32(group)})
					out.column(p.counts).Low[row] = below
				}
			}
			var room [chunkPairs]pair
			for _, chunk := range chunks[first:end] {
				for _, one := range inWindows(&room, chunk, windows) {
					out.addPair(one)
				}
			}
		})
	})
}

// sampleWindows gives each group a window that misses its middle about once in 400 times.
func sampleWindows(chunks [][]pair, groups int) []window {
	const perChunk, mostChunks = 4, 1 << 15
	samples := make([][]int64, groups)
	for i := 0; i < len(chunks); i += len(chunks)/mostChunks + 1 {
		for range perChunk {
			one := chunks[i][rand.IntN(len(chunks[i]))]
			samples[one.group] = append(samples[one.group], one.low)
		}
	}
	windows := make([]window, groups)
	for group, sample := range samples {
		windows[group] = allValues
		// The middle's place in a sample of n has a standard deviation of half the root of n.
		n := len(sample)
		if outside := n/2 - int(1.5*math.Sqrt(float64(n))); outside > 0 {
			slices.Sort(sample)
			windows[group] = window{sample[outside-1], sample[n-outside]}
		}
	}
	return windows
}

func countAroundWindows(chunks [][]pair, windows []window) []windowCounts {
	counts := make([]windowCounts, len(windows))
	for _, chunk := range chunks {
		for _, one := range chunk {
			w, c, times := &windows[one.group], &counts[one.group], int64(one.high)
			c.below += times * raw.One[int64](one.low < w.least)
			c.above += times * raw.One[int64](one.low > w.most)
			c.size += times
		}
	}
	return counts
}

// takeInMiddle opens the window on any side where one of the middle two values lies outside.
func (w *window) takeInMiddle(c *windowCounts) {
	beside := (c.size - 1) / 2 // values on each side of the middle two
	if c.below > beside {
		w.least, c.below = allValues.least, 0
	}
	if c.above > beside {
		w.most, c.above = allValues.most, 0
	}
}

// inWindows lists the pairs of a chunk that are within their groups' windows.
func inWindows(room *[chunkPairs]pair, chunk []pair, windows []window) []pair {
	n := uint(0)
	for _, one := range chunk {
		w := &windows[one.group]
		room[n%chunkPairs] = one
		n += raw.One[uint](uint64(one.low-w.least) <= uint64(w.most-w.least))
	}
	return room[:n]
}
