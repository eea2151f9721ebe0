package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/pipeline/internal/extracts"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// ExtractOptions say what Extract reads, and how it writes.
type ExtractOptions struct {
	Options
	// Share, if set, is the part of the input to read. Extract-only views are then left to Format too.
	Share Share
	// Stage, if set, is the one stage of the pass to extract, from 1. Its extract-only views are left to Format, as under a Share.
	// Rows are then the folders in which Format has left the rows of earlier stages.
	Stage int
	Rows  []string
	// Compression is that of the extract files: "s2", "zstd", or "" for none.
	Compression string
}

// Extract does the extract phase of a pass. It publishes the extract files, each
// with its manifest, the outputs of extract-only views, and a control report.
func Extract(ctx context.Context, pass Pass, options ExtractOptions) (_ *Report, err error) {
	defer func() { err = ReportRefusal(ctx, err, options.Options) }()
	compression, err := extractfile.ParseCompression(options.Compression)
	if err == nil && !options.Share.Whole() {
		err = options.Share.Check()
	}
	if err != nil {
		return nil, refused(err)
	}
	s, err := newScan("extract", pass, options.Options)
	if err != nil {
		return nil, err
	}
	s.share = options.Share
	origin := &extracts.Origin{ID: rand.Text(), RunDate: s.program.Pass.RunDate, Report: s.report}
	if origin.Staging, err = s.chooseStage(options); err == nil {
		err = s.checkShare()
	}
	if err != nil {
		return nil, refused(err)
	}
	if !s.share.Whole() {
		s.report.Share = s.share.String()
	}
	origin.Share = s.share
	e := &extraction{scan: s, origin: origin, rows: options.Rows, compression: compression}
	s.connect = e.create
	return s.publishSettled(ctx, e.work)
}

// chooseStage narrows the scan to the stage that is asked for, if one is, and returns what its manifests say of the stages.
func (s *scan) chooseStage(options ExtractOptions) (staging extracts.Staging, err error) {
	switch {
	case options.Stage != 0:
		err = s.keepOnly(options.Stage)
	case options.Rows != nil:
		err = errors.New("--rows goes with --stage")
	}
	if err != nil || len(s.program.Stages) == 1 {
		return staging, err
	}
	staging = extracts.Staging{Stages: len(s.program.Stages), Stage: options.Stage}
	for _, view := range s.stages[0].Kept {
		staging.Kept = append(staging.Kept, view.ID)
	}
	return staging, nil
}

// checkShare refuses --part where one share's results would depend on another's records.
func (s *scan) checkShare() error {
	if s.share.Parts > 1 {
		if why := extract.WhyWhole(s.stages[0].Stage); why != "" {
			return views.Diagnostics{{Message: "--part cannot share out this pass, because " + why, Hint: "run that view without --part"}}
		}
	}
	if !s.share.Whole() && len(s.stages) > 1 {
		return fmt.Errorf("the pass has %d stages, and --part shares out one at a time: say which with --stage, starting with --stage 1", len(s.stages))
	}
	return nil
}

// extraction is a job that stops after the extract phase, but for the views whose rows a later stage needs.
type extraction struct {
	*scan
	origin *extracts.Origin
	// rows are the folders with the rows of earlier stages.
	rows        []string
	compression extractfile.Compression
	// files names the extract files in order, and writers has those that have been started.
	files   []string
	writers map[string]*extractfile.Writer
}

func (e *extraction) work() error {
	e.files, e.writers = nil, map[string]*extractfile.Writer{}
	var finished []*stream
	for _, st := range e.stages {
		for _, s := range st.streams {
			if name := st.extractFile(s.view); name == "" {
				s.outputs, finished = true, append(finished, s)
			} else if !slices.Contains(e.files, name) {
				e.files = append(e.files, name)
			}
		}
	}
	slices.Sort(e.files)
	e.origin.Files = e.files
	adopted, err := e.adoptRows(e.rows)
	for _, file := range adopted {
		defer file.Close() // It is only read.
	}
	if err != nil {
		return err
	}
	targets := e.targets(finished)
	for _, name := range e.files {
		targets = append(targets, store.Target{Name: name}, store.Target{Name: name + extractfile.ManifestSuffix})
	}
	if err := e.prepare(targets); err != nil {
		return err
	}
	if err := e.runStages(); err != nil {
		return err
	}
	e.origin.Identify(e.inputs)
	if e.origin.Stage > 0 {
		e.origin.Rejected = e.extractor.Rejected()
	}
	e.enterExits()
	e.enterOutputs() // The manifests hold the report so far.
	e.enter("finish extract files")
	return e.finish()
}

// create starts the extract files of a stage, and returns the sink of each stream that goes into one.
func (e *extraction) create(st *stage, memory int64) (map[*stream]vector.Sink, error) {
	sinks := map[*stream]vector.Sink{}
	for i, name := range e.files {
		streams := slices.DeleteFunc(slices.Clone(st.streams), func(s *stream) bool { return s.entry.ExtractFile != name })
		if len(streams) == 0 {
			continue
		}
		var specs []extractfile.Spec
		for _, s := range streams {
			specs = append(specs, st.specOf(s))
		}
		options := extractfile.Options{Compression: e.compression, Rank: i + 1, RunDate: e.program.Pass.RunDate, Memory: memory / int64(len(e.files))}
		writer, err := extractfile.Create(e.ctx, e.folder, name, options, specs)
		if err != nil {
			return nil, err
		}
		e.writers[name] = writer
		for place, s := range streams {
			sinks[s] = writer.Sink(place)
		}
	}
	return sinks, nil
}

// specOf describes a stream to its extract file. Each partition has a header record, and the rows that were summed go to the last.
func (st *stage) specOf(s *stream) extractfile.Spec {
	spec := extractfile.Spec{View: s.view, Schema: st.phase.Schema(s.view), Partition: func(unit vector.Unit) int {
		header := len(s.partitions)
		if index, ok := st.phase.Partition(unit); ok {
			after, _ := slices.BinarySearch(s.partitions, index+1)
			header = max(after-1, 0)
		}
		return min(header, len(s.partitions)-1)
	}}
	for _, index := range s.partitions {
		spec.Partitions = append(spec.Partitions, st.partitions[index].Name)
	}
	return spec
}

// finish closes the extract files, and checks their own counts against the report's.
func (e *extraction) finish() error {
	limited := map[views.ViewID]bool{}
	for _, s := range e.streams {
		limited[s.view.ID] = limited[s.view.ID] || s.entry.LimitReached
	}
	for i := range e.report.ExtractFiles {
		file := &e.report.ExtractFiles[i]
		stamp, err := e.origin.Stamp(file.Name)
		if err != nil {
			return err
		}
		manifest, err := e.writers[file.Name].Close(stamp, limited)
		if err != nil {
			return err
		}
		file.Path = file.Name
		if manifest.Records != file.Records {
			return fmt.Errorf("out of balance: the extract phase wrote %d records to %s, which holds %d", file.Records, file.Name, manifest.Records)
		}
	}
	return nil
}
