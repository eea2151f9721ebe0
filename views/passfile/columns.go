package passfile

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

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

// counts reports whether the column holds 1 for each record, rather than a value of it.
func (c *column) counts() bool { return cmp.Or(c.Aggregate, c.Subtotal) == views.Count }

// extract lowers a column for each of the view's branches.
func (v *view) extract(c *column) {
	spec := c.spec
	f := v.extractFormula(c)
	f.length, f.keepReal = spec.Length.value, c.Area == views.DT && c.Aggregate == views.NoAggregate && c.Subtotal == views.NoAggregate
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
			var there *views.Expr
			for _, join := range f.failingJoins(x) {
				there = both(there, views.Found(join))
			}
			if x.Type.Optional {
				there = both(there, views.Not(views.IsEmpty(x)))
			}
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
		f.fit = func(x *views.Expr) *views.Expr {
			x = v.fit(c, f, x)
			if x.Type.Optional || x.Op == views.OpConstant {
				return x
			}
			optional := *x // a division by zero is empty here, and so are some columns on a total
			optional.Type.Optional = true
			return &optional
		}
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
	t.Optional = t.Optional || v.Kind == views.Summary && len(v.Keys) == 0
	return views.ColumnValue(c.index, t).Named(c.Name)
}

// storedFormat returns how a column of that type is stored: as its keys say, or else as its field is.
func (c *column) storedFormat(t value.Type, plain *value.Format) value.Format {
	spec := c.spec
	format := value.Format{Usage: value.Text, Charset: t.Charset}
	switch {
	case plain != nil && plain.Type().Kind == t.Kind && !c.counts():
		format = *plain
		format.Point, format.Thousands = 0, 0
	case t.Kind == value.KindDate:
		format.Usage = value.Calendar
	case isNumeric(t):
		format.Usage, format.Signed = value.Numeral, true
	}
	declared := format.Type()
	summed := c.Aggregate == views.Sum
	outgrown := t.Kind == value.KindNumber && (summed || t.Scale != declared.Scale || t.Digits > declared.Digits) ||
		t.Kind == value.KindText && (t.Width > views.InUTF8(declared).Width || utf8.RuneCountInString(spec.Default.value) > format.Length)
	if outgrown || spec.Type.given() || spec.Length.given() {
		format.Length, format.Digits, format.Picture = spec.Length.value, 0, ""
		if t.Kind == value.KindNumber {
			format.Decimals = t.Scale
		}
		if spec.Type.given() {
			format.Usage, format.Sign = usages[spec.Type.value], value.Trailing
			format.Signed = t.Kind == value.KindNumber && format.Usage != value.BCD
		}
	}
	format.Signed = spec.Signed.or(format.Signed || strings.HasPrefix(spec.Default.value, "-") && isNumeric(t))
	return format
}

// fit makes a value that is longer than the column's length a fault.
func (v *view) fit(c *column, f *formula, x *views.Expr) *views.Expr {
	length := c.spec.Length.value
	switch t := x.Type; {
	case length == 0 || x.Op == views.OpEmpty:
	case t.Kind == value.KindText && x.Op == views.OpConstant:
		if utf8.RuneCountInString(strings.TrimRight(spell(x), " ")) > length {
			v.errorf(c.spec.Length.at, "%q is longer than column %s", spell(x), c.Name)
		}
	case t.Kind == value.KindText && (t.Width == 0 || t.Width > length):
		return views.Pad(x, length).Named(c.Name).Placed(c.spec.Length.at)
	case t.Kind == value.KindNumber:
		format := c.storedFormat(t, f.plainFormat())
		digits := min(format.Capacity(), value.MaxDigits)
		if pads(format) {
			digits = min(length-min(t.Scale, 1), value.MaxDigits) // less the point
		}
		if digits < max(t.Scale, 1) {
			v.errorf(c.spec.Length.at, "a length of %d leaves no room for the %d decimals of %s", length, t.Scale, c.Name)
		} else if t.Digits > digits {
			if x.Op == views.OpRound {
				x = x.Args[0]
			}
			return views.Round(x, t.Scale, digits, value.HalfAway).Named(c.Name).Placed(c.spec.Length.at)
		}
	}
	return x
}

// shape settles a column's stored form and its look.
func (v *view) shape(c *column, plain *value.Format) {
	spec, kind := c.spec, c.Type.Kind
	c.Format = c.storedFormat(c.Type, plain)
	if (c.Aggregate == views.Sum || c.Subtotal == views.Sum) && kind != value.KindNumber {
		v.errorf(cmp.Or(spec.Aggregate, spec.Subtotal).at, "%s is %s, so it has no sum", c.Name, kindName(c.Type)).Hint = "min, max, first and last take any value"
	}
	if kind != value.KindDate {
		if spec.Date.given() && !spec.Date.bad {
			v.errorf(spec.Date.at, "date shapes a date, and %s is %s", c.Name, kindName(c.Type)).Hint = "give date to the field instead, under the file's fields"
		}
	} else if c.DateLook = v.dateLayout(spec.Date); c.DateLook != "" && c.DateLook != c.Format.Date {
		if c.Format.Date = c.DateLook; !spec.Type.given() && (!c.DateLook.Numeric() || pads(c.Format)) {
			c.Format.Usage, c.Format.Signed = value.Calendar, false
		}
		c.Format.Length, c.Format.Digits = spec.Length.value, 0
	}
	if kind != value.KindNumber {
		v.misplaced(spec.Mask.place, "mask", "a number, and "+c.Name+" is "+kindName(c.Type))
	} else if spec.Mask.given() && !spec.Mask.bad {
		var err error
		if c.Format.Mask, err = value.ParseMask(spec.Mask.value); err != nil {
			v.errorf(spec.Mask.at, "%v", err)
		}
	}
	usage := c.Format.Usage
	switch {
	case spec.bad:
	case spec.Type.given() && (kind == value.KindText && usage != value.Text || kind != value.KindDate && usage == value.Calendar):
		v.errorf(spec.Type.at, "%s is %s, which type: %s cannot store", c.Name, kindName(c.Type), spec.Type.value).Hint = "a column's type does not convert its value; declare the field's type"
	case spec.Length.given():
		if err := c.Format.Validate(); err != nil {
			v.errorf(spec.Length.at, "column %s: %v", c.Name, err)
		}
	}
}
