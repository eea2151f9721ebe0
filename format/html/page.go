package html

import (
	"cmp"
	_ "embed"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	pageStyle string

	// The page has these as one script, in this order.

	//go:embed lines.js
	linesScript string
	//go:embed screen.js
	screenScript string
	//go:embed drill.js
	drillScript string
	//go:embed print.js
	printScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(pageStyle) },
		"script": func() template.JS { return template.JS(linesScript + screenScript + drillScript + printScript) },
	}).Parse(pageText))
})

// page is what the template shows round the rows.
type page struct {
	Title string
	// Stamp names the run, and Report is the address of its control report, if that is known.
	Stamp, Report string
	Headings      []string
	// Figures and Dates number their columns from 1.
	Figures, Dates []int
	Folds          []fold
	View           view

	// These are known once the rows have ended.
	Empty          bool
	Limit, Trailer string
}

// fold is a button that hides all lines beneath a level.
type fold struct {
	Level int
	Label string
}

// view is what the script needs to know, and gets as JSON.
type view struct {
	// Drill is the words of the drill command that come before the keys.
	Drill []string `json:"drill"`
	// Wider is set if the file has only some of the rows that have a line's keys.
	Wider bool `json:"wider,omitempty"`
	// Keys are the sort keys. A total of level n has the first n.
	Keys []key `json:"keys"`
	// Labels are the places, among the shown columns, of those that say what a line is.
	Labels []int `json:"labels"`
}

type key struct {
	// Name is empty, and Place -1, for a hidden key.
	Name  string `json:"name"`
	Place int    `json:"place"`
}

func newPage(spec *output.Spec) page {
	p := page{Title: cmp.Or(spec.Title, spec.View), View: view{Wider: spec.SplitOffKeys, Keys: []key{}, Labels: []int{}}}
	const fingerprintDigits = 12 // as the control report abridges it
	if run := spec.Run; run.Fingerprint != "" {
		p.Stamp = "Run date " + run.Date + ", fingerprint " + run.Fingerprint[:min(len(run.Fingerprint), fingerprintDigits)]
	}
	if limit := spec.Run.SourceLimit; limit > 0 {
		p.Stamp += ". Limited to " + control.Plural(limit, "record") + " of each file"
	}
	if spec.Path == "" {
		p.Report = strings.Repeat("../", strings.Count(spec.Name, "/")) + store.ReportName + ".html"
	}
	places := map[int]int{}
	for i, c := range spec.Shown() {
		places[i] = len(p.Headings)
		p.Headings = append(p.Headings, c.Label())
		if c.Key {
			p.View.Labels = append(p.View.Labels, places[i])
		}
		switch {
		case c.Indented:
		case c.Kind == value.KindNumber || c.Kind == value.KindReal:
			p.Figures = append(p.Figures, len(p.Headings))
		case c.Kind == value.KindDate:
			p.Dates = append(p.Dates, len(p.Headings))
		}
	}
	if len(p.View.Labels) == 0 && len(p.Headings) > 1 && (p.Figures == nil || p.Figures[0] > 1) {
		p.View.Labels = []int{0}
	}

	p.View.Drill = append(append([]string{"gvbmr95", "drill"}, spec.Run.Arguments...), "--view", spec.View)
	for _, index := range sortKeys(spec) {
		k := key{Place: -1}
		if place, shown := places[index]; shown {
			k = key{spec.Columns[index].Name, place}
		}
		p.View.Keys = append(p.View.Keys, k)
	}

	for level := range spec.Levels {
		label := output.GrandTotal
		if level > 0 {
			c := &spec.Columns[spec.Keys[level-1]]
			if c.Hidden && spec.Tree() != nil {
				continue
			}
			label = c.Label()
		}
		p.Folds = append(p.Folds, fold{level, label})
	}
	return p
}

// sortKeys returns the keys that the rows are in the order of, and then those that an order has put out of it.
func sortKeys(spec *output.Spec) []int {
	keys := slices.Clone(spec.Keys)
	for i, c := range spec.Columns {
		if c.Key && !slices.Contains(keys, i) {
			keys = append(keys, i)
		}
	}
	return keys
}
