package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/views"
)

// Assemble publishes the files of drafts, with one control report that must
// balance. The drafts are one of the whole pass, or else those of calls of Format
// that took every view between them. Any folder that holds the report of a
// failure may stand among them, and then that is what is published.
func Assemble(ctx context.Context, pass Pass, folders []string, options Options) (*Report, error) {
	outline, err := Survey(pass)
	if err != nil {
		return nil, err
	}
	j, err := newJob("run", nil, options)
	if err != nil {
		return nil, err
	}
	j.phase = "publish"
	return j.publish(ctx, func() error {
		reports := make([]*Report, len(folders))
		var failures []error
		for i, folder := range folders {
			if reports[i], err = ReadReport(j.ctx, j.Storage, within(folder, store.ReportName+".json")); errors.Is(err, fs.ErrNotExist) {
				reports[i], err = ReadReport(j.ctx, j.Storage, within(folder, store.FailedReportName+".json"))
			}
			if err != nil {
				return err
			}
			if failure := reports[i].Failure; failure != nil {
				failures = append(failures, reportedFailure{failure})
			}
		}
		if j.unite(reports); failures != nil {
			return errors.Join(failures...)
		}
		for _, view := range slices.Concat(j.report.Views, j.report.Datasets) {
			if !view.Formatted && j.report.Command == "run" {
				return fmt.Errorf("out of balance: view %s was never formatted", view.Name)
			}
		}
		return j.copyDrafts(folders, reports, outline)
	})
}

// reportedFailure is an error as a control report recorded it.
type reportedFailure struct{ *control.Failure }

func (f reportedFailure) Error() string { return f.Message }

func (f reportedFailure) Unwrap() error {
	if f.Record == nil {
		return nil
	}
	return f.Record
}

// unite makes the job's report of several that agree on the extract phase, and formatted different views.
func (j *job) unite(reports []*Report) {
	whole := j.report
	*whole = *reports[0]
	if whole.Outputs = nil; whole.Command != "format" {
		return
	}
	whole.Command, whole.ExtractFiles = "run", nil
	whole.Options["max-rejects"] = strconv.FormatInt(j.MaxRejects, 10)
	for _, file := range reports[0].ExtractFiles {
		if i := slices.IndexFunc(whole.ExtractFiles, func(f control.ExtractFile) bool { return f.Name == file.Name }); i >= 0 {
			whole.ExtractFiles[i].Records += file.Records
		} else {
			whole.ExtractFiles = append(whole.ExtractFiles, control.ExtractFile{Name: file.Name, Records: file.Records})
		}
	}
	for _, report := range reports[1:] {
		takeFormatted(whole.Views, report.Views)
		takeFormatted(whole.Datasets, report.Datasets)
		// Every report repeats the extract phase's events, and only one has more of a view's own.
		for _, event := range report.Events {
			same := func(e control.Event) bool {
				return e.Kind == event.Kind && e.Subject == event.Subject && e.What == event.What
			}
			if i := slices.IndexFunc(whole.Events, same); i >= 0 {
				whole.Events[i].Count = max(whole.Events[i].Count, event.Count)
			} else {
				whole.Events = append(whole.Events, event)
			}
		}
		last, own := &whole.Phases[len(whole.Phases)-1], report.Phases[len(report.Phases)-1]
		last.Seconds, last.Memory, last.Spilled = last.Seconds+own.Seconds, max(last.Memory, own.Memory), last.Spilled+own.Spilled
	}
}

func takeFormatted(into, from []control.View) {
	for i := range min(len(into), len(from)) {
		if from[i].Formatted {
			into[i] = from[i]
		}
	}
}

func (j *job) copyDrafts(folders []string, reports []*Report, outline *Outline) error {
	indexes := make([]draft, len(folders))
	var planned []Target
	for i, folder := range folders {
		input, err := j.Storage.Open(j.ctx, within(folder, draftIndex))
		if err != nil {
			return err
		}
		if err := cmp.Or(json.NewDecoder(input).Decode(&indexes[i]), input.Close()); err != nil {
			return fmt.Errorf("%s: %w", within(folder, draftIndex), err)
		}
		planned = append(planned, indexes[i].Planned...)
	}
	var read []string
	for _, source := range slices.Concat(j.report.Sources, j.report.References) {
		read = append(read, source.Path)
	}
	for _, definition := range j.report.Definitions {
		read = append(read, definition.Path)
	}
	if err := j.folder.Expect(read, planned); err != nil {
		return err
	}
	credited := map[string]bool{}
	for i, index := range indexes {
		writers := map[string][]string{}
		for _, output := range reports[i].Outputs {
			writers[output.Path] = output.Views
		}
		for _, file := range index.Files {
			// Whoever can write to a draft must not gain the choice of where files go.
			if path := file.Target.Path; path != "" && !slices.ContainsFunc(outline.Targets, func(t Target) bool { return t.Path == path }) {
				return fmt.Errorf("%s sends a file to %s, which the pass does not", folders[i], path)
			}
			if err := j.copyFile(within(folders[i], file.Path), file); err != nil {
				return err
			}
			if name := cmp.Or(file.Target.Set, file.Target.Name); !credited[name] {
				credited[name] = true
				for _, view := range writers[file.Path] {
					j.streams = append(j.streams, &stream{view: &views.View{Name: view, Outputs: []views.Output{{Name: name}}}})
				}
			}
		}
	}
	return nil
}

func (j *job) copyFile(path string, file File) error {
	input, err := j.Storage.Open(j.ctx, path)
	if err != nil {
		return err
	}
	defer input.Close()
	output, err := j.folder.Create(file.Target)
	if err != nil {
		return err
	}
	sum, err := store.Sum(j.ctx, io.TeeReader(input, output))
	if err == nil && sum != file.Checksum {
		err = fmt.Errorf("the work file %s is damaged: its checksum is %s, and was %s", path, sum, file.Checksum)
	}
	return cmp.Or(err, output.Finish(file.Records))
}
