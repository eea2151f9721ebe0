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
	"net/http"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// object is a key, or the start of some, in a bucket.
type object struct {
	client      *client
	bucket, key string
}

// attributes describe one version of an object.
type attributes struct {
	key, etag string
	size      int64
	modified  time.Time
	// writer is the mark of the lock under which the object was published. A listing does not give it.
	writer string
}

// writerKey is that of the metadata that holds attributes.writer.
const writerKey = "onepass-writer"

// errChanged says that the condition of a request did not hold.
var errChanged = errors.New("another writer has changed it")

func (o object) url() string { return scheme + o.bucket + "/" + o.key }

// at returns another object of the same bucket.
func (o object) at(key string) object {
	o.key = key
	return o
}

func (o object) explain(err error) error {
	_, exhausted := errors.AsType[*retry.MaxAttemptsError](err)
	switch {
	case err == nil:
		return nil
	case status(err) == http.StatusNotFound:
		err = fs.ErrNotExist
	case status(err) == http.StatusPreconditionFailed || status(err) == http.StatusConflict:
		err = errChanged
	case exhausted:
		err = fmt.Errorf("%w: %s", ErrUnavailable, err.Error()) // A connection that was cut must not pass for the end of a file.
	}
	return fmt.Errorf("%s: %w", o.url(), err)
}

func (o object) stat(ctx context.Context) (attributes, error) {
	head, err := o.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
	if err != nil {
		return attributes{}, o.explain(err)
	}
	return attributes{o.key, aws.ToString(head.ETag), aws.ToInt64(head.ContentLength), aws.ToTime(head.LastModified), head.Metadata[writerKey]}, nil
}

// list returns the objects of the bucket whose keys start with a prefix.
func (o object) list(ctx context.Context, prefix string) (found []attributes, err error) {
	for pages := s3.NewListObjectsV2Paginator(o.client, &s3.ListObjectsV2Input{Bucket: &o.bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, o.explain(err)
		}
		for _, item := range page.Contents {
			found = append(found, attributes{key: aws.ToString(item.Key), modified: aws.ToTime(item.LastModified)})
		}
	}
	return found, nil
}

// remove passes over an object that is not there. Given an ETag, it removes only that version.
func (o object) remove(ctx context.Context, etag string) error {
	err := o.explain(o.client.conditionally(etag, func(etag *string) error {
		_, err := o.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key, IfMatch: etag})
		return err
	}))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// upload replaces the object. Given a writer, it signs the object so, and only creates it.
// A large object goes in parts, which are deleted if the upload fails or is interrupted.
func (o object) upload(ctx context.Context, content *io.SectionReader, writer string) error {
	const leastPart, mostParts = 8 << 20, 9000 // S3 takes up to 10,000 parts.
	uploader := transfermanager.New(o.client.Client, func(options *transfermanager.Options) {
		options.PartSizeBytes, options.FailTimeout = max(leastPart, content.Size()/mostParts), 5*time.Second
		options.RequestChecksumCalculation = o.client.Options().RequestChecksumCalculation
	})
	request := transfermanager.UploadObjectInput{
		Bucket: &o.bucket, Key: &o.key, ServerSideEncryption: types.ServerSideEncryption(o.client.encryption),
		ContentType: new(cmp.Or(mime.TypeByExtension(path.Ext(o.key)), "application/octet-stream")),
	}
	if o.client.key != "" {
		request.SSEKMSKeyID = &o.client.key
	}
	var absent string
	if writer != "" {
		absent, request.Metadata = "*", map[string]string{writerKey: writer}
	}
	return o.explain(o.client.conditionally(absent, func(absent *string) error {
		request.Body, request.IfNoneMatch = io.NewSectionReader(content, 0, content.Size()), absent
		_, err := uploader.UploadObject(ctx, &request)
		return err
	}))
}

// abortUploads deletes the parts that killed processes have left of the objects under this prefix that a function picks.
// Not every server or policy allows that, and the parts only take up room, so it tells of no failure.
func (o object) abortUploads(ctx context.Context, pick func(url string) bool) {
	for pages := s3.NewListMultipartUploadsPaginator(o.client, &s3.ListMultipartUploadsInput{Bucket: &o.bucket, Prefix: &o.key}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return
		}
		for _, upload := range page.Uploads {
			if pick(o.at(aws.ToString(upload.Key)).url()) {
				_, _ = o.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &o.bucket, Key: upload.Key, UploadId: upload.UploadId})
			}
		}
	}
}
