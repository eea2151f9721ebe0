package passfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

type column struct {
	views.Column
	spec  *columnSpec
	index int
	// bad is set if the column has no type, because of an error.
	bad        bool
	calculated lazy[bool]
}

var aggregates = map[string]views.Aggregate{
	"sum": views.Sum, "count": views.Count, "min": views.Min, "max": views.Max, "first": views.First, "last": views.Last,
}

// declareColumns settles the columns' names and roles, and with them the kind of view.
func (v *view) declareColumns() {
	for i := range v.spec.Columns {
		spec := &v.spec.Columns[i]
		if spec.Name.at != spec.at || !strings.EqualFold(spec.Name.value, "all") {
			v.declareColumn(spec)
		} else if len(v.branches) > 0 {
			for _, name := range v.branches[0].scope.allFields() {
				v.declareColumn(&columnSpec{mapping: spec.mapping, Name: text{place: spec.Name.place, value: name}})
			}
		}
	}
	for _, c := range v.columns.all {
		if c.spec.Sort.given() {
			v.Kind = max(v.Kind, views.Detail)
			v.Keys = append(v.Keys, views.SortKey{Column: c.index, Descending: c.spec.Sort.value == "desc", PageBreak: c.spec.PageBreak.value})
		}
		if c.spec.Aggregate.given() {
			v.Kind = views.Summary
		}
	}
	for _, c := range v.columns.all {
		v.checkRole(c)
	}
	if len(v.Keys) > maxKeys {
		v.errorf(v.At, "a view has at most %d sort keys", maxKeys)
	}
}

// allFields names what `columns: all` stands for. Under each, that is one entry of the table, and no others.
func (s *scope) allFields() []string {
	var names []string
	for _, f := range s.file.listed {
		shared := 0
		for outer := s.entry; outer != nil && shared == 0; outer = outer.group {
			if outer.table && f.within(outer.item) {
				shared = len(outer.subscripts)
			}
		}
		if !slices.ContainsFunc(f.subscripts[:shared], func(n int) bool { return n > 1 }) {
			names = append(names, f.unique+logictext.Subscripted(f.subscripts[shared:]))
		}
	}
	return names
}

func (v *view) declareColumn(spec *columnSpec) {
	c := &column{spec: spec, index: len(v.columns.all)}
	if c.index == maxColumns {
		v.errorf(spec.at, "a view has at most %d columns", maxColumns)
		return
	}
	c.Column = views.Column{Name: spec.Name.value, Area: views.DT, Aggregate: aggregates[spec.Aggregate.value], Hidden: spec.Hidden.value}
	c.Heading, c.Width = v.interpolate(spec.Heading), spec.Length.value
	switch spec.Subtotal.value {
	case "":
		c.Subtotal = c.Aggregate
	case "true":
		c.Subtotal = cmp.Or(c.Aggregate, views.Sum)
	default:
		c.Subtotal = aggregates[spec.Subtotal.value]
	}
	switch {
	case spec.Calculate.given():
		c.Area, c.Aggregate, c.Subtotal = views.NotExtracted, views.NoAggregate, aggregates[spec.Subtotal.value]
		c.NoTotal = spec.Subtotal.value == "false"
	case spec.Sort.given():
		c.Area = views.SK
	}
	v.columns.add(v.reader, "column", spec.Name, c)
}

// checkRole refuses keys that do not go together.
func (v *view) checkRole(c *column) {
	spec := c.spec
	totalled := spec.Subtotal.given() && spec.Subtotal.value != "false"
	if !spec.Sort.given() {
		v.misplaced(spec.PageBreak.place, "page_break", "a sort key")
	}
	switch {
	case spec.bad:
	case spec.Calculate.given():
		for key, p := range map[string]place{
			"value": spec.Value.place, "logic": spec.Logic.place, "where": spec.Where.place, "sort": spec.Sort.place, "aggregate": spec.Aggregate.place,
		} {
			v.misplaced(p, key, "a column that is taken from records, but calculate works on finished rows")
		}
		if c.counts() {
			v.errorf(spec.Subtotal.at, "subtotal: count counts records, not calculated values")
		}
	case spec.Sort.given() && (spec.Aggregate.given() || totalled):
		v.errorf(spec.Sort.at, "%s cannot be both a sort key and a total", c.Name).Hint = "rows are sorted before they are totalled"
	case v.Kind == views.Summary && !spec.Sort.given() && !spec.Aggregate.given():
		v.errorf(spec.Name.at, "in a summary, %s needs sort, aggregate or calculate", c.Name).Hint = "aggregate: first takes the first record's value"
	case c.Subtotal == views.Count && v.Kind == views.Summary && c.Aggregate != views.Count:
		v.errorf(spec.Subtotal.at, "subtotal: count needs aggregate: count")
	}
}

// isComputed reports whether the column is more than the field of its name.
func (s *columnSpec) isComputed() bool {
	return s.Value.given() || s.Logic.given() || s.Calculate.given() || s.Aggregate.value == "count"
}

