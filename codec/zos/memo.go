package zos

import (
	"encoding/binary"
	"math"

	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// The routines here spare another the values that it has met before. They remember only
// what gave no fault, so a bad value is reported for every record that has it.

// unknownRows gathers the rows that must be worked out, and those of them that are at fault.
type unknownRows struct {
	room   [vector.Size]uint16
	faulty vector.Mask
	report func(row int, reason string)
}

func (u *unknownRows) fault(row int, reason string) {
	u.faulty.Set(row)
	u.report(row, reason)
}

// oncePerEntry reads each number of a reference file once, if the file has few enough for the cache.
func oncePerEntry(read Func) Func {
	const (
		mostEntries = 1 << 16
		// unread is the least int64, which is therefore read afresh each time.
		unread = math.MinInt64
	)
	var origin *vector.Dictionary
	var numbers []int64
	var unknown unknownRows
	noteFault := unknown.fault
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		src := args[0]
		if origin == nil && src.Origin != nil && src.Origin.Len() <= mostEntries {
			origin, numbers = src.Origin, make([]int64, src.Origin.Len())
			for i := range numbers {
				numbers[i] = unread
			}
		}
		if origin == nil || src.Origin != origin || src.Empty.Any() || dst.Form != vector.Narrow {
			read(dst, args, rows, fault)
			return
		}
		rest, low, codes, known := unknown.room[:0], dst.Low, src.Code, numbers
		for _, row := range rows {
			n := known[codes[row%vector.Size]]
			low[row%vector.Size] = n
			if n == unread {
				rest = append(rest, row)
			}
		}
		if len(rest) == 0 {
			return
		}
		unknown.faulty, unknown.report = vector.Mask{}, fault
		read(dst, args, rest, noteFault)
		for _, row := range rest {
			if n, narrow := dst.Int(int(row)).Int64(); narrow && !unknown.faulty.Has(int(row)) {
				known[codes[row]] = n
			}
		}
	}
}

const (
	wordLength  = 8
	keyMemoBits = 10
	// keyMemoRest is how many batches go without the memo after one in which it hardly helped.
	keyMemoRest = 64
)

// keyMemo converts each value of a short sort key about once, since keys repeat.
type keyMemo struct {
	convert  Func
	from, to int
	entries  [1 << keyMemoBits]keyEntry
	unknown  unknownRows
	// converted takes the cells of the unknown rows.
	converted *vector.Vector
	// warm says that the memo has had a batch to learn from, and resting counts the batches that go without it.
	warm    bool
	resting int
}

type keyEntry struct {
	stored uint64
	cell   [2 * wordLength]byte
}

// oncePerKey returns convert, with a memo if the lengths allow one.
func oncePerKey(convert Func, from, to int) Func {
	if from > wordLength || to > len(keyEntry{}.cell) {
		return convert
	}
	m := &keyMemo{convert: convert, from: from, to: to, converted: vector.New(vector.Column{Type: Bytes(to)})}
	m.entries[0].stored = 1 // 0 belongs in entry 0, so it matches no other, and 1 does not
	return m.run
}

func (m *keyMemo) entry(stored uint64) *keyEntry {
	return &m.entries[stored*0x9E3779B97F4A7C15>>(64-keyMemoBits)]
}

func (m *keyMemo) run(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
	if m.resting > 0 {
		m.resting--
		m.convert(dst, args, rows, fault)
		return
	}
	rest := m.recall(allot(dst, rows, m.to), args[0], rows)
	if m.warm && len(rest) > len(rows)/4 {
		m.resting = keyMemoRest
	}
	m.warm = m.resting == 0
	if len(rest) == 0 {
		return
	}
	m.converted.Reset()
	m.unknown.faulty, m.unknown.report = vector.Mask{}, fault
	m.convert(m.converted, args, rest, m.unknown.fault)
	for _, row := range rest {
		cell := m.converted.Bytes(int(row))
		copy(dst.Bytes(int(row)), cell)
		if !m.unknown.faulty.Has(int(row)) {
			stored := binary.LittleEndian.Uint64(args[0].Data[args[0].Start[row]:]) & raw.FirstBytes(m.from)
			e := m.entry(stored)
			e.stored = stored
			copy(e.cell[:], cell)
		}
	}
}

// recall fills the cells that it knows, and lists the other rows.
//
//go:noinline
func (m *keyMemo) recall(cells []byte, src *vector.Vector, rows vector.Rows) vector.Rows {
	data, to, starts, mask := raw.Of(src.Data), raw.Of(cells), src.Start, raw.FirstBytes(m.from)
	at, length, n := uint32(0), uint32(m.to), uint(0)
	for _, row := range rows {
		stored := data.Little(starts[row%vector.Size]) & mask
		e := m.entry(stored)
		*to.Pair(at) = e.cell
		if e.stored != stored {
			m.unknown.room[n%vector.Size] = row
			n++
		}
		at += length
	}
	return m.unknown.room[:n]
}

// oncePerDate converts each different date about once. Its converter is for one thread.
func oncePerDate(convert Converter) Converter {
	type conversion struct {
		cell  [longestLayout]byte
		sound bool
	}
	var memo decode.Memo[conversion]
	return func(cell, stored []byte) Fault {
		c, found := memo.Find(stored)
		if found && c.sound {
			copy(cell, c.cell[:])
			return ""
		}
		fault := convert(cell, stored)
		c.sound = copy(c.cell[:], cell) == len(cell) && fault == ""
		return fault
	}
}
