package passfile

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// frameTable reads the keys that say which lines of a file are records.
func (f *file) frameTable() {
	spec, kind := f.spec, f.framing.Kind
	switch {
	case kind != records.CSV:
		f.misplaced(spec.Delimiter.place, "delimiter", "format: csv")
		f.misplaced(spec.Header.place, "header", "format: csv")
		f.misplaced(spec.OtherTotals.place, "other_totals", "format: csv or xlsx")
	case !spec.Header.or(true):
		f.framing.Header = records.NoHeader
	case spec.Header.given():
		f.framing.Header = records.HeaderStated
	}
	if complete := !spec.OtherTotals.or(true); spec.Skip != nil || complete {
		f.framing.Skip = &records.Skip{Complete: complete}
	}
	for _, pattern := range spec.Skip {
		if kind != records.CSV && kind != records.Lines {
			f.misplaced(pattern.place, "skip", "format: csv or lines")
		} else if err := f.framing.Skip.Add(pattern.value); err != nil && !pattern.bad {
			f.errorf(pattern.at, "skip cannot use %q: %v", pattern.value, err).Hint = `write a regular expression in single quotes, such as '^Total,' or '^\*'`
		}
	}
}

// asKey returns text for a sort or a lookup, in which a cell that a spreadsheet has rounded to 1.23457E+11 is a fault.
func asKey(x *views.Expr) *views.Expr { return keyMarker{}.mark(x) }

// keyMarker holds the parts of an expression that have been marked, since parts may be shared.
type keyMarker map[*views.Expr]*views.Expr

func (done keyMarker) mark(x *views.Expr) *views.Expr {
	if x == nil || x.Type.Kind != value.KindText {
		return x
	}
	if done[x] == nil {
		marked := *x
		marked.Format.Key = x.Op == views.OpDecode && x.Args[0].Op == views.OpInput && x.Format.Length == 0
		marked.Args = slices.Clone(x.Args)
		for i, arg := range x.Args {
			marked.Args[i] = done.mark(arg)
		}
		done[x] = &marked
	}
	return done[x]
}

// tableColumns gathers the columns that the fields of a CSV read. Fields that read one column share its input.
type tableColumns struct {
	*file
	inputs map[records.Field]int
	// last is the number of the latest field's column, in a file without a header.
	last int
}

func newTableColumns(f *file) *tableColumns {
	return &tableColumns{file: f, inputs: map[records.Field]int{}}
}

// add returns the index of a field's column in the framing.
func (c *tableColumns) add(spec *fieldSpec, it *copybook.Item) int {
	field := records.Field{Header: cmp.Or(spec.Header.value, spec.Name.value), Column: spec.Column.value, Format: it.Format}
	if c.framing.Header == records.NoHeader {
		c.misplaced(spec.Header.place, "header", "a file that has a header row")
		c.last = cmp.Or(field.Column, c.last+1)
		field.Column = c.last
	}
	key := records.Field{Column: field.Column}
	if field.Column == 0 {
		key.Header = field.Header
	}
	input, known := c.inputs[key]
	switch {
	// The fields of Parquet and of JSON may each want another form of a value.
	case !known || c.framing.Container == records.Parquet || c.framing.Container == records.JSONLines:
		input, c.inputs[key] = len(c.framing.Fields), len(c.framing.Fields)
		c.framing.Fields = append(c.framing.Fields, field)
	case c.framing.Fields[input].Format.Usage == value.Text:
		c.framing.Fields[input].Format = field.Format
	}
	return input
}
