// Package keys gives each distinct key a number, its ID, a batch at a time. IDs
// count from 1 in the order of first appearance, and 0 is "not found".
//
// A Coder does it for keys of any columns. It grows its own Index, or searches
// one that Build made on several threads and that any number of them may share.
// Keys are equal as their types say: trailing blanks in text count for nothing,
// a number is the same Narrow or Wide, and empty equals only empty.
package keys

import (
	"github.com/onepass/onepass/vector"
)

// IDs holds an ID, or another small code, for each row of a batch.
type IDs = [vector.Size]int32

// Index holds keys and their IDs. Each part of a key is numbered by itself, and
// then the parts' numbers together.
type Index struct {
	schema vector.Schema
	parts  []*table
	joins  []*table
}

// Len returns the number of keys. With no columns there is one key.
func (x *Index) Len() int {
	switch {
	case len(x.joins) > 0:
		return int(x.joins[len(x.joins)-1].count)
	case len(x.parts) > 0:
		return int(x.parts[0].count)
	}
	return 1
}

// Memory returns the bytes that the index holds.
func (x *Index) Memory() (n int64) {
	for _, t := range x.parts {
		n += t.memory()
	}
	for _, t := range x.joins {
		n += t.memory()
	}
	return n
}

// Coder finds the IDs of keys, for one thread.
type Coder struct {
	*Index
	parts []*IDs
	memos []idMemo
	rows  int64
}

// NewCoder returns a coder with an empty index of its own.
func NewCoder(schema vector.Schema) *Coder {
	return (&Index{schema: schema, parts: newTables(len(schema)), joins: newTables(len(schema) / 2)}).NewCoder()
}

// NewCombiner returns a coder for Combine, of keys that have so many parts, two or more.
func NewCombiner(parts int) *Coder {
	return (&Index{joins: newTables(parts / 2)}).NewCoder()
}

func newTables(n int) []*table {
	tables := make([]*table, n)
	for i := range tables {
		tables[i] = newTable(0)
	}
	return tables
}

// NewCoder returns a coder that searches x.
func (x *Index) NewCoder() *Coder {
	c := &Coder{Index: x, memos: make([]idMemo, len(x.parts))}
	if len(x.parts) > 1 {
		for range x.parts {
			c.parts = append(c.parts, new(IDs))
		}
	}
	return c
}

// Find sets the IDs of the rows' keys, 0 for those that the index lacks. The
// vectors have the schema's kinds, scales and charsets, and may be coded.
func (c *Coder) Find(keys []*vector.Vector, rows vector.Rows, ids *IDs) {
	c.code((*table).find, keys, rows, ids)
}

// Add is like Find, but adds the keys that the index lacks.
func (c *Coder) Add(keys []*vector.Vector, rows vector.Rows, ids *IDs) {
	c.code((*table).add, keys, rows, ids)
}

// Combine is like Add, for keys whose parts are already codes, none negative.
func (c *Coder) Combine(parts []*IDs, rows vector.Rows, ids *IDs) {
	c.join((*table).add, parts, rows, ids)
}

type operation func(*table, *words, vector.Rows, *IDs)

func (c *Coder) code(do operation, keys []*vector.Vector, rows vector.Rows, ids *IDs) {
	if len(c.schema) == 0 {
		for _, row := range rows {
			ids[row%vector.Size] = 1
		}
		return
	}
	c.rows += int64(len(rows))
	if len(c.schema) == 1 {
		c.codePart(do, 0, keys[0], rows, ids)
		return
	}
	for i, part := range c.parts {
		c.codePart(do, i, keys[i], rows, part)
	}
	c.join(do, c.parts, rows, ids)
}

func (c *Coder) codePart(do operation, i int, v *vector.Vector, rows vector.Rows, ids *IDs) {
	m := c.memoFor(i, v)
	if m != nil {
		rows = m.Recall(v, rows, ids)
	}
	if len(rows) == 0 {
		return
	}
	w := borrowWords()
	defer w.release()
	w.encode(&c.schema[i].Type, v, rows)
	onceForEachRun(do, c.Index.parts[i], w, rows, ids)
	for k := 0; m != nil && k < len(rows); k++ {
		if id := ids[rows[k]]; id != 0 {
			m.Learn(v, rows[k], id)
		}
	}
}

// join numbers the first three parts, then that number with the next two, and so on.
func (c *Coder) join(do operation, parts []*IDs, rows vector.Rows, ids *IDs) {
	w, step := borrowWords(), [joined]*IDs{parts[0]}
	defer w.release()
	for i, t := range c.joins {
		n := 1 + copy(step[1:], parts[1+2*i:])
		w.join(step[:n], rows)
		onceForEachRun(do, t, w, rows, ids)
		step[0] = ids
	}
}
