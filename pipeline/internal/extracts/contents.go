package extracts

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/internal/workfile"
	"github.com/onepass/onepass/views"
)

// RunDate is that of the first site.
func (s *Set) RunDate() time.Time { return s.sites[0][0].RunDate }

// Files returns the first share's files, by name. Every other share has the same names, and the same views in them.
func (s *Set) Files() map[string]*workfile.File { return s.sites[0][0].files }

// Paths lists all the files and their manifests.
func (s *Set) Paths() (paths []string) {
	for _, file := range s.open {
		paths = append(paths, file.Path, file.Path+workfile.ManifestSuffix)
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

// Replay gives a sink the rows that the files of one name hold for a view, site after site.
func (s *Set) Replay(ctx context.Context, name string, view views.ViewID, threads int, sink vector.Sink) error {
	joined := &joinedSink{next: sink}
	for _, shares := range s.sites {
		files := make([]*workfile.File, len(shares))
		for i, share := range shares {
			files[i] = share.files[name]
		}
		joined.first = joined.end
		if err := workfile.Replay(ctx, files, view, threads, joined); err != nil {
			return err
		}
	}
	return nil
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
