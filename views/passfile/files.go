package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/records/parquet"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// file is a source of records: a declared file, or the rows of a view.
type file struct {
	*reader
	name text
	spec *fileSpec
	// events and reference are the file as views and as lookups read it. They
	// are one, unless --ref-dd or a record limit sets them apart.
	events, reference *views.File
	// feeder is the view whose rows the file is, if any.
	feeder *view

	framing records.Framing
	// encoded is set if the pass file or a binding states the encoding.
	encoded bool
	// overridden is set if the spec has a binding's framing in place of its own.
	overridden bool
	// record is the bytes of a record; nil in a CSV or a view's rows.
	record *views.Expr
	layout
	// scope is where expressions on the whole record are lowered.
	scope *scope
	// entries has one entry of each table, for trying unused lookups in.
	entries lazy[[]*field]
	// broken is set if the layout is in doubt, so that unknown names say nothing new.
	broken bool
	// read is set if a view has the file as a source.
	read bool
	// hasExit is set if a read exit writes the file.
	hasExit bool
}

// declare settles the file's framing, partitions and fields, but lowers no expression.
func (f *file) declare() {
	f.scope = f.newScope(nil)
	eventBindings := f.bindings(f.settings.Bindings)
	referenceBindings := f.bindings(f.settings.ReferenceBindings)
	f.checkReplacing(eventBindings)
	f.checkReplacing(referenceBindings)
	f.takeFraming(slices.Concat(f.inputs(eventBindings), f.inputs(referenceBindings)))
	f.frame(slices.Concat(eventBindings, referenceBindings))
	eventBindings = f.bindReadExit(eventBindings)

	var columns []parquet.Column
	if f.framing.Container == records.Parquet && !f.hasExit {
		columns = f.describeParquet(slices.Concat(eventBindings, referenceBindings))
	}
	root := f.declareLayout()
	if root == nil {
		root, f.broken = &copybook.Item{}, true
	}
	f.frameRecords(root)
	eventBindings = f.supply(root, eventBindings, referenceBindings)
	f.partition(f.inputs(eventBindings), f.inputs(referenceBindings), root.Format.Length)
	if f.framing.Kind != records.CSV {
		f.record = views.Input(0, value.Type{Kind: value.KindBytes, Charset: f.framing.Charset, Width: f.width()})
	}

	f.spread(root)
	for i, entry := range f.spec.Derived {
		f.declareDerived(entry.Name, &f.spec.Derived[i].Spec)
	}
	f.annotate()
	f.typeInputs(columns)
}

// bindings returns those that name the file.
func (f *file) bindings(all []views.Binding) []views.Binding {
	return slices.DeleteFunc(slices.Clone(all), func(b views.Binding) bool { return f.files.get(b.Name) != f })
}

// checkReplacing refuses bindings that seem to add to the file's own paths.
func (f *file) checkReplacing(bindings []views.Binding) {
	if len(bindings) == 0 || len(f.spec.Paths) == 0 {
		return
	}
	if err := bindings[0].CheckReplacing("the pass file"); err != nil {
		f.errorf(views.Position{}, "%v", err)
	}
}

// inputs groups those bindings into concatenations.
func (f *file) inputs(bindings []views.Binding) []views.BoundInput {
	inputs, err := views.BindInputs(bindings, f.spec.Concatenate.value)
	if err != nil {
		f.errorf(views.Position{}, "%v", err)
	}
	return inputs
}

// partition says where the events and the reference records come from. The fields end at layoutLength.
func (f *file) partition(eventBindings, referenceBindings []views.BoundInput, layoutLength int) {
	f.events = &views.File{Name: f.name.value, Partitions: f.declaredPartitions(), Limit: f.settings.SourceRecordLimit}
	if len(eventBindings) > 0 {
		f.leaveUnread(f.events)
		f.events.Partitions = f.boundPartitions(eventBindings, layoutLength)
	}
	switch {
	case len(referenceBindings) > 0:
		f.reference = &views.File{Name: f.name.value, Partitions: f.boundPartitions(referenceBindings, layoutLength)}
	case f.events.Limit > 0:
		f.reference = &views.File{Name: f.name.value, Partitions: f.events.Partitions}
	default:
		f.reference = f.events
	}
	f.events.RefuseCopies = f.spec.Copies.value != "allow"
	f.reference.RefuseCopies = f.events.RefuseCopies
}

