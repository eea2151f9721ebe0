package extract

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/vector"
)

// headers follows the records whose fields are carried, through one unit that has
// its whole partition. A rejected record needs them before it in the rejects file:
// read again without them, it would carry nothing, or the fields of another header.
type headers struct {
	// earlier has what latest gave for each set when the batch before ended.
	earlier map[*vector.Mask][]header
	// last is the number of the latest record that was set aside.
	last int64
}

type header struct {
	record int64
	// raw is the record with its framing.
	raw []byte
}

// at returns the records that a carried value rests on in a row: its header, and any later one that may be.
func (h *headers) at(c *carrier, batch *records.Batch, row int) []header {
	return slices.Concat(h.latest(c, &c.headers, batch, row), h.latest(c, &c.candidates, batch, row))
}

// latest returns the last record, up to a row, of one of a carrier's two sets. With
// it come the headers that it was read under, which others may have replaced since.
func (h *headers) latest(c *carrier, set *vector.Mask, batch *records.Batch, row int) []header {
	last := lastUpTo(set, row)
	if last < 0 {
		return h.earlier[set]
	}
	all := []header{{batch.First + int64(last), batch.AppendRaw(nil, last)}}
	for _, outer := range c.under {
		all = append(all, h.at(outer, batch, last)...)
	}
	return inOrder(all)
}

func inOrder(all []header) []header {
	slices.SortFunc(all, func(a, b header) int { return cmp.Compare(a.record, b.record) })
	return slices.CompactFunc(all, func(a, b header) bool { return a.record == b.record })
}

// note takes in the headers of a batch that the machine has run.
func (h *headers) note(m *machine, batch *records.Batch) {
	if h.earlier == nil {
		h.earlier = map[*vector.Mask][]header{}
	}
	// Each carrier goes before those that it is under, since it may need their earlier headers.
	for _, c := range slices.Backward(m.carriers) {
		for _, set := range []*vector.Mask{&c.headers, &c.candidates} {
			h.earlier[set] = h.latest(c, set, batch, batch.Count-1)
		}
	}
}

// before returns the headers to write ahead of a rejected row: those that it needs and the file does not have yet.
func (h *headers) before(m *machine, batch *records.Batch, row int) []header {
	record := batch.First + int64(row)
	var missing []header
	for _, c := range m.carriers {
		for _, one := range h.at(c, batch, row) {
			if h.last < one.record && one.record < record {
				missing = append(missing, one)
			}
		}
	}
	h.last = record
	return inOrder(missing)
}
