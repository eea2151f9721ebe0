package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// fanOut is what a view with each: LOOKUP has beyond any other.
type fanOut struct {
	*lookup
	// before is the part of the view's where that picks the events to look up.
	before *condition
}

// tree is the records of a lookup with a parent.
type tree struct {
	parents map[*record]*record
	nodes   map[*record]node
	// spare are keys that no record has.
	spare []map[string]value
}

// node is where a record stands in its tree. The zero node is that of a value from no tree.
type node struct{ place, depth int }

// unfoundNode is that of a failed lookup.
var unfoundNode = node{1 << 30, 1}

// addEachView adds a view with a row for each record that a lookup of its own finds.
func (p *pass) addEachView(v *view, s *scope) {
	before := s.inner().condition(1)
	l := p.newManyLookup(s)
	p.lookups = append(p.lookups, l)
	v.each, v.fanOut = l.name, &fanOut{lookup: l}
	for range 3 {
		s.leaves = append(s.leaves, l.field(len(l.file.fields)-1-p.IntN(4), l.asOf))
	}
	after := s.inner().condition(1)
	if l.tree != nil && p.chance(60) {
		v.isSummary = p.chance(70)
		v.addColumns(s, 0)
		v.sortByTree(s)
		v.addFinish(p)
		v.across = v.across && v.keys()[len(v.keys())-1].sort != "tree"
	} else {
		p.fillView(v, s, 15)
	}

	// The part of where that is for the rows starts with the lookup, so that none of it can be taken for the events'.
	isFound := func(at *visit) bool { return at.join(join{l, l.asOf}) != nil }
	v.where = pick(p.dice, nil, &condition{text: "ISFOUND(" + l.name + ")", holds: isFound},
		&condition{text: fmt.Sprintf("(ISNOTFOUND(%s) OR (%s))", l.name, after.text), holds: func(at *visit) bool { return !isFound(at) || after.admits(at) }})
	if p.chance(40) {
		v.fanOut.before = before
		if rest := v.where; rest == nil {
			v.where = &condition{text: before.text, holds: func(*visit) bool { return true }}
		} else {
			v.where = &condition{text: "(" + before.text + ") AND " + rest.text, holds: rest.holds}
		}
	}
}

// newManyLookup makes a lookup with duplicates: all, or a tree.
func (p *pass) newManyLookup(s *scope) *lookup {
	if p.chance(45) {
		return p.newTree(s)
	}
	all := p.lookups
	p.lookups, p.findsAll = s.lookups, true // It may be keyed on those that every view has.
	l := p.newLookup(s, nil)
	p.lookups, p.findsAll = all, false
	return l
}

// overlap lets a lookup find all its duplicates, and stretches that have both bounds run into each other.
func (l *lookup) overlap(d dice) {
	l.duplicates = "all"
	for _, b := range []*bounds{&l.dates, &l.ranges} {
		for i := 0; b.from != nil && b.to != nil && i < len(b.steps); i++ {
			b.steps[i][1] = b.steps[min(i+d.IntN(3), len(b.steps)-1)][1]
		}
	}
}

// holding keeps all the records whose stretch holds x.
func (b bounds) holding(records []*record, x value) []*record {
	if b.from == nil || b.to == nil {
		return b.narrow(records, x)
	}
	return slices.DeleteFunc(slices.Clone(records), func(r *record) bool {
		return collation{}.compare(b.from.kind, r.cells[b.from.name].value, x) > 0 || collation{}.compare(b.to.kind, r.cells[b.to.name].value, x) < 0
	})
}

// searchAll returns the records that an each goes through, given the one that the lookup finds alone.
func (l *lookup) searchAll(keys []value, day, within value) (all []*record) {
	if l.tree != nil {
		for r := l.search(keys, day, within); r != nil; r = l.tree.parents[r] {
			all = append(all, r)
		}
		return all
	}
	if day.state == empty || within.state == empty {
		return nil
	}
	return l.ranges.holding(l.dates.holding(l.byKey[keyOf(keys)], day), within)
}

// runEach runs a view for each record that its lookup finds, or once if it finds none.
func (p *pass) runEach(v *visit) {
	f := v.view.fanOut
	if !f.before.admits(v) {
		return
	}
	records := []*record{nil}
	if v.join(join{f.lookup, f.asOf}) != nil {
		records = v.joins[joinKey{lookup: f.name, date: f.dateText()}].all
	}
	for _, r := range records {
		v.later(func() { v.matched[r] = true })
		v.fanned, v.fannedRecord = f.lookup, r
		p.runView(v)
	}
	v.fanned = nil
}

func (l *lookup) dateText() string {
	if l.asOf == nil {
		return ""
	}
	return l.asOf.text
}

