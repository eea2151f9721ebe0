package format

import (
	"errors"
	"slices"
	"sync"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
	"github.com/onepass/onepass/views"
)

// A median and a distinct count are holistic: they cannot be made from the results of a group's parts.
//
// So each such column has a side route. That takes just the keys and the column's values, and turns them into a few
// rows whose sum is the group's result: counts of different values (distinct.go), or the middle two (median.go).
// Those join the view's other columns, which are folded early, in the sort that makes its rows.
//
// A total line needs the values too, so there is one more side route for each level of totals.

// holistic is the side routes of one view.
type holistic struct {
	// ofRows give the rows their results, and ofTotals the total lines.
	ofRows, ofTotals []*route
	// shown takes the values that are on their way to ofTotals, if only those of some rows may count.
	shown *route
	// isShown is the column of shown that only the view's finished rows have.
	isShown int
	join    vector.Sink
}

func holisticColumns(view *views.View) (columns []int) {
	for column, c := range view.Columns {
		if c.Aggregate.Holistic() {
			columns = append(columns, column)
		}
	}
	return columns
}

// aggregateHolistic takes a summary's rows in input order, if it has holistic columns, and leaves them sorted for summarise.
func (r *route) aggregateHolistic() *holistic {
	p, h := r.plan, new(holistic)
	columns, by := holisticColumns(p.view), columnsOf(p.view.Keys)
	if columns == nil {
		return h
	}
	for _, column := range columns {
		h.ofRows = append(h.ofRows, r.reduce(column, by))
	}
	h.addTotals(r, columns)
	sides := slices.Concat(h.ofRows, h.ofTotals)
	if h.shown != nil {
		sides = append(slices.Clone(h.ofRows), h.shown)
	}
	var values []int
	for _, column := range p.grouped {
		r.schema[column].Optional = r.schema[column].Optional || !slices.Contains(by, column)
		if how := p.view.Columns[column].Aggregate; how.Holistic() || how == views.Values {
			values = append(values, column)
		}
	}
	r.tee(sides...)
	r.fold(by, values)
	r.supplyEmpty(values)
	r.tee(sides...) // A median learns the size of each group from the folded rows, which have counts but no values.
	r.known = p.grouped
	sorter := r.sort(Sort{Keys: p.view.Keys, Stable: p.view.Ordered(), WholeGroups: true})
	for i, side := range h.ofRows {
		side.supplyEmpty(slices.DeleteFunc(slices.Clone(p.grouped), func(column int) bool { return column == columns[i] || slices.Contains(by, column) }))
		side.endIn(sorter, p.grouped)
	}
	r.lastLeg().waitFor(h.ofRows...)
	return h
}

// tee adds a step that also writes each batch to some other routes.
func (r *route) tee(sides ...*route) {
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		var all vector.Writers[vector.Writer]
		for _, side := range sides {
			all = append(all, &projector{Writer: side.legs[0].Writer(), columns: side.legs[0].arriving})
		}
		return append(all, next)
	})
}

// supplyEmpty adds a step that makes some columns empty.
func (r *route) supplyEmpty(columns []int) {
	r.forget(columns...)
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		var empty []*vector.Vector
		for _, column := range columns {
			empty = append(empty, allEmpty(r.schema[column]))
		}
		return changer{next, func(b *vector.Batch) error {
			for i, column := range columns {
				b.Columns[column] = empty[i]
			}
			return nil
		}}
	}, columns...)
}

// fold adds a step that combines a summary's rows before they are sorted. It leaves some columns out.
func (r *route) fold(by, without []int) {
	p, l := r.plan, r.lastLeg()
	var columns []int
	var aggregates []aggregate.Column
	for i, column := range p.grouped {
		if !slices.Contains(without, column) {
			columns, aggregates = append(columns, column), append(aggregates, p.summary[i])
		}
	}
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		return foldingWriter{next, l.newFolder(t, next, by, columns, aggregates), p.view.Ordered()}
	})
}

type foldingWriter struct {
	vector.Writer
	folder *folder
	// ordered is set if each unit's rows must keep their place in the stream.
	ordered bool
}

func (w foldingWriter) Write(b *vector.Batch) error { return w.folder.add(b, b.Rows) }

func (w foldingWriter) End() (err error) {
	if w.ordered {
		err = w.folder.flush()
	}
	return errors.Join(err, w.Writer.End())
}

// reduce starts the side route of a column. The rows that leave it have the keys, and parts of the column's result.
func (f *Formatter) reduce(column int, by []int) *route {
	c := &f.plan.view.Columns[column]
	r, values := f.newRoute(slices.Concat(by, c.Of)), c.Of[0]
	if f.plan.countsRoots(by) {
		r = f.newRoute(slices.Concat(by, c.Of, []int{f.plan.view.Tree.Depth}))
		r.keepRoots()
	}
	if c.Aggregate == views.CountDistinct {
		r.reduceToDistinct(column, values, by)
	} else {
		r.reduceToMiddle(column, values, c.Of[1], by)
	}
	return r
}

