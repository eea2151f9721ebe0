package pipeline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/pipeline/internal/inputs"
	"github.com/onepass/onepass/views"
)

// Outline is what a scheduler needs to know of a pass before it shares the work out.
type Outline struct {
	// Inputs are the paths or patterns of the event files, and References those of the reference files.
	Inputs, References []string
	// Definitions are the paths of all the files that define the pass, its copybooks too.
	Definitions []string
	// Targets are the files that Run would write.
	Targets []Target
	// Bindings are those of the pass that Format must be given again.
	Bindings []Binding
	// Groups names every view once. One call of Format must take the whole of a group, as its views share a file.
	Groups [][]string
	// Stages run one after another, and there is at least one. See ExtractOptions.Stage.
	Stages []OutlineStage
	// Warnings are those about the definitions.
	Warnings []string
}

// OutlineStage says how one stage can be shared out.
type OutlineStage struct {
	// WhyWhole says why the stage can have only one share. It is empty if there may be any number.
	WhyWhole string
	// Kept names the views whose rows Format must finish, with Extracts.Rows, before the next stage can start.
	Kept []string
}

// Survey refuses the definitions that Run would refuse, and reads no data.
func Survey(pass Pass) (*Outline, error) {
	s, err := newScan("run", pass, Options{})
	if err != nil {
		return nil, err
	}
	for _, stream := range s.streams {
		stream.outputs = true
	}
	if err := s.checkOutputExits(); err != nil {
		return nil, err
	}
	if err := extract.CheckPartitions(s.program); err != nil {
		return nil, refused(err)
	}
	outline := &Outline{
		Inputs: s.partitionPaths(inputs.Events(s.program)), References: s.partitionPaths(inputs.References(s.program)),
		Targets: s.targets(s.streams), Groups: groupViews(s.streams), Warnings: s.report.Warnings,
	}
	for _, definition := range s.report.Definitions {
		outline.Definitions = append(outline.Definitions, definition.Path)
	}
	for _, st := range s.stages {
		stage := OutlineStage{WhyWhole: extract.WhyWhole(st.Stage)}
		for _, view := range st.Kept {
			stage.Kept = append(stage.Kept, view.Name)
		}
		outline.Stages = append(outline.Stages, stage)
	}
	model := slices.Concat(s.program.Pass.Views, s.program.Pass.Datasets)
	for _, binding := range pass.Bindings {
		// The output is bound already, so the error says only that.
		if found, _ := binding.BindOutput(model); found {
			outline.Bindings = append(outline.Bindings, binding)
		}
	}
	return outline, nil
}

// partitionPaths leaves out DUMMY and the files of read exits.
func (s *scan) partitionPaths(files []*views.File) (paths []string) {
	for _, partition := range inputs.Partitions(files) {
		if _, isExit := s.exits.UseAt(partition.Path); partition.Path != "" && !isExit {
			paths = append(paths, partition.Path)
		}
	}
	return paths
}

// groupViews joins the views that share an output, or that Extracts.Views could not tell apart.
func groupViews(streams []*stream) [][]string {
	// Each stream points to another of its group, and a group's leader to itself.
	leaders := make([]int, len(streams))
	owners := map[string]int{} // the latest stream to have each label
	leader := func(i int) int {
		for leaders[i] != i {
			i = leaders[i]
		}
		return i
	}
	for i, s := range streams {
		leaders[i] = i
		labels := []string{"view " + strings.ToLower(s.view.Name), "view " + strconv.Itoa(int(s.view.ID))}
		for _, output := range s.view.Outputs {
			labels = append(labels, "file "+output.Name)
		}
		for _, label := range labels {
			if owner, ok := owners[label]; ok {
				leaders[leader(i)] = leader(owner)
			}
			owners[label] = i
		}
	}
	groups := make([][]string, len(streams))
	for i, s := range streams {
		groups[leader(i)] = append(groups[leader(i)], s.view.Name)
	}
	return slices.DeleteFunc(groups, func(group []string) bool { return group == nil })
}
