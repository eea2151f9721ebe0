package oracle

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// field is what the files that have it agree on.
type field struct {
	// classTested is set once the pass tests the class of the field's bytes.
	classTested bool
	name        string
	shape
	// sound fields are never made unreadable.
	signed, sound bool
	// pool, if set, has all the field's values, so that keys repeat and lookups find them.
	pool []value
	// group is the copybook group that the field is in, if any. Entries of a table, and of the table within it, count from 1.
	group       string
	entry, part int
	// over is a number whose bytes this field reads without their decimals, where the format allows.
	over    *field
	isFloat bool
	// files are those that have the field.
	files []*file
	// fallback is the field's default.
	fallback *value
}

func (f *field) draw(d dice) value {
	switch {
	case f.pool != nil:
		return pick(d, f.pool...)
	case f.kind == number:
		return d.number(f.size, f.scale, f.signed)
	case f.kind == text:
		return d.text(f.size)
	case f.kind.hasTime():
		return d.time(f.kind)
	}
	return d.date()
}

// pooled gives the field up to n distinct values.
func (f *field) pooled(d dice, n int) *field {
	var pool []value
	for range n {
		pool = append(pool, f.draw(d))
	}
	order := func(a, b value) int { return collation{}.compare(f.kind, a, b) }
	slices.SortFunc(pool, order)
	f.pool = slices.CompactFunc(pool, func(a, b value) bool { return order(a, b) == 0 })
	return f
}

// file is an event or reference file.
type file struct {
	dice
	name, format, encoding string
	fields                 []*field
	stored                 map[string]storage
	// isTree is set for a tree, whose root under a blank code can look like a row of totals.
	isTree bool
	// extra has further keys of the file's mapping.
	extra      mapping
	partitions []*partition

	copybook, carry, invalidIsEmpty bool
	// framing is that of variable records: rdw, little, bdw or none.
	framing                                       string
	delimiter, decimal, thousands, lineEnd, float string
	// compression is the extension that says so, and labels the bytes to skip at each end.
	compression string
	labels      int
	// spare is how many bytes a fixed record has after its last field.
	spare int
	// tagged is set if the copybook needs its `replacing`.
	tagged bool
}

type partition struct {
	name    string
	records []*record
}

func (p *partition) add(r *record) *record {
	p.records = append(p.records, r)
	r.partition, r.number = p.name, len(p.records)
	return r
}

// record is a record of a file, or a row in a pipe.
type record struct {
	// cells lacks the fields that the record does not have.
	cells map[string]cell
	// raw is the record with its framing.
	raw       []byte
	partition string
	number    int
	// head is the record whose fields it carries, if any.
	head *record
	// malformed is set for a bad row of a CSV.
	malformed bool
	// emptied are the fields whose bad values a view has read as empty.
	emptied []string
}

type cell struct {
	value
	raw []byte
	bad bool
}

func newFile(d dice, name string, fields []*field, copybook bool) *file {
	f := &file{dice: d, name: name, fields: fields, copybook: copybook, stored: map[string]storage{}, decimal: "."}
	f.encoding = pick(d, "utf-8", "utf-8", "utf-8", "cp037", "cp037", "cp1047", "cp1140", "iso-8859-1", "windows-1252")
	f.framing, f.lineEnd = pick(d, "rdw", "little", "bdw"), pick(d, "\n", "\r\n")
	f.format = pick(d, "fixed", "fixed", "variable", "lines", "csv", "csv")
	if f.format == "csv" && copybook {
		f.format, f.framing = "variable", "none"
	}
	f.delimiter = pick(d, ",", ";", "\t", "|")
	if f.format == "csv" && f.chance(25) {
		f.decimal = ","
	}
	if f.format == "csv" && f.chance(25) {
		f.thousands = map[string]string{".": ",", ",": "."}[f.decimal]
	}
	if d.chance(15) {
		f.compression = pick(d, ".gz", ".zst")
	}
	if f.format != "csv" && f.format != "lines" && d.chance(10) {
		f.labels = d.between(1, 90)
	}
	if f.format == "fixed" && d.chance(25) {
		f.spare = d.between(1, 40)
	}
	f.float, f.tagged = pick(d, "hex", "ieee"), copybook && d.chance(30)
	for _, field := range fields {
		field.files = append(field.files, f)
		switch {
		case field.entry > 1 || field.part > 1:
			f.stored[field.name] = f.stored[entryName(field.name, 1, min(field.part, 1))]
		case f.overlays(field):
			f.stored[field.name] = f.stored[field.over.name]
		default:
			f.stored[field.name] = f.newStorage(field)
		}
	}
	return f
}

