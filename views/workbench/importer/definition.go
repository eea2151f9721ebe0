package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// column is an item of an output's columns.
type column struct {
	name string
	// value indexes the value that the column has from each record, or is -1 if it has none.
	value int
	// decimals is the column's number of decimals, or -1 to take it from the value's format.
	decimals int
	keys     entry
}

// recorded returns a column that has a value from each record.
func (o *output) recorded(value int, name string, decimals int) column {
	o.used[value] = true
	return column{name: name, value: value, decimals: decimals}
}

func (v *view) addColumns(o *output) {
	switch {
	case o.copies():
	case o.formatted:
		v.addFormatPhase(o)
	default:
		for i, c := range v.exported.Columns {
			shown := o.recorded(i, v.columnNames[i], -1)
			if shown.keys = dateKeys(o.parts[0].values[i]); c.Area != views.DT && o.writes != logictext.SourceView {
				shown.keys = entry{{"hidden", "true"}} // COL.n may read it.
			}
			o.columns = append(o.columns, shown)
		}
		if v.keepsExtractLimit() {
			o.finishing.set("limit", strconv.FormatInt(v.exported.ExtractLimit, 10))
		}
	}
}

// keepsExtractLimit reports whether the view has an extract limit that comes to the same as a limit on its rows.
func (v *view) keepsExtractLimit() bool {
	return v.exported.ExtractLimit > 0 && len(v.parts) == 1 && len(v.outputs) == 1 && !v.outputs[0].formatted && !v.outputs[0].copies()
}

// dateKeys shows a date in the layout that z/OS stores.
func dateKeys(x term) (keys entry) {
	if x.kind == date && x.format.Date != "CCYY-MM-DD" {
		keys.set("date", starter.Quote(string(x.format.Date)))
	}
	return keys
}

// formula returns the keys that give a column its value. decimals is as in column.
func formula(name string, x term, decimals int) (keys entry) {
	if x.fallback != "" && x.whens == nil {
		x.text = x.unguarded
	}
	if x.text != name {
		keys.set("value", x.spelled())
	}
	switch {
	case x.fallback == "" || x.whens != nil:
	case x.kind == text && !strings.ContainsAny(x.fallback, " 0"), x.kind == number:
		keys.set("default", x.fallback)
	default:
		keys.set("default", starter.Quote(strings.Trim(x.fallback, `"`)))
	}
	if decimals < 0 {
		decimals = decimalsShown(x.format)
	}
	if x.kind == number && x.decimals != decimals {
		keys.set("decimals", strconv.Itoa(decimals))
	}
	return keys
}

// columnLines spells a column, and a sum of ones as a count.
func columnLines(name string, keys entry) []string {
	if len(keys) >= 2 && keys[0] == (pair{"value", "1"}) && keys[1] == (pair{"aggregate", "sum"}) {
		keys = append(entry{{"aggregate", "count"}}, keys[2:]...)
	}
	if len(keys) == 0 {
		return []string{"- " + name}
	}
	return append(entry{{"name", name}}, keys...).item()
}

// head returns the keys that say which records a part takes.
func (p *part) head() entry {
	var sources []string
	for _, in := range p.inputs {
		sources = append(sources, in.name())
	}
	head := entry{{"source", list(sources)}}
	head.setCondition("where", p.where)
	return head
}

// comments returns those in the logic of a column.
func (p *part) comments(column int) []string {
	if column >= len(p.source.Columns) {
		return nil
	}
	return append(commentsIn(p.source.Columns[column].Logic), commentsIn(p.exported.Columns[column].Calculation)...)
}

// commentsIn returns the lines of some logic that are comments, and more than a rule.
func commentsIn(logic export.Logic) (comments []string) {
	for line := range strings.Lines(logic.Text) {
		if remark, is := strings.CutPrefix(strings.TrimSpace(line), "'"); is && strings.Trim(remark, "'*-= ") != "" {
			comments = append(comments, comment(strings.TrimSpace(remark)))
		}
	}
	return comments
}

