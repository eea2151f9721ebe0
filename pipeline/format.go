package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/exit/runner"
	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/pipeline/internal/extracts"
	"github.com/onepass/onepass/pipeline/internal/plan"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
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
	// Rows asks for no outputs, but for the finished rows that later stages read. The Paths are then the extracts of one stage.
	Rows bool
	// Bindings send outputs elsewhere, as --dd.
	Bindings []Binding
	// JobBindings do the same, as --dd-file. They may be those of a whole job: any that name no output are passed over.
	JobBindings []Binding
	// Sinks take the rows of views, as in Pass.
	Sinks map[string]Sink `json:"-"`
	// Exits and ExitTimeout are as in Pass, for the exits on outputs.
	Exits       []Exit
	ExitTimeout time.Duration
	// Parms are GVBMR88 parameters, each KEYWORD=VALUE. RUN_DATE changes the date that reports show.
	Parms []string
	// Protected are more files that no output may replace, such as those that Parms were read from.
	Protected []string
}

// Format sorts and formats extract files, and publishes the outputs with a
// control report of the whole pass. It refuses, with ExitFailed, a file that is
// damaged, given twice or of another pass, and an extract that lacks a share.
func Format(ctx context.Context, wanted Extracts, options Options) (*Report, error) {
	if (len(wanted.Paths) == 0) == (len(wanted.Sites) == 0) {
		return nil, refused(errors.New("name the extract files, or their folders, either as paths or by site"))
	}
	groups := wanted.Sites
	if len(groups) == 0 {
		groups = [][]string{wanted.Paths}
	}
	j, err := newJob("format", wanted.Parms, options)
	if err != nil {
		return nil, err
	}
	if j.exits, err = runner.NewSet(wanted.Exits, wanted.ExitTimeout); err != nil {
		return nil, refused(err)
	}
	j.phase, j.sinks = "check extract files", wanted.Sinks
	return j.publish(ctx, func() error {
		set, err := extracts.Gather(j.ctx, j.Storage, groups)
		if err != nil {
			return err
		}
		return cmp.Or(j.formatSet(set, wanted), set.Close())
	})
}

func (j *job) formatSet(set *extracts.Set, wanted Extracts) error {
	set.EnterIn(j.report, j.Out)
	if !wanted.Rows {
		if err := cmp.Or(set.CheckStages(), j.report.SettleRereads()); err != nil {
			return err
		}
	}
	if err := j.addStoredStreams(set); err != nil {
		return err
	}
	if err := cmp.Or(j.offerStoredExits(), j.chooseStreams(wanted)); err != nil {
		return refused(err)
	}
	if wanted.Rows {
		return j.writeRows(set)
	}
	if err := j.checkOutputExits(); err != nil {
		return err
	}
	if err := j.connectSinks(); err != nil {
		return err
	}
	targets := j.targets(j.streams)
	spare := slices.Concat(wanted.Protected, j.otherBindings(slices.Concat(wanted.JobBindings, wanted.Bindings), targets), extractedFrom(j.report))
	if err := j.guard(targets, set.Paths(), spare); err != nil {
		return err
	}

	runDate := set.RunDate()
	if j.parms.RunDate != j.parms.Now {
		runDate = j.parms.RunDate
		j.report.Parameters["RUN_DATE at format"] = runDate.Format(time.DateOnly)
	}
	return j.formatStreams(set, runDate)
}

// formatStreams plans a step for each stream, whose source is its records in the extract files, and runs the plan.
func (j *job) formatStreams(set *extracts.Set, runDate time.Time) error {
	j.enter("sort and format")
	j.startFormatting(runDate)
	j.startSorting(j.budget.Rest(0))
	j.expect(j.streams)
	steps := new(plan.Plan)
	j.planFormats(steps, nil, j.streams, func(s *stream, threads int) error {
		pages, err := set.Rows(s.entry.ExtractFile, s.view.ID)
		if err != nil {
			return err
		}
		sink, err := j.start(s, pages.Schema)
		if err != nil {
			return err
		}
		if err := vector.Copy(j.ctx, sink, pages.Open(records.Options{}), threads); err != nil {
			return err
		}
		return j.drain(s)
	})
	return j.endFormatting(steps.Run(j.ctx, j.Threads))
}

