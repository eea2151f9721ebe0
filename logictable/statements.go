package logictable

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

func (c *compiler) compileSource(view *views.View, source views.Source) []*Row {
	m := c.newEmitter(view, fmt.Sprintf("%s (view %d)", view.Name, view.ID))
	c.columns = make([]*views.Expr, len(view.Columns))
	for i, column := range view.Columns {
		c.columns[i] = c.intern(zeroOf(column.Type))
		if column.Area != views.CT {
			// What the record before left in the column.
			leftover := views.ColumnValue(i, column.Type).Named(column.Name)
			leftover.Length = int(view.ID)
			c.columns[i] = c.with(leftover, c.columns[i])
		}
	}
	c.columns = append(c.columns, c.columns...)
	m.statements(source.Logic)
	m.place(m.finished)
	m.keepLeftovers()
	if len(m.out) > 0 {
		m.out[0].Idle = !slices.ContainsFunc(m.out, func(r *Row) bool { return r.Write != nil })
	}
	return m.out
}

// keepLeftovers marks the stores to each column whose value from an earlier record some row can see.
func (m *emitter) keepLeftovers() {
	for _, e := range (&Set{Rows: m.out}).Expressions() {
		if e.Op == views.OpColumn {
			for _, store := range m.stores[e.Index] {
				store.Keeps = e
			}
		}
	}
}

// statements emits some logic, and reports whether a record can reach its end.
func (m *emitter) statements(logic []views.Statement) bool {
	for _, statement := range logic {
		switch s := statement.(type) {
		case *views.If:
			if !m.conditional(s) {
				return false
			}
		case *views.Assign:
			m.assign(s)
		case *views.Write:
			m.write(s)
		case *views.Stop:
			m.jump(m.finished)
			return false
		}
	}
	return true
}

func stops(logic []views.Statement) bool {
	if len(logic) == 0 {
		return false
	}
	_, ok := logic[0].(*views.Stop)
	return ok
}

// firstColumn returns the number of the first column that the logic assigns, or 0.
func firstColumn(logic []views.Statement) int {
	for _, statement := range logic {
		switch s := statement.(type) {
		case *views.Assign:
			return s.Column + 1
		case *views.If:
			return cmp.Or(firstColumn(s.Then), firstColumn(s.Else))
		}
	}
	return 0
}

func (m *emitter) conditional(s *views.If) bool {
	condition := m.resolve(s.Condition, nil)
	m.sequence = firstColumn([]views.Statement{s})
	then, otherwise, end := new(label), new(label), new(label)
	if stops(s.Then) != stops(s.Else) { // a filter branches straight to the next view
		rest := s.Then
		if stops(s.Then) {
			rest = s.Else
			m.condition(condition, m.finished, then)
		} else {
			m.condition(condition, then, m.finished)
		}
		m.place(then)
		return m.statements(rest)
	}
	m.condition(condition, then, otherwise)
	before := slices.Clone(m.columns)
	m.place(then)
	thenGoesOn := m.statements(s.Then)
	if thenGoesOn && len(s.Else) > 0 {
		m.jump(end)
	}
	afterThen := m.columns
	m.columns = before
	m.place(otherwise)
	elseGoesOn := m.statements(s.Else)
	m.place(end)
	for i, value := range afterThen {
		switch {
		case !elseGoesOn:
			m.columns[i] = value
		case thenGoesOn && value != m.columns[i]:
			m.columns[i] = m.intern(views.Choose(m.lower(condition).value, value, m.columns[i]))
		}
	}
	return thenGoesOn || elseGoesOn
}

var storeFunctions = map[views.Area]*Function{views.SK: fnSortKey, views.TitleKey: fnTitle, views.DT: fnData, views.CT: fnTotal, views.NotExtracted: fnData}

func (m *emitter) assign(s *views.Assign) {
	column := m.view.Columns[s.Column]
	m.sequence = s.Column + 1
	e := m.required(m.resolve(s.Value, nil))
	stored := m.lower(fitted(e, column.Type)).value
	m.alternatives(e, m.finished, func(operand Operand) {
		row := &Row{Function: storeFunctions[column.Area], Operands: []Operand{operand}, Value: stored, note: "-> " + column.Name}
		m.stores[s.Column] = append(m.stores[s.Column], m.emit(row))
	})
	m.columns[s.Column], m.written()[s.Column] = stored, stored
}

func (m *emitter) written() []*views.Expr { return m.columns[len(m.view.Columns):] }

func (m *emitter) write(s *views.Write) {
	m.sequence = 0
	row := &Row{Function: fnWriteData, Write: &Write{To: s.To, Counted: !s.Copy}}
	for _, e := range s.Values {
		e = m.required(m.resolve(e, nil))
		m.operand(e, m.finished)
		row.Write.Values = append(row.Write.Values, m.lower(e).value)
	}
	if s.Values == nil {
		for _, i := range m.view.Extracted() {
			row.Write.Values = append(row.Write.Values, m.written()[i])
		}
	}
	for i, column := range m.view.Columns {
		if s.EmptiesCT && column.Area == views.CT {
			m.written()[i] = m.intern(zeroOf(column.Type))
		}
	}
	switch {
	case s.Pipe != nil:
		if row.Write.Pipe, row.note = m.pipe(s.Pipe), s.Pipe.Name; s.Pipe.Token {
			row.Function = fnWriteToken
		}
	case s.To.Kind == views.ExtractOnly:
		row.note = s.To.Name
	default:
		if row.Function, row.note = fnWriteExtract, fmt.Sprintf("EXTR%03d", s.To.ExtractFile); s.To.Summarise {
			row.Function = fnWriteSummed
		}
	}
	if s.Input && row.Function == fnWriteData {
		row.Function = fnWriteInput
	}
	m.emit(row)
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
