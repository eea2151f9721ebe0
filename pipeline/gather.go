package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/internal/workfile"
)

// extracted is what one run of Extract left, or as much of it as was named.
type extracted struct {
	origin
	// path is that of its first file, for messages, and folder where that lies.
	path, folder string
	files        map[string]*workfile.File
}

// site is all the shares of one extract, in order.
type site []*extracted

// gathering opens extract files, and checks that together they are whole.
type gathering struct {
	*job
	open []*workfile.File
	// paths lists the files and their manifests.
	paths []string
}

func (g *gathering) close() (err error) {
	for _, file := range g.open {
		err = cmp.Or(err, file.Close())
	}
	return err
}

func (g *gathering) gather(extracts Extracts) ([]site, error) {
	groups := extracts.Sites
	if groups == nil {
		groups = [][]string{extracts.Paths}
	}
	var sites []site
	seen := map[string]*extracted{}
	for _, paths := range groups {
		runs, err := g.openRuns(paths)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			if twin := seen[run.ID]; twin != nil {
				return nil, doubled(twin.path, run.path)
			}
			seen[run.ID] = run
		}
		found, err := arrange(runs)
		if err != nil {
			return nil, err
		}
		sites = append(sites, found...)
	}
	for _, site := range sites {
		for _, run := range site {
			if err := sites[0][0].matchContents(run); err != nil {
				return nil, err
			}
		}
	}
	return sites, nil
}

func doubled(a, b string) error {
	if a == b {
		return fmt.Errorf("%s is given twice", a)
	}
	return fmt.Errorf("%s and %s are the same extract, given twice", a, b)
}

func mismatch(a, b *extracted, why error) error {
	return fmt.Errorf("%s and %s cannot be formatted together: %w", a.path, b.path, why)
}

// openRuns opens the files, and groups them by the run that wrote them.
func (g *gathering) openRuns(paths []string) ([]*extracted, error) {
	var runs []*extracted
	byID := map[string]*extracted{}
	var complete []*extracted
	for _, path := range paths {
		files, isFolder, err := g.list(path)
		if err != nil {
			return nil, err
		}
		if files == nil {
			finished, err := g.openFinished(path)
			if err != nil {
				return nil, err
			}
			runs = append(runs, finished)
		}
		for _, name := range files {
			opened, err := g.openFile(name)
			if err != nil {
				return nil, err
			}
			run := byID[opened.ID]
			if run == nil {
				byID[opened.ID], runs, run = opened, append(runs, opened), opened
			} else if err := run.join(opened); err != nil {
				return nil, err
			}
			if isFolder {
				complete = append(complete, run)
			}
		}
	}
	for _, run := range complete {
		for _, name := range run.Files {
			if run.files[name] == nil {
				return nil, fmt.Errorf("%s is missing: the run that wrote %s wrote it too (if that is left from an earlier run, remove it)", name, run.path)
			}
		}
	}
	return runs, nil
}

// list returns the extract files that a path stands for, if there are any.
func (g *gathering) list(path string) (files []string, isFolder bool, err error) {
	for _, folder := range []string{path, filepath.Dir(path)} {
		if err := g.Storage.Settle(g.ctx, folder); err != nil {
			return nil, false, err
		}
	}
	found, err := g.Storage.Glob(g.ctx, strings.TrimSuffix(path, "/")+"/EXTR[0-9][0-9][0-9]*")
	if err != nil {
		return nil, false, err
	}
	for _, manifest := range found {
		if file, ok := strings.CutSuffix(manifest, workfile.ManifestSuffix); ok {
			files = append(files, file)
		}
	}
	switch {
	case files != nil:
		return files, true, nil
	case found != nil:
		return found[:1], true, nil // Opening it says what it lacks.
	}
	if _, err := g.Storage.Size(g.ctx, path); err != nil && !strings.HasPrefix(filepath.Base(path), "EXTR") {
		return nil, true, nil
	}
	return []string{path}, false, nil
}

