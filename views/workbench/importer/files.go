package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// file is a logical record with some physical files.
type file struct {
	name      string
	record    *export.Record
	physicals []*export.PhysicalFile
	lines     []string
	refused   bool
}

func (f *file) refuse(reason string) {
	f.refused, f.lines = true, append([]string{"LEFT OUT:" + comment(reason)[1:]}, f.lines...)
}

// file returns the file that reads some of a logical file's partitions with a layout.
func (m *importer) file(record *export.Record, logical *export.LogicalFile, physicals []*export.PhysicalFile) *file {
	if i := slices.IndexFunc(m.files, func(f *file) bool { return f.record == record && slices.Equal(f.physicals, physicals) }); i >= 0 {
		return m.files[i]
	}
	name := logical.Name
	if m.sourceNames[starter.Identifier(name)] {
		name = record.Name
	}
	f := &file{name: m.sourceNames.take(name, "file"), record: record, physicals: physicals}
	origin := []string{comment(fmt.Sprintf("Logical file %s, read as %s.", logical.Name, record.Name))}
	f.lines = nested(f.name+":", slices.Concat(origin, m.framing(f), nested("fields:", m.fields(record)), m.effective(record)))
	m.files = append(m.files, f)
	return f
}

// effective names a record's effective dates, if it has any.
func (m *importer) effective(record *export.Record) (lines []string) {
	var dates entry
	if record.From != nil {
		dates.set("from", m.fieldName(record.From))
	}
	if record.To != nil {
		dates.set("to", m.fieldName(record.To))
		lines = []string{"invalid: empty  # so that an end of 99999999 is open"}
	}
	if dates == nil {
		return nil
	}
	return append([]string{"effective: " + dates.flow()}, lines...)
}

// framing says where a file is and how its records are cut, as far as the bindings tell.
func (m *importer) framing(f *file) (lines []string) {
	var paths, unbound []string
	format, length := "fixed", 0
	for _, physical := range f.physicals {
		bound := false
		for _, b := range m.Bindings {
			if !strings.EqualFold(b.Name, physical.InputDD) {
				continue
			}
			bound = true
			if b.Path == "" { // DUMMY
				continue
			}
			paths = append(paths, starter.Path(m.Folder, b.Path))
			length = b.RecordLength
			if strings.HasPrefix(b.RecordFormat, "V") {
				format, length = "variable", 0
			}
		}
		if !bound {
			paths = append(paths, starter.Quote(physical.InputDD))
			unbound = append(unbound, physical.InputDD)
		}
	}
	if unbound != nil {
		lines = append(lines, comment("The export does not say where "+strings.Join(unbound, ", ")+" is, nor its format and record_length."))
	}
	e := entry{{"paths", list(paths)}, {"format", format}, {"encoding", string(zos.Charset)}}
	if length > 0 {
		e.set("record_length", strconv.Itoa(length))
	}
	return append(lines, e.block()...)
}

var typeNames = map[value.Usage]string{
	value.Text: "text", value.Zoned: "zoned", value.Packed: "packed", value.SortablePacked: "sortable_packed",
	value.Binary: "binary", value.SortableBinary: "sortable_binary", value.BCD: "bcd", value.Edited: "edited",
}

// declared is the format that a field has in the pass file, which has fewer kinds of field than GenevaERS.
func declared(field *export.Field) value.Format {
	f := field.Format
	if f.Date == "" && (field == field.Record.From || field == field.Record.To) {
		f.Date = value.Day.Layout()
	}
	if _, whole := f.Date.Grain(); !whole || f.Validate() != nil {
		f.Date = ""
	}
	if f.Usage == value.Masked || f.Validate() != nil {
		f.Usage = value.Text
	}
	return f
}

// fields lists a record's fields, with their keys in columns.
func (m *importer) fields(record *export.Record) (lines []string) {
	sound := slices.DeleteFunc(slices.Clone(record.Fields), func(f *export.Field) bool { return f.Faults != nil })
	nameWidth, typeWidth, next := 0, 0, 0
	for _, field := range sound {
		nameWidth, typeWidth = max(nameWidth, len(m.fieldName(field))), max(typeWidth, len(typeNames[declared(field).Usage]))
	}
	for _, field := range sound {
		f := declared(field)
		line := fmt.Sprintf("- {name: %-*s type: %-*s length: %d", nameWidth+1, m.fieldName(field)+",", typeWidth+1, typeNames[f.Usage]+",", f.Length)
		if field.Offset != next {
			line += fmt.Sprint(", start: ", field.Offset+1)
		}
		if f.Decimals > 0 && f.Usage != value.Text {
			line += fmt.Sprint(", decimals: ", f.Decimals)
		}
		if !f.Signed && slices.Contains([]value.Usage{value.Zoned, value.Packed, value.Binary}, f.Usage) {
			line += ", signed: false"
		}
		if f.Date != "" {
			line += ", date: " + starter.Quote(string(f.Date))
		}
		line += "}"
		switch {
		case f.Usage != field.Format.Usage:
			line += "  " + comment(fmt.Sprint(field.Format.Usage, " in the export"))
		case f.Date == "" && field.Format.Date != "":
			line += "  " + comment(string(field.Format.Date))
		}
		lines = append(lines, line)
		next = field.Offset + f.Length
	}
	return lines
}
