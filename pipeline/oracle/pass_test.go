package oracle

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// pass is a random pass, with its data and what must come of them.
type pass struct {
	dice
	collation
	// large passes have several units in a file, and enough batches of full size for the interpreter to adapt.
	large bool
	// Lookups are keyed on these fields. sortedOn is one of them, if the events are in its order.
	account, code, posted, sortedOn *field

	files   []*file
	lookups []*lookup
	// lookupsNamed counts the lookups that have been made, and findsAll is set while one with duplicates: all is.
	lookupsNamed int
	findsAll     bool
	// viewLookups search the rows of views.
	viewLookups []*lookup
	// views are those that run: all the declared ones, or those chosen by --view with their feeders.
	views, declared []*view
	chosen          []string
	params          []*expr
	derived         []*expr
	// declaredParams has their YAML, and setParams the values for --set.
	declaredParams mapping
	setParams      map[string]string
	// keyedOnPrior is set if a lookup needs more of its source than the key fields.
	keyedOnPrior bool
	// indivisible is set if --part cannot share the pass out.
	indivisible bool
	// uneven is set if the event files give a field different decimals, and so are read together.
	uneven bool
	// measure, if set, is a floating-point field, which views read through a derived one.
	measure *field
	// joinsUncounted is set if the manual leaves open which joins are made for an unmatched view.
	joinsUncounted bool

	maxRejects int
	outcome
}

func newPass(seed uint64) *pass {
	p := &pass{dice: dice{rand.New(rand.NewPCG(seed, 0))}, large: seed%largeEvery == 0, setParams: map[string]string{}}
	p.ebcdic, p.room = p.chance(25), pick(p.dice, 26, 26, 26, 26, 26, mostDigits)
	fields, copybook := p.eventFields(), p.chance(25)
	if copybook {
		kind := &field{name: "kind", shape: shape{text, 1, 0}, pool: []value{{s: "H"}, {s: "D"}, {s: "D"}, {s: "D"}, {s: "X"}}}
		fields = slices.Concat([]*field{kind}, fields, groupFields(p.dice))
	}
	for _, f := range fields {
		if f != p.sortedOn && f != p.measure && f.name != "amount3" && f.group != "item" && f.name != countField && f.name != partsField && f.name != "kind" && p.chance(15) {
			f.fallback = new(f.draw(p.dice))
		}
	}
	for i := range pick(p.dice, 1, 1, 2) {
		own := slices.Clone(fields)
		if at := slices.IndexFunc(own, func(f *field) bool { return f.name == "amount3" }); i > 0 && own[at].scale > 0 {
			own[at], p.uneven = new(*own[at]), true
			own[at].scale--
			fields[at].files = nil // so nothing reads its bytes
		}
		f := newFile(p.dice, fmt.Sprint("events", i+1), own, copybook)
		f.carry, f.invalidIsEmpty = copybook && p.chance(70), p.chance(25)
		p.files = append(p.files, f)
	}
	events := p.eventScope(fields)
	for range p.between(1, 5) {
		p.addView(events)
	}
	if len(p.files) == 1 && len(p.lookups) > 0 && p.chance(30) {
		p.addUnmatchedView()
	}
	p.declared = p.views
	if p.chance(15) && p.views[len(p.views)-1].unmatched == nil {
		p.chooseViews()
	}
	p.makeEvents()
	p.breakLookup()
	p.addStages()
	return p
}

// chooseViews runs one or two of the views, by name or by id.
func (p *pass) chooseViews() {
	runs := map[*view]bool{}
	for range p.between(1, 2) {
		i := p.IntN(len(p.declared))
		p.chosen = append(p.chosen, pick(p.dice, p.declared[i].name, viewID(i)))
		for v := p.declared[i]; v != nil; v = v.feeder {
			runs[v] = true
		}
	}
	p.views = slices.DeleteFunc(slices.Clone(p.declared), func(v *view) bool { return !runs[v] })
}

func viewID(index int) string { return fmt.Sprint(10 * (index + 1)) }

