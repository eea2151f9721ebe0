package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// mostLevels is how many folders above an input are searched for a control report, its own included.
const mostLevels = 4

// earlierRun is the last good run in a folder.
type earlierRun struct {
	folder string
	report *control.Report
	// outputs are by path, as JSON spells it.
	outputs map[string][]control.Output
	// failure is the report of a later run of the same definitions, if that failed.
	failure *control.Report
}

// CheckProducers finds the inputs that a control report beside them lists as outputs. It refuses
// one that has changed since, or that a later run should have replaced. The report is this run's own.
func (f *Found) CheckProducers(ctx context.Context, report *control.Report, threads int) error {
	runs := map[string]*earlierRun{}
	paths := pathsOf(slices.Concat(f.Events, f.References))
	faults := make([]error, len(paths))
	var group errgroup.Group
	group.SetLimit(threads)
	for i, path := range paths {
		if f.sizes[path] < 0 {
			continue
		}
		for folder, name := range foldersAbove(path) {
			run, known := runs[folder]
			if !known {
				run = f.readEarlierRun(ctx, folder, report)
				runs[folder] = run
			}
			if run == nil || run.outputs[control.AsJSON(name)] == nil {
				continue
			}
			f.producers[path] = control.Producer{Folder: folder, Started: run.report.Started.Format(time.RFC3339), Fingerprint: run.report.Fingerprint}
			group.Go(func() error {
				faults[i] = f.checkOutput(ctx, path, run, run.outputs[control.AsJSON(name)])
				return nil
			})
			break
		}
	}
	_ = group.Wait() // The faults are kept apart, so that the first is always the same.
	return cmp.Or(faults...)
}

// foldersAbove yields the folders that hold a file, nearest first, each with the file's path within it.
func foldersAbove(path string) iter.Seq2[string, string] {
	if !store.IsURL(path) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		path = filepath.ToSlash(path)
	}
	return func(yield func(string, string) bool) {
		end := len(path)
		for range mostLevels {
			// The slash of s3:// or of the root ends the search.
			if end = strings.LastIndexByte(path[:end], '/'); end <= 0 || path[end-1] == '/' || !yield(path[:end], path[end+1:]) {
				return
			}
		}
	}
}

// readEarlierRun returns nil if the folder has no control report that can be read.
func (f *Found) readEarlierRun(ctx context.Context, folder string, own *control.Report) *earlierRun {
	// A folder that cannot be settled belongs to someone else, or to a run under way. Its report, if any, still holds.
	_ = f.storage.Settle(ctx, folder)
	path := store.Join(folder, store.ReportName+".json")
	if _, err := f.storage.Size(ctx, path); err != nil {
		return nil
	}
	report, err := control.Read(ctx, f.storage, path)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			own.Caution(fmt.Sprintf("The inputs in %s were not checked against the control report there, which cannot be read.", folder))
		}
		return nil
	}
	run := &earlierRun{folder: folder, report: report, outputs: map[string][]control.Output{}}
	for _, output := range report.Outputs {
		if !output.Stream && !strings.HasPrefix(output.Path, control.RejectsFolder+"/") {
			run.outputs[output.Path] = append(run.outputs[output.Path], output)
		}
	}
	// A good run removes the report of a failed one, so any that is there came later.
	failure, err := control.Read(ctx, f.storage, store.Join(folder, store.FailedReportName+".json"))
	if err == nil && sameDefinitions(report, failure) && (failure.Fingerprint != own.Fingerprint || report.Fingerprint == own.Fingerprint) {
		run.failure = failure
	}
	return run
}

// sameDefinitions reports whether two runs were of the same definition files, which may have been edited or reached by another path.
// A format run that failed on its extract files never learned its definitions.
func sameDefinitions(good, failed *control.Report) bool {
	if len(good.Definitions) == 0 || len(failed.Definitions) == 0 {
		return good.Command == failed.Command
	}
	return good.Fingerprint == failed.Fingerprint || slices.EqualFunc(definitionPaths(good), definitionPaths(failed), func(a, b string) bool {
		return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
	})
}

// definitionPaths lists a run's pass files or exports, each from a slash and without any leading dots.
func definitionPaths(report *control.Report) (paths []string) {
	for i, definition := range report.Definitions {
		if i == 0 || slices.Contains([]string{".yaml", ".yml", ".xml"}, views.Extension(definition.Path)) {
			paths = append(paths, "/"+strings.TrimLeft(filepath.ToSlash(definition.Path), "./"))
		}
	}
	return paths
}

// checkOutput holds an input to the outputs that have its name. There are several only if the name is not UTF-8.
func (f *Found) checkOutput(ctx context.Context, path string, run *earlierRun, outputs []control.Output) error {
	const anyway = "to read it as it is, copy it to another folder"
	started := run.report.Started.Format(time.DateTime)
	if run.failure != nil {
		return fmt.Errorf("%s is left from the run of %s: a later run there failed, on %s. Mend that run and repeat it (%s says why it failed); or, %s",
			path, started, run.failure.Started.Format(time.DateTime), store.Join(run.folder, store.FailedReportName+".txt"), anyway)
	}
	input, err := f.Open(ctx, path)
	if err != nil {
		return err
	}
	sum, err := store.Sum(ctx, input)
	if err == nil && !slices.ContainsFunc(outputs, func(o control.Output) bool { return o.Checksum == sum }) {
		err = fmt.Errorf("%s has changed since the run of %s wrote it, as the control report in %s shows. Repeat that run; or, %s", path, started, run.folder, anyway)
	}
	return cmp.Or(err, input.Close())
}
