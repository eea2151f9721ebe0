package records

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
)

const (
	// sampleSize holds two of the largest blocks that a disk takes.
	sampleSize = 64 << 10
	// maxWindow is the most history that a zstd file may ask to be kept in memory.
	maxWindow = 128 << 20
)

var errShrank = errors.New("the file shrank during the run: run again once nothing is writing to it")

// body is the part of a file that holds records: decompressed, and without
// header and trailer bytes, a byte-order mark or a CSV's header row.
type body struct {
	// A body is either size bytes of file, from start, or a stream.
	file        io.ReaderAt
	start, size int64
	stream      io.Reader
	// consumed counts the stored bytes that the stream has taken.
	consumed atomic.Int64
	zstd     *zstd.Decoder

	// head is the first bytes, and whole says that there are no more.
	head  []byte
	whole bool

	cutter cutter // nil for fixed records
	table  *table // nil except in a CSV
}

// openBody reads enough of a file to find its first record, and to tell whether the framing suits it.
func openBody(input store.Input, name string, f *Framing) (*body, error) {
	b, err := unwrap(input, name, f.HeaderBytes, f.TrailerBytes)
	if err != nil {
		return nil, err
	}
	if err := b.frame(f); err != nil {
		b.close()
		return nil, err
	}
	if b.stream != nil {
		b.stream = b.fromStart()
	}
	if f.Kind != Fixed {
		b.head = nil
	}
	return b, nil
}

// unwrap undoes compression, and takes off the bytes at the two ends.
func unwrap(input store.Input, name string, header, trailer int64) (*body, error) {
	b := &body{file: steadyFile{input}, size: input.Size()}
	tooShort := fmt.Errorf("the file is shorter than its header_bytes (%d) and trailer_bytes (%d)", header, trailer)
	extension := strings.ToLower(path.Ext(name))
	compressed := extension == ".gz" || extension == ".zst"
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
	if extension == ".gz" {
		plain, err = gzip.NewReader(stored)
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
}

// frame chooses the cutter, and refuses a framing that the head shows to be wrong.
func (b *body) frame(f *Framing) (err error) {
	switch f.Kind {
	case Fixed:
		return b.checkFixed(f)
	case Measured:
		b.cutter = measured(f.Measure)
		return nil
	}
	if err := b.peek(sampleSize); err != nil {
		return err
	}
	if f.Kind == Variable {
		v := variable{f.RDW, f.BDW}
		b.cutter = v
		return v.check(b.head, b.whole)
	}
	if err := b.dropMark(f.Charset); err != nil {
		return err
	}
	if err := checkText(b.head, f.Charset); err != nil {
		return err
	}
	if f.Kind == Lines {
		b.cutter = newDialect(f.Charset)
		return nil
	}
	if b.table, err = b.findHeader(f); err != nil {
		return err
	}
	b.cutter = b.table.dialect
	return nil
}

// checkFixed refuses a body that is plainly not records of the declared length.
func (b *body) checkFixed(f *Framing) error {
	size, sample := b.size, sampleSize
	if b.stream == nil && size%int64(f.Length) == 0 {
		sample = min(sample, 2*proofLines*f.Length)
	}
	if err := b.peek(sample); err != nil {
		return err
	}
	if b.whole {
		size = int64(len(b.head))
	}
	if (b.whole || b.stream == nil) && size%int64(f.Length) != 0 {
		return explainSize(size, f, b.head)
	}
	return cmp.Or(checkLineEnds(b.head, f), checkLengthWords(b.head, f))
}

// dropMark passes over a byte-order mark, and turns the UTF-16 that one announces into UTF-8.
func (b *body) dropMark(charset value.Charset) error {
	const utf8Mark = "\xEF\xBB\xBF"
	narrow := bytes.HasPrefix(b.head, []byte(utf8Mark))
	wide := bytes.HasPrefix(b.head, []byte("\xFF\xFE")) || bytes.HasPrefix(b.head, []byte("\xFE\xFF"))
	switch {
	case (narrow || wide) && charset != value.UTF8:
		return fmt.Errorf("the file starts with a Unicode byte-order mark, so it is not in %s: set `encoding: utf-8`", charset)
	case narrow:
		b.skip(len(utf8Mark))
	case wide:
		b.stream = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM).NewDecoder().Reader(b.fromStart())
		b.head, b.whole = nil, false
		return b.peek(sampleSize)
	}
	return nil
}

// peek lengthens the head to n bytes, or all that there are.
func (b *body) peek(n int) error {
	had := len(b.head)
	if b.whole || n <= had {
		return nil
	}
	if b.stream == nil {
		if b.whole = b.size <= int64(n); b.whole {
			n = int(b.size)
		}
		b.head = slices.Grow(b.head, n-had)[:n]
		return b.readAt(b.head[had:], int64(had))
	}
	b.head = slices.Grow(b.head, n-had)
	got, err := fill(b.stream, b.head[had:n])
	b.head = b.head[:had+got]
	if b.whole = isEOF(err); b.whole {
		return nil
	}
	return err
}

// skip takes the first n bytes of the head out of the body.
func (b *body) skip(n int) {
	b.head = b.head[n:]
	b.start, b.size = b.start+int64(n), b.size-int64(n)
}

// fromStart returns the body as a stream, the head included.
func (b *body) fromStart() io.Reader {
	switch {
	case b.whole:
		return bytes.NewReader(b.head)
	case b.stream == nil:
		return bufio.NewReaderSize(counter{b.section(), &b.consumed}, defaultBlockSize)
	}
	return io.MultiReader(bytes.NewReader(b.head), b.stream)
}

func (b *body) section() io.Reader { return io.NewSectionReader(b.file, b.start, b.size) }

func (b *body) readAt(p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	_, err := b.file.ReadAt(p, b.start+offset)
	return err
}

// isEOF reports a clean end. An error that only wraps io.EOF, such as a dropped connection, is none.
func isEOF(err error) bool { return err == io.EOF } //nolint:errorlint // See above.

// fill is io.ReadFull, except that it keeps the end of a stream (io.EOF) apart
// from a decompressor's io.ErrUnexpectedEOF.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var got int
		got, err = r.Read(p[n:])
		n += got
	}
	if n == len(p) && isEOF(err) {
		// The end belongs to the next block, whichever way the reader tells of it.
		err = nil
	}
	return n, err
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
