package workbench

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

func (v *viewReader) addFormatPhase() {
	host := v.exported.Host
	host.Mainframe, host.FiscalDate, host.OwnFiscalDate = v.settings.Mainframe, v.settings.FiscalDate, v.settings.FiscalDate
	if own, overridden := v.settings.FiscalDates[v.exported.ControlRecord]; overridden {
		host.OwnFiscalDate = own
	}
	totals := v.exported.Kind == views.Summary || host.Media == views.HostReport
	for i, c := range v.exported.Columns {
		column := c.Host
		v.place = fmt.Sprintf("column %d's calculation", c.Number)
		if program, _ := v.parse(c.Calculation, logictext.FormatCalculation); program != nil {
			column.Calculate = v.calculation(program, i)
		}
		host.Columns, v.summed[i] = append(host.Columns, column), v.summed[i] || totals && column.Subtotal != views.HostNone
	}
	v.place = "format filter"
	if program, _ := v.parse(v.exported.FormatFilter, logictext.FormatFilter); program != nil {
		selection := program[0].(*logictext.Select)
		if host.Filter = v.formatExpr(selection.Condition, len(host.Columns)-1); selection.Skip {
			host.Filter = views.Not(host.Filter)
		}
	}
	v.place, v.view.Host = "", &host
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
	if key.Title != nil && v.view.Host.Media == views.HostReport && v.sound(&key.Title.Entity) {
		host.Title = v.addTitleColumn(v.view.Columns[column].Name+"'s title", key.Title.Format.Length)
	}
	v.view.Keys = append(v.view.Keys, views.SortKey{Column: column, Descending: key.Descending})
	v.view.Host.Keys = append(v.view.Host.Keys, host)
}

func (v *viewReader) addTitleColumn(name string, length int) (index int) {
	v.view.Columns = append(v.view.Columns, views.Column{Name: name, Area: views.TitleKey, Type: bytesType(length), Hidden: true})
	return len(v.view.Columns) - 1
}

// addTies repeats an accident of z/OS's sort, which compares as many bytes of
// every record in a work file as its longest key has. The length is taken from
// all the export's views, so that selecting some does not change their order.
func (v *viewReader) addTies() {
	excess, hasData := 0, false
	for _, other := range v.export.Views {
		if other.WorkFile == v.exported.WorkFile && other.Kind != views.ExtractOnly {
			excess = max(excess, keyLength(other)-keyLength(v.exported))
		}
	}
	room := 0
	for i, c := range v.exported.Columns {
		switch c.Area {
		case views.DT:
			room, hasData = room+v.stored[i].Length, true
		case views.CT:
			room += entryNumberLength + v.stored[i].Length
		default:
			excess -= titleKeyLength(v.exported.Sources[0].Columns[i].TitleLookup)
		}
	}
	if min(excess, room) <= 0 || v.exported.Kind == views.Summary && !hasData {
		return
	}
	v.differs(v.exported.At, fmt.Sprintf("another view of its work file has a longer sort key, so z/OS orders equal keys by the next %d bytes and not as they were read", min(excess, room)))
	if v.settings.Mainframe {
		v.ties = v.addTitleColumn("ties", min(excess, room))
		v.view.Keys = append(v.view.Keys, views.SortKey{Column: v.ties})
	}
}

func keyLength(view *export.View) (length int) {
	for _, key := range view.Keys {
		length += key.Host.Format.Length
	}
	return length
}

// titleKeyLength is the room that z/OS's extract record gives to the key of a title.
func titleKeyLength(lookup *export.Lookup) int {
	if lookup == nil || lookup.Faults != nil {
		return 0
	}
	const recordID, date, unused = 4, 4, 4
	length := recordID + unused
	for _, part := range lookup.Steps[len(lookup.Steps)-1].Key {
		length += part.Format.Length
	}
	if lookup.Target().Dated() {
		length += date
	}
	return length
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

// chooseAggregates has the extract phase summarise the view if that cannot change its
// output, whatever the export says. Summed columns get control totals either way.
func (v *viewReader) chooseAggregates() {
	view, host := v.view, v.view.Host
	safe := view.Kind == views.Summary && len(host.Keys) > 0 && v.ties == 0 && !host.InheritBlanks
	hasLogic := host.Filter != nil
	for i, c := range host.Columns {
		if c.Calculate != nil {
			hasLogic, safe = true, safe && c.Subtotal == views.HostBreakCalc && !reads(c.Calculate, i)
		}
	}
	aggregates := make([]views.Aggregate, len(view.Columns))
	for i, c := range view.Columns {
		switch c.Area {
		case views.TitleKey:
			aggregates[i] = views.First
		case views.DT:
			aggregates[i] = views.Last
		case views.CT:
			aggregates[i] = aggregateOf(host.Columns[i].Subtotal, host.Mainframe)
			// On z/OS, logic reads the last record's value of such a column.
			safe = safe && (!host.Mainframe || !hasLogic || aggregates[i] != views.Max && aggregates[i] != views.Min)
		}
	}
	view.Summarise = safe
	for i, aggregate := range aggregates {
		if safe || aggregate == views.Sum && host.Columns[i].Subtotal == views.HostSum {
			view.Columns[i].Aggregate = aggregate
		}
	}
}

func reads(e *views.Expr, column int) bool {
	return slices.ContainsFunc(slices.Collect(e.Parts()), func(part *views.Expr) bool { return part.Op == views.OpColumn && part.Index == column })
}

// aggregateOf says how the records of a summary's innermost group make one value.
func aggregateOf(subtotal views.HostSubtotal, mainframe bool) views.Aggregate {
	switch {
	case subtotal == views.HostNone:
		return views.Last
	case subtotal == views.HostDetailMax, subtotal == views.HostMax && !mainframe:
		return views.Max
	case subtotal == views.HostDetailMin, subtotal == views.HostMin && !mainframe:
		return views.Min
	case mainframe:
	case subtotal == views.HostFirst, subtotal == views.HostDetailFirst:
		return views.First
	case subtotal == views.HostLast, subtotal == views.HostDetailLast:
		return views.Last
	}
	return views.Sum
}
