package extracts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/onepass/onepass/extract"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/pipeline/internal/kept"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Staging is the part of an Origin that only a pass of several stages has. The tags name its keys in a manifest.
type Staging struct {
	// Stages counts those of the pass. Stage is the one that was extracted, or 0 for all of them.
	Stages int `json:"stages,omitempty"`
	Stage  int `json:"stage,omitempty"`
	// Kept has the stage's views whose rows a later stage reads.
	Kept []views.ViewID `json:"kept,omitempty"`
	// From has the IDs of the extracts that the rows came from: those in the file, or those that the stage read.
	From []string `json:"from,omitempty"`
	// Sources are the files that the stage's views read as sources.
	Sources []identity `json:"sources,omitempty"`
	// Rejected has the records that this stage, and those before it, set aside.
	Rejected extract.Rejected `json:"rejected,omitempty"`
	// Left is set on a file of finished rows, and counts them as they left their view.
	Left *kept.Tally `json:"left,omitempty"`
}

// arrangeStages makes a site of the shares of each stage. It does what arrange does for a pass of one stage.
func arrangeStages(runs []*run) (stages []site, err error) {
	first := runs[0]
	byStage := map[int][]*run{}
	for _, r := range runs {
		if err := first.otherRun(&r.Origin); err != nil {
			return nil, mismatch(first, r, err)
		}
		if r != first && (r.Stage == 0 || first.Stage == 0) {
			return nil, mismatch(first, r, errSeveralSites)
		}
		byStage[r.Stage] = append(byStage[r.Stage], r)
	}
	for _, stage := range slices.Sorted(maps.Keys(byStage)) {
		sites, err := arrange(byStage[stage])
		if err != nil {
			return nil, err
		}
		stages = append(stages, sites...)
	}
	return stages, sameFiles(stages)
}

// sameFiles makes sure that all the stages that read a file of the pass read the same partitions, with the same bytes.
func sameFiles(stages []site) error {
	// A name may stand for one file as a source and for another as a reference, but a path has one content.
	type file struct{ role, name, path string }
	type reading struct {
		by         *run
		partitions []identity
	}
	first := map[file]reading{}
	for _, stage := range stages {
		r, files := stage[0], map[file][]identity{}
		var order []file
		for i, partitions := range [][]identity{r.Sources, r.References} {
			for _, id := range partitions {
				whole, one := file{role: []string{"inputs", "reference data"}[i], name: id.Name}, file{"inputs", id.Name, id.Path}
				if files[whole] = append(files[whole], id); len(files[whole]) == 1 {
					order = append(order, whole)
				}
				if files[one] == nil && id.Path != "" && id.Path != store.StandardStream {
					files[one], order = []identity{id}, append(order, one)
				}
			}
		}
		for _, f := range order {
			before, read := first[f]
			if !read {
				first[f] = reading{r, files[f]}
			} else if err := difference(f.role, before.partitions, files[f]); err != nil {
				return mismatch(before.by, r, fmt.Errorf("stages %d and %d both read %s, and %w; run the stages again, all with the same files and bindings",
					before.by.Stage, r.Stage, f.name, err))
			}
		}
	}
	return nil
}

var errSeveralSites = errors.New("the pass has stages, and each extract's later stages saw only the totals of its site: " +
	"run the pass on all the inputs together, or a stage at a time with --stage")

// CheckStages refuses the extracts of a pass that was run a stage at a time, unless all its stages are there, each made from those before it.
func (s *Set) CheckStages() error {
	first := s.sites[0][0]
	if first.Stage == 0 {
		return nil
	}
	earlier := map[string]bool{}
	for stage := 1; stage <= first.Stages; stage++ {
		if stage > len(s.sites) || s.sites[stage-1][0].Stage != stage {
			return fmt.Errorf("stage %d of %d is missing: format takes the extracts of all the stages, or with --rows those of one", stage, first.Stages)
		}
		for _, share := range s.sites[stage-1] {
			if slices.ContainsFunc(share.From, func(id string) bool { return !earlier[id] }) {
				return fmt.Errorf("%s read rows that came from another extract of an earlier stage than the one given: "+
					"name that extract, or run format --rows and stage %d again", share.path, stage)
			}
			earlier[share.ID] = true
		}
	}
	return nil
}

