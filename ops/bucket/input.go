package bucket

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/cenkalti/backoff/v5"
)

// A request takes tens of milliseconds however small it is, and the engine reads a little at a time.
// So objects are fetched in blocks, and once an object is being read in order, many at once.
const (
	blockSize = 1 << 20
	// readAhead blocks are fetched before they are asked for, among all the objects that are being read.
	readAhead = 32
)

// input reads one version of an object.
type input struct {
	ctx context.Context
	object
	attributes
	blocks *blockCache
	// next is where Read goes on.
	next int64
}

func (in *input) Size() int64 { return in.size }

// Modified tells versions apart. S3 gives only the second, so the nanoseconds, which stay under a millisecond, come from the ETag.
func (in *input) Modified() time.Time {
	return in.modified.Truncate(time.Second).Add(1 + time.Duration(crc32.ChecksumIEEE([]byte(in.etag)))%(time.Millisecond-1))
}

func (in *input) Close() error { return nil }

func (in *input) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= in.size {
			return n, io.EOF
		}
		b := in.blocks.get(in, at/blockSize)
		select {
		case <-b.fetched:
		case <-in.ctx.Done():
			return n, context.Cause(in.ctx)
		}
		if b.err != nil {
			return n, b.err
		}
		n += copy(p[n:], b.content[at%blockSize:])
	}
	return n, nil
}

func (in *input) Read(p []byte) (int, error) {
	n, err := in.ReadAt(p, in.next)
	in.next += int64(n)
	if n > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// fetch fills p. The SDK repeats a request that gets no response; a response that breaks off is taken up here, where it ended.
func (in *input) fetch(p []byte, offset int64) error {
	_, err := backoff.Retry(in.ctx, func() (none struct{}, _ error) {
		response, err := in.client.GetObject(in.ctx, &s3.GetObjectInput{
			Bucket: &in.bucket, Key: &in.object.key, IfMatch: &in.etag, Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1)),
		})
		if err = in.explain(err); err == nil {
			defer response.Body.Close()
		}
		switch {
		case errors.Is(err, errChanged) || errors.Is(err, fs.ErrNotExist) || err == nil && response.ETag != nil && *response.ETag != in.etag:
			return none, backoff.Permanent(fmt.Errorf("%s was replaced during the run", in.url()))
		case err != nil:
			return none, backoff.Permanent(err)
		case response.ContentLength != nil && *response.ContentLength != int64(len(p)):
			return none, backoff.Permanent(fmt.Errorf("%s: the server did not send the range of bytes that was asked for", in.url()))
		}
		n, err := io.ReadFull(response.Body, p)
		p, offset = p[n:], offset+int64(n)
		if err != nil {
			// A connection that was cut must not pass for the end of the object.
			return none, fmt.Errorf("%s: %w: %s", in.url(), ErrUnavailable, err.Error())
		}
		return none, nil
	}, backoff.WithBackOff(newPauses()), backoff.WithMaxTries(uint(in.client.Options().Retryer.MaxAttempts())))
	if permanent, ok := errors.AsType[*backoff.PermanentError](err); ok {
		return permanent.Unwrap()
	}
	return err
}

// version names one version of an object.
type version struct{ url, etag string }

type blockID struct {
	version
	index int64
}

type block struct {
	blockID
	// asked is set once a read has wanted the block.
	asked bool
	// fetched is closed once content or err is set.
	fetched chan struct{}
	content []byte
	err     error
}

// blockCache holds a storage's latest blocks. They are few, so a list serves.
type blockCache struct {
	mutex sync.Mutex
	// blocks end with the one that was used last.
	blocks []*block
	// recent are the objects of the last blocks that were asked for.
	recent []version
}

// get returns a block, which may still be on its way.
func (c *blockCache) get(in *input, index int64) *block {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	v := version{in.url(), in.etag}
	b := c.use(in, blockID{v, index})
	if b.asked {
		return b
	}
	b.asked = true
	c.recent = append(c.recent[max(len(c.recent)-readAhead, 0):], v)
	if before := c.find(blockID{v, index - 1}); before >= 0 && c.blocks[before].asked {
		objects := map[version]bool{}
		for _, v := range c.recent {
			objects[v] = true
		}
		for next := index + 1; next <= index+int64(readAhead/len(objects)) && next*blockSize < in.size; next++ {
			c.use(in, blockID{v, next})
		}
	}
	return b
}

func (c *blockCache) find(id blockID) int {
	return slices.IndexFunc(c.blocks, func(b *block) bool { return b.blockID == id })
}

// use makes a block the latest, and starts to fetch it if the cache lacks it.
func (c *blockCache) use(in *input, id blockID) *block {
	if i := c.find(id); i >= 0 {
		b := c.blocks[i]
		c.blocks = append(slices.Delete(c.blocks, i, i+1), b)
		return b
	}
	if len(c.blocks) >= readAhead+8+2*runtime.GOMAXPROCS(0) {
		c.blocks = slices.Delete(c.blocks, 0, 1)
	}
	b := &block{blockID: id, fetched: make(chan struct{})}
	c.blocks = append(c.blocks, b)
	go func() {
		defer close(b.fetched)
		b.content = make([]byte, min(blockSize, in.size-id.index*blockSize))
		if b.err = in.fetch(b.content, id.index*blockSize); b.err != nil {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.blocks = slices.DeleteFunc(c.blocks, func(other *block) bool { return other == b })
		}
	}()
	return b
}
