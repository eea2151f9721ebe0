package pipeline

import (
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/views"
)

// withDataColumns gives a dataset's layout the DT columns of the view that writes it, if
// there is just one such view and it writes nothing else there. Other layouts stay as they are.
func (j *job) withDataColumns(dataset *views.View, layouts []control.Layout) []control.Layout {
	if len(layouts) != 1 || layouts[0].Format != string(views.Records) || dataset.Host != nil {
		return layouts
	}
	var writers []*views.View
	for _, s := range j.streams {
		if slices.Contains(s.entry.Feeds, dataset.Name) {
			writers = append(writers, s.view)
		}
	}
	if len(writers) != 1 || len(writers[0].Sources) == 0 {
		return layouts
	}
	var columns []control.LayoutColumn
	length := 0
	for _, c := range writers[0].Columns {
		if c.Area == views.DT {
			columns = append(columns, control.StoredColumn(c.Name, length, c.Format))
			length += c.Format.Length
		}
	}
	// An extract record is longer than its data area, but an input record may be just as long.
	copies := slices.ContainsFunc(writers[0].Sources, func(s views.Source) bool { return copiesInput(s.Logic, dataset) })
	if length == dataset.Columns[0].Type.Width && !copies {
		layouts[0].Columns = columns
	}
	return layouts
}

// copiesInput reports whether some logic writes the event record itself to a dataset.
func copiesInput(logic []views.Statement, dataset *views.View) bool {
	return slices.ContainsFunc(logic, func(statement views.Statement) bool {
		switch s := statement.(type) {
		case *views.If:
			return copiesInput(s.Then, dataset) || copiesInput(s.Else, dataset)
		case *views.Write:
			return s.To == dataset && s.Input
		}
		return false
	})
}
