// Package bucket is a pipeline.Storage for local paths and for s3://BUCKET/KEY alike.
//
// S3 is reached through the AWS SDK, with its usual settings. Local
// paths go to the same code that gvbmr95 uses. Both publish by the rules of
// store.Catalog, but S3 cannot rename, so its files are replaced one by one, under a lock.
package bucket

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/onepass/onepass/store"
)

const scheme = "s3://"

// Check refuses a URL that is not one of S3.
func Check(place string) error {
	rest, inS3 := strings.CutPrefix(place, scheme)
	if name, _, _ := strings.Cut(rest, "/"); store.IsURL(place) && (!inS3 || name == "") {
		return fmt.Errorf("%s: give a path, or s3://BUCKET/KEY", place)
	}
	return nil
}

// Abs makes a local path absolute.
func Abs(place string) (string, error) {
	if store.IsURL(place) {
		return place, Check(place)
	}
	return filepath.Abs(place)
}

// Storage is safe from several threads at once.
type Storage struct {
	*store.Local
	// Temp is the folder in which files wait to be uploaded; the default is the system's.
	Temp string

	mutex sync.Mutex
	// client is nil until a URL is given.
	client *client
	blocks blockCache
}

// New returns a storage that contacts nothing until it is given a URL.
func New() *Storage { return &Storage{Local: store.NewLocal()} }

// Close lets the connections go.
func (s *Storage) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.client != nil {
		s.client.hangUp()
	}
}

func (s *Storage) locate(ctx context.Context, url string) (object, error) {
	if err := Check(url); err != nil {
		return object{}, err
	}
	name, key, _ := strings.Cut(strings.TrimPrefix(url, scheme), "/")
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.client == nil {
		var err error
		if s.client, err = newClient(ctx); err != nil {
			return object{}, err
		}
	}
	return object{client: s.client, bucket: name, key: key}, nil
}

// Size is a file's or an object's.
func (s *Storage) Size(ctx context.Context, place string) (int64, error) {
	if !store.IsURL(place) {
		return s.Local.Size(ctx, place)
	}
	input, err := s.Open(ctx, place)
	if err != nil {
		return 0, err
	}
	return input.Size(), input.Close()
}

// Open opens a file or an object.
func (s *Storage) Open(ctx context.Context, place string) (store.Input, error) {
	if !store.IsURL(place) {
		return s.Local.Open(ctx, place)
	}
	o, err := s.locate(ctx, place)
	if err != nil {
		return nil, err
	}
	attributes, err := o.stat(ctx)
	if err != nil {
		return nil, err
	}
	return &input{ctx: ctx, object: o, attributes: attributes, blocks: &s.blocks}, nil
}

// Glob matches keys as it does paths.
func (s *Storage) Glob(ctx context.Context, pattern string) (urls []string, err error) {
	if !store.IsURL(pattern) {
		return s.Local.Glob(ctx, pattern)
	}
	o, err := s.locate(ctx, pattern)
	if err != nil {
		return nil, err
	}
	objects, err := o.list(ctx, o.key[:strings.IndexAny(o.key+"*", "*?[")])
	for _, found := range objects {
		matched, err := path.Match(o.key, found.key)
		if err != nil {
			return nil, o.explain(err)
		}
		hidden := strings.HasPrefix(path.Base(found.key), ".") && !strings.HasPrefix(path.Base(o.key), ".")
		if matched && !hidden && !strings.HasSuffix(found.key, "/") {
			urls = append(urls, o.at(found.key).url())
		}
	}
	slices.Sort(urls)
	return urls, err
}

// Settle has nothing to do in S3, where the task that was publishing is done again.
func (s *Storage) Settle(ctx context.Context, place string) error {
	if store.IsURL(place) {
		return nil
	}
	return s.Local.Settle(ctx, place)
}

// MakePrivate makes a local folder that only its owner can enter. In S3 that is left to the bucket's policy.
func MakePrivate(place string) error {
	if store.IsURL(place) {
		return nil
	}
	return os.MkdirAll(place, 0o700)
}

// ReadFile reads a small file or object.
func (s *Storage) ReadFile(ctx context.Context, place string) ([]byte, error) {
	input, err := s.Open(ctx, place)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	return io.ReadAll(input)
}

// WriteFile replaces a small private file as a whole.
func (s *Storage) WriteFile(ctx context.Context, place string, content []byte) error {
	if !store.IsURL(place) {
		if err := MakePrivate(filepath.Dir(place)); err != nil {
			return err
		}
		return store.ReplaceFile(place, content)
	}
	o, err := s.locate(ctx, place)
	if err != nil {
		return err
	}
	return o.upload(ctx, section(content), "")
}

// RemoveAll removes a folder, or all the objects under a URL.
func (s *Storage) RemoveAll(ctx context.Context, place string) error {
	if !store.IsURL(place) {
		return os.RemoveAll(place)
	}
	o, err := s.locate(ctx, place)
	if err != nil {
		return err
	}
	o.key = strings.TrimSuffix(o.key, "/") + "/"
	o.abortUploads(ctx, func(string) bool { return true })
	objects, err := o.list(ctx, o.key)
	for _, found := range objects {
		err = cmp.Or(err, o.at(found.key).remove(ctx, ""))
	}
	return err
}
