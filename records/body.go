package records

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/onepass/onepass/records/workbook"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
)

// sampleSize holds two of the largest blocks that a disk takes.
const sampleSize = 64 << 10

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
	sheet    *workbook.Rows

	// head is the first bytes, and whole says that there are no more.
	head  []byte
	whole bool

	cutter  cutter   // nil for fixed records
	table   *table   // nil except in a CSV
	objects *objects // nil except in JSON lines
	settle  settler
}

// openBody reads enough of a file to find its first record, and to tell whether the framing suits it.
func openBody(input store.Input, name string, f *Framing) (*body, error) {
	b, err := openContainer(input, name, f)
	if err != nil {
		return nil, err
	}
	err = b.frame(f)
	if err == nil {
		err = checkCharset(b.head, f)
	}
	if err != nil {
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

// frame chooses the cutter, and refuses a framing that the head shows to be wrong.
func (b *body) frame(f *Framing) (err error) {
	switch f.Kind {
	case Fixed:
		return b.checkFixed(f)
	case Measured:
		b.cutter = measured(f.Measure)
		if f.Assumed {
			return b.peek(tasteSize)
		}
		return nil
	}
	if err := b.peek(sampleSize); err != nil {
		return err
	}
	if f.Kind == Variable {
		return b.frameVariable(f)
	}
	if err := b.recode(f); err != nil {
		return err
	}
	if err := b.dropMark(f); err != nil {
		return err
	}
	if err := checkText(b.head, f); err != nil {
		return err
	}
	if f.Kind == Lines {
		return b.frameLines(f)
	}
	if f.Container == JSONLines {
		return b.frameObjects(f)
	}
	if b.table, err = b.findTable(f); err != nil {
		return err
	}
	b.cutter = b.table.dialect
	return nil
}

// dropMark passes over a byte-order mark, and turns the UTF-16 that one announces into UTF-8.
func (b *body) dropMark(f *Framing) error {
	charset := f.Charset
	narrow := bytes.HasPrefix(b.head, []byte(utf8Mark))
	wide := bytes.HasPrefix(b.head, []byte("\xFF\xFE")) || bytes.HasPrefix(b.head, []byte("\xFE\xFF"))
	switch {
	case (narrow || wide) && f.Exported:
		return errors.New("the file starts with a Unicode byte-order mark, and an export reads only EBCDIC: transfer it again in binary")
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
		b.whole = b.size <= int64(n)
		if b.whole {
			n = int(b.size)
		}
		b.head = slices.Grow(b.head, n-had)[:n]
		return b.readAt(b.head[had:], int64(had))
	}
	b.head = slices.Grow(b.head, n-had)
	got, err := fill(b.stream, b.head[had:n])
	b.head = b.head[:had+got]
	b.whole = isEOF(err)
	if b.whole {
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
