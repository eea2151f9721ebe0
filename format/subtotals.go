package format

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/onepass/onepass/compute/aggregate"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
	"github.com/onepass/onepass/views"
)

// This file holds the control-break logic: a view's limit, and its total lines, worked out on all threads.
//
// Sorted rows arrive in units, which several threads handle at once. A group can span many units, and its total
// line belongs to the unit in which the group ends. So each unit needs the totals so far of the groups that the
// units before it left open. A thread gets them with little waiting, in four steps:
//
//  1. The thread's breakWriter holds the unit's rows back until the unit ends.
//  2. The thread sums the unit's last group at each level (sumLastGroups).
//  3. The thread takes its turn at the shared breakState. It takes over the groups that are open before the
//     unit, leaves those that are open after it (exchangeOpenGroups), and passes the turn on. That costs a
//     few additions for each level, however many rows the unit has.
//  4. The thread's totaller now sums every group of the unit, and its interleaver puts the total lines
//     between the rows, while other threads do the same for other units.
//
// A unit is written during its turn instead if it is too large to hold, if the limit falls in it, or if an output
// needs its units in turn (plan.inTurn).
//
// Breaks are found from vector.Batch.Shared, which counts the leading sort keys that a row has in common with the row
// before it. A level's depth is the number of keys that its groups share, so depth 0 is the grand total, and a row
// starts a new group at every depth greater than its Shared.

// breakState is what a unit needs to know of the units before it. Only the thread that holds the turn touches it.
type breakState struct {
	turns ordered.Turns
	// rows counts the rows of the earlier units, up to the limit.
	rows int64
	// limitReached lets later units drop their rows without waiting. Any thread may read it.
	limitReached atomic.Bool
	last         lastRow
	open         openGroups
}

func newBreakState(p *plan) *breakState {
	return &breakState{last: newLastRow(p.schema, p.keys), open: newOpenGroups(p)}
}

// breakWriter is one thread's vector.Writer at the end of a route. It applies the limit, corrects the Shared
// of each unit's first row, which it changes in place, and hands the rows to a totaller.
type breakWriter struct {
	ctx      context.Context
	plan     *plan
	shared   *breakState
	totaller *totaller
	// memory is the most bytes of rows that may be held back.
	memory int64

	turn ordered.Turn
	held rowstore.Buffer
	// streaming is set while rows are written as they come, during the turn.
	streaming bool
}

func (w *breakWriter) Begin(unit vector.Unit) error {
	w.turn = w.shared.turns.Of(unit)
	w.held.Reset()
	return w.totaller.out.Begin(unit)
}

func (w *breakWriter) Write(b *vector.Batch) error {
	switch {
	case w.streaming:
		return w.failOn(w.writeInTurn(b))
	case w.turn.Over() || w.shared.limitReached.Load():
		return nil
	}
	w.held.Add(b)
	if w.held.Memory <= w.memory && !w.reachesLimit(w.held.Rows) {
		return nil
	}
	if taken, err := w.takeTurn(); !taken {
		return err
	}
	return w.failOn(w.startStreaming())
}

// End passes the turn on even after an error, so that no thread is left waiting.
func (w *breakWriter) End() (err error) {
	if !w.streaming && !w.turn.Over() && w.held.Rows > 0 {
		err = w.writeHeldUnit()
	}
	w.stopStreaming()
	w.turn.Pass()
	return errors.Join(err, w.totaller.out.End())
}

func (w *breakWriter) reachesLimit(rows int64) bool {
	return w.plan.view.Limit > 0 && rows >= w.plan.view.Limit
}

// takeTurn waits for the unit's turn, and compares the first held row with the last row of the units before.
func (w *breakWriter) takeTurn() (taken bool, err error) {
	if taken, err = w.turn.Take(w.ctx); taken {
		w.shared.last.join(w.held.Batches[0])
	}
	return taken, err
}

// failOn gives up the turn for good if work that was done during the turn has failed. It returns err.
func (w *breakWriter) failOn(err error) error {
	if err != nil {
		w.stopStreaming()
		w.turn.Fail()
	}
	return err
}

