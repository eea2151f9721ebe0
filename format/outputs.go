package format

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/csv"
	"github.com/onepass/onepass/format/dataset"
	"github.com/onepass/onepass/format/fixed"
	"github.com/onepass/onepass/format/html"
	"github.com/onepass/onepass/format/jsonl"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/format/parquet"
	"github.com/onepass/onepass/format/report"
	"github.com/onepass/onepass/format/split"
	"github.com/onepass/onepass/format/xlsx"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// openedOutput is one open output of a view.
type openedOutput struct {
	vector.Sink
	// close finishes the output, and adds what it knows to the view's counts.
	close       func(*control.Formatted) error
	showsTotals bool
	// inTurn is set if the output must be written one unit after another.
	inTurn bool
}

// openers has every format but the report, which needs a style as well.
var openers = map[views.OutputFormat]output.Opener{
	views.CSV:     csv.Open,
	views.Fixed:   fixed.Open,
	views.HTML:    html.Open,
	views.JSONL:   jsonl.Open,
	views.Parquet: parquet.Open,
	views.Records: dataset.Open,
	views.XLSX:    xlsx.Open,
}

func showsTotals(o views.Output) bool {
	return o.Format == views.Report || o.Format == views.XLSX || o.Format == views.HTML
}

func (p *Phase) openOutput(pl *plan, o *views.Output, memory int64) (openedOutput, error) {
	spec := p.spec(pl, *o, memory)
	if pl.view.Host != nil {
		hosted, err := p.hosted.Open(p.ctx, pl.view, spec)
		if err != nil {
			return openedOutput{}, err
		}
		return openedOutput{Sink: hosted, inTurn: hosted.InTurn(), close: func(counts *control.Formatted) error {
			counts.Layouts = append(counts.Layouts, hosted.Layout())
			return hosted.Close(counts)
		}}, nil
	}
	open, err := p.opener(pl, o)
	if err != nil {
		return openedOutput{}, err
	}
	opened, err := open(p.ctx, spec)
	if err != nil {
		return openedOutput{}, err
	}
	return openedOutput{Sink: opened, showsTotals: showsTotals(*o), close: func(counts *control.Formatted) error {
		result, err := opened.Close()
		if err != nil {
			return err
		}
		counts.Events = append(counts.Events, result.Events...)
		counts.Layouts = append(counts.Layouts, layoutsOf(pl.view, &spec)...)
		if result.Rows != counts.RowsWritten {
			return fmt.Errorf("out of balance: view %s has %s, and %s got %s",
				pl.view.Name, control.Plural(counts.RowsWritten, "row"), o.Name, control.Count(result.Rows))
		}
		return nil
	}}, nil
}

// opener returns the Opener of an output's format, wrapped as needed for across, then split_by, then a shared workbook.
func (p *Phase) opener(pl *plan, o *views.Output) (output.Opener, error) {
	switch {
	case openers[o.Format] == nil && o.Format != views.Report:
		return nil, fmt.Errorf("view %s: there is no output format %q", pl.view.Name, o.Format)
	case o.Discard:
		return output.Discard, nil
	}
	section, inBook := p.workbooks.sections[o]
	if !inBook && o.SheetEach {
		section, inBook = xlsx.NewBook(p.options.Scratch).Add(outputColumns(pl.view, *o)), true
	}
	format := func(pl *plan) output.Opener {
		switch {
		case inBook:
			return section.Open
		case o.Format == views.Report:
			return p.reportStyle(pl).Open
		}
		return openers[o.Format]
	}
	open := format(pl)
	if o.Across {
		open = acrossOpener(pl, o.SplitBy, format)
	}
	if o.SplitBy != nil {
		open = split.Opener(open)
	}
	if inBook {
		open = section.Whole(open)
	}
	return open, nil
}

func (p *Phase) spec(pl *plan, o views.Output, memory int64) output.Spec {
	spec := output.Spec{
		Output: o, View: pl.view.Name, ViewID: pl.view.ID, Title: pl.view.Title, Columns: outputColumns(pl.view, o), Keys: pl.keys, CutAt: &pl.cutAt,
		Run:   output.Run{Date: p.options.RunDate.Format(time.DateOnly), Fingerprint: p.options.Fingerprint, Arguments: p.options.Arguments, SourceLimit: p.options.SourceLimit},
		Exits: p.options.Exits, Stage: p.options.Stage, Scratch: p.options.Scratch, Memory: memory, Threads: p.options.Threads,
	}
	if showsTotals(o) {
		spec.Levels = len(pl.levels)
	}
	for i := range spec.Columns {
		spec.Columns[i].Type = pl.schema[i].Type
	}
	// A title may name the value that another output is split by, while this one has all the values.
	for _, other := range pl.view.Outputs {
		if by := other.SplitBy; by != nil && (o.SplitBy == nil || *o.SplitBy != *by) {
			c := &spec.Columns[*by]
			spec.Title = strings.ReplaceAll(spec.Title, views.Placeholder(c.Name), "each "+c.Label())
		}
	}
	return spec
}

