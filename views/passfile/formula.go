package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/function"
	"github.com/onepass/onepass/views/logictext"
)

// formula is the value or logic of a column or a derived field. It is lowered
// once for each source, and then settled: only when all that it
// assigns is known can its type be, and the rounding and defaults that go with that.
type formula struct {
	*reader
	name    text
	spec    *formulaSpec
	program []logictext.Statement
	failed  bool

	// length is the column's, for ALL.
	length int
	// fitted, if set, is the column whose length each value must keep to.
	fitted *column
	// look, if set, is the layout of a sort key. Dates that it shows alike are one key.
	look value.DateLayout
	// keepReal lets a floating-point field stay as it is.
	keepReal bool
	// leaveLookups leaves a failed lookup without a default to whatever uses the value.
	leaveLookups bool
	// mayBeEmpty lets logic assign nothing without a default.
	mayBeEmpty bool

	assigned []assignment
	// unassigned are the statements that give the default before logic that may give nothing.
	unassigned []*views.Assign
	// Once settled, typ holds every value, and plain is the format of the field if all are one as it stands.
	typ   value.Type
	plain *value.Format
	// showsDate is set if the look shows only some parts of a date, which name none.
	showsDate bool
}

// assignment is a statement whose value settle has yet to complete, with what it was lowered from.
type assignment struct {
	*views.Assign
	tree  logictext.Expr
	scope *scope
}

// formula parses value or logic, or else takes the name for a field's.
func (s *scope) formula(name text, spec *formulaSpec) *formula {
	f := &formula{reader: s.reader, name: name, spec: spec}
	written, context := cmp.Or(spec.Logic, spec.Value), logictext.ColumnLogic
	if s.file == nil {
		context = logictext.FormatCalculation
	}
	var tree logictext.Expr
	switch {
	case spec.Value.given() && spec.Logic.given():
		s.errorf(spec.Logic.at, "%s has both value and logic", name.value).Hint = "keep one"
	case written.bad:
	case !written.given():
		tree = s.parseName(name)
	case spec.Logic.given() || logictext.IsProgram(written.value):
		var fault *views.Diagnostic
		if f.program, fault = logictext.Parse(written.source(), context); fault != nil {
			s.diagnostics = append(s.diagnostics, *fault)
		}
		f.failed = fault != nil
		return f
	default:
		tree = s.parseValue(written)
	}
	f.failed = tree == nil
	if !f.failed {
		f.program = []logictext.Statement{logictext.NewAssign(tree)}
	}
	return f
}

// lower returns the statements for one scope, which settle completes.
func (f *formula) lower(s *scope, column int) []views.Statement {
	s = s.of(s.view) // a copy, in which to set alone
	s.defaulted = f.spec.Default.given()
	var statements []views.Statement
	if !logictext.AlwaysAssigns(f.program) {
		first := &views.Assign{Column: column}
		f.unassigned = append(f.unassigned, first)
		statements = append(statements, first)
	}
	return append(statements, logictext.Lowering{
		Condition: func(tree logictext.Expr) *views.Expr {
			condition := s.condition(tree)
			f.failed = f.failed || condition == nil
			return condition
		},
		Assign: func(a *logictext.Assign) []views.Statement { return []views.Statement{f.assign(s, a, column)} },
	}.Program(f.program)...)
}

func (f *formula) assign(s *scope, a *logictext.Assign, column int) *views.Assign {
	if a.Casts != (logictext.Casts{}) {
		f.errorf(a.Position(), "COLUMN takes no cast in a pass file").Hint = "give the column a type"
	}
	if f.spec.Value.given() && a.Position() == a.Value.Position() {
		s.alone = a.Value
	}
	x, isAll := s.filled(a.Value, f.length)
	if !isAll {
		x = s.value(a.Value)
	}
	f.failed = f.failed || x == nil
	assign := &views.Assign{Column: column, Value: x}
	f.assigned = append(f.assigned, assignment{assign, a.Value, s})
	return assign
}

