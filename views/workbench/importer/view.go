package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/starter"
	"github.com/onepass/onepass/views/workbench/export"
)

// view rewrites one view.
type view struct {
	*importer
	View
	exported *export.View
	// pipe is the pipe or token that the view writes, if any. With copies it writes its input.
	pipe   *export.PhysicalFile
	copies bool

	columnNames []string
	taken       names
	// kinds describe the columns, once every source has been rewritten.
	kinds            []term
	feeders, readers []*view
	// helpers are the views that bring several sources to one shape, and body is the view without its output.
	helpers, body []string

	// place names the column being rewritten, and calculating is set if that is its calculation.
	place       string
	calculating bool
}

// view returns a view rewritten, after those that feed it.
func (m *importer) view(exported *export.View) *view {
	if v := m.views[exported]; v != nil {
		return v
	}
	v := &view{importer: m, exported: exported, taken: names{}, View: View{ID: exported.ID, At: exported.At}}
	v.Name, m.views[exported] = m.sourceNames.take(exported.Name, "view"), v
	if exported.Faults != nil {
		v.fail("%s", exported.Faults[0].Message)
		return v
	}
	v.noteWrites()
	v.nameColumns()
	var branches []*branch
	for _, source := range exported.Sources {
		branches = append(branches, v.branch(source))
	}
	v.settleKinds(branches)
	v.compose(branches)
	v.noteSettings()
	return v
}

func (v *view) note(fate Fate, format string, args ...any) {
	note := Note{fate, fmt.Sprintf(format, args...)}
	if v.place != "" {
		note.Text = v.place + ": " + note.Text
	}
	if !slices.Contains(v.Notes, note) {
		v.Notes = append(v.Notes, note)
	}
}

func (v *view) differs(format string, args ...any) { v.note(Differs, format, args...) }

// fail leaves the view out, and returns a term to go on with.
func (v *view) fail(format string, args ...any) term {
	v.note(LeftOut, format, args...)
	return term{text: "?"}
}

// inherit passes on to a view what became of those that feed it.
func (v *view) inherit() {
	feeders := slices.Clone(v.feeders)
	for i := 0; i < len(feeders); i++ {
		if feeder := feeders[i]; feeder.Fate() > v.Fate() {
			v.note(feeder.Fate(), "it is fed by %s; see there", feeder.Name)
		}
		for _, earlier := range feeders[i].feeders {
			if !slices.Contains(feeders, earlier) {
				feeders = append(feeders, earlier)
			}
		}
	}
}

func (v *view) parse(logic export.Logic, context logictext.Context) []logictext.Statement {
	program, fault := logic.Parse(context)
	if fault != nil {
		v.fail("line %d: %s", fault.At.Line, fault.Message)
	}
	return program
}

func (v *view) noteWrites() {
	writes := v.exported.Writes
	for _, w := range writes {
		source := v.exported.Source(w.Write)
		switch {
		case w.Exit != nil:
			v.differs("its records do not pass through the write exit %s", w.Exit.Name)
		case w.File != writes[0].File || w.Extract != writes[0].Extract || source != v.exported.Source(writes[0].Write):
			v.fail("it writes to several places: make a view for each")
		case (source == logictext.SourceView) != (v.exported.Kind != views.ExtractOnly) || source == logictext.SourceView && w.File != nil:
			v.fail("WRITE(SOURCE=%s) does not suit its type", source)
		}
		if v.copies = source == logictext.SourceInput; w.File != nil && w.File.Pipe {
			v.pipe = w.File
		}
	}
}

// nameColumns names a column as the readers of its pipe do, or else after its heading or its field.
func (v *view) nameColumns() {
	layout, offset := v.pipedLayout(), 0
	for i, c := range v.exported.Columns {
		name := ""
		if c.Area == views.DT {
			if at := slices.IndexFunc(layout, func(f *export.Field) bool { return f.Offset == offset && f.Format.Length == c.Format.Length }); at >= 0 {
				name = v.fieldName(layout[at])
			}
			offset += c.Format.Length
		}
		if program, _ := v.exported.Sources[0].Columns[i].Logic.Parse(logictext.ColumnLogic); name == "" && len(program) == 1 {
			if assign, ok := program[0].(*logictext.Assign); ok {
				if field, ok := assign.Value.(*logictext.Name); ok {
					name = cmp.Or(c.Heading(), field.String())
				}
			}
		}
		v.columnNames = append(v.columnNames, v.taken.take(cmp.Or(name, c.Heading()), fmt.Sprint("column_", c.Number)))
	}
}

