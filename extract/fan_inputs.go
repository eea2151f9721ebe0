package extract

import (
	"strconv"
	"strings"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// A fan's inner machine works out expressions as any machine does. This file supplies their inputs. A field, a prior or
// carried value, or a lookup belongs to the record, so each row inherits it from the outer machine, through fan.origin.

// inheritance is a node of a fan's machine, and the node of the same expression in the outer machine.
type inheritance struct{ inner, outer *compute.Node }

// bindLeaf binds a leaf of the fan's own machine, other than a join or a looked-up value.
func (f *fan) bindLeaf(n *compute.Node) {
	if n.Expr.Op == views.OpEntry && n.Expr.Level == f.Level {
		n.Vector = f.entries
		return
	}
	e := n.Expr
	if e.Op == views.OpInherited {
		e = e.Args[0]
	}
	outer := f.outer.graph.Node(e)
	if n.Column = outer.Column; n.Column.Kind != value.KindCondition {
		n.Vector = vector.New(n.Column)
	}
	f.inherited = append(f.inherited, inheritance{n, outer})
}

// inherit gives each row of a chunk the values of its record.
func (f *fan) inherit() {
	for _, n := range f.inherited {
		n.outer.Need(&f.records)
		if n.inner.Column.Kind == value.KindCondition {
			n.inner.Holds = f.rowsOf(&n.outer.Holds)
		} else {
			n.inner.Vector.Gather(n.outer.Vector, f.origin)
		}
	}
}

// inheritFaults gives the rows the faults that their records have in carried and prior values.
func (f *fan) inheritFaults() {
	for _, n := range f.inherited {
		if !looksBack(n.inner.Expr) {
			continue
		}
		if failing := n.outer.Failing(&f.records); failing.Any() {
			n.inner.Refuse(new(f.rowsOf(&failing)), views.Fail, "the record's header is in doubt")
		}
	}
}

// inheritedCause explains a fault that a row has inherited from its record.
func (f *fan) inheritedCause(e *views.Expr, row int) cause {
	var record vector.Mask
	record.Set(int(f.origin[row]))
	f.outer.graph.Node(e).Use(&record)
	return firstCause(f.outer.usedFaults(nil), record.First())
}

// inheritJoin binds a join that all the rows of a record share, and returns its search, which the outer machine makes.
func (f *fan) inheritJoin(j *join, e *views.Expr) func(*vector.Mask) vector.Mask {
	found := f.outer.graph.Node(e)
	j.outer = f.outer.joins[e.JoinID]
	j.outer.inherited = true
	j.table, j.tally, j.badValues = j.outer.table, j.outer.tally, j.outer.badValues
	return func(rows *vector.Mask) vector.Mask {
		found.Need(new(f.origins(rows)))
		j.table = j.outer.table // which a merge changes with each batch
		for row := range rows.All() {
			j.hits[row] = j.outer.hits[f.origin[row]]
		}
		return rows.And(new(f.rowsOf(&found.Holds)))
	}
}

// bindFound binds the condition that a row has a record of the lookup. The guard and the keys are worked out only for the message of a failure.
func (f *fan) bindFound(n, guard *compute.Node, parts []*compute.Node) {
	n.Run = func(rows *vector.Mask) {
		missed := f.rowsOf(new(f.records.Without(&f.write.values[0].Holds)))
		n.Holds.Add(new(rows.Without(&missed)))
		missed.Keep(rows)
		guard.Need(rows)
		missed.Keep(&guard.Holds)
		for _, part := range parts {
			part.Need(&missed)
		}
	}
}

// withEntries puts a row's subscripts in the name of a field.
func (m *machine) withEntries(name string, row int) string {
	stem, subscripts, _ := strings.Cut(name, "(")
	parts := strings.Split(strings.TrimSuffix(subscripts, ")"), ",")
	if parts[0] != views.AnyEntry {
		return name
	}
	for ; m.fan != nil; m, row = m.fan.outer, int(m.fan.origin[row]) {
		if i := m.fan.Level - 1; i < len(parts) && parts[i] == views.AnyEntry {
			parts[i] = strconv.FormatInt(m.fan.entries.Low[row], 10)
		}
	}
	return stem + "(" + strings.Join(parts, ",") + ")"
}
