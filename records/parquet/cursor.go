package parquet

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/vector"
)

// batchText bounds the text of a batch whose rows all repeat a long entry of a dictionary.
const batchText = 16 << 20

// oldDictionary is what DuckDB and others still call the encoding of a dictionary, and of its indexes.
const oldDictionary = format.PlainDictionary //nolint:staticcheck // It is deprecated only for writers.

// cursor reads one column of a row group, forwards, into a vector.
//
// It works in three steps. take puts the next rows' stored values, without gaps for
// nulls, in values. convert turns those into what the field wants. spread moves them to their rows.
type cursor struct {
	pager
	conversion
	group *rowGroup
	// row is the next one in the group, and left how many the current page still has.
	row  int64
	left int

	// page is the current page decompressed, and rewritten its values if they had to be made PLAIN.
	page, rewritten []byte
	levels          hybrid
	// The page's values are indexes of the dictionary if it is indexed, and otherwise plain.
	indexed    bool
	indexes    hybrid
	plain      []byte
	dictionary dictionary

	// values has words in Low, or runs of bytes as text.
	values  vector.Vector
	nulls   vector.Mask
	scratch [vector.Size]int32
}

// dictionary is the distinct values of a chunk. Rows of text point into it, so its entries are never copied.
type dictionary struct {
	present bool
	// converted says that the words are already what the field wants.
	converted bool
	words     []int64
	// Entry i of runs of bytes is data[starts[i]:][:lengths[i]].
	data            []byte
	starts, lengths []uint32
	// fixed is every entry's length, or 0.
	fixed, longest int
	// unchecked says that no entry needs a check as text: see vector.Vector's Plain.
	unchecked bool
}

func newCursor(w *workspace) *cursor {
	c := &cursor{pager: pager{workspace: w}}
	c.values = vector.Vector{Low: new([vector.Size]int64), Start: new([vector.Size]uint32), Len: new([vector.Size]uint32)}
	return c
}

// seek goes to a row of a group, and returns how many rows can be read there in one batch.
// The cursor reads the chunk of that index. It passes over whole pages without reading their bodies.
func (c *cursor) seek(group *rowGroup, chunk int, row int64) (int, error) {
	if c.group != group || row < c.row {
		c.group, c.chunk, c.row, c.left, c.dictionary.present = group, group.chunks[chunk], 0, 0, false
	}
	for row >= c.row+int64(c.left) {
		c.row, c.left = c.row+int64(c.left), 0
		if err := c.nextPage(row); err != nil {
			return 0, err
		}
	}
	for c.row < row {
		if _, err := c.take(int(min(row-c.row, vector.Size))); err != nil {
			return 0, err
		}
	}
	if c.indexed {
		return min(c.left, batchText/max(c.dictionary.longest, 1)), nil
	}
	return c.left, nil
}

// nextPage reads the next page, unless it is one of data that ends before the row that is sought.
func (c *cursor) nextPage(sought int64) (err error) {
	if err := c.nextHeader(); err != nil {
		return err
	}
	h := &c.header
	count, encoding := h.DataPageHeader.V.NumValues, h.DataPageHeader.V.Encoding
	switch h.Type {
	case format.DataPage:
	case format.DataPageV2:
		count, encoding = h.DataPageHeaderV2.V.NumValues, h.DataPageHeaderV2.V.Encoding
	case format.DictionaryPage:
		return c.readDictionary()
	default:
		c.skipBody()
		return nil
	}
	if count < 0 || int64(count) > c.group.rows-c.row {
		return damaged("a page has more values than its row group")
	}
	if c.row+int64(count) <= sought {
		c.row += int64(count)
		c.skipBody()
		return nil
	}
	if c.page, err = c.body(c.page); err != nil {
		return err
	}
	values, err := c.cutLevels(c.page)
	if err != nil {
		return err
	}
	c.left, c.indexed = int(count), encoding == oldDictionary || encoding == format.RLEDictionary
	switch {
	case c.indexed && len(values) == 0: // all are null
		c.indexes = hybrid{}
	case c.indexed:
		c.indexes = hybrid{data: values[1:], width: uint(values[0])}
	case encoding == format.Plain && c.column.physical != format.Boolean:
		c.plain = values
	default:
		c.plain, err = c.toPlain(encoding, values, c.left)
	}
	return err
}

