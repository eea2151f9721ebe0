package format

import (
	"math"
	"slices"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
	"github.com/onepass/onepass/views"
)

// order sorts the rows by the view's ordering. Ties keep the order of the sort keys, and then of the input.
func (r *route) order(bound bound) {
	view := r.plan.view
	by := slices.Clone(view.Ordering())
	for _, key := range view.Keys {
		// A summary's rows are in the order of its keys already.
		if view.Kind != views.Summary && !slices.Contains(columnsOf(by), key.Column) {
			by = append(by, key)
		}
	}
	if bound.rows > 0 {
		r.prune(bound)
	}
	r.sort(Sort{Keys: by, Stable: true})
}

// bound describes a top-N view: no output depends on the order of the rows after the first N of each group. A group is
// the rows that share the first `within` columns of the view's ordering.
type bound struct {
	// rows is N, the highest ROW or RANK that is wanted, or 0 if the view has no bound.
	rows   int64
	within int
	// column holds that ROW or RANK. It is -1 if the bound is the view's limit.
	column int
}

// largestBound is the largest N for which dropping rows before the sort pays.
const largestBound = 1 << 16

// boundOf finds a view's bound, in a having such as `place <= 20` or else in its limit.
func boundOf(view *views.View) bound {
	b := boundIn(view, view.Having)
	if b.rows == 0 && filtersEarly(view) {
		b = bound{rows: view.Limit, column: -1}
	}
	if b.rows > largestBound || b.within >= len(view.Ordering()) || view.Kind == views.Summary && view.Order == nil {
		return bound{}
	}
	if t := view.Columns[view.Ordering()[b.within].Column].Type; t.Spanned() && t.Kind != value.KindText {
		return bound{} // Only numbers, dates and text are compared before the sort.
	}
	rounds := view.Rounds()
	for column, c := range view.Columns {
		switch {
		case c.Function == views.NoFunction:
		case rounds[column] > 1, c.Function == views.Next, c.Function == views.Allocate,
			c.Function == views.Total && c.Within > b.within,
			c.Function != views.Total && c.Within < b.within:
			return bound{} // The function needs the dropped rows themselves, not just their total.
		}
	}
	return b
}

// boundIn looks for a test of a ROW or a RANK against a constant, among those that a condition joins with AND.
func boundIn(view *views.View, e *views.Expr) bound {
	if e != nil && e.Op == views.OpAnd {
		if b := boundIn(view, e.Args[0]); b.rows > 0 {
			return b
		}
		return boundIn(view, e.Args[1])
	}
	if e == nil || e.Op != views.OpCompare {
		return bound{}
	}
	x, relation, most := e.Args[0], e.Relation, e.Args[1]
	if x.Op == views.OpConstant {
		x, relation, most = most, relation.Mirrored(), x
	}
	for x.Op == views.OpColumn && view.Columns[x.Column].Calculate != nil {
		x = view.Columns[x.Column].Calculate
	}
	rows, fits := most.Int.Int64()
	if x.Op != views.OpColumn || most.Op != views.OpConstant || most.Type.Scale != 0 || !fits || rows < 1 || relation&views.Greater != 0 {
		return bound{}
	}
	if c := &view.Columns[x.Column]; c.Function == views.RowNumber || c.Function == views.Rank {
		return bound{rows: rows, within: c.Within, column: x.Column}
	}
	return bound{}
}

// prune adds a step that drops rows before the sort, if they cannot be within the bound: their group already has N rows
// that come earlier on the next column of the ordering.
//
// A TOTAL still needs the dropped rows. They are therefore combined into one row for each group, which has their sum
// and otherwise the values of the first of them. That row is beyond the bound too, so it is never shown.
func (r *route) prune(b bound) {
	ordering, l := r.plan.view.Ordering(), r.lastSegment()
	by, key := columnsOf(ordering[:b.within]), ordering[b.within]
	var aggregates []aggregate.Column
	for _, column := range r.known {
		aggregates = append(aggregates, aggregate.Column{Column: r.schema[column], Func: aggregate.Key})
	}
	// Each TOTAL gets a copy of its argument, since a sum must not take the place of a column that orders the rows.
	var sums, arguments []int
	for column, c := range r.plan.view.Columns {
		if c.Function == views.Total {
			sum := r.schema[c.Of[0]]
			sum.Digits = value.MaxDigits
			r.summands[column] = r.addColumn(sum)
			sums, arguments = append(sums, r.summands[column]), append(arguments, c.Of[0])
			aggregates = append(aggregates, aggregate.Column{Column: sum, Func: views.Sum, Name: c.Name})
		}
	}
	columns := slices.Concat(r.known, sums)
	r.then(func(t *tally, next vector.Writer) vector.Writer {
		top := &topValues{most: int(b.rows), key: key, keyType: r.schema[key.Column].Type, by: by, schema: project(r.schema, by), memory: r.threadMemory}
		var rest *partialAggregator
		if sums != nil {
			rest = l.newPartialAggregator(t, next, by, columns, aggregates)
		}
		return batchStep{next, func(batch *vector.Batch) error {
			for i, sum := range sums {
				batch.Columns[sum] = batch.Columns[arguments[i]]
			}
			var dropped vector.Rows
			if batch.Rows, dropped = top.split(batch); rest != nil {
				return rest.add(batch, dropped)
			}
			return nil
		}}
	}, sums...)
}

