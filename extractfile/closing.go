package extractfile

import (
	"cmp"
	"encoding/binary"
	"iter"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// SAFR fixed these.
const (
	// Header and control records state their marks as the size of their DT areas.
	headerMark  = 0xFFE1 // -31
	controlMark = 21
	noLimit     = 99_999_999_999
	countSize   = 6
	nameWidth   = 8
	dateWidth   = 20
)

// shortestRecord returns the length that a sort card for the file relies on: the control area and the longest SK.
func (m *Manifest) shortestRecord() int {
	longest := 0
	for i := range m.Views {
		longest = max(longest, int(m.Views[i].layout.fixed.areas[views.SK]))
	}
	return controlSize + longest
}

// closingRecord is a header record or, if view is nil, the control record.
type closingRecord struct {
	bytes  []byte
	view   *StoredView
	header Header
}

// closingRecords yields the header records, view by view, and then the control record. The manifest determines them all.
func (m *Manifest) closingRecords() iter.Seq[closingRecord] {
	return func(yield func(closingRecord) bool) {
		shortest := m.shortestRecord()
		for i := range m.Views {
			v := &m.Views[i]
			for _, h := range v.Headers {
				if !yield(closingRecord{v.headerRecord(h, shortest), v, h}) {
					return
				}
			}
		}
		yield(closingRecord{bytes: m.controlRecord(shortest)})
	}
}

func (v *StoredView) headerRecord(h Header, shortest int) []byte {
	var sizes recordSizes
	sizes.areas[views.SK], sizes.areas[views.DT] = v.layout.fixed.areas[views.SK], headerMark
	flags := "YNN"
	if v.LimitReached {
		flags = "NNY"
	}
	record := make([]byte, controlSize+sizes.areas[views.SK])
	record = appendCount(record, h.Rows+1)
	record = appendName(record, "", nameWidth)
	record = appendName(record, strings.ToUpper(h.Source), nameWidth)
	record = appendName(record, flags, len(flags))
	record = appendCount(record, cmp.Or(v.View.ExtractLimit, noLimit))
	return complete(record, shortest, &sizes, v.layout.tag()-1)
}

func (m *Manifest) controlRecord(shortest int) []byte {
	var sizes recordSizes
	sizes.areas[views.DT] = controlMark
	record := make([]byte, controlSize)
	record = appendCount(record, m.Records)
	record = binary.BigEndian.AppendUint16(record, uint16(m.Rank))
	record = appendName(record, m.RunDate.Format("20060102150405"), dateWidth)
	return complete(record, shortest, &sizes, 0)
}

// complete fills a closing record out to the shortest length, and writes its control area.
func complete(record []byte, shortest int, sizes *recordSizes, tag uint32) []byte {
	record = append(record, make([]byte, max(shortest-len(record), 0))...)
	putControl(record, uint32(len(record)), sizes, tag)
	return record
}

// appendCount appends the low eleven digits of a count, packed.
func appendCount(dst []byte, n int64) []byte {
	var cell [countSize]byte
	format := value.Format{Usage: value.Packed}
	format.PutInteger(cell[:], value.Int(n), value.Plus)
	return append(dst, cell[:]...)
}

// appendName appends text in EBCDIC, cut or padded to a width.
func appendName(dst []byte, text string, width int) []byte {
	encoded, _ := value.CP037.AppendEncoded(nil, []byte(text)) // the manifest has any name that the page lacks
	cell := make([]byte, width)
	value.Fill(cell, value.CP037.Blank())
	copy(cell, encoded)
	return append(dst, cell...)
}