// cutLevels takes the definition levels off the front of a data page.
func (c *cursor) cutLevels(page []byte) (values []byte, err error) {
	length := int64(c.header.DataPageHeaderV2.V.DefinitionLevelsByteLength)
	switch {
	case c.header.Type == format.DataPageV2:
	case c.column.level == 0:
		length = 0
	case c.header.DataPageHeader.V.DefinitionLevelEncoding != format.RLE:
		return nil, fmt.Errorf("its nulls have the encoding %v, which is not read: write it with a newer program", c.header.DataPageHeader.V.DefinitionLevelEncoding)
	case len(page) < 4:
		return nil, errValues
	default:
		length, page = int64(le.Uint32(page)), page[4:]
	}
	if length > int64(len(page)) {
		return nil, errValues
	}
	c.levels = hybrid{data: page[:length], width: uint(bits.Len32(uint32(c.column.level)))}
	return page[length:], nil
}

func (c *cursor) readDictionary() (err error) {
	d, header := &c.dictionary, c.header.DictionaryPageHeader.V
	if d.data, err = c.body(d.data); err != nil {
		return err
	}
	count, plain := int(header.NumValues), d.data
	if header.Encoding != format.Plain && header.Encoding != oldDictionary || count < 0 {
		return damaged("a dictionary's header is impossible")
	}
	if c.column.physical == format.Boolean {
		if plain, err = c.expandTruths(format.Plain, plain, count); err != nil {
			return err
		}
	}
	if count > len(plain)/cmp.Or(c.column.width, 4) {
		return errValues
	}
	if count > largestPage/8 {
		return errTooLarge
	}
	d.present, d.longest = true, 0
	if !c.column.spanned() {
		d.words = slices.Grow(d.words[:0], count)[:count]
		readWords(d.words, plain, c.column)
		d.converted = c.convertWords(d.words)
		return nil
	}
	d.starts, d.lengths = slices.Grow(d.starts[:0], count)[:count], slices.Grow(d.lengths[:0], count)[:count]
	if _, d.fixed, err = readSpans(d.starts, d.lengths, plain, c.column.width); err == nil && count > 0 {
		d.longest, d.unchecked = int(slices.Max(d.lengths)), needsNoCheck(plain)
	}
	return err
}

// take reads the next n rows of the page into values and nulls, and returns how many are not null.
func (c *cursor) take(n int) (count int, err error) {
	c.row, c.left = c.row+int64(n), c.left-n
	if count, err = c.readNulls(n); err != nil || count == 0 {
		return 0, err
	}
	v := &c.values
	switch {
	case c.indexed:
		err = c.lookUp(count)
	case c.column.spanned():
		var size int
		size, v.Fixed, err = readSpans(v.Start[:count], v.Len[:count], c.plain, c.column.width)
		v.Data, v.Plain, c.plain = c.plain[:cap(c.plain)], needsNoCheck(c.plain[:size]), c.plain[size:]
	case len(c.plain) < count*c.column.width:
		err = errValues
	default:
		readWords(v.Low[:count], c.plain, c.column)
		c.plain = c.plain[count*c.column.width:]
	}
	return count, err
}

func (c *cursor) readNulls(n int) (count int, err error) {
	c.nulls = vector.Mask{}
	if c.column.level == 0 {
		return n, nil
	}
	if all, err := c.levels.skipIfAll(c.column.level, n); all || err != nil {
		return n, err
	}
	if err := c.levels.read(c.scratch[:n]); err != nil {
		return 0, err
	}
	for first, present := 0, c.column.level; first < n; first += 64 {
		var word uint64
		for i, level := range c.scratch[first:min(first+64, n)] {
			word |= raw.One[uint64](level != present) << (i & 63)
		}
		c.nulls[first/64] = word
	}
	return n - c.nulls.Count(), nil
}

func (c *cursor) lookUp(count int) error {
	d, v, indexes := &c.dictionary, &c.values, c.scratch[:count]
	if err := c.indexes.read(indexes); err != nil || !d.present {
		return errValues
	}
	if !c.column.spanned() {
		return gather(v.Low[:count], d.words, indexes)
	}
	v.Data, v.Fixed, v.Plain = d.data[:cap(d.data)], d.fixed, d.unchecked
	if d.fixed > 0 {
		fill(v.Len[:count], uint32(d.fixed))
	} else if err := gather(v.Len[:count], d.lengths, indexes); err != nil {
		return err
	}
	return gather(v.Start[:count], d.starts, indexes)
}

// needsNoCheck reports whether PLAIN values, with their lengths, are all ASCII and have no plus.
func needsNoCheck(plain []byte) bool {
	var high uint64
	rest := plain
	for ; len(rest) >= 32; rest = rest[32:] {
		high |= le.Uint64(rest) | le.Uint64(rest[8:]) | le.Uint64(rest[16:]) | le.Uint64(rest[24:])
	}
	for _, b := range rest {
		high |= uint64(b)
	}
	return high&raw.HighBits == 0 && bytes.IndexByte(plain, '+') < 0
}

