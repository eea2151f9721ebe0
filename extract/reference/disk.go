package reference

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/keys"
)

// disk holds a table's records in a temporary file, in pages that each cover a range of hashes. A record is:
//
//	4 bytes   the hash of its key
//	4 bytes   the length of its values
//	8 bytes   its position
//	values    each a tag, and then any text: see appendRecord
type disk struct {
	file store.Temp
	// spec describes the small tables that a Fetcher builds, and schema their batches. position is the index of the
	// position column in schema.
	spec     Spec
	schema   vector.Schema
	position int
	// pageRows is the least number of records in a page, unless it is the last of a unit.
	pageRows int
	axis     *diskAxis
	// batchSize is how many keys can be fetched at once.
	batchSize int

	// The rest is written while the table loads.
	mutex sync.Mutex
	pages []page
	size  int64
	// largest is the most bytes that one search fetches.
	largest    int
	duplicates int64
	conflict   *DuplicateError
}

type record struct {
	hash     uint32
	position int64
	values   []byte
}

const recordHeader = 16

// The tag of a value is a varint: one of these, or else firstLength more than the length of the text that follows.
const (
	emptyTag = iota
	// A varint follows narrowTag, and sixteen bytes wideTag.
	narrowTag
	wideTag
	firstLength
)

func (d *disk) appendRecord(dst []byte, hash uint32, columns []*vector.Vector, row int) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(hash))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(columns[d.position].Low[row]))
	for i, c := range d.schema {
		switch v := columns[i]; {
		case i == d.position:
		case v.Empty.Has(row):
			dst = append(dst, emptyTag)
		case c.Spanned():
			text := v.Bytes(row)
			if c.Kind == value.KindText {
				text = value.Trim(text, c.Charset.Blank())
			}
			dst = append(binary.AppendUvarint(dst, uint64(firstLength+len(text))), text...)
		default:
			n := v.Int(row)
			if small, ok := n.Int64(); ok {
				dst = binary.AppendVarint(append(dst, narrowTag), small)
			} else {
				dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(append(dst, wideTag), n.Low), uint64(n.High))
			}
		}
	}
	binary.LittleEndian.PutUint32(dst[start+4:], uint32(len(dst)-start-recordHeader))
	return dst
}

func cutRecord(data []byte) (r record, rest []byte) {
	end := recordHeader + binary.LittleEndian.Uint32(data[4:])
	return record{binary.LittleEndian.Uint32(data), int64(binary.LittleEndian.Uint64(data[8:])), data[recordHeader:end]}, data[end:]
}

// storedValue is one value of a record. Its tag says which of the other fields it has.
type storedValue struct {
	tag    uint64
	number value.Int128
	text   []byte
}

func cutValue(data []byte) (v storedValue, rest []byte) {
	var size int
	v.tag, size = binary.Uvarint(data)
	switch data = data[size:]; v.tag {
	case emptyTag:
		return v, data
	case narrowTag:
		n, size := binary.Varint(data)
		v.number = value.Int(n)
		return v, data[size:]
	case wideTag:
		v.number = value.Int128{Low: binary.LittleEndian.Uint64(data), High: int64(binary.LittleEndian.Uint64(data[8:]))}
		return v, data[16:]
	}
	v.text = data[:v.tag-firstLength]
	return v, data[len(v.text):]
}

// read puts a record in a row of some vectors.
func (d *disk) read(r record, columns []*vector.Vector, row int) {
	data := r.values
	for i, v := range columns {
		if i == d.position {
			v.Low[row] = r.position
			continue
		}
		var stored storedValue
		switch stored, data = cutValue(data); stored.tag {
		case emptyTag:
			v.SetEmpty(row)
		case narrowTag, wideTag:
			v.SetInt(row, stored.number)
		default:
			v.SetBytes(row, stored.text)
		}
	}
}

