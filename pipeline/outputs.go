package pipeline

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// targets lists the files that formatting some streams will write, and notes their writers for the report.
func (j *job) targets(streams []*stream) []store.Target {
	var targets []store.Target
	// An export's views may share a DD. Two views of a pass file with one output are left for the folder to refuse.
	shared := map[string]bool{}
	for _, s := range streams {
		exported := s.view.Host != nil
		for _, output := range s.view.Outputs {
			j.writers[output.Name] = append(j.writers[output.Name], s.view.Name)
			if output.Discard || exported && shared[output.Name] {
				continue
			}
			shared[output.Name] = exported
			target := store.Target{Name: output.Name, Path: output.Path}
			if output.SplitsFiles() {
				target.Set = output.Name
			}
			if output.Format != views.XLSX || !slices.Contains(targets, target) { // Views may share a workbook.
				targets = append(targets, target)
			}
		}
	}
	return targets
}

// guard has the folder check the targets, and refuse any output that would replace a file that
// the job reads, or a spare one: one that the user named, perhaps by a pattern, but that goes unread.
func (j *job) guard(targets []store.Target, read, spare []string) error {
	for _, pattern := range spare {
		if pattern != "" {
			paths, _ := j.Storage.Glob(j.ctx, pattern) // What this run does not read need not be within its reach.
			read = append(read, paths...)
		}
	}
	// A Go program's rows are in no file, and Windows would refuse even to look for their path.
	read = slices.DeleteFunc(read, func(path string) bool { return strings.HasPrefix(path, views.SuppliedFolder) })
	return j.folder.Expect(read, targets)
}

// guardCorrections refuses to read the output folder's own rejects, as the
// results of those few records would replace the results of the whole input.
func (j *job) guardCorrections(read []string) error {
	rejects, err := filepath.Abs(filepath.Join(j.Out, control.RejectsFolder))
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(slices.Values(read)) {
		if folder, _ := filepath.Abs(filepath.Dir(path)); folder == rejects {
			return refused(fmt.Errorf("%s holds the rejects of a run in %s, whose outputs this run would replace: give the corrections another --out", path, j.Out))
		}
	}
	return nil
}

// otherBindings returns the paths of the bindings that name none of the job's views and targets.
// An export's job may have any number of these, and nothing says that they are not inputs.
func (j *job) otherBindings(bindings []Binding, targets []store.Target) (paths []string) {
	own := map[string]bool{}
	for _, target := range targets {
		own[strings.ToLower(target.Name)] = true
	}
	for _, s := range j.streams {
		if s.view.Host == nil {
			own[strings.ToLower(s.view.Name)] = true
		}
		for _, output := range s.view.Outputs {
			own[strings.ToLower(output.Name)] = true
		}
	}
	for _, binding := range bindings {
		if !own[strings.ToLower(binding.Name)] {
			paths = append(paths, binding.Path)
		}
	}
	return paths
}

// enterOutputs puts the finished files in the report, ahead of any others that it has.
func (j *job) enterOutputs() {
	var outputs []control.Output
	entered := map[string]bool{}
	for _, file := range j.folder.Files() {
		entered[file.Path] = true
		var name string
		if file.Target.Name != file.Path {
			name = file.Target.Name
		}
		outputs = append(outputs, control.Output{
			Path: file.Path, Name: name, Set: file.Target.Set, Views: j.writers[outputName(file.Target)],
			Records: file.Records, Bytes: file.Bytes, Checksum: file.Checksum, Stream: file.Stream,
		})
	}
	others := slices.DeleteFunc(j.report.Outputs, func(o control.Output) bool { return entered[o.Path] })
	j.report.Outputs = append(outputs, others...)
}

// outputName is the name that the model has for the output that a target is, or is a part of.
func outputName(target store.Target) string { return cmp.Or(target.Set, target.Name) }