// writeHeldUnit does steps 2 to 4 for a unit whose rows are all held.
func (w *breakWriter) writeHeldUnit() error {
	s, batches := w.shared, w.held.Batches
	if err := w.totaller.sumLastGroups(batches); err != nil {
		return err
	}
	if taken, err := w.takeTurn(); !taken {
		return err
	}
	if w.plan.inTurn || w.reachesLimit(s.rows+w.held.Rows) {
		return w.failOn(w.startStreaming())
	}
	if err := w.failOn(w.totaller.exchangeOpenGroups(&s.open, int(batches[0].Shared[0]))); err != nil {
		return err
	}
	s.rows += w.held.Rows
	s.last.remember(batches[len(batches)-1])
	w.turn.Pass()

	for _, b := range batches {
		if err := w.totaller.write(b); err != nil {
			return err
		}
	}
	// The breakState has the groups that are still open, so a later unit writes their totals.
	return w.totaller.open.discard()
}

// startStreaming borrows the open groups from the breakState, and writes the held rows during the turn.
func (w *breakWriter) startStreaming() error {
	w.streaming = true
	w.totaller.open, w.shared.open = w.shared.open, w.totaller.open
	for _, b := range w.held.Batches {
		if err := w.writeInTurn(b); err != nil {
			return err
		}
	}
	return nil
}

// stopStreaming gives back the open groups, if startStreaming borrowed them.
func (w *breakWriter) stopStreaming() {
	if w.streaming {
		w.totaller.open, w.shared.open = w.shared.open, w.totaller.open
		w.streaming = false
	}
}

// writeInTurn writes as many of a batch's rows as the limit allows.
func (w *breakWriter) writeInTurn(b *vector.Batch) error {
	s, shown := w.shared, *b
	if w.reachesLimit(s.rows + int64(len(b.Rows))) {
		shown.Rows = b.Rows[:w.plan.view.Limit-s.rows]
		s.limitReached.Store(true)
	}
	if len(shown.Rows) == 0 {
		return nil
	}
	s.rows += int64(len(shown.Rows))
	s.last.remember(&shown)
	return w.totaller.write(&shown)
}

// openGroups holds, for each level of totals, the sums so far of the group that the latest row belongs to.
type openGroups struct {
	levels []*aggregate.Runs
	// started is set once there has been a row.
	started bool
}

func newOpenGroups(p *plan) openGroups {
	var g openGroups
	for depth, l := range p.levels {
		g.levels = append(g.levels, aggregate.NewRuns(l.aggregates, depth))
	}
	return g
}

func (g *openGroups) discard() error {
	g.started = false
	for _, runs := range g.levels {
		if _, err := runs.Close(); err != nil {
			return err
		}
	}
	return nil
}

// totaller writes one thread's rows to the outputs, with a total line wherever a group ends.
type totaller struct {
	plan    *plan
	out     writers
	footing *footing
	open    openGroups
	// ended holds, for each level, the total lines of the groups that end in the current batch.
	ended       []vector.Batch
	calculators []*calculator
	interleaver *interleaver
	// own is scratch space for sumLastGroups, and spare for exchangeOpenGroups.
	own, spare openGroups
	lastGroups []lastGroup
	projected  vector.Batch
	// roots and ofRoots are scratch space for emptyBeneathRoots. ofRoots is indexed by level and column.
	roots   vector.Rows
	ofRoots map[[2]int]*vector.Vector
}

func newTotaller(p *plan, out writers, counts *tally) *totaller {
	t := &totaller{
		plan:       p,
		out:        out,
		footing:    &counts.footing,
		open:       newOpenGroups(p),
		own:        newOpenGroups(p),
		spare:      newOpenGroups(p),
		ofRoots:    map[[2]int]*vector.Vector{},
		lastGroups: make([]lastGroup, len(p.levels)),
	}
	if len(p.levels) == 0 {
		return t
	}
	// A total line is empty but for the columns that its level supplies.
	empty := p.schema.Vectors()
	for _, v := range empty {
		v.Empty = vector.FirstMask(vector.Size)
	}
	for _, l := range p.levels {
		lines := vector.Batch{Columns: slices.Clone(empty)}
		for _, h := range l.holistic {
			lines.Columns[h.column] = vector.New(p.schema[h.column])
		}
		t.ended = append(t.ended, lines)
		t.calculators = append(t.calculators, newCalculator(p, l.lineKind, counts))
	}
	t.interleaver = newInterleaver(p, t.ended, out.totalled, t.footing)
	return t
}

