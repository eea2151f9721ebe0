package link

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

// Framing is how a file is divided into records.
type Framing string

// The framings.
const (
	// Lines end in a line feed.
	Lines Framing = "lines"
	// CSV is lines, but for line feeds within quotes. A header is a record too.
	CSV Framing = "csv"
	// Fixed records have one length.
	Fixed Framing = "fixed"
	// Variable records start with an RDW, as in an extract file.
	Variable Framing = "variable"
	// Whole is a document, such as a workbook, which counts as one record.
	Whole Framing = "whole"
)

// The values of Settings.Compression.
const (
	uncompressed = "none"
	byGzip       = "gzip"
	byZstd       = "zstd"
	byS2         = "s2"
)

// Settings say how to read a line's file.
type Settings struct {
	// Compression is the file's own: gzip, zstd, s2 or none. Every file crosses compressed, whatever this says.
	Compression string  `json:"compression"`
	Framing     Framing `json:"framing"`
	// Length is that of a Fixed record.
	Length int64 `json:"length,omitempty"`
	// Separator and Quote are those of CSV.
	Separator string `json:"separator,omitempty"`
	Quote     string `json:"quote,omitempty"`
}

func (s Settings) valid() bool {
	if !slices.Contains([]string{uncompressed, byGzip, byZstd, byS2}, s.Compression) {
		return false
	}
	switch s.Framing {
	case Fixed:
		return s.Length > 0
	case CSV:
		return len(s.Quote) == 1
	}
	return s.Framing == Lines || s.Framing == Variable || s.Framing == Whole
}

// expand returns the plain content of a stored file.
func (s Settings) expand(stored io.Reader) (io.ReadCloser, error) {
	switch s.Compression {
	case byGzip:
		return gzip.NewReader(stored)
	case byS2:
		return io.NopCloser(s2.NewReader(stored)), nil
	case byZstd:
		decoder, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(stored), nil
}

// count counts records for as long as the file can be read as the settings say. Both ends of a link
// count alike, so a file that is not what its name suggests crosses all the same.
func (s Settings) count(stored io.Reader) int64 {
	plain, err := s.expand(stored)
	if err != nil {
		return 0
	}
	defer plain.Close()
	r := bufio.NewReaderSize(plain, 256<<10)
	switch s.Framing {
	case Fixed:
		size, _ := io.Copy(io.Discard, r)
		return size / s.Length
	case Variable:
		return countVariable(r)
	case Lines, CSV:
		counter := lineCounter{quote: []byte(s.Quote)}
		_, _ = r.WriteTo(&counter)
		return counter.total()
	}
	return 1
}

func countVariable(r *bufio.Reader) (records int64) {
	for ; ; records++ {
		rdw, err := r.Peek(4)
		if err != nil {
			return records
		}
		// An extract record keeps the high half of its length in the RDW's last two bytes.
		length := int(binary.BigEndian.Uint16(rdw)) | int(binary.BigEndian.Uint16(rdw[2:]))<<16
		if _, err := r.Discard(length); err != nil || length < len(rdw) {
			return records
		}
	}
}

// lineCounter counts the lines written to it, passing over what lies between quotes if it has a quote.
type lineCounter struct {
	quote           []byte
	ended           int64
	quoted, unended bool
}

func (c *lineCounter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		stretch, after, atQuote := rest, []byte(nil), false
		if len(c.quote) > 0 {
			stretch, after, atQuote = bytes.Cut(rest, c.quote)
		}
		if !c.quoted {
			c.ended += int64(bytes.Count(stretch, []byte{'\n'}))
		}
		if atQuote {
			c.quoted = !c.quoted
		}
		rest = after
	}
	if len(p) > 0 {
		c.unended = c.quoted || p[len(p)-1] != '\n'
	}
	return len(p), nil
}

func (c *lineCounter) total() int64 {
	if c.unended {
		return c.ended + 1
	}
	return c.ended
}
