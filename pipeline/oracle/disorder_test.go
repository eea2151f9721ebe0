package oracle

import "slices"

// breakLookup may give a lookup a fault that stops the run: a key that two
// records have, or for a merge, a reference or event record out of order.
// It is called once the events are made, and only breaks a lookup that they have used.
func (p *pass) breakLookup() {
	if len(p.lookups) == 0 || len(p.rejects) > 0 {
		return
	}
	l := pick(p.dice, p.lookups...)
	if p.found[l.name] == 0 {
		return
	}
	switch {
	case l.tree != nil && p.chance(20):
		p.fatal = l.breakTree(p.dice)
	case l.isMerged && len(p.files) == 1 && p.chance(30):
		p.disorder(p.files[0], p.sortedOn, p.files[0].partitions[len(p.files[0].partitions)-1].records)
	case l.isMerged && p.chance(40):
		p.disorder(l.file, l.keyFields[0], l.findable)
	case !l.isMerged && l.duplicates == "" && p.chance(12):
		p.fatal = l.file.repeat(pick(p.dice, l.findable...))
	}
}

// disorder ends a file with the first of some sorted records, if its key is not the last's.
func (p *pass) disorder(f *file, key *field, records []*record) {
	records = slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return r.cells[key.name].state != present })
	if len(records) > 0 && p.compare(key.kind, records[0].cells[key.name].value, records[len(records)-1].cells[key.name].value) < 0 {
		p.fatal = f.repeat(records[0])
	}
}

// repeat ends the file with a copy of a record.
func (f *file) repeat(r *record) *record {
	return f.partitions[len(f.partitions)-1].add(new(*r))
}
