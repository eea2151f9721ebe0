package extract

import (
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// cell holds one value from batch to batch: the prior record, a carried one, or what a column was left with.
type cell struct {
	column      vector.Column
	now, before cellValue
	// undoable cells forget a rejected record. A carried one does not: the records
	// under a bad header must fail with it, not take the header before.
	undoable bool
	// lasting cells belong to a pipe, which runs on from one partition into the next.
	lasting bool
}

type cellValue struct {
	// Row 0 of the vector is the value, if set.
	*vector.Vector
	set bool
	// doubt, unless it is 0, is the place of a record that makes the value uncertain. See carrier.
	doubt logictable.Position
}

func (c *cellValue) store(from *vector.Vector, row int) {
	c.Reset()
	c.CopyRow(0, from, row)
	c.set = true
}

func (c *cellValue) copyFrom(other cellValue) {
	c.doubt = other.doubt
	c.set = other.set
	if c.set {
		c.store(other.Vector, 0)
	}
}

// blank returns room for another value of the cell.
func (c *cell) blank() cellValue { return cellValue{Vector: vector.New(c.column)} }

type cellKey struct {
	set  *logictable.Set
	expr *views.Expr
}

// cell returns the cell of a remembered value. Every machine of one set has the same.
func (w *worker) cell(set *logictable.Set, e *views.Expr) *cell {
	key := cellKey{set, e}
	if w.cells[key] == nil {
		c := &cell{column: vector.Column{Type: e.Type}, undoable: e.Op != views.OpCarry, lasting: set.File.Pipe != nil && !set.File.Token}
		c.now, c.before = c.blank(), c.blank()
		w.cells[key] = c
	}
	return w.cells[key]
}

// forget empties the cells at the start of a unit that does not continue a concatenation.
func (w *worker) forget() {
	for _, c := range w.cells {
		c.now.set = c.now.set && c.lasting
		c.now.doubt = 0
	}
}

// mark notes what the cells hold, and undo goes back to that.
func (w *worker) mark() {
	for _, c := range w.cells {
		c.before.copyFrom(c.now)
	}
}

func (w *worker) undo() {
	for _, c := range w.cells {
		if c.undoable {
			c.now.copyFrom(c.before)
		}
	}
}
