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

// A median and a distinct count are holistic aggregates: a group's result cannot be made from the results of its parts.
//
// Each such column therefore gets a side route, which takes only the sort keys and the column's values. The side route
// reduces a group's values to a few rows whose sum is the group's result: counts of different values (distinct.go),
// or the middle two values (median.go). Meanwhile the main route sums the view's other columns. Both routes then write
// to one sort, and the next step makes one row of each group as for any summary. Several side routes are first
// gathered into one.
//
// A total line needs the values too, so each level of totals has one more side route for each holistic column.

// holistic holds the side routes of one view.
type holistic struct {
	// ofRows work out the results of the view's rows, and ofTotals those of its total lines.
	ofRows, ofTotals []*route
	// shown is set if having or a limit leaves rows out, whose values must then not count in the totals. It sorts the
	// values together with a marker for each row that is shown, and passes to ofTotals only the values that follow a
	// marker.
	shown *route
	// isShown is the column that only the markers have, and join is the sort that takes the markers.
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

// aggregateHolistic adds the steps for a summary that has holistic columns. They take rows in input order, and leave
// them sorted for summarise.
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
	r.aggregatePartially(by, values)
	r.supplyEmpty(values)
	r.tee(sides...) // A median learns the size of each group from the combined rows, which have counts but no values.
	r.known = p.grouped
	sorter := r.sort(Sort{Keys: p.view.Keys, Stable: p.view.Ordered(), WholeGroups: true})
	results := h.ofRows
	if len(columns) >= leastGathered {
		results = []*route{r.gather(h.ofRows, columns, by)}
	}
	for _, side := range results {
		side.supplyEmpty(slices.DeleteFunc(slices.Clone(p.grouped), func(column int) bool {
			return slices.Contains(by, column) || slices.Contains(columns, column) && slices.Contains(side.known, column)
		}))
		side.endIn(sorter, p.grouped)
	}
	r.lastSegment().waitFor(results...)
	return h
}

// leastGathered is the fewest holistic columns for which gather saves more than its sort costs.
const leastGathered = 3

// gather merges the side routes of some columns into one route, which has about one row for each group. Without it, each
// side route's rows would be padded with all the other columns, and the work would grow as the square of their number.
//
// The side routes write to a sort of narrow rows: the keys, the side route's index, and a part of its column's result.
func (f *Formatter) gather(sides []*route, columns, by []int) *route {
	r := f.newRoute(by)
	index, part := r.addColumn(wholeNumber), r.addColumn(wholeNumber)
	r.known = append(r.known, index, part)
	sorter := r.sort(Sort{Keys: ascending(by...)})
	for i, side := range sides {
		side.endIn(sorter, slices.Concat(by, []int{side.addConstant(int64(i)), columns[i]}))
	}
	r.lastSegment().waitFor(sides...)
	r.spread(index, part, columns, len(by))
	return r
}

// addConstant adds a column that has one number in every row.
func (r *route) addConstant(n int64) (column int) {
	column = r.addColumn(wholeNumber)
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		constant := vector.New(wholeNumber)
		for row := range constant.Low {
			constant.Low[row] = n
		}
		return batchStep{next, func(b *vector.Batch) error {
			b.Columns[column] = constant
			return nil
		}}
	}, column)
	return column
}

// spread adds a step for rows that are sorted on depth keys. For each group in a batch it keeps one row, in which
// columns[i] is the sum of the parts that have the index i.
func (r *route) spread(index, part int, columns []int, depth int) {
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		sums := project(r.schema, columns).Vectors()
		var room [vector.Size]uint16
		return batchStep{next, func(b *vector.Batch) error {
			for i, column := range columns {
				sums[i].Reset()
				b.Columns[column] = sums[i]
			}
			heads, head := room[:0], 0
			for row, shared := range b.Shared[:len(b.Rows)] {
				sum, n := sums[b.Columns[index].Low[row]], b.Columns[part].Int(row)
				// A part that would overflow starts another row, and the summary reports the overflow.
				if total, fits := sum.Int(head).AddChecked(n); row > 0 && int(shared) >= depth && fits {
					n = total
				} else {
					heads, head = append(heads, uint16(row)), row
					for _, v := range sums {
						v.SetEmpty(head)
					}
				}
				sum.Empty.Clear(head)
				sum.SetInt(head, n)
			}
			b.Rows, b.Shared = heads, nil
			return nil
		}}
	}, columns...)
}

