package control

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"sync"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageSource)) })
)

// The diagram folds away a source's further views, and only counts a view's further files.
const viewsDrawn, filesDrawn = 8, 3

// Page returns the report as one page that needs nothing else.
func (r *Report) Page() ([]byte, error) {
	var names []string
	for _, definition := range r.Definitions[:min(len(r.Definitions), filesDrawn)] {
		names = append(names, definition.Path)
	}
	var b bytes.Buffer
	err := pageTemplate().Execute(&b, map[string]any{
		"Style": template.CSS(pageStyle), "Report": r, "Pass": strings.Join(names, ", "), "Heading": r.heading(),
		"Grounds": allPrintable(r.grounds()), "Cautions": allPrintable(r.Cautions()), "Flows": r.flows(), "Sections": r.sections(),
	})
	return b.Bytes(), err
}

func allPrintable(lines []string) []string {
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return lines
}

// Body returns a section's rows as markup. A pass can have thousands of cells,
// and the template's own loops take ten times as long over them.
func (s section) Body() template.HTML {
	var b strings.Builder
	for _, row := range s.Rows {
		b.WriteString(`<tr class="` + string(row.Mark) + `">`)
		for i, cell := range row.Cells {
			b.WriteString(`<td class="` + string(s.Columns[i].Style) + `">` + template.HTMLEscapeString(cell))
		}
		b.WriteByte('\n')
	}
	return template.HTML(b.String())
}

// flow is the part of the diagram that starts from one set of sources.
type flow struct {
	Sources     []box
	Drawn, Rest []branch
}

type box struct{ Name, Detail string }

// branch leads through one view to what it writes.
type branch struct {
	Read    string
	View    box
	Written string
	Targets []box
	Failed  bool
}

func (r *Report) flows() []flow {
	outputs := map[string][]Output{}
	for _, output := range r.Outputs {
		for _, view := range output.Views {
			outputs[view] = append(outputs[view], output)
		}
	}
	var flows []flow
	places := map[string]int{}
	for _, view := range r.Views {
		key := strings.Join(view.Reads, "\x00")
		if _, ok := places[key]; !ok {
			places[key] = len(flows)
			flows = append(flows, flow{Sources: r.sourceBoxes(view.Reads)})
		}
		if f, b := &flows[places[key]], r.branch(&view, outputs); len(f.Drawn) < viewsDrawn || b.Failed {
			f.Drawn = append(f.Drawn, b)
		} else {
			f.Rest = append(f.Rest, b)
		}
	}
	return flows
}

// sourceBoxes draws files and pipes. An export's partitions go by their DD
// names rather than their file's, so the count is left to the arrows.
func (r *Report) sourceBoxes(names []string) []box {
	boxes := make([]box, len(names))
	for i, name := range names {
		boxes[i].Name = name
		var all Source
		var files int
		for _, source := range r.Sources {
			if source.Name == name {
				all.add(source)
				files++
			}
		}
		switch {
		case all.Rejected > 0:
			boxes[i].Detail = fmt.Sprintf("%s in %s, %s rejected", Plural(all.Records, "record"), Plural(files, "file"), Count(all.Rejected))
		case files > 0:
			boxes[i].Detail = Plural(all.Records, "record") + " in " + Plural(files, "file")
		case slices.ContainsFunc(r.Views, func(v View) bool { return slices.Contains(v.Feeds, name) }):
			boxes[i].Detail = "pipe"
		}
	}
	return boxes
}

func (r *Report) branch(v *View, outputs map[string][]Output) branch {
	b := branch{
		Read:    Count(v.Read) + " read",
		View:    box{v.Name, fmt.Sprintf("%s, %s extracted", v.Kind, Count(v.Extracted.Extracted))},
		Written: Plural(v.Extracted.Extracted, "record"),
		Failed:  slices.ContainsFunc(v.Asserts, func(a Asserted) bool { return !a.Holds }),
	}
	for _, output := range outputs[v.Name] {
		b.Targets = append(b.Targets, box{Name: output.Place()})
	}
	switch {
	case v.Formatted && (v.Feeds == nil || b.Targets != nil):
		b.Written = Plural(v.RowsWritten, "row")
	case v.ExtractFile != "":
		b.Written = Plural(v.ExtractRecords, "record")
		if r.Command == "extract" && r.InBalance {
			b.Targets = append(b.Targets, box{Name: v.ExtractFile})
		}
	}
	for _, name := range v.Feeds {
		b.Targets = append(b.Targets, box{Name: name})
	}
	if more := len(b.Targets) - filesDrawn; more > 1 {
		b.Targets = append(b.Targets[:filesDrawn], box{Detail: "and " + Count(more) + " more"})
	}
	if b.Targets == nil {
		b.Targets = []box{{Detail: "nothing published"}}
	}
	return b
}
