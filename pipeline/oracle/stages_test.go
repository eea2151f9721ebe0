package oracle

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/onepass/onepass/pipeline"
)

// The views of later stages are made last, when the rows that they will read are known.
// One that would meet a fault, or anything that the manual leaves open, is drawn again.

// addStages adds some views that read, or look up, the rows of the views before them.
func (p *pass) addStages() {
	if p.fatal != nil || p.chosen != nil || !p.large && p.chance(50) {
		return
	}
	for wanted, tries := len(p.views)+p.between(1, 4), 0; len(p.views) < wanted && tries < 30; tries++ {
		views, lookups, fused := len(p.views), len(p.viewLookups), p.indivisible
		if e := p.tryStage(); e != nil && e.faults == 0 && !e.doubtful && !p.finish(p.views[len(p.views)-1]).doubtful {
			for _, change := range e.changes {
				change()
			}
			continue
		}
		p.views, p.viewLookups, p.indivisible = p.views[:views], p.viewLookups[:lookups], fused
	}
	p.declared = p.views
}

// rowsOf returns a view's rows as a file, or nil if they would not do.
func (p *pass) rowsOf(v *view) *file {
	if v.unmatched != nil || v.copies {
		return nil
	}
	done := p.finish(v)
	if done.doubtful || done.overflowed {
		return nil
	}
	f := &file{name: v.name, partitions: []*partition{{name: v.name}}}
	for _, c := range v.columns {
		// A column's look would pass to the columns that copy it.
		if c.look.yaml() == nil {
			f.fields = append(f.fields, &field{name: c.name, shape: c.shape})
		}
	}
	for _, row := range done.shown {
		r := &record{cells: map[string]cell{}}
		for _, c := range v.columns {
			r.cells[c.name] = cell{value: row[c.index]}
		}
		f.partitions[0].add(r)
	}
	if f.fields == nil {
		return nil
	}
	return f
}

func (v *view) isPipe() bool {
	return !v.isSummary && len(v.keys()) == 0 && v.having == nil && v.limit == 0 && v.ordered == nil && v.firstCall() == len(v.columns)
}

// tryStage adds a view of a later stage, runs it, and returns its effects. It returns nil if its draw came to nothing.
func (p *pass) tryStage() *effects {
	feeder := pick(p.dice, p.views...)
	rows := p.rowsOf(feeder)
	if rows == nil {
		return nil
	}
	s := &scope{dice: p.dice, collation: p.collation, leaves: slices.Clone(p.params)}
	e := &effects{outcome: &p.outcome}
	if !p.uneven && p.chance(25) {
		return p.readAgain(s, rows, e)
	}

	prior := p.chance(15)
	p.indivisible = p.indivisible || prior && feeder.isPipe()
	s.addFields(rows.fields, false, prior)
	if !feeder.isPipe() && p.chance(30) {
		s.leaves = append(s.leaves,
			&expr{text: "record_number", shape: shape{number, 2, 0}, eval: func(v *visit) value { return integer(v.record.number) }},
			&expr{text: "source_file", shape: shape{text, 7, 0}, eval: func(v *visit) value { return value{s: v.record.partition} }})
	}
	if reference := p.rowsOf(pick(p.dice, feeder, pick(p.dice, p.views...))); reference != nil && p.chance(50) {
		p.lookUp(s, reference, rows.fields)
	}
	sources := []*file{rows}
	if !feeder.isPipe() && p.chance(30) {
		twin := p.newView() // a second source with the same fields, in another order
		twin.rowSources = sources
		for i, f := range rows.fields {
			c := twin.add(&column{name: f.name, formula: plainFormula(fieldExpr(f, false))})
			c.sort = map[bool]string{true: "desc"}[i == 0]
		}
		p.runOn(twin, e, nil, rows.partitions[0].records)
		if sources = append(sources, p.rowsOf(twin)); sources[1] == nil {
			return nil
		}
	}
	v := p.newLaterView(s)
	v.rowSources = sources
	for _, source := range sources {
		p.runOn(v, e, nil, source.partitions[0].records)
	}
	return e
}

// readAgain adds a view that reads the event files again, and looks up the rows of an earlier view.
func (p *pass) readAgain(s *scope, reference *file, e *effects) *effects {
	keys := []*field{p.account, p.code, p.posted}
	s.addFields(keys, false, false)
	l := p.lookUp(s, reference, keys)
	if l == nil {
		return nil
	}
	v := p.newLaterView(s)
	v.files = p.files
	c := v.add(&column{formula: plainFormula(l.field(0, nil)), aggregate: map[bool]string{true: "max"}[v.isSummary]})
	c.setFallback(p.dice)
	if slices.Contains(v.otherOutputs, fixedOutput) {
		c.store(p.dice)
	}
	for _, f := range p.files {
		for _, part := range f.partitions {
			rejected := func(r *record) bool { return slices.Contains(p.rejects, r) }
			if slices.ContainsFunc(part.records, func(r *record) bool { return r.malformed && !rejected(r) }) {
				return nil
			}
			p.runOn(v, e, f, slices.DeleteFunc(slices.Clone(part.records), rejected))
		}
	}
	return e
}

