package pipeline

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/format"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/sortphase/columns"
	"github.com/onepass/onepass/views"
)

// stream is the way of one view's or dataset's rows, from the extract phase to its outputs.
type stream struct {
	view *views.View
	// entry is the stream's part of the report.
	entry *control.View
	// partitions indexes the report's Sources by those that can give the stream rows.
	partitions []int
	// schema is that of the rows in an extract file, and is set only by Format.
	schema vector.Schema

	// written counts the rows that leave the extract phase.
	written   atomic.Int64
	sorter    *columns.Sorter
	formatter *format.Formatter
	// events are the format phase's. They wait here so that the report lists them in a fixed order.
	events []control.Event
}

// formatting is the format phase of a job.
type formatting struct {
	*job
	phase *format.Phase
	// done and total count rows for the progress bar, once total is set.
	done  atomic.Int64
	total int64
}

func (j *job) startFormatting(runDate time.Time) *formatting {
	f := &formatting{job: j}
	// The views that are open at once share the phase's memory: one to a thread, and all that have no sort.
	open := min(j.Threads, len(j.streams))
	for _, s := range j.streams {
		if s.view.Kind == views.ExtractOnly {
			open = min(open+1, len(j.streams))
		}
	}
	f.phase = format.NewPhase(j.ctx, format.Options{
		Stage: j.stage, Scratch: j.scratch, Memory: j.formatMemory(), Threads: j.Threads, Views: open,
		RunDate: runDate, Now: j.report.Started,
	})
	return f
}

// start returns the sink for a stream's rows as they are extracted: its sorter, or its outputs if it has no sort.
func (f *formatting) start(s *stream, schema vector.Schema) (vector.Sink, error) {
	if s.view.Kind == views.ExtractOnly {
		return f.open(s, schema)
	}
	places := map[int]int{}
	for place, column := range s.view.Extracted() {
		places[column] = place
	}
	keys := make([]columns.Key, len(s.view.Keys))
	for i, key := range s.view.Keys {
		keys[i] = columns.Key{Column: places[key.Column], Descending: key.Descending}
	}
	s.sorter = columns.NewSorter(f.ctx, f.pool, schema, keys, columns.Options{Stable: s.view.Ordered(), WholeGroups: s.view.Kind == views.Summary})
	return s.sorter, nil
}

// open starts a stream's outputs, and returns the sink for its rows in their final order.
func (f *formatting) open(s *stream, schema vector.Schema) (sink vector.Sink, err error) {
	if s.formatter, err = f.phase.Open(s.view, schema); err != nil {
		return nil, err
	}
	sink = canceller{s.formatter, f.cancel}
	if f.total == 0 {
		return sink, nil
	}
	return counter{sink, &f.done, func(rows int64) { f.Progress(Progress{"format", rows, f.total}) }}, nil
}

// drain formats the rows that a stream's sorter holds, if it has one.
func (f *formatting) drain(s *stream) error {
	if s.sorter == nil {
		return nil
	}
	sink, err := f.open(s, s.sorter.Schema())
	if err != nil {
		return err
	}
	return s.sorter.Drain(f.ctx, sink)
}

// close finishes a stream's outputs, and puts in the report what the format phase read and wrote.
func (f *formatting) close(s *stream) error {
	counts, err := s.formatter.Close()
	if err != nil && counts.Asserts == nil { // A failed assert comes with the counts that show it.
		return err
	}
	entry := s.entry
	entry.Formatted = true
	entry.RowsRead = counts.RowsRead
	entry.RowsFiltered = counts.RowsFiltered
	entry.RowsWritten = counts.RowsWritten
	if s.view.Kind == views.ExtractOnly {
		entry.RowsWritten += entry.Filed
	}
	entry.OutputLimitReached = counts.LimitReached
	entry.Asserts = counts.Asserts
	s.events = counts.Events
	for i := range min(len(entry.Totals), len(counts.Totals)) {
		entry.Totals[i].AtFormat = counts.Totals[i]
	}
	return err
}

// smallRows is the most rows of a view that is not worth sharing among threads.
const smallRows = 1 << 14

// formatAll feeds and closes the streams: the small ones side by side, and then
// each of the others, in order, on all threads. A view that fails as it closes,
// as on an assert, does not stop the rest, so that one report shows every such failure.
func (f *formatting) formatAll(streams []*stream, feed func(*stream) error) error {
	for _, s := range streams {
		f.total += s.entry.ExtractRecords
	}
	verdicts := make([]error, len(streams))
	finish := func(i int) error {
		if err := f.ctx.Err(); err != nil {
			return err
		}
		if err := feed(streams[i]); err != nil {
			f.cancel(err)
			return err
		}
		verdicts[i] = f.close(streams[i])
		return nil
	}
	var small errgroup.Group
	small.SetLimit(f.Threads)
	var large []int
	for i, s := range streams {
		if s.entry.ExtractRecords <= smallRows && s.view.Host == nil {
			small.Go(func() error { return finish(i) })
		} else {
			large = append(large, i)
		}
	}
	if err := small.Wait(); err != nil {
		return err
	}
	for _, i := range large {
		if err := finish(i); err != nil {
			return err
		}
	}
	return errors.Join(verdicts...)
}

// end closes the phase, which had that outcome so far.
func (f *formatting) end(outcome error) error {
	for _, s := range f.streams {
		f.report.AddEvents(s.events)
		if s.sorter != nil {
			outcome = cmp.Or(outcome, s.sorter.Close())
		}
	}
	return cmp.Or(outcome, f.phase.Close())
}
