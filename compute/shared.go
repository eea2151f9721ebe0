package compute

import "github.com/onepass/onepass/views"

// Shared holds constants, and what is worked out from dictionaries before the first batch. The
// graphs that share it are built one after another.
type Shared struct{ tables map[sharedKey]any }

type sharedKey struct {
	expr *views.Expr
	use  string
}

// share returns what build made for this expression and use, the first time that it was asked.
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
