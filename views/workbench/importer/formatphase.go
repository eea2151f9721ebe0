package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// z/OS's format phase totals numbers as they are, and rounds them only as it writes each cell.
// So a column that needs rounding becomes two: a hidden one that is totalled, and a calculate that shows it.

// isFormattedNumber reports whether the format phase writes a column from its accumulator.
func (v *view) isFormattedNumber(column int) bool {
	c := v.exported.Columns[column]
	return v.exported.Formatted() && (c.Area == views.CT || v.calculation(c) != nil)
}

// isTotalledOrCalculated reports whether the format phase may total a column, or read it in a calculation or the filter.
func (v *view) isTotalledOrCalculated(column int) bool {
	exported, name := v.exported, fmt.Sprint("COL.", column+1)
	return exported.Formatted() && (v.hasTotal(exported.Columns[column]) || exported.FormatFilter.Mentions(name) ||
		slices.ContainsFunc(exported.Columns, func(c *export.Column) bool { return c.Calculation.Mentions(name) }))
}

func (v *view) hasTotal(c *export.Column) bool {
	return (v.exported.Kind == views.Summary || v.exported.IsReport()) && c.Host.Subtotal != views.HostNone
}

func (v *view) calculation(c *export.Column) []logictext.Statement {
	return v.parse(c.Calculation, logictext.FormatCalculation)
}

// onFinishedRows reports whether a column's calculation runs on finished rows, as a pass file's calculate does.
// Any other calculation runs for each record, and its results are totalled.
func (v *view) onFinishedRows(c *export.Column) bool {
	subtotal := c.Host.Subtotal
	return v.calculation(c) != nil && (subtotal == views.HostBreakCalc || v.exported.Kind == views.Detail && (subtotal == views.HostRecalc || !v.hasTotal(c)))
}

// calculate is the value that a calculation leaves in a column, where row gives what it reads.
func (b *branch) calculate(program []logictext.Statement, column int, row func(int) term) term {
	b.row = func(read int) term {
		if read > column {
			return b.fail("COL.%d is read before it is calculated", read+1)
		}
		x := b.numeric(row(read))
		x.form = result
		return x
	}
	if program == nil {
		return b.row(column)
	}
	if s, ok := program[0].(*logictext.If); ok {
		return b.bounded(choose(b.condition(s.Condition), b.calculate(s.Then, column, row), b.calculate(s.Else, column, row)))
	}
	return b.numeric(b.term(program[0].(*logictext.Assign).Value))
}

// calculatedForEachRecord returns the columns of an extract record after its calculations.
// Those that a detail view makes on finished rows keep their extracted values.
func (b *branch) calculatedForEachRecord(extracted []term) []term {
	defer func(place string) { b.row, b.place = nil, place }(b.place)
	accumulators := slices.Clone(extracted)
	for i, c := range b.exported.Columns {
		if program := b.calculation(c); program != nil {
			b.place = "column " + b.columnNames[i]
			accumulators[i] = b.calculate(program, i, func(read int) term { return accumulators[read] })
			if b.exported.Kind == views.Summary || !b.onFinishedRows(c) {
				extracted[i] = accumulators[i]
			}
		}
	}
	return extracted
}

// titled lists the sort keys that have a title in a report.
func (v *view) titled() (keys []*export.SortKey) {
	for _, key := range v.exported.Keys {
		if key.Title != nil && v.exported.IsReport() {
			keys = append(keys, key)
		}
	}
	return keys
}

func (b *branch) titles() (titles []term) {
	for _, key := range b.titled() {
		source, title := b.source.Columns[key.Column.Number-1], literal("NO TITLE FOUND")
		if source.TitleLookup != nil {
			if l := b.path(source.TitleLookup, &logictext.Name{}); l != nil {
				title = b.characters(b.fieldFound(l, source.Title)).orElse(title)
			}
		}
		titles = append(titles, title)
	}
	return titles
}

