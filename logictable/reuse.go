package logictable

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// A derived field that names another twice would double that one's rows, and a chain of them
// double at every step. So a value's rows are emitted once, and later rows use its accumulator.
//
// The interpreter works a value out wherever a row needs it, so results never depend on those
// rows. But joins are counted only by their rows, which a record must therefore always pass.

// repeatedRows is the most rows that are emitted again, for a listing that is easier to follow, when a record may have come by another way.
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

// rejoin emits only the joins of a value. It reports false, and emits nothing, if they cannot be told from the rest.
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

// joining returns the smallest parts of a value that between them make just the joins that it makes, for any record.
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
