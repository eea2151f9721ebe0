package workbench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
	"github.com/onepass/onepass/views/workbench/export"
)

// planEventFiles makes one file of the physical files that the same sources read,
// so that each is read once even where logical files overlap.
func (r *reader) planEventFiles(selected []*export.View) {
	var sources []*export.Source
	// readers lists the numbers of the sources that read each physical file, as bytes so that lists can be compared.
	readers := map[*export.PhysicalFile][]byte{}
	for _, view := range selected {
		for _, source := range view.Sources {
			if !r.usable(source.File) {
				continue
			}
			sources = append(sources, source)
			for _, physical := range source.File.Files {
				readers[physical] = fmt.Append(readers[physical], len(sources), " ")
			}
		}
	}
	slices.SortStableFunc(sources, func(a, b *export.Source) int { return cmp.Compare(a.File.ID, b.File.ID) })
	type group struct {
		readers string
		merged  bool
	}
	files := map[group]*views.File{}
	for _, source := range sources {
		for _, physical := range source.File.Files {
			switch {
			case r.eventFiles[physical] != nil:
			case physical.Pipe && (physical.Writers != nil || !r.bound(physical.InputDD)):
				r.pipe(physical)
			default:
				g := group{string(readers[physical]), Merged(physical)}
				if files[g] == nil {
					files[g] = r.newFile(source.File, source.Record)
					files[g].Limit = r.settings.SourceRecordLimit
				}
				r.addEventFile(files[g], physical, source.Record)
			}
		}
		r.checkHasWriter(source)
	}
}

// addEventFile makes a physical file part of a file on disk.
func (r *reader) addEventFile(file *views.File, physical *export.PhysicalFile, record *export.Record) {
	r.eventFiles[physical] = file
	if Merged(physical) {
		r.addMerge(file, physical, record)
	} else {
		file.Partitions = append(file.Partitions, r.partitions(physical, record, r.settings.Bindings)...)
	}
}

// usable reports the errors of a logical file and its physical files. It returns true if there are none.
func (r *reader) usable(file *export.LogicalFile) bool {
	usable := r.checkValid(&file.Entity)
	for _, physical := range file.Files {
		usable = r.checkValid(&physical.Entity) && usable
	}
	if usable && len(file.Files) == 0 {
		r.refuse(file.At, "", "logical file %s has no physical file", file.Name)
		return false
	}
	return usable
}

// newFile adds a file on disk, as yet without partitions. Its fields are for dump.
func (r *reader) newFile(logical *export.LogicalFile, record *export.Record) *views.File {
	file := &views.File{Name: logical.Name}
	for _, f := range record.Fields {
		if f.Faults != nil {
			continue
		}
		field := &views.Field{Name: f.Name, Format: f.Format, Offset: f.Offset, Value: views.Slice(anyRecord(), f.Offset, f.Format.Length, nil)}
		if field.Format.Charset = r.page; f.Format.Validate() == nil {
			field.Value = views.Decode(field.Value, field.Format, value.ByEBCDIC)
		}
		file.Fields = append(file.Fields, field)
	}
	r.pass.Files = append(r.pass.Files, file)
	return file
}