// project returns those columns of a batch that a level's totals are made from.
func (t *totaller) project(depth int, b *vector.Batch, rows vector.Rows) *vector.Batch {
	t.projected = vector.Batch{Rows: rows, Columns: t.projected.Columns[:0], Shared: b.Shared}
	for _, column := range t.plan.levels[depth].columns {
		t.projected.Columns = append(t.projected.Columns, b.Columns[column])
	}
	if t.plan.levels[depth].rootsOnly {
		t.emptyBeneathRoots(depth, b, &t.projected)
	}
	return &t.projected
}

func (t *totaller) write(b *vector.Batch) error {
	if len(t.ended) == 0 {
		return t.out.Write(b)
	}
	if err := t.out.flat.Write(b); err != nil {
		return err
	}
	for depth, runs := range t.open.levels {
		groups, err := runs.Add(t.project(depth, b, b.Rows))
		if err != nil {
			return err
		}
		if err := t.prepare(depth, groups); err != nil {
			return err
		}
	}
	t.footing.addRows(b.Columns, b.Rows)
	if t.plan.view.Tree != nil {
		t.roots = t.plan.rootsAmong(t.roots[:0], b.Columns, b.Rows)
		t.footing.addTo(t.footing.roots, b.Columns, t.roots)
	}
	started := t.open.started
	t.open.started = true
	return t.interleaver.write(b, started)
}

// finish writes the totals of the groups that the last unit left open, as a unit of their own.
func (t *totaller) finish(unit vector.Unit, open openGroups) error {
	if err := t.out.Begin(unit); err != nil {
		return err
	}
	if open.started {
		for depth, runs := range open.levels {
			groups, err := runs.Close()
			if err != nil {
				return err
			}
			if err := t.prepare(depth, groups); err != nil {
				return err
			}
		}
		if err := t.interleaver.finish(); err != nil {
			return err
		}
	}
	return t.out.End()
}

// prepare makes total lines of the groups that a level has ended.
func (t *totaller) prepare(depth int, groups *vector.Batch) error {
	lines := &t.ended[depth]
	lines.Rows = groups.Rows
	if len(lines.Rows) == 0 || t.plan.levels[depth].dropped {
		return nil
	}
	for i, column := range t.plan.levels[depth].columns {
		lines.Columns[column] = groups.Columns[i]
	}
	for _, h := range t.plan.levels[depth].holistic {
		h.fill(project(lines.Columns, h.keys), lines.Rows, lines.Columns[h.column], t.plan.view.Columns[h.column].Aggregate == views.CountDistinct)
	}
	for _, cell := range t.plan.levels[depth].cells {
		cell.fill(lines, depth)
	}
	return t.calculators[depth].complete(lines)
}

// lastGroup is what one unit adds to the group that the unit leaves open, at one level.
type lastGroup struct {
	total *vector.Batch
	// startsInside is set if the group starts after the unit's first row, so that earlier units add nothing to it.
	startsInside bool
}

// sumLastGroups sets lastGroups from all the batches of a unit, which are dense.
func (t *totaller) sumLastGroups(batches []*vector.Batch) error {
	for depth, runs := range t.own.levels {
		first, from := lastBreak(batches, depth)
		p := &t.lastGroups[depth]
		p.startsInside = first > 0 || from > 0
		for _, b := range batches[first:] {
			if _, err := runs.Add(t.project(depth, b, b.Rows[from:])); err != nil {
				return err
			}
			from = 0
		}
		var err error
		if p.total, err = runs.Close(); err != nil {
			return err
		}
	}
	return nil
}

// lastBreak finds the first row of the last group at a depth. It returns 0, 0 if no later row starts a group.
func lastBreak(batches []*vector.Batch, depth int) (batch, row int) {
	for batch = len(batches) - 1; depth > 0 && batch >= 0; batch-- {
		b := batches[batch]
		for row = len(b.Rows) - 1; row >= 0; row-- {
			if int(b.Shared[row]) < depth {
				return batch, row
			}
		}
	}
	return 0, 0
}