func (p *pass) newLaterView(s *scope) *view {
	v := p.newView()
	p.fillView(v, s.inner(), 0)
	return v
}

// runOn gives a view the records of one partition, of a file or else of another view's rows.
func (p *pass) runOn(v *view, e *effects, f *file, records []*record) {
	var prior *record
	for _, r := range records {
		at := &visit{effects: e, file: f, record: r, prior: cmp.Or(prior, r), view: v, joins: map[joinKey]*madeJoin{}}
		if v.read++; v.where.admits(at) {
			v.rows = append(v.rows, at.row())
		}
		prior = r
	}
}

// lookUp adds to a scope a lookup into a view's rows: on one of its columns, or on none if it has at most one row.
func (p *pass) lookUp(s *scope, rows *file, eventFields []*field) *lookup {
	l := &lookup{name: fmt.Sprint("vk", len(p.viewLookups)+1), file: rows, optional: p.chance(70), byKey: map[string][]*record{}}
	records := rows.partitions[0].records
	if len(records) > 1 || p.chance(30) {
		key := pick(p.dice, rows.fields...)
		suited := slices.DeleteFunc(slices.Clone(eventFields), func(f *field) bool { return f.kind != key.kind || f.scale != key.scale })
		if len(suited) == 0 || slices.ContainsFunc(records, func(r *record) bool { return key.kind == date && len(r.cells[key.name].s)%10 != 0 }) {
			return nil
		}
		l.keyFields, l.keys = []*field{key}, []*expr{fieldExpr(pick(p.dice, suited...), false)}
		l.duplicates = pick(p.dice, "first", "last")
	}
	for _, r := range records {
		var keys []value
		for _, f := range l.keyFields {
			keys = append(keys, r.cells[f.name].value)
		}
		if len(keys) == 0 || keys[0].state == present {
			l.byKey[keyOf(keys)] = append(l.byKey[keyOf(keys)], r)
		}
	}
	for i := range rows.fields {
		e := l.field(i, nil)
		e.holder = nil // A row has no stored bytes to test.
		s.leaves = append(s.leaves, e)
	}
	s.lookups = []*lookup{l}
	p.viewLookups = append(p.viewLookups, l)
	return l
}

// extractByStage shares out each stage of the pass in turn, and returns the folders of all the extracts. It returns nil once a step has failed.
func (t *trial) extractByStage(pass pipeline.Pass, stages []pipeline.OutlineStage, parts int) (folders []string) {
	var rows []string
	for i, stage := range stages {
		shares := parts
		if stage.WhyWhole != "" {
			shares = 1
		}
		var paths []string
		for part := range shares {
			folders = append(folders, fmt.Sprint("extract", i+1, "-", part+1))
			o := pipeline.ExtractOptions{Options: t.options(folders[len(folders)-1]), Stage: i + 1, Rows: rows, Share: pipeline.Share{Part: part + 1, Parts: shares}}
			if report, err := pipeline.Extract(t.Context(), pass, o); err != nil {
				t.check(report, err)
				return nil
			}
			paths = append(paths, o.Out)
		}
		if stage.Kept == nil {
			continue
		}
		o := t.options(fmt.Sprint("rows", i+1))
		if report, err := pipeline.Format(t.Context(), pipeline.Extracts{Paths: paths, Rows: true}, o); err != nil {
			t.check(report, err)
			return nil
		}
		rows = append(rows, o.Out)
	}
	return folders
}

// tryByStage runs a pass of several stages in shares, and reports whether it has several.
func (t *trial) tryByStage(pass pipeline.Pass, parts int) bool {
	outline, err := pipeline.Survey(pass)
	if err != nil {
		t.failf("got error %v", err)
	}
	if len(outline.Stages) == 1 {
		return false
	}
	if folders := t.extractByStage(pass, outline.Stages, parts); folders != nil {
		var extracts pipeline.Extracts
		for _, folder := range folders {
			extracts.Paths = append(extracts.Paths, filepath.Join(t.dir, folder))
		}
		report, err := pipeline.Format(t.Context(), extracts, t.options("format"))
		t.check(report, err, append(folders, "format")...)
	}
	return true
}

func (p *pass) isStaged() bool {
	return p.viewLookups != nil || slices.ContainsFunc(p.views, func(v *view) bool { return v.rowSources != nil })
}
