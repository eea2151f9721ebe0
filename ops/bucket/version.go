package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/onepass/onepass/store"
)

// Version returns text that changes whenever a file or an object does.
func (s *Storage) Version(ctx context.Context, place string) (string, error) {
	if store.IsURL(place) {
		opened, err := s.Open(ctx, place)
		if err != nil {
			return "", err
		}
		return opened.(*input).etag, opened.Close()
	}
	if _, err := s.Local.Size(ctx, place); err != nil {
		return "", err
	}
	info, err := os.Stat(place)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changeTime(info)), nil
}

// Copy makes a new, private and durable copy of a file or an object, and returns the copy's checksum and size.
func (s *Storage) Copy(ctx context.Context, from, to string) (checksum string, size int64, err error) {
	source, err := s.Open(ctx, from)
	if err != nil {
		return "", 0, err
	}
	defer source.Close()
	if store.IsURL(to) {
		o, err := s.locate(ctx, to)
		if err == nil {
			checksum, err = store.Sum(ctx, source)
		}
		if err != nil {
			return "", 0, err
		}
		return checksum, source.Size(), o.upload(ctx, io.NewSectionReader(source, 0, source.Size()), "")
	}
	folder := filepath.Dir(to)
	if err := MakePrivate(folder); err != nil {
		return "", 0, err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", 0, err
	}
	checksum, err = store.Sum(ctx, io.TeeReader(source, target))
	return checksum, source.Size(), errors.Join(err, target.Sync(), target.Close(), store.OS.SyncDir(folder), store.OS.SyncDir(filepath.Dir(folder)))
}
