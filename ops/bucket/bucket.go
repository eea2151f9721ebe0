// Package bucket is a pipeline.Storage for local paths and for s3://BUCKET/KEY alike.
//
// S3 is reached through gocloud.dev/blob, with the AWS SDK's usual settings. Local
// paths go to the same code that gvbmr95 uses. Both publish by the rules of
// store.Roster, but S3 cannot rename, so its files are replaced one by one, under a lock.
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

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob" // It registers the scheme.

	"github.com/onepass/onepass/internal/store"
)

const (
	scheme = "s3://"
	// optionsVariable holds a query for the bucket's URL, such as use_path_style=true.
	optionsVariable = "GVBSVC_S3_OPTIONS"
)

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

	mutex   sync.Mutex
	buckets map[string]*blob.Bucket
}

// New returns a storage that contacts nothing until it is given a URL.
func New() *Storage { return &Storage{Local: store.NewLocal(), buckets: map[string]*blob.Bucket{}} }

// Close lets the buckets go.
func (s *Storage) Close() {
	for _, bucket := range s.buckets {
		_ = bucket.Close()
	}
}

func (s *Storage) locate(ctx context.Context, url string) (object, error) {
	if err := Check(url); err != nil {
		return object{}, err
	}
	name, key, _ := strings.Cut(strings.TrimPrefix(url, scheme), "/")
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.buckets[name] == nil {
		// A range has no checksum, and by default the SDK says so on standard error at every read.
		bucket, err := blob.OpenBucket(ctx, scheme+name+"?response_checksum_validation=when_required&"+os.Getenv(optionsVariable))
		if err != nil {
			return object{}, err
		}
		s.buckets[name] = bucket
	}
	return object{bucket: s.buckets[name], bucketName: name, key: key}, nil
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
	attributes, err := o.bucket.Attributes(ctx, o.key)
	if err != nil {
		return nil, o.explain(err)
	}
	return &input{ctx: ctx, object: o, attributes: attributes}, nil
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
		matched, err := path.Match(o.key, found.Key)
		if err != nil {
			return nil, o.explain(err)
		}
		hidden := strings.HasPrefix(path.Base(found.Key), ".") && !strings.HasPrefix(path.Base(o.key), ".")
		if matched && !hidden && !strings.HasSuffix(found.Key, "/") {
			urls = append(urls, o.at(found.Key).url())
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
	return o.write(ctx, content)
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
	objects, err := o.list(ctx, strings.TrimSuffix(o.key, "/")+"/")
	for _, found := range objects {
		err = cmp.Or(err, o.at(found.Key).remove(ctx))
	}
	return err
}
