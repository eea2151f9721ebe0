package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/function"
	"github.com/onepass/onepass/views/logictext"
)

// column is a column in the making.
type column struct {
	views.Column
	spec  *columnSpec
	index int
	// bad is set if the column has no type, because of an error.
	bad bool
	// showsDate is set for a sort key that shows only some parts of a date. Expressions and other views read it as that text.
	showsDate   bool
	calculating task
	// calls counts the row functions in its calculate.
	calls int
	// keepsQuotient is set for the values of a statistic, which need no decimals, and isQuotient if those divide.
	keepsQuotient, isQuotient bool
}

var aggregates = map[string]views.Aggregate{
	"sum": views.Sum, "count": views.Count, "min": views.Min, "max": views.Max, "first": views.First, "last": views.Last,
}

// declareColumns settles the columns' names and roles, and with them the kind of view.
func (v *view) declareColumns() {
	for _, spec := range v.columnSpecs() {
		v.declareColumn(spec)
	}
	for _, c := range v.columns.all {
		if c.spec.Sort.given() {
			v.Kind = max(v.Kind, views.Detail)
			v.Keys = append(v.Keys, views.SortKey{Column: c.index, Descending: c.spec.Sort.value == "desc", PageBreak: c.spec.PageBreak.value, NoTotal: c.spec.Subtotal.value == "false"})
		}
		if c.spec.Aggregate.given() {
			v.Kind = views.Summary
		}
	}
	// Keys count in the order written, even where one has taken the place of a field.
	written := func(key views.SortKey) int {
		return slices.IndexFunc(v.spec.Columns, func(spec columnSpec) bool { return spec.Name.value == v.columns.all[key.Column].Name })
	}
	if len(v.Keys) <= maxKeys {
		slices.SortStableFunc(v.Keys, func(a, b views.SortKey) int { return cmp.Compare(written(a), written(b)) })
	}
	for _, c := range v.columns.all {
		v.checkRole(c)
	}
	if len(v.Keys) > maxKeys {
		v.errorf(v.At, "a view has at most %d sort keys", maxKeys)
	}
}

// columnSpecs lists the columns, with the source's fields for `all`. A column after that takes the place of the field with its name.
func (v *view) columnSpecs() (specs []*columnSpec) {
	places := map[string]int{}
	for i := range v.spec.Columns {
		spec := &v.spec.Columns[i]
		name := foldName(spec.Name.value)
		place, replaces := places[name]
		switch alone := spec.Name.at == spec.at; { // {name: all} is a column of that name
		case alone && name == "all" && len(v.branches) > 0:
			for _, field := range v.branches[0].scope.allFields() {
				places[foldName(field)] = len(specs)
				specs = append(specs, &columnSpec{mapping: spec.mapping, Name: impliedText(spec.Name.at, field)})
			}
		case alone && name == "all":
		case replaces:
			specs[place] = spec
			delete(places, name)
		default:
			specs = append(specs, spec)
		}
	}
	return specs
}

// allFields names what `columns: all` stands for. Under each, that is one entry of the table, and no others.
func (s *scope) allFields() []string {
	var names []string
	for _, f := range s.file.listed {
		shared := len(f.sharedSubscripts(s.entry))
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
	c.Column = views.Column{
		Name: spec.Name.value, Area: views.DT, Aggregate: aggregates[spec.Aggregate.value],
		Heading: v.interpolate(spec.Heading), Width: spec.Length.value, Hidden: spec.Hidden.value,
	}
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
		c.Area = views.NotExtracted
		c.Aggregate, c.Subtotal = views.NoAggregate, aggregates[spec.Subtotal.value]
		c.NoTotal = spec.Subtotal.value == "false"
	case c.isStatistic():
		c.Area, c.Subtotal, c.NoTotal = views.NotExtracted, aggregates[spec.Subtotal.value], spec.Subtotal.value == "false"
	case spec.Sort.given():
		c.Area = views.SK
	}
	v.columns.add(spec.Name, c)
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
		v.errorf(spec.Sort.at, "%s cannot be both a sort key and a total", c.Name).Hint = "rows are sorted before they are totalled: to rank by a total, remove sort and give the view order: [" + c.Name + " desc]"
	case v.Kind == views.Summary && !spec.Sort.given() && !spec.Aggregate.given():
		v.errorf(spec.Name.at, "in a summary, %s needs sort, aggregate or calculate", c.Name).Hint = "sort: asc gives each of its values a row; aggregate: first would show one record's value beside the total of all"
	case c.Subtotal == views.Count && v.Kind == views.Summary && c.Aggregate != views.Count:
		v.errorf(spec.Subtotal.at, "subtotal: count needs aggregate: count")
	}
}

func (c *column) isStatistic() bool {
	return isStatistic(c.spec.Aggregate.value) && !c.spec.Calculate.given()
}

// combining is how the values of several records first become one: in a summary's rows, or else in its totals.
func (c *column) combining() views.Aggregate { return cmp.Or(c.Aggregate, c.Subtotal) }