// pipedLayout is the fields of the first view that reads the view's pipe.
func (v *view) pipedLayout() []*export.Field {
	for _, reader := range v.export.Views {
		for _, source := range reader.Sources {
			if v.pipe != nil && source.File != nil && slices.Contains(source.File.Files, v.pipe) {
				return source.Record.Fields
			}
		}
	}
	return nil
}

func (v *view) settleKinds(branches []*branch) {
	if v.copies {
		return
	}
	for i, c := range v.exported.Columns {
		var values []term
		for _, b := range branches {
			values = append(values, b.formulas[i].term)
		}
		v.place = "column " + v.columnNames[i]
		v.kinds = append(v.kinds, branches[0].unify(values, c))
	}
	v.place = ""
}

// compose writes the view. Sources whose logic differs each get a view of their own, which feeds it.
func (v *view) compose(branches []*branch) {
	first := branches[0]
	var inputs []string
	alike := true
	for _, b := range branches {
		alike = alike && b.where == first.where && !slices.ContainsFunc(b.inputs, func(name string) bool { return slices.Contains(inputs, name) }) &&
			slices.EqualFunc(b.formulas, first.formulas, func(x, y formula) bool { return slices.Equal(x.keys, y.keys) })
		inputs = append(inputs, b.inputs...)
	}
	head, columns := entry{{"id", strconv.Itoa(v.ID)}}, first.columns()
	if alike {
		head.set("source", list(inputs))
		head.set("where", logic(first.where.text))
	} else {
		head.set("source", list(v.addHelpers(branches)))
		for i, column := range columns {
			if !column.calculates() {
				columns[i].entry = column.entry[:1]
			}
		}
	}
	if v.exported.Kind != views.ExtractOnly && v.exported.WorkFile > 1 {
		head.set("extract_file", strconv.Itoa(v.exported.WorkFile))
	}
	for i := range columns {
		if i < len(v.kinds) {
			columns[i].entry = counted(append(columns[i].entry, v.role(i)...))
		} else if v.exported.Kind == views.Summary {
			columns[i].entry = append(columns[i].entry, entry{{"aggregate", "first"}, {"subtotal", "false"}}...)
		}
	}
	v.body = slices.Concat(head.block(), v.columnLines(append(columns, v.hiddenColumns()...)), first.finishing().block())
}

// counted spells a sum of ones as a count.
func counted(e entry) entry {
	if len(e) > 2 && e[1] == [2]string{"value", "1"} && e[2] == [2]string{"aggregate", "sum"} {
		return slices.Concat(e[:1], entry{{"aggregate", "count"}}, e[3:])
	}
	return e
}

func (v *view) addHelpers(branches []*branch) (names []string) {
	for n, b := range branches {
		name := v.sourceNames.take(fmt.Sprint(v.Name[:min(len(v.Name), 25)], "_", n+1), "view")
		head := entry{{"source", list(b.inputs)}}
		head.set("where", logic(b.where.text))
		columns := b.columns()
		if i := slices.IndexFunc(columns, column.calculates); i >= 0 {
			if columns = slices.DeleteFunc(columns, column.calculates); strings.Contains(fmt.Sprint(columns[i:]), "COL.") {
				v.fail("its sources differ, and read columns by number past one that is calculated")
			}
		}
		body := slices.Concat(head.block(), v.columnLines(columns), []string{"output: none"})
		v.helpers, names = append(append(v.helpers, name+":"), indented("  ", body)...), append(names, name)
	}
	return names
}

// column is an item of a view's columns, whose first key is its name.
type column struct {
	entry
	comments []string
}

func (c column) calculates() bool { return len(c.entry) > 1 && c.entry[1][0] == "calculate" }

