package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/pipeline/internal/extracts"
	"github.com/onepass/onepass/pipeline/internal/kept"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// When a pass is run a stage at a time, the rows between its stages go through files: Format
// writes them with writeRows, and the next stage's Extract takes them with adoptRows. Such a
// file is an extract file, of an extract-only view that has the columns of the finished rows.

// rowsFile is the file of one view's finished rows.
type rowsFile struct {
	name    string
	writer  *extractfile.Writer
	counter *kept.Counter
}

// writeRows formats those of the job's streams that later stages read, for their rows alone.
func (j *job) writeRows(set *extracts.Set) error {
	origin, err := set.RowsOrigin()
	if err != nil {
		return refused(err)
	}
	origin.Report = j.report
	j.streams = slices.DeleteFunc(j.streams, func(s *stream) bool { return !slices.Contains(origin.Kept, s.view.ID) })
	if len(j.streams) == 0 {
		return refused(errors.New("no later stage reads the rows of those views"))
	}
	files := make([]rowsFile, len(j.streams))
	var targets []store.Target
	for i, s := range j.streams {
		file := &files[i]
		file.name, file.counter = extracts.RowsName(s.view.ID), kept.NewCounter(s.view, nil)
		targets = append(targets, store.Target{Name: file.name}, store.Target{Name: file.name + extractfile.ManifestSuffix})
		s.outputs = false
		s.keep = func(schema vector.Schema) (_ vector.Sink, err error) {
			options := extractfile.Options{Rank: i + 1, RunDate: origin.RunDate, Memory: j.budget.Format() / int64(j.Threads)}
			if file.writer, err = extractfile.Create(j.ctx, j.folder, file.name, options, []extractfile.Spec{rowsSpec(s.view, schema)}); err != nil {
				return nil, err
			}
			return vector.Tee{file.counter, file.writer.Sink(0)}, nil
		}
	}
	if err := j.guard(targets, set.Paths(), extractedFrom(j.report)); err != nil {
		return err
	}
	if err := j.formatStreams(set, origin.RunDate); err != nil {
		return err
	}
	j.report.Command = "extract" // The outputs, and the checks that go with them, are left to the last format.
	for _, file := range files {
		origin.Left = new(file.counter.Tally())
		stamp, err := origin.Stamp(file.name)
		if err != nil {
			return err
		}
		if _, err := file.writer.Close(stamp, nil); err != nil {
			return err
		}
	}
	return nil
}

func rowsSpec(view *views.View, schema vector.Schema) extractfile.Spec {
	rows := &views.View{ID: view.ID, Name: view.Name}
	for i, column := range schema {
		rows.Columns = append(rows.Columns, views.Column{Name: view.Columns[i].Name, Type: column.Type, Area: views.DT})
	}
	return extractfile.Spec{View: rows, Schema: schema, Partitions: []string{view.Name}, Partition: func(vector.Unit) int { return 0 }}
}

// keepOnly narrows a scan to one stage of its pass, all of whose views go to extract files.
func (s *scan) keepOnly(number int) error {
	if number < 1 || number > len(s.stages) {
		return fmt.Errorf("--stage %d: the pass has %s", number, control.Plural(len(s.stages), "stage"))
	}
	s.program, s.streams = s.program.OnlyStage(number), nil
	s.addStreams(s.program.Stages[number-1 : number])
	s.share = cmp.Or(s.share, Share{Part: 1, Parts: 1})
	return nil
}

// adoptRows opens the rows that a stage reads, from the folders in which Format has left them. It returns their files, to be closed.
func (e *extraction) adoptRows(folders []string) (files []*extractfile.File, err error) {
	adopted := map[*views.View]bool{nil: true}
	for set := range e.stages[0].Readings() {
		if view := set.File.View; !adopted[view] {
			rows, err := e.origin.OpenRows(e.ctx, e.Storage, folders, view)
			if err != nil {
				return files, err
			}
			adopted[view], files = true, append(files, rows.File)
			e.kept.Adopt(view, rows.Pages, rows.Left)
		}
	}
	e.rejected = e.origin.Rejected
	return files, nil
}
