package export

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/views"
)

// linker turns rows into entities, each kind after those that it refers to.
type linker struct {
	tables   tables
	warnings views.Diagnostics
	// families holds, by table, the rows that belong to each parent.
	families map[string]map[int][]*row

	exits         map[int]*Exit
	physicalFiles map[int]*PhysicalFile
	logicalFiles  map[int]*LogicalFile
	// outputs and inputs are by the IDs of LF-PF and LR-LF associations.
	outputs        map[int]*PhysicalFile
	inputs         map[int]*input
	records        map[int]*Record
	fields         map[int]*Field
	lookups        map[int]*Lookup
	controlRecords map[int]*Entity
}

// input is an LR-LF association.
type input struct {
	record *Record
	file   *LogicalFile
}

// Read reads exports as one, in which a later entity replaces an earlier one of
// the same ID. Its error is views.Diagnostics, about documents that are not exports.
func Read(documents []views.Document) (*Export, error) {
	l := &linker{tables: tables{}, families: map[string]map[int][]*row{}, fields: map[int]*Field{}}
	var faults views.Diagnostics
	for i, document := range documents {
		if fault := l.tables.scan(document, i); fault != nil {
			faults = append(faults, *fault)
		}
	}
	if faults != nil {
		return nil, faults
	}
	l.exits = link(l, "Exit", "EXITID", l.exit)
	l.physicalFiles = link(l, "PhysicalFile", "PHYFILEID", l.physicalFile)
	l.logicalFiles = link(l, "LogicalFile", "LOGFILEID", func(r *row) *LogicalFile { return &LogicalFile{Entity: r.entity("LOGFILEID")} })
	l.linkPartitions()
	l.records = link(l, "LogicalRecord", "LOGRECID", l.record)
	l.inputs = link(l, "LR-LF-Association", "LRLFASSOCID", l.input)
	l.lookups = link(l, "Lookup", "LOOKUPID", l.lookup)
	l.controlRecords = link(l, "ControlRecord", "CONTROLRECID", func(r *row) *Entity { return new(r.entity("CONTROLRECID")) })
	all := byID(link(l, "View", "VIEWID", l.view))
	x := &Export{Views: all, Lookups: byID(l.lookups), LogicalFiles: byID(l.logicalFiles), Exits: byID(l.exits), Warnings: l.warnings}
	x.linkWrites()
	return x, nil
}

func byID[T any](entities map[int]*T) []*T {
	var list []*T
	for _, id := range slices.Sorted(maps.Keys(entities)) {
		list = append(list, entities[id])
	}
	return list
}

// link builds an entity from the latest row of each ID.
func link[T any](l *linker, table, id string, build func(*row) *T) map[int]*T {
	latest := map[int]*row{}
	for _, r := range l.tables[table] {
		if old := latest[r.id(id)]; old != nil && !strings.EqualFold(old.code("NAME"), r.code("NAME")) {
			l.warnings = append(l.warnings, views.Diagnostic{
				At: r.at, Warning: true, Hint: "run the exports of different environments apart",
				Message: fmt.Sprintf("%s %s replaces %s of %s, which has the same ID", table, r.code("NAME"), old.code("NAME"), old.at.File),
			})
		}
		latest[r.id(id)] = r
	}
	entities := make(map[int]*T, len(latest))
	for id, r := range latest {
		entities[id] = build(r)
	}
	return entities
}

// children returns a parent's rows in a table, in order of a sequence number. Only
// those of the latest document count, so that a column that was deleted stays so.
func (l *linker) children(parent *row, table, id, sequence string) []*row {
	if l.families[table] == nil {
		family := map[int][]*row{}
		for _, r := range l.tables[table] {
			family[r.id(id)] = append(family[r.id(id)], r)
		}
		l.families[table] = family
	}
	rows := slices.Clone(l.families[table][parent.id(id)])
	rows = slices.DeleteFunc(rows, func(r *row) bool { return r.document != parent.document })
	slices.SortStableFunc(rows, bySequence(sequence))
	return rows
}

func bySequence(name string) func(a, b *row) int {
	return func(a, b *row) int { return cmp.Compare(a.id(name), b.id(name)) }
}

func (l *linker) exit(r *row) *Exit {
	return &Exit{Entity: r.entity("EXITID"), Module: r.code("MODULEID"), Optimisable: r.flag("OPTIMIZEIND")}
}

// ddName is looser than JCL, but is still a plain file name on every system.
var ddName = regexp.MustCompile(`^[A-Z0-9@#$_][A-Z0-9@#$_-]{0,63}$`)

func (l *linker) physicalFile(from *row) *PhysicalFile {
	f := &PhysicalFile{Entity: from.entity("PHYFILEID"), DataSet: from.code("DSN"), ExitParameter: from.text("READEXITSTARTUP")}
	r := reading{from, &f.Entity}
	f.Token = r.code("FILETYPECD") == "TOKEN"
	f.Pipe = f.Token || r.code("FILETYPECD") == "PIPE"
	f.Exit = optional(r, "READEXITID", l.exits)
	if access := r.code("ACCESSMETHODCD"); !slices.Contains([]string{"SEQIN", "SEQEXCL", "EXCP"}, access) {
		f.Access = access
	}
	dd := func(name, prefix string) string {
		dd := cmp.Or(strings.ToUpper(r.code(name)), fmt.Sprintf("%s%07d", prefix, f.ID))
		if !ddName.MatchString(dd) {
			r.refuse(name, "a DD name has letters, digits, @, # and $", "%s is %q", name, r.code(name))
		}
		return dd
	}
	f.InputDD, f.OutputDD = dd("DDNAMEINPUT", "I"), dd("DDNAMEOUTPUT", "O")
	return f
}

