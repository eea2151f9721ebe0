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

// Line is one file of a batch.
type Line struct {
	// Name is a relative path with slashes.
	Name     string `json:"name"`
	Bytes    int64  `json:"bytes"`
	Checksum string `json:"checksum"`
	Records  int64  `json:"records"`
	// Private is for a file that only its owner could read, such as one of rejects. It is imported so too.
	Private bool `json:"private,omitempty"`
	Settings
}

// errDamaged marks a file that is not what its line describes.
var errDamaged = errors.New("is damaged")

// measure fills in the size, checksum and record count of all that r gives, and writes it to w.
func (l *Line) measure(ctx context.Context, r io.Reader, w io.Writer) error {
	var sum store.Checksum
	source := &meter{ctx: ctx, r: io.TeeReader(r, io.MultiWriter(&sum, w))}
	l.Records = l.count(source)
	_, _ = io.Copy(io.Discard, source) // The meter keeps the error.
	l.Bytes, l.Checksum = source.bytes, sum.String()
	return source.err
}

// verify reads the line's file, writes it to w, and returns errDamaged unless it is as described.
func (l Line) verify(ctx context.Context, r io.Reader, w io.Writer) error {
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

// checkLines drops duplicates, and refuses lines that could not all be files within one folder.
func checkLines(lines []Line) ([]Line, error) {
	if len(lines) == 0 || len(lines) > mostLines {
		return nil, fmt.Errorf("a batch has from 1 to %d files, and this one has %d", mostLines, len(lines))
	}
	var kept []Line
	named := map[string]Line{}
	for _, line := range lines {
		if err := checkFileName(line.Name); err != nil {
			return nil, err
		}
		if line.Bytes < 0 || !line.valid() {
			return nil, fmt.Errorf("%s has an impossible size or settings", line.Name)
		}
		if earlier, seen := named[line.Name]; !seen {
			named[line.Name] = line
			kept = append(kept, line)
		} else if earlier != line {
			return nil, fmt.Errorf("two different files are named %s", line.Name)
		}
	}
	for _, line := range kept {
		for dir := path.Dir(line.Name); dir != "."; dir = path.Dir(dir) {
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
