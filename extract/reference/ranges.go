package reference

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
	"github.com/onepass/onepass/views"
)

// ranges finds the record whose range holds a value.
//
// The bounds cut each key's values into disjoint segments, which are the leaves of a
// segment tree. A record is listed, by date, at the few nodes that cover its
// range, so a search looks at one leaf and its ancestors. Where ranges do not
// overlap, every record is at a leaf and the search ends there.
type ranges struct {
	ordinals ordinals
	mirror   int64
	cuts     steps
	// Leaf i is node len(cuts.list)+i, and height is the number of levels in use.
	nodes  steps
	height int

	dated      bool
	dates      axis
	duplicates views.Duplicates
}

// interval is a record's range, with its key ID and its date.
type interval struct {
	id, hit          int32
	date, start, end int64
}

func (l *load) newRanges(ids []int32, groups int, c *conflict) *ranges {
	r := &ranges{ordinals: l.newOrdinals(), dated: l.dated(), duplicates: l.spec.Duplicates}
	if r.dated {
		r.dates = l.newAxis(l.dateFrom, l.dateTo, asStored)
	}
	bounds := l.newAxis(l.rangeFrom, l.rangeTo, r.ordinals.stored)
	r.mirror = bounds.mirror
	intervals := l.intervals(ids, &bounds, &r.dates, c)
	r.cuts = newSteps(groups, func(yield func(int32, step) bool) {
		for _, s := range intervals {
			if !yield(s.id, step{start: s.start}) || s.end < math.MaxInt64 && !yield(s.id, step{start: s.end + 1}) {
				return
			}
		}
	}, func(int32, int32) int32 { return 0 })
	prefer := func(a, b int32) int32 { return winner(r.duplicates, a, b) }
	if l.all() {
		prefer = nil
	}
	r.nodes = newSteps(2*len(r.cuts.list), func(yield func(int32, step) bool) {
		for _, s := range intervals {
			if !r.cover(s, yield) {
				return
			}
		}
	}, prefer)
	r.dates.starts = nil
	return r
}

// intervals lists the ranges that are not empty, and notes those that overlap as duplicates.
func (l *load) intervals(ids []int32, bounds, dates *axis, c *conflict) []interval {
	intervals := make([]interval, 0, len(ids))
	for row, id := range ids {
		s := interval{id: id, hit: int32(row + 1), start: bounds.starts[row+1], end: math.MaxInt64}
		if dates.starts != nil {
			s.date = dates.starts[s.hit]
		}
		if bounds.ends != nil {
			s.end = bounds.ends[s.hit]
		}
		if s.start <= s.end {
			intervals = append(intervals, s)
		}
	}
	slices.SortFunc(intervals, func(a, b interval) int {
		return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.date, b.date), cmp.Compare(a.start, b.start), cmp.Compare(a.hit, b.hit))
	})
	rivals := func(a, b *interval) bool { return a.id == b.id && a.date == b.date }
	// Without upper bounds, a range lasts until the next one with the same key and date starts.
	for i := len(intervals) - 2; i >= 0 && bounds.ends == nil; i-- {
		switch s, next := &intervals[i], &intervals[i+1]; {
		case !rivals(s, next):
		case s.start == next.start:
			s.end = next.end
		default:
			s.end = next.start - 1
		}
	}
	var furthest *interval
	for i := range intervals {
		s := &intervals[i]
		overlaps := furthest != nil && rivals(s, furthest) && s.start <= furthest.end
		if overlaps {
			l.note(c, furthest.hit, s.hit)
		}
		if !overlaps || s.end > furthest.end {
			furthest = s
		}
	}
	return intervals
}

// cover yields the nodes whose leaves together are a range.
func (r *ranges) cover(s interval, yield func(int32, step) bool) bool {
	leaves := int32(len(r.cuts.list))
	from, to := leaves+r.cuts.find(s.id, s.start), leaves+r.cuts.find(s.id, s.end)+1
	for level := 1; from < to; level, from, to = level+1, (from+1)/2, to/2 {
		r.height = max(r.height, level)
		if from%2 == 1 && !yield(from, step{s.date, s.hit}) || to%2 == 1 && !yield(to-1, step{s.date, s.hit}) {
			return false
		}
	}
	return true
}

func (r *ranges) memory() int64 {
	return r.cuts.memory() + r.nodes.memory() + r.dates.memory() + r.ordinals.memory()
}

// choose turns the IDs of the rows' keys into hits. Under AllDuplicates it gives any one hit, and saves each row's
// point so that a Cursor can list them all.
func (r *ranges) choose(asOf, within *vector.Vector, rows vector.Rows, hits *keys.IDs, points *[vector.Size]point) {
	for _, row := range rows {
		if hits[row] == 0 {
			continue
		}
		var date int64
		if r.dated {
			date = asOf.Low[row] ^ r.dates.mirror
		}
		leaf := r.cuts.find(hits[row], r.ordinals.point(within, int(row))^r.mirror)
		if points != nil {
			points[row], hits[row] = point{leaf, date}, 0
			for hit := range r.covering(points[row]) {
				hits[row] = hit
				break
			}
			continue
		}
		hit := r.latest(leaf, date)
		if r.dates.ended(hit, date) {
			hit = 0
		}
		hits[row] = hit
	}
}

// latest returns, of the records that cover a leaf, the last to start by a date.
func (r *ranges) latest(leaf int32, date int64) int32 {
	var best step
	node := int32(len(r.cuts.list)) + leaf
	for range r.height {
		switch s := r.nodes.list[r.nodes.find(node, date)]; {
		case s.hit == 0:
		case best.hit == 0 || s.start > best.start:
			best = s
		case s.start == best.start:
			best.hit = winner(r.duplicates, best.hit, s.hit)
		}
		node /= 2
	}
	return best.hit
}

// point is what a row searches for: the leaf that holds its value, and its date.
type point struct {
	leaf int32
	date int64
}

// covering yields, in no order, all the records that cover a leaf and are in force on a date. If records have no end
// date, each is in force until a later one starts.
func (r *ranges) covering(p point) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		bottom, earliest := int32(len(r.cuts.list))+p.leaf, int64(math.MinInt64)
		for level := 0; level < r.height && r.dated && r.dates.ends == nil; level++ {
			if at := r.nodes.find(bottom>>level, p.date); at > 0 {
				earliest = max(earliest, r.nodes.list[at].start)
			}
		}
		for level := range r.height {
			node := bottom >> level
			for at := r.nodes.find(node, p.date); at >= r.nodes.bounds[node] && r.nodes.list[at].start >= earliest; at-- {
				if hit := r.nodes.list[at].hit; !r.dates.ended(hit, p.date) && !yield(hit) {
					return
				}
			}
		}
	}
}