// overlays reports whether a field has no bytes of its own.
func (f *file) overlays(field *field) bool {
	return field.over != nil && f.format != "csv" && !f.copybook && f.stored[field.over.name].usage != "edited"
}

// start is where a field starts, from 1.
func (f *file) start(of *field) int {
	start := 1
	for _, field := range f.fields[:slices.Index(f.fields, of)] {
		start += f.stored[field.name].length
	}
	return start
}

// longest is the length of the layout at its largest.
func (f *file) longest() int {
	sizes := f.groupSizes()
	return sizes[""] + max(sizes["head"], sizes["body"]) + sizes["item"]
}

func (f *file) groupSizes() map[string]int {
	sizes := map[string]int{}
	for _, field := range f.fields {
		if !f.overlays(field) {
			sizes[field.group] += f.stored[field.name].length
		}
	}
	return sizes
}

func (f *file) addPartition() *partition {
	p := &partition{name: fmt.Sprintf("%s-%d.dat%s", f.name, len(f.partitions)+1, f.compression)}
	f.partitions = append(f.partitions, p)
	return p
}

// hasChanceSum reports whether an amount with decimals is the sum of two or more rows above it, to a float's precision.
// The manual lets such a row be taken for a total, and no other that lacks a label.
func (f *file) hasChanceSum() bool {
	for _, p := range f.partitions {
		for _, field := range f.fields {
			sum := new(big.Rat)
			for above, r := range p.records {
				n := r.cells[field.name].n
				if field.scale == 0 || n == nil || r.malformed {
					continue
				}
				off := new(big.Rat).Sub(n, sum)
				if above >= 2 && n.Sign() != 0 && off.Abs(off.Quo(off, n)).Cmp(big.NewRat(1, 1e12)) < 0 {
					return true
				}
				sum.Add(sum, n)
			}
		}
	}
	return false
}

func (f *file) yaml() mapping {
	m := mapping{"paths: " + f.name + "-*", "format: " + f.format, "encoding: " + f.encoding}
	if f.format == "variable" {
		m = append(m, map[string]mapping{"little": {"rdw: {byte_order: little, counts_itself: false}"}, "bdw": {"bdw: true"}, "none": {"rdw: none"}}[f.framing]...)
	}
	m.addIf(f.format == "csv", "decimal", quoted(f.decimal))
	m.addIf(f.format == "csv" && (f.isTree || f.hasChanceSum()), "skip", "[]")
	m.addIf(f.thousands != "", "thousands", quoted(f.thousands))
	m.addIf(f.spare > 0, "record_length", f.longest()+f.spare)
	m.addIf(f.labels > 0, "header_bytes", f.labels)
	m.addIf(f.labels > 0, "trailer_bytes", f.labels)
	host := strings.HasPrefix(f.encoding, "cp")
	m.addIf(f.format != "csv" && (f.float != "hex" || !host), "float", f.float)
	m.addIf(f.format != "csv" && !host, "byte_order", "big")
	m.addIf(f.format == "lines", "positions", "bytes")
	m.addIf(f.invalidIsEmpty, "invalid", "empty")
	if f.copybook {
		m = append(m, "copybook: "+f.name+".cpy", `when: {head: is_head, body: 'kind = "D"'}`)
		m.addIf(f.carry, "carry", "head")
		m.addIf(f.tagged, "replacing", `{":TAG:": ITEM}`)
	}
	var fields []string
	for _, field := range f.fields {
		s, entry := f.stored[field.name], mapping{"name: " + quoted(field.name)}
		if !f.copybook {
			entry.add("type", s.usage)
			entry.addIf(s.length > 0, "length", s.length)
			if f.overlays(field) {
				entry.add("start", f.start(field.over))
			}
			entry.addIf(field.scale > 0 && s.usage != "float", "decimals", field.scale)
			entry.addIf(!field.signed && field.kind != text && s.usage != "text" && s.usage != "date", "signed", false)
			entry.addIf(s.sign != "", "sign", s.sign)
		}
		entry.addIf(s.header != "", "header", s.header)
		entry.addIf(s.layout != "", "date", s.layout)
		if field.fallback != nil {
			entry.add("default", quoted(field.fallback.spelt(field.shape)))
		}
		if len(entry) > 1 {
			fields = append(fields, entry.String())
		}
	}
	m.addIf(fields != nil, "fields", list(fields))
	return append(m, f.extra...)
}

