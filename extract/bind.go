package extract

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// newMachine binds a set's rows to nodes. Machines share tables of dictionary
// entries, so only one is built at a time.
func (w *worker) newMachine(set *logictable.Set) *machine { return w.newMachineIn(set, nil, false) }

// newMachineIn binds a set that runs beneath a fan, or beneath none if within is nil.
// Own is true if the set is the fan's own, and false if it reads a pipe that the fan's rows write to.
func (w *worker) newMachineIn(set *logictable.Set, within *fan, own bool) *machine {
	m := &machine{worker: w, set: set, within: within, clock: &w.batch, joins: map[int]*join{}, calls: map[*views.Expr]*call{}, subjects: map[*compute.Node]string{}, counted: map[faultKey]vector.Mask{}}
	if within != nil {
		m.clock = &within.chunk
	}
	if own {
		m.fan = within
	}
	m.graph = compute.NewGraph(compute.Options{Leaf: m.bindLeaf, Shared: w.shared})
	blockAt := cutBlocks(set.Rows)
	target := func(index int) *block {
		if b := blockAt[index]; b != nil && set.Rows[index].Function.Effect != logictable.StartsView {
			return b
		}
		return nil
	}
	var b *block
	var tally *viewTally
	s, traced := new(step), w.phase.options.Trace != nil
	for i, row := range set.Rows {
		if row.Function.Effect == logictable.Marks {
			continue
		}
		if blockAt[i] != nil {
			b = blockAt[i]
			m.blocks = append(m.blocks, b)
		}
		b.next = target(i + 1)
		*s = step{row: row, effect: row.Function.Effect, block: b}
		if s.effect == logictable.StartsView {
			b.view = cmp.Or(row.View, new(views.View)) // the rows that load a table have none
			if own {
				b.view = new(views.View) // A view that stops still finishes the rows of its last record.
			}
			tally = w.tally.of(row.View)
		}
		s.tally = tally
		if row.Function.Effect.Branches() {
			s.yes, s.no = target(row.True), target(row.False)
		}
		m.bindStep(s)
		if !traced && s.idle() {
			if s.effect == logictable.Jumps {
				b.next = s.yes
			}
			continue
		}
		b.steps = append(b.steps, s)
		if s.effect != logictable.Computes && s.effect != logictable.Tests && s.effect != logictable.Jumps {
			b.counted = append(b.counted, s)
		}
		s = new(step)
	}
	if set.Claimed != nil {
		m.claimed = m.graph.Node(set.Claimed)
	}
	if w.phase.options.MaxRejects > 0 {
		for _, carried := range set.Carried {
			m.graph.Node(carried) // which follows its headers
		}
	}
	m.prune()
	return m
}

// prune sends records straight past the blocks that had only idle rows: a third of a typical table.
func (m *machine) prune() {
	through := func(b *block) *block {
		if b != nil && len(b.steps) == 0 {
			return b.next
		}
		return b
	}
	// Branches only go forward.
	for _, b := range slices.Backward(m.blocks) {
		b.next = through(b.next)
		for _, s := range b.steps {
			s.yes, s.no = through(s.yes), through(s.no)
		}
	}
	m.blocks = slices.DeleteFunc(m.blocks, func(b *block) bool { return len(b.steps) == 0 })
}

// idle reports whether the step only jumps, or names a constant or a looked-up value. Such a step
// can be left out unless the run is traced: a later row that uses the value asks for it, and raises its faults.
func (s *step) idle() bool {
	return s.effect == logictable.Jumps ||
		s.effect == logictable.Computes && s.row.Keeps == nil && (s.node.Constant || s.node.Expr.Op == views.OpLookup)
}

// cutBlocks returns a block for each row that starts one.
func cutBlocks(rows []*logictable.Row) []*block {
	blockAt := make([]*block, len(rows))
	start := func(index int) {
		if blockAt[index] == nil && rows[index].Function.Effect != logictable.Marks {
			blockAt[index] = new(block)
		}
	}
	for i, row := range rows {
		if row.Function.Effect == logictable.StartsView {
			start(i)
		}
		if row.Function.Effect.Branches() {
			start(i + 1)
			start(row.True)
			start(row.False)
		}
	}
	return blockAt
}

func (m *machine) bindStep(s *step) {
	row, g := s.row, m.graph
	if row.Value != nil {
		s.node = g.Node(row.Value)
	}
	if m.worker.phase.options.Trace != nil {
		for _, operand := range row.Operands {
			g.Node(operand.Value)
		}
	}
	if row.Join != nil {
		s.join = m.joins[row.Join.ID]
	}
	s.call = m.calls[row.Call]
	if row.Keeps != nil {
		m.bindStore(s)
	}
	if row.Write != nil {
		m.bindWrite(s)
	}
	if row.Each != nil {
		m.bindFan(s)
	}
}
