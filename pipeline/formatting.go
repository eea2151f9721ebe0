package pipeline

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format"
	"github.com/onepass/onepass/format/host"
	"github.com/onepass/onepass/pipeline/internal/plan"
	"github.com/onepass/onepass/sortphase"
	"github.com/onepass/onepass/sortphase/columns"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// stream is the way of one view's or dataset's rows, from the extract phase to its outputs.
type stream struct {
	view *views.View
	// entry is the stream's part of the report.
	entry *control.View
	// outputs is set if this job writes the view's outputs, and keep if it passes the finished rows on.
	outputs bool
	keep    format.RowsTo
	// partitions indexes those of its stage by the ones that can give the stream rows. A concatenation goes by its first file.
	partitions []int

	// written counts the rows that leave the extract phase.
	written   atomic.Int64
	sorter    *columns.Sorter
	formatter *format.Formatter
	// events are the format phase's. They wait here so that the report lists them in a fixed order.
	events []control.Event
}

// isFormatted reports whether the job takes the stream through the format phase, and sorts whether through the sort too.
func (s *stream) isFormatted() bool { return s.outputs || s.keep != nil }
func (s *stream) sorts() bool       { return s.isFormatted() && s.view.Kind != views.ExtractOnly }

// formatting is the part of a job that sorts and formats.
type formatting struct {
	format *format.Phase
	// pool is nil while nothing is to be sorted.
	pool *sortphase.Pool
	// done and total count rows for the progress bar.
	done  atomic.Int64
	total int64
}

func (j *job) startFormatting(runDate time.Time) {
	// The views that are open at once share the phase's memory: one to a thread, and all that take their rows as they are extracted.
	open := min(j.Threads, len(j.streams))
	for _, s := range j.streams {
		if s.view.Kind == views.ExtractOnly || format.Sorts(s.view) {
			open = min(open+1, len(j.streams))
		}
	}
	j.format = format.NewPhase(j.ctx, format.Options{
		Stage: j.stage, Scratch: j.scratch, Memory: j.budget.Format(), Threads: j.Threads, Views: open,
		Together: j.views(), RunDate: runDate, Now: j.report.Started, NewSorter: j.newSorter, Cancel: j.cancel,
		Exits: j.exits, Fingerprint: j.report.Fingerprint, Arguments: passArguments(j.report), SourceLimit: j.report.SourceLimit(),
	})
}

func (j *job) views() (list []*views.View) {
	for _, s := range j.streams {
		list = append(list, s.view)
	}
	return list
}

// endFormatting closes the format phase, which had that outcome so far.
func (j *job) endFormatting(outcome error) error {
	for _, s := range j.streams {
		j.report.AddEvents(s.events)
	}
	return cmp.Or(outcome, j.endSorting(), j.format.Close())
}

func (j *job) startSorting(memory int64) { j.pool = sortphase.NewPool(memory, j.Threads, j.scratch) }

// endSorting frees the sort's memory and files, and notes for the report how much it took.
func (j *job) endSorting() error {
	if j.pool == nil {
		return nil
	}
	j.noteSort()
	pool := j.pool
	j.pool, j.sortSpilled = nil, 0
	for _, s := range j.streams {
		if s.sorter != nil {
			_ = s.sorter.Close() // It has been drained, or else the run has failed already.
			s.sorter = nil
		}
	}
	return pool.Close()
}

// start returns the sink for a stream's rows as they are extracted: its sorter, or else its formatter.
func (j *job) start(s *stream, schema vector.Schema) (vector.Sink, error) {
	if !s.sorts() || format.Sorts(s.view) {
		return j.open(s, schema)
	}
	extracted := s.view.Extracted()
	keys := make([]columns.Key, len(s.view.Keys))
	for i, key := range s.view.Keys {
		keys[i] = columns.Key{Column: slices.Index(extracted, key.Column), Descending: key.Descending}
	}
	s.sorter = columns.NewSorter(j.ctx, j.pool, schema, keys, columns.Options{Stable: s.view.Ordered(), WholeGroups: s.view.Kind == views.Summary, KeepCharsets: s.keep != nil})
	return s.sorter, nil
}

// newSorter gives the format phase a sort of its own, in the memory of the current stage.
func (j *job) newSorter(how format.Sort) format.Sorter {
	keys := make([]columns.Key, len(how.Keys))
	for i, key := range how.Keys {
		keys[i] = columns.Key{Column: key.Column, Descending: key.Descending}
	}
	return columns.NewSorter(j.ctx, j.pool, how.Schema, keys, columns.Options{Stable: how.Stable, WholeGroups: how.WholeGroups, KeepCharsets: true})
}