// settle completes the statements, and reports whether they are right.
func (f *formula) settle() bool {
	switch {
	case f.failed:
		return false
	case len(f.assigned) == 0:
		f.errorf(cmp.Or(f.spec.Logic.at, f.name.at), "the logic of %s assigns nothing", f.name.value).Hint = "write COLUMN = ..."
		return false
	case len(f.unassigned) > 0 && !f.spec.Default.given() && !f.mayBeEmpty:
		f.errorf(cmp.Or(f.spec.Logic, f.spec.Value).at, "the logic of %s can leave it without a value", f.name.value).Hint = "add an ELSE, or a default"
		return false
	case !f.unify():
		return false
	}
	fallback, ok := f.fallback()
	if !ok || !f.scale() {
		return false
	}
	if grain, ok := f.look.Grain(); ok && f.typ.Kind == value.KindDate && grain.Dateless() == f.typ.Grain.Dateless() {
		f.typ.Grain = coarser(grain, f.typ.Grain)
	}
	if fallback != nil {
		fallback = f.shaped(fallback)
	}
	f.plain = f.plainFormat()
	settled := f.asShown(f.shaped(f.assigned[0].Value)).Type
	settled.Optional = false
	for _, a := range f.assigned {
		a.Value = f.asShown(f.guarded(f.shaped(a.Value), fallback))
		settled = views.Unify(settled, a.Value.Type)
	}
	for _, a := range f.unassigned {
		a.Value = f.asShown(cmp.Or(fallback, views.Empty(settled)))
		settled = views.Unify(settled, a.Value.Type)
	}
	f.typ = settled
	return true
}

// unify brings the values to one kind, and finds the type that holds them.
func (f *formula) unify() bool {
	var values []*views.Expr
	var trees []logictext.Expr
	for _, a := range f.assigned {
		values, trees = append(values, a.Value), append(trees, a.tree)
	}
	if !f.assigned[0].scope.makeAlike(f.name.value, values, trees) {
		return false
	}
	f.typ = values[0].Type
	for i, a := range f.assigned {
		a.Value, f.typ = values[i], views.Unify(f.typ, values[i].Type)
	}
	return true
}

// fallback returns the default, or nil if there is none, and widens the type to hold it.
func (f *formula) fallback() (fallback *views.Expr, ok bool) {
	if !f.spec.Default.given() {
		return nil, true
	}
	fallback = f.constant(f.spec.Default, f.typ)
	if fallback == nil {
		return nil, false
	}
	if decimals := f.spec.Decimals; decimals.given() && fallback.Op == views.OpConstant && fallback.Type.Scale > decimals.value &&
		!fallback.Int.LowDigits(fallback.Type.Scale-decimals.value).IsZero() {
		f.errorf(f.spec.Default.at, "the default has more than the %d decimals of %s", decimals.value, f.name.value)
		return nil, false
	}
	f.typ = views.Unify(f.typ, fallback.Type)
	return fallback, true
}

// scale settles the decimals of a number.
func (f *formula) scale() bool {
	switch decimals := f.spec.Decimals; {
	case !isNumeric(f.typ):
		f.misplaced(decimals.place, "decimals", "a number, and "+f.name.value+" is "+kindName(f.typ))
	case decimals.given():
		f.typ = value.Type{Kind: value.KindNumber, Scale: decimals.value}
	case f.typ.Kind == value.KindReal && f.keepReal && !slices.ContainsFunc(f.assigned, f.mayNeedZero):
	case f.typ.Kind != value.KindNumber:
		f.errorf(f.name.at, "%s needs decimals, because it divides or has a floating-point field", f.name.value).Hint = "say how many places to round to, as in decimals: 2"
		return false
	}
	return true
}

// mayNeedZero reports whether an optional lookup may put a zero, which is no floating-point field, in a value's place.
func (f *formula) mayNeedZero(a assignment) bool {
	return slices.ContainsFunc(f.allFound.Joins(a.Value), f.isOptional)
}

