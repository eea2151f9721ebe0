// Package bucket is a pipeline.Storage for local paths and for s3://BUCKET/KEY alike.
//
// S3 is reached through gocloud.dev/blob, with the AWS SDK's usual settings. Local
// paths go to the same code that gvbmr95 uses, which can lock a folder and rename.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob" // It registers the scheme.
	"gocloud.dev/gcerrors"

	"github.com/onepass/onepass/internal/store"
)

const (
	scheme = "s3://"
	// optionsVariable holds a query for the bucket's URL, such as use_path_style=true.
	optionsVariable = "GVBSVC_S3_OPTIONS"
)

// IsURL tells a URL from a local path.
func IsURL(place string) bool { return strings.Contains(place, "://") }

// Check refuses a URL that is not one of S3.
func Check(place string) error {
	if IsURL(place) && (!strings.HasPrefix(place, scheme) || strings.HasPrefix(place[len(scheme):]+"/", "/")) {
		return fmt.Errorf("%s: give a path, or s3://BUCKET/KEY", place)
	}
	return nil
}

// Join returns the place of something within a folder or under a URL.
func Join(place string, names ...string) string {
	if IsURL(place) {
		return strings.TrimSuffix(place, "/") + "/" + path.Join(names...)
	}
	return filepath.Join(place, filepath.Join(names...))
}

// Abs makes a local path absolute.
func Abs(place string) (string, error) {
	if IsURL(place) {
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

// object is a key, or the start of some, in an open bucket.
type object struct {
	bucket   *blob.Bucket
	url, key string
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
	return object{s.buckets[name], url, key}, nil
}

func (o object) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case gcerrors.Code(err) == gcerrors.NotFound:
		err = fs.ErrNotExist
	}
	return fmt.Errorf("%s: %w", o.url, err)
}

// Size is a file's or an object's.
func (s *Storage) Size(ctx context.Context, place string) (int64, error) {
	if !IsURL(place) {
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
	if !IsURL(place) {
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
	if !IsURL(pattern) {
		return s.Local.Glob(ctx, pattern)
	}
	o, err := s.locate(ctx, pattern)
	if err != nil {
		return nil, err
	}
	keys, err := o.list(ctx, o.key[:strings.IndexAny(o.key+"*", "*?[")])
	for _, key := range keys {
		matched, err := path.Match(o.key, key)
		if err != nil {
			return nil, o.explain(err)
		}
		hidden := strings.HasPrefix(path.Base(key), ".") && !strings.HasPrefix(path.Base(o.key), ".")
		if matched && !hidden && !strings.HasSuffix(key, "/") {
			urls = append(urls, strings.TrimSuffix(pattern, o.key)+key)
		}
	}
	slices.Sort(urls)
	return urls, err
}

func (o object) list(ctx context.Context, prefix string) (keys []string, err error) {
	for objects := o.bucket.List(&blob.ListOptions{Prefix: prefix}); ; {
		next, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return keys, nil
		}
		if err != nil {
			return nil, o.explain(err)
		}
		keys = append(keys, next.Key)
	}
}

// Settle has nothing to do in S3, where the task that was publishing is done again.
func (s *Storage) Settle(ctx context.Context, place string) error {
	if IsURL(place) {
		return nil
	}
	return s.Local.Settle(ctx, place)
}

// MakePrivate makes a local folder that only its owner can enter. In S3 that is left to the bucket's policy.
func MakePrivate(place string) error {
	if IsURL(place) {
		return nil
	}
	return os.MkdirAll(place, 0o700)
}

// WriteFile replaces a small private file as a whole.
func (s *Storage) WriteFile(ctx context.Context, place string, content []byte) error {
	if IsURL(place) {
		o, err := s.locate(ctx, place)
		if err != nil {
			return err
		}
		return o.explain(o.bucket.WriteAll(ctx, o.key, content, nil))
	}
	if err := MakePrivate(filepath.Dir(place)); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(place), ".draft")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), place)
}

// RemoveAll removes a folder, or all the objects under a URL.
func (s *Storage) RemoveAll(ctx context.Context, place string) error {
	if !IsURL(place) {
		return os.RemoveAll(place)
	}
	o, err := s.locate(ctx, place)
	if err != nil {
		return err
	}
	keys, err := o.list(ctx, strings.TrimSuffix(o.key, "/")+"/")
	for _, o.key = range keys {
		err = cmp.Or(err, o.remove(ctx))
	}
	return err
}

func (o object) remove(ctx context.Context) error {
	if err := o.explain(o.bucket.Delete(ctx, o.key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// input reads an object by ranges, and will not mix two versions of it.
type input struct {
	ctx context.Context
	object
	attributes *blob.Attributes
	// stream serves Read.
	stream *blob.Reader
}

func (in *input) Size() int64 { return in.attributes.Size }

func (in *input) open(offset, length int64) (*blob.Reader, error) {
	reader, err := in.bucket.NewRangeReader(in.ctx, in.key, offset, length, nil)
	if err != nil {
		return nil, in.explain(err)
	}
	if reader.Size() != in.Size() || !reader.ModTime().Equal(in.attributes.ModTime) {
		return nil, errors.Join(fmt.Errorf("%s was replaced during the run", in.url), reader.Close())
	}
	return reader, nil
}

func (in *input) ReadAt(p []byte, offset int64) (n int, err error) {
	if length := min(int64(len(p)), in.Size()-offset); length > 0 {
		reader, err := in.open(offset, length)
		if err != nil {
			return 0, err
		}
		defer reader.Close()
		if n, err = io.ReadFull(reader, p[:length]); err != nil {
			// A connection that was cut must not pass for the end of the object.
			return n, fmt.Errorf("reading %s: %s", in.url, err.Error())
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (in *input) Read(p []byte) (n int, err error) {
	if in.stream == nil {
		if in.stream, err = in.open(0, -1); err != nil {
			return 0, err
		}
	}
	if n, err = in.stream.Read(p); err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("reading %s: %s", in.url, err.Error())
	}
	return n, err
}

func (in *input) Close() error {
	if in.stream == nil {
		return nil
	}
	return in.stream.Close()
}
