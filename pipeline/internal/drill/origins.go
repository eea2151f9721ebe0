package drill

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// origin says where a record is from: a file on disk, or a row of a summary.
// Any other view has a row for a record, and so passes that record's origin on.
type origin struct {
	// summary is the ID of the view, or 0 for a file.
	summary, file, record *views.Expr
}

// origins makes views pass on the origins of their records, as hidden columns.
type origins map[*views.View]origin

// of returns the origin of each record of a source.
func (o origins) of(source *views.File) origin {
	view := source.View
	switch {
	case view == nil:
		return origin{views.Integer(0), views.SourceFile(value.ByCodePoint), views.RecordNumber()}
	case view.Kind == views.Summary:
		return origin{views.Integer(int(view.ID)), views.SourceFile(value.ByCodePoint), views.RecordNumber()}
	}
	if passed, known := o[view]; known {
		return passed
	}
	first := len(view.Columns)
	number, text := views.RecordNumber().Type, views.SourceFile(value.ByCodePoint).Type
	for _, t := range []value.Type{number, text, number} {
		view.Columns = append(view.Columns, views.Column{Name: "(origin)", Type: t, Area: views.DT, Hidden: true})
	}
	for i, own := range view.Sources {
		from := o.of(own.File)
		view.Sources[i].Logic = append([]views.Statement{
			&views.Assign{Column: first, Value: from.summary},
			&views.Assign{Column: first + 1, Value: from.file},
			&views.Assign{Column: first + 2, Value: from.record},
		}, own.Logic...)
	}
	o[view] = origin{view.RowValue(first), view.RowValue(first + 1), view.RowValue(first + 2)}
	return o[view]
}

// behind returns the summaries that a view's records can come from, and whether any can come from a file.
func behind(view *views.View) (summaries []*views.View, files bool) {
	queue := []*views.View{view}
	for i := 0; i < len(queue); i++ {
		for _, source := range queue[i].Sources {
			switch feeder := source.File.View; {
			case feeder == nil:
				files = true
			case slices.Contains(queue, feeder) || slices.Contains(summaries, feeder):
			case feeder.Kind == views.Summary:
				summaries = append(summaries, feeder)
			default:
				queue = append(queue, feeder)
			}
		}
	}
	return summaries, files
}

// trail returns a view and all the summaries behind it, each before those that are behind that one.
func trail(view *views.View) (all []*views.View) {
	var visit func(*views.View)
	visit = func(v *views.View) {
		if slices.Contains(all, v) {
			return
		}
		summaries, _ := behind(v)
		for _, summary := range slices.Backward(summaries) {
			visit(summary)
		}
		all = append(all, v)
	}
	visit(view)
	slices.Reverse(all)
	return all
}

// rowNumber returns, for a record that a summary has just given its columns, the number of the row that it goes into.
func rowNumber(summary *views.View) *views.Expr {
	join := &views.Join{Lookup: summary.Name, Table: &views.Table{File: summary.Rows()}}
	for _, key := range summary.Keys {
		t := summary.Columns[key.Column].Type
		join.Keys = append(join.Keys, searchable(views.ColumnValue(key.Column, t))...)
		join.Table.Keys = append(join.Table.Keys, searchable(summary.RowValue(key.Column))...)
	}
	return views.Lookup(join, views.RecordNumber())
}

// searchable returns keys that stand for a value even where it is empty, which no lookup would find.
func searchable(x *views.Expr) []*views.Expr {
	if !x.Type.Optional {
		return []*views.Expr{x}
	}
	zero := &views.Expr{Op: views.OpConstant, Type: x.Type}
	zero.Type.Optional = false
	return []*views.Expr{views.Choose(views.IsEmpty(x), views.Integer(1), views.Integer(0)), views.Default(x, zero)}
}
