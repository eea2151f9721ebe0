package format

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/format/csv"
	"github.com/onepass/onepass/format/dataset"
	"github.com/onepass/onepass/format/fixed"
	"github.com/onepass/onepass/format/html"
	"github.com/onepass/onepass/format/jsonl"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/format/parquet"
	"github.com/onepass/onepass/format/report"
	"github.com/onepass/onepass/format/xlsx"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// file is one open output of a view.
type file struct {
	vector.Sink
	// close finishes the output, and adds what it knows to the view's counts.
	close       func(*control.Formatted) error
	showsTotals bool
	// inTurn is set if the output must be written one unit after another.
	inTurn bool
}

var openers = map[views.OutputFormat]output.Opener{
	views.CSV:     csv.Open,
	views.Fixed:   fixed.Open,
	views.HTML:    html.Open,
	views.JSONL:   jsonl.Open,
	views.Parquet: parquet.Open,
	views.Records: dataset.Open,
	views.XLSX:    xlsx.Open,
}

func hasTotals(o views.Output) bool {
	return o.Format == views.Report || o.Format == views.XLSX || o.Format == views.HTML
}

func showsTotals(view *views.View) bool { return slices.ContainsFunc(view.Outputs, hasTotals) }

func (p *Phase) openOutput(pl *plan, o views.Output, memory int64) (file, error) {
	spec, open := p.spec(pl, o, memory), openers[o.Format]
	switch {
	case pl.view.Host != nil:
		hosted, err := p.hosted.Open(p.ctx, pl.view, spec)
		if err != nil {
			return file{}, err
		}
		return file{Sink: hosted, close: hosted.Close, inTurn: hosted.InTurn()}, nil
	case o.Format == views.Report:
		open = p.reportStyle(pl).Open
	case open == nil:
		return file{}, fmt.Errorf("view %s: there is no output format %q", pl.view.Name, o.Format)
	}
	opened, err := output.Open(p.ctx, spec, open)
	return file{Sink: opened, showsTotals: hasTotals(o), close: func(counts *control.Formatted) error {
		result, err := opened.Close()
		counts.Events = append(counts.Events, result.Events...)
		if err == nil && result.Rows != counts.RowsWritten {
			return fmt.Errorf("out of balance: view %s has %s, and %s got %s",
				pl.view.Name, control.Plural(counts.RowsWritten, "row"), o.Name, control.Count(result.Rows))
		}
		return err
	}}, err
}

func (p *Phase) spec(pl *plan, o views.Output, memory int64) output.Spec {
	spec := output.Spec{
		Output: o, View: pl.view.Name, Title: pl.view.Title, Keys: pl.keys,
		Stage: p.options.Stage, Scratch: p.options.Scratch, Memory: memory, Threads: p.options.Threads,
	}
	if hasTotals(o) {
		spec.Levels = len(pl.levels)
	}
	for i, c := range pl.view.Columns {
		spec.Columns = append(spec.Columns, output.Column{
			Type: pl.schema[i].Type, Name: c.Name, Heading: c.Heading, Format: c.Format, DateLook: c.DateLook, Hidden: c.Hidden,
		})
	}
	return spec
}

func (p *Phase) reportStyle(pl *plan) report.Style {
	style := report.Style{Date: p.options.RunDate}
	for k, key := range pl.view.Keys {
		if key.PageBreak {
			style.PageKeys = k + 1
		}
	}
	summed := func(a views.Aggregate) bool { return a == views.Sum || a == views.Count }
	for i, c := range pl.view.Columns {
		style.Columns = append(style.Columns, report.ColumnStyle{
			Width:    c.Width,
			Amount:   summed(c.Aggregate) || summed(c.Subtotal) || c.Calculate != nil,
			Totalled: pl.hasTotal(i),
		})
	}
	return style
}
