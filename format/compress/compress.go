// Package compress compresses a stream on all the threads that write it.
//
// The stream is cut into blocks of one size, each compressed by itself, so the
// bytes that come out depend on nothing but the bytes that went in.
package compress

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/ordered"
)

const blockSize = 1 << 20

// compressor appends a block, compressed.
type compressor func(dst, block []byte, last bool) ([]byte, error)

// Spool holds the block that is filling, in memory or not, as an output.Spool does.
type Spool interface {
	Append(p []byte) error
	Take(spare []byte) ([]byte, error)
	Close() error
}

// Stream is an ordered.Target that compresses what it is given into another.
type Stream struct {
	blocks   *ordered.Stream
	compress compressor
	// block is the one that is filling, and next its number.
	block Spool
	next  vector.Unit
	size  int64
	crc   uint32
}

// Deflate returns a stream that writes one raw deflate stream.
func Deflate(ctx context.Context, to ordered.Target, block Spool, backlog int64) *Stream {
	return newStream(ctx, to, block, backlog, DeflateBlock)
}

func newStream(ctx context.Context, to ordered.Target, block Spool, backlog int64, compress compressor) *Stream {
	return &Stream{blocks: ordered.New(ctx, to, backlog), block: block, compress: compress}
}

var spareBlocks = sync.Pool{New: func() any { return new([]byte) }}

// Reserve takes a copy of p, and leaves the blocks that it fills to be compressed by write.
func (s *Stream) Reserve(p []byte) (write func() error) {
	s.crc = crc32.Update(s.crc, crc32.IEEETable, p)
	var full []func() error
	var err error
	for len(p) > 0 && err == nil {
		n := min(len(p), blockSize-int(s.size%blockSize))
		err = s.block.Append(p[:n])
		s.size, p = s.size+int64(n), p[n:]
		if s.size%blockSize == 0 {
			full = append(full, s.seal(false))
		}
	}
	return ordered.InTurn(full, err)
}

// seal ends the block that is filling, and returns the work of compressing and sending it.
func (s *Stream) seal(last bool) (send func() error) {
	block, err := s.block.Take(*spareBlocks.Get().(*[]byte))
	if last {
		err = errors.Join(err, s.block.Close())
	}
	unit := s.next
	s.next++
	return func() error {
		return s.blocks.Put(unit, func(dst []byte) ([]byte, error) {
			defer spareBlocks.Put(new(block[:0]))
			if err != nil {
				return nil, err
			}
			return s.compress(dst, block, last)
		})
	}
}

// Seal ends the stream. Like Reserve, it leaves the work to write.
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