// formatter makes the columns of an output that has a format phase.
type formatter struct {
	*branch
	*output
	// hidden has the columns that are added after the export's. rows gives, for each of the export's columns, the value that a calculation reads.
	hidden []column
	rows   []func() term
}

func (v *view) addFormatPhase(o *output) {
	f := &formatter{branch: o.parts[0].branch, output: o}
	defer func() { f.row, f.place = nil, "" }()
	for i, c := range v.exported.Columns {
		f.place = "column " + v.columnNames[i]
		shown := o.recorded(i, v.columnNames[i], -1)
		if v.isFormattedNumber(i) {
			shown = f.number(i)
		} else {
			f.rows = append(f.rows, func() term { return f.fail("COL.%d is not in the calculated area", i+1) })
			shown.keys = v.sortOrTotalKeys(c)
		}
		shown.keys = append(shown.keys, v.displayKeys(c, o.parts[0].values[i])...)
		o.columns = append(o.columns, shown)
	}
	f.place = "format filter"
	f.finish()
	for i, key := range v.titled() {
		title := o.recorded(len(v.exported.Columns)+i, v.taken.take(v.columnNames[key.Column.Number-1]+"_title", "title"), -1)
		if v.exported.Kind == views.Summary {
			title.keys = entry{{"aggregate", "first"}, {"subtotal", "false"}}
		}
		o.columns = append(o.columns, title)
	}
	o.columns = append(o.columns, f.hidden...)
}

// keptDecimals is the number of decimals that a quotient keeps when it is totalled.
const keptDecimals = 18

// number returns the column that shows an accumulator.
func (f *formatter) number(i int) column {
	c, name := f.exported.Columns[i], f.columnNames[i]
	cell := f.exported.Host.Media.Cells().Pictured(c.Format)
	if cell.Usage == value.Text && !f.exported.IsReport() {
		f.note(Whole, "it is a number, and z/OS writes its digits")
	}
	held := term{text: name, kind: number}
	for _, p := range f.parts {
		held.decimals, held.recurring = max(held.decimals, p.values[i].decimals), held.recurring || p.values[i].recurring
	}
	held.decimals = min(held.decimals, keptDecimals)
	totalled := func(name string, decimals int) column {
		if held.recurring && f.hasTotal(c) {
			f.differs("each quotient has %d decimals before it is totalled, and on z/OS 34 digits", keptDecimals)
		}
		recorded := f.recorded(i, name, decimals)
		recorded.keys = f.sortOrTotalKeys(c)
		return recorded
	}
	if !f.onFinishedRows(c) && total(held, cell).text == name {
		f.rows = append(f.rows, func() term { return held })
		return totalled(name, min(decimalsShown(cell), keptDecimals))
	}
	exact := func() term {
		if held.text == name {
			held.text = f.taken.take(name+"_exact", "exact")
			f.hide(totalled(held.text, held.decimals))
		}
		return held
	}
	f.rows = append(f.rows, exact)
	if f.onFinishedRows(c) {
		x := f.calculate(f.calculation(c), i, func(read int) term { return f.rows[read]() })
		f.rows[i] = func() term { return x }
	}
	shown := column{name: name, value: -1, keys: entry{{"calculate", total(f.rows[i](), cell).spelled()}, {"decimals", strconv.Itoa(decimalsShown(cell))}}}
	if f.exported.IsReport() && !f.hasTotal(c) {
		shown.keys.set("subtotal", "false")
	}
	return shown
}

func (f *formatter) hide(c column) {
	c.keys.set("hidden", "true")
	f.hidden = append(f.hidden, c)
}

