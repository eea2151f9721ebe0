package formattest

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// The types of most columns in tests.
var (
	Text  = value.Type{Kind: value.KindText, Optional: true}
	Whole = value.Type{Kind: value.KindNumber, Digits: 9, Optional: true}
	Money = value.Type{Kind: value.KindNumber, Digits: 31, Scale: 2, Optional: true}
	Date  = value.Type{Kind: value.KindDate}
)

// NewView returns a view whose SK columns are its keys, with an output of each format.
func NewView(kind views.Kind, columns []views.Column, formats ...views.OutputFormat) *views.View {
	v := &views.View{ID: 1, Name: "ledger", Kind: kind, Columns: columns}
	for i, c := range columns {
		if c.Area == views.SK {
			v.Keys = append(v.Keys, views.SortKey{Column: i})
		}
	}
	for _, f := range formats {
		v.Outputs = append(v.Outputs, views.Output{Format: f, Name: string(f)})
	}
	return v
}

// Key returns a sort key.
func Key(name string, t value.Type) views.Column {
	return views.Column{Name: name, Type: t, Area: views.SK}
}

// Plain returns a column that is only shown.
func Plain(name string, t value.Type) views.Column {
	return views.Column{Name: name, Type: t, Area: views.DT}
}

// Aggregated returns a column of a summary, which has the same aggregate on its totals.
func Aggregated(name string, t value.Type, how views.Aggregate) views.Column {
	return views.Column{Name: name, Type: t, Area: views.CT, Aggregate: how, Subtotal: how}
}

// Subtotalled returns a column that total lines sum.
func Subtotalled(name string, t value.Type) views.Column {
	return views.Column{Name: name, Type: t, Area: views.CT, Subtotal: views.Sum}
}

// Calculated returns a column that is worked out from others.
func Calculated(name string, e *views.Expr) views.Column {
	return views.Column{Name: name, Type: e.Type, Area: views.NotExtracted, Calculate: e}
}

// Read is a numeric column as a calculation sees it.
func Read(column int, t value.Type) *views.Expr {
	t.Digits = value.MaxDigits
	return views.ColumnValue(column, t)
}

// Quotient divides to two decimals.
func Quotient(a, b *views.Expr) *views.Expr {
	return views.Round(views.Arithmetic(views.OpDivide, a, b, value.Exact), 2, 31, value.HalfAway)
}
