package site

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Records hold absolute paths, and some of those lead into the store folder itself. So that a store
// can be moved, copied or restored elsewhere, a bucket remembers where its folder has been, and a
// path in an older record is corrected as the record is read. The records are not written again,
// as that would make them new to whoever follows a table.

// location is a bucket's record of where its store is, and has been.
type location struct {
	// Paths are all the spellings of the folder that have been seen, as symbolic links give it several.
	Paths []string `json:"paths"`
	Moves []move   `json:"moves,omitempty"`
}

type move struct {
	From []string `json:"from"`
	To   string   `json:"to"`
	// Through is the revision of the last record that was written before the move.
	Through uint64    `json:"through"`
	At      time.Time `json:"at"`
}

// MovableBucket opens a bucket whose records may hold paths within the store.
func (s *Site) MovableBucket(ctx context.Context, name string) (Bucket, error) {
	b, err := s.Bucket(ctx, name, 0)
	if err != nil {
		return b, err
	}
	known, err := NewTable[location](b, "store").Change(ctx, "location", func(old *location) (*location, error) {
		if s.Folder == "" || s.Folder.has(clusterFile) || old != nil && slices.Contains(old.Paths, string(s.Folder)) {
			return nil, nil
		}
		return s.Folder.locate(ctx, b, old)
	})
	if known != nil {
		b.moves, b.folder = known.Moves, s.Folder
	}
	return b, err
}

// locate brings a bucket's location up to date with the folder that it is in.
func (f Folder) locate(ctx context.Context, b Bucket, known *location) (*location, error) {
	info, err := Get(ctx, func(ctx context.Context) (*jetstream.StreamInfo, error) { return b.stream.Info(ctx) })
	if err != nil {
		return nil, err
	}
	if known == nil {
		known = &location{}
		if known.Paths, err = f.pathsInRecords(ctx, b); err != nil {
			return nil, err
		}
	}
	if left := slices.DeleteFunc(slices.Clone(known.Paths), f.isAt); len(left) > 0 {
		known.Moves = append(known.Moves, move{From: left, To: string(f), Through: info.State.LastSeq, At: time.Now()})
	}
	resolved, err := filepath.EvalSymlinks(string(f))
	known.Paths = append(slices.DeleteFunc(known.Paths, func(path string) bool { return !f.isAt(path) }), string(f), resolved)
	slices.Sort(known.Paths)
	known.Paths = slices.Compact(known.Paths)
	return known, err
}

func (f Folder) isAt(path string) bool {
	own, ownErr := os.Stat(string(f))
	other, err := os.Stat(path)
	return ownErr == nil && err == nil && os.SameFile(own, other)
}

// ownPath matches, in JSON, a path to a run's files or to the imports: the store's path, and two names within it.
var ownPath = regexp.MustCompile(`"([^"]+?)(?:/|\\\\)(files|exchange)(?:/|\\\\)(\d{4}-[\d.-]+|imports)["/\\]`)

// pathsInRecords finds where a store of version 1 has been, which recorded no location.
func (f Folder) pathsInRecords(ctx context.Context, b Bucket) (paths []string, err error) {
	everything := Table[json.RawMessage]{bucket: b}
	err = everything.Since(ctx, 0, func(_ uint64, record json.RawMessage) error {
		for _, parts := range ownPath.FindAllSubmatch(record, -1) {
			var path string
			within := filepath.Join(string(parts[2]), string(parts[3]))
			if json.Unmarshal([]byte(`"`+string(parts[1])+`"`), &path) == nil && filepath.IsAbs(path) && f.has(within) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
		return nil
	})
	return paths, err
}

// Relocate corrects the paths in JSON that was written at a revision of the bucket. Revision 0 is before every move.
func (b Bucket) Relocate(record []byte, revision uint64) []byte {
	for _, m := range b.moves {
		if revision > m.Through {
			continue
		}
		for _, from := range m.From {
			for _, next := range []string{`"`, `/`, `\\`} {
				record = bytes.ReplaceAll(record, openString(from, next), openString(m.To, next))
			}
		}
	}
	return record
}

// openString is the start of a JSON string: a path, and then the JSON that follows it.
func openString(path, next string) []byte {
	quoted, _ := json.Marshal(path) // A string always has an encoding.
	return append(quoted[:len(quoted)-1], next...)
}

// CopiedSince reports whether the store was copied after a time, from one that is still there.
// Whatever it then referred to outside its own folder still belongs to that original.
func (b Bucket) CopiedSince(t time.Time) bool {
	return slices.ContainsFunc(b.moves, func(m move) bool {
		return m.At.After(t) && Folder(m.From[0]).has(formatFile) && !b.folder.isAt(m.From[0])
	})
}
