package control

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The diagram folds away a source's further views, and only counts a view's further files.
const viewsDrawn, filesDrawn = 8, 3

// flow is the part of the diagram that starts from one set of sources.
type flow struct {
	// Stage is set on the first flow of each stage, in a pass that has several.
	Stage       int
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
	failed, stage := r.failedViews(), 0
	for _, view := range slices.SortedStableFunc(slices.Values(r.Views), func(a, b View) int { return a.Stage - b.Stage }) {
		key := strconv.Itoa(view.Stage) + strings.Join(view.Reads, "\x00")
		if _, ok := places[key]; !ok {
			places[key] = len(flows)
			flows = append(flows, flow{Sources: r.sourceBoxes(view.Reads)})
		}
		f, b := &flows[places[key]], r.branch(&view, outputs)
		if view.Stage > stage {
			f.Stage, stage = view.Stage, view.Stage
		}
		if b.Failed = slices.Contains(failed, view.Name); len(f.Drawn) < viewsDrawn || b.Failed {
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
		case slices.ContainsFunc(r.Views, func(v View) bool { return v.Name == name }):
			boxes[i].Detail = "rows of a view"
		}
	}
	return boxes
}

func (r *Report) branch(v *View, outputs map[string][]Output) branch {
	b := branch{
		Read:    Count(v.Read) + " read",
		View:    box{v.Name, fmt.Sprintf("%s, %s extracted", v.Kind, Count(v.Extracted.Extracted))},
		Written: Plural(v.Extracted.Extracted, "record"),
	}
	if r.Failure != nil {
		return branch{View: box{v.Name, v.Kind}, Targets: []box{{Detail: "nothing published"}}}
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
		b.Targets = []box{{Detail: "no file"}}
	}
	return b
}
