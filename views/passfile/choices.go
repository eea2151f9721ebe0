package passfile

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// choice lowers a CASE.
func (s *scope) choice(e *logictext.Case) *views.Expr {
	s = s.unguarded()
	var subject *views.Expr
	if e.Subject != nil {
		subject = s.value(e.Subject)
	}
	trees := slices.Clone(e.Thens)
	if e.Else != nil {
		trees = append(trees, e.Else)
	}
	conditions, values := make([]*views.Expr, len(e.Whens)), make([]*views.Expr, len(trees))
	for i, tree := range trees {
		switch {
		case i == len(e.Whens):
		case e.Subject == nil:
			conditions[i] = s.condition(e.Whens[i])
		case subject != nil:
			conditions[i] = s.comparison(e.Whens[i].Position(), subject, e.Subject, views.Equal, e.Whens[i])
		}
		values[i] = s.value(tree)
	}
	if e.Else == nil && !s.defaulted {
		s.errorf(e.Position(), "this CASE can be left without a value").Hint = "add an ELSE, or give the column a default"
		return nil
	}
	if !s.makeAlike("CASE", values, trees) || slices.Contains(conditions, nil) {
		return nil
	}
	result := views.Empty(values[0].Type)
	if e.Else != nil {
		result = values[len(conditions)]
	}
	for i, condition := range slices.Backward(conditions) {
		result = views.Choose(condition, values[i], result)
	}
	return s.bounded(result, e.Position())
}

// mostParts bounds an expression on finished rows. A manifest spells a part out each time that it is used,
// and MOD, COALESCE and BETWEEN use their first argument several times, so nesting them there multiplies its size.
const mostParts = 50_000

func (s *scope) bounded(x *views.Expr, at views.Position) *views.Expr {
	if s.file == nil && s.partsOf(x) > mostParts {
		s.errorf(at, "this expression is too large for calculate, having or assert").Hint = "work out a part of it in a hidden column"
		return nil
	}
	return x
}

func (r *reader) partsOf(x *views.Expr) int {
	if r.parts[x] == 0 {
		count := 1
		for _, arg := range x.Args {
			count = min(count+r.partsOf(arg), mostParts+1)
		}
		r.parts[x] = count
	}
	return r.parts[x]
}

// makeAlike brings the values that something may hold to one kind, and dates to the finest of their grains.
func (s *scope) makeAlike(holder string, values []*views.Expr, trees []logictext.Expr) bool {
	if slices.Contains(values, nil) {
		return false
	}
	// Constants beside a date are dates too, so the first date, if any, sets the kind.
	model := values[max(slices.IndexFunc(values, func(x *views.Expr) bool { return x.Type.Kind == value.KindDate }), 0)]
	isDate, grain := model.Type.Kind == value.KindDate, model.Type.Grain
	for i, x := range values {
		if isDate && x.Op == views.OpConstant {
			if spell(x) == "" {
				x = views.Empty(model.Type)
			} else if x = s.asDate(x, trees[i], model.Type.Grain); x == nil {
				return false
			}
		}
		if !canCompare(x.Type, model.Type) {
			s.errorf(trees[i].Position(), "%s cannot hold both %s and %s", holder, describe(model), describe(x))
			return false
		}
		if values[i] = x; coarser(grain, x.Type.Grain) == grain {
			grain = x.Type.Grain
		}
	}
	for i, x := range values {
		if isDate {
			values[i] = regrain(x, grain)
		}
	}
	return true
}
