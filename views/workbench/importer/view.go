package importer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// view rewrites one view.
type view struct {
	*importer
	View
	exported *export.View
	// pipe is the pipe or token that the view writes, if any. With copies it writes its input.
	pipe   *export.PhysicalFile
	copies bool

	// columnNames go with the export's columns, and taken has those of the others too.
	columnNames []string
	taken       names
	// kinds describe the columns, once every source has been rewritten.
	kinds            []term
	feeders, readers []*view
	// helpers are the views that bring several sources to one shape, and body is the view without its output.
	helpers, body []string

	// place names the column being rewritten, and calculating is set if that is its calculation.
	place       string
	calculating bool
}

// view returns a view rewritten, after those that feed it.
func (m *importer) view(exported *export.View) *view {
	if v := m.views[exported]; v != nil {
		return v
	}
	v := &view{importer: m, exported: exported, taken: names{}, View: View{ID: exported.ID, At: exported.At}}
	v.Name = m.sourceNames.take(exported.Name, "view")
	m.views[exported] = v
	if exported.Faults != nil {
		v.fail("%s", exported.Faults[0].Message)
		return v
	}
	v.noteWrites()
	v.nameColumns()
	var branches []*branch
	for _, source := range exported.Sources {
		branches = append(branches, v.branch(source))
	}
	v.settleKinds(branches)
	v.define(branches)
	v.noteSettings()
	return v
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

// pipedLayout is the fields of the first view that reads the view's pipe.
func (v *view) pipedLayout() []*export.Field {
	if v.pipe == nil || v.pipe.Readers == nil {
		return nil
	}
	sources := v.pipe.Readers[0].Sources
	i := slices.IndexFunc(sources, func(s *export.Source) bool { return s.File != nil && slices.Contains(s.File.Files, v.pipe) })
	return sources[i].Record.Fields
}

// settleKinds describes each column by what all the branches give it.
func (v *view) settleKinds(branches []*branch) {
	if v.copies {
		return
	}
	for i, c := range v.exported.Columns {
		var values []term
		for _, b := range branches {
			values = append(values, b.formulas[i].term)
		}
		v.place = "column " + v.columnNames[i]
		v.kinds = append(v.kinds, v.unify(values, c))
	}
	v.place = ""
}
