package passfile

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// This file settles what a failed lookup does to the values and the tests that need it.

const failedInTest = "To go on without it, put ISFOUND(lookup) AND before the test, or give the lookup `optional: true`; " +
	"the test is then false for such records, with = and <> alike, so they add zero to what it selects"

func (r *reader) isOptional(join *views.Join) bool {
	return r.lookups.get(join.Lookup).spec.Optional.value
}

// failingJoins returns the joins whose failure may leave a value without a result.
func (r *reader) failingJoins(x *views.Expr) []*views.Join {
	switch {
	case x.Op == views.OpLookup:
		return []*views.Join{x.Join}
	case x.Op == views.OpOtherwise || x.Type.Kind == value.KindCondition || len(x.Args) == 0:
		return nil
	}
	joins, known := r.joinsIn[x]
	if !known {
		for _, arg := range x.Args {
			for _, join := range r.failingJoins(arg) {
				if !slices.Contains(joins, join) {
					joins = append(joins, join)
				}
			}
		}
		r.joinsIn[x] = joins
	}
	return joins
}

// joinTests turns a value into a condition on the joins that it needs.
type joinTests struct {
	// test gives the condition for one join, or nil to ask nothing of it.
	test   func(*views.Join) *views.Expr
	byJoin map[*views.Join]*views.Expr
	byExpr map[*views.Expr]*views.Expr
}

func newJoinTests(test func(*views.Join) *views.Expr) joinTests {
	return joinTests{test, map[*views.Join]*views.Expr{}, map[*views.Expr]*views.Expr{}}
}

// of returns the condition that every join which x needs for a record passes its test; nil if
// that is always so. Of a choice, a record needs only the side that it takes.
func (t joinTests) of(x *views.Expr) *views.Expr {
	all, known := t.byExpr[x]
	switch {
	case known || x.Op == views.OpOtherwise || x.Type.Kind == value.KindCondition:
		return all
	case x.Op == views.OpLookup:
		if t.byJoin[x.Join] == nil {
			t.byJoin[x.Join] = t.test(x.Join)
		}
		all = t.byJoin[x.Join]
	case x.Op == views.OpChoose && t.of(x.Args[1]) != t.of(x.Args[2]):
		all = views.Or(both(x.Args[0], t.of(x.Args[1])), both(views.Not(x.Args[0]), t.of(x.Args[2])))
	default:
		all = t.ofAll(x.Args)
	}
	t.byExpr[x] = all
	return all
}

func (t joinTests) ofAll(values []*views.Expr) (all *views.Expr) {
	var seen []*views.Expr
	for _, x := range values {
		if test := t.of(x); !slices.Contains(seen, test) {
			seen, all = append(seen, test), both(all, test)
		}
	}
	return all
}

// unlessOptional returns a test that asks nothing of optional lookups, nor of the joins listed.
func (r *reader) unlessOptional(test func(*views.Join) *views.Expr, exempt ...*views.Join) func(*views.Join) *views.Expr {
	return func(join *views.Join) *views.Expr {
		if r.isOptional(join) || slices.Contains(exempt, join) {
			return nil
		}
		return test(join)
	}
}

func mustFind(join *views.Join) *views.Expr { return views.MustFind(join, failedInTest) }

// isThere returns the condition that a value's lookups succeed and it is not empty; nil if that is always so.
func (r *reader) isThere(x *views.Expr) *views.Expr {
	if x.Type.Optional {
		return both(r.allFound.of(x), views.Not(views.IsEmpty(x)))
	}
	return r.allFound.of(x)
}

// testOf completes a test of some values. A lookup that they need and that fails stops
// the run, unless it is optional or guarded; then the test is false.
func (s *scope) testOf(test *views.Expr, operands ...*views.Expr) *views.Expr {
	if test == nil {
		return nil
	}
	demands := s.demanded
	if len(s.guards) > 0 {
		demands = newJoinTests(s.unlessOptional(mustFind, s.guards...))
	}
	return both(demands.ofAll(operands), test)
}

// guardedBy returns the scope of a test that matters only where another condition has some outcome.
func (s *scope) guardedBy(other logictext.Expr, outcome bool) *scope {
	guarded := s
	switch e := other.(type) {
	case *logictext.Unary:
		return s.guardedBy(e.X, !outcome)
	case *logictext.Binary:
		if e.Op == logictext.And && outcome || e.Op == logictext.Or && !outcome {
			return s.guardedBy(e.X, outcome).guardedBy(e.Y, outcome)
		}
	case *logictext.Call:
		if e.Function != logictext.IsFound || e.Negated == outcome || s.file == nil {
			break
		}
		if name := e.Args[0].(*logictext.Name); name.Date == nil && s.lookups.get(name.Lookup) != nil {
			guarded = s.of(s.view)
			guarded.guards = append(slices.Clip(s.guards), s.join(s.lookups.get(name.Lookup), name))
		}
	}
	return guarded
}

// unguarded returns the scope of what other conditions share, and so no guard of one applies to.
func (s *scope) unguarded() *scope {
	own := s.of(s.view)
	own.guards = nil
	return own
}
