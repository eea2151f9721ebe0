package records

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// paddedGzip reads the members of a gzip file, which a tape or a data set may have filled up to a block with zeros.
type paddedGzip struct {
	stored *bufio.Reader
	member *gzip.Reader
}

func newPaddedGzip(stored *bufio.Reader) (io.Reader, error) {
	member, err := gzip.NewReader(stored)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return paddedGzip{stored, member}, nil
}

func (g paddedGzip) Read(p []byte) (int, error) {
	n, err := g.member.Read(p)
	if !isEOF(err) {
		return n, err
	}
	for first := byte(0); first == 0; {
		if first, err = g.stored.ReadByte(); err != nil {
			return n, err
		}
	}
	_ = g.stored.UnreadByte() // It has just been read.
	if start, _ := g.stored.Peek(2); string(start) != "\x1F\x8B" {
		return n, errors.New("other bytes follow the compressed data, and may be records: transfer the file again in binary")
	}
	err = g.member.Reset(g.stored)
	g.member.Multistream(false)
	return n, err
}
