package summary

import (
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// groups is what one bank holds of a view's results so far.
type groups struct {
	bank   *bank
	view   *View
	parts  []*part
	index  index
	totals *aggregate.Table
	memory int64

	// taken counts the rows in totals, and review is how they stood when last looked at.
	taken  int64
	review struct{ taken, groups int64 }
	// returned counts the rows since the review whose group was not among the latest.
	returned int64
	// patience is how many groups it takes to give up on keys that hardly repeat.
	patience int64
	// passing counts down the rows that go straight to the writer.
	passing int64
	// clustered counts down the rows for which only the latest groups are kept.
	clustered  int64
	overflowed bool
}

// Past the cache, a row that opens a group costs more than it would to sort.
const (
	firstPatience = 1 << 17
	// valuesPatience is for a view that keeps values apart, for a median or a distinct count. Those seldom repeat unless they are few.
	valuesPatience = 1 << 14
	// rest is how many rows are passed on for each that was tried in vain.
	rest = 64
	// latest is how many groups are kept while keys are clustered: while a key's rows come close
	// together and never again, as a journal's lines do. So few stay in the cache.
	latest = 1 << 14
)

func newGroups(b *bank, v *View, parts []*part) *groups {
	g := &groups{bank: b, view: v, parts: parts, index: newIndex(parts), totals: aggregate.New(v.columns), patience: firstPatience}
	if len(v.keys) > len(v.view.Keys) {
		g.patience = valuesPatience
	}
	for _, p := range parts {
		p.users = append(p.users, g)
	}
	return g
}

// take sums rows, whose keys the parts have coded, into their groups.
func (g *groups) take(columns []*vector.Vector, rows vector.Rows, s *scratch) {
	before := g.totals.Len()
	numbers := g.index.number(rows, s)
	g.totals.Add(rows, numbers, g.index.groups, columns)
	g.taken += int64(len(rows))
	// Arrays that double may hold twice what is in use.
	g.bank.account(&g.memory, 2*g.totals.Memory()+g.index.memory())
	if g.clustered > 0 {
		g.clustered -= int64(len(rows))
		return
	}
	if g.bank.merging {
		return
	}
	if 2*int64(before) >= g.patience {
		g.returned += countBelow(numbers, int32(before-latest/2))
	}
	if g.totals.Len() > before {
		g.reviewKeys()
	}
}

func countBelow(groups []int32, limit int32) (n int64) {
	for _, g := range groups {
		n += raw.One[int64](g < limit)
	}
	return n
}

// reviewKeys gives up a large table if a good part of the rows since it was last
// looked at have still opened groups, or if a small table would have done as well.
func (g *groups) reviewKeys() {
	count := int64(g.totals.Len())
	if count < g.review.groups+g.patience/8 {
		return
	}
	opened, taken, returned := count-g.review.groups, g.taken-g.review.taken, g.returned
	g.review.groups, g.review.taken, g.returned = count, g.taken, 0
	switch {
	case count < g.patience:
	case 5*opened > 2*taken:
		g.passing, g.patience = rest*g.taken, 4*g.patience
		g.evict()
	case 4*returned < opened:
		g.clustered = rest * g.taken
	}
}

// keepLatest evicts the groups of clustered keys once there are enough, and
// forgets those keys' codes unless another view still gains by them.
func (g *groups) keepLatest() {
	if g.clustered <= 0 || g.totals.Len() < latest {
		return
	}
	for _, p := range g.parts {
		keepsAll := func(other *groups) bool { return other.clustered <= 0 && other.passing <= 0 }
		if p.coder != nil && p.coder.Len() >= latest && !slices.ContainsFunc(p.users, keepsAll) {
			p.evict()
		}
	}
	g.evict()
}

// evict gives up the groups and their memory. The thread writes them once it has left the bank.
func (g *groups) evict() {
	if g.passing <= 0 && g.taken < 2*int64(g.totals.Len()) {
		g.passing = rest * g.taken
	}
	g.overflowed = true
	if g.totals.Len() > 0 {
		g.bank.evicted = append(g.bank.evicted, eviction{g.view, g.totals})
		g.totals = aggregate.New(g.view.columns)
		g.restart()
	}
}

// restart forgets the keys of the groups, whose totals have gone.
func (g *groups) restart() {
	g.index, g.taken, g.review.taken, g.review.groups = newIndex(g.parts), 0, 0, 0
	g.bank.account(&g.memory, 0)
}
