package pipeline

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/pipeline/internal/inputs"
	"github.com/onepass/onepass/pipeline/internal/kept"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// scan is a job that has an extract phase.
type scan struct {
	*job
	// pass is unset for a model that was made to show data.
	pass    Pass
	program *logictable.Program
	trace   *extract.Trace
	// stages are those that the job runs, and share the part of their input that it reads.
	stages []*stage
	share  Share
	// connect, if set, opens the command's own sinks for a stage's extracted rows, which may hold so much memory.
	connect func(st *stage, memory int64) (map[*stream]vector.Sink, error)
	kept    *kept.Views
	// rejected are the records that earlier stages have set aside in another job.
	rejected extract.Rejected
	// late are those that the scan's earlier attempts have found.
	late extract.LateRejects
	// These are set once the inputs are found.
	inputs    *inputs.Found
	extractor *extract.Extractor
}

// newScan compiles a pass. It touches neither data nor the output folder.
func newScan(command string, pass Pass, options Options) (*scan, error) {
	j, err := newJob(command, pass.Parms, options)
	if err != nil {
		return nil, err
	}
	model, err := j.read(pass)
	if err != nil {
		return nil, err
	}
	s, err := j.compile(model)
	if err != nil {
		return nil, err
	}
	s.pass = pass
	s.describe()
	if model.Datasets == nil {
		// Only the layouts of datasets still need the views' logic, which takes 12 KB for a small summary.
		for _, view := range model.Views {
			for i := range view.Sources {
				view.Sources[i].Logic = nil
			}
		}
	}
	return s, nil
}

func (j *job) compile(model *views.Pass) (s *scan, err error) {
	s = &scan{job: j, late: extract.LateRejects{}}
	j.exits = model.Exits
	s.kept = kept.New(&j.budget.Rows, j.scratch)
	if j.Trace != nil {
		if s.trace, err = extract.ParseTrace(*j.Trace, j.Log); err != nil {
			return nil, refused(err)
		}
	}
	if s.program, err = logictable.Compile(model); err != nil {
		return nil, refused(err)
	}
	s.addStreams(s.program.Stages)
	j.Storage, err = supply(j.Storage, j.sources, model)
	return s, err
}

// addStreams makes a stream of each view of the stages that are to run, and has those that a later one of them reads keep their rows.
func (s *scan) addStreams(stages []*logictable.Stage) {
	var running []*views.View
	for _, st := range stages {
		running = append(running, st.Views...)
	}
	slices.SortStableFunc(running, func(a, b *views.View) int { return cmp.Compare(a.ID, b.ID) })
	s.report.Views, s.report.Datasets = s.addEntries(running), s.addEntries(s.program.Pass.Datasets)
	streams := map[*views.View]*stream{}
	for _, stream := range s.streams {
		streams[stream.view] = stream
	}
	s.stages = nil
	for i, compiled := range stages {
		st := &stage{Stage: compiled, scan: s, later: stages[i+1:]}
		s.stages = append(s.stages, st)
		for _, view := range slices.Concat(compiled.Views, s.program.Pass.Datasets) {
			stream := streams[view]
			st.streams = append(st.streams, stream)
			if len(s.program.Stages) > 1 {
				stream.entry.Stage = compiled.Number
			}
			if len(st.later) > 0 && slices.Contains(compiled.Kept, view) {
				stream.keep = func(schema vector.Schema) (vector.Sink, error) {
					return s.kept.Keep(view, schema, columnsRead(st.later, view)), nil
				}
			}
		}
	}
}

var kindNames = map[views.Kind]string{views.ExtractOnly: "extract-only", views.Detail: "detail", views.Summary: "summary"}

// addEntries makes a stream of each view, and returns their entries for the report.
func (j *job) addEntries(list []*views.View) []control.View {
	entries := make([]control.View, len(list))
	for i, view := range list {
		entries[i] = control.View{Extracted: control.Extracted{ID: int(view.ID), Name: view.Name}, Kind: kindNames[view.Kind], Checks: view.Checks()}
		for _, source := range view.Sources {
			entries[i].Reads = append(entries[i].Reads, source.File.Name)
		}
		j.streams = append(j.streams, &stream{view: view, entry: &entries[i]})
	}
	return entries
}

