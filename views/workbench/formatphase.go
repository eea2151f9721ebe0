package workbench

import (
	"cmp"
	"fmt"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

// addFormatPhase gives the view its HostView, its sort keys and its format logic.
func (v *viewReader) addFormatPhase() {
	host := v.exported.Host
	host.Mainframe, host.LargeNumbers, host.FiscalDate = v.settings.Mainframe, v.settings.LargeNumbers, v.settings.FiscalDate
	host.OwnFiscalDate = cmp.Or(v.settings.FiscalDates[v.exported.ControlRecord], host.FiscalDate)
	totals := v.exported.Kind == views.Summary || v.exported.IsReport()
	for i, c := range v.exported.Columns {
		column := c.Host
		v.place = fmt.Sprintf("column %d's calculation", c.Number)
		if program, _ := v.parse(c.Calculation, logictext.FormatCalculation); program != nil {
			column.Calculate = v.calculation(program, i)
		}
		host.Columns = append(host.Columns, column)
		v.summed[i] = v.summed[i] || totals && column.Subtotal != views.HostNone
	}
	v.place = "format filter"
	if program, _ := v.parse(v.exported.FormatFilter, logictext.FormatFilter); program != nil {
		selection := program[0].(*logictext.Select)
		host.Filter = v.formatExpr(selection.Condition, len(host.Columns)-1)
		if selection.Skip {
			host.Filter = views.Not(host.Filter)
		}
	}
	v.place = ""
	if v.page != zos.Charset {
		host.Charset = v.page
	}
	v.view.Host = &host
	for _, key := range v.exported.Keys {
		v.addKey(key)
	}
	v.addTies()
	if v.exported.Aggregates && v.exported.Kind == views.Detail {
		v.warn(v.exported.At, "make it a summary view", "z/OS merges some of its records during the extract, as many as its buffer happens to hold; here every record is a row")
	}
}

func (v *viewReader) addKey(key *export.SortKey) {
	column, host := key.Column.Number-1, key.Host
	host.Format = v.stored[column]
	if key.Title != nil && v.exported.IsReport() && v.checkValid(&key.Title.Entity) {
		host.Title = v.addTitleColumn(v.view.Columns[column].Name+"'s title", key.Title.Format.Length)
	}
	v.view.Keys = append(v.view.Keys, views.SortKey{Column: column, Descending: key.Descending})
	v.view.Host.Keys = append(v.view.Host.Keys, host)
}

// addTitleColumn adds a column that the export does not have, to travel with the extract record.
func (v *viewReader) addTitleColumn(name string, length int) (index int) {
	v.view.Columns = append(v.view.Columns, views.Column{Name: name, Area: views.TitleKey, Type: zos.Bytes(length), Hidden: true})
	return len(v.view.Columns) - 1
}

// calculation is the value that the statements leave in a column.
func (v *viewReader) calculation(program []logictext.Statement, column int) *views.Expr {
	if program == nil {
		return views.Accumulator(column)
	}
	if s, ok := program[0].(*logictext.If); ok {
		return views.Choose(v.formatExpr(s.Condition, column), v.calculation(s.Then, column), v.calculation(s.Else, column))
	}
	return v.formatExpr(program[0].(*logictext.Assign).Value, column)
}

// formatExpr lowers a value or a condition that may read the columns up to last.
func (v *viewReader) formatExpr(e logictext.Expr, last int) *views.Expr {
	switch e := e.(type) {
	case *logictext.Number:
		return v.inArithmetic(v.numeral(e), e.Position())
	case *logictext.ColumnRef:
		if e.Number-1 > last {
			v.refuse(e.Position(), "", "COL.%d is past column %d, the last that can be read here", e.Number, last+1)
			return views.Integer(0)
		}
		v.summed[e.Number-1] = true
		return views.Accumulator(e.Number - 1)
	case *logictext.Unary:
		switch x := v.formatExpr(e.X, last); e.Op {
		case logictext.Not:
			return views.Not(x)
		case logictext.Subtract:
			return negated(x)
		default:
			return x
		}
	case *logictext.Binary:
		switch x, y := v.formatExpr(e.X, last), v.formatExpr(e.Y, last); e.Op.Operation() {
		case views.OpAnd:
			return views.And(x, y)
		case views.OpOr:
			return views.Or(x, y)
		case views.OpCompare:
			return views.Compare(x, e.Op.Relation(), y)
		case views.OpAdd, views.OpSubtract, views.OpMultiply, views.OpDivide:
			return views.Arithmetic(e.Op.Operation(), x, y, value.Decimal128)
		}
	}
	v.refuse(e.Position(), "", "format logic has only COL.n, numbers, arithmetic and comparisons")
	return views.Truth(false)
}