// finish adds the keys that act on finished rows, and the hidden columns that a pass file needs to sort and group as the export does.
func (f *formatter) finish() {
	exported, having := f.exported, always
	if program := f.parse(exported.FormatFilter, logictext.FormatFilter); program != nil {
		f.row = func(read int) term {
			x := f.rows[read]()
			x.form = result
			return x
		}
		having = f.selection(program[0].(*logictext.Select))
	}
	if !f.keysInOrder() {
		for _, key := range exported.Keys {
			n := key.Column.Number
			by := f.recorded(n-1, f.taken.take("by_"+f.columnNames[n-1], "key"), -1)
			by.keys = f.sortKeys(key)
			f.hide(by)
		}
	}
	aggregates := func(c column) bool {
		return slices.ContainsFunc(c.keys, func(p pair) bool { return p.key == "aggregate" })
	}
	if exported.Kind == views.Summary && (exported.Keys == nil || !slices.ContainsFunc(slices.Concat(f.output.columns, f.hidden), aggregates)) {
		count := column{name: f.taken.take("records", "count"), value: -1, keys: entry{{"aggregate", "count"}}}
		if f.hide(count); exported.Keys == nil { // A pass file would give a row even with no records.
			having = both(term{text: count.name + " > 0", precedence: comparison}, having)
		}
	}
	f.finishing.setCondition("having", having)
	if limit := exported.Host.Limit; limit > 0 && exported.IsReport() {
		f.noteAt("", Whole, "the report does not end after %d lines", limit)
	} else if limit > 0 {
		f.finishing.set("limit", strconv.FormatInt(limit, 10))
	}
	if exported.IsReport() {
		f.finishing.set("title", starter.Quote(strings.NewReplacer("_", " ", "{", "", "}", "").Replace(exported.Name)))
	}
}

// aggregateNames has the subtotal types that are not sums.
var aggregateNames = map[views.HostSubtotal]string{
	views.HostNone: "last", views.HostMax: "max", views.HostDetailMax: "max", views.HostMin: "min", views.HostDetailMin: "min",
	views.HostFirst: "first", views.HostDetailFirst: "first", views.HostLast: "last", views.HostDetailLast: "last",
}

// sortOrTotalKeys returns the keys that say how the records' values of a column are sorted or totalled.
func (v *view) sortOrTotalKeys(c *export.Column) (keys entry) {
	subtotal, report := c.Host.Subtotal, v.exported.IsReport()
	if !v.isFormattedNumber(c.Number - 1) {
		subtotal = views.HostNone
	}
	aggregate := cmp.Or(aggregateNames[subtotal], "sum")
	switch {
	case c.Key != nil && v.keysInOrder():
		return v.sortKeys(c.Key)
	case v.exported.Kind == views.Summary:
		keys.set("aggregate", aggregate)
		if report && subtotal == views.HostNone {
			keys.set("subtotal", "false")
		}
		if report && subtotal == views.HostRecalc {
			v.differs("its totals are sums, and z/OS calculates them afresh")
		}
	case report && subtotal != views.HostNone:
		keys.set("subtotal", aggregate)
	}
	return keys
}

// sortKeys make a column a sort key.
func (v *view) sortKeys(key *export.SortKey) entry {
	keys := entry{{"sort", "asc"}}
	if key.Descending {
		keys[0].value = "desc"
	}
	if v.exported.IsReport() && key.Host.Heading == views.HeadingOnNewPage {
		keys.set("page_break", "true")
	}
	return keys
}

// keysInOrder reports whether the sort keys rank in the order of their columns, as a pass file's keys always do.
func (v *view) keysInOrder() bool {
	return slices.IsSortedFunc(v.exported.Keys, func(a, b *export.SortKey) int { return cmp.Compare(a.Column.Number, b.Column.Number) })
}

// displayKeys returns the keys that say how the format phase shows a column with some value.
func (v *view) displayKeys(c *export.Column, x term) (keys entry) {
	if c.Hidden {
		return entry{{"hidden", "true"}}
	}
	keys = dateKeys(x)
	if !v.exported.IsReport() {
		return keys
	}
	mask := x.format.Mask
	if v.isFormattedNumber(c.Number - 1) {
		mask = v.exported.Host.Media.Cells().Pictured(c.Format).Mask
	}
	keys.set("mask", string(mask))
	if heading := c.Heading(); heading != "" && !strings.EqualFold(heading, v.columnNames[c.Number-1]) {
		keys.set("heading", starter.Quote(heading))
	}
	return keys
}