// OnDisk reports whether the table has outgrown its memory. It is then searched through a Fetcher, and has no Prober or Column.
func (t *Table) OnDisk() bool { return t.disk != nil }

// BatchSize returns the most rows that a search may have.
func (t *Table) BatchSize() int {
	if t.disk == nil {
		return vector.Size
	}
	return t.disk.batchSize
}

// Spilled returns the bytes that the table has on disk.
func (t *Table) Spilled() int64 {
	if t.disk == nil {
		return 0
	}
	return t.disk.size
}

// Close removes the table's temporary file, if it has one.
func (t *Table) Close() error {
	if t.disk == nil {
		return nil
	}
	return t.disk.file.Close()
}

// Fetcher reads a table that is on disk, for one thread.
type Fetcher struct {
	disk    *disk
	coder   *keys.Coder
	columns []*vector.Vector
	hashes  [vector.Size]int64
	// sought holds the index of a page above a hash.
	sought []uint64
	page   []byte
	// found holds the bytes of the records fetched.
	found   []byte
	records []record
}

// NewFetcher returns a fetcher.
func (t *Table) NewFetcher() *Fetcher { return t.disk.newFetcher() }

func (d *disk) newFetcher() *Fetcher {
	return &Fetcher{disk: d, coder: keys.NewCoder(d.spec.Keys), columns: d.schema.Vectors()}
}

// Fetch returns an in-memory table of the records that the rows may find. Searching it as Prober.Find does, with the
// same arguments, finds the same records as searching the whole table would. It has Positions.
func (f *Fetcher) Fetch(key []*vector.Vector, asOf, within *vector.Vector, rows vector.Rows) (*Table, error) {
	f.coder.Hash(key, rows, &f.hashes)
	f.sought, f.found, f.records = f.sought[:0], f.found[:0], f.records[:0]
	pages, held := f.disk.pages, -1
	for _, row := range rows {
		search := page{hash: uint32(f.hashes[row])}
		if axis := f.disk.axis; axis != nil {
			search.point = axis.point(asOf, within, int(row))
		}
		at, isFirst := slices.BinarySearchFunc(pages, search, comparePages)
		if !isFirst {
			at--
		}
		if at >= 0 {
			f.sought = append(f.sought, uint64(at)<<32|uint64(search.hash))
		}
	}
	slices.Sort(f.sought)
	var rest []byte
	for _, sought := range slices.Compact(f.sought) {
		at, hash := int(sought>>32), uint32(sought)
		if at != held {
			f.page = slices.Grow(f.page[:0], int(pages[at].size))[:pages[at].size]
			if n, err := f.disk.file.ReadAt(f.page, pages[at].offset); n < len(f.page) {
				return nil, fmt.Errorf("reading its temporary file: %w", err)
			}
			held, rest = at, f.page
		}
		for len(rest) > 0 {
			r, after := cutRecord(rest)
			if r.hash > hash {
				break
			}
			if r.hash == hash {
				f.found = append(f.found, rest[:len(rest)-len(after)]...)
			}
			rest = after
		}
	}
	for rest = f.found; len(rest) > 0; {
		var r record
		r, rest = cutRecord(rest)
		f.records = append(f.records, r)
	}
	return f.tableOf(f.records)
}

// tableOf makes a table of some records, in the order of their file, and without repeats.
func (f *Fetcher) tableOf(records []record) (*Table, error) {
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.position, b.position) })
	records = slices.CompactFunc(records, func(a, b record) bool { return a.position == b.position })
	b := NewBuilder(f.disk.spec)
	b.transient = true
	w := b.Writer()
	for some := range slices.Chunk(records, vector.Size) {
		for _, v := range f.columns {
			v.Reset()
		}
		for row, r := range some {
			f.disk.read(r, f.columns, row)
		}
		if err := w.Write(&vector.Batch{Rows: vector.FirstRows(len(some)), Columns: f.columns}); err != nil {
			return nil, err
		}
	}
	return b.finishInMemory(1)
}
