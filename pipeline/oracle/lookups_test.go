package oracle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// lookup has a reference file of its own.
type lookup struct {
	name string
	file *file
	// keys are the event's side of match, and keyFields the reference's.
	keys      []*expr
	keyFields []*field
	asOf      *expr
	within    *expr
	dates     bounds
	ranges    bounds
	where     *condition

	duplicates                  string
	optional, numeric, isMerged bool
	// tree is set if the lookup has a parent.
	tree *tree
	// redated, if set, is a field that the pass may read as of another date.
	redated *expr

	// findable are the records that where picks, and byKey the same by their keys.
	findable []*record
	byKey    map[string][]*record
}

// bounds name the reference's fields. Either or both may be left out.
type bounds struct {
	from, to *field
	// steps are the pairs of values that records may have.
	steps [][2]value
}

// join is a lookup as of one date.
type join struct {
	*lookup
	date *expr
}

// newBounds cuts some values, which are in order, into stretches with gaps between them.
func newBounds(d dice, name string, like *field) bounds {
	var b bounds
	sides := d.IntN(4)
	if sides != 0 {
		b.from = &field{name: name + "_from", shape: like.shape, signed: like.signed, sound: true}
	}
	if sides != 1 {
		b.to = &field{name: name + "_to", shape: like.shape, signed: like.signed, sound: true}
	}
	stride := len(like.pool)/6 + 1
	for i := d.IntN(2); i < len(like.pool); i += d.between(1, stride+1) {
		last := min(i+d.IntN(2*stride), len(like.pool)-1)
		b.steps = append(b.steps, [2]value{like.pool[i], like.pool[last]})
		i = last
	}
	return b
}

func (b bounds) yaml() (m mapping) {
	if b.from != nil {
		m.add("from", b.from.name)
	}
	if b.to != nil {
		m.add("to", b.to.name)
	}
	return m
}

// times returns each of the rows once for each step.
func (b bounds) times(rows []map[string]value) (all []map[string]value) {
	if b.from == nil && b.to == nil {
		return rows
	}
	for _, step := range b.steps {
		for side, f := range []*field{b.from, b.to} {
			if f != nil {
				rows = withValues(rows, f, step[side])
			}
		}
		all = append(all, rows...)
	}
	return all
}

// narrow keeps the records whose stretch holds x. One bound alone reaches to the next record's.
func (b bounds) narrow(records []*record, x value) []*record {
	for side, f := range []*field{b.from, b.to} {
		if f == nil {
			continue
		}
		beyond := func(a, b value) int { return collation{}.compare(f.kind, a, b) * (1 - 2*side) }
		records = slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return beyond(r.cells[f.name].value, x) > 0 })
		if len(records) > 0 {
			nearest := slices.MaxFunc(records, func(a, b *record) int { return beyond(a.cells[f.name].value, b.cells[f.name].value) })
			records = slices.DeleteFunc(records, func(r *record) bool { return beyond(r.cells[f.name].value, nearest.cells[f.name].value) != 0 })
		}
	}
	return records
}

// withValues returns a copy of each row for each value of a field.
func withValues(rows []map[string]value, f *field, values ...value) (all []map[string]value) {
	for _, row := range rows {
		for _, v := range values {
			longer := maps.Clone(row)
			longer[f.name] = v
			all = append(all, longer)
		}
	}
	return all
}

func (p *pass) nextLookupName() string {
	p.lookupsNamed++
	return fmt.Sprint("lk", p.lookupsNamed)
}

// newLookup makes a lookup on the pass's key fields, on what an earlier lookup finds, or on an entry's field if one is given.
func (p *pass) newLookup(s *scope, entry *expr) *lookup {
	l := &lookup{name: p.nextLookupName(), optional: p.chance(45), duplicates: pick(p.dice, "", "", "first", "last")}
	account, code := fieldExpr(p.account, true), fieldExpr(p.code, true)
	switch roll := p.IntN(10); {
	case entry != nil:
		l.keys = []*expr{entry}
	case p.sortedOn != nil && roll < 6:
		l.keys, l.isMerged = []*expr{fieldExpr(p.sortedOn, true)}, true
	case roll < 4 && len(p.lookups) > 0:
		earlier := pick(p.dice, p.lookups...)
		l.keys = []*expr{earlier.field(len(earlier.file.fields)-1, earlier.asOf)}
	case roll < 1:
		l.keys, p.keyedOnPrior = []*expr{priorExpr(pick(p.dice, p.account, p.code))}, true
	case roll < 8:
		l.keys = pick(p.dice, []*expr{account}, []*expr{account}, []*expr{code}, []*expr{code, account})
	default:
		l.within, l.ranges = account, newBounds(p.dice, "range", p.account)
		l.keys = pick(p.dice, nil, []*expr{code})
	}
	if p.chance(35) {
		l.asOf, l.dates = fieldExpr(p.posted, true), newBounds(p.dice, "valid", p.posted)
	}
	if p.findsAll {
		l.overlap(p.dice)
	}
	l.numeric = len(l.keys) == 1 && l.keys[0].kind == number && l.keys[0].scale == 0 && !l.isMerged && p.chance(20)
	for i, key := range l.keys {
		f := &field{name: fmt.Sprint("key", i+1), shape: key.shape, signed: key.field.signed, pool: key.field.pool, sound: true}
		f.size += p.IntN(3)
		if l.numeric {
			f.shape = shape{text, f.size + 4, 0}
		} else if f.kind == number && p.chance(20) {
			f.size, f.scale = f.size+1, f.scale+1
		}
		l.keyFields = append(l.keyFields, f)
	}
	fields := slices.DeleteFunc(slices.Concat(l.keyFields, []*field{l.dates.from, l.dates.to, l.ranges.from, l.ranges.to}), func(f *field) bool { return f == nil })
	found := []*field{
		{name: "name", shape: shape{text, pick(p.dice, 3, 12, 40), 0}},
		{name: "rate", shape: shape{number, pick(p.dice, 4, 9, 20), p.IntN(5)}, signed: true},
		{name: "opened", shape: shape{kind: date}},
		{name: "parent", shape: p.account.shape, signed: p.account.signed, pool: p.account.pool},
	}
	l.file = newFile(p.dice, l.name+"_table", append(fields, found...), false)
	l.file.invalidIsEmpty = p.chance(20)
	if l.asOf != nil {
		l.file.extra.add("effective", l.dates.yaml())
	}
	if p.chance(25) && (l.asOf == nil || l.within == nil) {
		own := &scope{dice: p.dice, collation: p.collation}
		own.addFields(found, true, false)
		l.where = own.condition(1)
	}
	l.fill(p, found)
	for i := len(fields); i < len(l.file.fields); i++ {
		s.leaves = append(s.leaves, l.field(i, l.asOf))
	}
	return l
}

