package format

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/fixed"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// layoutsOf describes an output for the control report, if it is of a format whose rows can be read back.
func layoutsOf(view *views.View, spec *output.Spec) []control.Layout {
	layout := spec.Layout()
	layout.Across = slices.ContainsFunc(view.Outputs, func(o views.Output) bool { return o.Across && o.Name == cmp.Or(spec.Set, spec.Name) })
	switch spec.Format {
	case views.CSV, views.JSONL, views.Fixed:
	case views.Records:
		if layout.RecordFormat == "FB" {
			layout.RecordLength = cmp.Or(layout.RecordLength, spec.Columns[0].Width)
		}
		return []control.Layout{layout}
	default:
		return nil
	}
	offset := 0
	for i, c := range spec.Shown() {
		column := control.LayoutColumn{Name: c.Name}
		switch spec.Format {
		case views.CSV:
			column.Name = c.Label()
		case views.Fixed:
			column = control.StoredColumn(c.Name, offset, fixed.StoredFormat(c, spec.Charset))
			offset += column.Length
		}
		column.Number = c.Kind == value.KindNumber
		column.Key = 1 + slices.IndexFunc(view.Keys, func(key views.SortKey) bool { return key.Column == i })
		layout.Columns = append(layout.Columns, column)
	}
	if layout.RecordFormat == "FB" {
		layout.RecordLength = max(layout.RecordLength, offset)
	}
	return []control.Layout{layout}
}