// extractedFrom lists the data and definitions that the extracts read, as they may well have run here too.
// They may as well come from another site, so their word is not enough to search a folder or call a server.
func extractedFrom(report *Report) []string {
	paths := dataPaths(report)
	for _, read := range report.Definitions {
		paths = append(paths, read.Path)
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		return store.IsPattern(path) || store.IsURL(path) || strings.HasPrefix(filepath.ToSlash(path), "//")
	})
}

// dataPaths lists the event and reference files that a report counts.
func dataPaths(report *Report) (paths []string) {
	for _, source := range slices.Concat(report.Sources, report.References) {
		paths = append(paths, source.Path)
	}
	return paths
}

// addStoredStreams makes a stream of each view that the files hold.
func (j *job) addStoredStreams(set *extracts.Set) error {
	entries := map[control.ViewIdentity]*control.View{}
	for _, list := range [][]control.View{j.report.Views, j.report.Datasets} {
		for i, entry := range list {
			entries[entry.Identity()] = &list[i]
		}
	}
	for name, file := range set.Files() {
		for _, stored := range file.Manifest.Views {
			entry := entries[control.ViewIdentity{ID: int(stored.View.ID), Name: stored.View.Name}]
			if entry == nil || entry.ExtractFile != name {
				return fmt.Errorf("%s: the manifest has no counts for view %s", file.Path, stored.View.Name)
			}
			entry.Checks = stored.View.Checks()
			j.streams = append(j.streams, &stream{view: stored.View, entry: entry, outputs: true})
		}
	}
	slices.SortFunc(j.streams, func(a, b *stream) int {
		return cmp.Or(cmp.Compare(a.view.ID, b.view.ID), cmp.Compare(a.view.Name, b.view.Name))
	})
	return nil
}

// chooseStreams binds the outputs, and keeps only the views that are wanted.
func (j *job) chooseStreams(wanted Extracts) error {
	var stored []*views.View
	var names []string
	for _, s := range j.streams {
		stored = append(stored, s.view)
		names = append(names, s.view.Name)
	}
	for _, name := range wanted.Views {
		if !slices.ContainsFunc(stored, func(view *views.View) bool { return isCalled(view, name) }) {
			return views.Diagnostics{{Message: "the extract files hold no view " + name, Hint: views.DidYouMean(name, names)}}
		}
	}
	// An export may have spare bindings, as its job may have more DD statements than one step uses.
	exported := slices.ContainsFunc(j.report.Definitions, func(d control.Definition) bool { return definition.IsExport(views.Document{Path: d.Path}) })
	exported = exported || slices.ContainsFunc(stored, func(view *views.View) bool { return view.Host != nil }) // Its name may not show it.
	for i, binding := range slices.Concat(wanted.Bindings, wanted.JobBindings) {
		found, err := binding.BindOutput(stored)
		if !found && !exported && i < len(wanted.Bindings) {
			err = errors.New("the extract files hold no view or output of that name")
		}
		if err != nil {
			return fmt.Errorf("--dd %s: %w", binding.Name, err)
		}
	}
	if len(wanted.Views) > 0 {
		j.streams = slices.DeleteFunc(j.streams, func(s *stream) bool {
			return !slices.ContainsFunc(wanted.Views, func(name string) bool { return isCalled(s.view, name) })
		})
	}
	return nil
}

// isCalled reports whether --view could mean the view by that name or ID.
func isCalled(view *views.View, name string) bool {
	id, err := strconv.Atoi(name)
	return strings.EqualFold(view.Name, name) || err == nil && view.ID == views.ViewID(id)
}
