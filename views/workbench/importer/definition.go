package importer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// define writes the view's body. Sources whose logic differs each get a view of their own, which feeds it.
func (v *view) define(branches []*branch) {
	first := branches[0]
	head, columns := entry{{"id", strconv.Itoa(v.ID)}}, first.columns()
	if inputs, alike := sharedLogic(branches); alike {
		head.set("source", list(inputs))
		head.set("where", logic(first.where.text))
	} else {
		head.set("source", list(v.addHelpers(branches)))
		for i := range columns {
			if !columns[i].calculates() {
				columns[i].keys = nil // the helpers give it its value
			}
		}
	}
	if v.exported.Formatted() && v.exported.WorkFile > 1 {
		head.set("extract_file", strconv.Itoa(v.exported.WorkFile))
	}
	for i := range columns {
		c := &columns[i]
		switch isTitle := i >= len(v.kinds); {
		case !isTitle:
			c.keys = counted(append(c.keys, v.role(i)...))
		case v.exported.Kind == views.Summary:
			c.keys = append(c.keys, pair{"aggregate", "first"}, pair{"subtotal", "false"})
		}
	}
	v.body = slices.Concat(head.block(), v.columnLines(append(columns, v.hiddenColumns()...)), first.finishing().block())
}

// sharedLogic returns the inputs of all the branches, and whether one view can read them:
// the branches must have the same logic, and no input in common.
func sharedLogic(branches []*branch) (inputs []string, alike bool) {
	first := branches[0]
	for _, b := range branches {
		repeated := slices.ContainsFunc(b.inputs, func(name string) bool { return slices.Contains(inputs, name) })
		sameColumns := slices.EqualFunc(b.formulas, first.formulas, func(x, y formula) bool { return slices.Equal(x.keys, y.keys) })
		if repeated || !sameColumns || b.where != first.where {
			return nil, false
		}
		inputs = append(inputs, b.inputs...)
	}
	return inputs, true
}

// counted spells a sum of ones as a count.
func counted(keys entry) entry {
	if len(keys) >= 2 && keys[0] == (pair{"value", "1"}) && keys[1] == (pair{"aggregate", "sum"}) {
		return append(entry{{"aggregate", "count"}}, keys[2:]...)
	}
	return keys
}

// addHelpers writes a view for each branch, which leaves calculations to the view that it feeds. It returns their names.
func (v *view) addHelpers(branches []*branch) (names []string) {
	const longestStem = 25
	for n, b := range branches {
		name := v.sourceNames.take(fmt.Sprint(v.Name[:min(len(v.Name), longestStem)], "_", n+1), "view")
		head := entry{{"source", list(b.inputs)}}
		head.set("where", logic(b.where.text))
		columns := b.columns()
		if i := slices.IndexFunc(columns, column.calculates); i >= 0 {
			columns = slices.DeleteFunc(columns, column.calculates)
			if slices.ContainsFunc(columns[i:], column.readsByNumber) {
				v.fail("its sources differ, and read columns by number past one that is calculated")
			}
		}
		body := slices.Concat(head.block(), v.columnLines(columns), []string{"output: none"})
		v.helpers = append(v.helpers, nested(name+":", body)...)
		names = append(names, name)
	}
	return names
}

// column is an item of a view's columns. Its first key, if it has one, says how it gets its value.
type column struct {
	name     string
	keys     entry
	comments []string
}

func (c column) calculates() bool { return len(c.keys) > 0 && c.keys[0].key == "calculate" }

func (c column) readsByNumber() bool {
	return slices.ContainsFunc(c.keys, func(p pair) bool { return strings.Contains(p.value, "COL.") })
}

func (c column) lines() []string {
	if len(c.keys) == 0 {
		return append(c.comments, "- "+c.name)
	}
	return append(c.comments, append(entry{{"name", c.name}}, c.keys...).item()...)
}

// columns returns the export's columns and the titles of its keys, with their values but not their roles.
func (b *branch) columns() (columns []column) {
	if b.copies {
		return nil
	}
	for i, f := range b.formulas {
		name := b.columnNames[i]
		// A column needs no value if it is named after its field.
		keys := slices.DeleteFunc(slices.Clone(f.keys), func(p pair) bool { return p == pair{"value", name} })
		comments := append(commentsIn(b.source.Columns[i].Logic), commentsIn(b.exported.Columns[i].Calculation)...)
		columns = append(columns, column{name, keys, comments})
	}
	for _, key := range b.exported.Keys {
		source := b.source.Columns[key.Column.Number-1]
		if source.TitleLookup == nil || !b.exported.IsReport() {
			continue
		}
		if lookup := b.path(source.TitleLookup, &logictext.Name{}); lookup != "" {
			keys := entry{{"value", b.fieldFound(lookup, source.Title).text}, {"default", "NO TITLE FOUND"}}
			columns = append(columns, column{name: b.columnNames[key.Column.Number-1] + "_title", keys: keys})
		}
	}
	return columns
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

// hiddenColumns are what a pass file needs to sort and group as the export does.
func (v *view) hiddenColumns() (columns []column) {
	if !v.exported.Formatted() {
		return nil
	}
	hidden := func(name string, keys entry) {
		columns = append(columns, column{name: v.taken.take(name, "key"), keys: append(keys, pair{"hidden", "true"})})
	}
	if !v.keysInOrder() {
		for _, key := range v.exported.Keys {
			n := key.Column.Number
			hidden("by_"+v.columnNames[n-1], append(entry{{"value", fmt.Sprint("COL.", n)}}, v.sortKeys(key)...))
		}
	}
	if v.exported.Kind == views.Summary && len(v.exported.Keys) == len(v.exported.Columns) {
		hidden("records", entry{{"aggregate", "count"}})
	}
	return columns
}

func (v *view) columnLines(columns []column) []string {
	if v.copies {
		v.differs("it lists the fields of its source, and z/OS copies the records as they are")
		return []string{"columns: all"}
	}
	var lines []string
	for _, c := range columns {
		lines = append(lines, c.lines()...)
	}
	return nested("columns:", lines)
}

// finishing returns the keys that act on finished rows.
func (b *branch) finishing() (keys entry) {
	exported, report := b.exported, b.exported.IsReport()
	if program := b.parse(exported.FormatFilter, logictext.FormatFilter); program != nil {
		b.byName = true
		keys.set("having", logic(b.selection(program[0].(*logictext.Select)).text))
	}
	if limit := exported.Host.Limit; limit > 0 && report {
		b.note(Whole, "the report does not end after %d lines", limit)
	} else if limit > 0 {
		keys.set("limit", strconv.FormatInt(limit, 10))
	}
	if report {
		keys.set("title", starter.Quote(strings.NewReplacer("_", " ", "{", "", "}", "").Replace(exported.Name)))
	}
	return keys
}

// lines is the whole definition. Its output depends on what became of the view's readers.
func (v *view) lines() []string {
	if v.body == nil {
		return nil
	}
	output := "csv"
	switch host := v.exported.Host; {
	case slices.ContainsFunc(v.readers, func(reader *view) bool { return reader.Fate() != LeftOut }):
		output = "none"
	case v.exported.IsReport() && v.exported.Formatted():
		output = "report"
	case strings.ContainsRune(";|\t", host.Delimiter):
		output = entry{{"format", "csv"}, {"delimiter", strconv.Quote(string(host.Delimiter))}}.flow()
	}
	return slices.Concat(v.helpers, nested(v.Name+":", v.body), []string{"  output: " + output})
}
