package format

import (
	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/vector"
)

// RowsTo opens a sink for a view's finished rows, which come without total lines.
// The schema has every column, with the type of its View.RowValue, so a sort before the Formatter must keep its keys' charsets.
type RowsTo func(vector.Schema) (vector.Sink, error)

// openRows makes an output of such a sink.
func openRows(p *plan, to RowsTo) (file, error) {
	schema := make(vector.Schema, len(p.schema))
	for i, column := range p.schema {
		schema[i] = vector.Column{Type: p.view.RowValue(i).Type, Dictionary: column.Dictionary}
	}
	sink, err := to(schema)
	return file{Sink: sink, close: func(*control.Formatted) error { return nil }}, err
}
