package importer

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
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
	logical   *export.LogicalFile
	physicals []*export.PhysicalFile
	// isSource is set if a view reads the file's records, and does not only look them up.
	isSource bool
	// boundApart is set if only lookups read the file, from paths of their own.
	boundApart bool
	// added are the fields that logic reads and the layout lacks, such as those of a view that is handed copies of the records.
	added []namedField
	names names
	// refusal is set if the file is left out.
	refusal string
}

type namedField struct {
	*export.Field
	name string
}

// rank orders the files: sources as z/OS reads them, and then those that are only looked up.
func (f *file) rank() int {
	if !f.isSource {
		return math.MaxInt
	}
	return f.logical.ID
}

func (f *file) refuse(reason string) { f.refusal = cmp.Or(f.refusal, reason) }

// file returns the file that reads some of a logical file's partitions with a layout.
func (m *importer) file(record *export.Record, logical *export.LogicalFile, physicals []*export.PhysicalFile, boundApart bool) *file {
	if i := slices.IndexFunc(m.files, func(f *file) bool {
		return f.record == record && slices.Equal(f.physicals, physicals) && f.boundApart == boundApart
	}); i >= 0 {
		return m.files[i]
	}
	name := logical.Name
	if m.sourceNames[starter.Identifier(name)] {
		name = record.Name
	}
	f := &file{name: m.sourceNames.take(name, "file"), record: record, logical: logical, physicals: physicals, boundApart: boundApart, names: names{}}
	for _, field := range record.Fields {
		f.names[m.fieldName(field)] = true
	}
	m.files = append(m.files, f)
	return f
}

// fieldOf reads a field from a file's records.
func (m *importer) fieldOf(f *file, field *export.Field) term {
	name, format := m.fieldName(field), declared(field)
	// A lookup sees an open effective date as empty, but logic must see its zeros or nines. So logic reads a second field over the same bytes.
	if field.Record != f.record || openBound(field) != "" || format.Date != "" && field.Format.Date == "" {
		i := slices.IndexFunc(f.added, func(a namedField) bool { return a.Field == field })
		if i < 0 {
			i, f.added = len(f.added), append(f.added, namedField{field, f.names.take(name+"_stored", "field")})
		}
		name, format.Date = f.added[i].name, ""
	}
	x := term{text: name, kind: number, isField: true, decimals: format.Decimals, format: field.Format}
	switch x.format.Mask = ""; {
	case format.Date != "":
		x.kind = date
	case format.Usage == value.Text:
		x.kind, x.decimals = text, 0
	case !format.Signed:
		x.unsigned = []*export.Field{field}
	}
	return x
}

// forbidSign makes the pass file refuse a sign in the unsigned fields behind a number. Call it where the number's
// bytes matter, as in a key. Where only the value matters, such a field is read with any sign that it has, as on z/OS.
func (m *importer) forbidSign(x term) {
	for _, field := range x.unsigned {
		m.mustBeUnsigned[field] = true
	}
}

// fileLines defines a file.
func (m *importer) fileLines(f *file) []string {
	origin := []string{comment(fmt.Sprintf("Logical file %s, read as %s.", f.logical.Name, f.record.Name))}
	lines := nested(f.name+":", slices.Concat(origin, m.framing(f), m.fields(f), m.effective(f)))
	if f.refusal != "" {
		return append([]string{"LEFT OUT:" + comment(f.refusal)[1:]}, lines...)
	}
	return lines
}

// effective names a file's effective dates, if it has any.
func (m *importer) effective(f *file) (lines []string) {
	var dates entry
	if from := f.record.From; from != nil {
		dates.set("from", m.fieldName(from))
	}
	if to := f.record.To; to != nil && dates != nil {
		last := maps.Clone(f.names).take("last_day", "field")
		lines = nested("derived:", []string{
			"# On the day that a record starts, z/OS finds it whatever its end.",
			fmt.Sprintf("%s: {value: CASE WHEN %s < %s THEN %[3]s ELSE %[2]s END}", last, m.fieldName(to), dates[0].value),
		})
		dates.set("to", last)
	} else if to != nil {
		dates.set("to", m.fieldName(to))
	}
	if dates == nil {
		return nil
	}
	return append(lines, "effective: "+dates.flow())
}

