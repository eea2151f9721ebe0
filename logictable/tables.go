package logictable

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

type tableKey struct {
	source *views.Table
	types  string
}

// table returns the table that a join searches, with keys in a type that holds both sides'.
func (c *compiler) table(j *views.Join) *Table {
	if j.Table == nil {
		return nil
	}
	t := &Table{Source: j.Table, Lookup: j.Lookup}
	var shape string
	common := func(sought *views.Expr, held ...*views.Expr) value.Type {
		typ := sought.Type
		for _, e := range held {
			if e != nil {
				typ = views.Unify(typ, e.Type)
			}
		}
		shape += fmt.Sprint(typ.Scale, typ.Charset, ",")
		return typ
	}
	for i, key := range j.Keys {
		held := []*views.Expr{j.Table.Keys[i]}
		if i == len(j.Keys)-1 {
			held = append(held, j.Table.Parent)
		}
		t.Keys = append(t.Keys, common(key, held...))
	}
	if bounds := j.Table.Range; bounds != nil {
		t.Range = new(common(j.Within, bounds.From, bounds.To))
	}
	for i := 0; j.Table.Parent != nil && i < len(TreeValues); i++ {
		t.Values = append(t.Values, views.Integer(0))
	}
	key := tableKey{j.Table, shape}
	if c.tables[key] == nil {
		c.tables[key] = t
	}
	return c.tables[key]
}

// tableValue makes a table hold an expression on its reference file, and returns its index.
func (c *compiler) tableValue(t *Table, x *views.Expr) int {
	if index := treeValue(x); index >= 0 {
		return index
	}
	x = c.required(views.Recode(c.resolve(x, nil), views.InUTF8(x.Type).Charset))
	wanted := c.lower(x).value
	for index, held := range t.Values {
		if c.lower(held).value == wanted && (t.Source.Parent == nil || index >= len(TreeValues)) {
			return index
		}
	}
	t.Values = append(t.Values, x)
	return len(t.Values) - 1
}

// compileTables writes the sets that load the tables.
func (c *compiler) compileTables() {
	// Lowering a table's row may add joins, and values to other tables, so all of that comes first.
	for i := 0; i < len(c.program.Joins); i++ {
		table := c.program.Joins[i].Table
		if table == nil {
			continue
		}
		for _, e := range c.tableRow(table) {
			c.lower(e)
		}
		if where := table.Source.Where; where != nil {
			c.lower(c.resolve(where, nil))
		}
	}
	for _, join := range c.program.Joins {
		c.compileTable(join.Table)
	}
}

// compileTable adds a table to the program, after the tables that loading it searches.
func (c *compiler) compileTable(t *Table) {
	if t == nil || t.Set != nil {
		return
	}
	t.Set = newSet(t.Source.File)
	t.Set.append(c.compileLoad(t))
	t.Set.end()
	if calls := t.Set.Calls(); t.Source.Merged && len(calls) > 0 {
		c.refuse(views.Position{}, "lookup %s merges, so the fields of its file cannot call exit %s: leave out `merge`", t.Lookup, calls[0].Exit.Name)
	}
	for _, row := range t.Set.Rows {
		switch {
		case row.merges():
			c.refuse(views.Position{}, "lookup %s merges, so it cannot be made for the reference file of lookup %s", row.Join.Lookup, t.Lookup)
		case row.Function == fnSearch:
			c.compileTable(row.Join.Table)
			if !slices.Contains(c.program.Tables, row.Join.Table) {
				c.refuse(views.Position{}, "lookup %s cannot be loaded, because its file's fields need it", row.Join.Lookup)
			}
		}
	}
	c.program.Tables = append(c.program.Tables, t)
}

// compileLoad writes the view that loads a table.
func (c *compiler) compileLoad(t *Table) []*Row {
	m := c.newEmitter(nil, "table of lookup "+t.Lookup)
	if t.Source.Where != nil {
		selected := new(label)
		m.condition(c.resolve(t.Source.Where, nil), selected, m.finished)
		m.place(selected)
	}
	write := new(Write)
	for i, e := range c.tableRow(t) {
		m.sequence = i + 1
		stored := c.lower(e).value
		m.alternatives(e, m.finished, func(operand Operand) {
			m.emit(&Row{Function: fnData, Operands: []Operand{operand}, Value: stored})
		})
		write.Values = append(write.Values, stored)
	}
	m.sequence = 0
	m.emit(&Row{Function: fnWriteData, Write: write, note: t.Lookup})
	m.place(m.finished)
	return m.out
}

// tableRow returns the resolved values that loading a table writes.
func (c *compiler) tableRow(t *Table) []*views.Expr {
	var row []*views.Expr
	add := func(e *views.Expr, typ *value.Type) {
		if e == nil {
			return
		}
		e = c.resolve(e, nil)
		if typ != nil {
			e = fitted(e, *typ)
		}
		row = append(row, c.required(e))
	}
	for i, key := range t.Source.Keys {
		add(key, &t.Keys[i])
	}
	if bounds := t.Source.Dates; bounds != nil {
		add(bounds.From, nil)
		add(bounds.To, nil)
	}
	if bounds := t.Source.Range; bounds != nil {
		add(bounds.From, t.Range)
		add(bounds.To, t.Range)
	}
	if parent := t.Source.Parent; parent != nil {
		for i, key := range append(slices.Clone(t.Source.Keys[:len(t.Keys)-1]), parent) {
			add(key, &t.Keys[i])
		}
	}
	return append(append(row, position()), t.Values...)
}
