package extract

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
)

// mostHeaders bounds the memory of one carrier's headers. Only a long run of doubtful records comes near it.
const mostHeaders = 1000

// headers follows the records whose fields are carried, through the units that have
// one whole partition. A rejected record needs them before it in the rejects file:
// read again without them, it would carry nothing, or the fields of another header.
type headers struct {
	// earlier has what each carrier needed when the batch before ended.
	earlier map[*carrier][]header
	// last is the latest record that was set aside. The file has all that that one needed.
	last logictable.Position
	// preamble is that of the partition's first file with records, once seen is set.
	// If a later file has another, unlike is set: the records of both cannot go in one file.
	preamble     []byte
	seen, unlike bool
}

type header struct {
	position logictable.Position
	// raw is the record with its framing.
	raw []byte
}

// needed returns the records that a carried value rests on in a row, and that the file lacks:
// its header and the doubtful ones since, each with the headers that it was read under.
func (h *headers) needed(c *carrier, at place, batch *vector.Records, row int) (all []header) {
	first := lastUpTo(&c.headers, row)
	if first < 0 {
		all = slices.Clone(h.earlier[c])
	}
	for i := range c.candidates.All() {
		record := at.position(i)
		if i < first || i > row || record <= h.last {
			continue
		}
		all = append(all, header{record, batch.AppendRaw(nil, i)})
		for _, outer := range c.under {
			all = append(all, h.needed(outer, at, batch, i)...)
		}
	}
	all = inOrder(slices.DeleteFunc(all, func(one header) bool { return one.position <= h.last }))
	return all[max(len(all)-mostHeaders, 0):]
}

func inOrder(all []header) []header {
	slices.SortFunc(all, func(a, b header) int { return cmp.Compare(a.position, b.position) })
	return slices.CompactFunc(all, func(a, b header) bool { return a.position == b.position })
}

// watch notes whether a batch starts a file that is laid out unlike those before it in the partition.
func (h *headers) watch(m *machine, batch *vector.Records) {
	if len(m.carriers) == 0 || batch.First != 1 || batch.Raw == nil {
		return
	}
	if preamble := batch.Preamble(); !h.seen {
		h.preamble, h.seen = preamble, true
	} else if !bytes.Equal(preamble, h.preamble) {
		h.unlike = true
	}
}

// note takes in the headers of a batch that the machine has run.
func (h *headers) note(m *machine, batch *vector.Records) {
	if h.earlier == nil {
		h.earlier = map[*carrier][]header{}
	}
	// Each carrier goes before those that it is under, since it may need their earlier headers.
	for _, c := range slices.Backward(m.carriers) {
		if c.candidates.Any() {
			h.earlier[c] = h.needed(c, m.worker.at, batch, batch.Count-1)
		}
	}
}

// before returns the headers to write ahead of a rejected row.
func (h *headers) before(m *machine, batch *vector.Records, row int) (all []header) {
	for _, c := range m.carriers {
		all = append(all, h.needed(c, m.worker.at, batch, row)...)
	}
	h.last = m.worker.at.position(row)
	return inOrder(slices.DeleteFunc(all, func(one header) bool { return one.position == h.last }))
}
