package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/pipeline/internal/plan"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// stage is one stage of a scan. Its steps, each of which waits for those above it, are:
//
//	load    each reference table that no earlier stage has, side by side where they are small
//	bind    the logic table to the tables, and each view to its sinks
//	read    each source through its set of the logic table, in input order
//	finish  the extract phase
//	format  each view, side by side where they are small
//	end     by freeing what no later stage needs
type stage struct {
	*logictable.Stage
	scan    *scan
	streams []*stream
	// partitions are those of its sets, in turn.
	partitions []records.Partition
	// phase is nil once its counts are in the report, and bound says that it has any.
	phase *extract.Phase
	bound bool
	// later are the stages that follow it in this job.
	later []*logictable.Stage
}

// runStages plans the scan's stages, and runs the plan.
func (s *scan) runStages() error {
	steps := new(plan.Plan)
	loads := map[*logictable.Table]*plan.Step{}
	s.startFormatting(s.program.Pass.RunDate)
	for _, st := range s.stages {
		st.phase = s.extractor.Phase(st.Stage)
		st.planLoads(steps, loads)
		last := steps.Then(st.bind)
		for _, set := range st.Sets {
			last = st.planRead(steps, last, set, loads)
		}
		s.planFormats(steps, steps.Then(st.finish), st.streams, func(stream *stream, _ int) error { return s.drain(stream) })
		steps.Then(st.end)
	}
	err := steps.Run(s.ctx, s.Threads)
	for _, st := range s.stages {
		st.enterCounts() // of the stage that failed, if one did
	}
	for _, table := range s.program.Tables {
		_, dropped := s.extractor.Drop(table) // Only a failure leaves any.
		err = cmp.Or(err, dropped)
	}
	if len(s.stages) > 1 {
		err = cmp.Or(err, s.report.SettleRereads())
	}
	return s.endFormatting(errors.Join(err, s.kept.Drop(func(*views.View) bool { return false })))
}

// enter starts a phase of the report, which in a pass of several stages is named after the stage too.
func (st *stage) enter(phase string) {
	if len(st.scan.program.Stages) > 1 {
		phase = fmt.Sprintf("stage %d: %s", st.Number, phase)
	}
	if phase != st.scan.phase {
		st.scan.enter(phase)
	}
}

// smallReference is the most bytes of a reference file that is not worth sharing among threads.
const smallReference = 1 << 20

// planLoads adds a step for each table that has none yet among the loads.
func (st *stage) planLoads(steps *plan.Plan, loads map[*logictable.Table]*plan.Step) {
	start := steps.Then(func() error {
		st.enter("load references")
		return nil
	})
	for _, table := range st.Tables {
		if loads[table] != nil || table.Source.Merged {
			continue
		}
		after := []*plan.Step{start}
		for _, searched := range table.Set.Searches {
			after = append(after, loads[searched])
		}
		size := st.scan.inputs.SizeOf(table.Set.File)
		loads[table] = steps.Add(plan.Step{
			After: after,
			Small: func() bool { return size >= 0 && size <= smallReference },
			Do:    func(threads int) error { return st.phase.Load(st.scan.ctx, table, threads) },
		})
	}
}

// planRead adds the step that reads a set's source. It also loads, from the same batches, the tables of that file that later stages search.
func (st *stage) planRead(steps *plan.Plan, after *plan.Step, set *logictable.Set, loads map[*logictable.Table]*plan.Step) *plan.Step {
	s := st.scan
	var inPassing []*logictable.Table
	for _, later := range st.later {
		for _, table := range later.Tables {
			waiting := loads[table] == nil && !table.Source.Merged && !slices.Contains(inPassing, table)
			if waiting && table.Set.Searches == nil && extract.LoadsInPassing(table, set) && s.budget.LoadsInPassing(s.inputs.SizeOf(set.File)) {
				inPassing = append(inPassing, table)
			}
		}
	}
	step := steps.Add(plan.Step{After: []*plan.Step{after}, Do: func(int) error { return st.phase.Scan(s.ctx, set, inPassing) }})
	for _, table := range inPassing {
		loads[table] = step
	}
	return step
}