// totalled returns the column that a TOTAL adds up.
func (r *route) totalled(column int) int {
	if summand, pruned := r.summands[column]; pruned {
		return summand
	}
	return r.plan.view.Columns[column].Of[0]
}

// topValues keeps, for one thread, the N values of a sort key that come first so far in each group. When its memory is
// full it notes no more values, which only lets more rows through.
type topValues struct {
	most    int
	key     views.SortKey
	keyType value.Type
	by      []int
	schema  vector.Schema
	memory  int64

	coder *keys.Coder
	ids   keys.IDs
	// groups is indexed by the group's ID, and held counts the bytes that the groups take.
	groups        []groupTop
	held          int64
	kept, dropped [vector.Size]uint16
}

// groupTop holds the top values of one group: numbers or texts, by the type of the key. Whenever
// there are 2N, they are sorted and cut to N. A value after the last of those is then beyond the bound.
type groupTop struct {
	// numbers are complemented if the key descends, so that the smaller always comes first.
	numbers []int64
	cutoff  int64
	texts   [][]byte
	// textCutoff is nil until the first cut.
	textCutoff []byte
}

// split returns the rows that may be within the bound, and those that cannot be.
func (l *topValues) split(b *vector.Batch) (kept, dropped vector.Rows) {
	if l.coder == nil || l.coder.Memory()+l.held > l.memory && len(l.by) > 0 {
		l.coder, l.groups, l.held = keys.NewCoder(l.schema), nil, 0 // Forgetting only lets more rows through.
	}
	if len(l.by) > 0 {
		l.coder.Add(project(b.Columns, l.by), b.Rows, &l.ids)
	}
	for len(l.groups) <= l.coder.Len() {
		l.groups, l.held = append(l.groups, groupTop{cutoff: math.MaxInt64}), l.held+128
	}
	v := b.Columns[l.key.Column]
	if l.keyType.Kind == value.KindText {
		return l.splitByText(v, b.Rows)
	}
	plain := v.Form == vector.Narrow && !v.Empty.Any()
	kept, dropped = l.kept[:0], l.dropped[:0]
	for _, row := range b.Rows {
		n, g := v.Low[row%vector.Size], &l.groups[l.ids[row%vector.Size]]
		if !plain {
			n = clamped(v, int(row))
		}
		if l.key.Descending {
			n = ^n
		}
		if n > g.cutoff {
			dropped = append(dropped, row)
			continue
		}
		if kept = append(kept, row); l.held > l.memory {
			continue
		}
		l.held += 16
		if g.numbers = append(g.numbers, n); len(g.numbers) == 2*l.most {
			slices.Sort(g.numbers)
			g.numbers, g.cutoff = g.numbers[:l.most], g.numbers[l.most-1]
			l.held -= 16 * int64(l.most)
		}
	}
	return kept, dropped
}

func (l *topValues) splitByText(v *vector.Vector, rows vector.Rows) (kept, dropped vector.Rows) {
	const sliceBytes = 32
	t := &l.keyType
	compare := func(a, b []byte) int {
		if l.key.Descending {
			a, b = b, a
		}
		return t.Collation.Compare(a, t.Charset, b, t.Charset)
	}
	kept, dropped = l.kept[:0], l.dropped[:0]
	for _, row := range rows {
		var text []byte // An empty value ties with blank text here, and comes just before it in the sort.
		if !v.Empty.Has(int(row)) {
			text = v.Bytes(int(row))
		}
		g := &l.groups[l.ids[row%vector.Size]]
		order := -1
		if g.textCutoff != nil {
			order = compare(text, g.textCutoff)
		}
		if order > 0 {
			dropped = append(dropped, row)
			continue
		}
		if kept = append(kept, row); order == 0 || l.held > l.memory {
			continue
		}
		l.held += int64(sliceBytes + len(text))
		if g.texts = append(g.texts, append([]byte{}, text...)); len(g.texts) == 2*l.most {
			slices.SortFunc(g.texts, compare)
			for _, cut := range g.texts[l.most:] {
				l.held -= int64(sliceBytes + len(cut))
			}
			g.texts = slices.Delete(g.texts, l.most, len(g.texts))
			g.textCutoff = g.texts[l.most-1]
		}
	}
	return kept, dropped
}

// clamped brings a value within 64 bits, with an empty one first.
func clamped(v *vector.Vector, row int) int64 {
	if v.Empty.Has(row) {
		return math.MinInt64
	}
	return v.Int(row).Clamped()
}