// counts reports whether the column holds 1 for each record, rather than a value of it.
func (c *column) counts() bool { return cmp.Or(c.Aggregate, c.Subtotal) == views.Count }

// extract lowers a column for each of the view's branches.
func (v *view) extract(c *column) {
	spec := c.spec
	f := v.extractFormula(c)
	f.length, f.keepReal = spec.Length.value, c.Area == views.DT && c.Aggregate == views.NoAggregate && c.Subtotal == views.NoAggregate
	if c.Area == views.SK {
		f.look = v.dateLayout(spec.Date)
	}
	if !c.counts() && c.Aggregate != views.Sum {
		f.fit = func(x *views.Expr) *views.Expr { return v.fit(c, f, x) }
	}
	programs := make([][]views.Statement, len(v.branches))
	conditions := make([]*views.Expr, len(v.branches))
	var where logictext.Expr
	if spec.Where.given() {
		where = v.branches[0].scope.parseCondition(spec.Where)
	}
	for i, b := range v.branches {
		programs[i], conditions[i] = f.lower(b.scope, c.index), b.scope.condition(where)
	}
	if c.counts() {
		countValues(f)
	}
	if c.bad = !f.settle() || spec.Where.given() && slices.Contains(conditions, nil); c.bad {
		return
	}
	c.Type = f.typ
	summed := c.counts() || cmp.Or(c.Aggregate, c.Subtotal) == views.Sum
	if c.Type.Kind == value.KindNumber && c.Area == views.DT && (c.Aggregate != views.NoAggregate || c.Subtotal != views.NoAggregate) {
		c.Area = views.CT
	}
	for i, b := range v.branches {
		if where != nil {
			excluded := views.Empty(f.typ)
			if summed {
				excluded = views.Number(value.Int128{}, c.Type.Scale)
			}
			programs[i], c.Type = onlyWhere(conditions[i], programs[i], &views.Assign{Column: c.index, Value: excluded}), views.Unify(c.Type, excluded.Type)
		}
		b.logic = append(b.logic, programs[i]...)
	}
	v.shape(c, f.plain)
}

// extractFormula returns a column's formula. A count needs none.
func (v *view) extractFormula(c *column) *formula {
	spec := c.spec.formulaSpec
	if c.counts() && !spec.Value.given() && !spec.Logic.given() {
		spec.Value = text{place: c.spec.Name.place, value: "1"}
	}
	return v.branches[0].scope.formula(c.spec.Name, &spec)
}

// countValues makes a formula give 1 where it has a value, and 0 where it is empty or a lookup fails.
func countValues(f *formula) {
	f.spec.Default, f.spec.Decimals = text{place: f.name.place, value: "0"}, number{}
	for _, a := range f.assigned {
		if x := a.Value; x != nil {
			there := f.isThere(x)
			if a.Value = views.Integer(1); there != nil {
				a.Value = views.Choose(there, a.Value, views.Integer(0))
			}
		}
	}
}

// onlyWhere returns a column's statements for the records that meet a condition, and the other assignment for the rest.
func onlyWhere(condition *views.Expr, program []views.Statement, other *views.Assign) []views.Statement {
	if assign, simple := program[0].(*views.Assign); simple && len(program) == 1 {
		assign.Value = views.Choose(condition, assign.Value, other.Value)
		return program
	}
	return []views.Statement{&views.If{Condition: condition, Then: program, Else: []views.Statement{other}}}
}

// calculate lowers a column of the format phase.
func (v *view) calculate(c *column) {
	c.calculated.get(func() bool {
		s := &scope{reader: v.reader, view: v}
		f := s.formula(c.spec.Name, &formulaSpec{Value: c.spec.Calculate, Default: c.spec.Default, Decimals: c.spec.Decimals})
		f.length, f.mayBeEmpty = c.spec.Length.value, true
		f.fit = func(x *views.Expr) *views.Expr { return v.fit(c, f, x) }
		statements := f.lower(s, c.index)
		if c.bad = !f.settle(); !c.bad {
			c.Calculate, c.Type = fold(statements, nil), f.typ
			v.shape(c, nil)
		}
		return true
	})
}

// finished returns a column as the format phase has it.
func (v *view) finished(c *column, at views.Position) *views.Expr {
	if c.calculated.circular() {
		v.errorf(at, "column %s depends on itself", c.Name)
		return nil
	}
	if c.Area == views.NotExtracted {
		v.calculate(c)
	}
	if c.bad {
		return nil
	}
	t := c.Type
	if c.counts() || c.Aggregate == views.Sum || c.Subtotal == views.Sum {
		t.Digits = value.MaxDigits
	}
	t.Optional = t.Optional || c.Area == views.NotExtracted || v.Kind == views.Summary && len(v.Keys) == 0
	return views.ColumnValue(c.index, t).Named(c.Name)
}
