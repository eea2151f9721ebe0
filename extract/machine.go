package extract

import (
	"cmp"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// machine runs one set's rows for one thread. The views that read a pipe run on
// a machine of their own, within the row that writes to it, and see each piped
// record in the same row of the batch as the event record that it came from.
type machine struct {
	worker *worker
	set    *logictable.Set
	graph  *compute.Graph
	// inputs are the vectors of the set's OpInput nodes, by index; nil where none is used.
	inputs []*vector.Vector
	blocks []*block
	// claimed is the set's Claimed, if it has one.
	claimed *compute.Node
	// writes are the writes to views, in the order that they run. They include those of piped machines and of fans.
	writes []*writePoint
	// pipes are the machine's own writes to pipes.
	pipes []*writePoint
	// fans are the EACH rows. writesAndFans has them and the writes to views, in the order that they run. Both lists
	// include the rows of piped machines, which run on this machine's batch, but nothing beneath a fan.
	fans          []*fan
	writesAndFans []*writePoint
	// within is the fan whose chunks are the machine's batches, if any. fan is the same, unless the machine reads a pipe.
	within, fan *fan
	joins       map[int]*join
	calls       map[*views.Expr]*call
	// mergers are in the order of their joins, each after those that its key needs.
	mergers []*merger
	// subjects remembers what the control report calls the nodes that had events.
	subjects map[*compute.Node]string
	// lookbacks are the nodes whose values come from earlier records.
	lookbacks []*lookback
	// trackers follow the headers of the carried values, outer headers first.
	trackers []*headerTracker

	// batch is the latest that the machine has run, as clock counts them: the worker's, or its fan's.
	batch uint64
	clock *uint64
	// live is the rows of that batch.
	live vector.Mask
	// offered is those of them that the next view gets, or nil for none. An exit may have skipped some.
	offered *vector.Mask
	// counted has the rows of the batch in which a fault has counted, if the machine has fans.
	counted map[faultKey]vector.Mask
	// visited lists the blocks that some record of this batch reached.
	visited []*block
	// selections is a pool of masks for the blocks. This batch has used the first taken of them. none stays empty.
	selections []*vector.Mask
	taken      int
	none       vector.Mask
}

// block is a run of rows with one way in, which therefore share one selection.
// A nil block takes the records that a view is done with.
type block struct {
	// counted are those of the steps that the control report counts.
	steps, counted []*step
	// next takes the records that leave the last row without branching.
	next *block
	// view is set if the block starts one.
	view *views.View

	// reached is set if any record has come to the block in this batch. Only then is rows the selection,
	// which is shared with the block before if all that block's records came here.
	reached bool
	rows    *vector.Mask
}

// step is a row, bound to the nodes that it works on.
type step struct {
	row    *logictable.Row
	effect logictable.Effect
	block  *block
	node   *compute.Node
	// yes and no are the blocks of the row's targets.
	yes, no *block
	tally   *viewTally

	join *join
	// reused is the records whose join this view first took over at this row.
	reused *vector.Mask
	write  *writePoint
	call   *call
}

// run takes the batch that has begun through every row. Outside the machine it changes only the cross-record state.
func (m *machine) run(live *vector.Mask) {
	stopped := m.worker.phase.limits.reached
	if m.claimed != nil {
		m.claimed.Need(live)
	}
	m.offered = m.selectionOf(*live)
	for _, b := range m.blocks {
		if b.view != nil && (len(stopped) == 0 || !stopped[b.view]) {
			m.send(m.offered, b)
		}
		if !b.reached {
			continue
		}
		m.visited = append(m.visited, b)
		onward := b.rows
		for _, s := range b.steps {
			onward = m.execute(s, onward)
		}
		m.send(onward, b.next)
	}
	m.saveStates()
}

// begin starts a batch, whose inputs are in place.
func (m *machine) begin(live *vector.Mask) {
	for _, b := range m.visited {
		b.reached = false
	}
	m.batch, m.visited, m.taken = *m.clock, m.visited[:0], 0
	m.live = *live
	clear(m.counted)
	m.graph.Begin(live)
	for _, r := range m.lookbacks {
		r.begin(m.worker, live)
	}
}

// newSelection returns room for a selection that lasts until the next batch.
func (m *machine) newSelection() *vector.Mask {
	if m.taken == len(m.selections) {
		m.selections = append(m.selections, new(vector.Mask))
	}
	m.taken++
	return m.selections[m.taken-1]
}

// selectionOf returns a selection of some records, or nil if there are none.
func (m *machine) selectionOf(rows vector.Mask) *vector.Mask {
	if !rows.Any() {
		return nil
	}
	selection := m.newSelection()
	*selection = rows
	return selection
}

// send adds records, if rows is not nil, to a block's selection. The block may keep rows itself.
func (m *machine) send(rows *vector.Mask, to *block) {
	switch {
	case to == nil || rows == nil:
	case to.reached:
		both := m.newSelection()
		*both = *to.rows
		both.Add(rows)
		to.rows = both
	default:
		to.rows, to.reached = rows, true
	}
}

// divide returns those of some records that are in a set, and the others. A side with no records is nil.
func (m *machine) divide(rows, by *vector.Mask) (in, out *vector.Mask) {
	in, out = m.newSelection(), m.newSelection()
	switch anyIn, anyOut := rows.Split(by, in, out); {
	case !anyOut:
		m.taken -= 2
		return rows, nil
	case !anyIn:
		m.taken -= 2
		return nil, rows
	}
	return in, out
}

// split sends records to a row's two targets.
func (m *machine) split(s *step, rows *vector.Mask) {
	if s.yes == s.no {
		m.send(rows, s.yes)
		return
	}
	passed, failed := m.divide(rows, &s.node.Holds)
	if s.no == nil && passed != nil && failed != nil {
		m.taken-- // The view is done with the records that failed, whose selection is the latest.
	}
	m.send(passed, s.yes)
	m.send(failed, s.no)
}

// execute runs one row, and returns the records that go on to the next, if any.
func (m *machine) execute(s *step, rows *vector.Mask) *vector.Mask {
	switch s.effect {
	case logictable.Jumps:
		m.send(rows, s.yes)
		return nil
	case logictable.Tests:
		s.node.Need(rows)
		m.split(s, rows)
		return nil
	case logictable.Reuses:
		return m.reuse(s, rows)
	case logictable.Searches:
		if s.call != nil {
			m.searchByExit(s, rows)
			return nil
		}
		s.node.Need(rows)
		s.join.made.Add(rows)
		m.split(s, rows)
		return nil
	case logictable.Computes:
		s.node.Need(rows)
	case logictable.FansOut:
		m.worker.caller = s.caller()
		for _, node := range s.write.values {
			node.Need(rows)
		}
		s.write.fan.reach()
	case logictable.Writes:
		for _, node := range s.write.values {
			node.Need(rows)
		}
		if piped := s.write.piped; piped != nil {
			for i, input := range piped.inputs {
				if input != nil {
					*input = *s.write.values[i].Vector
				}
			}
			piped.begin(rows)
			piped.run(rows)
		}
	}
	return rows
}

// reuse branches for the records whose join has been made, and returns the others.
func (m *machine) reuse(s *step, rows *vector.Mask) *vector.Mask {
	j := s.join
	if j.batch != m.batch {
		j.batch, j.made, j.view = m.batch, vector.Mask{}, nil
	}
	known, open := m.divide(rows, &j.made)
	if known != nil {
		m.split(s, known)
	}
	s.reused = cmp.Or(known, &m.none)
	if j.view != s.row.View {
		j.view, j.asked = s.row.View, *rows
	} else {
		// A view that comes to one join twice takes it over only once.
		_, fresh := m.divide(s.reused, &j.asked)
		s.reused = cmp.Or(fresh, &m.none)
		j.asked.Add(rows)
	}
	return open
}

// each calls visit for every row that ran in this batch, in order, the rows of piped machines included.
func (m *machine) each(visit func(*machine, *step)) {
	for _, b := range m.visited {
		for _, s := range b.steps {
			visit(m, s)
			if s.write != nil && s.write.piped != nil {
				s.write.piped.each(visit)
			}
		}
	}
}

// drop takes rejected records out of every selection.
func (m *machine) drop(rejected *vector.Mask) {
	m.each(func(_ *machine, s *step) {
		s.block.rows.Remove(rejected)
		if s.reused != nil {
			s.reused.Remove(rejected)
		}
	})
}