// openFinished takes a folder whose extract needed no extract files, all its views being extract-only.
func (g *gathering) openFinished(folder string) (*extracted, error) {
	report, err := ReadReport(g.ctx, g.Storage, folder)
	if err != nil || report.Command == "run" || len(report.ExtractFiles) > 0 {
		return nil, fmt.Errorf("%s is not an extract file, and holds none; gvbmr95 extract writes them", folder)
	}
	return &extracted{origin: origin{ID: report.Fingerprint + report.Started.String(), Report: report}, path: folder, folder: folder}, nil
}

func (g *gathering) openFile(path string) (*extracted, error) {
	file, err := workfile.Open(g.ctx, g.Storage, path)
	if err != nil {
		return nil, err
	}
	g.open, g.paths = append(g.open, file), append(g.paths, path, path+workfile.ManifestSuffix)
	var stamp stamp
	if err := json.Unmarshal(file.Manifest.Run, &stamp); err != nil || stamp.Report == nil || !stamp.Share.whole() && stamp.Share.check() != nil {
		return nil, fmt.Errorf("%s: the manifest does not describe the run that wrote it", path)
	}
	return &extracted{origin: stamp.origin, path: path, folder: filepath.Dir(path), files: map[string]*workfile.File{stamp.File: file}}, nil
}

// join adds another file of the same run.
func (e *extracted) join(other *extracted) error {
	for name, file := range other.files {
		if twin := e.files[name]; twin != nil {
			return doubled(twin.Path, file.Path)
		}
		e.files[name] = file
	}
	return nil
}

// arrange makes one site of the shares of an extract, or a site of each whole extract.
func arrange(runs []*extracted) ([]site, error) {
	if len(runs) == 0 {
		return nil, errors.New("a site has no extract files")
	}
	first := runs[0]
	for _, run := range runs[1:] {
		err := cmp.Or(first.otherPass(&run.origin), first.otherOccasion(&run.origin))
		switch {
		case err != nil:
		case run.Share.Parts != first.Share.Parts:
			err = fmt.Errorf("they are shares of %d and of %d", max(first.Share.Parts, 1), max(run.Share.Parts, 1))
		case !run.Share.whole():
			err = difference("inputs", first.Inputs, run.Inputs)
		}
		if err != nil {
			return nil, mismatch(first, run, err)
		}
	}
	if !first.Share.whole() {
		shares, err := inOrder(runs)
		return []site{shares}, err
	}
	var sites []site
	for i, run := range runs {
		for _, earlier := range runs[:i] {
			if path, found := earlier.commonInput(&run.origin); found {
				return nil, mismatch(earlier, run, fmt.Errorf("both read %s, which would count twice (if they come from different sites, say --sites)", path))
			}
		}
		sites = append(sites, site{run})
	}
	return sites, nil
}

// inOrder sorts the shares of one extract, and insists on having each once.
func inOrder(runs []*extracted) (site, error) {
	shares := make(site, runs[0].Share.Parts)
	for _, run := range runs {
		if twin := shares[run.Share.Part-1]; twin != nil {
			return nil, fmt.Errorf("share %s is given twice, as %s and %s", run.Share, twin.path, run.path)
		}
		shares[run.Share.Part-1] = run
	}
	if i := slices.Index(shares, nil); i >= 0 {
		return nil, fmt.Errorf("share %s is missing: only %d of the %d were given", Share{i + 1, len(shares)}, len(runs), len(shares))
	}
	return shares, nil
}

// matchContents checks that another extract is of the same pass, and was given with the same files.
func (e *extracted) matchContents(other *extracted) error {
	if err := e.otherPass(&other.origin); err != nil {
		return mismatch(e, other, err)
	}
	names, others := slices.Sorted(maps.Keys(e.files)), slices.Sorted(maps.Keys(other.files))
	if !slices.Equal(names, others) {
		return mismatch(e, other, fmt.Errorf("a file is missing, as one comes with %s and the other with %s", strings.Join(names, ", "), strings.Join(others, ", ")))
	}
	return nil
}