// counts reports whether the column holds 1 for each record, rather than a value of it.
func (c *column) counts() bool { return c.combining() == views.Count }

// sums reports whether the column's values are added up, in its rows or in its totals.
func (c *column) sums() bool { return c.Aggregate == views.Sum || c.Subtotal == views.Sum }

// extract lowers a column for each of the view's branches.
func (v *view) extract(c *column) {
	f := v.extractFormula(c)
	var where logictext.Expr
	if c.spec.Where.given() {
		where = v.branches[0].scope.parseCondition(c.spec.Where)
	}
	programs := make([][]views.Statement, len(v.branches))
	conditions := make([]*views.Expr, len(v.branches))
	for i, b := range v.branches {
		programs[i] = f.lower(b.scope, c.index)
		conditions[i] = b.scope.condition(where)
	}
	if c.counts() {
		f.countValues()
	}
	if c.keepsQuotient {
		c.isQuotient = f.keepQuotients()
	}
	c.bad = !f.settle() || c.spec.Where.given() && slices.Contains(conditions, nil)
	if c.bad {
		return
	}
	if c.Area == views.SK {
		for _, a := range f.assigned {
			a.Value = asKey(a.Value)
		}
	}
	c.Type, c.showsDate = f.typ, f.showsDate
	if c.Type.Kind == value.KindNumber && c.Area == views.DT && c.combining() != views.NoAggregate {
		c.Area = views.CT
	}
	if picks := c.Aggregate == views.First || c.Aggregate == views.Last; picks && c.Type.Kind == value.KindText && !c.spec.Subtotal.given() {
		c.Subtotal = views.NoAggregate // One row's name would pass for the total's.
	}
	if where != nil {
		c.onlyWhere(conditions, programs)
	}
	for i, b := range v.branches {
		b.logic = append(b.logic, programs[i]...)
	}
	v.shape(c, f.plain)
}

// extractFormula returns a column's formula, with the rules that its role sets. A count needs no value.
func (v *view) extractFormula(c *column) *formula {
	spec := c.spec.formulaSpec
	if c.counts() && !spec.Value.given() && !spec.Logic.given() {
		spec.Value = impliedText(c.spec.Name.at, "1")
	}
	f := v.branches[0].scope.formula(c.spec.Name, &spec)
	f.length = c.spec.Length.value
	f.keepReal = c.Area == views.DT && c.combining() == views.NoAggregate
	if c.Area == views.SK {
		f.look = v.dateLayout(c.spec.Date)
	}
	if !c.counts() && c.Aggregate != views.Sum { // whose length is for the total, not for each record
		f.fitted = c
	}
	return f
}

// onlyWhere puts each branch's program under its condition. Other records give a sum 0, and anything else empty.
func (c *column) onlyWhere(conditions []*views.Expr, programs [][]views.Statement) {
	excluded := views.Empty(c.Type)
	if c.counts() || c.combining() == views.Sum {
		excluded = views.Number(value.Int128{}, c.Type.Scale)
	}
	c.Type = views.Unify(c.Type, excluded.Type)
	for i, program := range programs {
		if assign, simple := program[0].(*views.Assign); simple && len(program) == 1 {
			assign.Value = views.Choose(conditions[i], assign.Value, excluded)
			continue
		}
		otherwise := []views.Statement{&views.Assign{Column: c.index, Value: excluded}}
		programs[i] = []views.Statement{&views.If{Condition: conditions[i], Then: program, Else: otherwise}}
	}
}

// calculate lowers a column of the format phase, unless one that reads it has had it lowered already.
func (v *view) calculate(c *column) {
	if c.isStatistic() {
		return
	}
	c.calculating.once(func() {
		s := v.rowScope()
		s.calculating = c
		f := s.formula(c.spec.Name, &formulaSpec{Value: c.spec.Calculate, Default: c.spec.Default, Decimals: c.spec.Decimals})
		f.length, f.fitted = c.spec.Length.value, c
		f.mayBeEmpty = true
		statements := f.lower(s, c.index)
		c.bad = !f.settle()
		if !c.bad {
			c.Calculate, c.Type = fold(statements, nil), f.typ
			v.shape(c, nil)
		}
	})
}

// finished returns a column as the format phase has it.
func (v *view) finished(c *column, at views.Position) *views.Expr {
	v.readsColumns = true
	if c.calculating.circular() {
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
	if c.counts() || c.sums() {
		t.Digits = value.MaxDigits
	}
	t.Optional = t.Optional || c.Area == views.NotExtracted || v.Kind == views.Summary && len(v.Keys) == 0
	return v.asRead(c, views.ColumnValue(c.index, t))
}

// asRead returns a column's value as expressions and other views have it.
func (v *view) asRead(c *column, x *views.Expr) *views.Expr {
	if c.IsPartOfDate() {
		x = v.rowScope().build(function.Spell, c.spec.at, []*views.Expr{x, views.Text(string(c.DateLook), v.collation)}, nil)
	}
	return x.Named(c.Name)
}