// linkPartitions gives each logical file its physical files, in order.
func (l *linker) linkPartitions() {
	l.outputs = map[int]*PhysicalFile{}
	associations := byID(link(l, "LF-PF-Association", "LFPFASSOCID", func(r *row) *row { return r }))
	slices.SortStableFunc(associations, bySequence("PARTSEQNBR"))
	type membership struct{ logical, physical int }
	seen := map[membership]bool{}
	for _, r := range associations {
		m := membership{r.id("LOGFILEID"), r.id("PHYFILEID")}
		l.outputs[r.id("LFPFASSOCID")] = l.physicalFiles[m.physical]
		if logical := l.logicalFiles[m.logical]; logical != nil && !seen[m] {
			if physical := required(reading{r, &logical.Entity}, "PHYFILEID", l.physicalFiles); physical != nil {
				logical.Files = append(logical.Files, physical)
				seen[m] = true
			}
		}
	}
}

func (l *linker) record(from *row) *Record {
	record := &Record{Entity: from.entity("LOGRECID"), ExitParameter: from.text("LOOKUPEXITSTARTUP"), byName: map[string]*Field{}}
	record.Exit = optional(reading{from, &record.Entity}, "LOOKUPEXITID", l.exits)
	own := map[int]*Field{}
	for _, r := range l.children(from, "LRField", "LOGRECID", "FIXEDSTARTPOS") {
		f := l.field(r, record)
		record.Fields = append(record.Fields, f)
		record.byName[strings.ToUpper(f.Name)] = f
		l.fields[f.ID], own[f.ID] = f, f
	}
	for _, index := range l.children(from, "LR-Index", "LOGRECID", "LRINDEXID") {
		r := reading{index, &record.Entity}
		record.Key = nil // of several indexes, the last counts
		record.From, record.To = optional(r, "EFFDATESTARTFLDID", own), optional(r, "EFFDATEENDFLDID", own)
		for _, part := range l.children(index, "LR-IndexField", "LRINDEXID", "FLDSEQNBR") {
			record.Key = append(record.Key, required(reading{part, &record.Entity}, "LRFIELDID", own))
		}
	}
	return record
}

func (l *linker) field(from *row, record *Record) *Field {
	f := &Field{Entity: from.entity("LRFIELDID"), Record: record}
	r := reading{from, &f.Entity}
	f.Offset = r.number("FIXEDSTARTPOS", 1, MaxLength) - 1
	if attributes := l.children(from, "LR-Field-Attribute", "LRFIELDID", "LRFIELDID"); len(attributes) > 0 {
		f.Format = reading{attributes[0], &f.Entity}.format(fieldCells)
	} else {
		r.refuse("LRFIELDID", "", "it has no LR-Field-Attribute")
	}
	return f
}

func (l *linker) input(r *row) *input {
	in := &input{l.records[r.id("LOGRECID")], l.logicalFiles[r.id("LOGFILEID")]}
	if in.record == nil || in.file == nil {
		return nil
	}
	return in
}

func (l *linker) lookup(from *row) *Lookup {
	lookup := &Lookup{Entity: from.entity("LOOKUPID")}
	for i, stepRow := range l.children(from, "Lookup-Step", "LOOKUPID", "STEPSEQNBR") {
		r := reading{stepRow, &lookup.Entity}
		if i == 0 {
			lookup.Source = required(r, "SRCLRID", l.records)
		}
		step := &Step{At: r.at}
		if target := required(r, "LRLFASSOCID", l.inputs); target != nil {
			step.Record, step.File = target.record, target.file
		}
		for _, part := range l.children(stepRow, "Lookup-Source-Key", "LOOKUPSTEPID", "KEYSEQNBR") {
			step.Key = append(step.Key, l.keyPart(reading{part, &lookup.Entity}, lookup))
		}
		if step.Key == nil {
			r.refuse("LOOKUPSTEPID", "", "step %d has no key", i+1)
		}
		lookup.Steps = append(lookup.Steps, step)
	}
	if lookup.Steps == nil {
		reading{from, &lookup.Entity}.refuse("LOOKUPID", "", "it has no steps")
	}
	return lookup
}

// keyPart reads a part of the key of the step that comes after those that the lookup has so far.
func (l *linker) keyPart(r reading, lookup *Lookup) KeyPart {
	part := KeyPart{At: r.at, Format: r.format(keyPartCells), Field: optional(r, "LRFIELDID", l.fields), Step: EventRecord}
	part.Format.Justify = oneOf(r, "JUSTIFYCD", justifications)
	switch {
	case part.Field == nil:
		part.Symbol = strings.TrimPrefix(r.code("SYMBOLICNAME"), "$")
		part.Value = r.text("VALUE")
	case part.Field.Record != lookup.Source:
		for i, step := range lookup.Steps {
			if step.Record == part.Field.Record {
				part.Step = i
			}
		}
		if part.Step == EventRecord {
			r.refuse("LRFIELDID", "", "field %s is neither in the lookup's source nor in the target of an earlier step", part.Field.Name)
		}
	}
	return part
}
