package importer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// view rewrites one view of the export, which may become several of the pass file.
type view struct {
	*importer
	View
	exported *export.View
	// columnNames has a name for each of the export's columns. taken has those, and the names of added columns.
	columnNames []string
	taken       names
	// dates marks the columns that are dates in the pass file. A column loses the mark when logic assigns it
	// something that is not a date. stale is then set, and all the view's logic is rewritten.
	dates []bool
	stale bool
	// ordersText is set if the view sorts by text, or tests which of two texts comes first.
	ordersText bool

	parts   []*part
	outputs []*output
	// writers are the views that feed this view's pipes, and readers the views that it feeds. done is set once parts is complete.
	writers, readers []*view
	done             bool
	// place names the column being rewritten, for notes.
	place string
}

// output is a view of the pass file that writes a file. With one part, the output is that part.
// With several, the output is a further view that has the parts as its sources.
type output struct {
	target
	name  string
	parts []*part
	// columns are the output's columns. finishing has the keys that act on finished rows, such as having and limit.
	columns   []column
	finishing entry
	// used marks the values of the parts that the columns read.
	used map[int]bool
}

// view returns a view rewritten, after those that feed it.
func (m *importer) view(exported *export.View) *view {
	if v := m.views[exported]; v != nil {
		return v
	}
	v := &view{importer: m, exported: exported, taken: names{}, View: View{ID: exported.ID, At: exported.At}}
	v.Name = m.sourceNames.take(exported.Name, "view")
	m.views[exported] = v
	defer func() { v.done = true }()
	if exported.Faults != nil {
		v.fail("%s", exported.Faults[0].Message)
		return v
	}
	v.nameColumns()
	for _, c := range exported.Columns {
		f := c.Stored()
		if f.Usage == value.Text && f.Justify == value.Left {
			f.Length = min(f.Length, f.Date.Width()) // Blanks may follow it.
		}
		v.dates = append(v.dates, c.Area != views.CT && isPlainDate(f) && (c.Area != views.SK || hasCentury(f.Date) && zos.StoredInOrder(f.Date)))
	}
	for v.stale = true; v.stale; {
		v.stale, v.parts, v.Notes = false, nil, nil
		for _, source := range exported.Sources {
			for _, in := range v.inputs(source) {
				(&branch{view: v, source: source, input: in}).rewrite()
			}
		}
		v.demoteUnassignedDates()
	}
	if v.parts == nil && v.writers == nil {
		v.fail("it has no WRITE, or no file to read")
	}
	v.addOutputs()
	v.noteSettings()
	return v
}

// demoteUnassignedDates unmarks each date column that some record leaves unassigned, since blanks and zeros are not dates.
func (v *view) demoteUnassignedDates() {
	for _, p := range v.parts {
		for i, isDate := range v.dates {
			if isDate && !p.copies() && p.values[i].unset {
				v.dates[i], v.stale = false, true
			}
		}
	}
}

// addOutputs gathers the parts that write to each file, and names them all.
func (v *view) addOutputs() {
	for _, p := range v.parts {
		i := slices.IndexFunc(v.outputs, func(o *output) bool { return o.target == p.target })
		switch {
		case p.pipe != nil:
		case i >= 0:
			v.outputs[i].parts = append(v.outputs[i].parts, p)
		default:
			v.outputs = append(v.outputs, &output{target: p.target, parts: []*part{p}, name: v.Name, used: map[int]bool{}})
		}
	}
	for _, o := range v.outputs {
		if len(v.outputs) > 1 {
			o.name = v.nameWith(o.dd)
		}
		if len(o.parts) == 1 {
			o.parts[0].name = o.name
		}
		v.addColumns(o)
		v.Outputs = append(v.Outputs, Output{DD: o.dd, Name: o.name})
	}
	for i, p := range v.parts {
		switch {
		case p.name != "":
		case len(v.parts) == 1:
			p.name = v.Name
		default:
			p.name = v.nameWith(fmt.Sprint(i + 1))
		}
	}
}

// nameWith takes a name that is the view's with an ending.
func (v *view) nameWith(ending string) string {
	const longestStem = 20
	stem := []rune(v.Name)
	return v.sourceNames.take(string(stem[:min(len(stem), longestStem)])+"_"+ending, "view")
}

func (v *view) parse(logic export.Logic, context logictext.Context) []logictext.Statement {
	program, fault := logic.Parse(context)
	if fault != nil {
		v.fail("line %d: %s", fault.At.Line, fault.Message)
	}
	return program
}

// nameColumns names a column as the readers of its pipe do, or else after its heading or its field.
func (v *view) nameColumns() {
	layout, offset := v.pipedLayout(), 0
	for i, c := range v.exported.Columns {
		name := ""
		if c.Area == views.DT {
			if at := slices.IndexFunc(layout, func(f *export.Field) bool { return f.Offset == offset && f.Format.Length == c.Format.Length }); at >= 0 {
				name = v.fieldName(layout[at])
			}
			offset += c.Format.Length
		}
		name = cmp.Or(name, c.Heading(), fieldCopied(v.exported.Sources[0].Columns[i].Logic))
		v.columnNames = append(v.columnNames, v.taken.take(name, fmt.Sprint("column_", c.Number)))
	}
}

// fieldCopied names the field that is all of a column's logic, if one is.
func fieldCopied(logic export.Logic) string {
	if program, _ := logic.Parse(logictext.ColumnLogic); len(program) == 1 {
		if assign, ok := program[0].(*logictext.Assign); ok {
			if field, ok := assign.Value.(*logictext.Name); ok {
				return field.String()
			}
		}
	}
	return ""
}

// pipedLayout is the fields of the first view that reads a pipe which the view writes.
func (v *view) pipedLayout() []*export.Field {
	for _, w := range v.exported.Writes {
		if !w.ToPipe() || w.File.Readers == nil {
			continue
		}
		sources := w.File.Readers[0].Sources
		i := slices.IndexFunc(sources, func(s *export.Source) bool { return s.File != nil && slices.Contains(s.File.Files, w.File) })
		return sources[i].Record.Fields
	}
	return nil
}
