package bucket

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"path"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
)

// object is a key, or the start of some, in an open bucket.
type object struct {
	bucket          *blob.Bucket
	bucketName, key string
}

func (o object) url() string { return scheme + o.bucketName + "/" + o.key }

// at returns another object of the same bucket.
func (o object) at(key string) object {
	o.key = key
	return o
}

func (o object) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case gcerrors.Code(err) == gcerrors.NotFound:
		err = fs.ErrNotExist
	}
	return fmt.Errorf("%s: %w", o.url(), err)
}

// list returns the objects of the bucket whose keys start with a prefix.
func (o object) list(ctx context.Context, prefix string) (found []*blob.ListObject, err error) {
	for objects := o.bucket.List(&blob.ListOptions{Prefix: prefix}); ; {
		next, err := objects.Next(ctx)
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return nil, o.explain(err)
		}
		found = append(found, next)
	}
}

// remove passes over an object that is not there.
func (o object) remove(ctx context.Context) error {
	if err := o.explain(o.bucket.Delete(ctx, o.key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (o object) write(ctx context.Context, content []byte) error {
	return o.upload(ctx, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

func (o object) upload(ctx context.Context, content *io.SectionReader) error {
	const leastPart, mostParts = 8 << 20, 9000 // S3 takes up to 10,000 parts.
	return o.explain(o.bucket.Upload(ctx, o.key, content, &blob.WriterOptions{
		ContentType: cmp.Or(mime.TypeByExtension(path.Ext(o.key)), "application/octet-stream"),
		BufferSize:  int(max(leastPart, content.Size()/mostParts)),
	}))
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

func (in *input) Modified() time.Time { return in.attributes.ModTime }

func (in *input) open(offset, length int64) (*blob.Reader, error) {
	reader, err := in.bucket.NewRangeReader(in.ctx, in.key, offset, length, nil)
	if err != nil {
		return nil, in.explain(err)
	}
	if reader.Size() != in.Size() || !reader.ModTime().Equal(in.attributes.ModTime) {
		return nil, errors.Join(fmt.Errorf("%s was replaced during the run", in.url()), reader.Close())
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
			return n, fmt.Errorf("reading %s: %s", in.url(), err.Error())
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
		err = fmt.Errorf("reading %s: %s", in.url(), err.Error())
	}
	return n, err
}

func (in *input) Close() error {
	if in.stream == nil {
		return nil
	}
	return in.stream.Close()
}