// One seed in largeEvery makes a pass of about largeRecords records.
const largeEvery, largeRecords = 50, 45_000

func (p *pass) eventFields() []*field {
	keys := pick(p.dice, 2, 6, 15)
	if p.large {
		keys = pick(p.dice, 15, 300, 3000)
	}
	p.account = &field{name: "account", shape: shape{number, pick(p.dice, 2, 4, 8, 12, 22), pick(p.dice, 0, 0, 0, 1)}, signed: p.chance(50)}
	p.code = &field{name: "code", shape: shape{text, pick(p.dice, 1, 2, 4, 8, 9, 20), 0}}
	p.posted = &field{name: "posted", shape: shape{kind: date}}
	if p.chance(25) {
		p.sortedOn = pick(p.dice, p.account, p.code)
	}
	fields := []*field{
		p.account.pooled(p.dice, keys), p.code.pooled(p.dice, min(keys, 40)), p.posted.pooled(p.dice, 12),
		{name: "due", shape: shape{kind: date}},
		{name: "memo", shape: shape{text, pick(p.dice, 3, 7, 16, 33, 70), 0}},
	}
	for i := range 3 {
		size := pick(p.dice, p.between(1, 9), p.between(1, 9), p.between(10, 19), p.between(1, 31))
		if i == 0 && p.room == mostDigits {
			size = p.between(29, mostDigits)
		}
		fields = append(fields, &field{name: fmt.Sprint("amount", i+1), shape: shape{number, size, min(size, p.IntN(5))}, signed: p.chance(80)})
	}
	under := fields[len(fields)-2]
	if p.chance(40) {
		fields = append(fields, &field{name: "entered", shape: shape{kind: timestamp}}, &field{name: "cut_off", shape: shape{kind: timeOfDay}})
	}
	if p.chance(25) {
		p.measure = &field{name: "measure", shape: shape{number, pick(p.dice, shortFloatDigits, longFloatDigits), p.IntN(7)}, signed: true, isFloat: true}
		fields = append(fields, p.measure)
	}
	shuffle(p.dice, fields)
	if p.chance(25) {
		fields = append(fields, &field{name: "units", shape: shape{number, under.size, 0}, signed: under.signed, over: under})
	}
	return fields
}

// eventScope declares the params, the lookups and the derived fields.
func (p *pass) eventScope(fields []*field) *scope {
	s := &scope{dice: p.dice, collation: p.collation, oneStatement: true}
	s.addFields(slices.DeleteFunc(slices.Clone(fields), func(f *field) bool { return f.isFloat }), true, p.chance(25))
	if p.files[0].copybook {
		s.named = []*condition{{text: "is_head", holds: func(v *visit) bool { return v.record.cells["kind"].s == "H" }}}
	}
	for i := range p.IntN(3) {
		like := shape{kind: s.anyKind(), size: 4}
		name, v := fmt.Sprint("param", i+1), p.constant(like)
		declared := v.spelt(like)
		if p.chance(50) {
			p.setParams[name], declared = declared, p.constant(like).spelt(like)
		}
		p.declaredParams.add(name, mapping{"type: " + like.kind.String(), "default: " + quoted(declared)})
		param := constant(v, like)
		param.text, param.looseness = name, 0
		p.params = append(p.params, param)
	}
	s.leaves = append(s.leaves, p.params...)
	if p.chance(20) {
		s.leaves = append(s.leaves,
			&expr{text: "record_number", shape: shape{number, 2, 0}, eval: func(v *visit) value { return integer(v.record.number) }},
			&expr{text: "source_file", shape: shape{text, 17, 0}, eval: func(v *visit) value { return value{s: v.record.partition} }})
	}
	for range p.IntN(4) {
		l := p.newLookup(s, nil)
		p.lookups = append(p.lookups, l)
		if l.asOf != nil && p.chance(30) {
			l.redated = l.field(len(l.file.fields)-1, constant(p.posted.draw(p.dice), p.posted.shape))
			s.leaves = append(s.leaves, l.redated)
		}
	}
	s.lookups = p.lookups
	s.addCasts()
	var derived mapping
	if p.measure != nil {
		f := plainFormula(fieldExpr(p.measure, false))
		f.rounds, f.scale, f.derived = true, p.IntN(6), true
		derived.add("measured", f.yaml(false))
		e := f.named("measured", f.eval)
		s.leaves = append(s.leaves, e, e)
	}
	for i := range p.IntN(3) {
		name := fmt.Sprint("derived", i+1)
		derived.add(name, s.addDerived(name))
		p.derived = append(p.derived, s.leaves[len(s.leaves)-1])
	}
	for _, f := range p.files {
		f.extra.addIf(derived != nil, "derived", derived)
	}
	return s
}