// tee adds a step that also writes each batch to some other routes.
func (r *route) tee(sides ...*route) {
	r.then(func(_ *tally, next vector.Writer) vector.Writer {
		var all vector.Writers[vector.Writer]
		for _, side := range sides {
			all = append(all, &projector{Writer: side.segments[0].Writer(), columns: side.segments[0].arriving})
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
		return batchStep{next, func(b *vector.Batch) error {
			for i, column := range columns {
				b.Columns[column] = empty[i]
			}
			return nil
		}}
	}, columns...)
}

// aggregatePartially adds a step that combines a summary's rows before the sort, leaving out the columns in without.
func (r *route) aggregatePartially(by, without []int) {
	p, l := r.plan, r.lastSegment()
	var columns []int
	var aggregates []aggregate.Column
	for i, column := range p.grouped {
		if !slices.Contains(without, column) {
			columns, aggregates = append(columns, column), append(aggregates, p.summary[i])
		}
	}
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		return partialWriter{next, l.newPartialAggregator(t, next, by, columns, aggregates), p.view.Ordered()}
	})
}

type partialWriter struct {
	vector.Writer
	groups *partialAggregator
	// ordered is set if each unit's rows must keep their place in the stream.
	ordered bool
}

func (w partialWriter) Write(b *vector.Batch) error { return w.groups.add(b, b.Rows) }

func (w partialWriter) End() (err error) {
	if w.ordered {
		err = w.groups.flush()
	}
	return errors.Join(err, w.Writer.End())
}

// reduce starts the side route of one holistic column, for groups of the given keys. The rows that leave the route have
// those keys, and parts of the column's result.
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
		return batchStep{next, func(b *vector.Batch) error {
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
	s.prefixScan(by, first(followsShown, h.isShown, len(by)))
	s.dropEmpty(followsShown)
	s.tee(h.ofTotals...)
	s.lastSegment().end = func(*tally) vector.Writer { return lastStep(func(*vector.Batch) error { return nil }) }
}

// newTotals adds the side route that works out a column for each group of some keys.
func (h *holistic) newTotals(r *route, column int, by []int) *holisticTotals {
	totals := &holisticTotals{column: column, keys: by, coder: keys.NewCoder(project(r.plan.schema, by))}
	side := r.reduce(column, by)
	side.lastSegment().end = func(*tally) vector.Writer { return lastStep(totals.add) }
	h.ofTotals = append(h.ofTotals, side)
	return totals
}

// totalShownRows makes the main route wait until the side routes have the results of the total lines. If only shown
// rows count, it first sends their markers to the side routes.
func (h *holistic) totalShownRows(r *route) {
	if h.shown == nil {
		r.lastSegment().waitFor(h.ofTotals...)
		return
	}
	p, by := r.plan, columnsOf(r.plan.view.Keys)
	if p.view.Limit > 0 {
		number := r.addColumn(wholeNumber)
		r.prefixScan(columnsOf(p.view.Ordering()), rowNumber(number, 0))
		r.keepIf(number, func(n int64) bool { return n <= p.view.Limit })
	}
	marks, joined := r.newRoute(by), h.shown.lastSegment().arriving
	marks.schema = h.shown.schema
	marks.supplyEmpty(joined[len(by):])
	marks.then(func(_ *tally, next vector.Writer) vector.Writer {
		zeros := vector.New(wholeNumber)
		return batchStep{next, func(b *vector.Batch) error {
			b.Columns[h.isShown] = zeros
			return nil
		}}
	})
	marks.endIn(h.join, joined)
	r.tee(marks)
	// The store cuts the rows into other units, so each unit's first row needs its true Shared now.
	r.prefixScan(p.keys)
	shared := r.saveShared()
	r.store()
	r.lastSegment().waitFor(slices.Concat([]*route{h.shown}, h.ofTotals)...)
	r.restoreShared(shared)
}

// holisticTotals holds one column's result for each total line of a level, found by the line's keys.
type holisticTotals struct {
	column int
	keys   []int

	mu    sync.Mutex
	coder *keys.Coder
	ids   keys.IDs
	// results is indexed by ID.
	results []heldValue
}

// add adds parts of the results, from any thread.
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

// fill gives total lines their results. A line that had no values gets 0 if counts is set, and is otherwise empty.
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