// RowsOrigin returns the origin of the rows that the extracts of one stage finish into. It has no Report, and no Left.
func (s *Set) RowsOrigin() (*Origin, error) {
	first := s.sites[0][0]
	switch {
	case first.Stage == 0 || len(s.sites) > 1:
		return nil, errors.New("--rows takes only the extracts of one stage, as gvbmr95 extract --stage writes them")
	case first.Kept == nil:
		return nil, fmt.Errorf("no later stage reads the rows of stage %d: format the extracts of all the stages, without --rows", first.Stage)
	}
	o := &Origin{ID: rand.Text(), RunDate: first.RunDate, Staging: Staging{Stages: first.Stages, Stage: first.Stage, Kept: first.Kept}}
	for _, share := range s.sites[0] {
		o.From = append(o.From, share.ID)
		o.addRejected(share.Rejected)
	}
	return o, nil
}

func (s *Staging) addRejected(more extract.Rejected) {
	for file, positions := range more {
		if s.Rejected == nil {
			s.Rejected = extract.Rejected{}
		}
		s.Rejected[file] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Rejected[file], positions))))
	}
}

// RowsName is that of the file of a view's finished rows.
func RowsName(view views.ViewID) string { return fmt.Sprint("ROWS", view) }

// Rows is an open file of a view's finished rows.
type Rows struct {
	*extractfile.File
	Pages rowstore.Pages
	Left  kept.Tally
}

// OpenRows opens the rows of a view for the extract that has this origin, and notes in the origin where they came from.
// Exactly one of the folders must have them.
func (o *Origin) OpenRows(ctx context.Context, storage store.Storage, folders []string, view *views.View) (*Rows, error) {
	var paths []string
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		if err := storage.Settle(ctx, folder); err != nil {
			return nil, err
		}
		path := store.Join(folder, RowsName(view.ID))
		if _, err := storage.Size(ctx, path); err == nil {
			paths = append(paths, path)
		}
	}
	if len(paths) != 1 {
		return nil, fmt.Errorf("stage %d reads the rows of view %s, and %d of the --rows folders have them: name the one that format --rows wrote them to",
			o.Stage, view.Name, len(paths))
	}
	s := &Set{storage: storage}
	opened, err := s.openFile(ctx, paths[0])
	if err != nil {
		return nil, cmp.Or(err, s.Close())
	}
	pages, err := extractfile.Rows([][]*extractfile.File{s.open}, view.ID)
	if err = cmp.Or(o.otherRun(&opened.Origin), err); err == nil && (opened.Left == nil || !suits(pages.Schema, view)) {
		err = errors.New("it holds other rows than that view's")
	}
	if err != nil {
		return nil, cmp.Or(fmt.Errorf("%s cannot give stage %d the rows of view %s: %w", paths[0], o.Stage, view.Name, err), s.Close())
	}
	o.From = slices.Compact(slices.Sorted(slices.Values(append(o.From, opened.From...))))
	o.addRejected(opened.Rejected)
	return &Rows{s.open[0], pages, *opened.Left}, nil
}

// suits reports whether a schema is that of a view's finished rows.
func suits(schema vector.Schema, view *views.View) bool {
	for i, column := range schema {
		if i >= len(view.Columns) || column.Type != view.RowValue(i).Type {
			return false
		}
	}
	return len(schema) == len(view.Columns)
}

// otherRun says how the origin of another stage is not of the same pass on the same day, or returns nil.
func (o *Origin) otherRun(other *Origin) error {
	return cmp.Or(o.otherPass(other), o.otherRunDate(other), o.otherBatchDate(other))
}