// shaped returns a value with the formula's decimals or grain, and within its length.
func (f *formula) shaped(x *views.Expr) *views.Expr {
	switch t := f.typ; {
	case x.Op == views.OpEmpty && t.Kind == value.KindNumber:
		return views.Empty(value.Type{Kind: value.KindNumber, Scale: t.Scale, Digits: max(t.Scale, 1)})
	case t.Kind == value.KindDate:
		x = regrain(x, t.Grain)
	case t.Kind != value.KindNumber || x.Type.Kind == value.KindNumber && x.Type.Scale == t.Scale:
	case x.Op == views.OpConstant && x.Int.Digits()+t.Scale <= value.MaxDigits:
		n, _ := value.Rescale(x.Int, x.Type.Scale, t.Scale, value.HalfAway)
		x = views.Number(n, t.Scale)
	default:
		x = views.Round(x, t.Scale, value.MaxDigits, value.HalfAway).Named(f.name.value).Placed(f.name.at)
	}
	return f.fit(x)
}

// asShown makes one sort key of the dates that its look shows alike. One that is then no date, such as a
// month of any year, becomes the text shown, unless that would sort out of the calendar's order.
func (f *formula) asShown(x *views.Expr) *views.Expr {
	if f.look == "" || x.Type.Kind != value.KindDate {
		return x
	}
	grain, isDate := f.look.Grain()
	isDate = isDate && grain.Dateless() == x.Type.Grain.Dateless()
	shown := function.PartsShown
	f.showsDate = !isDate
	switch {
	case isDate && !x.Type.Grain.Timed() && !x.Type.Grain.Dateless():
		return x // it has the look's grain already
	case !isDate && f.look.SortsAsText() && !f.fitted.spec.Type.given():
		shown = function.Spell
	}
	return f.assigned[0].scope.build(shown, f.name.at, []*views.Expr{x, views.Text(string(f.look), f.collation)}, nil)
}

// guarded returns a value with what stands in for it when it is empty or a lookup fails.
func (f *formula) guarded(x, fallback *views.Expr) *views.Expr {
	joins := f.allFound.Joins(x)
	if fallback != nil {
		if x.Type.Optional && fallback.Op != views.OpEmpty {
			x = views.Default(x, fallback)
		}
		if len(joins) > 0 {
			x = views.Otherwise(x, fallback)
		}
		return x
	}
	if f.leaveLookups || !slices.ContainsFunc(joins, f.isOptional) {
		return x
	}
	lenient, required := views.Otherwise(x, f.shaped(f.zero(x.Type))), f.requiredFound.Met(x)
	if required == nil {
		return lenient
	}
	return views.Choose(required, lenient, x) // so that an optional lookup hides the failure of no other
}

// plainFormat returns the format of the fields that the formula assigns, if it assigns nothing else and they have but one.
func (f *formula) plainFormat() *value.Format {
	var plain *value.Format
	for _, a := range f.assigned {
		r, isField := a.scope.reading(a.tree)
		if !isField || r.field.derived != nil || plain != nil && *plain != r.format {
			return nil
		}
		plain = &r.format
	}
	return plain
}

// fold returns what statements leave in a column that held the value before.
func fold(statements []views.Statement, before *views.Expr) *views.Expr {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *views.Assign:
			before = s.Value
		case *views.If:
			if then, otherwise := fold(s.Then, before), fold(s.Else, before); then != nil && otherwise != nil {
				before = views.Choose(s.Condition, then, otherwise)
			}
		}
	}
	return before
}

// countValues makes the formula give 1 where it has a value, and 0 where that is empty. The value is
// worked out, so its faults are those that it would have under any other aggregate.
func (f *formula) countValues() {
	lenient := f.spec.Default.given()
	f.spec.Default = impliedText(f.name.at, "0")
	f.spec.Decimals = number{}
	for _, a := range f.assigned {
		switch x := a.Value; {
		case x == nil:
		case x.Op == views.OpConstant:
			a.Value = views.Integer(1)
		default:
			there := views.Both(f.allFound.Met(x), views.Not(views.IsEmpty(x)))
			if !lenient {
				there = views.Both(f.allFound.Asking(f.unlessOptional(mustFindToCount)).Met(x), there)
			}
			a.Value = views.Choose(there, views.Integer(1), views.Integer(0))
		}
	}
}

func mustFindToCount(join *views.Join) *views.Expr {
	return views.MustFind(join, "To go on without it, give the column `default: 0`; such records then count as zero")
}
