package records

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/onepass/onepass/store"
)

// maxWindow is the most history that a zstd file may ask to be kept in memory.
const maxWindow = 128 << 20

var errShrank = errors.New("the file shrank during the run: run again once nothing is writing to it")

// unwrap undoes compression, and takes off the bytes at the two ends.
func unwrap(input store.Input, name string, header, trailer int64) (*body, error) {
	b := &body{file: steadyFile{input}, size: input.Size()}
	tooShort := fmt.Errorf("the file is shorter than its header_bytes (%d) and trailer_bytes (%d)", header, trailer)
	_, extension := store.CutCompression(name)
	compressed := extension != ""
	if b.size >= 0 && !compressed {
		if header > b.size || trailer > b.size-header {
			return nil, tooShort
		}
		b.start, b.size = header, b.size-header-trailer
		return b, nil
	}
	if trailer > MaxLength {
		return nil, fmt.Errorf("trailer_bytes is %d, and the limit for a stream is %d", trailer, MaxLength)
	}
	b.stream = input
	if b.size >= 0 {
		b.stream = b.section()
	}
	b.stream = counter{b.stream, &b.consumed}
	if compressed {
		if err := b.decompress(extension); err != nil {
			return nil, err
		}
	}
	_, err := io.CopyN(io.Discard, b.stream, header)
	if err == nil && trailer > 0 {
		held := bufio.NewReaderSize(b.stream, 2*int(trailer)+sampleSize)
		_, err = held.Peek(int(trailer))
		b.stream = withoutTrailer{held, int(trailer)}
	}
	if isEOF(err) {
		err = tooShort
	}
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *body) decompress(extension string) (err error) {
	buffered := defaultBlockSize
	if b.size >= 0 {
		buffered = int(min(b.size, defaultBlockSize))
	}
	stored := bufio.NewReaderSize(b.stream, buffered)
	var plain io.Reader
	if extension == store.Gzip {
		plain, err = newPaddedGzip(stored)
	} else if _, err = stored.Peek(1); err == nil {
		b.zstd, err = zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		plain = b.zstd
	}
	if err != nil {
		return explainCompression(err, extension)
	}
	b.stream = decompressor{plain, extension}
	return nil
}

func (b *body) close() {
	if b.zstd != nil {
		b.zstd.Close()
	}
	if b.sheet != nil {
		b.sheet.Close()
	}
}

// steadyFile is read only within the size that it once had.
type steadyFile struct{ io.ReaderAt }

func (f steadyFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, offset)
	switch {
	case n == len(p):
		return n, nil
	case isEOF(err):
		return n, errShrank
	}
	return n, err
}

type counter struct {
	io.Reader
	total *atomic.Int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}

// withoutTrailer never gives the last length bytes of a stream.
type withoutTrailer struct {
	held   *bufio.Reader
	length int
}

func (w withoutTrailer) Read(p []byte) (int, error) {
	if _, err := w.held.Peek(w.length + 1); err != nil {
		return 0, err
	}
	return w.held.Read(p[:min(len(p), w.held.Buffered()-w.length)])
}

// decompressor explains the errors of the reader in it.
type decompressor struct {
	io.Reader
	extension string
}

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && !isEOF(err) {
		err = explainCompression(err, d.extension)
	}
	return n, err
}

func explainCompression(err error, extension string) error {
	switch {
	case errors.Is(err, errShrank):
		return errShrank
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the compressed data ends early: the file was cut short, so transfer it again")
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zstd.ErrMagicMismatch):
		return fmt.Errorf("the name ends in %s, but the file holds bytes that are not compressed that way: rename it, or transfer it again in binary", extension)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the file needs a zstd window past the limit of %d MB: compress it without --long", maxWindow>>20)
	}
	return fmt.Errorf("cannot decompress the file: %w", err)
}
