package views

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/value"
)

// Needs works out which lookups a value needs: those whose failure leaves it without a result.
// The readers of definitions and the compiler all ask it, so they agree on these rules:
//
//   - A Lookup needs its join, and any other operation needs what its arguments need.
//   - A test needs nothing, since a failed lookup makes it false. Nor does a column that is already assigned.
//   - For any one record, a Choose needs only what the side that it takes needs.
//   - An Otherwise fails only if its value and its fallback both fail.
//
// It remembers its answers, so a value that shares its parts takes linear time.
type Needs struct {
	// test gives the condition that one join must meet, or nil to ask nothing of it.
	test func(*Join) *Expr
	// found is a Needs whose test is Found.
	found  *Needs
	byJoin map[*Join]*Expr
	byExpr map[*Expr]need
}

type need struct {
	joins     []*Join
	condition *Expr
}

// NewNeeds returns a Needs that asks each join to find a record.
func NewNeeds() *Needs {
	n := &Needs{test: Found, byJoin: map[*Join]*Expr{}, byExpr: map[*Expr]need{}}
	n.found = n
	return n
}

// Asking returns a Needs with another test of each join. A test that gives nil asks nothing of that join.
func (n *Needs) Asking(test func(*Join) *Expr) *Needs {
	asking := NewNeeds()
	asking.test, asking.found = test, n.found
	return asking
}

// Joins returns the joins that x needs for some record.
func (n *Needs) Joins(x *Expr) []*Join { return n.of(x).joins }

// Met returns the condition that every join which the values need for a record passes its test; nil if that is always so.
func (n *Needs) Met(values ...*Expr) *Expr { return n.ofAll(values).condition }

func (n *Needs) of(x *Expr) need {
	needed, known := n.byExpr[x]
	switch {
	case known:
		return needed
	case x.Op == OpLookup:
		if n.byJoin[x.Join] == nil {
			n.byJoin[x.Join] = n.test(x.Join)
		}
		needed = need{[]*Join{x.Join}, n.byJoin[x.Join]}
	case len(x.Args) == 0 || x.Type.Kind == value.KindCondition || x.Op == OpColumn || x.Op == OpInherited:
		return need{}
	case x.Op == OpOtherwise:
		if found, fallback := n.found.Met(x.Args[0]), n.of(x.Args[1]); found != nil && fallback.joins != nil {
			needed.joins = n.ofAll(x.Args).joins
			if fallback.condition != nil {
				needed.condition = Or(found, fallback.condition)
			}
		}
	case x.Op == OpChoose:
		needed = n.ofAll(x.Args[1:])
		if then, otherwise := n.Met(x.Args[1]), n.Met(x.Args[2]); then != otherwise {
			needed.condition = Or(Both(x.Args[0], then), Both(Not(x.Args[0]), otherwise))
		}
	default:
		needed = n.ofAll(x.Args)
	}
	n.byExpr[x] = needed
	return needed
}

func (n *Needs) ofAll(values []*Expr) (all need) {
	var conditions []*Expr
	for _, x := range values {
		needed := n.of(x)
		if !slices.Contains(conditions, needed.condition) {
			conditions, all.condition = append(conditions, needed.condition), Both(all.condition, needed.condition)
		}
		for _, join := range needed.joins {
			if !slices.Contains(all.joins, join) {
				all.joins = append(all.joins, join)
			}
		}
	}
	return all
}

// Both is And for conditions that may be nil, which stands for one that always holds.
func Both(a, b *Expr) *Expr {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return And(a, b)
}
