package passfile

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/function"
	"github.com/onepass/onepass/views/logictext"
)

// wordTest lowers IN, BETWEEN, LIKE and MATCHES. With NOT or without, none holds of an empty value.
func (s *scope) wordTest(e *logictext.Test) *views.Expr {
	x := s.value(e.X)
	compare := func(relation views.Relation, other logictext.Expr) *views.Expr {
		return s.comparison(e.Position(), x, e.X, relation, other)
	}
	switch {
	case x == nil:
		return nil
	case e.Op == logictext.Between && e.Negated:
		return joined(views.Or, compare(views.Less, e.Others[0]), compare(views.Greater, e.Others[1]))
	case e.Op == logictext.Between:
		return joined(views.And, compare(views.GreaterOrEqual, e.Others[0]), compare(views.LessOrEqual, e.Others[1]))
	case e.Op == logictext.In:
		return s.membership(e, x)
	}
	test := s.build(function.Named(string(e.Op)), e.Position(), []*views.Expr{x, s.value(e.Others[0])}, []logictext.Expr{e.X, e.Others[0]})
	return s.negatable(test, e.Negated, x)
}

// negatable completes a test of x, or its opposite. Like a comparison, neither holds of a value that is not there.
func (s *scope) negatable(test *views.Expr, negated bool, x *views.Expr) *views.Expr {
	if test != nil && negated {
		test = views.Both(s.isThere(x), views.Not(test))
	}
	return s.testOf(test, x)
}

// joined joins conditions as a balanced tree, so that a long list is not deep. It returns nil if any is.
func joined(join func(a, b *views.Expr) *views.Expr, conditions ...*views.Expr) *views.Expr {
	switch half := len(conditions) / 2; {
	case slices.Contains(conditions, nil):
		return nil
	case half > 0:
		return join(joined(join, conditions[:half]...), joined(join, conditions[half:]...))
	}
	return conditions[0]
}

// mostCompared is the longest list for which comparing with each value is quicker than a probe.
const mostCompared = 3

// membership lowers IN: one probe for all the constants that meet x in one form, and a comparison for each other value.
func (s *scope) membership(e *logictext.Test, x *views.Expr) *views.Expr {
	relation, join := views.Equal, views.Or
	if e.Negated {
		relation, join = views.NotEqual, views.And
	}
	var tests []*views.Expr
	var probes [][]*views.Expr // each is a form of x, and then its constants
	for _, other := range e.Others {
		a, b := s.comparands(e.Position(), x, e.X, other)
		if a == nil || b == nil {
			return nil
		}
		s.checkFit(other.Position(), relation, a, b)
		if len(e.Others) <= mostCompared || b.Op != views.OpConstant || a.Type.Kind != b.Type.Kind || a.Type.Kind == value.KindBytes {
			tests = append(tests, s.testOf(views.Compare(a, relation, b).Placed(e.Position()), a, b))
			continue
		}
		i := slices.IndexFunc(probes, func(probe []*views.Expr) bool { return probe[0].Type == a.Type })
		if i < 0 {
			i, probes = len(probes), append(probes, []*views.Expr{a})
		}
		probes[i] = append(probes[i], b)
	}
	for i, probe := range probes {
		tests = slices.Insert(tests, i, s.negatable(s.build(function.In, e.Position(), probe, nil), e.Negated, probe[0]))
	}
	return joined(join, tests...)
}