// columns returns the export's columns and the titles of its keys, with their values but not their roles.
func (b *branch) columns() (columns []column) {
	if b.copies {
		return nil
	}
	for i, f := range b.formulas {
		c := column{entry: entry{{"name", b.columnNames[i]}}}
		for _, key := range f.keys {
			if key != [2]string{"value", b.columnNames[i]} {
				c.entry = append(c.entry, key)
			}
		}
		for line := range strings.Lines(b.source.Columns[i].Logic.Text + "\n" + b.exported.Columns[i].Calculation.Text) {
			if remark, is := strings.CutPrefix(strings.TrimSpace(line), "'"); is && strings.Trim(remark, "'*-= ") != "" {
				c.comments = append(c.comments, comment(strings.TrimSpace(remark)))
			}
		}
		columns = append(columns, c)
	}
	for _, key := range b.exported.Keys {
		source := b.source.Columns[key.Column.Number-1]
		if source.TitleLookup == nil || b.exported.Host.Media != views.HostReport {
			continue
		}
		if lookup := b.path(source.TitleLookup, &logictext.Name{}); lookup != "" {
			columns = append(columns, column{entry: entry{
				{"name", b.columnNames[key.Column.Number-1] + "_title"}, {"value", b.fieldFound(lookup, source.Title).text}, {"default", "NO TITLE FOUND"},
			}})
		}
	}
	return columns
}

// hiddenColumns are what a pass file needs to sort and group as the export does.
func (v *view) hiddenColumns() (columns []column) {
	if v.exported.Kind == views.ExtractOnly {
		return nil
	}
	hidden := func(name string, keys entry) {
		columns = append(columns, column{entry: slices.Concat(entry{{"name", v.taken.take(name, "key")}}, keys, entry{{"hidden", "true"}})})
	}
	for _, key := range v.exported.Keys {
		if n := key.Column.Number; !v.keysInOrder() {
			hidden("by_"+v.columnNames[n-1], append(entry{{"value", fmt.Sprint("COL.", n)}}, sortKeys(key, v.exported.Host.Media == views.HostReport)...))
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
		if lines = append(lines, c.comments...); len(c.entry) == 1 {
			lines = append(lines, "- "+c.entry[0][1])
		} else {
			lines = append(lines, c.item()...)
		}
	}
	return append([]string{"columns:"}, indented("  ", lines)...)
}

// finishing returns the keys that act on finished rows.
func (b *branch) finishing() (keys entry) {
	exported, report := b.exported, b.exported.Host.Media == views.HostReport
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

func (v *view) noteSettings() {
	exported := v.exported
	if exported.ExtractLimit > 0 {
		v.differs("it does not stop after %d extract records", exported.ExtractLimit)
	}
	if exported.FormatExit != nil {
		v.differs("its rows do not pass through the format exit %s", exported.FormatExit.Module)
	}
	if exported.Host.InheritBlanks {
		v.differs("a blank cell does not inherit from the record before")
	}
	if exported.Host.ZeroSuppress {
		v.differs("lines whose numbers are all zero are printed; a having can drop them")
	}
	if exported.Host.Header != nil || exported.Host.Footer != nil {
		v.note(Whole, "the report has a title in place of the export's page header and footer")
	}
	if slices.ContainsFunc(exported.Keys, func(k *export.SortKey) bool { return k.Host.Label != "" || k.Host.SubtotalLabel != "" }) &&
		exported.Host.Media == views.HostReport {
		v.note(Whole, "sort keys are columns, without their labels and break headings")
	}
	if exported.Kind != views.ExtractOnly && !v.copies {
		v.noteOrder()
	}
}

func (v *view) lines() []string {
	if v.body == nil {
		return nil
	}
	output := "csv"
	switch host := v.exported.Host; {
	case slices.ContainsFunc(v.readers, func(reader *view) bool { return reader.Fate() != LeftOut }):
		output = "none"
	case host.Media == views.HostReport && v.exported.Kind != views.ExtractOnly:
		output = "report"
	case strings.ContainsRune(";|\t", host.Delimiter):
		output = entry{{"format", "csv"}, {"delimiter", strconv.Quote(string(host.Delimiter))}}.flow()
	}
	return slices.Concat(v.helpers, []string{v.Name + ":"}, indented("  ", v.body), []string{"  output: " + output})
}
