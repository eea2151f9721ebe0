package stamp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/onepass/onepass/ops/site"
)

// fileName holds the last stamp in a store folder.
const fileName = "stamp"

// Source remembers the last stamp in a store folder, on a server, or in both.
type Source struct {
	folder site.Folder
	shared *site.Table[Stamp]
	// own is the connection that Connect made, if it needed one.
	own *site.Site
}

// Connect returns a source to be closed after use. A store that has never had a server needs only its lock file.
func Connect(ctx context.Context, access site.Access) (*Source, error) {
	if access.Server == "" {
		folder, err := site.OpenFolder(ctx, access.Store)
		if err != nil {
			return nil, err
		}
		if !folder.Served() {
			return &Source{folder: folder}, nil
		}
	}
	s, err := site.Connect(ctx, access)
	if err != nil {
		return nil, err
	}
	source, err := Open(ctx, s)
	if err != nil {
		s.Close()
		return nil, err
	}
	source.own = s
	return source, nil
}

// Close ends any connection that Connect made.
func (s *Source) Close() {
	if s.own != nil {
		s.own.Close()
	}
}

// Open returns the source of a site.
func Open(ctx context.Context, s *site.Site) (*Source, error) {
	bucket, err := s.Bucket(ctx, "stamps", 0)
	if err != nil {
		return nil, err
	}
	return &Source{folder: s.Folder, shared: new(site.NewTable[Stamp](bucket, "stamp"))}, nil
}

// Next draws one stamp.
func (s *Source) Next(ctx context.Context) (Stamp, error) {
	stamps, err := s.draw(ctx, 1)
	if err != nil {
		return "", err
	}
	return stamps[0], nil
}

// Print writes n stamps, one a line, each once it is on disk.
func (s *Source) Print(ctx context.Context, w io.Writer, n int) error {
	const atOnce = 100 // These share one write to the disk.
	for ; n > 0; n -= atOnce {
		stamps, err := s.draw(ctx, min(n, atOnce))
		if err != nil {
			return err
		}
		var lines []byte
		for _, stamp := range stamps {
			lines = append(append(lines, stamp...), '\n')
		}
		if _, err := w.Write(lines); err != nil {
			return err
		}
	}
	return nil
}

// draw returns n stamps, n being at least 1, once the last of them is on disk.
func (s *Source) draw(ctx context.Context, n int) ([]Stamp, error) {
	if s.folder == "" {
		return s.after(ctx, "", n)
	}
	lock, err := site.Lock(ctx, s.folder.Path(fileName+".lock"))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	var last Stamp
	content, err := os.ReadFile(s.folder.Path(fileName))
	if err == nil {
		last, err = Parse(string(content))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", s.folder.Path(fileName), err)
	}
	stamps, err := s.after(ctx, last, n)
	if err != nil {
		return nil, err
	}
	return stamps, s.folder.Write(fileName, []byte(stamps[n-1]))
}

// after draws stamps that follow both last and the server's last.
func (s *Source) after(ctx context.Context, last Stamp, n int) (stamps []Stamp, err error) {
	if s.shared == nil {
		return last.following(n), nil
	}
	_, err = s.shared.Change(ctx, "last", func(shared *Stamp) (*Stamp, error) {
		if shared != nil {
			last = max(last, *shared)
		}
		stamps = last.following(n)
		return &stamps[n-1], nil
	})
	return stamps, err
}
