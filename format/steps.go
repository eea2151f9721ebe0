package format

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Sorts reports whether a view's Formatter does its own sorting, and so takes the rows in input order. Any other view
// that has sort keys must get its rows sorted by them.
func Sorts(view *views.View) bool {
	if view.Kind == views.Detail {
		return view.Order != nil || boundOf(view).rows > 0
	}
	return holisticColumns(view) != nil
}

// buildRoute lays out the view's steps: aggregate, calculate, order, row functions, having, asserts, limit and totals.
func (f *Formatter) buildRoute() *route {
	p, r := f.plan, f.newRoute(f.plan.extracted)
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		return batchStep{next, func(b *vector.Batch) error {
			t.read += int64(len(b.Rows))
			return nil
		}}
	})
	holistic := r.aggregateHolistic()
	if p.summary != nil {
		r.summarise()
	}
	r.countRows()
	r.calculate(p.rounds[0].lineKind)

	bound, early := boundOf(p.view), filtersEarly(p.view)
	if early {
		r.filter()
	}
	if p.view.Order != nil || p.view.Kind == views.Detail && bound.rows > 0 {
		r.order(bound)
	}
	for _, round := range p.rounds[1:] {
		r.applyFunctions(round.functions, bound)
		r.calculate(round.lineKind)
	}
	if !early {
		r.filter()
	}
	holistic.totalShownRows(r)
	r.lastSegment().end = f.newEnd
	return r
}

// filtersEarly reports whether having can be applied before the rows are ordered, with the same result.
func filtersEarly(view *views.View) bool {
	return view.Host == nil && view.Asserts == nil && (view.Having == nil || !view.HasRowFunctions())
}

// summarise adds the step that makes one row of each group.
func (r *route) summarise() {
	p, l := r.plan, r.lastSegment()
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		return &grouper{Writer: next, plan: p, groups: aggregate.NewRuns(p.summary, len(p.view.Keys)), in: projector{columns: p.grouped}}
	})
	after := len(l.steps)
	// A summary that has no keys has its row even if it has no input.
	l.atEnd(func() error {
		if len(p.view.Keys) > 0 || p.view.Host != nil || r.total().read > 0 {
			return nil
		}
		w := l.writerFrom(after)
		return writeUnit(w, l.units, func() error { return w.Write(aggregate.NewRuns(p.summary, 0).None()) })
	})
}

// grouper is the writer of summarise. Its units hold whole groups.
type grouper struct {
	vector.Writer
	plan   *plan
	groups *aggregate.Runs
	in     projector
	out    vector.Batch
	// failed is set once the groups have given an error, after which End leaves them alone.
	failed bool
}

func (g *grouper) Write(b *vector.Batch) error {
	if g.out.Columns == nil {
		g.out.Columns = slices.Clone(b.Columns)
	}
	return g.writeGroups(g.groups.Add(g.in.project(b)))
}

func (g *grouper) End() (err error) {
	if !g.failed {
		err = g.writeGroups(g.groups.Close())
	}
	return errors.Join(err, g.Writer.End())
}

func (g *grouper) writeGroups(groups *vector.Batch, err error) error {
	switch {
	case err != nil:
		err = fmt.Errorf("view %s: %w", g.plan.view.Name, err)
	case len(groups.Rows) > 0:
		g.out.Rows, g.out.Shared = groups.Rows, groups.Shared
		for i, column := range g.plan.grouped {
			g.out.Columns[column] = groups.Columns[i]
		}
		err = g.Writer.Write(&g.out)
	}
	g.failed = err != nil
	return err
}

// countRows counts the view's rows, and takes their control totals.
func (r *route) countRows() {
	p := r.plan
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		return batchStep{next, func(b *vector.Batch) error {
			t.made += int64(len(b.Rows))
			for i, column := range p.controlled {
				t.controls[i].Add(b.Columns[p.extracted[column.Place]], b.Rows)
			}
			return nil
		}}
	})
}

func (r *route) calculate(s lineKind) {
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		return batchStep{next, newCalculator(r.plan, s, t).complete}
	}, s.calculated...)
}

// filter adds the steps that apply having, count the rows that pass, and test the asserts on those rows.
func (r *route) filter() {
	p := r.plan
	if p.view.Having != nil {
		r.keep(func(t *tally) func(*vector.Batch) (*vector.Mask, error) {
			c, having := newCalculator(p, p.rowKind(), t), newExpression(p, "having", p.view.Having)
			return func(b *vector.Batch) (*vector.Mask, error) { return &having.node.Holds, c.evaluate(having, b) }
		})
	}
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		c := newCalculator(p, p.rowKind(), t)
		var assertions []assertion
		for i, a := range p.view.Asserts {
			assertions = append(assertions, assertion{expression: newExpression(p, "assert "+a.Text, a.Condition), condition: a.Condition, counts: &t.asserts[i]})
		}
		return batchStep{next, func(b *vector.Batch) error {
			t.kept += int64(len(b.Rows))
			for i := range assertions {
				if err := assertions[i].test(c, b); err != nil {
					return err
				}
			}
			return nil
		}}
	})
}

// keep adds a step that keeps the rows that pass a test. newTest makes the test for one thread.
func (r *route) keep(newTest func(*tally) func(*vector.Batch) (*vector.Mask, error)) {
	r.then(func(t *tally, next vector.Writer) vector.Writer { return &filterWriter{Writer: next, test: newTest(t)} })
}

// keepIf keeps the rows whose value in a column of whole numbers passes a test.
func (r *route) keepIf(column int, test func(int64) bool) {
	r.keep(func(*tally) func(*vector.Batch) (*vector.Mask, error) {
		var passes vector.Mask
		return func(b *vector.Batch) (*vector.Mask, error) {
			var flags vector.Flags
			for _, row := range b.Rows {
				flags.Set(row, test(b.Columns[column].Low[row%vector.Size]))
			}
			passes = flags.Mask()
			return &passes, nil
		}
	})
}

// filterWriter is the writer of keep. It corrects Shared, which must compare each row with the last row that was kept.
type filterWriter struct {
	vector.Writer
	test   func(*vector.Batch) (*vector.Mask, error)
	kept   [vector.Size]uint16
	shared [vector.Size]uint8
	// gap is the least Shared of any row since the last row that was kept.
	gap uint8
}

func (s *filterWriter) Begin(unit vector.Unit) error {
	s.gap = 0
	return s.Writer.Begin(unit)
}

func (s *filterWriter) Write(b *vector.Batch) error {
	passes, err := s.test(b)
	if err != nil {
		return err
	}
	if b.Shared != nil {
		for _, row := range b.Rows {
			s.gap = min(s.gap, b.Shared[row])
			if passes.Has(int(row)) {
				s.shared[row], s.gap = s.gap, math.MaxUint8
			}
		}
		b.Shared = &s.shared
	}
	rows := b.Rows.Mask()
	rows.Keep(passes)
	if b.Rows = rows.Rows(&s.kept); len(b.Rows) == 0 {
		return nil
	}
	return s.Writer.Write(b)
}
