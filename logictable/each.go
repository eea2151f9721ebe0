package logictable

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

// Each is what an EACH row makes of a record. The row's Value is the number of rows or, with a Join, the condition that it has found any record.
type Each struct {
	// Set runs for the rows. Its File is that of the set around it, whose inputs it reads.
	Set *Set
	// Level is that of the Entry that numbers the rows.
	Level int
	// Join, unless it is nil, has a record for each row.
	Join *Join
	// Inherited are the values that the set's rows take from their record through an OpInherited.
	Inherited []*views.Expr
}

// Varies reports whether a lowered expression can differ between the rows of one record.
func (each *Each) Varies(e *views.Expr) bool {
	for part := range e.Parts() {
		if part.Op == views.OpEntry && part.Level == each.Level || each.Join != nil && part == each.Join.Found {
			return true
		}
	}
	return false
}

// eachKey identifies one way to fan out the records of a set. Views with equal keys share the rows, and all work on them.
type eachKey struct {
	outer        *Set
	where, value *views.Expr
	// pipe keeps apart the views whose rows one reader may get together, since it must get them in the order of the views.
	pipe *views.File
}

// place adds the rows of a view's logic to the set of its source, or to the set that its Each runs within that.
func (c *compiler) place(set *Set, view *views.View, source views.Source, logic []*Row) {
	if source.Each == nil || len(logic) == 0 {
		set.append(logic)
		return
	}
	idle := logic[0].Idle
	for i, each := range source.Each.Levels() {
		set = c.fanOut(set, view, each, i+1, idle)
		idle = true
	}
	logic[0].Idle = true
	set.append(logic)
}

// fanOut adds to a set the rows that lead up to one level of an Each, and returns the set that it runs.
func (c *compiler) fanOut(outer *Set, view *views.View, each *views.Each, level int, idle bool) *Set {
	m := c.newEmitter(view, viewLabel(view))
	m.out[0].Idle = idle
	key := eachKey{outer: outer}
	if c.pipesMeet {
		key.pipe = c.fusedPipes[view]
	}
	if each.Where != nil {
		where, selected := c.resolve(each.Where, nil), new(label)
		m.condition(where, selected, m.finished)
		m.place(selected)
		key.where = c.lower(where).value
	}
	row := &Row{Function: fnEach, Each: &Each{Level: level}, note: "entry"}
	if each.Join != nil {
		join, searched := c.resolveJoin(each.Join, nil), new(label)
		m.search(allOf(join), searched, searched)
		m.place(searched)
		row.Each.Join = c.join(join)
		row.Value, row.note = row.Each.Join.Among.Found, "record of "+join.Lookup
	} else {
		row.Value = m.operand(c.required(c.resolve(each.Count, nil)), m.finished).Value
	}
	key.value = row.Value
	if c.fannedOut[key] == nil {
		row.note += fmt.Sprintf(", as set %d", len(c.fannedOut)+1)
		row.Each.Set = &Set{File: outer.File, Rows: []*Row{{Function: fnReadEach, note: outer.File.Name + ", for each " + row.note}}}
		c.fannedOut[key], c.program.Pipes = row.Each.Set, append(c.program.Pipes, row.Each.Set)
		m.emit(row)
	}
	m.place(m.finished)
	outer.append(m.out)
	return c.fannedOut[key]
}

// allOf takes the join of an Each, which has one match in each row. It returns the join that finds all of a record's matches.
func allOf(each *views.Join) *views.Join {
	all := *each
	all.Each = false
	return &all
}

// TreeValues are the operations whose values come first in the table of a tree.
var TreeValues = []views.Op{views.OpDepth, views.OpTreeOrder}

// treeValue returns the index in a tree's values of an expression that the table works out, or else -1.
func treeValue(x *views.Expr) int { return slices.Index(TreeValues, x.Op) }
