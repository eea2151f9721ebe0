package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/charmap"
)

// usage is how a field is stored, by its name in a pass file.
type usage string

const (
	text      usage = "text"
	zoned     usage = "zoned"
	date      usage = "date"
	packed    usage = "packed"
	binaryInt usage = "binary"
)

// field is one field of a generated file. The encoders here owe nothing to the product's.
type field struct {
	name             string
	usage            usage
	length, decimals int
	// value appends the field of a record, which its id alone decides: Latin-1 text, or digits with any minus and no point.
	value func(dst []byte, id int) []byte
}

var ebcdic = func() (table [256]byte) {
	for b := range table {
		table[b], _ = charmap.CodePage1047.EncodeRune(rune(b))
	}
	return table
}()

// appendStored appends a record as a mainframe would hold it.
func appendStored(dst []byte, fields []field, id int) []byte {
	for i := range fields {
		f, start := &fields[i], len(dst)
		// The value is spelled just past the field's place.
		dst = f.value(append(dst, make([]byte, f.length)...), id)
		cell, value := dst[start:][:f.length], dst[start+f.length:]
		switch f.usage {
		case packed:
			putPacked(cell, value)
		case binaryInt:
			n, _ := strconv.Atoi(string(value))
			binary.BigEndian.PutUint32(cell, uint32(n))
		default:
			putPadded(cell, value, f.usage)
			for i, b := range cell {
				cell[i] = ebcdic[b]
			}
		}
		dst = dst[:start+f.length]
	}
	return dst
}

func putPacked(cell, value []byte) {
	digits, negative := bytes.CutPrefix(value, []byte("-"))
	cell[len(cell)-1] = 0xC
	if negative {
		cell[len(cell)-1] = 0xD
	}
	for i, digit := range digits {
		nibble := 2*len(cell) - 1 - len(digits) + i
		cell[nibble/2] |= digit & 15 << (4 - nibble%2*4)
	}
}

// putPadded puts blanks after text, and zeros before digits.
func putPadded(cell, value []byte, u usage) {
	fill, at := byte('0'), len(cell)-len(value)
	if u == text {
		fill, at = ' ', 0
	}
	for i := range cell {
		cell[i] = fill
	}
	copy(cell[at:], value)
}

// lineLength is the bytes of the field in a line of text, where a signed number has its sign first.
func (f *field) lineLength() int {
	if f.usage == packed || f.usage == binaryInt {
		return 2 * f.length
	}
	return f.length
}

func appendLine(dst []byte, fields []field, id int) []byte {
	for i := range fields {
		f, start, length := &fields[i], len(dst), fields[i].lineLength()
		dst = f.value(append(dst, make([]byte, length)...), id)
		digits, negative := bytes.CutPrefix(dst[start+length:], []byte("-"))
		dst = dst[:start+length]
		putPadded(dst[start:], digits, f.usage)
		if negative {
			dst[start] = '-'
		} else if length > f.length {
			dst[start] = '+'
		}
	}
	return append(bytes.TrimRight(dst, " "), '\n')
}

// appendCSV expects more digits than decimals, and no quotes in text.
func appendCSV(dst []byte, fields []field, id int) []byte {
	for i := range fields {
		f, start := &fields[i], len(dst)
		dst = f.value(dst, id)
		switch {
		case f.usage == date:
			dst = slices.Insert(slices.Insert(dst, start+6, '-'), start+4, '-')
		case f.decimals > 0:
			dst = slices.Insert(dst, len(dst)-f.decimals, '.')
		case f.usage == text && bytes.IndexByte(dst[start:], ',') >= 0:
			dst = append(slices.Insert(dst, start, '"'), '"')
		}
		dst = append(dst, ',')
	}
	dst[len(dst)-1] = '\n'
	return dst
}

// listed declares fields as a pass file does, for a file of that format.
func listed(fields []field, format string) string {
	var b strings.Builder
	b.WriteString("fields:\n")
	for _, f := range fields {
		how := fmt.Sprintf("%s, length: %d", f.usage, f.length)
		switch {
		case format == "csv" && (f.usage == text || f.usage == date):
			how = string(f.usage)
		case format == "csv":
			how = "number"
		case f.usage == date:
			how = "zoned, length: 8, signed: false, date: CCYYMMDD"
		case f.usage == zoned:
			how += ", signed: false"
		case format == "lines" && f.usage != text:
			how = fmt.Sprintf("zoned, length: %d, sign: leading_separate", f.lineLength())
		}
		if f.decimals > 0 {
			how += fmt.Sprintf(", decimals: %d", f.decimals)
		}
		fmt.Fprintf(&b, "  - {name: %s, type: %s}\n", f.name, how)
	}
	return b.String()
}