// bind connects each view to what takes its extracted rows: the command's own sink, the format phase, or both.
func (st *stage) bind() (err error) {
	s := st.scan
	st.phase.Bind()
	st.bound = true
	st.enter("extract")
	memory := s.budget.Rest(st.phase.Memory())
	var own map[*stream]vector.Sink
	if s.connect != nil {
		if slices.ContainsFunc(st.streams, (*stream).sorts) {
			memory /= 2
		}
		if own, err = s.connect(st, memory); err != nil {
			return err
		}
	}
	s.startSorting(memory)
	sinks := map[*views.View]vector.Sink{}
	for _, stream := range st.streams {
		var all vector.Tee
		if sink := own[stream]; sink != nil {
			all = append(all, sink)
		}
		if stream.isFormatted() {
			sink, err := s.start(stream, st.phase.Schema(stream.view))
			if err != nil {
				return err
			}
			all = append(all, sink)
		}
		if all != nil {
			sinks[stream.view] = counter{next: all, rows: &stream.written}
		}
	}
	st.phase.Open(sinks)
	return nil
}

// manyThreadViews is the views, times the threads that run them, whose state takes about 50 MB.
const manyThreadViews = 5000

// finish ends the extract phase.
func (st *stage) finish() error {
	s := st.scan
	if err := st.phase.Finish(s.ctx); err != nil {
		return err
	}
	st.enterCounts()
	if len(st.streams)*s.Threads > manyThreadViews {
		// The threads' state is garbage now. Otherwise the heap would double before the format phase reused that memory.
		runtime.GC()
	}
	s.report.Handovers = append(s.report.Handovers, s.kept.Handovers(st.Number)...)
	if len(st.later) == 0 && s.folder != nil {
		if err := s.inputs.Finish(s.ctx, s.report, s.Threads); err != nil {
			return err
		}
	}
	if s.report.Command != "extract" || slices.ContainsFunc(st.streams, (*stream).sorts) {
		st.enter("sort and format")
	}
	s.expect(st.streams)
	return st.release()
}

// release frees the tables and the rows that no later stage reads.
func (st *stage) release() error {
	for _, table := range st.Tables {
		if !slices.ContainsFunc(st.later, func(later *logictable.Stage) bool { return slices.Contains(later.Tables, table) }) {
			spilled, err := st.scan.extractor.Drop(table)
			if err != nil {
				return err
			}
			st.scan.spilled += spilled
		}
	}
	return st.scan.kept.Drop(func(view *views.View) bool { return columnsRead(st.later, view) != nil })
}

// end frees the sort's memory, which the next stage divides afresh.
func (st *stage) end() error {
	for _, view := range st.Kept {
		st.scan.spilled += st.scan.kept.Spilled(view)
	}
	return st.scan.endSorting()
}

// columnsRead says, by index, which of a view's columns some stages read. It returns nil if they do not read its rows at all.
func columnsRead(stages []*logictable.Stage, view *views.View) (read []bool) {
	for _, stage := range stages {
		for set := range stage.Readings() {
			if set.File.View != view {
				continue
			}
			if read == nil {
				read = make([]bool, len(view.Columns))
			}
			for inner := range set.WithPipes() {
				for _, e := range inner.Expressions() {
					if e.Op == views.OpInput && inner.File == set.File {
						read[e.Input] = true
					}
				}
			}
		}
	}
	return read
}

// enterCounts puts in the report what the extract phase has counted, once.
func (st *stage) enterCounts() {
	if !st.bound || st.phase == nil {
		return
	}
	counts, report := st.phase.Counts(), st.scan.report
	report.AddStage(counts)
	records := map[string]int64{}
	for i, stream := range st.streams {
		entry := stream.entry
		if i < len(counts.Views) { // Datasets follow the views.
			entry.Extracted = counts.Views[i]
		}
		entry.ExtractRecords = stream.written.Load()
		entry.Totals = st.phase.Totals(stream.view)
		if entry.ExtractFile != "" {
			records[entry.ExtractFile] += entry.ExtractRecords + entry.HeaderRecords
		}
	}
	const controlRecord = 1
	for _, name := range slices.Sorted(maps.Keys(records)) {
		report.ExtractFiles = append(report.ExtractFiles, control.ExtractFile{Name: name, Records: records[name] + controlRecord})
	}
	st.phase = nil
}