// newRecord stores some values. One number or date in spoilRate is made unreadable; 0 is none.
func (f *file) newRecord(values map[string]value, spoilRate int) *record {
	r := &record{cells: make(map[string]cell, len(f.fields))}
	var parts [][]byte
	for _, field := range f.fields {
		v, has := values[field.name]
		if !has {
			continue
		}
		if f.overlays(field) {
			c := r.cells[field.over.name]
			if !c.bad {
				c.n = new(big.Rat).SetInt(c.units(field.over.scale))
			}
			r.cells[field.name] = c
			continue
		}
		c := cell{value: v, raw: f.bytesOf(field, v)}
		if spoilRate > 0 && !field.sound && f.IntN(spoilRate) == 0 {
			if raw := f.spoilt(field); raw != nil {
				c = cell{value: emptyValue, raw: raw, bad: true}
			}
		}
		r.cells[field.name] = c
		parts = append(parts, c.raw)
	}
	switch {
	case f.format == "csv":
		r.raw = f.csvRow(parts)
	case f.copybook:
		r.raw = f.framed(f.laidOut(r))
	default:
		r.raw = f.framed(bytes.Join(parts, nil))
	}
	return r
}

// malform gives a row of a CSV a cell too many or too few, or text after a closing quote.
func (f *file) malform(r *record) {
	cells := slices.Repeat([]string{"1"}, len(f.fields)+pick(f.dice, -1, 0, 1))
	if len(cells) == len(f.fields) {
		cells[f.IntN(len(cells))] = `"5" disk`
	}
	r.raw = encode(f.encoding, strings.Join(cells, f.delimiter)+f.lineEnd)
	r.malformed = true
}

func (f *file) csvRow(cells [][]byte) []byte {
	quote, delimiter := encode(f.encoding, `"`), encode(f.encoding, f.delimiter)
	for i, c := range cells {
		if bytes.Contains(c, quote) || bytes.Contains(c, delimiter) || f.chance(5) {
			cells[i] = slices.Concat(quote, bytes.ReplaceAll(c, quote, slices.Concat(quote, quote)), quote)
		}
	}
	return append(bytes.Join(cells, delimiter), encode(f.encoding, f.lineEnd)...)
}

// padded fills data out with bytes that hold no valid number.
func (f *file) padded(data []byte, length int) []byte {
	return append(data, bytes.Repeat(encode(f.encoding, "?"), length-len(data))...)
}

func lengthWord(length int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(length)<<16) }

func (f *file) framed(data []byte) []byte {
	switch {
	case f.format == "lines":
		return append(data, encode(f.encoding, f.lineEnd)...)
	case f.format == "fixed":
		return f.padded(data, f.longest()+f.spare)
	case f.framing == "none":
		return data
	case f.framing == "little":
		return append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))<<16), data...)
	}
	return append(lengthWord(len(data)+4), data...)
}

// content is a file of these records, with at most so many to a block.
func (f *file) content(records []*record, perBlock int) (data []byte) {
	if f.format == "csv" {
		var names []string
		for _, field := range f.fields {
			names = append(names, cmp.Or(f.stored[field.name].header, field.name))
		}
		data = encode(f.encoding, strings.Join(names, f.delimiter)+f.lineEnd)
	}
	for records := range slices.Chunk(records, perBlock) {
		var block []byte
		for _, r := range records {
			block = append(block, r.raw...)
		}
		if f.format == "variable" && f.framing == "bdw" {
			data = append(data, lengthWord(len(block)+4)...)
		}
		data = append(data, block...)
	}
	return data
}

// addTo puts the file's partitions and copybook among a folder's files.
func (f *file) addTo(folder map[string]string) {
	if f.copybook {
		folder[f.name+".cpy"] = f.copybookText()
	}
	label := bytes.Repeat([]byte{0xEE}, f.labels)
	for _, p := range f.partitions {
		data := f.content(p.records, f.between(1, 20))
		folder[p.name] = compressed(f.compression, slices.Concat(label, data, label))
	}
}

func compressed(extension string, data []byte) string {
	var packed strings.Builder
	var w io.WriteCloser
	switch extension {
	case ".gz":
		w = gzip.NewWriter(&packed)
	case ".zst":
		w, _ = zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16))
	default:
		return string(data)
	}
	_, _ = w.Write(data) // a Builder cannot fail
	_ = w.Close()
	return packed.String()
}

// withPlainLineEnds evens out the line ends of a file of text, which a rejects file need not keep.
func (f *file) withPlainLineEnds(data string) string {
	if f.format != "lines" && f.format != "csv" {
		return data
	}
	return strings.NewReplacer(string(encode(f.encoding, "\r\n")), "\n", string(encode(f.encoding, "\n")), "\n", "\x15", "\n").Replace(data)
}
