package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

const (
	// largestPage is well above the 100 MB at which DuckDB ends a page. Most writers keep to 1 MB.
	largestPage = 256 << 20
	// mostHeld bounds the pages and dictionaries that one thread holds, of all its columns.
	mostHeld = 1<<31 - 1
	// slack follows every buffer, for kernels that read whole words: vector.Slack, and bitpack's padding.
	slack = 64
	// headerGuess is read for a page's header, which is seldom a tenth as long.
	headerGuess = 1 << 10
)

var errTooLarge = fmt.Errorf("a page is past the limit of %d MB, or the pages of one row past %d GB: write the file with smaller pages", largestPage>>20, (mostHeld+1)>>30)

// workspace is what the columns of one reader share.
type workspace struct {
	file io.ReaderAt
	// stored holds the page that was read last, as it is in the file.
	stored []byte
	// held counts the bytes of all the buffers.
	held int64
}

// resize returns a buffer of n bytes, with slack after them. It keeps none of what the old one held.
func (w *workspace) resize(buffer []byte, n int64) ([]byte, error) {
	if n < 0 {
		return buffer, damaged("a page has a negative size")
	}
	if n+slack <= int64(cap(buffer)) {
		return buffer[:n], nil
	}
	size := n + n/8 + slack
	if n > largestPage || w.held+size-int64(cap(buffer)) > mostHeld {
		return buffer, errTooLarge
	}
	w.held += size - int64(cap(buffer))
	return make([]byte, n, size), nil
}

// pager reads the pages of one chunk in order.
type pager struct {
	*workspace
	// chunk is the part that is left: its offset is that of the next header, or else of the body that follows one.
	chunk
	header format.PageHeader
}

// nextHeader reads a page's header. The caller then takes its body, or skips it.
func (p *pager) nextHeader() (err error) {
	for guess := int64(headerGuess); ; guess *= 16 {
		length := min(guess, p.end-p.offset)
		if p.stored, err = p.resize(p.stored, length); err != nil {
			return err
		}
		if err := readAt(p.file, p.stored, p.offset); err != nil {
			return err
		}
		p.header = format.PageHeader{}
		n, err := decodeThrift(p.stored, &p.header)
		if errors.Is(err, io.ErrUnexpectedEOF) && length == guess {
			continue
		}
		p.offset += int64(n)
		if size := int64(p.header.CompressedPageSize); err != nil || size < 0 || size > p.end-p.offset {
			return damaged("a page is missing, or its header cannot be read")
		}
		return nil
	}
}

func (p *pager) skipBody() { p.offset += int64(p.header.CompressedPageSize) }

// body returns the page's bytes decompressed, in a buffer that replaces the one given.
func (p *pager) body(buffer []byte) (_ []byte, err error) {
	h := &p.header
	if p.stored, err = p.resize(p.stored, int64(h.CompressedPageSize)); err != nil {
		return buffer, err
	}
	if err := readAt(p.file, p.stored, p.offset); err != nil {
		return buffer, err
	}
	p.skipBody()
	if h.CRC != 0 && int32(crc32.ChecksumIEEE(p.stored)) != h.CRC {
		return buffer, damaged("a page's checksum does not match")
	}
	if buffer, err = p.resize(buffer, int64(h.UncompressedPageSize)); err != nil {
		return buffer, err
	}
	codec, plain := p.codec, int64(0)
	if v2 := &h.DataPageHeaderV2.V; h.Type == format.DataPageV2 {
		// Its levels are never compressed.
		plain = int64(v2.DefinitionLevelsByteLength)
		if plain < 0 || plain > int64(min(len(buffer), len(p.stored))) || v2.RepetitionLevelsByteLength != 0 {
			return buffer, damaged("a page's levels do not fit it")
		}
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			codec = format.Uncompressed
		}
	}
	copy(buffer, p.stored[:plain])
	return buffer, decompress(codec, buffer[plain:len(buffer):len(buffer)], p.stored[plain:])
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompress fills dst exactly.
func decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	if len(dst) == 0 {
		return nil
	}
	var n int
	switch codec {
	case format.Uncompressed:
		n = len(src)
		copy(dst, src)
	case format.Snappy:
		if n, err = s2.DecodedLen(src); n == len(dst) {
			_, err = s2.Decode(dst, src)
		}
	case format.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			var out []byte
			out, err = decoder.DecodeAll(src, dst[:0])
			n = copy(dst, out)
		}
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	case format.Gzip:
		var r io.Reader
		if r, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			n, err = readExactly(r, dst)
		}
	case format.Brotli:
		n, err = readExactly(brotli.NewReader(bytes.NewReader(src)), dst)
	default:
		return fmt.Errorf("it is compressed with %v, which is not read: write it with Snappy, zstd, gzip, Brotli or LZ4_RAW", codec)
	}
	if err != nil || n != len(dst) {
		return damaged("a page cannot be decompressed")
	}
	return nil
}

// readExactly also reads the end of the stream, where any checksum is checked. It returns -1 if there is more.
func readExactly(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	if _, err := io.ReadFull(r, make([]byte, 1)); !errors.Is(err, io.EOF) {
		return -1, err
	}
	return n, nil
}
