package logictable

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

type joinKey struct {
	lookup string
	table  *Table
	args   string
	each   bool
}

// join returns the one join that is equal to a resolved one.
func (c *compiler) join(j *views.Join) *Join {
	if join := c.resolvedJoins[j]; join != nil {
		return join
	}
	var among *Join
	if j.Each {
		among = c.join(allOf(j))
	}
	table := c.table(j)
	parts := joinParts(j, table)
	args, guard := c.lowerAll(parts), c.allFound(parts...)
	if guard == nil {
		guard = c.intern(views.Truth(true))
	}
	args = slices.Insert(args, 0, guard)
	key := joinKey{j.Lookup, table, c.identify(args), j.Each}
	join := c.sharedJoins[key]
	if join == nil {
		join = &Join{ID: len(c.program.Joins) + 1, Lookup: j.Lookup, Table: table, Among: among}
		found := *views.Found(nil).Named(j.Lookup)
		found.JoinID = join.ID
		join.Found = c.with(&found, args...)
		if table == nil {
			join.Call, join.Dated = callIn(args[len(args)-1]), j.AsOf != nil
		}
		c.sharedJoins[key] = join
		c.program.Joins = append(c.program.Joins, join)
	}
	c.resolvedJoins[j] = join
	return join
}

// joinParts returns what a join searches for, in the types of its table.
func joinParts(j *views.Join, table *Table) []*views.Expr {
	switch {
	case table == nil && j.AsOf != nil:
		return append(slices.Clip(j.Keys), j.AsOf, j.Record)
	case table == nil:
		return append(slices.Clip(j.Keys), j.Record)
	}
	var parts []*views.Expr
	for i, key := range j.Keys {
		parts = append(parts, fitted(key, table.Keys[i]))
	}
	if table.Source.Dates != nil {
		parts = append(parts, j.AsOf)
	}
	if table.Range != nil {
		parts = append(parts, fitted(j.Within, *table.Range))
	}
	return parts
}

// searches sums up the searches that have been emitted for a join, in any view.
type searches struct {
	// long is set if a key took more than repeatedRows rows.
	long bool
	// after has the joins that a record has made before it comes to any of the searches.
	after joinSet
}

// search emits a join. The rows after JOIN run only for records that no earlier row has joined.
//
// A key may hold other joins, so emitting it at each use would make a chain of lookups grow exponentially.
// A long key is therefore left out if the join is settled: its rows would find and count nothing new.
func (m *emitter) search(j *views.Join, found, failed *label) {
	join := m.join(j)
	note := fmt.Sprintf("%d %s", join.ID, join.Lookup)
	if j.Each {
		m.branch(&Row{Function: fnEachFound, Join: join, Value: join.Found, note: note}, found, failed)
		return
	}
	reuse := m.emit(&Row{Function: fnJoin, Join: join, Value: join.Found, note: note})
	earlier, searched := m.searches[join]
	reused := m.here.having(earlier.after.with(join))
	if earlier.long && m.here.settled.has(join) {
		reuse.aim(reused, found, failed)
		m.jump(failed)
		return
	}

	start, keyless := m.rows, new(label)
	m.key(j, keyless)
	keyless.path.settled = keyless.path.settled.with(join)
	failed.targets, failed.path = append(failed.targets, keyless.targets...), failed.path.merge(keyless.path)

	all := searches{long: earlier.long || m.rows-start > repeatedRows, after: m.here.made}
	if searched {
		all.after = all.after.and(earlier.after)
	} else if all.long {
		reused.open = false // No record branches at a join's first JOIN, so later rows can rely on the key's rows.
	}
	m.searches[join] = all
	reuse.aim(reused, found, failed)

	row := &Row{Function: fnSearch, Join: join, Value: join.Found, Call: join.Call, note: note}
	if j.Record != nil || join.Merged() {
		row.Function = fnSearchMerged
	}
	m.here = m.here.having(joinSet{}.with(join))
	m.branch(row, found, failed)
}

// key emits the rows that build what a join searches for.
func (m *emitter) key(j *views.Join, failed *label) {
	for i, part := range joinParts(j, m.join(j).Table) {
		if part == j.Record {
			break
		}
		function := fnKeyIn
		switch {
		case i < len(j.Keys):
			function = fnKey
		case i == len(j.Keys) && part == j.AsOf:
			function = fnKeyDate
		}
		operand := m.operand(part, failed)
		m.emit(&Row{Function: function, Operands: []Operand{operand}, Value: operand.Value})
	}
}
