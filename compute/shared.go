package compute

import "github.com/onepass/onepass/views"

// Shared caches what all threads' graphs can share: constants, derived expressions, and tables made from dictionaries.
// It has no lock, so build the graphs one after another.
type Shared struct{ tables map[sharedKey]any }

type sharedKey struct {
	expr *views.Expr
	use  string
}

// share returns the cached value for an expression and a use, and calls build if there is none yet.
func share[T any](g *Graph, e *views.Expr, use string, build func() T) T {
	shared, key := g.options.Shared, sharedKey{e, use}
	if shared.tables == nil {
		shared.tables = map[sharedKey]any{}
	}
	if _, ok := shared.tables[key]; !ok {
		shared.tables[key] = build()
	}
	return shared.tables[key].(T)
}
