package store

import (
	"context"
	"encoding/hex"
	"io"

	"github.com/zeebo/xxh3"
)

// Checksum hashes a file as it is written or read. The zero value is ready for use.
type Checksum struct{ hash xxh3.Hasher }

func (c *Checksum) Write(p []byte) (int, error) { return c.hash.Write(p) }

// String gives the checksum of the bytes so far, under the name of its algorithm.
func (c *Checksum) String() string {
	sum := c.hash.Sum128().Bytes()
	return "xxh3-128:" + hex.EncodeToString(sum[:])
}

// Sum returns the checksum of all that a reader gives.
func Sum(ctx context.Context, r io.Reader) (string, error) { return sumWith(ctx, new(Checksum), r) }

// summer is a Checksum or a BlockSummer.
type summer interface {
	io.Writer
	String() string
}

func sumWith(ctx context.Context, sum summer, r io.Reader) (string, error) {
	buffer := make([]byte, 256<<10)
	for ctx.Err() == nil {
		n, err := r.Read(buffer)
		_, _ = sum.Write(buffer[:n])
		if err == io.EOF {
			return sum.String(), nil
		}
		if err != nil {
			return "", err
		}
	}
	return "", context.Cause(ctx)
}