// valueName names a value in a part that feeds other views.
func (p *part) valueName(i int) string {
	switch {
	case p.copies():
		return p.wantedName(i)
	case i < len(p.columnNames):
		return p.columnNames[i]
	}
	return "_title_" + strconv.Itoa(i-len(p.columnNames)+1)
}

// feederLines defines a part that only feeds other views. It has no id, so that such parts run in the order that they are listed.
func (p *part) feederLines(o *output) []string {
	var columns []string
	for i, x := range p.values {
		decimals := -1
		switch {
		case p.copies():
			decimals = x.decimals
		case o != nil && !o.used[i]:
			x, decimals = numeral("0"), 0 // The column is there only so that COL.n still numbers the others.
		case p.formatted && i < len(p.columnNames) && p.isFormattedNumber(i):
			decimals = min(x.decimals, keptDecimals)
		}
		if !p.copies() {
			columns = append(columns, p.comments(i)...)
		}
		columns = append(columns, columnLines(p.valueName(i), formula(p.valueName(i), x, decimals))...)
	}
	body := nested("columns:", columns)
	switch {
	case o != nil && o.copies():
		body = []string{"columns: all"}
	case columns == nil:
		body = []string{"columns: [{name: record, value: 1}]"}
	}
	output := "none"
	if o == nil && !slices.ContainsFunc(p.readers, func(reader *view) bool { return reader.Fate() != LeftOut }) {
		output = "csv"
	}
	return nested(p.name+":", slices.Concat(p.head().block(), body, []string{"output: " + output}))
}

// outputLines defines an output. Only the view's first has its id.
func (v *view) outputLines(o *output) []string {
	var head entry
	if o == v.outputs[0] {
		head.set("id", strconv.Itoa(v.ID))
	}
	first := o.parts[0]
	if len(o.parts) == 1 {
		head = append(head, first.head()...)
	} else {
		var sources []string
		for _, p := range o.parts {
			sources = append(sources, p.name)
		}
		head.set("source", list(sources))
	}
	if o.formatted && v.exported.WorkFile > 1 {
		head.set("extract_file", strconv.Itoa(v.exported.WorkFile))
	}
	var columns []string
	for i, c := range o.columns {
		var keys entry
		if len(o.parts) == 1 {
			columns = append(columns, first.comments(i)...)
		}
		if c.value >= 0 {
			x := first.values[c.value]
			if len(o.parts) > 1 {
				x = x.named(first.valueName(c.value))
				x.decimals = inexact // The parts may differ in theirs.
			}
			keys = formula(c.name, x, c.decimals)
		}
		columns = append(columns, columnLines(c.name, append(keys, c.keys...))...)
	}
	body := nested("columns:", columns)
	if o.copies() {
		body = []string{"columns: all"}
	}
	return nested(o.name+":", slices.Concat(head.block(), body, o.finishing.block(), []string{"output: " + v.outputFormat(o)}))
}

func (v *view) outputFormat(o *output) string {
	switch delimiter := v.exported.Host.Delimiter; {
	case o.formatted && v.exported.IsReport():
		return "report"
	case strings.ContainsRune(";|\t", delimiter):
		return entry{{"format", "csv"}, {"delimiter", strconv.Quote(string(delimiter))}}.flow()
	}
	return "csv"
}

// lines defines all that the view has become.
func (v *view) lines() (lines []string) {
	for _, p := range v.parts {
		switch i := slices.IndexFunc(v.outputs, func(o *output) bool { return o.target == p.target }); {
		case i < 0:
			lines = append(lines, p.feederLines(nil)...)
		case len(v.outputs[i].parts) > 1:
			lines = append(lines, p.feederLines(v.outputs[i])...)
		}
	}
	for _, o := range v.outputs {
		if len(v.outputs) > 1 {
			lines = append(lines, comment("What it writes to "+o.dd+"."))
		}
		lines = append(lines, v.outputLines(o)...)
	}
	return lines
}
