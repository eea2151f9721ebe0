package passfile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// file is a source of records: a declared file, or the pipe from a view.
type file struct {
	*reader
	name text
	spec *fileSpec
	// events and reference are the file as views and as lookups read it. They
	// are one, unless --ref-dd or a record limit sets them apart.
	events, reference *views.File
	// feeder is the view that writes a pipe.
	feeder *view

	framing records.Framing
	// record is the bytes of a record; nil in a CSV or a pipe.
	record *views.Expr
	layout
	// scope is where expressions on the whole record are lowered.
	scope *scope
	// broken is set if the layout is in doubt, so that unknown names say nothing new.
	broken bool
	// read is set if a view has the file as a source.
	read bool
}

var framingKinds = map[string]records.Kind{"fixed": records.Fixed, "variable": records.Variable, "lines": records.Lines, "csv": records.CSV}

// declare settles the file's framing, partitions and fields, but lowers no expression.
func (f *file) declare() {
	spec := f.spec
	f.scope = f.newScope(nil)
	eventBindings, referenceBindings := f.bindings(f.settings.Bindings), f.bindings(f.settings.ReferenceBindings)
	f.frame(slices.Concat(eventBindings, referenceBindings))

	root := f.declareLayout()
	f.broken = f.broken || root == nil
	if root == nil {
		root = &copybook.Item{}
	}
	f.frameRecords(root)

	f.events = &views.File{Name: f.name.value, Partitions: f.partitions(eventBindings, root)}
	f.reference = f.events
	if len(referenceBindings) > 0 || f.settings.SourceRecordLimit > 0 {
		f.reference = &views.File{Name: f.name.value, Partitions: f.events.Partitions}
		f.events.Limit = f.settings.SourceRecordLimit
	}
	if len(referenceBindings) > 0 {
		f.reference.Partitions = f.partitions(referenceBindings, root)
	}
	if f.framing.Kind != records.CSV {
		f.record = views.Input(0, value.Type{Kind: value.KindBytes, Charset: f.framing.Charset, Width: f.width()})
	}
	f.spread(root)
	for i := range spec.Derived {
		f.declareDerived(spec.Derived[i].Name, &spec.Derived[i].Spec)
	}
	f.annotate()
}

func (f *file) bindings(all []views.Binding) []views.Binding {
	return slices.DeleteFunc(slices.Clone(all), func(b views.Binding) bool { return f.files.get(b.Name) != f })
}

// frame settles what the layout depends on: the kind of framing and the charset.
func (f *file) frame(bindings []views.Binding) {
	spec := f.spec
	f.broken = spec.Format.bad
	f.framing = records.Framing{
		Kind: framingKinds[spec.Format.value], Charset: f.charset(spec.Encoding),
		HeaderBytes: int64(spec.HeaderBytes.value), TrailerBytes: int64(spec.TrailerBytes.value),
		Delimiter: f.mark(spec.Delimiter, "delimiter"),
	}
	if !spec.Format.given() && slices.ContainsFunc(spec.Paths, func(p text) bool { return formatOfPath(p.value) == views.CSV }) {
		f.framing.Kind = records.CSV
	}
	var bound *value.Charset
	for _, b := range bindings {
		if b.Charset != nil && bound != nil && *b.Charset != *bound {
			f.errorf(f.name.at, "--dd gives file %s two encodings", f.name.value)
		}
		bound = cmp.Or(bound, b.Charset)
	}
	if bound != nil {
		f.framing.Charset = *bound
	}
	if f.framing.Kind != records.Fixed {
		f.misplaced(spec.RecordLength.place, "record_length", "format: fixed")
	}
	if f.framing.Kind != records.Variable {
		f.misplaced(spec.RDW.mapping, "rdw", "format: variable")
		f.misplaced(spec.BDW.mapping, "bdw", "format: variable")
	}
	if f.framing.Kind != records.CSV {
		f.misplaced(spec.Delimiter.place, "delimiter", "format: csv")
	}
}

