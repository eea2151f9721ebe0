package extract

import (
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
	// sites are the writes to views, those of piped machines and of fans included, in the order that they run.
	sites []*site
	// pipes are the machine's own writes to pipes.
	pipes []*site
	// fans are the EACH rows, and exits those and the writes to views, in the order that they run. Both include
	// those of piped machines, whose rows are this machine's too, but nothing beneath a fan.
	fans  []*fan
	exits []*site
	// within is the fan whose chunks are the machine's batches, if any. fan is the same, unless the machine reads a pipe.
	within, fan *fan
	joins       map[int]*join
	// mergers are in the order of their joins, each after those that its key needs.
	mergers []*merger
	// subjects remembers what the control report calls the nodes that had events.
	subjects map[*compute.Node]string
	// recollections are the values kept from record to record.
	recollections []*recollection
	// carriers follow the headers of those that are carried, each after the ones that it is under.
	carriers []*carrier

	// batch is the latest that the machine has run, as clock counts them: the worker's, or its fan's.
	batch uint64
	clock *uint64
	// live is the rows of that batch.
	live vector.Mask
	// counted has the rows of the batch in which a fault has counted, if the machine has fans.
	counted map[faultKey]vector.Mask
	// visited lists the blocks that some record of this batch reached.
	visited []*block
	// passed and failed are room for the two sides of a branch.
	passed, failed vector.Mask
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

	// reached is set if any record has come to the block in this batch. Only then is rows the selection.
	reached bool
	rows    vector.Mask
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
	site   *site
}

// run takes the batch that has begun through every row. It changes nothing outside the machine but its memory of earlier records.
func (m *machine) run(live *vector.Mask) {
	limits, alive := m.worker.phase.limits, live.Any()
	if m.claimed != nil {
		m.claimed.Need(live)
	}
	for _, b := range m.blocks {
		if b.view != nil && alive && (b.view.ExtractLimit == 0 || !limits.reached[b.view]) {
			b.receive(live)
		}
		if !b.reached {
			continue
		}
		m.visited = append(m.visited, b)
		onward := &b.rows
		for _, s := range b.steps {
			onward = m.execute(s, onward)
		}
		if onward != nil {
			b.next.receive(onward)
		}
	}
	m.remember()
}

// begin starts a batch, whose inputs are in place.
func (m *machine) begin(live *vector.Mask) {
	for _, b := range m.visited {
		b.reached = false
	}
	m.batch, m.visited = *m.clock, m.visited[:0]
	m.live = *live
	clear(m.counted)
	m.graph.Begin(live)
	for _, r := range m.recollections {
		r.begin(m.worker, live)
	}
}

// receive adds records, at least one, to the block's selection.
func (b *block) receive(rows *vector.Mask) {
	switch {
	case b == nil:
	case b.reached:
		b.rows.Add(rows)
	default:
		b.rows, b.reached = *rows, true
	}
}

// split sends records to a row's two targets.
func (m *machine) split(s *step, rows *vector.Mask) {
	if s.yes == s.no {
		s.yes.receive(rows)
		return
	}
	anyPassed, anyFailed := rows.Split(&s.node.Holds, &m.passed, &m.failed)
	if anyPassed {
		s.yes.receive(&m.passed)
	}
	if anyFailed {
		s.no.receive(&m.failed)
	}
}

// execute runs one row, and returns the records that go on to the next, if any.
func (m *machine) execute(s *step, rows *vector.Mask) *vector.Mask {
	switch s.effect {
	case logictable.Jumps:
		s.yes.receive(rows)
		return nil
	case logictable.Tests:
		s.node.Need(rows)
		m.split(s, rows)
		return nil
	case logictable.Reuses:
		return m.reuse(s, rows)
	case logictable.Searches:
		s.node.Need(rows)
		s.join.made.Add(rows)
		m.split(s, rows)
		return nil
	case logictable.Computes:
		s.node.Need(rows)
	case logictable.FansOut:
		s.node.Need(rows)
		s.site.fan.reach()
	case logictable.Writes:
		for _, node := range s.site.values {
			node.Need(rows)
		}
		if piped := s.site.piped; piped != nil {
			for i, input := range piped.inputs {
				if input != nil {
					*input = *s.site.values[i].Vector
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
	known, open := rows, (*vector.Mask)(nil)
	anyKnown := true
	if !j.made.Covers(rows) {
		known, open = &j.known, &j.open
		anyKnown, _ = rows.Split(&j.made, known, open)
	}
	if anyKnown {
		m.split(s, known)
	}
	// A view that comes to one join twice takes it over only once.
	*s.reused = *known
	if j.view != s.row.View {
		j.view, j.asked = s.row.View, *rows
	} else {
		s.reused.Remove(&j.asked)
		j.asked.Add(rows)
	}
	return open
}

// each calls visit for every row that ran in this batch, in order, the rows of piped machines included.
func (m *machine) each(visit func(*machine, *step)) {
	for _, b := range m.visited {
		for _, s := range b.steps {
			visit(m, s)
			if s.site != nil && s.site.piped != nil {
				s.site.piped.each(visit)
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
