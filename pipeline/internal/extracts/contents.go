package extracts

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/views"
)

// RunDate is that of the first site.
func (s *Set) RunDate() time.Time { return s.sites[0][0].RunDate }

// Files returns a file of each name. Any other of that name has the same views in it.
func (s *Set) Files() map[string]*extractfile.File {
	files := map[string]*extractfile.File{}
	for _, shares := range slices.Backward(s.sites) {
		maps.Copy(files, shares[0].files)
	}
	return files
}

// Paths lists all the files and their manifests.
func (s *Set) Paths() (paths []string) {
	for _, file := range s.open {
		paths = append(paths, file.Path, file.Path+extractfile.ManifestSuffix)
	}
	return paths
}

// EnterIn puts the extracts' files and counts, once, in the report of a run whose output folder is out.
func (s *Set) EnterIn(report *control.Report, out string) {
	reports := make([][]*control.Report, len(s.sites))
	for i, shares := range s.sites {
		for _, share := range shares {
			reports[i] = append(reports[i], share.Report)
			if samePath(share.folder, out) {
				// This report replaces the extract's, so it takes over that one's outputs.
				report.Outputs = share.Report.Outputs
			}
			for _, name := range slices.Sorted(maps.Keys(share.files)) {
				file := share.files[name]
				report.ExtractFiles = append(report.ExtractFiles, control.ExtractFile{Name: name, Records: file.Manifest.Records, Path: file.Path})
			}
		}
	}
	report.TakeIn(reports)
}

func samePath(a, b string) bool {
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// Rows returns the records that the files of one name hold for a view, site after site.
func (s *Set) Rows(name string, view views.ViewID) (rowstore.Pages, error) {
	sites := make([][]*extractfile.File, len(s.sites))
	for i, shares := range s.sites {
		for _, share := range shares {
			if file := share.files[name]; file != nil {
				sites[i] = append(sites[i], file)
			}
		}
	}
	return extractfile.Rows(sites, view)
}