// exchangeOpenGroups takes the groups that are open before this unit out of open, and puts in their place the groups
// that will be open after this unit. It follows sumLastGroups. shared is the Shared of the unit's first row.
func (t *totaller) exchangeOpenGroups(open *openGroups, shared int) error {
	for depth, p := range t.lastGroups {
		before, err := open.levels[depth].Close()
		if err != nil {
			return err
		}
		if _, err := t.open.levels[depth].Add(before); err != nil {
			return err
		}
		after := t.spare.levels[depth]
		if !p.startsInside && shared >= depth {
			if _, err := after.Add(before); err != nil {
				return err
			}
		}
		p.total.Shared[0] = uint8(depth) // so that the sum joins the group that is open
		if _, err := after.Add(p.total); err != nil {
			return err
		}
	}
	t.open.started = open.started
	*open, t.spare = t.spare, *open
	open.started = true
	return nil
}

// interleaver puts total lines between the rows, and writes batches that hold both.
type interleaver struct {
	out     totalWriters
	footing *footing
	// totals has the total lines of each level.
	totals []lineSource
	rows   lineSource

	lines  vector.Batch
	levels output.Levels
	// n counts the lines of the batch that is being built.
	n int
}

// lineSource is a batch of rows, or of one level's total lines, and the places that its next lines have been given in
// the batch that is being built.
type lineSource struct {
	*vector.Batch
	// taken counts the lines that have been copied already.
	taken  int
	places vector.Rows
	// dropped is set if the view does not show these lines.
	dropped bool
}

func newInterleaver(p *plan, totals []vector.Batch, out totalWriters, f *footing) *interleaver {
	w := &interleaver{out: out, footing: f, lines: vector.Batch{Columns: p.schema.Vectors(), Shared: new([vector.Size]uint8)}}
	for depth := range totals {
		w.totals = append(w.totals, lineSource{Batch: &totals[depth], dropped: p.levels[depth].dropped})
	}
	return w
}

// write writes each row after the total lines of the groups that end before the row. started says whether there were
// rows before this batch.
func (w *interleaver) write(b *vector.Batch, started bool) error {
	innermost := len(w.totals) - 1
	if len(w.totals[innermost].Rows) == 0 {
		return w.out.Write(b)
	}
	w.start(b)
	for _, row := range b.Rows {
		shared := b.Shared[row%vector.Size]
		if w.n+innermost >= vector.Size {
			if err := w.flush(); err != nil {
				return err
			}
		}
		for depth := innermost; started && depth > int(shared); depth-- {
			w.place(&w.totals[depth], uint8(depth), uint8(depth))
		}
		w.place(&w.rows, output.Row, shared)
		started = true
	}
	return w.flush()
}

// finish writes the last total of every level.
func (w *interleaver) finish() error {
	w.start(nil)
	for depth := len(w.totals) - 1; depth >= 0; depth-- {
		w.place(&w.totals[depth], uint8(depth), uint8(depth))
	}
	return w.flush()
}

func (w *interleaver) start(rows *vector.Batch) {
	w.rows.Batch, w.rows.taken = rows, 0
	for depth := range w.totals {
		w.totals[depth].taken = 0
	}
}

func (w *interleaver) place(s *lineSource, level, shared uint8) {
	if s.dropped {
		return
	}
	s.places = append(s.places, uint16(w.n))
	w.levels[w.n], w.lines.Shared[w.n] = level, shared
	w.n++
}

func (w *interleaver) flush() error {
	for _, v := range w.lines.Columns {
		v.Reset()
	}
	w.rows.copyTo(w.lines.Columns)
	for depth := range w.totals {
		places := w.totals[depth].copyTo(w.lines.Columns)
		w.footing.addTotals(depth, w.lines.Columns, places)
	}
	w.lines.Rows = vector.FirstRows(w.n)
	w.n = 0
	return w.out.WriteLines(&w.lines, &w.levels)
}

// copyTo copies the source's next lines to their places, and returns the places. The result is valid until the next
// call of place.
func (s *lineSource) copyTo(columns []*vector.Vector) vector.Rows {
	places := s.places
	if len(places) == 0 {
		return nil
	}
	rows := s.Rows[s.taken:][:len(places)]
	for i, v := range columns {
		v.CopyRows(places, s.Columns[i], rows)
	}
	s.taken += len(rows)
	s.places = places[:0]
	return places
}
