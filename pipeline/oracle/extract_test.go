package oracle

import (
	"cmp"
	"maps"
	"slices"
)

// outcome is what the extract phase has come to, beside the rows and counts of the views.
type outcome struct {
	// rejects are the records with a fault, in order.
	rejects []*record
	// fatal is the first of them that --max-rejects does not cover.
	fatal           *record
	found, notFound map[string]int64
	matched         map[*record]bool
	// lastPiped is the latest row that each feeder has written.
	lastPiped map[*view]*record
}

// effects are those of one event record. They count only if it has no fault.
type effects struct {
	*outcome
	faults int
	// unreadable is set if a fault is in the record's own bytes, which alone can be rejected.
	unreadable bool
	// doubtful is set if the manual leaves open what must happen.
	doubtful bool
	changes  []func()
	piped    map[*view]*record
}

func (e *effects) later(change func()) { e.changes = append(e.changes, change) }

// visit is where an expression is worked out: at a record, or at a finished row if that is nil.
type visit struct {
	*effects
	file          *file
	record, prior *record
	joins         map[joinKey]*madeJoin
	view          *view
	entry         int
	columns       []value
}

type joinKey struct {
	lookup, date string
	entry        int
}

type madeJoin struct {
	found *record
	// by is the latest view to have needed it.
	by *view
}

// reading is the state of one partition.
type reading struct {
	*pass
	file        *file
	partition   *partition
	prior, head *record
}

func (p *pass) startPartition(f *file) *reading {
	if p.matched == nil {
		p.outcome = outcome{found: map[string]int64{}, notFound: map[string]int64{}, matched: map[*record]bool{}, lastPiped: map[*view]*record{}}
	}
	return &reading{pass: p, file: f, partition: f.addPartition()}
}

// offer adds a record to the partition, unless it is doubtful or has a fault that is not wanted.
func (r *reading) offer(next *record, mayFail bool) {
	next.partition, next.number = r.partition.name, len(r.partition.records)+1
	head := r.head
	if r.file.carry && next.cells["kind"].s == "H" {
		head = next
	}
	for _, f := range r.file.fields {
		if f.group == "head" && head != nil {
			next.cells[f.name] = head.cells[f.name]
		}
	}
	e := &effects{outcome: &r.outcome, piped: maps.Clone(r.lastPiped)}
	r.runViews(&visit{effects: e, file: r.file, record: next, prior: cmp.Or(r.prior, next)}, func(v *view) bool {
		return slices.Contains(v.files, r.file) || v.unmatched != nil
	})
	// Faults that cannot be rejected are kept rare, so that most runs with rejects reach their end.
	if e.doubtful || e.faults > 0 && (!mayFail || !e.unreadable && r.maxRejects > 0 && r.IntN(1000) > 0) {
		return
	}
	if r.partition.records, r.head = append(r.partition.records, next), head; e.faults > 0 {
		if r.rejects = append(r.rejects, next); !e.unreadable || len(r.rejects) > r.maxRejects {
			r.fatal = cmp.Or(r.fatal, next)
		}
		return
	}
	for _, change := range e.changes {
		change()
	}
	r.prior, r.lastPiped = next, e.piped
}

// runViews gives a record to the views that read it.
func (p *pass) runViews(v *visit, reads func(*view) bool) {
	v.joins = map[joinKey]*madeJoin{}
	for _, view := range p.views {
		if v.view, v.entry = view, 0; !reads(view) {
			continue
		}
		if l := view.unmatched; l != nil {
			v.join(join{l, l.asOf})
			continue
		}
		v.later(func() { view.read++ })
		if !view.each {
			p.runView(v)
			continue
		}
		for v.entry = 1; v.record.cells[countField].n.Cmp(integer(v.entry).n) >= 0; v.entry++ {
			p.runView(v)
		}
	}
}

func (p *pass) runView(v *visit) {
	running := v.view
	if !running.where.admits(v) {
		return
	}
	row := v.row()
	v.later(func() { running.rows = append(running.rows, row) })
	feeds := func(reader *view) bool { return reader.feeder == running }
	if slices.ContainsFunc(p.views, feeds) {
		piped := &record{cells: map[string]cell{}}
		for _, c := range running.columns {
			piped.cells[c.name] = cell{value: row[c.index]}
		}
		p.runViews(&visit{effects: v.effects, record: piped, prior: cmp.Or(v.piped[running], piped)}, feeds)
		v.piped[running] = piped
	}
}

// row works out the columns that are taken from the record.
func (v *visit) row() []value {
	v.columns = make([]value, len(v.view.columns))
	for i, c := range v.view.columns {
		switch {
		case c.calculated:
		case !c.where.admits(v):
			if v.columns[i] = emptyValue; c.isSummed() {
				v.columns[i] = integer(0)
			}
		case c.counted != nil && v.glance(c.counted).state != present:
			v.columns[i] = integer(0)
		default:
			v.columns[i] = c.eval(v)
		}
	}
	return v.columns
}

func (c *column) isSummed() bool {
	return c.aggregate == "sum" || c.aggregate == "count" || c.subtotal == "sum"
}

func (v *visit) cell(r *record, f *field) (cell, bool) {
	name := f.name
	if f.group == "item" && f.entry == 0 {
		name = entryName(name, v.entry)
	}
	c, has := r.cells[name]
	return c, has
}

func (v *visit) read(r *record, f *field) value {
	c, has := v.cell(r, f)
	switch {
	case c.bad && !v.file.invalidIsEmpty:
		v.faults, v.unreadable = v.faults+1, true
	case has && c.state == present:
		return c.value
	case f.fallback != nil && v.file != nil:
		return *f.fallback
	}
	return emptyValue
}

// whole works out an expression. If a lookup in it fails, whether its other parts were read is left open.
func (v *visit) whole(e *expr) value {
	before := v.faults
	got := e.eval(v)
	v.doubtful = v.doubtful || got.state == missing && v.faults > before
	return got
}

// glance works out an expression of which only the presence matters. Whether that reads it is left open.
func (v *visit) glance(e *expr) value {
	before := v.faults
	got := e.eval(v)
	v.doubtful = v.doubtful || v.faults > before
	return got
}

// join returns the reference record, or nil. The first view to need it searches, and each later one reuses that.
func (v *visit) join(j join) *record {
	key, view := joinKey{lookup: j.name}, v.view
	if j.date != nil {
		key.date = j.date.text
	}
	if len(j.keys) > 0 && j.keys[0].field.group == "item" {
		key.entry = v.entry
	}
	if made := v.joins[key]; made != nil {
		if made.by != view {
			made.by = view
			v.later(func() { view.reused++ })
		}
		return made.found
	}
	var keys []value
	for _, e := range j.keys {
		if keys = append(keys, e.eval(v)); keys[len(keys)-1].state == missing {
			return nil
		}
	}
	var day, within value
	if j.date != nil {
		day = j.date.eval(v)
	}
	if j.within != nil {
		within = j.within.eval(v)
	}
	found := j.search(keys, day, within)
	v.joins[key] = &madeJoin{found, view}
	v.later(func() {
		if view.performed++; found == nil {
			v.notFound[j.name]++
		} else {
			v.found[j.name]++
			v.matched[found] = true
		}
	})
	return found
}

// extractUnmatched runs a view on the reference records that no event has found.
func (p *pass) extractUnmatched(view *view) {
	l := view.unmatched
	for _, part := range l.file.partitions {
		view.read += int64(len(part.records))
	}
	for _, r := range l.findable {
		if !p.matched[r] {
			view.rows = append(view.rows, (&visit{effects: new(effects), file: l.file, record: r, view: view}).row())
		}
	}
}