// outputColumns describes a view's columns as it declares them for one of its outputs.
func outputColumns(view *views.View, o views.Output) []output.Column {
	columns := make([]output.Column, len(view.Columns))
	for i, c := range view.Columns {
		columns[i] = output.Column{Type: c.Type, Name: c.Name, Heading: c.Heading, Format: c.Format, DateLook: c.DateLook, Hidden: c.Hidden, Verbatim: c.Verbatim}
		columns[i].PartOfDate = c.IsPartOfDate()
		columns[i].Amount = isAmount(&c)
		if c.DisplayMask != "" && showsTotals(o) {
			columns[i].Format.Mask = c.DisplayMask
		}
	}
	for _, key := range view.Keys {
		columns[key.Column].Key, columns[key.Column].Descending = true, key.Descending
	}
	if tree := view.Tree; tree != nil && view.Order == nil {
		columns[tree.Label].Indented, columns[tree.Depth].Depth = true, true
	}
	return columns
}

func isAmount(c *views.Column) bool {
	return sums(c.Aggregate) || sums(c.Subtotal) || c.Calculate != nil
}

func (p *Phase) reportStyle(pl *plan) report.Style {
	style := report.Style{Date: p.options.RunDate}
	for k, key := range pl.view.BreakKeys() {
		if key.PageBreak {
			style.PageKeys = k + 1
		}
	}
	for i, c := range pl.view.Columns {
		style.Columns = append(style.Columns, report.ColumnStyle{
			Width:    c.Width,
			Amount:   isAmount(&c),
			Totalled: pl.hasTotal(i),
		})
	}
	return style
}

// totalWriters joins the writers of the outputs that show total lines.
type totalWriters struct {
	vector.Writers[output.TotalWriter]
}

func (t totalWriters) WriteLines(b *vector.Batch, levels *output.Levels) error {
	return t.Each(func(w output.TotalWriter) error { return w.WriteLines(b, levels) })
}

// writers joins one thread's writers of all a view's outputs. Each writer is also in flat or in totalled, by whether
// its output shows total lines.
type writers struct {
	vector.Writers[vector.Writer]
	flat     vector.Writers[vector.Writer]
	totalled totalWriters
}

func newWriters(files []openedOutput) (all writers) {
	for _, f := range files {
		w := f.Writer()
		all.Writers = append(all.Writers, w)
		if f.showsTotals {
			all.totalled.Writers = append(all.totalled.Writers, w.(output.TotalWriter))
		} else {
			all.flat = append(all.flat, w)
		}
	}
	return all
}

// RowsTo opens a sink for a view's finished rows, which come without total lines.
// The schema has every column, with the type of its View.RowValue, so a sort before the Formatter must keep its keys' charsets.
type RowsTo func(vector.Schema) (vector.Sink, error)

// openRows makes an output of the sink that a RowsTo opens.
func openRows(p *plan, to RowsTo) (openedOutput, error) {
	schema := make(vector.Schema, len(p.schema))
	for i, column := range p.schema {
		schema[i] = vector.Column{Type: p.view.RowValue(i).Type, Dictionary: column.Dictionary}
	}
	sink, err := to(schema)
	return openedOutput{Sink: sink, close: func(*control.Formatted) error { return nil }}, err
}

// workbooks are the files that hold the sheets of several outputs.
type workbooks struct {
	books    []*xlsx.Book
	sections map[*views.Output]xlsx.Section
}

func newWorkbooks(list []*views.View, scratch store.Scratch) *workbooks {
	w := &workbooks{sections: map[*views.Output]xlsx.Section{}}
	for _, sheets := range views.SharedWorkbooks(list) {
		book := xlsx.NewBook(scratch)
		w.books = append(w.books, book)
		for _, sheet := range sheets {
			w.sections[sheet.Output] = book.Add(outputColumns(sheet.View, *sheet.Output))
		}
	}
	return w
}

func (w *workbooks) close() (err error) {
	for _, book := range w.books {
		err = cmp.Or(err, book.Close())
	}
	return err
}
