package logictable

import (
	"slices"

	"github.com/onepass/onepass/views"
)

// Expressions returns each expression that the set's rows use, once.
func (s *Set) Expressions() []*views.Expr {
	var used usage
	for _, row := range s.Rows {
		used.addRow(row)
	}
	used.add(s.Claimed)
	return used.all
}

// ReadsBeforeStores reports whether some row reads a column's last value ahead of a store to that
// column. If no row does, a whole batch can make its stores before any is read.
func (s *Set) ReadsBeforeStores() bool {
	var used usage
	for _, row := range s.Rows {
		if row.merges() {
			used.addRow(row) // a merge takes its keys before any row runs
		}
	}
	return slices.ContainsFunc(s.Rows, func(row *Row) bool {
		used.addRow(row)
		return used.seen[row.Keeps]
	})
}

// usage gathers the expressions of some rows.
type usage struct {
	all  []*views.Expr
	seen map[*views.Expr]bool
}

func (u *usage) addRow(row *Row) {
	if u.seen == nil {
		u.seen = map[*views.Expr]bool{}
	}
	u.add(row.Value)
	if row.Write != nil {
		u.add(row.Write.Values...)
	}
	if row.Each != nil {
		u.add(row.Each.Inherited...)
	}
}

func (u *usage) add(exprs ...*views.Expr) {
	for _, e := range exprs {
		if e != nil && !u.seen[e] {
			u.seen[e] = true
			u.all = append(u.all, e)
			if e.Op != views.OpInherited { // whose argument belongs to the set around this one
				u.add(e.Args...)
			}
		}
	}
}
