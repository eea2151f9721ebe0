package workfile

import (
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
)

// The sizes that header and control records state, which SAFR fixed.
const (
	headerMark  = 0xFFE1 // -31
	controlMark = 21
	noLimit     = 99_999_999_999
)

// shortestRecord returns the length that a sort card for the file relies on: the control area and the longest SK.
func (m *Manifest) shortestRecord() int {
	longest := 0
	for i := range m.Views {
		longest = max(longest, m.Views[i].layout.fixed[views.SK])
	}
	return controlSize + longest
}

// closingRecords calls each with the header records, view by view, and then
// with the control record, for which view is nil. The manifest determines them all.
func (m *Manifest) closingRecords(each func(record []byte, view *StoredView, header Header) error) error {
	var record []byte
	shortest := m.shortestRecord()
	finish := func(keys, mark, tag uint32) []byte {
		record = append(record, make([]byte, max(shortest-len(record), 0))...)
		putControl(record, uint32(len(record)), keys, 0, mark, 0, tag)
		return record
	}
	for i := range m.Views {
		v := &m.Views[i]
		keys, limit, flags := v.layout.fixed[views.SK], v.View.ExtractLimit, "YNN"
		if limit == 0 {
			limit = noLimit
		}
		if v.LimitReached {
			flags = "NNY"
		}
		for _, h := range v.Headers {
			record = append(record[:0], make([]byte, controlSize+keys)...)
			record = appendName(appendName(appendCount(record, h.Rows+1), "", 8), strings.ToUpper(h.Source), 8)
			record = appendCount(appendName(record, flags, len(flags)), limit)
			if err := each(finish(uint32(keys), headerMark, v.layout.tag()-1), v, h); err != nil {
				return err
			}
		}
	}
	record = appendCount(append(record[:0], make([]byte, controlSize)...), m.Records)
	record = appendName(append(record, byte(m.Rank>>8), byte(m.Rank)), m.RunDate.Format("20060102150405"), 20)
	return each(finish(0, controlMark, 0), nil, Header{})
}

// appendCount appends the low eleven digits of a count, packed.
func appendCount(dst []byte, n int64) []byte {
	var cell [6]byte
	(&value.Format{Usage: value.Packed}).PutInteger(cell[:], value.Int(n), plus)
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
