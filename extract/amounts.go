package extract

import (
	"slices"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// maxAmounts is how many fields are added up for the records that one join misses.
const maxAmounts = 3

// missedAmounts adds up, for one thread, the amounts of the records that a join found nothing for.
// They are the record's own fields, since a column that needs the lookup holds only its default there.
type missedAmounts struct {
	machine            *machine
	fields             []*compute.Node
	positive, negative []aggregate.ControlTotal
	// records counts those that have been added.
	records int64
	room    []uint16
}

// add takes the records that a join has missed in the machine's batch.
func (a *missedAmounts) add(m *machine, j *join, missed *vector.Mask) {
	if a.machine == nil {
		a.machine, a.fields = m, m.summedFields(j)
		a.positive, a.negative = make([]aggregate.ControlTotal, len(a.fields)), make([]aggregate.ControlTotal, len(a.fields))
	}
	if a.machine != m {
		return
	}
	count := missed.Count()
	a.records += int64(count)
	a.room = slices.Grow(a.room[:0], count)[:count]
	for i, field := range a.fields {
		field.Need(missed)
		// No view need have used the field of these records, so it may be unreadable.
		readable := missed.Without(new(field.Failing(missed)))
		readable.Remove(&field.Vector.Empty)
		// The positive rows are listed from the front of the room, and the negative from its end.
		front, back := 0, len(a.room)
		for row := range readable.All() {
			a.room[front], a.room[back-1] = uint16(row), uint16(row)
			negative := raw.One[int](field.Vector.Int(row).High < 0)
			front, back = front+1-negative, back-negative
		}
		a.positive[i].Add(field.Vector, a.room[:front])
		slices.Reverse(a.room[back:])
		a.negative[i].Add(field.Vector, a.room[back:])
	}
}

func (a *missedAmounts) list() (amounts []control.Amount) {
	for i, field := range a.fields {
		scale := field.Column.Scale
		amounts = append(amounts, control.Amount{Source: a.machine.set.File.Name, Field: field.Expr.Name, Positive: a.positive[i].Decimal(scale), Negative: a.negative[i].Decimal(scale)})
	}
	return amounts
}

// summedFields returns the first few fields that go into the sums of the views that make a join.
func (m *machine) summedFields(j *join) (fields []*compute.Node) {
	users := map[*views.View]bool{}
	for _, b := range m.blocks {
		for _, s := range b.steps {
			users[s.row.View] = users[s.row.View] || s.join == j
		}
	}
	seen := map[*compute.Node]bool{}
	var visit func(*compute.Node)
	visit = func(n *compute.Node) {
		switch {
		case seen[n] || n.Constant || n.Column.Kind == value.KindCondition || n.Expr.Op == views.OpLookup || n.Expr.Op == views.OpExit:
		case isOwnNumber(n):
			seen[n] = true
			if !slices.ContainsFunc(fields, func(other *compute.Node) bool { return other.Expr.Name == n.Expr.Name }) {
				fields = append(fields, n)
			}
		default:
			seen[n] = true
			for _, arg := range n.Args {
				visit(arg)
			}
		}
	}
	for _, s := range m.writes {
		if view := s.row.Write.To; s.machine == m && view != nil && users[view] && view.Host == nil {
			for _, column := range view.Summed() {
				if column.Aggregate != views.Count {
					visit(s.values[column.Place])
				}
			}
		}
	}
	return fields[:min(len(fields), maxAmounts)]
}

// isOwnNumber reports whether a node is a named number that needs nothing but its own record.
func isOwnNumber(n *compute.Node) bool {
	if n.Expr.Name == "" || n.Column.Kind != value.KindNumber {
		return false
	}
	for e := range n.Expr.Parts() {
		if e.Op == views.OpFound || e.Op == views.OpExit || e.Op == views.OpFault || looksBack(e) {
			return false
		}
	}
	return true
}
