package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/pipeline/internal/drill"
	"github.com/onepass/onepass/pipeline/internal/dump"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Drilled sums up the records behind a row.
type Drilled struct {
	Records int64
	// Totals has each summed column, with its total as AtExtract.
	Totals []ReportTotal
}

// Drill lists as CSV the source records behind one row of the view that
// pass.Views names: each one's file, its number, and what it gave each column.
// Where the row comes through summaries, there is a list for each view that reads a file.
// The keys are values of the row, by column name and as a CSV output spells
// them. Fewer than all of the view's keys give the records behind a subtotal.
func Drill(ctx context.Context, pass Pass, keys map[string]string, w io.Writer, options Options) (*Drilled, error) {
	if len(pass.Views) != 1 {
		return nil, refused(errors.New("name one view, with --view"))
	}
	j, err := newJob("drill", pass.Parms, options)
	if err != nil {
		return nil, err
	}
	name := pass.Views[0]
	model, err := j.readToDrill(pass, options)
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(model.Views, func(v *views.View) bool { return isCalled(v, name) })
	if index < 0 {
		return nil, refused(errors.New("the pass has no view " + name))
	}
	listings, err := drill.Rewrite(model, model.Views[index], keys)
	if err != nil {
		return nil, refused(err)
	}
	var listed []*stream
	err = j.inspect(ctx, model, w, func(s *scan) {
		listed = nil
		for _, stream := range s.streams {
			if stream.outputs = slices.Contains(listings, stream.view); stream.outputs {
				listed = append(listed, stream)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if full := slices.DeleteFunc(slices.Clone(listed), func(s *stream) bool { return s.entry.ExtractRecords == 0 }); len(full) > 0 {
		listed = full
	}
	drilled := new(Drilled)
	for _, stream := range listed {
		drilled.Records += stream.entry.ExtractRecords
		for _, total := range stream.entry.Totals {
			if len(listed) > 1 {
				total.Column = stream.view.Name + "." + total.Column
			}
			drilled.Totals = append(drilled.Totals, total)
		}
	}
	return drilled, nil
}

// readToDrill reads the one view of a pass or, if the other views can change what that view gets, all of them.
// A record that any view rejects reaches none. An exit's state counts the calls of every view, and it may keep a record from later ones.
func (j *job) readToDrill(pass Pass, options Options) (*views.Pass, error) {
	whole := pass
	whole.Views = nil
	if options.MaxRejects > 0 {
		return j.read(whole)
	}
	if len(pass.Exits) > 0 {
		// The other views need their bindings only if they must run.
		j.parms.Unbound = true
		model, err := j.read(whole)
		if j.parms.Unbound = false; err == nil && drill.SharesState(model) {
			return j.read(whole)
		}
	}
	return j.read(pass)
}

// DumpOptions say how to read a file, and which records to show.
type DumpOptions struct {
	// Layout has the definitions that describe a record file. An extract file needs none.
	Layout Pass
	// File names the file of those definitions whose layout to use. The default
	// is the one whose paths match, or else the only one.
	File string
	// Skip records are passed over, and at most Limit shown; 0 is no limit.
	Skip, Limit int64
	// Storage defaults to LocalStorage.
	Storage Storage
}

// Dump shows the records of a file, decoded and in hex. A field that cannot be read is marked, and stops nothing.
func Dump(ctx context.Context, path string, w io.Writer, options DumpOptions) error {
	if min(options.Skip, options.Limit, options.Skip+options.Limit) < 0 {
		return refused(errors.New("the records to skip and to show cannot be negative"))
	}
	options.Storage = cmp.Or(options.Storage, LocalStorage())
	if len(options.Layout.definitionPaths()) > 0 {
		return dumpRecords(ctx, path, w, options)
	}
	if _, err := options.Storage.Size(ctx, path); err != nil {
		return failed(err)
	}
	if _, err := options.Storage.Size(ctx, path+extractfile.ManifestSuffix); err != nil {
		return refused(fmt.Errorf("%s has no manifest beside it, as an extract file would; for another file, name the pass file with its layout too", path))
	}
	file, err := extractfile.Open(ctx, options.Storage, path)
	if err != nil {
		return failed(err)
	}
	return failed(cmp.Or(extractfile.Dump(ctx, w, file, extractfile.DumpOptions{Skip: options.Skip, Limit: options.Limit}), file.Close()))
}

// dumpRecords shows a file that takes its layout from definitions.
func dumpRecords(ctx context.Context, path string, w io.Writer, options DumpOptions) error {
	j, err := newJob("dump", options.Layout.Parms, Options{Threads: 1, MaxRejects: math.MaxInt32, Storage: options.Storage})
	if err != nil {
		return err
	}
	j.parms.Unbound = true
	model, err := j.read(options.Layout)
	if err != nil {
		return err
	}
	printer, err := dump.New(w, model, dump.Request{Path: path, File: options.File, Skip: options.Skip, Limit: options.Limit})
	if err != nil {
		return refused(err)
	}
	err = j.inspect(ctx, printer.Pass, w, func(s *scan) {
		s.connect = func(st *stage, _ int64) (map[*stream]vector.Sink, error) {
			printer.Schema = st.phase.Schema(st.streams[0].view)
			return map[*stream]vector.Sink{st.streams[0]: printer}, nil
		}
	})
	return cmp.Or(err, failed(printer.Finish(j.report.Rejects)))
}

// inspect runs a pass that was made to show data, once setUp has said where its rows go.
// It has no output folder: an output bound to "-" goes to w, and any other nowhere.
func (j *job) inspect(ctx context.Context, model *views.Pass, w io.Writer, setUp func(*scan)) error {
	s, err := j.compile(model)
	if err != nil {
		return err
	}
	defer s.closeInputs()
	// What goes to w cannot be taken back, so the rejects are settled first, by attempts that show nothing.
	for asked, settled := *s.report, !s.mayStartAgain(); !settled; s.reset(asked) {
		err := s.show(ctx, io.Discard, setUp)
		if _, again := errors.AsType[*extract.StartAgain](err); err != nil && !again {
			return err
		}
		settled = err == nil
	}
	return s.show(ctx, w, setUp)
}

// show is one attempt of inspect.
func (s *scan) show(ctx context.Context, w io.Writer, setUp func(*scan)) error {
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	defer s.cancel(nil)
	defer s.exits.Close()
	shown := &listings{w: w}
	s.stage = shown
	setUp(s)
	err := s.findInputs()
	if err == nil {
		err = s.startExtracting()
	}
	if err == nil {
		err = s.runStages()
	}
	if err == nil {
		err = shown.finish()
	}
	return failed(s.cause(ctx, err))
}