func (p *pass) newView() *view {
	v := &view{name: fmt.Sprint("view", len(p.views)+1), keepsFormulas: p.chance(10)}
	v.delimiter, v.encoding = pick(p.dice, ",", ",", ",", ";"), pick(p.dice, "utf-8", "utf-8", "utf-8", "iso-8859-1")
	p.views = append(p.views, v)
	return v
}

func (p *pass) addView(events *scope) {
	v, s := p.newView(), events.inner()
	v.files = p.files
	if !p.uneven && p.chance(50) {
		v.files = []*file{pick(p.dice, p.files...)}
	}
	if p.chance(20) {
		p.addEachView(v, s)
		return
	}
	if p.files[0].copybook && p.chance(40) {
		v.each = pick(p.dice, "item", "item", "part")
		for _, f := range p.files[0].fields {
			if f.entry == 1 && (f.part == 0 || f.part == 1 && v.each == "part") {
				e := fieldExpr(&field{name: entryName(f.name, 0, 0), shape: f.shape, group: f.group, part: f.part, pool: f.pool}, true)
				s.leaves = append(s.leaves, e, e, e, e)
				if f.pool != nil && v.each == "item" && p.chance(40) {
					p.lookups = append(p.lookups, p.newLookup(s, e))
				}
			}
		}
		s.leaves = append(s.leaves, &expr{text: "entry_number", shape: shape{number, 1, 0}, eval: func(v *visit) value { return integer(cmp.Or(v.part, v.entry)) }})
	}
	if v.each == "" && p.measure == nil && p.chance(8) {
		v.copyFields(append(fieldExprs(p.files[0].fields), p.derived...))
		return
	}
	p.fillView(v, s, 15)
}

// fillView gives a view all but its source. It may become the feeder of other views.
func (p *pass) fillView(v *view, s *scope, feeds int) {
	if p.chance(50) {
		v.where = s.condition(2)
		if p.chance(10) {
			skips := v.where
			form := pick(p.dice, "SKIPIF(%s)", "IF %s THEN SKIP ENDIF", "IF NOT (%s) THEN SELECT ENDIF")
			v.where = &condition{text: fmt.Sprintf(form, skips.text), holds: func(v *visit) bool { return !skips.holds(v) }}
		}
	}
	if !p.chance(feeds) {
		v.isSummary = p.chance(50)
		v.addColumns(s, p.IntN(4))
		v.addFinish(p)
		return
	}
	piped := &scope{dice: p.dice, collation: p.collation, leaves: slices.Clone(p.params)}
	var fields []*field
	if v.feeder == nil && p.sortedOn == nil && !p.keyedOnPrior && p.chance(60) { // with the key fields, the pipe's views can make the lookups
		for _, f := range []*field{p.account, p.code, p.posted} {
			v.add(&column{name: f.name, formula: plainFormula(fieldExpr(f, true))})
		}
		piped.lookups = s.lookups
		for _, l := range s.lookups {
			piped.leaves = append(piped.leaves, l.field(len(l.file.fields)-1-p.IntN(4), l.asOf))
		}
	}
	v.addColumns(s, 0)
	for _, c := range v.columns {
		fields = append(fields, &field{name: c.name, shape: c.shape})
	}
	prior := p.chance(20)
	p.indivisible = p.indivisible || prior
	piped.addFields(fields, false, prior)
	for range p.between(1, 2) {
		reader := p.newView()
		reader.feeder = v
		p.fillView(reader, piped.inner(), feeds/2)
	}
}

