// Package extracts decides which extract files belong together, and reads them as one.
//
// Extract leaves an Origin in the manifest of each file. Format calls Gather,
// which opens the files and holds their origins to the rules in docs/commands.md,
// under "Shares and sites". The layout of the files is package extractfile's.
package extracts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/store"
)

// Set is extract files that together are whole. Several threads may replay different views at once.
type Set struct {
	storage store.Storage
	sites   []site
	open    []*extractfile.File
}

// site is all the shares of one extract, or of one stage of it, in order.
type site []*run

// run is what one run of Extract left, or as much of it as was named.
type run struct {
	Origin
	// path is that of its first file, for messages, and folder where that lies.
	path, folder string
	// files go by the names that they were written under.
	files map[string]*extractfile.File
}

// Gather opens extract files, or folders of them. Each of the groups, of which there
// is at least one, holds the shares of one extract, or else whole extracts of one site.
func Gather(ctx context.Context, storage store.Storage, groups [][]string) (*Set, error) {
	s := &Set{storage: storage}
	if err := s.gather(ctx, groups); err != nil {
		_ = s.Close() // Nothing was written.
		return nil, err
	}
	return s, nil
}

// Close closes the files.
func (s *Set) Close() (err error) {
	for _, file := range s.open {
		err = cmp.Or(err, file.Close())
	}
	return err
}

func (s *Set) gather(ctx context.Context, groups [][]string) error {
	seen := map[string]*run{}
	for _, paths := range groups {
		runs, err := s.openRuns(ctx, paths)
		if err != nil {
			return err
		}
		for _, r := range runs {
			if twin := seen[r.ID]; twin != nil {
				return doubled(twin.path, r.path)
			}
			seen[r.ID] = r
		}
		arranging := arrange
		if len(runs) > 0 && runs[0].Stages > 0 {
			arranging = arrangeStages
		}
		sites, err := arranging(runs)
		if err != nil {
			return err
		}
		s.sites = append(s.sites, sites...)
	}
	for _, shares := range s.sites {
		first := s.sites[0][0]
		if first.Stages > 0 && len(groups) > 1 {
			return mismatch(first, s.sites[len(s.sites)-1][0], errSeveralSites)
		} else if first.Stages > 0 {
			first = shares[0] // Each stage has files of its own.
		}
		for _, r := range shares {
			if err := first.matchContents(r); err != nil {
				return err
			}
		}
	}
	for _, shares := range s.sites {
		if err := shares.checkShares(ctx, s.storage); err != nil {
			return err
		}
	}
	return nil
}

// openRuns opens the files, and groups them by the run that wrote them.
func (s *Set) openRuns(ctx context.Context, paths []string) ([]*run, error) {
	// Of a run that is named by its folder, every file must be there.
	var runs, inFolders []*run
	byID := map[string]*run{}
	for _, path := range paths {
		files, isFolder, err := s.list(ctx, path)
		if err != nil {
			return nil, err
		}
		if files == nil {
			finished, err := s.openFinished(ctx, path)
			if err != nil {
				return nil, err
			}
			runs = append(runs, finished)
		}
		for _, name := range files {
			opened, err := s.openFile(ctx, name)
			if err != nil {
				return nil, err
			}
			if known := byID[opened.ID]; known == nil {
				byID[opened.ID] = opened
				runs = append(runs, opened)
			} else if err := known.join(opened); err != nil {
				return nil, err
			}
			if isFolder {
				inFolders = append(inFolders, byID[opened.ID])
			}
		}
	}
	for _, r := range inFolders {
		for _, name := range r.Files {
			if r.files[name] == nil {
				return nil, fmt.Errorf("%s is missing: the run that wrote %s wrote it too (if that is left from an earlier run, remove it)", name, r.path)
			}
		}
	}
	return runs, nil
}

// list returns the extract files that a path stands for, if there are any.
func (s *Set) list(ctx context.Context, path string) (files []string, isFolder bool, err error) {
	for _, folder := range []string{path, filepath.Dir(path)} {
		if err := s.storage.Settle(ctx, folder); err != nil {
			return nil, false, err
		}
	}
	found, err := s.storage.Glob(ctx, store.Join(path, "EXTR[0-9][0-9][0-9]*"))
	if err != nil {
		return nil, false, err
	}
	for _, manifest := range found {
		if file, ok := strings.CutSuffix(manifest, extractfile.ManifestSuffix); ok {
			files = append(files, file)
		}
	}
	switch {
	case files != nil:
		return files, true, nil
	case found != nil:
		return found[:1], true, nil // Opening it says what it lacks.
	}
	if _, err := s.storage.Size(ctx, path); err != nil && !strings.HasPrefix(filepath.Base(path), "EXTR") {
		return nil, true, nil
	}
	return []string{path}, false, nil
}

// openFinished takes a folder whose extract needed no extract files, all its views being extract-only.
func (s *Set) openFinished(ctx context.Context, folder string) (*run, error) {
	report, err := control.Read(ctx, s.storage, folder)
	if err != nil {
		if _, err := s.storage.Size(ctx, folder); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no extract file or folder %s", folder)
		}
	}
	if err != nil || report.Command == "run" || len(report.ExtractFiles) > 0 {
		return nil, fmt.Errorf("%s is not an extract file, and holds none; gvbmr95 extract writes them", folder)
	}
	return &run{Origin: Origin{ID: report.Fingerprint + report.Started.String(), Report: report}, path: folder, folder: folder}, nil
}

func (s *Set) openFile(ctx context.Context, path string) (*run, error) {
	file, err := extractfile.Open(ctx, s.storage, path)
	if err != nil {
		return nil, err
	}
	s.open = append(s.open, file)
	stamp, err := readStamp(file.Manifest)
	if err != nil {
		return nil, fmt.Errorf("%s: the manifest describes its run in a way that this program does not know (%w): use a newer one", path, err)
	}
	if stamp.Report == nil || !stamp.Share.Whole() && stamp.Share.Check() != nil {
		return nil, fmt.Errorf("%s: the manifest does not describe the run that wrote it", path)
	}
	return &run{Origin: stamp.Origin, path: path, folder: filepath.Dir(path), files: map[string]*extractfile.File{stamp.File: file}}, nil
}

// join adds another file of the same run.
func (r *run) join(other *run) error {
	for name, file := range other.files {
		if twin := r.files[name]; twin != nil {
			return doubled(twin.Path, file.Path)
		}
		r.files[name] = file
	}
	return nil
}