// newTree makes a chart of the accounts, or one for each code.
func (p *pass) newTree(s *scope) *lookup {
	l := &lookup{name: p.nextLookupName(), optional: p.chance(45), byKey: map[string][]*record{}}
	l.tree = &tree{parents: map[*record]*record{}, nodes: map[*record]node{}}
	l.keys = pick(p.dice, []*expr{fieldExpr(p.account, true)}, []*expr{fieldExpr(p.code, true), fieldExpr(p.account, true)})
	charts := []map[string]value{{}}
	for i, key := range l.keys {
		l.keyFields = append(l.keyFields, &field{name: fmt.Sprint("key", i+1), shape: key.shape, signed: key.field.signed, pool: key.field.pool, sound: true})
	}
	own := l.keyFields[len(l.keys)-1]
	if len(l.keys) > 1 {
		charts = withValues(charts, l.keyFields[0], p.code.pool[:min(len(p.code.pool), 8)]...)
	}
	found := []*field{
		{name: "name", shape: shape{text, pick(p.dice, 1, 12), 0}},
		{name: "rate", shape: shape{number, 9, p.IntN(5)}, signed: true},
		{name: "opened", shape: shape{kind: date}},
		{name: "parent", shape: own.shape, signed: own.signed, pool: own.pool},
	}
	for l.file == nil || l.file.format != "csv" { // in which a root's parent can be empty
		for _, f := range slices.Concat(l.keyFields, found) {
			f.files = nil
		}
		l.file = newFile(p.dice, l.name+"_table", slices.Concat(l.keyFields, found), false)
	}
	l.file.isTree = true
	for _, chart := range charts {
		rows, reach := withValues([]map[string]value{chart}, own, own.pool...), pick(p.dice, 2, 5, 1000)
		shuffle(p.dice, rows)
		var records []*record
		for _, row := range rows {
			for _, f := range found {
				row[f.name] = l.file.draw(f)
			}
			if p.chance(15) {
				l.tree.spare = append(l.tree.spare, row)
				continue
			}
			var parent *record
			row["parent"] = emptyValue
			if len(records) > 0 && p.chance(85) {
				parent = records[len(records)-1-p.IntN(min(reach, len(records)))]
				row["parent"] = parent.cells[own.name].value
			}
			r := l.file.newRecord(row, 0)
			records, l.tree.parents[r], l.byKey[keyOf(l.keysIn(row))] = append(records, r), parent, []*record{r}
		}
		l.findable = append(l.findable, records...)
	}
	shuffle(p.dice, l.findable)
	part := l.file.addPartition()
	for _, r := range l.findable {
		part.add(r)
	}
	l.numberNodes()
	depth := &expr{text: "DEPTH(" + l.name + ")", shape: shape{number, 4, 0}, lookups: []join{{lookup: l}}, eval: func(v *visit) value {
		if r := v.join(join{lookup: l}); r != nil {
			return integer(l.tree.nodes[r].depth)
		}
		return value{state: missing}
	}}
	s.leaves = append(s.leaves, depth, depth)
	return l
}

func (l *lookup) keysIn(row map[string]value) (keys []value) {
	for _, f := range l.keyFields {
		keys = append(keys, row[f.name])
	}
	return keys
}

// numberNodes gives each record its place: after its parent, and after all that lies under its earlier siblings.
func (l *lookup) numberNodes() {
	children := map[*record][]*record{}
	for _, r := range l.findable {
		children[l.tree.parents[r]] = append(children[l.tree.parents[r]], r)
	}
	var number func(parent *record, depth int)
	number = func(parent *record, depth int) {
		for _, r := range children[parent] {
			l.tree.nodes[r] = node{len(l.tree.nodes) + 1, depth}
			number(r, depth+1)
		}
	}
	number(nil, 1)
}

// breakTree adds a record that is its own parent, or whose parent is missing, and returns it. It returns nil if no keys are to spare.
func (l *lookup) breakTree(d dice) *record {
	own := l.keyFields[len(l.keys)-1].name
	if len(l.tree.spare) == 0 {
		return nil
	}
	row, other := maps.Clone(l.tree.spare[0]), pick(d, l.tree.spare...)
	row["parent"] = other[own]
	if keys := l.keysIn(row); l.byKey[keyOf(append(keys[:len(keys)-1], other[own]))] != nil {
		return nil
	}
	return l.file.repeat(l.file.newRecord(row, 0))
}

// sortByTree adds the key with sort: tree, and perhaps one before it and one after.
func (v *view) sortByTree(s *scope) {
	l := v.fanOut.lookup
	plain := func(chance int) {
		if e := s.outer.leaf(s.anyKind()); len(e.lookups) == 0 && s.chance(chance) {
			v.add(&column{formula: plainFormula(e), sort: "asc"})
		}
	}
	plain(30)
	label := v.add(&column{formula: plainFormula(l.field(len(l.keys), nil)), sort: "tree"})
	label.fallback = new(textValue("?"))
	plain(40)
}

// inTree returns a row's value of a column, with the row's node if the view is sorted by that.
func (c *column) inTree(v *visit, x value) value {
	if c.sort == "tree" {
		x.node = cmp.Or(v.fanned.tree.nodes[v.fannedRecord], unfoundNode)
	}
	return x
}

// counted returns the rows that count in a total line over some keys: only the roots, unless the line is that of one node.
func (f *finished) counted(rows [][]value, keys []*column) [][]value {
	at := slices.IndexFunc(f.columns, func(c *column) bool { return c.sort == "tree" })
	if at < 0 || slices.Contains(keys, f.columns[at]) {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row []value) bool { return row[at].depth > 1 })
}

// reusesAreOpen reports whether the manual leaves open how many joins a view reuses:
// beside a view with each, one that reuses a join may also count the joins that its key needs.
func (p *pass) reusesAreOpen() bool {
	isChained := func(l *lookup) bool { return len(l.keys) > 0 && l.keys[0].lookups != nil }
	return slices.ContainsFunc(p.lookups, isChained) && slices.ContainsFunc(p.views, func(v *view) bool { return v.each != "" })
}
