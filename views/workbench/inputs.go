package workbench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
)

// planEventFiles makes one file of the physical files that the same sources read,
// so that each is read once even where logical files overlap.
func (r *reader) planEventFiles(selected []*export.View) {
	var sources []*export.Source
	readers := map[*export.PhysicalFile]string{}
	for _, view := range selected {
		for _, source := range view.Sources {
			if !r.usable(source.File) {
				continue
			}
			sources = append(sources, source)
			for _, physical := range source.File.Files {
				readers[physical] += fmt.Sprint(len(sources), " ")
			}
		}
	}
	slices.SortStableFunc(sources, func(a, b *export.Source) int { return cmp.Compare(a.File.ID, b.File.ID) })
	groups := map[string]*views.File{}
	for _, source := range sources {
		for _, physical := range source.File.Files {
			switch group := fmt.Sprint(readers[physical], merged(physical)); {
			case r.eventFiles[physical] != nil:
			case physical.Pipe && (r.writersOf(physical) != nil || bindingsOf(r.settings.Bindings, physical.InputDD) == nil):
				r.pipe(physical)
			default:
				if groups[group] == nil {
					groups[group] = r.newFile(source.File, source.Record)
					groups[group].Limit = r.settings.SourceRecordLimit
				}
				file := groups[group]
				if merged(physical) {
					r.addMerge(file, physical, source.Record)
				} else {
					file.Partitions = append(file.Partitions, r.partitions(physical, source.Record, r.settings.Bindings)...)
				}
				r.eventFiles[physical] = file
			}
		}
		r.checkFed(source)
	}
}

// usable reports the faults of a logical file and its physical files, and whether there are none.
func (r *reader) usable(file *export.LogicalFile) bool {
	usable := r.sound(&file.Entity)
	for _, physical := range file.Files {
		usable = r.sound(&physical.Entity) && usable
	}
	if usable && len(file.Files) == 0 {
		r.refuse(file.At, "", "logical file %s has no physical file", file.Name)
		return false
	}
	return usable
}

// checkFed refuses a source that is nothing but pipes that no view writes.
func (r *reader) checkFed(source *export.Source) {
	fed := func(f *export.PhysicalFile) bool { return r.eventFiles[f].Pipe == nil || r.writersOf(f) != nil }
	if first := source.File.Files[0]; !slices.ContainsFunc(source.File.Files, fed) && !r.settings.Unbound {
		r.refuse(source.At, fmt.Sprintf("name the export with the view that does, or bind its records with --dd %s=PATH", first.InputDD),
			"no view writes to %s, a pipe or token that this source reads", first.Name)
	}
}

// pipe returns the file of a pipe or token. If all its writers agree on their
// columns, each is an input, which spares joining them; otherwise the record is.
func (r *reader) pipe(physical *export.PhysicalFile) *views.File {
	if r.eventFiles[physical] == nil {
		file := &views.File{Name: physical.Name, Token: physical.Token}
		if file.Pipe = r.columnsWritten(physical); file.Pipe == nil {
			file.Pipe = []value.Type{bytesType(0)}
		}
		r.eventFiles[physical], r.pass.Files = file, append(r.pass.Files, file)
	}
	return r.eventFiles[physical]
}

// newFile adds a file on disk, as yet without partitions. Its fields are for dump.
func (r *reader) newFile(logical *export.LogicalFile, record *export.Record) *views.File {
	file := &views.File{Name: logical.Name}
	for _, f := range record.Fields {
		if f.Faults != nil {
			continue
		}
		field := &views.Field{Name: f.Name, Format: f.Format, Offset: f.Offset, Value: views.Slice(views.Input(0, bytesType(0)), f.Offset, f.Format.Length, nil)}
		if f.Format.Validate() == nil {
			field.Value = views.Decode(field.Value, f.Format, value.ByEBCDIC)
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

// recordOf is the bytes of a record on disk, with a width if all have one length.
func recordOf(file *views.File) *views.Expr {
	length := 0
	for _, p := range file.Partitions {
		if p.Path == "" {
			continue
		}
		if file.Merge != nil || p.Framing.Kind != records.Fixed || length != 0 && length != p.Framing.Length {
			return views.Input(0, bytesType(0))
		}
		length = p.Framing.Length
	}
	return views.Input(0, bytesType(length))
}

func bindingsOf(bindings []views.Binding, dd string) (found []views.Binding) {
	for _, b := range bindings {
		if strings.EqualFold(b.Name, dd) {
			found = append(found, b)
		}
	}
	return found
}

// partitions returns the files on disk that stand for a physical file.
func (r *reader) partitions(physical *export.PhysicalFile, record *export.Record, bindings []views.Binding) []records.Partition {
	if physical.Exit != nil {
		return r.readExit(physical)
	}
	dd := physical.InputDD
	r.inputs[dd] = true
	var partitions []records.Partition
	for _, binding := range bindingsOf(bindings, dd) {
		partitions = append(partitions, records.Partition{Name: dd, Path: binding.Path, Framing: r.inputFraming(binding, record)})
	}
	if partitions != nil {
		return partitions
	}
	hint := fmt.Sprintf("add --dd %s=PATH,recfm=FB,lrecl=%d, with the data set's own format and length", dd, record.Length())
	switch {
	case r.settings.Unbound:
	case physical.Access != "":
		r.refuse(physical.At, "unload it to a sequential file, and "+hint, "physical file %s has the access method %s, which is not supported", physical.Name, physical.Access)
	case physical.DataSet != "":
		r.refuse(physical.At, hint, "nothing is bound to DD %s, for physical file %s (data set %s)", dd, physical.Name, physical.DataSet)
	default:
		r.refuse(physical.At, hint, "nothing is bound to DD %s, for physical file %s", dd, physical.Name)
	}
	return []records.Partition{{Name: dd, Framing: records.Framing{Charset: zos.Charset, Length: max(record.Length(), 1)}}}
}

func (r *reader) inputFraming(b views.Binding, record *export.Record) records.Framing {
	framing := records.Framing{Charset: zos.Charset, Length: b.RecordLength}
	if b.Charset != nil && *b.Charset != zos.Charset {
		r.refuse(views.Position{}, "transfer the data set in binary and leave out encoding=, or import the export as a pass file, which can read any encoding",
			"--dd %s: an export reads its files as they are on z/OS, and takes text for %s", b.Name, zos.Charset)
	}
	switch {
	case strings.HasPrefix(b.RecordFormat, "V") || b.Path == "":
		framing.Kind, framing.Length = records.Variable, 0
	case b.RecordLength == 0:
		r.refuse(views.Position{}, fmt.Sprintf("add ,recfm=VB or ,recfm=FB,lrecl=N as the data set has it; the fields of %s end at %d", record.Name, record.Length()),
			"--dd %s: an export does not say how long an input's records are", b.Name)
	case b.RecordLength > records.MaxLength:
		r.refuse(views.Position{}, "", "--dd %s: lrecl can be at most %d", b.Name, records.MaxLength)
	}
	return framing
}