// leaveUnread notes paths that this run does not read, so that it still writes over none of them.
func (r *reader) leaveUnread(file *views.File) {
	for _, partition := range file.Partitions {
		r.pass.Unread = append(r.pass.Unread, partition.Path)
	}
}

func (f *file) declaredPartitions() (partitions []records.Partition) {
	for _, path := range f.spec.Paths {
		if path.value == "" && !path.bad && len(f.bindings(f.settings.Bindings)) == 0 {
			f.errorf(path.at, "a path cannot be empty")
		}
		path.value = f.interpolate(path)
		partitions = append(partitions, records.Partition{Name: f.name.value, Path: path.path(), Framing: f.framing})
	}
	if !f.spec.Concatenate.value {
		slices.SortStableFunc(partitions, func(a, b records.Partition) int { return cmp.Compare(a.Path, b.Path) })
		return partitions
	}
	for i := range partitions {
		partitions[i].Concatenation = 1
	}
	return partitions
}

func (f *file) boundPartitions(bindings []views.BoundInput, layoutLength int) (partitions []records.Partition) {
	for _, b := range bindings {
		partitions = append(partitions, records.Partition{Name: f.name.value, Path: b.Path, Framing: f.boundFraming(b.Binding, layoutLength), Options: b.Framing, Concatenation: b.Concatenation})
	}
	return partitions
}

// width is the length that every record has, or 0 if they may differ.
func (f *file) width() int {
	partitions := slices.Concat(f.events.Partitions, f.reference.Partitions)
	if len(partitions) == 0 {
		return f.framing.Length
	}
	width := partitions[0].Framing.Length
	if slices.ContainsFunc(partitions, func(p records.Partition) bool { return p.Framing.Length != width }) {
		return 0
	}
	return width
}

// lower lowers every field, so that its errors show whether or not a view reads it.
func (f *file) lower() {
	for _, field := range f.listed {
		if x := f.valueOf(field); x != nil {
			f.events.Fields = append(f.events.Fields, &views.Field{Name: field.label(), Format: field.format, Offset: field.offset, Derived: field.derived != nil, Value: x})
		}
	}
	f.reference.Fields = f.events.Fields
	for _, entry := range f.spec.When {
		if it := f.item(entry.Name); it != nil {
			f.claim(f.presence(it.fields[0]))
		}
	}
	f.effectiveDates()
	f.lowerLength()
}

// checkInputBindings refuses a binding that would change nothing, whichever views were to run.
func (r *reader) checkInputBindings() {
	searched := map[*file]bool{}
	for _, l := range r.lookups.all {
		searched[l.file()] = searched[l.file()] || l.tried && !l.hasExit()
	}
	r.checkReadExits(searched)
	r.checkSupplied(searched)
	for _, b := range r.settings.ReferenceBindings {
		switch f := r.files.get(b.Name); {
		case f == nil:
			r.errorf(views.Position{}, "--ref-dd %s: the pass has no such file", b.Name).Hint = r.files.suggest(b.Name)
		case b.Framing != "" && f.read && len(f.bindings(r.settings.Bindings)) == 0:
			r.errorf(views.Position{}, "--ref-dd %s: %s holds for the whole file, which views read too", b.Name, b.Framing).Hint = "give it to --dd as well, or declare a second file for the lookup"
		case searched[f] || r.diagnostics.Failed():
		case f.read:
			r.errorf(views.Position{}, "--ref-dd %s: no lookup reads that file, so the run would not use this path", b.Name).Hint = "write --dd " + b.Name + "=" + b.Path
		default:
			r.errorf(views.Position{}, "--ref-dd %s: no lookup reads that file, so the run would not use this path", b.Name).Hint = "name the file that is meant, or leave the flag out"
		}
	}
	for _, b := range r.settings.Bindings {
		// Without paths, as under dump, a binding may be there only to say how the file is framed.
		if f := r.files.get(b.Name); f != nil && !f.read && !r.settings.Unbound && !r.diagnostics.Failed() {
			if !searched[f] {
				r.errorf(views.Position{}, "--dd %s: no view or lookup reads that file, so the run would not use this path", b.Name).Hint = "name the file that is meant, or leave the flag out"
			} else if len(f.bindings(r.settings.ReferenceBindings)) > 0 {
				r.errorf(views.Position{}, "--dd %s: only lookups read that file, and --ref-dd gives them another path", b.Name).Hint = "keep one of the two flags"
			}
		}
	}
}