func (r *route) dropEmpty(column int) {
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		var room [vector.Size]uint16
		return changer{next, func(b *vector.Batch) error {
			if empty := &b.Columns[column].Empty; empty.Any() {
				rows := b.Rows.Mask()
				rows.Remove(empty)
				b.Rows, b.Shared = rows.Rows(&room), nil
			}
			return nil
		}}
	})
}

// addTotals adds the side routes of the total lines.
func (h *holistic) addTotals(r *route, columns []int) {
	p := r.plan
	carried := columnsOf(p.view.Keys)
	for depth := range p.levels {
		l := &p.levels[depth]
		for _, column := range columns {
			if l.dropped || !p.subtotalled(column) {
				continue
			}
			l.holistic = append(l.holistic, h.newTotals(r, column, p.keys[:depth]))
			if last := len(p.keys) - 1; depth < last && slices.ContainsFunc(p.view.Outputs, func(o views.Output) bool { return o.Across && showsTotals(o) }) {
				l.byValue = append(l.byValue, h.newTotals(r, column, slices.Concat(p.keys[:depth], p.keys[last:])))
			}
			for _, argument := range p.view.Columns[column].Of {
				if !slices.Contains(carried, argument) {
					carried = append(carried, argument)
				}
			}
		}
	}
	if h.ofTotals == nil || p.view.Having == nil && p.view.Limit == 0 {
		return
	}
	// The values are sorted with the rows that are shown, each row before its own values.
	s, by := r.newRoute(carried), columnsOf(p.view.Keys)
	h.shown, h.isShown = s, s.addColumn(vector.Column{Type: value.Type{Kind: value.KindNumber, Digits: 1, Optional: true}})
	for _, column := range carried[len(by):] {
		s.schema[column].Optional = true
	}
	s.supplyEmpty([]int{h.isShown})
	h.join = s.sort(Sort{Keys: append(ascending(by...), views.SortKey{Column: h.isShown, Descending: true})})
	followsShown := s.addColumn(s.schema[h.isShown])
	s.carry(by, first(followsShown, h.isShown, len(by)))
	s.dropEmpty(followsShown)
	s.tee(h.ofTotals...)
	s.lastLeg().end = func(*tally) vector.Writer { return lastStep(func(*vector.Batch) error { return nil }) }
}

// newTotals adds the side route that works out a column for each group of some keys.
func (h *holistic) newTotals(r *route, column int, by []int) *holisticTotals {
	totals := &holisticTotals{column: column, keys: by, coder: keys.NewCoder(project(r.plan.schema, by))}
	side := r.reduce(column, by)
	side.lastLeg().end = func(*tally) vector.Writer { return lastStep(totals.add) }
	h.ofTotals = append(h.ofTotals, side)
	return totals
}

// totalShownRows sees that the results of the total lines are ready before the view's rows reach them.
func (h *holistic) totalShownRows(r *route) {
	if h.shown == nil {
		r.lastLeg().waitFor(h.ofTotals...)
		return
	}
	p, by := r.plan, columnsOf(r.plan.view.Keys)
	if p.view.Limit > 0 {
		number := r.addColumn(wholeNumber)
		r.carry(columnsOf(p.view.Ordering()), rowNumber(number, 0))
		r.keepIf(number, func(n int64) bool { return n <= p.view.Limit })
	}
	marks, joined := r.newRoute(by), h.shown.lastLeg().arriving
	marks.schema = h.shown.schema
	marks.supplyEmpty(joined[len(by):])
	marks.then(func(_ *tally, next vector.Writer) vector.Writer {
		zeros := vector.New(wholeNumber)
		return changer{next, func(b *vector.Batch) error {
			b.Columns[h.isShown] = zeros
			return nil
		}}
	})
	marks.endIn(h.join, joined)
	r.tee(marks)
	// The rows come back in other units, so Shared must hold across the present ones.
	r.carry(p.keys)
	shared := r.saveShared()
	r.store()
	r.lastLeg().waitFor(slices.Concat([]*route{h.shown}, h.ofTotals)...)
	r.restoreShared(shared)
}

// holisticTotals has one column's result for each total line of a level.
type holisticTotals struct {
	column int
	keys   []int

	mu    sync.Mutex
	coder *keys.Coder
	ids   keys.IDs
	// results is indexed by ID.
	results []heldValue
}

// add takes parts of the results.
func (h *holisticTotals) add(b *vector.Batch) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.coder.Add(project(b.Columns, h.keys), b.Rows, &h.ids)
	h.results = append(h.results, make([]heldValue, h.coder.Len()+1-len(h.results))...)
	for _, row := range b.Rows {
		result := &h.results[h.ids[row]]
		result.filled, result.number = true, result.number.Add(b.Columns[h.column].Int(int(row)))
	}
	return nil
}

// fill gives some total lines their results. A line with no values has 0 if it counts, and is otherwise empty.
func (h *holisticTotals) fill(lineKeys []*vector.Vector, lines vector.Rows, out *vector.Vector, counts bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.coder.Find(lineKeys, lines, &h.ids)
	out.Reset()
	for _, row := range lines {
		var result heldValue
		if id := int(h.ids[row]); id < len(h.results) {
			result = h.results[id]
		}
		result.filled = result.filled || counts
		result.put(out, int(row))
	}
}
