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
	// missed counts the keys that each lookup has not found.
	missed map[string]map[string]int64
	// room is the most digits that a record's result may have. In most passes it leaves some for a sum of many.
	room int
	// lastPiped is the latest row that each feeder has written.
	lastPiped map[*view]*record
}

// effects are those of one event record. They count only if it has no fault.
type effects struct {
	*outcome
	faults int
	// unreadable is set if a fault is in the record's own bytes, which alone can be rejected.
	unreadable bool
	// emptied are the fields whose bad values have been read as empty.
	emptied []string
	// flawed is a reference record whose bad value has been read.
	flawed *record
	// undivided counts the divisions by zero on finished rows.
	undivided span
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
	entry, part   int
	columns       []value
	// fanned, under each, is the lookup that has fannedRecord in this row, or nil there.
	fanned       *lookup
	fannedRecord *record
	// guards are the joins that an ISFOUND beside the current test accounts for.
	guards []join
}

type joinKey struct {
	lookup, date string
	entry        int
}

type madeJoin struct {
	found *record
	// all is what an each goes through.
	all []*record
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
		p.outcome = outcome{room: p.room, missed: map[string]map[string]int64{}, found: map[string]int64{}, notFound: map[string]int64{}, matched: map[*record]bool{}, lastPiped: map[*view]*record{}}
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
	next.head = head
	for _, f := range r.file.fields {
		if f.group == "head" && head != nil {
			next.cells[f.name] = head.cells[f.name]
		}
	}
	e := &effects{outcome: &r.outcome, piped: maps.Clone(r.lastPiped)}
	reads := func(v *view) bool { return slices.Contains(v.files, r.file) || v.unmatched != nil }
	if next.malformed {
		e.faults, e.unreadable, e.doubtful = 1, true, !slices.ContainsFunc(r.views, reads)
	} else {
		r.runViews(&visit{effects: e, file: r.file, record: next, prior: cmp.Or(r.prior, next)}, reads)
	}
	e.doubtful = e.doubtful || e.flawed != nil && e.faults > 1 // either record may be named
	// Faults that cannot be rejected are kept rare, so that most runs with rejects reach their end.
	wanted := mayFail && (e.unreadable || r.maxRejects == 0 || r.IntN(1000) == 0) || e.flawed != nil && r.chance(2)
	if e.doubtful || e.faults > 0 && !wanted {
		return
	}
	r.partition.records, r.head = append(r.partition.records, next), head
	if e.faults > 0 {
		r.rejects = append(r.rejects, next)
		if !e.unreadable || len(r.rejects) > r.maxRejects {
			r.fatal = cmp.Or(r.fatal, e.flawed, next)
		}
		return
	}
	for _, change := range e.changes {
		change()
	}
	r.prior, r.lastPiped, next.emptied = next, e.piped, e.emptied
}

// runViews gives a record to the views that read it.
func (p *pass) runViews(v *visit, reads func(*view) bool) {
	v.joins = map[joinKey]*madeJoin{}
	for _, view := range p.views {
		v.view, v.entry, v.part = view, 0, 0
		if !reads(view) {
			continue
		}
		if l := view.unmatched; l != nil {
			if !p.joinsUncounted {
				v.join(join{l, l.asOf})
			}
			continue
		}
		v.later(func() { view.read++ })
		if view.fanOut != nil {
			p.runEach(v)
			continue
		}
		if view.each == "" {
			p.runView(v)
			continue
		}
		for v.entry = 1; v.record.cells[countField].reaches(v.entry); v.entry++ {
			if view.each == "item" {
				p.runView(v)
				continue
			}
			for v.part = 1; v.record.cells[partsField].reaches(v.part); v.part++ {
				p.runView(v)
			}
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
			v.columns[i] = emptyValue
			if c.isSummed() {
				v.columns[i] = integer(0)
			}
		case c.counted != nil && v.lacks(func(j join) bool { return !j.optional }, c.counted):
			v.faults, v.columns[i] = v.faults+1, integer(0)
		case c.counted != nil && v.whole(c.counted).state != present:
			v.columns[i] = integer(0)
		default:
			v.columns[i] = c.inTree(v, c.fitted(v, c.eval(v)))
		}
	}
	return v.columns
}

func (c *column) isSummed() bool {
	return c.aggregate == "sum" || c.aggregate == "count" || c.subtotal == "sum" && !c.calculated
}

func (v *visit) cell(r *record, f *field) (cell, bool) {
	name := f.name
	if f.group == "item" && f.entry == 0 {
		name = entryName(name, v.entry, min(f.part, 1)*v.part)
	}
	c, has := r.cells[name]
	return c, has
}

func (v *visit) read(r *record, f *field) value {
	c, has := v.cell(r, f)
	if c.bad && v.file.invalidIsEmpty && r == v.record {
		v.emptied = append(v.emptied, f.name)
	}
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
	before, emptied := v.faults, v.emptied
	got := e.eval(v)
	if got.state == missing {
		v.doubtful, v.emptied = v.doubtful || v.faults > before, emptied
	}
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
	if j.lookup == v.fanned {
		return v.fannedRecord
	}
	key, view := joinKey{lookup: j.name}, v.view
	if j.date != nil {
		key.date = j.date.text
	}
	if j.isOnEntry() {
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
		keys = append(keys, e.eval(v))
		if keys[len(keys)-1].state == missing {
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
	v.joins[key] = &madeJoin{found: found, by: view}
	if j.tree != nil || j.duplicates == "all" {
		v.joins[key].all = j.searchAll(keys, day, within)
	}
	v.later(func() {
		view.performed++
		if found == nil {
			v.notFound[j.name]++
			if v.missed[j.name] == nil {
				v.missed[j.name] = map[string]int64{}
			}
			v.missed[j.name][j.missingKey(keys, within)]++
		} else {
			v.found[j.name]++
			v.matched[found] = true
		}
	})
	return found
}

// extractUnmatched runs a view on the reference records that no event has found.
func (p *pass) extractUnmatched(view *view) (doubtful bool) {
	l := view.unmatched
	for _, part := range l.file.partitions {
		view.read += int64(len(part.records))
	}
	for _, r := range l.findable {
		if !p.matched[r] {
			v := &visit{effects: &effects{outcome: &p.outcome}, file: l.file, record: r, view: view}
			view.rows = append(view.rows, v.row())
			doubtful = doubtful || v.faults > 0 || v.doubtful
		}
	}
	return doubtful
}
