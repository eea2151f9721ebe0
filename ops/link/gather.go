package link

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/store"
)

// file is one to export.
type file struct {
	path, name string
	private    bool
	settings   Settings
	// checksum and length, the size of each record if they could all be alike, come from a control report.
	checksum string
	length   int64
}

var errReplaced = errors.New("another run has replaced the outputs that were to be exported")

// runsAt settles each folder, and returns when the run that it holds was started. Any other path has the zero time.
func runsAt(ctx context.Context, paths []string) ([]time.Time, error) {
	runs := make([]time.Time, len(paths))
	for i, given := range paths {
		if err := pipeline.LocalStorage().Settle(ctx, given); err != nil {
			return nil, err
		}
		if name := filepath.Join(given, store.ReportName+".json"); exists(name) {
			report, err := pipeline.ReadReport(ctx, nil, name)
			if err != nil {
				return nil, err
			}
			runs[i] = report.Started
		}
	}
	return runs, nil
}

// checkStillThere proves that what was copied since runsAt is those runs' alone, as a later one removes
// the report before it replaces anything. Holding the folders' locks instead would turn such a run away.
func checkStillThere(ctx context.Context, paths []string, runs []time.Time) error {
	now, err := runsAt(ctx, paths)
	if err == nil && !slices.EqualFunc(now, runs, time.Time.Equal) {
		return errReplaced
	}
	return err
}

// gather finds the files of a request, whose folders have been settled.
func gather(ctx context.Context, r Request) (files []file, err error) {
	if len(r.Quote) > 1 {
		return nil, refuse("the quote must be one ASCII character")
	}
	for _, given := range r.Paths {
		found, err := r.filesAt(ctx, given)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.name, b.name) })
	files = slices.CompactFunc(files, func(a, b file) bool { return a.name == b.name && a.path == b.path })
	entries := make([]Entry, len(files))
	for i := range files {
		f := &files[i]
		if i > 0 && f.name == files[i-1].name {
			return nil, refuse("%s and %s would both be named %s", files[i-1].path, f.path, f.name)
		}
		if err := f.describe(ctx, r); err != nil {
			return nil, err
		}
		entries[i] = Entry{Name: f.name, Settings: f.settings}
	}
	if _, err := checkEntries(entries); err != nil {
		return nil, ops.Refused(err)
	}
	return files, nil
}

func (r Request) filesAt(ctx context.Context, given string) (files []file, err error) {
	given = filepath.Clean(given)
	info, err := os.Stat(given)
	switch {
	case err != nil:
		return nil, ops.Refused(err)
	case !info.IsDir():
		return []file{{path: given, name: filepath.Base(given)}}, nil
	}
	switch {
	case r.started.IsZero() && exists(filepath.Join(given, store.FailedReportName+".json")):
		return nil, refuse("the last run in %s failed, so its outputs are those of an earlier one: see %s.txt there", given, store.FailedReportName)
	case exists(filepath.Join(given, store.ReportName+".json")):
		return filesOfRun(ctx, given)
	}
	err = fs.WalkDir(os.DirFS(given), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && path.Base(name)[0] == '.'
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir():
			files = append(files, file{path: filepath.Join(given, name), name: name})
		}
		return nil
	})
	return files, err
}

// filesOfRun leaves out what earlier runs left in the folder.
func filesOfRun(ctx context.Context, folder string) (files []file, err error) {
	report, err := pipeline.ReadReport(ctx, nil, folder)
	if err != nil {
		return nil, err
	}
	for _, output := range report.Outputs {
		if output.Stream {
			continue
		}
		if !filepath.IsLocal(output.Path) {
			return nil, refuse("the run in %s wrote %s, which is outside it: name the files to export", folder, output.Path)
		}
		f := file{path: filepath.Join(folder, output.Path), name: output.Path, checksum: output.Checksum}
		if output.Records > 0 && output.Bytes%output.Records == 0 {
			f.length = output.Bytes / output.Records
		}
		files = append(files, f)
	}
	for _, extension := range []string{".json", ".txt", ".html"} {
		if name := store.ReportName + extension; exists(filepath.Join(folder, name)) {
			files = append(files, file{path: filepath.Join(folder, name), name: name})
		}
	}
	return files, nil
}

// compressions are by the ending of a file's name.
var compressions = map[string]string{"": uncompressed, store.Gzip: byGzip, store.Zstd: byZstd}

// describe chooses the file's settings.
func (f *file) describe(ctx context.Context, r Request) error {
	info, err := os.Stat(f.path)
	if err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, refuse("%s is not an ordinary file", f.path))
	}
	const othersRead = 0o044
	f.private = info.Mode().Perm()&othersRead == 0
	s := &f.settings
	if exists(f.path + extractfile.ManifestSuffix) {
		extract, err := extractfile.Open(ctx, pipeline.LocalStorage(), f.path)
		if err != nil {
			return err
		}
		*s = Settings{Compression: cmp.Or(string(extract.Manifest.Compression), uncompressed), Framing: Variable}
		return extract.Close()
	}
	name, compression := store.CutCompression(strings.ToLower(f.name))
	s.Compression = compressions[compression]
	if compression != "" {
		f.length = 0 // It was worked out from the compressed size.
	}
	switch path.Ext(name) {
	case ".csv", ".tsv":
		s.Framing, s.Separator, s.Quote = CSV, r.Separator, cmp.Or(r.Quote, `"`)
		if s.Separator == "" {
			return f.findSeparator()
		}
	case ".txt", ".jsonl", ".log":
		s.Framing = Lines
	case ".json", ".html", ".xlsx", ".parquet":
		s.Framing = Whole
	default:
		s.Framing = Lines
		if f.length > 0 {
			s.Framing, s.Length = Fixed, f.length
		}
	}
	return nil
}

// findSeparator takes the commonest in the first line.
func (f *file) findSeparator() error {
	stored, err := os.Open(f.path)
	if err != nil {
		return err
	}
	var start []byte
	if plain, err := f.settings.expand(stored); err == nil {
		start, _ = io.ReadAll(io.LimitReader(plain, 64<<10)) // The copy will meet any failure again.
		_ = plain.Close()
	}
	header, _, _ := bytes.Cut(start, []byte{'\n'})
	f.settings.Separator = slices.MaxFunc([]string{",", ";", "\t", "|"}, func(a, b string) int {
		return bytes.Count(header, []byte(a)) - bytes.Count(header, []byte(b))
	})
	return stored.Close()
}
