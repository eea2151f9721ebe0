package pipeline

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/internal/workfile"
	"github.com/onepass/onepass/pipeline/internal/extracts"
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
	e := &extraction{scan: s, share: options.Share, compression: compression, files: map[string][]*stream{}}
	if !e.share.Whole() {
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
	origin := &extracts.Origin{ID: rand.Text(), Share: e.share, Files: slices.Sorted(maps.Keys(e.files)), RunDate: e.program.Pass.RunDate, Report: e.report}
	targets := e.plan(e.finished)
	for _, name := range origin.Files {
		targets = append(targets, store.Target{Name: name}, store.Target{Name: name + workfile.ManifestSuffix})
	}
	if err := e.load(e.share, targets); err != nil {
		return err
	}
	var writers []*workfile.Writer
	sinks := map[*stream]vector.Sink{}
	for i, name := range origin.Files {
		writer, err := e.create(name, i+1)
		if err != nil {
			return err
		}
		writers = append(writers, writer)
		for place, s := range e.files[name] {
			sinks[s] = writer.Sink(place)
		}
	}
	if err := e.readInto(sinks); err != nil {
		return err
	}
	origin.Identify(e.inputs)
	e.enterOutputs() // The manifests hold the report so far.
	e.enter("finish extract files")
	return e.finish(writers, origin)
}

// readInto runs the extract phase into the extract files' sinks, and formats the streams that have none.
func (e *extraction) readInto(sinks map[*stream]vector.Sink) error {
	f := e.startFormatting(e.program.Pass.RunDate)
	err := e.read(func(s *stream, schema vector.Schema) (vector.Sink, error) {
		if sink, ok := sinks[s]; ok {
			return sink, nil
		}
		return f.open(s, schema)
	})
	if err == nil {
		err = f.formatAll(e.finished, f.drain)
	}
	return f.end(err)
}

// create starts an extract file. Its rank is its place among the run's, from 1.
func (e *extraction) create(name string, rank int) (*workfile.Writer, error) {
	var specs []workfile.Spec
	for _, s := range e.files[name] {
		spec := workfile.Spec{View: s.view, Schema: e.extract.Schema(s.view), Partition: func(unit vector.Unit) int { return e.headerOf(s, unit) }}
		for _, index := range s.partitions {
			spec.Partitions = append(spec.Partitions, e.inputs.Events[index].Name)
		}
		specs = append(specs, spec)
	}
	memory := e.memoryLeft(e.extract.Memory()) / int64(len(e.files))
	return workfile.Create(e.ctx, e.folder, name,
		workfile.Options{Compression: e.compression, Rank: rank, RunDate: e.program.Pass.RunDate, Memory: memory}, specs)
}

// headerOf says which of a stream's header records counts a unit. The rows that were summed go to the last.
func (e *extraction) headerOf(s *stream, unit vector.Unit) int {
	header := len(s.partitions)
	if index, ok := e.extract.Partition(unit); ok {
		header, _ = slices.BinarySearch(s.partitions, index)
	}
	return min(header, len(s.partitions)-1)
}

// finish closes the extract files, and checks their own counts against the report's.
func (e *extraction) finish(writers []*workfile.Writer, origin *extracts.Origin) error {
	limited := map[views.ViewID]bool{}
	for _, s := range e.streams {
		limited[s.view.ID] = limited[s.view.ID] || s.entry.LimitReached
	}
	for i, writer := range writers {
		stamp, err := origin.Stamp(origin.Files[i])
		if err != nil {
			return err
		}
		manifest, err := writer.Close(stamp, limited)
		if err != nil {
			return err
		}
		file := &e.report.ExtractFiles[i]
		file.Path = file.Name
		if manifest.Records != file.Records {
			return fmt.Errorf("out of balance: the extract phase wrote %d records to %s, which holds %d", file.Records, file.Name, manifest.Records)
		}
	}
	return nil
}
