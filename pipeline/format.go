package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/internal/workfile"
	"github.com/onepass/onepass/views"
)

// Extracts names the extract files to format, and the choices that are left to make.
type Extracts struct {
	// Paths are extract files, or folders of them. They hold all the shares of
	// one extract, in any order, or else whole extracts that read different
	// inputs, whose records follow in the order given.
	Paths []string
	// Sites, in place of Paths, are the extracts of several sites, whose records
	// follow in the order given. Each has its own shares, inputs, references and
	// run date; the first site's run date is that of the outputs.
	Sites [][]string
	// Views, if any, are the IDs or names of the views to format.
	Views []string
	// Bindings send outputs elsewhere, as --dd.
	Bindings []Binding
	// Parms are GVBMR88 parameters, each KEYWORD=VALUE. RUN_DATE changes the date that reports show.
	Parms []string
}

// Format sorts and formats extract files, and publishes the outputs with a
// control report of the whole pass. It refuses, with ExitFailed, a file that is
// damaged, given twice or of another pass, and an extract that lacks a share.
func Format(ctx context.Context, extracts Extracts, options Options) (*Report, error) {
	if (len(extracts.Paths) == 0) == (len(extracts.Sites) == 0) {
		return nil, refused(errors.New("name the extract files, or their folders, either as paths or by site"))
	}
	j, err := newJob("format", extracts.Parms, options)
	if err != nil {
		return nil, err
	}
	j.phase = "check extract files"
	return j.publish(ctx, func() (err error) {
		g := &gathering{job: j}
		defer func() { err = cmp.Or(err, g.close()) }()
		sites, err := g.gather(extracts)
		if err != nil {
			return err
		}
		j.takeIn(sites)
		if err := j.chooseStreams(sites[0][0], extracts); err != nil {
			return refused(err)
		}
		if err := j.folder.Expect(g.paths, targets(j.streams)); err != nil {
			return err
		}

		j.enter("sort and format")
		runDate := sites[0][0].RunDate
		if j.parms.RunDate != j.parms.Now {
			runDate = j.parms.RunDate
			j.report.Parameters["RUN_DATE at format"] = runDate.Format(time.DateOnly)
		}
		f := j.startFormatting(runDate)
		j.startSorting(0)
		return f.end(f.formatAll(j.streams, func(s *stream) error { return f.replay(s, sites) }))
	})
}

// takeIn adds the extracts' counts to the report.
func (j *job) takeIn(sites []site) {
	report, first := j.report, sites[0][0].Report
	report.RunDate, report.Fingerprint, report.Definitions, report.Warnings = first.RunDate, first.Fingerprint, first.Definitions, first.Warnings
	maps.Copy(report.Parameters, first.Parameters)
	for _, site := range sites {
		whole := &Report{References: site[0].Report.References}
		for _, share := range site {
			whole.AddShare(share.Report)
			if samePath(share.folder, j.Out) {
				// This report replaces the extract's, so it takes over that one's outputs.
				report.Outputs = share.Report.Outputs
			}
			for _, name := range slices.Sorted(maps.Keys(share.files)) {
				file := share.files[name]
				report.ExtractFiles = append(report.ExtractFiles, control.ExtractFile{Name: name, Records: file.Manifest.Records, Path: file.Path})
			}
		}
		report.AddExtract(whole)
	}
}

func samePath(a, b string) bool {
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// chooseStreams makes a stream of each wanted view that the files hold.
func (j *job) chooseStreams(share *extracted, extracts Extracts) error {
	entries := map[control.Extracted]*control.View{}
	for _, list := range [][]control.View{j.report.Views, j.report.Datasets} {
		for i, entry := range list {
			entries[control.Extracted{ID: entry.ID, Name: entry.Name}] = &list[i]
		}
	}
	var names []string
	for _, file := range share.files {
		for _, stored := range file.Manifest.Views {
			entry := entries[control.Extracted{ID: int(stored.View.ID), Name: stored.View.Name}]
			if entry == nil || share.files[entry.ExtractFile] != file {
				return failed(fmt.Errorf("%s: the manifest has no counts for view %s", file.Path, stored.View.Name))
			}
			names = append(names, entry.Name)
			j.streams = append(j.streams, &stream{view: stored.View, entry: entry, schema: stored.Schema()})
		}
	}
	slices.SortFunc(j.streams, func(a, b *stream) int {
		return cmp.Or(cmp.Compare(a.view.ID, b.view.ID), cmp.Compare(a.view.Name, b.view.Name))
	})
	for _, wanted := range extracts.Views {
		if !slices.ContainsFunc(j.streams, func(s *stream) bool { return isCalled(s.view, wanted) }) {
			return views.Diagnostics{{Message: "the extract files hold no view " + wanted, Hint: views.DidYouMean(wanted, names)}}
		}
	}
	exported := slices.ContainsFunc(j.report.Definitions, func(d control.Definition) bool { return isExport(views.Document{Path: d.Path}) })
	if err := bindOutputs(j.streams, extracts.Bindings, exported); err != nil {
		return err
	}
	if extracts.Views != nil {
		j.streams = slices.DeleteFunc(j.streams, func(s *stream) bool {
			return !slices.ContainsFunc(extracts.Views, func(wanted string) bool { return isCalled(s.view, wanted) })
		})
	}
	return nil
}

func isCalled(view *views.View, name string) bool {
	id, err := strconv.Atoi(name)
	return strings.EqualFold(view.Name, name) || err == nil && view.ID == views.ViewID(id)
}

// bindOutputs lets an export have spare bindings, as its job may have more DD statements than one step uses.
func bindOutputs(streams []*stream, bindings []Binding, exported bool) error {
	var list []*views.View
	for _, s := range streams {
		list = append(list, s.view)
	}
	for _, binding := range bindings {
		found, err := binding.BindOutput(list)
		if !found && !exported {
			err = errors.New("the extract files hold no view or output of that name")
		}
		if err != nil {
			return fmt.Errorf("--dd %s: %w", binding.Name, err)
		}
	}
	return nil
}

// replay reads a stream's rows from the extract files, and formats them.
func (f *formatting) replay(s *stream, sites []site) (err error) {
	var joined joinedSink
	if s.view.Kind != views.ExtractOnly {
		joined.next = f.newSorter(s, s.schema)
	} else if joined.next, err = f.open(s, s.schema); err != nil {
		return err
	}
	for _, site := range sites {
		files := make([]*workfile.File, len(site))
		for i, share := range site {
			files[i] = share.files[s.entry.ExtractFile]
		}
		joined.first = joined.end
		if err := workfile.Replay(f.ctx, files, s.view.ID, f.Threads, &joined); err != nil {
			return err
		}
	}
	if s.sorter == nil {
		return nil
	}
	return f.drain(s)
}

// joinedSink makes one stream of several, each of which counts its units from 0.
type joinedSink struct {
	next vector.Sink
	// first is the number that the current stream's unit 0 takes, and end the lowest not yet begun.
	first vector.Unit
	mutex sync.Mutex
	end   vector.Unit
}

func (j *joinedSink) Writer() vector.Writer { return joinedWriter{j.next.Writer(), j} }

type joinedWriter struct {
	vector.Writer
	sink *joinedSink
}

func (w joinedWriter) Begin(unit vector.Unit) error {
	unit += w.sink.first
	w.sink.mutex.Lock()
	w.sink.end = max(w.sink.end, unit+1)
	w.sink.mutex.Unlock()
	return w.Writer.Begin(unit)
}
