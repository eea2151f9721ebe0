package format

import (
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// RowsTo opens a sink for a view's finished rows, which come without total lines.
// The schema has every column, with the type of its View.RowValue.
type RowsTo func(vector.Schema) (vector.Sink, error)

// openRows makes an output of such a sink.
func openRows(p *plan, to RowsTo) (file, error) {
	schema := make(vector.Schema, len(p.schema))
	var recoded []int
	for i, column := range p.schema {
		schema[i] = vector.Column{Type: p.view.RowValue(i).Type, Dictionary: column.Dictionary}
		if column.Spanned() && column.Charset != schema[i].Charset {
			recoded = append(recoded, i)
		}
	}
	sink, err := to(schema)
	if recoded != nil {
		sink = recoder{sink, p, recoded}
	}
	return file{Sink: sink, close: func(*control.Formatted) error { return nil }}, err
}

// recoder is a vector.Sink that gives sort keys their own charset back: the sort may leave them in one that is quicker to print.
type recoder struct {
	next    vector.Sink
	plan    *plan
	columns []int
}

func (r recoder) Writer() vector.Writer {
	w := &recodingWriter{Writer: r.next.Writer(), columns: r.columns}
	for _, column := range r.columns {
		f := newFormula(r.plan, "", views.ColumnValue(column, r.plan.schema[column].Type))
		f.node = f.graph.Convert(f.node, r.plan.view.Columns[column].Type)
		w.formulas = append(w.formulas, f)
	}
	return w
}

type recodingWriter struct {
	vector.Writer
	columns  []int
	formulas []*formula
	batch    vector.Batch
}

func (w *recodingWriter) Write(b *vector.Batch) error {
	w.batch = vector.Batch{Rows: b.Rows, Columns: append(w.batch.Columns[:0], b.Columns...)}
	for i, f := range w.formulas {
		f.run(b) // which cannot fail, since the text came from that charset
		w.batch.Columns[w.columns[i]] = f.node.Vector
	}
	return w.Writer.Write(&w.batch)
}
