package extract

import (
	"cmp"
	"strings"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// tally is one thread's counts.
type tally struct {
	views  map[*views.View]*viewTally
	joins  map[*logictable.Join]*joinTally
	events eventTallies
}

type viewTally struct {
	read, extracted, performed, reused int64
	// received is the writes to the view or dataset, whichever view made them; filed is the view's own to datasets.
	received, filed int64
}

type joinTally struct {
	found, notFound, reused int64
	misses                  *reference.Misses
	amounts                 missedAmounts
	// matched is the reference records that a tracked join found.
	tracked bool
	matched positions
}

// eventTallies count the faults that the run went on past.
type eventTallies map[eventKey]*eventTally

type eventKey struct {
	kind          control.EventKind
	subject, what string
}

type eventTally struct {
	count int64
	first place
}

func newTally() tally {
	return tally{map[*views.View]*viewTally{}, map[*logictable.Join]*joinTally{}, eventTallies{}}
}

func (t tally) of(view *views.View) *viewTally {
	if t.views[view] == nil {
		t.views[view] = new(viewTally)
	}
	return t.views[view]
}

func (t tally) ofJoin(j *logictable.Join, keys vector.Schema, memory *budget.Share) *joinTally {
	if t.joins[j] == nil {
		t.joins[j] = &joinTally{misses: reference.NewMisses(keys, memory), tracked: j.Tracked}
	}
	return t.joins[j]
}

func (t eventTallies) addAll(other eventTallies) {
	for key, event := range other {
		t.add(key, *event)
	}
}

func (t eventTallies) add(key eventKey, more eventTally) {
	event := t[key]
	if event == nil {
		t[key] = &more
		return
	}
	event.count += more.count
	if cmp.Or(cmp.Compare(more.first.unit, event.first.unit), cmp.Compare(more.first.record, event.first.record)) < 0 {
		event.first = more.first
	}
}

// count adds up what the rows did in a batch.
func (m *machine) count() {
	for _, b := range m.visited {
		for _, s := range b.counted {
			m.countRow(s)
		}
	}
	if m.claimed != nil && len(m.visited) > 0 {
		m.countUnclaimed(m.visited[0].rows) // The first view gets every record that was not rejected.
	}
}

// countUnclaimed counts the records that meet none of their file's when conditions.
func (m *machine) countUnclaimed(records *vector.Mask) {
	if rows := records.Without(&m.claimed.Holds); rows.Any() {
		key := eventKey{control.Unclaimed, m.set.File.Name, "no `when` claims the record"}
		m.worker.tally.events.add(key, eventTally{int64(rows.Count()), m.worker.at.of(rows.First())})
	}
}

func (m *machine) countRow(s *step) {
	rows := s.block.rows
	if s.join != nil && (s.join.outer != nil || s.join.inherited) {
		m.countSharedJoin(s)
		return
	}
	if s.call != nil && s.call.Expr.Exit.Host {
		m.countCall(s)
		rows = new(s.call.remaining(rows))
	}
	switch s.effect {
	case logictable.StartsView:
		if !s.row.Idle {
			s.tally.read += int64(rows.Count())
		}
	case logictable.Reuses:
		reused := int64(s.reused.Count())
		s.tally.reused += reused
		s.join.tally.reused += reused
	case logictable.Searches:
		s.tally.performed += int64(rows.Count())
		if s.join.tally.count(s.join, rows, &s.node.Holds); s.join.missed.Any() {
			s.join.tally.amounts.add(m, s.join, &s.join.missed)
		}
	case logictable.Writes:
		m.countWrites(s, int64(rows.Count()))
	}
}

func (m *machine) countWrites(s *step, written int64) {
	if s.write.piped != nil {
		s.write.piped.count()
	} else {
		s.write.target.received += written
		if s.write.target != s.tally {
			s.tally.filed += written
		}
	}
	if s.row.Write.Counted {
		s.tally.extracted += written
	}
	if limited(s.row) {
		m.worker.phase.limits.count(s.row, written)
	}
}

func (t *joinTally) count(j *join, searched, holds *vector.Mask) {
	found := searched.And(holds)
	t.found += int64(found.Count())
	j.missed = searched.Without(holds)
	if j.missed.Any() {
		t.notFound += int64(j.missed.Count())
		if j.asOf == nil {
			t.misses.Add(j.keys, &j.missed)
		} else {
			t.misses.AddDated(j.keys, j.asOf.Vector, j.asOf.Column.Grain, &j.missed)
		}
	}
	if t.tracked {
		for row := range found.All() {
			t.matched = t.matched.with(j.position(row))
		}
	}
}

// countEvent counts the records in which the run went on past a fault.
func (f *fault) countEvent(rows *vector.Mask) {
	m := f.machine
	subject, known := m.subjects[f.Node]
	if !known {
		subject, _ = f.field(0)
		if f.Policy == views.Tolerate || subject == "" {
			subject = strings.Trim(whereabouts(f.user(-1))+", "+subject, ", ")
		}
		m.subjects[f.Node] = subject
	}
	key := eventKey{control.MainframeRule, subject, f.Reason}
	if f.Policy == views.Blank {
		key.kind = control.InvalidAsEmpty
	}
	m, rows = f.oncePerRecord(rows)
	if rows.Any() {
		m.worker.tally.events.add(key, eventTally{int64(rows.Count()), m.placeOf(rows.First())})
	}
}