// openBound is what an effective date holds for no start or no end: zeros or nines. It is "" for any other field.
func openBound(field *export.Field) string {
	layout, digit := declared(field).Date, "9"
	switch {
	case layout.Parts() != dayLayout.Parts():
		return ""
	case field == field.Record.From:
		digit = "0"
	case field != field.Record.To:
		return ""
	}
	return strings.NewReplacer("C", digit, "Y", digit, "M", digit, "D", digit).Replace(string(layout))
}

// inNameOrder reports whether a file's partitions stand in the order of their paths, in which a pass file reads them.
func (m *importer) inNameOrder(f *file) bool {
	var paths []string
	for _, physical := range f.physicals {
		before := len(paths)
		for _, b := range m.bindingsOf(f, physical) {
			paths = append(paths, b.Path)
		}
		if len(paths) == before {
			paths = append(paths, physical.InputDD)
		}
	}
	return slices.IsSorted(slices.DeleteFunc(paths, func(path string) bool { return path == "" }))
}

var typeNames = map[value.Usage]string{
	value.Text: "text", value.Zoned: "zoned", value.Packed: "packed", value.SortablePacked: "sortable_packed",
	value.Binary: "binary", value.SortableBinary: "sortable_binary", value.BCD: "bcd", value.Edited: "edited",
}

// declared is the format that a field has in the pass file, which has fewer kinds of field than GenevaERS.
func declared(field *export.Field) value.Format {
	f, record := field.Format, field.Record
	f.Mask = ""
	switch {
	case field == record.From || field == record.To:
		f.Date = cmp.Or(f.Date, dayLayout)
	case !isPlainDate(f) || slices.Contains(record.Key, field): // Keys are matched as they are stored.
		f.Date = ""
	}
	switch f.Usage {
	case value.Masked:
		f.Usage = value.Zoned // as z/OS reads it
	case value.Edited:
		f.Decimals = editedDecimals(f)
	}
	if f.Validate() != nil {
		f.Date = ""
	}
	if f.Validate() != nil {
		f.Usage = value.Text
	}
	return f
}

// editedDecimals is the number of decimals that an edited field gets. z/OS takes them from the point in the text, and ignores the declared number.
func editedDecimals(f value.Format) int {
	if f.Date != "" {
		return 0
	}
	return max(f.Decimals, min(f.Length-1, zos.CalculatedDecimals))
}

// fields lists a file's fields, with their keys in columns.
func (m *importer) fields(file *file) (lines []string) {
	var listed []namedField
	for _, field := range file.record.Fields {
		if field.Faults == nil {
			listed = append(listed, namedField{field, m.fieldName(field)})
		}
	}
	own, nameWidth, typeWidth, next := len(listed), 0, 0, 0
	listed = append(listed, file.added...)
	for _, field := range listed {
		nameWidth, typeWidth = max(nameWidth, len(field.name)), max(typeWidth, len(typeNames[declared(field.Field).Usage]))
	}
	for i, field := range listed {
		f, open := declared(field.Field), openBound(field.Field)
		if i >= own {
			f.Date, open = "", ""
		}
		line := fmt.Sprintf("- {name: %-*s type: %-*s length: %d", nameWidth+1, field.name+",", typeWidth+1, typeNames[f.Usage]+",", f.Length)
		if field.Offset != next {
			line += fmt.Sprint(", start: ", field.Offset+1)
		}
		if f.Decimals > 0 && f.Usage != value.Text {
			line += fmt.Sprint(", decimals: ", f.Decimals)
			if f.Usage == value.Edited {
				line += ", point: written"
			}
		}
		decimal := f.Usage == value.Zoned || f.Usage == value.Packed
		if !f.Signed && (f.Usage == value.Binary || decimal && (f.Date != "" || m.mustBeUnsigned[field.Field])) {
			line += ", signed: false"
		}
		if f.Date != "" {
			line += ", date: " + starter.Quote(string(f.Date))
		}
		if open != "" {
			line += ", empty: '" + open + "'"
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
	lines = nested("fields:", lines)
	if slices.ContainsFunc(listed, func(field namedField) bool { return field.Format.Usage == value.Edited }) {
		lines = append(lines, `decimal: "."`)
	}
	return lines
}