// open starts a stream's outputs, and returns the sink for its rows in their final order.
func (j *job) open(s *stream, schema vector.Schema) (sink vector.Sink, err error) {
	view := s.view
	if !s.outputs {
		view = view.WithoutOutputs(j.report.Command == "extract") // which may publish what a later stage makes of these rows
	}
	if s.formatter, err = j.format.Open(view, schema, s.keep); err != nil {
		return nil, err
	}
	sink = s.formatter
	if s.sorter == nil && j.report.Command != "format" {
		return sink, nil // Its progress is that of the extract phase.
	}
	return counter{sink, &j.done, func(rows int64) { j.Progress(Progress{"format", rows, j.total}) }}, nil
}

// expect tells the progress bar of the rows that some streams are about to format.
func (j *job) expect(streams []*stream) {
	for _, s := range streams {
		if s.sorter != nil || s.isFormatted() && j.report.Command == "format" {
			j.total += s.entry.ExtractRecords
		}
	}
}

// drain formats the rows that a stream's sorter holds, if it has one.
func (j *job) drain(s *stream) error {
	if s.sorter == nil {
		return nil
	}
	sink, err := j.open(s, s.sorter.Schema())
	if err != nil {
		return err
	}
	return s.sorter.Drain(j.ctx, sink)
}

// close finishes a stream's outputs, and puts in the report what the format phase read and wrote.
// A view that is formatted only for its rows is balanced at once, and left to another job's report.
func (j *job) close(s *stream) error {
	counts, err := s.formatter.Close()
	s.formatter = nil
	if err != nil && counts.Asserts == nil { // A failed assert comes with the counts that show it.
		return err
	}
	entry := s.entry
	if s.outputs {
		s.events = counts.Events
	} else {
		entry = new(*entry)
		entry.Totals = slices.Clone(entry.Totals)
	}
	entry.Formatted = true
	entry.RowsRead = counts.RowsRead
	entry.RowsFiltered = counts.RowsFiltered
	entry.RowsWritten = counts.RowsWritten
	if s.view.Kind == views.ExtractOnly {
		entry.RowsWritten += entry.Filed
	}
	entry.OutputLimitReached = counts.LimitReached
	entry.Asserts = counts.Asserts
	entry.Layouts = j.withDataColumns(s.view, counts.Layouts)
	for i := range min(len(entry.Totals), len(counts.Totals)) {
		entry.Totals[i].AtFormat = counts.Totals[i]
	}
	if !s.outputs {
		return cmp.Or(err, (&Report{Views: []control.View{*entry}}).Balance())
	}
	return err
}

// smallRows is the most rows of a view that is not worth sharing between two threads.
const smallRows = 1 << 14

// planFormats adds a step for each stream that is formatted, which feeds it its rows and closes it.
// A view that fails as it closes, as on an assert, does not stop the others, so that one report shows every such failure.
func (j *job) planFormats(steps *plan.Plan, after *plan.Step, streams []*stream, feed func(s *stream, threads int) error) {
	shares := host.Shares(j.views())
	latest := map[host.Share]*plan.Step{}
	for _, s := range streams {
		if !s.isFormatted() {
			continue
		}
		earlier := []*plan.Step{after}
		for _, share := range shares[s.view] {
			earlier = append(earlier, latest[share])
		}
		step := steps.Add(plan.Step{
			After: earlier,
			Small: func() bool { return j.formatsAlongside(s) },
			Do: func(int) error {
				if err := feed(s, int(min(s.entry.ExtractRecords/smallRows+1, int64(j.Threads)))); err != nil {
					j.cancel(err)
					return err
				}
				return plan.Finding(j.close(s))
			},
		})
		for _, share := range shares[s.view] {
			latest[share] = step
		}
	}
}

// formatsAlongside reports whether a stream is formatted side by side with others, because it could not keep all
// the threads busy: it has few rows, or is a Workbench report, whose pages are made in turn. Its sort still uses idle threads.
func (j *job) formatsAlongside(s *stream) bool {
	rows, threads := s.entry.ExtractRecords, int64(j.Threads)
	if rows > max(smallRows, j.budget.RowsAlongside(j.Threads)) {
		return false
	}
	return rows <= smallRows*max(threads/2, 1) || s.view.Host != nil && s.view.Host.Media == views.HostReport
}
