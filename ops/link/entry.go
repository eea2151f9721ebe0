package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/onepass/onepass/store"
)

const (
	mostLines   = 10_000
	longestName = 1024
)

// Entry describes one file of a batch.
type Entry struct {
	// Name is a relative path with slashes.
	Name     string `json:"name"`
	Bytes    int64  `json:"bytes"`
	Checksum string `json:"checksum"`
	Records  int64  `json:"records"`
	// Private is for a file that only its owner could read, such as one of rejects. It is imported so too.
	Private bool `json:"private,omitempty"`
	Settings
}

// errDamaged marks a file that is not what its entry describes.
var errDamaged = errors.New("is damaged")

// measure fills in the size, checksum and record count of all that r gives, and writes it to w.
func (l *Entry) measure(ctx context.Context, r io.Reader, w io.Writer) error {
	var sum store.Checksum
	source := &meter{ctx: ctx, r: io.TeeReader(r, io.MultiWriter(&sum, w))}
	l.Records = l.count(source)
	_, _ = io.Copy(io.Discard, source) // The meter keeps the error.
	l.Bytes, l.Checksum = source.bytes, sum.String()
	return source.err
}

// verify reads the entry's file, writes it to w, and returns errDamaged unless it is as described.
func (l Entry) verify(ctx context.Context, r io.Reader, w io.Writer) error {
	found := l
	switch err := found.measure(ctx, r, w); {
	case err != nil:
		return err
	case found.Bytes != l.Bytes:
		return fmt.Errorf("%s %w: it has %d bytes, and should have %d", l.Name, errDamaged, found.Bytes, l.Bytes)
	case found.Checksum != l.Checksum:
		return fmt.Errorf("%s %w: its checksum is %s, and should be %s", l.Name, errDamaged, found.Checksum, l.Checksum)
	case found.Records != l.Records:
		return fmt.Errorf("%s %w: it has %d records, and should have %d", l.Name, errDamaged, found.Records, l.Records)
	}
	return nil
}

// meter counts what is read, and keeps a failure of I/O apart from any fault that a decompressor finds.
type meter struct {
	ctx   context.Context
	r     io.Reader
	bytes int64
	err   error
}

func (m *meter) Read(p []byte) (int, error) {
	if m.err == nil {
		m.err = m.ctx.Err()
	}
	if m.err != nil {
		return 0, m.err
	}
	n, err := m.r.Read(p)
	m.bytes += int64(n)
	if err != io.EOF {
		m.err = err
	}
	return n, err
}

// checkEntries drops duplicates, and refuses entries that could not all be files within one folder.
func checkEntries(entries []Entry) ([]Entry, error) {
	if len(entries) == 0 || len(entries) > mostLines {
		return nil, fmt.Errorf("a batch has from 1 to %d files, and this one has %d", mostLines, len(entries))
	}
	var kept []Entry
	named := map[string]Entry{}
	for _, entry := range entries {
		if err := checkFileName(entry.Name); err != nil {
			return nil, err
		}
		if entry.Bytes < 0 || !entry.valid() {
			return nil, fmt.Errorf("%s has an impossible size or settings", entry.Name)
		}
		if earlier, seen := named[entry.Name]; !seen {
			named[entry.Name] = entry
			kept = append(kept, entry)
		} else if earlier != entry {
			return nil, fmt.Errorf("two different files are named %s", entry.Name)
		}
	}
	for _, entry := range kept {
		for dir := path.Dir(entry.Name); dir != "."; dir = path.Dir(dir) {
			if _, taken := named[dir]; taken {
				return nil, fmt.Errorf("%s is both a file and a folder", dir)
			}
		}
	}
	return kept, nil
}

func checkFileName(name string) error {
	// A backslash is refused everywhere, since the files may be passed on to Windows.
	if !fs.ValidPath(name) || name == "." || !filepath.IsLocal(name) || strings.Contains(name, `\`) {
		return fmt.Errorf("the file name %q could lead out of the import folder", name)
	}
	for part := range strings.SplitSeq(name, "/") {
		// A hidden name could pass for the journal of an output folder, which format would act on.
		if part[0] == '.' || len(part) > store.MaxNameLength || len(name) > longestName || strings.ContainsFunc(part, unicode.IsControl) {
			return fmt.Errorf("the file name %q is hidden, too long or has a control character", name)
		}
	}
	return nil
}