func (p *pass) addUnmatchedView() {
	l := pick(p.dice, p.lookups...)
	if l.redated != nil || slices.ContainsFunc(p.views, func(v *view) bool { return v.feeder != nil || v.each != "" }) {
		// What the events are depends on where the pass makes the lookup, so this view makes it in every way.
		v := p.newView()
		v.files, p.joinsUncounted = p.files, true
		if l.isOnEntry() {
			v.each = "item"
		} else if l.tree != nil || l.duplicates == "all" {
			v.each, v.fanOut = l.name, &fanOut{lookup: l}
		}
		for _, e := range []*expr{l.field(len(l.file.fields)-1, l.asOf), l.redated} {
			if e != nil {
				v.add(&column{formula: plainFormula(e)}).setFallback(p.dice)
			}
		}
	}
	v := p.newView()
	v.unmatched, p.indivisible = l, true
	v.copyFields(fieldExprs(v.unmatched.file.fields))
}

// draw is a value for a field. A CSV leaves some cells empty.
func (f *file) draw(field *field) value {
	if f.format == "csv" && field.kind != text && field.name != "amount1" && f.chance(6) {
		return emptyValue
	}
	return field.draw(f.dice)
}

// makeEvents makes the records of the event files, and has each evaluated.
func (p *pass) makeEvents() {
	spoilRate, faultsKept := pick(p.dice, 0, 0, 10, 200), pick(p.dice, 0, 0, 0, 2, 100)
	if faultsKept > 0 {
		p.maxRejects = pick(p.dice, 0, 3, 1_000_000, 1_000_000, 1_000_000)
	}
	for _, f := range p.files {
		for range pick(p.dice, 1, 1, 2, 3) {
			count := pick(p.dice, 0, 1, 10, 80, 80, 200, 700, 1100)
			if p.large && len(f.partitions) == 0 {
				count = largeRecords / len(p.files)
			}
			candidates := make([]map[string]value, count)
			for i := range candidates {
				candidates[i] = map[string]value{}
				for _, field := range f.fields {
					if field.has(candidates[i]) {
						candidates[i][field.name] = f.draw(field)
					}
				}
			}
			if key := p.sortedOn; key != nil {
				slices.SortStableFunc(candidates, func(a, b map[string]value) int { return p.compare(key.kind, a[key.name], b[key.name]) })
			}
			reading := p.startPartition(f)
			for _, values := range candidates {
				r := f.newRecord(values, spoilRate)
				if f.format == "csv" && spoilRate > 0 && p.IntN(2*spoilRate) == 0 {
					f.malform(r)
				}
				reading.offer(r, p.chance(faultsKept))
			}
		}
	}
}

func (p *pass) yaml() string {
	var b strings.Builder
	if p.ebcdic {
		b.WriteString("collation: ebcdic\n")
	}
	fmt.Fprintf(&b, "params: %s\nfiles:\n", p.declaredParams)
	for _, f := range p.allFiles() {
		b.WriteString(f.yaml().block(f.name))
	}
	if len(p.lookups)+len(p.viewLookups) > 0 {
		b.WriteString("lookups:\n")
	}
	for _, l := range slices.Concat(p.lookups, p.viewLookups) {
		b.WriteString(l.yaml().block(l.name))
	}
	b.WriteString("views:\n")
	for i, v := range slices.Backward(p.declared) { // they run in order of id, not as written
		b.WriteString(append(v.yaml(), "id: "+viewID(i)).block(v.name))
	}
	return b.String()
}

func (p *pass) allFiles() []*file {
	files := slices.Clone(p.files)
	for _, l := range p.lookups {
		files = append(files, l.file)
	}
	return files
}

// folder is the pass file and all that it names.
func (p *pass) folder() map[string]string {
	folder := map[string]string{"pass.yaml": p.yaml()}
	for _, f := range p.allFiles() {
		f.addTo(folder)
	}
	return folder
}
