package extract

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/vector"
)

// mostHeaders bounds the memory of one carrier's headers. Only a long run of doubtful records comes near it.
const mostHeaders = 1000

// headers follows the records whose fields are carried, through one unit that has
// its whole partition. A rejected record needs them before it in the rejects file:
// read again without them, it would carry nothing, or the fields of another header.
type headers struct {
	// earlier has what each carrier needed when the batch before ended.
	earlier map[*carrier][]header
	// last is the number of the latest record that was set aside. The file has all that that one needed.
	last int64
}

type header struct {
	record int64
	// raw is the record with its framing.
	raw []byte
}

// needed returns the records that a carried value rests on in a row, and that the file lacks:
// its header and the doubtful ones since, each with the headers that it was read under.
func (h *headers) needed(c *carrier, batch *vector.Records, row int) (all []header) {
	first := lastUpTo(&c.headers, row)
	if first < 0 {
		all = slices.Clone(h.earlier[c])
	}
	for i := range c.candidates.All() {
		record := batch.First + int64(i)
		if i < first || i > row || record <= h.last {
			continue
		}
		all = append(all, header{record, batch.AppendRaw(nil, i)})
		for _, outer := range c.under {
			all = append(all, h.needed(outer, batch, i)...)
		}
	}
	all = inOrder(slices.DeleteFunc(all, func(one header) bool { return one.record <= h.last }))
	return all[max(len(all)-mostHeaders, 0):]
}

func inOrder(all []header) []header {
	slices.SortFunc(all, func(a, b header) int { return cmp.Compare(a.record, b.record) })
	return slices.CompactFunc(all, func(a, b header) bool { return a.record == b.record })
}

// note takes in the headers of a batch that the machine has run.
func (h *headers) note(m *machine, batch *vector.Records) {
	if h.earlier == nil {
		h.earlier = map[*carrier][]header{}
	}
	// Each carrier goes before those that it is under, since it may need their earlier headers.
	for _, c := range slices.Backward(m.carriers) {
		if c.candidates.Any() {
			h.earlier[c] = h.needed(c, batch, batch.Count-1)
		}
	}
}

// before returns the headers to write ahead of a rejected row.
func (h *headers) before(m *machine, batch *vector.Records, row int) (all []header) {
	for _, c := range m.carriers {
		all = append(all, h.needed(c, batch, row)...)
	}
	h.last = batch.First + int64(row)
	return inOrder(slices.DeleteFunc(all, func(one header) bool { return one.record == h.last }))
}