// field reads the i-th field of the record that the lookup finds as of a date.
func (l *lookup) field(i int, asOf *expr) *expr {
	f, j := l.file.fields[i], join{l, asOf}
	e := &expr{text: l.name + "." + f.name, shape: f.shape, field: f, lookups: []join{j}}
	if asOf != l.asOf {
		e.text = "{" + e.text + ", " + asOf.text + "}"
	}
	e.holder = func(v *visit) (*file, *record) { return l.file, v.join(j) }
	e.eval = func(v *visit) value {
		r := v.join(j)
		if r == nil {
			return value{state: missing}
		}
		if r.cells[f.name].bad && !l.file.invalidIsEmpty {
			v.faults, v.flawed = v.faults+1, r
			v.doubtful = v.doubtful || f.classTested // such a field is read for each event, so either record may be named
		}
		return r.cells[f.name].value
	}
	return e
}

func (l *lookup) isOnEntry() bool { return len(l.keys) > 0 && l.keys[0].field.group == "item" }

// fill makes the reference records: most of the keys, with each stretch of dates and of the range.
func (l *lookup) fill(p *pass, found []*field) {
	rows := []map[string]value{{}}
	for _, f := range l.keyFields {
		rows = withValues(rows, f, f.pool...)
	}
	share := min(pick(p.dice, 60, 90, 100), 50_000/len(rows)+1)
	rows = l.ranges.times(l.dates.times(slices.DeleteFunc(rows, func(map[string]value) bool { return !p.chance(share) })))
	for _, row := range rows {
		for more := l.duplicates != "" && p.chance(30); more; more = l.duplicates == "all" && p.chance(50) {
			rows = append(rows, row)
		}
	}
	shuffle(p.dice, rows)
	if l.isMerged {
		key := l.keyFields[0]
		slices.SortStableFunc(rows, func(a, b map[string]value) int { return p.compare(key.kind, a[key.name], b[key.name]) })
	}
	l.byKey = map[string][]*record{}
	spoilRate := 0
	if l.file.invalidIsEmpty || p.chance(20) {
		spoilRate = 8
	}
	part := l.file.addPartition()
	for i, row := range rows {
		if i == len(rows)/2 && p.chance(25) {
			part = l.file.addPartition()
		}
		var keys []value
		stored := []map[string]value{row}
		for _, f := range l.keyFields {
			keys = append(keys, row[f.name])
			if l.numeric {
				stored = withValues(stored, f, value{s: fmt.Sprintf("%0*d", f.size, row[f.name].units(0))})
			}
		}
		for _, f := range found {
			stored = withValues(stored, f, l.file.draw(f))
		}
		r := l.file.newRecord(stored[0], spoilRate)
		v := &visit{file: l.file, record: r, effects: &effects{outcome: &p.outcome}}
		picked := l.where.admits(v)
		if v.faults > 0 || v.doubtful {
			continue
		}
		part.add(r)
		if picked {
			l.findable, l.byKey[keyOf(keys)] = append(l.findable, r), append(l.byKey[keyOf(keys)], r)
		}
	}
}

// keyOf is the same for lists of equal values.
func keyOf(values []value) string {
	var b strings.Builder
	for _, v := range values {
		b.WriteString("\x00" + string(rune('0'+v.state)) + v.s)
		if v.n != nil {
			b.WriteString(v.n.RatString())
		}
	}
	return b.String()
}

// search returns the record with some keys, in force on a date and holding a value of the range, or nil.
func (l *lookup) search(keys []value, day, within value) *record {
	if day.state == empty || within.state == empty {
		return nil
	}
	records := l.ranges.narrow(l.dates.narrow(l.byKey[keyOf(keys)], day), within)
	if l.duplicates == "all" {
		records = l.searchAll(keys, day, within)
	}
	switch {
	case len(records) == 0:
		return nil
	case l.duplicates == "last":
		return records[len(records)-1]
	}
	return records[0]
}

func (l *lookup) yaml() mapping {
	var match mapping
	for i, key := range l.keys {
		match.add(l.keyFields[i].name, quoted(key.text))
	}
	m := mapping{"file: " + l.file.name}
	m.addIf(match != nil, "match", match)
	if l.asOf != nil {
		m.add("as_of", l.asOf.text)
	}
	if l.within != nil {
		m.add("between", append(l.ranges.yaml(), "value: "+l.within.text))
	}
	m.addCondition("where", l.where)
	m.addIf(l.duplicates != "", "duplicates", l.duplicates)
	m.addIf(l.tree != nil, "parent", "parent")
	m.addIf(l.numeric, "compare", "number")
	m.addIf(l.optional, "optional", true)
	m.addIf(l.isMerged, "merge", true)
	return m
}
