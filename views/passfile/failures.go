package passfile

import (
	"slices"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// This file settles what a failed lookup does to the values and the tests that need it.

const failedInTest = "To go on without it, put ISFOUND(lookup) AND before the test, or give the lookup `optional: true`; " +
	"the test is then false for such records, with = and <> alike, so they add zero to what it selects"

func (r *reader) isOptional(join *views.Join) bool {
	return r.lookups.get(join.Lookup).spec.Optional.value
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
		return views.Both(r.allFound.Met(x), views.Not(views.IsEmpty(x)))
	}
	return r.allFound.Met(x)
}

// testOf completes a test of some values. A lookup that they need and that fails stops
// the run, unless it is optional or guarded; then the test is false.
func (s *scope) testOf(test *views.Expr, operands ...*views.Expr) *views.Expr {
	if test == nil {
		return nil
	}
	demands := s.demanded
	if len(s.guards) > 0 {
		demands = s.allFound.Asking(s.unlessOptional(mustFind, s.guards...))
	}
	return views.Both(demands.Met(operands...), test)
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
