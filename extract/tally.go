package extract

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/onepass/onepass/extract/reference"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// commonestKeys is how many of a lookup's missing keys the control report lists.
const commonestKeys = 10

// tally is one thread's counts.
type tally struct {
	views  map[*views.View]*viewTally
	joins  map[*logictable.Join]*joinTally
	events map[eventKey]*eventTally
}

type viewTally struct {
	read, extracted, performed, reused int64
	// received is the writes to the view or dataset, whichever view made them; filed is the view's own to datasets.
	received, filed int64
}

type joinTally struct {
	found, notFound, reused int64
	misses                  *reference.Misses
	// matched is the reference records that a tracked join found.
	tracked bool
	matched positions
}

type eventKey struct {
	kind          control.EventKind
	subject, what string
}

type eventTally struct {
	count int64
	first place
}

func newTally() tally {
	return tally{map[*views.View]*viewTally{}, map[*logictable.Join]*joinTally{}, map[eventKey]*eventTally{}}
}

func (t tally) of(view *views.View) *viewTally {
	if t.views[view] == nil {
		t.views[view] = new(viewTally)
	}
	return t.views[view]
}

func (t tally) ofJoin(j *logictable.Join, keys vector.Schema) *joinTally {
	if t.joins[j] == nil {
		t.joins[j] = &joinTally{misses: reference.NewMisses(keys), tracked: j.Tracked}
	}
	return t.joins[j]
}

func (t tally) addEvent(key eventKey, more eventTally) {
	event := t.events[key]
	if event == nil {
		t.events[key] = &more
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
}

func (m *machine) countRow(s *step) {
	rows := &s.block.rows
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
		s.join.tally.count(s.join, rows, &s.node.Holds)
	case logictable.Writes:
		written := rows.Count()
		if s.site.piped != nil {
			s.site.piped.count()
		} else {
			if s.site.target.received += int64(written); s.site.target != s.tally {
				s.tally.filed += int64(written)
			}
		}
		if !s.row.Write.Counted {
			break
		}
		if s.tally.extracted += int64(written); limited(s.row) {
			m.worker.phase.limits.count(s.row, written)
		}
	}
}

func (t *joinTally) count(j *join, searched, holds *vector.Mask) {
	found := searched.And(holds)
	t.found += int64(found.Count())
	if j.missed = searched.Without(holds); j.missed.Any() {
		t.notFound += int64(j.missed.Count())
		t.misses.Add(j.keys, &j.missed)
	}
	if t.tracked {
		for row := range found.All() {
			t.matched = t.matched.with(splitPosition(j.table.Position(j.hits[row])))
		}
	}
}

// Counts returns what the phase has counted. It is called once, when Run has ended, well or badly.
func (p *Phase) Counts() control.Scan {
	scan := control.Scan{
		Sources: p.ledger.sources, References: p.ledger.references, Rejects: p.ledger.rejects.first,
		Lookups: p.lookupCounts(), Events: p.eventCounts(),
	}
	for _, view := range p.program.Pass.Views {
		counts := control.Extracted{ID: int(view.ID), Name: view.Name, LimitReached: p.limits.reached[view]}
		for _, w := range p.workers {
			t := w.tally.of(view)
			counts.Read += t.read
			counts.Extracted += t.extracted
			counts.Filed += t.filed
			counts.LookupsPerformed += t.performed
			counts.LookupsReused += t.reused
		}
		scan.Views = append(scan.Views, counts)
	}
	return scan
}

func (p *Phase) lookupCounts() []control.Lookup {
	var lookups []control.Lookup
	missed := map[string][]*reference.Misses{}
	for _, join := range p.program.Joins {
		i := slices.IndexFunc(lookups, func(l control.Lookup) bool { return l.Name == join.Lookup })
		if i < 0 {
			i, lookups = len(lookups), append(lookups, control.Lookup{Name: join.Lookup})
		}
		var misses *reference.Misses
		for _, w := range p.workers {
			t := w.tally.joins[join]
			if t == nil {
				continue
			}
			lookups[i].Found += t.found
			lookups[i].NotFound += t.notFound
			lookups[i].Reused += t.reused
			if misses == nil {
				misses = t.misses
			} else {
				misses.Merge(t.misses)
				t.misses = nil
			}
		}
		if misses != nil {
			missed[join.Lookup] = append(missed[join.Lookup], misses)
		}
	}
	for i := range lookups {
		lookups[i].Missing = commonest(missed[lookups[i].Name])
	}
	return lookups
}

// commonest lists the keys that a lookup's joins have missed most, taken together.
// Their keys may differ in type, so they are added up by spelling.
func commonest(joins []*reference.Misses) []control.MissingKey {
	if len(joins) == 1 {
		return joins[0].Commonest(commonestKeys)
	}
	counts := map[string]int64{}
	for _, misses := range joins {
		for _, key := range misses.Commonest(math.MaxInt) {
			counts[key.Key] += key.Count
		}
	}
	var missing []control.MissingKey
	for key, count := range counts {
		missing = append(missing, control.MissingKey{Key: key, Count: count})
	}
	slices.SortFunc(missing, func(a, b control.MissingKey) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Key, b.Key))
	})
	return slices.Clone(missing[:min(len(missing), commonestKeys)])
}

func (p *Phase) eventCounts() []control.Event {
	all := newTally()
	for _, w := range p.workers {
		for key, event := range w.tally.events {
			all.addEvent(key, *event)
		}
	}
	var events []control.Event
	for _, key := range slices.SortedFunc(maps.Keys(all.events), func(a, b eventKey) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.subject, b.subject), cmp.Compare(a.what, b.what))
	}) {
		event := all.events[key]
		events = append(events, control.Event{
			Kind: key.kind, Subject: key.subject, What: key.what, Count: event.count,
			First: fmt.Sprintf("%s record %d", event.first.path, event.first.record),
		})
	}
	return events
}