func gather[T uint32 | int64](dst, entries []T, indexes []int32) error {
	dst = dst[:len(indexes)]
	for i, index := range indexes {
		if uint(uint32(index)) >= uint(len(entries)) {
			return errValues
		}
		dst[i] = entries[uint32(index)]
	}
	return nil
}

// fill doubles what it has written, which takes a tenth of the time of a loop.
func fill(dst []uint32, x uint32) {
	dst[0] = x
	for done := 1; done < len(dst); done *= 2 {
		copy(dst[done:], dst[:done])
	}
}

// readWords reads PLAIN values of 1, 4 or 8 bytes, of which there are enough. A float is read as its bits.
func readWords(dst []int64, plain []byte, column *Column) {
	data := raw.Of(plain[:len(dst)*column.width])
	switch {
	case column.width == 8:
		for i := range dst {
			dst[i] = int64(data.Little(8 * uint32(i)))
		}
	case column.width == 1:
		for i := range dst {
			dst[i] = int64(plain[i])
		}
	case column.unsigned:
		for i := range dst {
			dst[i] = int64(data.Little32(4 * uint32(i)))
		}
	default:
		for i := range dst {
			dst[i] = int64(int32(data.Little32(4 * uint32(i))))
		}
	}
}

// readSpans finds PLAIN values of a width, or if that is 0, values that each follow their length.
// It returns the bytes that they take, and their length if all have the same.
func readSpans(starts, lengths []uint32, plain []byte, width int) (size, fixed int, err error) {
	if len(starts) == 0 {
		return 0, 0, nil
	}
	if width > 0 {
		if len(plain)/width < len(starts) {
			return 0, 0, errValues
		}
		for i := range starts {
			starts[i] = uint32(i * width)
		}
		fill(lengths, uint32(width))
		return len(starts) * width, width, nil
	}
	if length, ok := readEvenSpans(starts, plain); ok {
		fill(lengths, length)
		return len(starts) * int(4+length), int(length), nil
	}
	for i := range starts {
		if len(plain)-size < 4 {
			return 0, 0, errValues
		}
		length := le.Uint32(plain[size:])
		if size += 4; uint64(length) > uint64(len(plain)-size) {
			return 0, 0, errValues
		}
		if length > records.MaxLength {
			return 0, 0, fmt.Errorf("a value is past the limit of %d MB", records.MaxLength>>20)
		}
		starts[i], lengths[i] = uint32(size), length
		size += int(length)
	}
	return size, 0, nil
}

// readEvenSpans succeeds if all the values are as long as the first, as codes are. No load then waits for the one before.
func readEvenSpans(starts []uint32, plain []byte) (length uint32, ok bool) {
	if len(plain) < 4 {
		return 0, false
	}
	length = le.Uint32(plain)
	if length > records.MaxLength || len(plain)/int(4+length) < len(starts) {
		return 0, false
	}
	data, at := raw.Of(plain), uint32(0)
	for i := range starts {
		if uint32(data.Little32(at)) != length {
			return 0, false
		}
		starts[i], at = at+4, at+4+length
	}
	return length, true
}

// read gives a vector the next n rows, which seek has said are there. It adds those that hold no value of the type to bad.
func (c *cursor) read(dst *vector.Vector, n int, bad *faults) error {
	count, err := c.take(n)
	if err != nil {
		return err
	}
	c.convert(dst, count, c.indexed && c.dictionary.converted)
	dst.Empty = c.nulls
	if count < n {
		spread(dst, count, n)
	}
	if len(c.refused) > 0 {
		present := vector.FirstMask(n)
		present.Remove(&c.nulls)
		rows := present.Rows(new([vector.Size]uint16))
		for _, refused := range c.refused {
			bad.add(int(rows[refused.index]), "column "+c.column.Name+": "+refused.reason)
		}
	}
	return nil
}

// spread moves count values to those of n rows that are not empty.
func spread(v *vector.Vector, count, n int) {
	switch {
	case v.Start != nil:
		spreadOut(v.Start, &v.Empty, count, n)
		spreadOut(v.Len, &v.Empty, count, n)
		v.Fixed = 0
	case v.Form == vector.Wide:
		spreadOut(v.High, &v.Empty, count, n)
		fallthrough
	default:
		spreadOut(v.Low, &v.Empty, count, n)
	}
}

// spreadOut works from the end, in place and without a branch.
func spreadOut[T uint32 | int64](values *[vector.Size]T, empty *vector.Mask, count, n int) {
	for row := n - 1; row >= 0; row-- {
		present := int(^empty[uint(row)%vector.Size/64] >> (uint(row) % 64) & 1)
		count -= present
		values[uint(row)%vector.Size] = values[uint(count)%vector.Size] & -T(present)
	}
}
