package extractfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// Compression is how a file's blocks are stored. Each block is a stream of its
// own, so the usual tools turn the whole file into the plain one.
type Compression string

// The ways to store blocks.
const (
	Plain Compression = ""
	S2    Compression = "s2"
	Zstd  Compression = "zstd"
)

// ParseCompression reads the value of --compress.
func ParseCompression(name string) (Compression, error) {
	switch c := Compression(name); c {
	case Plain, S2, Zstd:
		return c, nil
	case "none":
		return Plain, nil
	}
	return Plain, fmt.Errorf("unknown compression %q: use s2, zstd or none", name)
}

// The libraries' constructors fail only for options that are out of range.
var (
	s2Writers   = sync.Pool{New: func() any { return s2.NewWriter(nil, s2.WriterConcurrency(1)) }}
	s2Readers   = sync.Pool{New: func() any { return s2.NewReader(nil) }}
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
		return encoder
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
)

// append appends records as a compressed block.
func (c Compression) append(dst, records []byte) ([]byte, error) {
	if c == Zstd {
		return zstdEncoder().EncodeAll(records, dst), nil
	}
	stream, w := bytes.NewBuffer(dst), s2Writers.Get().(*s2.Writer)
	defer s2Writers.Put(w)
	w.Reset(stream)
	err := errors.Join(w.EncodeBuffer(records), w.Close())
	return stream.Bytes(), err
}

// expand fills records from a compressed block.
func (c Compression) expand(records, stored []byte) error {
	if c == Zstd {
		got, err := zstdDecoder().DecodeAll(stored, records[:0:len(records)])
		if err == nil && len(got) != len(records) {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	r := s2Readers.Get().(*s2.Reader)
	defer s2Readers.Put(r)
	r.Reset(bytes.NewReader(stored))
	_, err := io.ReadFull(r, records)
	return err
}
