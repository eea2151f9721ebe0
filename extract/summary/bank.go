package summary

import (
	"slices"
	"sync"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
)

// bank holds the groups of some views, and the codes of their keys. One thread at a time uses it.
type bank struct {
	mu          sync.Mutex
	limit, used int64
	// merging is set where rows are partial results, which seldom repeat.
	merging bool

	parts map[partName]*part
	// groups has, for each view, those of each combination of parts that its inputs have as keys. all lists them.
	groups map[*View][]*groups
	all    []*groups
	// evicted collects the groups that one call of add gives up.
	evicted []eviction
}

// eviction is groups that have left their bank, and have yet to be written.
type eviction struct {
	view   *View
	totals *aggregate.Table
}

func newBank(limit int64) *bank {
	return &bank{limit: limit, parts: map[partName]*part{}, groups: map[*View][]*groups{}}
}

// leastViews is the fewest views of a bank that threads share. Each bank codes its keys for itself, and this many views repay that.
const leastViews = 32

// dealBanks says which bank a thread uses for each view of the list.
//
// The views are dealt into hands, and each hand has enough copies of its bank for there to be about
// as many banks as threads, or up to twice as many. So the more views there are, the fewer copies
// of each one's groups. A view whose order counts needs a thread's own bank, which it empties after each unit.
func dealBanks(list []*View, threads int, memory int64) (bankOf func(view, thread int) *bank) {
	newBanks := func(n int, memory int64) (banks []*bank) {
		for range n {
			banks = append(banks, newBank(memory/int64(n)))
		}
		return banks
	}
	unordered := slices.DeleteFunc(slices.Clone(list), func(v *View) bool { return v.ordered })
	hands := min(len(unordered)/leastViews, 2*threads)
	if hands < 2 || threads == 1 {
		own := newBanks(threads, memory)
		return func(_, thread int) *bank { return own[thread] }
	}
	if len(unordered) < len(list) {
		memory /= 2
	}
	copies := max((threads+hands/2)/hands, 1)
	own, shared := newBanks(threads, memory), newBanks(hands*copies, memory)
	return func(view, thread int) *bank {
		if list[view].ordered {
			return own[thread]
		}
		return shared[view%hands*copies+thread%copies]
	}
}

// add sums the rows that some inputs of one thread have selected, except where it sets an input's passes.
// It returns the groups that it has no more use or room for.
func (b *bank) add(inputs []*Input, s *scratch) (evicted []eviction) {
	b.code(inputs, s)
	for _, input := range inputs {
		rows := s.lister.Rows(&input.rows)
		if input.Witness != nil {
			input.Witness(rows)
		}
		if input.passes {
			input.groups.passing -= int64(len(rows))
		} else {
			input.groups.take(input.columns, rows, s)
		}
	}
	// The codes must last until every input has taken its rows.
	for _, input := range inputs {
		input.groups.keepLatest()
	}
	if b.used > b.limit {
		b.makeRoom()
	}
	evicted, b.evicted = b.evicted, nil
	return evicted
}

// code settles which inputs' rows are summed, and codes each of their keys once.
func (b *bank) code(inputs []*Input, s *scratch) {
	needed := s.needed[:0]
	for _, input := range inputs {
		if input.groups == nil {
			input.groups = b.groupsFor(input)
		}
		if input.passes = input.groups.passing > 0; input.passes {
			continue
		}
		for i, p := range input.groups.parts {
			if !p.rows.Any() {
				p.vector[0], needed = input.columns[input.table.keys[i]], append(needed, p)
			}
			p.rows.Add(&input.rows)
		}
	}
	for i, p := range needed {
		if i == len(s.codes) {
			s.codes = append(s.codes, new([vector.Size]int32))
		}
		p.code(s.lister.Rows(&p.rows), s.codes[i])
		p.rows = vector.Mask{}
	}
	s.needed = needed
}

// groupsFor returns the groups that an input adds to, which another thread's input may have started.
func (b *bank) groupsFor(input *Input) *groups {
	v := input.table.View
	var parts []*part
	for i, key := range input.keys {
		parts = append(parts, b.part(key, v.schema[v.keys[i]], v.ordered))
	}
	if i := slices.IndexFunc(b.groups[v], func(g *groups) bool { return slices.Equal(g.parts, parts) }); i >= 0 {
		return b.groups[v][i]
	}
	g := newGroups(b, v, parts)
	b.groups[v], b.all = append(b.groups[v], g), append(b.all, g)
	return g
}

// account notes that one holder of memory now takes so many bytes.
func (b *bank) account(holder *int64, now int64) {
	b.used += now - *holder
	*holder = now
}

// makeRoom empties the largest holders of memory, until a quarter of it is free.
func (b *bank) makeRoom() {
	for b.used > b.limit-b.limit/4 {
		var most int64
		var largest interface{ evict() }
		for _, g := range b.all {
			if g.memory > most {
				most, largest = g.memory, g
			}
			for _, p := range g.parts {
				if p.memory > most {
					most, largest = p.memory, p
				}
			}
		}
		largest.evict()
	}
}