// describe puts in the report what was asked for.
func (s *scan) describe() {
	model, report := s.program.Pass, s.report
	report.RunDate = model.RunDate.Format(time.DateOnly)
	fingerprint := sha256.New()
	for _, document := range model.Documents {
		sum := sha256.Sum256(document.Content)
		fingerprint.Write(sum[:])
		report.Definitions = append(report.Definitions, control.Definition{Path: document.Path, SHA256: hex.EncodeToString(sum[:])})
	}
	report.Fingerprint = hex.EncodeToString(fingerprint.Sum(nil))
	maps.Copy(report.Parameters, model.Parameters)
	maps.Copy(report.Parameters, s.parms.Shown)
	if s.pass.MainframeRules {
		report.Parameters["--rules"] = "mainframe"
	}
	if len(s.pass.Views) > 0 {
		var names []string
		for _, view := range model.Views {
			names = append(names, view.Name)
		}
		report.Parameters["--view"] = strings.Join(names, ", ")
	}
	for _, view := range model.LeftOut {
		report.LeftOut = append(report.LeftOut, control.LeftOut{Name: view.Name, Checks: view.Checks()})
	}
	report.Options["max-rejects"] = strconv.FormatInt(s.MaxRejects, 10)
	for _, warning := range views.Diagnostics(model.Warnings).Sorted() {
		report.Warnings = append(report.Warnings, warning.String())
		_, _ = fmt.Fprintln(s.Log, warning)
	}
}

// prepare finds the inputs, and makes sure that no target is one of them.
func (s *scan) prepare(targets []store.Target) error {
	s.stages[0].enter("load references")
	if err := s.checkOutputExits(); err != nil {
		return err
	}
	if err := s.connectSinks(); err != nil {
		return err
	}
	if err := s.findInputs(); err != nil {
		return err
	}
	s.route()
	if err := s.guardPass(targets, s.inputs.Paths()); err != nil {
		return err
	}
	s.inputs.ShareOut(s.share.Part, s.share.Parts)
	if err := s.inputs.CheckProducers(s.ctx, s.report, s.Threads); err != nil {
		return err
	}
	return s.startExtracting()
}

func (s *scan) findInputs() (err error) {
	if s.inputs != nil {
		return nil // An earlier attempt has.
	}
	if s.inputs, err = inputs.Find(s.ctx, s.Storage, s.program, s.scratch); err == nil && s.mayStartAgain() {
		s.inputs.HoldEveryStream(s.scratch)
	}
	return refusedIfDiagnosed(err)
}

// guardPass guards the data that is read, the definitions, and every other file that the pass names.
func (s *scan) guardPass(targets []store.Target, read []string) error {
	if err := s.guardCorrections(read); err != nil {
		return err
	}
	model := s.program.Pass
	for _, document := range model.Documents {
		read = append(read, document.Path)
	}
	spare := slices.Concat(model.Unread, s.pass.Protected, s.otherBindings(s.pass.Bindings, targets))
	for _, binding := range s.pass.ReferenceBindings {
		spare = append(spare, binding.Path)
	}
	return s.guard(targets, read, spare)
}

func (s *scan) startExtracting() (err error) {
	var done atomic.Int64
	total := s.inputs.EventBytes()
	if total > 0 && !s.share.Whole() {
		total /= int64(s.share.Parts)
	}
	if len(s.stages) > 1 {
		s.budget.KeepRows()
	}
	s.extractor, err = extract.New(s.program, extract.Options{
		Inputs: s.inputs, Rows: s.kept, Threads: s.Threads, Budget: s.budget, BatchSize: s.BatchSize, Part: s.share.Part, Parts: s.share.Parts,
		MaxRejects: s.MaxRejects, Rejected: s.rejected, Late: s.late, Stage: s.stage, Trace: s.trace, Cancel: s.cancel,
		Scratch: s.scratch, NewSorter: s.newTableSorter,
		Progress: func(bytes int64) { s.Progress(Progress{"extract", done.Add(bytes), total}) },
	})
	return refusedIfDiagnosed(err)
}

// refusedIfDiagnosed marks the faults of a pass that show only once its inputs are known.
func refusedIfDiagnosed(err error) error {
	if _, ok := errors.AsType[views.Diagnostics](err); ok {
		return refused(err)
	}
	return err
}
