package records

import (
	"io"

	"github.com/onepass/onepass/store"
)

// Decompress returns all the bytes of a file, decompressed if its name says so. Closing them leaves the input open.
func Decompress(input store.Input, name string) (io.ReadCloser, error) {
	b, err := unwrap(input, name, 0, 0)
	if err != nil {
		return nil, err
	}
	if b.stream == nil {
		return content{b.section(), b}, nil
	}
	return content{b.stream, b}, nil
}

type content struct {
	io.Reader
	body *body
}

func (c content) Close() error {
	c.body.close()
	return nil
}
