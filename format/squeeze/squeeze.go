// Package squeeze compresses a stream on all the threads that write it.
//
// The stream is cut into blocks of one size, each compressed by itself, so the
// bytes that come out depend on nothing but the bytes that went in.
package squeeze

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/onepass/onepass/internal/ordered"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/vector"
)

const blockSize = 1 << 20

// Stream is an ordered.Target that compresses what it is given into another.
type Stream struct {
	blocks   *ordered.Stream
	compress func(dst, block []byte, last bool) ([]byte, error)
	block    []byte
	next     vector.Unit
	size     int64
	crc      uint32
}

// Deflate returns a stream that writes one raw deflate stream.
func Deflate(ctx context.Context, to ordered.Target, backlog int64) *Stream {
	return newStream(ctx, to, backlog, DeflateBlock)
}

func newStream(ctx context.Context, to ordered.Target, backlog int64, compress func(dst, block []byte, last bool) ([]byte, error)) *Stream {
	return &Stream{blocks: ordered.New(ctx, to, backlog), compress: compress}
}

var spareBlocks = sync.Pool{New: func() any { return new([]byte) }}

// Reserve takes a copy of p, and leaves the blocks that it fills to be compressed by write.
func (s *Stream) Reserve(p []byte) (write func() error) {
	s.size += int64(len(p))
	s.crc = crc32.Update(s.crc, crc32.IEEETable, p)
	var full []func() error
	for len(s.block)+len(p) >= blockSize {
		n := blockSize - len(s.block)
		s.block, p = append(s.block, p[:n]...), p[n:]
		full = append(full, s.seal(false))
	}
	s.block = append(s.block, p...)
	return ordered.InTurn(full, nil)
}

func (s *Stream) seal(last bool) (send func() error) {
	block, unit := s.block, s.next
	if s.block, s.next = nil, unit+1; !last {
		s.block = *spareBlocks.Get().(*[]byte)
	}
	return func() error {
		return s.blocks.Put(unit, func(dst []byte) ([]byte, error) {
			defer func() { block = block[:0]; spareBlocks.Put(&block) }()
			return s.compress(dst, block, last)
		})
	}
}

// Seal ends the stream as Reserve would add to it.
func (s *Stream) Seal() (write func() error) { return s.seal(true) }

// Sum returns the length and the CRC-32 of what the stream has been given.
func (s *Stream) Sum() (size int64, crc uint32) { return s.size, s.crc }

// deflateLevel puts speed before size: compressing costs more than all the rest of a pass.
const deflateLevel = 2

var deflaters sync.Pool

type appender []byte

func (a *appender) Write(p []byte) (int, error) {
	*a = append(*a, p...)
	return len(p), nil
}

// DeflateBlock appends a block in a form that any other can follow, unless it is the last.
func DeflateBlock(dst, block []byte, last bool) (_ []byte, err error) {
	w, ok := deflaters.Get().(*flate.Writer)
	if !ok {
		if w, err = flate.NewWriter(io.Discard, deflateLevel); err != nil {
			return nil, err
		}
	}
	defer deflaters.Put(w)
	out := appender(dst)
	w.Reset(&out)
	// A flush ends on a whole byte, where the next block can go on.
	end := w.Flush
	if last {
		end = w.Close
	}
	if _, err = w.Write(block); err == nil {
		err = end()
	}
	return out, err
}

var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(blockSize), zstd.WithZeroFrames(true))
})

// zstdBlock makes a frame of each block.
func zstdBlock(dst, block []byte, _ bool) ([]byte, error) {
	encoder, err := zstdEncoder()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(block, dst), nil
}

// ByName returns the file itself or, if its name ends in .gz or .zst, a file that compresses into it.
func ByName(ctx context.Context, file store.Output, name string, backlog int64) (store.Output, error) {
	switch _, compression := store.CutCompression(name); compression {
	case store.Gzip:
		const header = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff" // deflate, with no name, time or system
		_, err := io.WriteString(file, header)
		return &compressed{Deflate(ctx, file, backlog), file, true}, err
	case store.Zstd:
		return &compressed{newStream(ctx, file, backlog, zstdBlock), file, false}, nil
	default:
		return file, nil
	}
}

type compressed struct {
	*Stream
	file store.Output
	gzip bool
}

func (c *compressed) Write(p []byte) (int, error) { return ordered.Write(c, p) }

func (c *compressed) Finish(records int64) error {
	if err := c.Seal()(); err != nil {
		return err
	}
	if c.gzip {
		if err := binary.Write(c.file, binary.LittleEndian, [2]uint32{c.crc, uint32(c.size)}); err != nil {
			return err
		}
	}
	return c.file.Finish(records)
}
