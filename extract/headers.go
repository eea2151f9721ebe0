package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// headerTracker follows the headers that a carried value comes from. A record may be too damaged to tell whether
// it is a header. The carried value is then unreadable from that record up to the next sure header.
type headerTracker struct {
	*lookback
	// under track the other carried values that are needed to recognise or read these headers.
	under []*headerTracker
	// headers are the sure headers of this batch. candidates has the unreadable records too.
	headers, candidates vector.Mask
	// unreadableBefore is the state's unreadableHeader when the batch began.
	unreadableBefore logictable.Position
}

func (m *machine) bindTracker(r *lookback) {
	c := &headerTracker{lookback: r}
	for e := range r.node.Expr.Parts() {
		if e.Op == views.OpCarry && e != r.node.Expr {
			c.under = append(c.under, m.trackerOf(m.graph.Node(e)))
		}
	}
	r.checkHeaders = c.findHeaders
	m.trackers = append(m.trackers, c)
}

func (m *machine) trackerOf(n *compute.Node) *headerTracker {
	return m.trackers[slices.IndexFunc(m.trackers, func(c *headerTracker) bool { return c.node == n })]
}

// findHeaders finds the headers of a batch, once the carried value has been worked out.
// It gives the value a fault in each row whose header may be an unreadable record.
func (c *headerTracker) findHeaders(w *worker, live *vector.Mask) {
	condition := c.node.Args[0]
	c.headers = live.And(&condition.Holds)
	unreadable := vector.FirstMask(w.at.count)
	unreadable.Remove(&w.live)
	unreadable.Add(new(condition.Failing(live)))
	unreadable.Add(new(c.source.Failing(&c.headers)))
	c.headers.Remove(&unreadable)
	c.candidates = c.headers
	c.candidates.Add(&unreadable)

	c.unreadableBefore = c.state.now.unreadableHeader
	if c.state.now.unreadableHeader == 0 && !unreadable.Any() {
		return
	}
	var faulty vector.Mask
	for row := range w.at.count {
		switch {
		case unreadable.Has(row):
			c.state.now.unreadableHeader = w.at.position(row)
		case c.headers.Has(row):
			c.state.now.unreadableHeader = 0
		}
		if c.state.now.unreadableHeader != 0 && live.Has(row) {
			faulty.Set(row)
		}
	}
	c.node.Refuse(&faulty, views.Fail, "the record's header is in doubt")
}

// unreadableHeaderOf names the record that has put a faulty row's header in doubt.
func (c *headerTracker) unreadableHeaderOf(m *machine, row int) string {
	at, position := m.worker.at, c.unreadableBefore
	if latest := lastUpTo(&c.candidates, row); latest >= 0 {
		position = at.position(latest)
	}
	partition, record := position.Split()
	if partition != at.partition {
		return fmt.Sprintf("record %d of %s", record, m.set.File.Partitions[partition].Path)
	}
	return fmt.Sprint("record ", record)
}

// checkPriorHeaders makes PRIOR of a carried field unreadable if the previous record's header was unreadable.
func (r *lookback) checkPriorHeaders(w *worker, live *vector.Mask) {
	unreadable := r.source.Failing(live)
	if r.state.now.unreadableHeader == 0 && !unreadable.Any() {
		return
	}
	var faulty vector.Mask
	for row := range live.All() {
		if r.state.now.unreadableHeader != 0 {
			faulty.Set(row)
		}
		r.state.now.unreadableHeader = 0
		if unreadable.Has(row) {
			r.state.now.unreadableHeader = w.at.position(row)
		}
	}
	r.node.Refuse(&faulty, views.Fail, "PRIOR needs the header of the record before, but an earlier record that may be that header cannot be read")
}

// lastUpTo returns the last of some rows that is not after a given one, or -1.
func lastUpTo(rows *vector.Mask, row int) int {
	some := vector.FirstMask(row + 1)
	some.Keep(rows)
	return some.Last()
}

// maxHeaders bounds the memory of one tracker's headers. Only a long run of unreadable records comes near it.
const maxHeaders = 1000

// rejectHeaders keeps the header records that a reject needs before it in the rejects file. If the file were read
// again without them, the record would carry nothing, or another header's fields. Its unit is a whole partition.
type rejectHeaders struct {
	// earlier has the headers that each carried value needed when the previous batch ended.
	earlier map[*headerTracker][]header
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

// needed returns the records that a row's carried value depends on, and that the file lacks. They are
// the row's header and any unreadable records since, each with the headers that it was itself read under.
func (h *rejectHeaders) needed(c *headerTracker, at place, batch *vector.Records, row int) (all []header) {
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
	return all[max(len(all)-maxHeaders, 0):]
}

func inOrder(all []header) []header {
	slices.SortFunc(all, func(a, b header) int { return cmp.Compare(a.position, b.position) })
	return slices.CompactFunc(all, func(a, b header) bool { return a.position == b.position })
}

// watch notes whether a batch starts a file that is laid out unlike those before it in the partition.
func (h *rejectHeaders) watch(m *machine, batch *vector.Records) {
	if len(m.trackers) == 0 || batch.First != 1 || batch.Raw == nil {
		return
	}
	if preamble := batch.Preamble(); !h.seen {
		h.preamble, h.seen = preamble, true
	} else if !bytes.Equal(preamble, h.preamble) {
		h.unlike = true
	}
}

// note takes in the headers of a batch that the machine has run.
func (h *rejectHeaders) note(m *machine, batch *vector.Records) {
	if h.earlier == nil {
		h.earlier = map[*headerTracker][]header{}
	}
	// An inner header goes first, since it may need the outer headers of earlier batches.
	for _, c := range slices.Backward(m.trackers) {
		if c.candidates.Any() {
			h.earlier[c] = h.needed(c, m.worker.at, batch, batch.Count-1)
		}
	}
}

// before returns the headers to write ahead of a rejected row.
func (h *rejectHeaders) before(m *machine, batch *vector.Records, row int) (all []header) {
	for _, c := range m.trackers {
		all = append(all, h.needed(c, m.worker.at, batch, row)...)
	}
	h.last = m.worker.at.position(row)
	return inOrder(slices.DeleteFunc(all, func(one header) bool { return one.position == h.last }))
}
