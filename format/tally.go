package format

import (
	"cmp"
	"maps"
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/vector"
)

// tally is what one thread has counted in one segment of a view's route.
type tally struct {
	// unit is the current unit.
	unit vector.Unit
	// read is the rows that came in, made the view's rows, and kept those that passed having.
	read, made, kept int64
	// controls are the control totals of the rows made.
	controls []aggregate.ControlTotal
	footing  footing
	// allocations is by column.
	allocations map[int]*allocated
	asserts     []assertCounts
	divisions   map[division]*divisionCount
}

// division identifies an expression that has divided by zero, on the lines of one level.
type division struct {
	subject string
	level   uint8
}

type divisionCount struct {
	count int64
	first earliest
}

// earliest keeps a description of the first row, in input order, that met some condition on any thread.
type earliest struct {
	known bool
	unit  vector.Unit
	text  string
}

// offer keeps the text if it is the thread's first. A thread's units ascend, so its first is its earliest.
func (e *earliest) offer(unit vector.Unit, text func() string) {
	if !e.known {
		*e = earliest{known: true, unit: unit, text: text()}
	}
}

func (e *earliest) merge(other earliest) {
	if other.known && (!e.known || other.unit < e.unit) {
		*e = other
	}
}

func newTally(p *plan) *tally {
	return &tally{
		controls:    make([]aggregate.ControlTotal, len(p.controlled)),
		footing:     newFooting(p),
		allocations: map[int]*allocated{},
		asserts:     make([]assertCounts, len(p.view.Asserts)),
		divisions:   map[division]*divisionCount{},
	}
}

func (t *tally) countOf(d division) *divisionCount {
	if t.divisions[d] == nil {
		t.divisions[d] = new(divisionCount)
	}
	return t.divisions[d]
}

func (t *tally) dividedByZero(d division, lines int, first func() string) {
	c := t.countOf(d)
	c.count += int64(lines)
	c.first.offer(t.unit, first)
}

func (t *tally) add(other *tally) {
	t.read += other.read
	t.made += other.made
	t.kept += other.kept
	mergeTotals(t.controls, other.controls)
	t.footing.merge(&other.footing)
	for column, theirs := range other.allocations {
		t.balanceOf(column).amounts.Merge(theirs.amounts)
		t.balanceOf(column).parts.Merge(theirs.parts)
	}
	for i := range t.asserts {
		t.asserts[i].add(&other.asserts[i])
	}
	for d, theirs := range other.divisions {
		c := t.countOf(d)
		c.count += theirs.count
		c.first.merge(theirs.first)
	}
}

func mergeTotals(totals, others []aggregate.ControlTotal) {
	for i := range totals {
		totals[i].Merge(others[i])
	}
}

// events lists the divisions by zero: for each expression, one event for the rows and one for the total lines.
func (t *tally) events(view string) (events []control.Event) {
	const onRows, onTotals = "a division by zero left the value empty", "a division by zero left a total empty"
	for _, d := range slices.SortedFunc(maps.Keys(t.divisions), compareDivisions) {
		c := t.divisions[d]
		event := control.Event{
			Kind:    control.DividedByZero,
			Subject: "view " + view + ", " + d.subject,
			What:    onRows,
			Count:   c.count,
			First:   c.first.text,
		}
		if d.level != output.Row {
			event.What = onTotals
		}
		if last := len(events) - 1; last >= 0 && events[last].Subject == event.Subject && events[last].What == event.What {
			events[last].Count += event.Count
		} else {
			events = append(events, event)
		}
	}
	return events
}

// compareDivisions puts each subject's rows first, and then its totals from the innermost out.
func compareDivisions(a, b division) int {
	return cmp.Or(cmp.Compare(a.subject, b.subject), cmp.Compare(b.level, a.level))
}
