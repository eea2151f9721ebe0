// Package stamp names runs and batches. A stamp is 26 bytes,
// yyyy-mm-dd-hh.mm.ss.nnnnnn in UTC, whose last three digits count from 001 to
// 999 and round again. Each is greater, as text, than every one drawn before it
// from the same store or the same server, whatever the clock does.
package stamp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/onepass/onepass/ops/site"
)

// Stamp is a stamp. The empty one comes before all others.
type Stamp string

const (
	layout      = "2006-01-02-15.04.05.000"
	lastCounter = 999
	fileName    = "stamp"
)

// Parse checks that text is a stamp.
func Parse(text string) (Stamp, error) {
	if len(text) == len(layout)+3 {
		if at, counter := Stamp(text).parts(); counter > 0 && join(at, counter) == Stamp(text) {
			return Stamp(text), nil
		}
	}
	return "", fmt.Errorf("%.40q is not a stamp, such as 2027-02-15-14.00.00.123001", text)
}

func (s Stamp) parts() (at time.Time, counter int) {
	if s != "" {
		at, _ = time.Parse(layout, string(s[:len(layout)]))
		counter, _ = strconv.Atoi(string(s[len(layout):]))
	}
	return at, counter
}

func join(at time.Time, counter int) Stamp {
	return Stamp(fmt.Sprintf("%s%03d", at.UTC().Format(layout), counter))
}

// next borrows a millisecond from the future if the counter wraps before the clock has passed s.
func (s Stamp) next(now time.Time) Stamp {
	at, counter := s.parts()
	if counter == lastCounter {
		at, counter = at.Add(time.Millisecond), 0
	}
	if now.After(at) {
		at = now
	}
	return join(at, counter+1)
}

func (s Stamp) following(n int) []Stamp {
	stamps := make([]Stamp, n)
	for i := range stamps {
		s = s.next(time.Now())
		stamps[i] = s
	}
	return stamps
}

// Verify checks that stamps, in ascending order, hold no duplicate and skip no count.
func Verify(stamps []Stamp) error {
	for i := 1; i < len(stamps); i++ {
		_, before := stamps[i-1].parts()
		switch _, counter := stamps[i].parts(); {
		case stamps[i] == stamps[i-1]:
			return fmt.Errorf("%s was drawn twice", stamps[i])
		case counter != before%lastCounter+1:
			return fmt.Errorf("there is a gap between %s and %s; was anything else drawing stamps?", stamps[i-1], stamps[i])
		}
	}
	return nil
}

// Source remembers the last stamp in a store folder, on a server, or in both.
type Source struct {
	folder site.Folder
	shared *site.Table[Stamp]
}

// Local returns the source of a store that has never had a server.
func Local(folder site.Folder) *Source { return &Source{folder: folder} }

// Open returns the source of a site.
func Open(ctx context.Context, s *site.Site) (*Source, error) {
	bucket, err := s.Bucket(ctx, "stamps", 0)
	if err != nil {
		return nil, err
	}
	return &Source{s.Folder, new(site.NewTable[Stamp](bucket, "stamp"))}, nil
}

// Next draws one stamp.
func (s *Source) Next(ctx context.Context) (Stamp, error) {
	stamps, err := s.Draw(ctx, 1)
	if err != nil {
		return "", err
	}
	return stamps[0], nil
}

// Draw returns n stamps, n being at least 1, once the last of them is on disk.
func (s *Source) Draw(ctx context.Context, n int) ([]Stamp, error) {
	if s.folder == "" {
		return s.after(ctx, "", n)
	}
	lock := flock.New(s.folder.Path(fileName + ".lock"))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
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
