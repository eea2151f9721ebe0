package logictable

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
)

// A recordRef says which record an expression reads. Nil is the current record. Otherwise it is
// the record before outer, the header that outer carries, or the record that a join found.
type recordRef struct {
	outer *recordRef
	// carried is the condition that a carried record met; nil for the prior record.
	carried *views.Expr
	// found is the join whose Record is read. The other fields are then unused.
	found *views.Join
}

type seenFrom[T any] struct {
	what  T
	where *recordRef
}

// resolver moves PRIOR and carry down to the inputs that an expression reads.
// Only bytes then pass from record to record, so a field is still checked only
// where a view reads it. It also gives columns the values that they hold.
type resolver struct {
	refs  map[recordRef]*recordRef
	exprs map[seenFrom[*views.Expr]]*views.Expr
	joins map[seenFrom[*views.Join]]*views.Join
	// columns are those of the view being compiled, at this point of its logic.
	columns []columnState
	// answer is the resolved call of the Repeat being compiled. Reading it counts as reading a column.
	answer *views.Expr
	// columnReads counts the reads of columns. An expression that reads a column cannot be cached in exprs, since the column changes.
	columnReads int
	// withColumns caches those expressions for a short time: until depth is 0 again. Columns change only between statements.
	withColumns map[seenFrom[*views.Expr]]*views.Expr
	depth       int
	// misuses are the uses of exits that cannot be made.
	misuses []string
}

// columnState is a column's lowered value: as logic reads it, and as a write takes it.
// The two differ once a write has emptied the calculated area.
type columnState struct{ read, written *views.Expr }

func newResolver() resolver {
	return resolver{
		refs:        map[recordRef]*recordRef{},
		exprs:       map[seenFrom[*views.Expr]]*views.Expr{},
		withColumns: map[seenFrom[*views.Expr]]*views.Expr{},
		joins:       map[seenFrom[*views.Join]]*views.Join{},
	}
}

func (r *resolver) ref(v recordRef) *recordRef {
	if r.refs[v] == nil {
		r.refs[v] = &v
	}
	return r.refs[v]
}

func (r *resolver) resolve(e *views.Expr, from *recordRef) *views.Expr {
	if e == nil {
		return nil
	}
	key, reads := seenFrom[*views.Expr]{e, from}, r.columnReads
	if resolved := r.exprs[key]; resolved != nil {
		return resolved
	}
	if resolved := r.withColumns[key]; resolved != nil {
		r.columnReads++
		return resolved
	}
	r.depth++
	resolved := r.rewrite(e, from)
	switch r.depth--; {
	case r.columnReads == reads:
		r.exprs[key] = resolved
	case r.depth > 0:
		r.withColumns[key] = resolved
	default:
		r.withColumns = map[seenFrom[*views.Expr]]*views.Expr{}
	}
	return resolved
}

func (r *resolver) rewrite(e *views.Expr, from *recordRef) *views.Expr {
	copied := *e
	r.checkExitUse(e, from)
	switch e.Op {
	case views.OpInput, views.OpRecordNumber, views.OpPosition, views.OpSourceFile:
		return from.read(e)
	case views.OpPrior:
		return r.resolve(e.Args[0], r.ref(recordRef{outer: from}))
	case views.OpCarry:
		header := r.ref(recordRef{outer: from, carried: r.resolve(e.Args[0], nil)})
		seen := views.Not(views.IsEmpty(header.read(views.RecordNumber())))
		return views.When(seen, r.resolve(e.Args[1], header)).Named(e.Name)
	case views.OpColumn:
		r.columnReads++
		copied.Args = []*views.Expr{r.columns[e.Column].read}
		return &copied
	case views.OpInherited:
		r.columnReads++
		return views.Inherited(r.answer)
	case views.OpLookup, views.OpFound:
		copied.Join = r.resolveJoin(e.Join, from)
		if copied.Join.Record != nil {
			copied.Args = r.resolveAll(e.Args, r.ref(recordRef{found: copied.Join}))
		}
		return &copied
	}
	copied.Args = r.resolveAll(e.Args, from)
	if slices.Equal(copied.Args, e.Args) {
		return e
	}
	return &copied
}

// checkExitUse notes two misuses: calling an exit with state for an earlier record, and looking back from a record that an exit gave.
func (r *resolver) checkExitUse(e *views.Expr, from *recordRef) {
	switch {
	case from == nil:
	case from.found == nil && e.Exit.KeepsState:
		r.misuses = append(r.misuses, fmt.Sprintf("exit %s keeps state, so it cannot be called again for PRIOR or a carried field: "+
			"make the lookup in a view of its own, and look back in a view that reads its rows", e.Exit.Name))
	case from.found != nil && slices.Contains([]views.Op{views.OpPrior, views.OpCarry, views.OpRecordNumber, views.OpSourceFile}, e.Op):
		r.misuses = append(r.misuses, fmt.Sprintf("an exit gives lookup %s one record at a time, so its fields cannot use PRIOR, carry, record_number or source_file", from.found.Lookup))
	}
}

func (r *resolver) resolveAll(exprs []*views.Expr, from *recordRef) []*views.Expr {
	resolved := make([]*views.Expr, len(exprs))
	for i, e := range exprs {
		resolved[i] = r.resolve(e, from)
	}
	return resolved
}

func (r *resolver) resolveJoin(j *views.Join, from *recordRef) *views.Join {
	key, reads := seenFrom[*views.Join]{j, from}, r.columnReads
	if resolved := r.joins[key]; resolved != nil {
		return resolved
	}
	resolved := *j
	resolved.Keys = r.resolveAll(j.Keys, from)
	resolved.AsOf = r.resolve(j.AsOf, from)
	resolved.Within = r.resolve(j.Within, from)
	resolved.Record = r.resolve(j.Record, from)
	if j.Layout != nil && j.Layout.Where != nil {
		unfiltered := resolved
		where := r.resolve(j.Layout.Where, r.ref(recordRef{found: &unfiltered}))
		resolved.Record = views.When(views.And(views.Not(views.IsEmpty(resolved.Record)), where), resolved.Record)
	}
	if r.columnReads == reads {
		r.joins[key] = &resolved
	}
	return &resolved
}

// read returns an input as it is in the record referred to.
func (v *recordRef) read(input *views.Expr) *views.Expr {
	for ; v != nil; v = v.outer {
		switch {
		case v.found != nil && v.found.Layout != nil && input.Input > 0:
			input = v.found.Layout.Cell(v.found.Record, input)
		case v.found != nil:
			input = v.found.Record
		case v.carried == nil:
			input = views.Prior(input)
		default:
			input = views.Carry(v.carried, input)
		}
	}
	return input
}
