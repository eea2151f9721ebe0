package pipeline

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/store"
)

// enterEarlierOutputs lists in the report the outputs of earlier runs that will still be in the
// folder once this run is published. The report that is about to be replaced says which those can be.
func (j *job) enterEarlierOutputs() {
	j.report.Folder = j.Out
	var earlier struct {
		Outputs        []control.Output `json:"outputs"`
		EarlierOutputs []string         `json:"earlier_outputs"`
	}
	j.readIfPossible(store.ReportName+".json", &earlier)
	paths := earlier.EarlierOutputs
	for _, output := range earlier.Outputs {
		if !output.Stream && !strings.HasPrefix(output.Path, control.RejectsFolder+"/") {
			paths = append(paths, output.Path)
		}
	}
	slices.Sort(paths)
	accounted := j.accountedFor()
	j.report.EarlierOutputs = slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		if accounted[path] || !filepath.IsLocal(path) || store.IsURL(path) {
			return true
		}
		_, err := j.Storage.Size(j.ctx, store.Join(j.Out, path))
		return err != nil
	})
}

// accountedFor is the files in the output folder that this run writes, formats or removes.
func (j *job) accountedFor() map[string]bool {
	paths := map[string]bool{}
	for _, output := range j.report.Outputs {
		paths[output.Path] = true
	}
	if j.report.Command == "format" {
		out, _ := filepath.Abs(j.Out)
		for _, file := range j.report.ExtractFiles {
			if folder, _ := filepath.Abs(filepath.Dir(file.Path)); folder == out {
				paths[file.Name], paths[file.Name+extractfile.ManifestSuffix] = true, true
			}
		}
	}
	var sets map[string][]string
	j.readIfPossible(store.SetsName, &sets)
	for _, s := range j.streams {
		for _, output := range s.view.Outputs {
			if output.SplitsFiles() && !output.Discard && j.writers[output.Name] != nil {
				for _, member := range sets[output.Name] {
					paths[member] = true
				}
			}
		}
	}
	return paths
}

// readIfPossible decodes a JSON file of the output folder. One that is missing or damaged
// says nothing, and must not stop the run that will replace it.
func (j *job) readIfPossible(name string, into any) {
	if input, err := j.Storage.Open(j.ctx, store.Join(j.Out, name)); err == nil {
		_ = json.NewDecoder(input).Decode(into)
		_ = input.Close()
	}
}

// enterEarlierRejects lists in the report the rejects that earlier runs have left. They would
// pass for this run's, but cannot be removed: they may hold the only copy of a correction.
func (j *job) enterEarlierRejects() {
	paths, _ := j.Storage.Glob(j.ctx, store.Join(j.Out, control.RejectsFolder, "*")) // They may be for another's eyes only.
	own := map[string]bool{}
	for _, output := range j.report.Outputs {
		own[output.Path] = true
	}
	for _, path := range paths {
		if name := control.RejectsFolder + "/" + filepath.Base(path); !own[name] {
			j.report.EarlierRejects = append(j.report.EarlierRejects, name)
		}
	}
}

// enterKeptOnFailure makes the report list only the files that a failed run publishes: its rejects.
func (j *job) enterKeptOnFailure() {
	j.report.Folder = j.Out
	j.report.Outputs, j.report.EarlierOutputs, j.report.EarlierRejects = nil, nil, nil
	for _, file := range j.folder.Files() {
		if file.Target.KeptOnFailure {
			j.report.Outputs = append(j.report.Outputs, control.Output{Path: file.Path, Records: file.Records, Bytes: file.Bytes, Checksum: file.Checksum})
		}
	}
}