// frameRecords settles the rest of the framing, from the layout.
func (f *file) frameRecords(root *copybook.Item) {
	spec := f.spec
	switch f.framing.Kind {
	case records.Fixed:
		f.framing.Length = cmp.Or(spec.RecordLength.value, root.Format.Length)
		if f.framing.Length < root.Format.Length && !spec.RecordLength.bad {
			f.errorf(spec.RecordLength.at, "record_length is %d, but the fields end at byte %d", f.framing.Length, root.Format.Length)
		}
	case records.Variable:
		f.framing.RDW = spec.RDW.word()
		if spec.BDW.given() && !spec.BDW.absent() {
			f.framing.BDW = new(spec.BDW.word())
		}
		if !spec.RDW.absent() {
			return
		}
		var err error
		f.framing.Kind = records.Measured
		if f.framing.Measure, err = root.Measure(); err != nil {
			f.errorf(spec.RDW.at, "rdw: none needs a layout that gives each record's length, but %v", err)
		}
	}
}

func (s lengthWordSpec) absent() bool { return s.Present.value == "none" || s.Present.value == "false" }

func (s lengthWordSpec) word() records.LengthWord {
	return records.LengthWord{LittleEndian: s.ByteOrder.value == "little", ExcludesItself: !s.CountsItself.or(true)}
}

// partitions returns those that are bound, or else those that are declared.
func (f *file) partitions(bindings []views.Binding, root *copybook.Item) []records.Partition {
	var partitions []records.Partition
	for _, b := range bindings {
		framing := f.framing
		switch {
		case b.RecordFormat == "" && b.RecordLength == 0:
		case framing.Kind == records.CSV:
			f.errorf(f.name.at, "--dd %s: a CSV has no recfm or lrecl", b.Name)
		case strings.HasPrefix(b.RecordFormat, "V"):
			framing.Kind, framing.Length, framing.BDW, framing.Measure = records.Variable, 0, nil, nil
		case b.RecordFormat != "" || framing.Kind == records.Fixed:
			framing.Kind, framing.Length = records.Fixed, cmp.Or(b.RecordLength, framing.Length, root.Format.Length)
			framing.BDW, framing.Measure = nil, nil
			if b.RecordLength > 0 && b.RecordLength < root.Format.Length {
				f.errorf(f.name.at, "--dd %s: lrecl is %d, but the fields end at byte %d", b.Name, b.RecordLength, root.Format.Length)
			}
		}
		partitions = append(partitions, records.Partition{Name: f.name.value, Path: b.Path, Framing: framing})
	}
	if len(bindings) > 0 {
		return partitions
	}
	for _, path := range f.spec.Paths {
		if path.value == "" && !path.bad {
			f.errorf(path.at, "a path cannot be empty")
		}
		path.value = f.interpolate(path)
		partitions = append(partitions, records.Partition{Name: f.name.value, Path: path.path(), Framing: f.framing})
	}
	slices.SortStableFunc(partitions, func(a, b records.Partition) int { return cmp.Compare(a.Path, b.Path) })
	return partitions
}

// path returns the text as a path from the folder of its pass file. Either slash separates folders. A URL stands as it is.
func (t text) path() string {
	if strings.Contains(t.value, "://") {
		return t.value
	}
	path := filepath.FromSlash(strings.ReplaceAll(t.value, `\`, "/"))
	if path == "-" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(t.at.File), path)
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

func (r *reader) charset(t text) value.Charset {
	if !t.given() || t.bad {
		return value.UTF8
	}
	charset, err := value.ParseCharset(t.value)
	if err != nil {
		r.errorf(t.at, "%v", err)
	}
	return charset
}

var markNames = map[string]rune{"tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "semicolon": ';', "pipe": '|'}

// mark reads a key whose value is one character. It is 0 if not given.
func (r *reader) mark(t text, key string) rune {
	if mark, named := markNames[strings.ToLower(t.value)]; named || !t.given() || t.bad {
		return mark
	}
	mark, size := utf8.DecodeRuneInString(t.value)
	if size != len(t.value) || size == 0 || strings.ContainsRune("\"\r\n\x00", mark) {
		r.errorf(t.at, "%s must be one character, other than a double quote or a line end", key).Hint = `such as ";" or tab`
		return 0
	}
	return mark
}

// lower lowers every field, so that its errors show whether or not a view reads it.
func (f *file) lower() {
	for _, field := range f.listed {
		if value := f.valueOf(field); value != nil {
			f.events.Fields = append(f.events.Fields, &views.Field{Name: field.label(), Format: field.format, Offset: field.offset, Value: value})
		}
	}
	f.reference.Fields = f.events.Fields
	for _, entry := range f.spec.When {
		if it := f.item(entry.Name); it != nil {
			f.presence(it.fields[0])
		}
	}
	f.effectiveDates()
}
