package extract

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/compute"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// carrier knows which records a carried value comes from. A record that cannot be read
// to tell may be a header or not, so the value is at fault from there to the next header.
type carrier struct {
	*recollection
	// under are the other carried values by which the headers are told or read.
	under []*carrier
	// headers are those of this batch, and candidates has the doubtful records too.
	headers, candidates vector.Mask
	// doubtBefore is the cell's doubt when the batch began.
	doubtBefore logictable.Position
}

func (m *machine) bindCarrier(r *recollection) {
	c := &carrier{recollection: r}
	for e := range r.node.Expr.Parts() {
		if e.Op == views.OpCarry && e != r.node.Expr {
			c.under = append(c.under, m.carrierOf(m.graph.Node(e)))
		}
	}
	r.noteDoubts = c.findHeaders
	m.carriers = append(m.carriers, c)
}

func (m *machine) carrierOf(n *compute.Node) *carrier {
	return m.carriers[slices.IndexFunc(m.carriers, func(c *carrier) bool { return c.node == n })]
}

// findHeaders follows a batch for which the value has been worked out, and notes its faults.
func (c *carrier) findHeaders(w *worker, live *vector.Mask) {
	condition := c.node.Args[0]
	c.headers = live.And(&condition.Holds)
	doubtful := vector.FirstMask(w.at.count)
	doubtful.Remove(&w.live)
	doubtful.Add(new(condition.Failing(live)))
	doubtful.Add(new(c.source.Failing(&c.headers)))
	c.headers.Remove(&doubtful)
	c.candidates = c.headers
	c.candidates.Add(&doubtful)

	c.doubtBefore = c.cell.now.doubt
	if c.cell.now.doubt == 0 && !doubtful.Any() {
		return
	}
	var faulty vector.Mask
	for row := range w.at.count {
		switch {
		case doubtful.Has(row):
			c.cell.now.doubt = w.at.position(row)
		case c.headers.Has(row):
			c.cell.now.doubt = 0
		}
		if c.cell.now.doubt != 0 && live.Has(row) {
			faulty.Set(row)
		}
	}
	c.node.Refuse(&faulty, views.Fail, "the record's header is in doubt")
}

// doubtAt names the record that has put a faulty row's header in doubt.
func (c *carrier) doubtAt(m *machine, row int) string {
	at, position := m.worker.at, c.doubtBefore
	if latest := lastUpTo(&c.candidates, row); latest >= 0 {
		position = at.position(latest)
	}
	partition, record := position.Split()
	if partition != at.partition {
		return fmt.Sprintf("record %d of %s", record, m.set.File.Partitions[partition].Path)
	}
	return fmt.Sprint("record ", record)
}

// passDoubt gives a prior value a fault where it is a carried one that had a fault in the record before.
func (r *recollection) passDoubt(w *worker, live *vector.Mask) {
	doubted := r.source.Failing(live)
	if r.cell.now.doubt == 0 && !doubted.Any() {
		return
	}
	var faulty vector.Mask
	for row := range live.All() {
		if r.cell.now.doubt != 0 {
			faulty.Set(row)
		}
		r.cell.now.doubt = 0
		if doubted.Has(row) {
			r.cell.now.doubt = w.at.position(row)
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
