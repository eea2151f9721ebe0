package pipeline

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/internal/workfile"
	"github.com/onepass/onepass/views"
)

// ExtractOptions say what Extract reads, and how it writes.
type ExtractOptions struct {
	Options
	// Share, if set, is the part of the input to read. Extract-only views are then left to Format too.
	Share Share
	// Compression is that of the extract files: "s2", "zstd", or "" for none.
	Compression string
}

// Extract does the extract phase of a pass. It publishes the extract files, each
// with its manifest, the outputs of extract-only views, and a control report.
func Extract(ctx context.Context, pass Pass, options ExtractOptions) (*Report, error) {
	compression, err := workfile.ParseCompression(options.Compression)
	if err == nil && !options.Share.whole() {
		err = options.Share.check()
	}
	if err != nil {
		return nil, refused(err)
	}
	s, err := newScan("extract", pass, options.Options)
	if err != nil {
		return nil, err
	}
	e := &extraction{scan: s, share: options.Share, compression: compression, files: map[string][]*stream{}}
	if !e.share.whole() {
		s.report.Share = e.share.String()
	}
	return s.publish(ctx, e.work)
}

// extraction is a job that stops after the extract phase.
type extraction struct {
	*scan
	share       Share
	compression workfile.Compression
	// files lists the streams of each extract file, and finished those that need none.
	files    map[string][]*stream
	finished []*stream
}

func (e *extraction) work() error {
	for _, s := range e.streams {
		if name := extractFile(s.view, e.share); name != "" {
			e.files[name] = append(e.files[name], s)
		} else {
			e.finished = append(e.finished, s)
		}
	}
	run := origin{ID: rand.Text(), Share: e.share, Files: slices.Sorted(maps.Keys(e.files)), RunDate: e.program.Pass.RunDate, Report: e.report}
	planned := targets(e.finished)
	for _, name := range run.Files {
		planned = append(planned, store.Target{Name: name}, store.Target{Name: name + workfile.ManifestSuffix})
	}
	err := e.load(e.share, planned)
	if err != nil {
		return err
	}
	if run.References, err = e.identify(e.referenceFiles(), allBytes); err != nil {
		return err
	}
	// A whole extract has only to be told from another, and its files' ends do that.
	var sample int64
	if e.share.Parts > 1 {
		sample = sharedSample
	}
	if run.Inputs, err = e.identify(e.eventFiles(), sample); err != nil {
		return err
	}

	writers, sinks := make([]*workfile.Writer, len(run.Files)), map[*stream]vector.Sink{}
	for i, name := range run.Files {
		if writers[i], err = e.create(name, i+1); err != nil {
			return err
		}
		for j, s := range e.files[name] {
			sinks[s] = writers[i].Sink(j)
		}
	}
	f := e.startFormatting(run.RunDate)
	err = e.read(func(s *stream, schema vector.Schema) (vector.Sink, error) {
		if sink, ok := sinks[s]; ok {
			return sink, nil
		}
		return f.open(s, schema)
	})
	if err == nil {
		err = f.formatAll(e.finished, func(*stream) error { return nil })
	}
	if err = f.end(err); err != nil {
		return err
	}
	e.enterOutputs()
	e.enter("finish extract files")
	return e.finish(writers, &run)
}

// create starts an extract file, which is that one in order of the run's.
func (e *extraction) create(name string, rank int) (*workfile.Writer, error) {
	var sources []string
	for _, file := range e.eventFiles() {
		for _, partition := range file.Partitions {
			sources = append(sources, partition.Name)
		}
	}
	var specs []workfile.Spec
	for _, s := range e.files[name] {
		spec := workfile.Spec{View: s.view, Schema: e.extract.Schema(s.view), Partition: func(unit vector.Unit) int {
			header := len(s.partitions)
			if index, ok := e.extract.Partition(unit); ok {
				header, _ = slices.BinarySearch(s.partitions, index)
			}
			return min(header, len(s.partitions)-1)
		}}
		for _, index := range s.partitions {
			spec.Partitions = append(spec.Partitions, sources[index])
		}
		specs = append(specs, spec)
	}
	memory := e.memoryLeft(e.extract.Memory()) / int64(len(e.files))
	return workfile.Create(e.ctx, e.folder, name,
		workfile.Options{Compression: e.compression, Rank: rank, RunDate: e.program.Pass.RunDate, Memory: memory}, specs)
}

// finish closes the extract files, and checks their own counts against the report's.
func (e *extraction) finish(writers []*workfile.Writer, run *origin) error {
	limited := map[views.ViewID]bool{}
	for _, s := range e.streams {
		limited[s.view.ID] = limited[s.view.ID] || s.entry.LimitReached
	}
	for i, writer := range writers {
		described, err := json.Marshal(stamp{run.Files[i], *run})
		if err != nil {
			return err
		}
		manifest, err := writer.Close(described, limited)
		if err != nil {
			return err
		}
		file := &e.report.ExtractFiles[i]
		if file.Path = file.Name; manifest.Records != file.Records {
			return fmt.Errorf("out of balance: the extract phase wrote %d records to %s, which holds %d", file.Records, file.Name, manifest.Records)
		}
	}
	return nil
}
