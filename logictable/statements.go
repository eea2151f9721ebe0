package logictable

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

// compileSource returns the rows of a view for one of its sources.
func (c *compiler) compileSource(view *views.View, source views.Source) []*Row {
	m := c.newEmitter(view, viewLabel(view))
	m.file = source.File
	c.columns = make([]columnState, len(view.Columns))
	for i, column := range view.Columns {
		start := c.intern(zeroOf(column.Type))
		if column.Area != views.CT {
			// A column starts with its last value: what an earlier record stored in it.
			last := views.ColumnValue(i, column.Type).Named(column.Name)
			last.View = view.ID
			start = c.with(last, start)
		}
		c.columns[i] = columnState{start, start}
	}
	m.statements(source.Logic)
	m.place(m.finished)
	m.keepLastValues()
	if len(m.out) > 0 {
		m.out[0].Idle = !slices.ContainsFunc(m.out, func(r *Row) bool { return r.Write != nil || r.Each != nil })
	}
	return m.out
}

func viewLabel(view *views.View) string { return fmt.Sprintf("%s (view %d)", view.Name, view.ID) }

// keepLastValues marks the stores to each column whose last value some row reads.
func (m *emitter) keepLastValues() {
	for _, e := range (&Set{Rows: m.out}).Expressions() {
		if e.Op == views.OpColumn {
			for _, store := range m.stores[e.Column] {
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
			if pipe := m.fusedPipes[m.view]; pipe != nil {
				m.write(pipeWrite(m.view, pipe))
			}
		case *views.Repeat:
			m.repeat(s)
		case *views.Stop:
			m.jump(m.finished)
			return false
		}
	}
	return true
}

// stops reports whether logic starts by ending the view's work on the record.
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

// conditional emits an IF, and reports whether a record can get past it.
func (m *emitter) conditional(s *views.If) bool {
	condition := m.resolve(s.Condition, nil)
	m.sequence = firstColumn([]views.Statement{s})
	then, otherwise, end := new(label), new(label), new(label)
	// A filter branches straight to the next view.
	switch thenStops, elseStops := stops(s.Then), stops(s.Else); {
	case thenStops && !elseStops:
		m.condition(condition, m.finished, otherwise)
		m.place(otherwise)
		return m.statements(s.Else)
	case elseStops && !thenStops:
		m.condition(condition, then, m.finished)
		m.place(then)
		return m.statements(s.Then)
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
	switch {
	case !elseGoesOn:
		m.columns = afterThen
	case thenGoesOn:
		m.joinBranches(condition, afterThen)
	}
	return thenGoesOn || elseGoesOn
}

// joinBranches merges the columns after an IF: each gets its value after THEN where the condition holds, and that after ELSE elsewhere.
func (m *emitter) joinBranches(condition *views.Expr, afterThen []columnState) {
	either := func(then, otherwise *views.Expr) *views.Expr {
		if then == otherwise {
			return then
		}
		return m.intern(views.Choose(m.lower(condition).value, then, otherwise))
	}
	for i, then := range afterThen {
		otherwise := m.columns[i]
		m.columns[i] = columnState{either(then.read, otherwise.read), either(then.written, otherwise.written)}
	}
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
	m.columns[s.Column] = columnState{stored, stored}
}

func (m *emitter) write(s *views.Write) {
	m.sequence = 0
	row := &Row{Write: &Write{To: s.To, Counted: !s.Copy}}
	for _, e := range s.Values {
		e = m.required(m.resolve(e, nil))
		m.operand(e, m.finished)
		row.Write.Values = append(row.Write.Values, m.lower(e).value)
	}
	if s.Values == nil {
		for _, i := range m.view.Extracted() {
			row.Write.Values = append(row.Write.Values, m.columns[i].written)
		}
	}
	for i, column := range m.view.Columns {
		if s.EmptiesCT && column.Area == views.CT {
			m.columns[i].written = m.intern(zeroOf(column.Type))
		}
	}
	if s.Pipe != nil {
		row.Write.Pipe = m.pipe(s.Pipe)
	}
	row.Function, row.note = writeFunction(s)
	m.emit(row)
}

// writeFunction returns the function of a write, and the name of what it writes to.
func writeFunction(s *views.Write) (_ *Function, target string) {
	plain := fnWriteData
	if s.Input {
		plain = fnWriteInput
	}
	switch {
	case s.Pipe != nil && s.Pipe.Token:
		return fnWriteToken, s.Pipe.Name
	case s.Pipe != nil:
		return plain, s.Pipe.Name
	case s.To.Kind == views.ExtractOnly:
		return plain, s.To.Name
	}
	target = views.ExtractFileName(s.To.ExtractFile)
	if s.To.Summarise {
		return fnWriteSummed, target
	}
	return fnWriteExtract, target
}