// filesOf returns the files that a source reads, each once.
func (r *reader) filesOf(source *export.Source) (files []*views.File) {
	for _, physical := range source.File.Files {
		if file := r.eventFiles[physical]; file != nil && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// anyRecord is the bytes of a record of any length.
func anyRecord() *views.Expr { return views.Input(0, zos.Bytes(0)) }

// recordOf is the bytes of a record on disk, with a width if all have one length.
func recordOf(file *views.File) *views.Expr {
	length := 0
	for _, p := range file.Partitions {
		if p.Path == "" {
			continue
		}
		if file.Merge != nil || p.Framing.Kind != records.Fixed || length != 0 && length != p.Framing.Length {
			return anyRecord()
		}
		length = p.Framing.Length
	}
	return views.Input(0, zos.Bytes(length))
}

// bound reports whether --dd names a DD.
func (r *reader) bound(dd string) bool { return views.BindingsOf(r.settings.Bindings, dd) != nil }

// checkConcatenations refuses a NAME+=PATH that adds to nothing. Other bindings that no view
// uses are passed over, as a job's DDs are, but this one can only be a slip that would lose a file.
func (r *reader) checkConcatenations() {
	known := slices.Sorted(maps.Keys(r.inputs))
	for _, logical := range r.export.LogicalFiles {
		for _, physical := range logical.Files {
			known = append(known, physical.InputDD)
		}
	}
	for i, b := range r.settings.Bindings {
		isInput := slices.ContainsFunc(known, func(dd string) bool { return strings.EqualFold(dd, b.Name) })
		if b.Concatenate != nil && *b.Concatenate && !isInput && views.BindingsOf(r.settings.Bindings[:i], b.Name) == nil {
			r.refuse(views.Position{}, views.DidYouMean(b.Name, known), "%s+= adds a file to a DD that the export does not read", b.Name)
		}
	}
}

// partitions returns the files on disk that stand for a physical file.
func (r *reader) partitions(physical *export.PhysicalFile, record *export.Record, bindings []views.Binding) []records.Partition {
	dd := physical.InputDD
	r.inputs[dd] = true
	inputs, err := views.BindInputs(r.withReadExit(physical, views.BindingsOf(bindings, dd)), false)
	if err != nil {
		r.refuse(views.Position{}, "", "%v", err)
	}
	var partitions []records.Partition
	for _, input := range inputs {
		partitions = append(partitions, records.Partition{
			Name: dd, Path: input.Path, Framing: r.inputFraming(input.Binding, record), Options: input.Framing,
			Concatenation: input.Concatenation, Undecided: input.Concatenation == 0 && input.Concatenate == nil && input.Path != "",
		})
	}
	if partitions != nil {
		return partitions
	}
	hint := fmt.Sprintf("add --dd %s=PATH,recfm=VB or ,recfm=FB,lrecl=N, as the data set has it on z/OS", dd)
	switch {
	case readModule(physical) != "":
		r.need("exit "+readModule(physical), physical.At, fmt.Sprintf("give --exit %s=COMMAND, or save the exit's records and %s", readModule(physical), hint),
			"physical file %s is read by the exit %s", physical.Name, readModule(physical))
	case physical.Access != "":
		r.need(physical.Access+" unload", physical.At, "give --exit "+dd+"=COMMAND, or unload it to a sequential file and "+hint,
			"physical file %s has the access method %s, so DD %s needs its records", physical.Name, physical.Access, dd)
	case r.settings.Unbound:
	case physical.DataSet != "":
		r.refuse(physical.At, hint, "nothing is bound to DD %s, for physical file %s (data set %s)", dd, physical.Name, physical.DataSet)
	default:
		r.refuse(physical.At, hint, "nothing is bound to DD %s, for physical file %s", dd, physical.Name)
	}
	return []records.Partition{{Name: dd, Framing: records.Framing{Charset: r.page, Length: max(record.Length(), 1)}}}
}

func (r *reader) inputFraming(b views.Binding, record *export.Record) records.Framing {
	r.notePage(b)
	framing, faults := passfile.BoundFraming(b)
	r.diagnostics = append(r.diagnostics, faults...)
	framing.Charset, framing.Layout, framing.Bound, framing.Exported = r.page, layoutOf(record), true, true
	switch {
	case b.Path == "":
		framing.Kind, framing.Length = records.Variable, 0
	case framing.Kind == records.Fixed && framing.Length == 0 && faults == nil:
		r.refuse(views.Position{}, "add ,recfm=VB or ,recfm=FB,lrecl=N, as the data set has it on z/OS: its records may be longer than their fields",
			"--dd %s: an export does not say how long an input's records are", b.Name)
	}
	return framing
}

// notePage notes the code page that an input is said to be in. Text is compared and sorted as bytes, so a pass has only one.
func (r *reader) notePage(b views.Binding) {
	switch {
	case b.Charset == nil:
	case !b.Charset.EBCDIC():
		r.refuse(views.Position{}, "transfer the data set in binary; or use gvbmr95 import, whose pass file can read any encoding",
			"--dd %s: an export reads its files as they are on z/OS, in EBCDIC, and not in %s", b.Name, b.Charset.Name())
	case r.pageBinding.Charset == nil:
		r.pageBinding = b
	case *r.pageBinding.Charset != *b.Charset:
		r.refuse(views.Position{}, "transfer them all in one page; or use gvbmr95 import, whose pass file can mix encodings",
			"--dd %s is in %s and --dd %s in %s, but an export compares and sorts text as bytes", r.pageBinding.Name, *r.pageBinding.Charset, b.Name, *b.Charset)
	}
}

// layoutOf describes a record's fields for the checks of framing. A field counts as steady, the same in every record, unless
// it shares bytes with another number. Fields that share bytes belong to different record types.
func layoutOf(record *export.Record) (layout records.Layout) {
	numbers := slices.DeleteFunc(slices.Clone(record.Fields), func(f *export.Field) bool { return f.Format.Usage == value.Text })
	reach := 0
	for i, f := range numbers {
		end := f.Offset + f.Format.Length
		format := f.Format
		format.Date = ""
		layout.Add(f.Offset, format, f.Faults == nil && reach <= f.Offset && (i+1 == len(numbers) || end <= numbers[i+1].Offset))
		reach = max(reach, end)
	}
	layout.Length = record.Length()
	return layout
}

func (r *reader) checkRecordLength(b views.Binding) {
	if b.RecordLength > records.MaxLength {
		r.refuse(views.Position{}, "", "--dd %s: lrecl can be at most %d", b.Name, records.MaxLength)
	}
}
