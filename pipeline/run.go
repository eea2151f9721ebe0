package pipeline

import (
	"context"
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
	"github.com/onepass/onepass/views"
)

// Run does a whole pass, and publishes its outputs and control report. The
// report's ExitCode tells ExitDone from ExitWarnings. With an error of
// ExitFailed comes the report of the failure, if that could be written.
func Run(ctx context.Context, pass Pass, options Options) (*Report, error) {
	s, err := newScan("run", pass, options)
	if err != nil {
		return nil, err
	}
	return s.publish(ctx, func() (err error) {
		if err := s.load(Share{}, targets(s.streams)); err != nil {
			return err
		}
		f := s.startFormatting(s.program.Pass.RunDate)
		defer func() { err = f.end(err) }()
		s.startSorting(s.extract.Memory())
		err = s.read(func(stream *stream, schema vector.Schema) (vector.Sink, error) {
			if stream.view.Kind == views.ExtractOnly {
				return f.open(stream, schema)
			}
			return s.newSorter(stream, schema), nil
		})
		if err != nil {
			return err
		}
		s.enter("sort and format")
		return f.formatAll(s.streams, func(stream *stream) error {
			if stream.sorter == nil {
				return nil
			}
			return f.drain(stream)
		})
	})
}

// scan is a job that has an extract phase.
type scan struct {
	*job
	program *logictable.Program
	trace   *extract.Trace
	// sizes has every input's length, or -1 for a stream.
	sizes   map[string]int64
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
		return nil, refused(err)
	}
	s, err := j.compile(model)
	if err != nil {
		return nil, err
	}
	s.describe(pass)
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
	j.report.Views, j.report.Datasets = make([]control.View, len(model.Views)), make([]control.View, len(model.Datasets))
	j.addStreams(model.Views, j.report.Views)
	j.addStreams(model.Datasets, j.report.Datasets)
	return s, nil
}

var kindNames = map[views.Kind]string{views.ExtractOnly: "extract-only", views.Detail: "detail", views.Summary: "summary"}

func (j *job) addStreams(list []*views.View, entries []control.View) {
	for i, view := range list {
		entries[i] = control.View{Extracted: control.Extracted{ID: int(view.ID), Name: view.Name}, Kind: kindNames[view.Kind]}
		for _, source := range view.Sources {
			entries[i].Reads = append(entries[i].Reads, source.File.Name)
		}
		j.streams = append(j.streams, &stream{view: view, entry: &entries[i]})
	}
}

// describe puts in the report what was asked for.
func (s *scan) describe(pass Pass) {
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
	maps.Copy(report.Parameters, s.parms.shown)
	if pass.MainframeRules {
		report.Parameters["--rules"] = "mainframe"
	}
	if len(pass.Views) > 0 {
		var names []string
		for _, view := range model.Views {
			names = append(names, view.Name)
		}
		report.Parameters["--view"] = strings.Join(names, ", ")
	}
	report.Options["max-rejects"] = strconv.FormatInt(s.MaxRejects, 10)
	for _, warning := range views.Diagnostics(model.Warnings).Sorted() {
		report.Warnings = append(report.Warnings, warning.String())
		_, _ = fmt.Fprintln(s.Log, warning)
	}
}

// load finds the inputs, makes sure that no target is one of them, and loads the references.
func (s *scan) load(share Share, planned []store.Target) error {
	s.enter("load references")
	if err := s.findInputs(); err != nil {
		return err
	}
	s.route(share)
	read := slices.Collect(maps.Keys(s.sizes))
	for _, document := range s.program.Pass.Documents {
		read = append(read, document.Path)
	}
	for _, pattern := range s.program.Pass.Unread {
		paths, _ := s.Storage.Glob(s.ctx, pattern) // What this run does not read need not be within its reach.
		read = append(read, paths...)
	}
	if err := s.folder.Expect(read, planned); err != nil {
		return err
	}
	return s.loadReferences(share)
}

func (s *scan) loadReferences(share Share) error {
	inputs, err := s.holdStreams()
	if err != nil {
		return err
	}
	var done atomic.Int64
	total := s.bytesToRead(share)
	s.extract, err = extract.Load(s.ctx, s.program, extract.Options{
		Inputs: inputs, Threads: s.Threads, Memory: s.Memory, BatchSize: s.BatchSize, Part: share.Part, Parts: share.Parts,
		MaxRejects: s.MaxRejects, Stage: s.stage, Trace: s.trace, Cancel: s.cancel,
		Progress: func(bytes int64) { s.Progress(Progress{"extract", done.Add(bytes), total}) },
	})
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
		schema := s.extract.Schema(stream.view)
		sink, err := connect(stream, schema)
		if err != nil {
			return err
		}
		if sink != nil {
			sinks[stream.view] = counter{next: sink, rows: &stream.written}
		}
	}
	err := s.extract.Run(s.ctx, sinks)

	counts, report := s.extract.Counts(), s.report
	report.Sources, report.References, report.Lookups, report.Rejects = counts.Sources, counts.References, counts.Lookups, counts.Rejects
	report.AddEvents(counts.Events)
	for i, extracted := range counts.Views {
		report.Views[i].Extracted = extracted
	}
	records := map[string]int64{}
	for _, stream := range s.streams {
		stream.entry.ExtractRecords, stream.entry.Totals = stream.written.Load(), s.extract.Totals(stream.view)
		if entry := stream.entry; entry.ExtractFile != "" {
			records[entry.ExtractFile] += entry.ExtractRecords + entry.HeaderRecords
		}
	}
	const controlRecord = 1
	for _, name := range slices.Sorted(maps.Keys(records)) {
		report.ExtractFiles = append(report.ExtractFiles, control.ExtractFile{Name: name, Records: records[name] + controlRecord})
	}
	return err
}
