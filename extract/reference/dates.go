package reference

import (
	"math"
	"runtime"

	"github.com/onepass/onepass/internal/hugepage"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// dates chooses among a key's versions: its records with different effective dates. A binary search of steps always
// works. few is quicker where keys have few versions, and grid where they have many on the same dates.
type dates struct {
	axis
	steps steps
	few   []fewVersions
	grid  *grid
}

// fewVersions holds a key's versions in half a cache line. A search counts the starts that are at most its date.
type fewVersions struct {
	// The last version is repeated in any unused places. A key with too many versions is crowded: its hit here is its
	// ID negated, and searchCrowded finds the real one.
	starts [few]int32
	hits   [few]int32
}

const few = 4

// grid is a matrix of hits, with a row for each key and a column for each date on which any record starts. It suits
// daily rates.
type grid struct {
	// column has the grid's column for each date from first on; the last serves all later ones.
	first   int64
	column  []int32
	columns int
	hits    []int32
}

func (l *load) newDates(ids []int32, groups int, c *conflict) *dates {
	d := &dates{axis: l.newAxis(l.dateFrom, l.dateTo, asStored)}
	d.steps = newSteps(groups, func(yield func(int32, step) bool) {
		for row, id := range ids {
			if !yield(id, step{d.starts[row+1], int32(row + 1)}) {
				return
			}
		}
	}, func(a, b int32) int32 { return l.prefer(a, b, c) })
	d.starts = nil

	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	for _, s := range d.steps.list[1:] {
		if s.start != math.MinInt64 {
			first, last = min(first, s.start), max(last, s.start)
		}
	}
	if first > last {
		first, last = 0, 0
	}
	// A grid has four bytes for each date in its span, however few the records.
	if l.rows > few*groups && (l.spec.Memory <= 0 || uint64(last-first) < uint64(l.spec.Memory/32)) {
		d.grid = newGrid(&d.steps, groups, first, last)
	}
	if d.grid == nil && first > math.MinInt32 && last < math.MaxInt32 {
		d.few = newFew(&d.steps, groups)
	}
	return d
}

func newFew(s *steps, groups int) []fewVersions {
	all := hugepage.Make[fewVersions](groups + 1)
	for g := range all {
		versions := s.group(int32(g))
		if len(versions) > few {
			versions = []step{{math.MinInt64, int32(-g)}}
		}
		for i := 0; i < few && len(versions) > 0; i++ {
			v := versions[min(i, len(versions)-1)]
			all[g].starts[i], all[g].hits[i] = int32(max(v.start, math.MinInt32)), v.hit
		}
	}
	return all
}

// newGrid returns nil if the dates lie too far apart, or the keys share too few of them.
func newGrid(s *steps, groups int, first, last int64) *grid {
	const longest, sparsest = 2_000_000, 8 // two centuries of CCYYMMDD; cells for each record
	if uint64(last-first) > longest {
		return nil
	}
	// Column 0 is for the dates before them all.
	g := &grid{first: first - 1, column: make([]int32, last-first+2)}
	for _, one := range s.list[1:] {
		if one.start >= first {
			g.column[one.start-g.first] = 1
		}
	}
	for i := 1; i < len(g.column); i++ {
		g.column[i] += g.column[i-1]
	}
	g.columns = int(g.column[len(g.column)-1]) + 1
	if int64(groups)*int64(g.columns) > sparsest*int64(len(s.list)) {
		return nil
	}
	g.hits = hugepage.Make[int32]((groups + 1) * g.columns)
	for id := 1; id <= groups; id++ {
		row := g.hits[id*g.columns:][:g.columns]
		for _, one := range s.group(int32(id)) {
			row[g.column[max(one.start, g.first)-g.first]] = one.hit
		}
		for i := 1; i < len(row); i++ {
			if row[i] == 0 {
				row[i] = row[i-1]
			}
		}
	}
	return g
}

func (d *dates) memory() int64 {
	n := d.axis.memory() + d.steps.memory() + 8*few*int64(len(d.few))
	if d.grid != nil {
		n += 4 * int64(len(d.grid.column)+len(d.grid.hits))
	}
	return n
}

// choose turns the IDs of the rows' keys into hits.
func (d *dates) choose(asOf *[vector.Size]int64, rows vector.Rows, hits *keys.IDs) {
	switch {
	case d.grid != nil:
		d.grid.choose(asOf, d.mirror, rows, hits)
	case d.few != nil:
		if countVersions(d.few, asOf, d.mirror, rows, hits) {
			d.searchCrowded(asOf, rows, hits)
		}
	default:
		d.search(asOf, rows, hits)
	}
	if d.ends == nil {
		return
	}
	for _, row := range rows {
		i := row % vector.Size
		hits[i] &= -raw.One[int32](asOf[i] <= d.ends[hits[i]])
	}
}

func (d *dates) search(asOf *[vector.Size]int64, rows vector.Rows, hits *keys.IDs) {
	for _, row := range rows {
		i := row % vector.Size
		hits[i] = d.steps.list[d.steps.find(hits[i], asOf[i]^d.mirror)].hit
	}
}

func (d *dates) searchCrowded(asOf *[vector.Size]int64, rows vector.Rows, hits *keys.IDs) {
	for i, row := range rows {
		if hits[row] < 0 {
			hits[row] = -hits[row]
			d.search(asOf, rows[i:i+1], hits)
		}
	}
}

var countVersions = countVersionsGo

// countVersionsGo turns IDs into hits, and reports whether any key was crowded. Its first loop prefetches the versions,
// so that the cache misses overlap. No branch depends on the versions.
func countVersionsGo(all []fewVersions, asOf *[vector.Size]int64, mirror int64, rows vector.Rows, hits *keys.IDs) (crowded bool) {
	var touched, signs int32
	_, _ = asOf[0], hits[0]
	for _, row := range rows {
		touched |= raw.At(all, int(hits[uint(row)%vector.Size])).starts[0]
	}
	runtime.KeepAlive(touched)
	for _, row := range rows {
		i := uint(row) % vector.Size
		f, wide := raw.At(all, int(hits[i])), asOf[i]^mirror
		date := int32(wide)
		if int64(date) != wide {
			date = int32(wide>>63) ^ math.MaxInt32
		}
		last := 2 * raw.One[uint](f.starts[2] <= date)
		last += raw.One[uint](f.starts[last+1] <= date)
		hit := f.hits[last%few]
		if f.starts[0] > date {
			hit = 0
		}
		hits[i], signs = hit, signs|hit
	}
	return signs < 0
}

func (g *grid) choose(asOf *[vector.Size]int64, mirror int64, rows vector.Rows, hits *keys.IDs) {
	column, cells, columns, first := g.column, g.hits, g.columns, g.first
	_, _ = asOf[0], hits[0]
	for _, row := range rows {
		i := row % vector.Size
		day := asOf[i] ^ mirror - first
		if uint64(day) >= uint64(len(column)) {
			day = int64(len(column)-1) &^ (day >> 63) // the last column, or for a date before them all the first
		}
		hits[i] = cells[int(hits[i])*columns+int(column[day])]
	}
}
