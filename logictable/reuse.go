package logictable

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// If a derived field names another twice, emitting that field's rows at each use would double them, and a chain
// of such fields would grow exponentially. So a value's rows are emitted once, and later rows use its accumulator.
//
// A record may reach those later rows by a branch that skipped the first. That changes no result, because the
// interpreter works out a value wherever a row needs it. But the control report counts joins by their rows,
// so the value's joins are emitted again.

// repeatedRows is the size up to which a value's rows are simply emitted again in that case, for a listing that is easier to follow.
const repeatedRows = 32

// emission is the rows that worked out a value. Those on a path form a list, the latest first.
type emission struct {
	operand Operand
	rows    int
	before  *emission
	depth   int
}

// common returns the latest emission on both of two paths.
func common(a, b *emission) *emission {
	for a != nil && b != nil && a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		a = a.before
	}
	if a != b {
		return nil
	}
	return a
}

// operand emits the joins and the arithmetic that a value needs, unless earlier rows have. A record whose join fails goes to the label.
func (m *emitter) operand(e *views.Expr, failed *label) Operand {
	switch {
	case !m.needsRows(e) || m.rows > maxRows:
		return m.describe(e)
	case e.Op == views.OpLookup:
		return m.newOperand(e, failed)
	}
	if earlier := m.emitted[m.lower(e)]; earlier != nil && (common(earlier, m.here.emitted) == earlier || earlier.rows > repeatedRows && m.rejoin(e, failed)) {
		if earlier.operand.Source != Accumulator {
			return m.describe(e)
		}
		return earlier.operand
	}
	start := m.rows
	latest := &emission{operand: m.newOperand(e, failed)}
	latest.rows, latest.before = m.rows-start, m.here.emitted
	if latest.before != nil {
		latest.depth = latest.before.depth + 1
	}
	m.emitted[m.lower(e)], m.here.emitted = latest, latest
	return latest.operand
}

// alternatives emits a branch for each way that a value can come about, and has store end each branch.
// A value whose branches have been emitted before, and are many, goes through an accumulator.
func (m *emitter) alternatives(e *views.Expr, failed *label, store func(Operand)) {
	if m.branched[m.lower(e)] > repeatedRows {
		store(m.operand(e, failed))
		return
	}
	start := m.rows
	m.branches(e, failed, store)
	m.branched[m.lower(e)] = m.rows - start
}

// rejoin emits only the joins of a value. It reports false, and emits nothing, if the joins cannot be separated from the rest.
func (m *emitter) rejoin(e *views.Expr, failed *label) bool {
	parts := m.joining(e)
	if slices.Contains(parts, e) {
		return false
	}
	for _, part := range parts {
		if part.Type.Kind == value.KindCondition {
			next := new(label)
			m.condition(part, next, next)
			m.place(next)
		} else {
			m.operand(part, failed)
		}
	}
	return true
}

// joining returns the smallest parts of a value that, for any record, make exactly the joins that the whole value makes.
func (m *emitter) joining(e *views.Expr) []*views.Expr {
	parts, known := m.joiningParts[e]
	if known || !m.needsRows(e) {
		return parts
	}
	same := func(a, b *views.Expr) bool { return m.lower(a) == m.lower(b) }
	args := e.Args
	switch {
	case e.Join != nil, e.Op == views.OpChoose && !slices.EqualFunc(m.joining(args[1]), m.joining(args[2]), same):
		parts, args = []*views.Expr{e}, nil
	case e.Op == views.OpChoose:
		args = args[:2]
	}
	for _, arg := range args {
		for _, part := range m.joining(arg) {
			if !slices.ContainsFunc(parts, func(other *views.Expr) bool { return same(part, other) }) {
				parts = append(parts, part)
			}
		}
	}
	// These decide what becomes of a record whose join fails.
	if parts != nil && (e.Type.Kind == value.KindCondition || e.Op == views.OpOtherwise) {
		parts = []*views.Expr{e}
	}
	m.joiningParts[e] = parts
	return parts
}