// items declares fields as a copybook does.
func items(fields []field) string {
	var b strings.Builder
	for _, f := range fields {
		picture := fmt.Sprintf("9(%d)", f.length)
		switch {
		case f.usage == text:
			picture = fmt.Sprintf("X(%d)", f.length)
		case f.usage == binaryInt:
			picture = "S9(9) COMP"
		case f.usage == packed && f.decimals == 0:
			picture = fmt.Sprintf("S9(%d) COMP-3", 2*f.length-1)
		case f.usage == packed:
			picture = fmt.Sprintf("S9(%d)V9(%d) COMP-3", 2*f.length-1-f.decimals, f.decimals)
		}
		fmt.Fprintf(&b, "               10 %s PIC %s.\n", strings.ReplaceAll(strings.ToUpper(f.name), "_", "-"), picture)
	}
	return b.String()
}

// source is the files of one logical file.
type source struct {
	// name is the file's in a pass, and folder tells this source's data from any other's.
	name, folder string
	// keys are the pass file's keys for it, but for paths and copybook.
	keys, copybook string
	records, files int
	// compression is "", ".gz" or ".zst".
	compression string
	header      string
	fields      []field
	// record appends a record, with its framing. Several threads call it at once.
	record func(dst []byte, i int) []byte
}

// storedSource is one file of fixed EBCDIC records.
func storedSource(name, folder string, records int, fields []field) *source {
	return &source{
		name: name, folder: folder, records: records, files: 1, fields: fields, keys: "encoding: cp1047\n" + listed(fields, "fixed"),
		record: func(dst []byte, i int) []byte { return appendStored(dst, fields, i) },
	}
}

// spellAsCSV makes the source's files CSV, with a header.
func (s *source) spellAsCSV() {
	var names []string
	for _, f := range s.fields {
		names = append(names, f.name)
	}
	s.keys, s.header = "format: csv\n"+listed(s.fields, "csv"), strings.Join(names, ",")+"\n"
	s.record = func(dst []byte, id int) []byte { return appendCSV(dst, s.fields, id) }
}

// write makes the source's folder under root, unless it is there.
func (s *source) write(root string) error {
	folder := filepath.Join(root, s.folder)
	if _, err := os.Stat(folder); err == nil {
		return nil
	}
	unfinished := folder + ".part"
	if err := os.MkdirAll(unfinished, 0o755); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range s.files {
		path := filepath.Join(unfinished, fmt.Sprintf("%04d.dat%s", i, s.compression))
		group.Go(func() error { return s.writeFile(path, s.records*i/s.files, s.records*(i+1)/s.files) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return os.Rename(unfinished, folder)
}

func (s *source) writeFile(path string, first, end int) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var packer io.WriteCloser
	switch s.compression {
	case ".gz":
		packer, err = gzip.NewWriterLevel(file, gzip.BestSpeed)
	case ".zst":
		packer, err = zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest))
	default:
		return s.writeRecords(file, first, end)
	}
	if err != nil {
		return err
	}
	return cmp.Or(s.writeRecords(packer, first, end), packer.Close())
}

func (s *source) writeRecords(w io.Writer, first, end int) error {
	buffer := []byte(s.header)
	for i := first; i < end; i++ {
		buffer = s.record(buffer, i)
		if len(buffer) >= 1<<20 {
			if _, err := w.Write(buffer); err != nil {
				return err
			}
			buffer = buffer[:0]
		}
	}
	_, err := w.Write(buffer)
	return err
}

// glob matches the source's files under root.
func (s *source) glob(root string) string {
	return filepath.Join(root, s.folder, "*.dat"+s.compression)
}

// readThrough reads the files on that many threads, and returns their bytes once decompressed.
func (s *source) readThrough(root string, threads int) (total int64, err error) {
	paths, err := filepath.Glob(s.glob(root))
	if err != nil {
		return 0, err
	}
	sizes := make([]int64, len(paths))
	var group errgroup.Group
	group.SetLimit(threads)
	for i, path := range paths {
		group.Go(func() (err error) {
			sizes[i], err = copyFile(io.Discard, path, s.compression)
			return err
		})
	}
	err = group.Wait()
	for _, size := range sizes {
		total += size
	}
	return total, err
}

// copyFile decompresses a file as it copies, if it has a compression.
func copyFile(to io.Writer, path, compression string) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	switch compression {
	case ".gz":
		r, err := gzip.NewReader(file)
		if err != nil {
			return 0, err
		}
		return io.Copy(to, r)
	case ".zst":
		r, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return 0, err
		}
		defer r.Close()
		return io.Copy(to, r)
	}
	return io.Copy(to, file)
}
