package pipeline

import (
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

	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/pipeline/internal/inputs"
	"github.com/onepass/onepass/views"
)

// scan is a job that has an extract phase.
type scan struct {
	*job
	// pass is unset for a model that was made to show data.
	pass    Pass
	program *logictable.Program
	trace   *extract.Trace
	// These are set as the references are loaded.
	inputs  *inputs.Found
	extract *extract.Phase
}

// newScan compiles a pass. It touches neither data nor the output folder.
func newScan(command string, pass Pass, options Options) (*scan, error) {
	j, err := newJob(command, pass.Parms, options)
	if err != nil {
		return nil, err
	}
	model, err := pass.read(j.parms.Settings)
	if err != nil {
		return nil, err
	}
	s, err := j.compile(model)
	if err != nil {
		return nil, err
	}
	s.pass = pass
	s.describe()
	return s, nil
}

func (j *job) compile(model *views.Pass) (s *scan, err error) {
	s = &scan{job: j}
	if j.Trace != nil {
		if s.trace, err = extract.ParseTrace(*j.Trace, j.Log); err != nil {
			return nil, refused(err)
		}
	}
	if s.program, err = logictable.Compile(model); err != nil {
		return nil, refused(err)
	}
	j.report.Views = j.addStreams(model.Views)
	j.report.Datasets = j.addStreams(model.Datasets)
	return s, nil
}

var kindNames = map[views.Kind]string{views.ExtractOnly: "extract-only", views.Detail: "detail", views.Summary: "summary"}

// addStreams makes a stream of each view, and returns their entries for the report.
func (j *job) addStreams(list []*views.View) []control.View {
	entries := make([]control.View, len(list))
	for i, view := range list {
		entries[i] = control.View{Extracted: control.Extracted{ID: int(view.ID), Name: view.Name}, Kind: kindNames[view.Kind], Checks: len(view.Asserts)}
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
		report.LeftOut = append(report.LeftOut, control.LeftOut{Name: view.Name, Checks: len(view.Asserts)})
	}
	report.Options["max-rejects"] = strconv.FormatInt(s.MaxRejects, 10)
	for _, warning := range views.Diagnostics(model.Warnings).Sorted() {
		report.Warnings = append(report.Warnings, warning.String())
		_, _ = fmt.Fprintln(s.Log, warning)
	}
}

// load finds the inputs, makes sure that no target is one of them, and loads the references.
func (s *scan) load(share Share, targets []store.Target) error {
	s.enter("load references")
	if err := s.findInputs(); err != nil {
		return err
	}
	s.route(share)
	if err := s.guardPass(targets, s.inputs.Paths()); err != nil {
		return err
	}
	s.inputs.ShareOut(share.Part, share.Parts)
	if err := s.inputs.CheckProducers(s.ctx, s.report, s.Threads); err != nil {
		return err
	}
	return s.loadReferences(share)
}

func (s *scan) findInputs() (err error) {
	s.inputs, err = inputs.Find(s.ctx, s.Storage, s.program, s.Memory)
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

func (s *scan) loadReferences(share Share) (err error) {
	var done atomic.Int64
	total := s.inputs.EventBytes()
	if total > 0 && !share.Whole() {
		total /= int64(share.Parts)
	}
	s.extract, err = extract.Load(s.ctx, s.program, extract.Options{
		Inputs: s.inputs, Threads: s.Threads, Memory: s.Memory, BatchSize: s.BatchSize, Part: share.Part, Parts: share.Parts,
		MaxRejects: s.MaxRejects, Stage: s.stage, Trace: s.trace, Cancel: s.cancel,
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

// read runs the extract phase into the sinks that connect gives, if any, and puts its counts in the report.
func (s *scan) read(connect func(*stream, vector.Schema) (vector.Sink, error)) error {
	s.enter("extract")
	sinks := map[*views.View]vector.Sink{}
	for _, stream := range s.streams {
		sink, err := connect(stream, s.extract.Schema(stream.view))
		if err != nil {
			return err
		}
		if sink != nil {
			sinks[stream.view] = counter{next: sink, rows: &stream.written}
		}
	}
	err := s.extract.Run(s.ctx, sinks)
	s.enterCounts()
	if err != nil || s.folder == nil {
		return err
	}
	return s.inputs.Finish(s.ctx, s.report, s.Threads)
}

func (s *scan) enterCounts() {
	counts, report := s.extract.Counts(), s.report
	report.Sources, report.References = counts.Sources, counts.References
	report.Lookups = counts.Lookups
	report.Rejects = counts.Rejects
	report.AddEvents(counts.Events)
	for i, extracted := range counts.Views {
		report.Views[i].Extracted = extracted
	}
	records := map[string]int64{}
	for _, stream := range s.streams {
		entry := stream.entry
		entry.ExtractRecords = stream.written.Load()
		entry.Totals = s.extract.Totals(stream.view)
		if entry.ExtractFile != "" {
			records[entry.ExtractFile] += entry.ExtractRecords + entry.HeaderRecords
		}
	}
	const controlRecord = 1
	for _, name := range slices.Sorted(maps.Keys(records)) {
		report.ExtractFiles = append(report.ExtractFiles, control.ExtractFile{Name: name, Records: records[name] + controlRecord})
	}
}
