package format_test

import (
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

var (
	textType  = value.Type{Kind: value.KindText, Optional: true}
	wholeType = value.Type{Kind: value.KindNumber, Digits: 9, Optional: true}
	moneyType = value.Type{Kind: value.KindNumber, Digits: 31, Scale: 2, Optional: true}
	dateType  = value.Type{Kind: value.KindDate}
)

// newView returns a view whose SK columns are its keys, with an output of each format.
func newView(kind views.Kind, columns []views.Column, formats ...views.OutputFormat) *views.View {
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

func key(name string, t value.Type) views.Column {
	return views.Column{Name: name, Type: t, Area: views.SK}
}

func plain(name string, t value.Type) views.Column {
	return views.Column{Name: name, Type: t, Area: views.DT}
}

func aggregated(name string, t value.Type, how views.Aggregate) views.Column {
	return views.Column{Name: name, Type: t, Area: views.CT, Aggregate: how, Subtotal: how}
}

func subtotalled(name string, t value.Type) views.Column {
	return views.Column{Name: name, Type: t, Area: views.CT, Subtotal: views.Sum}
}

func calculated(name string, e *views.Expr) views.Column {
	return views.Column{Name: name, Type: e.Type, Area: views.NotExtracted, Calculate: e}
}

// read is a numeric column as a calculation sees it.
func read(column int, t value.Type) *views.Expr {
	t.Digits = value.MaxDigits
	return views.ColumnValue(column, t)
}

func quotient(a, b *views.Expr) *views.Expr {
	return views.Round(views.Arithmetic(views.OpDivide, a, b, value.Exact), 2, 31, value.HalfAway)
}
