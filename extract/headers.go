package extract

import (
	"cmp"
	"slices"

	"github.com/onepass/onepass/internal/compute"
	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/vector"
	"github.com/onepass/onepass/views"
)

// headers follows the records whose fields are carried, through one unit that has
// its whole partition. A rejected record needs them before it in the rejects file:
// read again without them, it would carry nothing, or the fields of another header.
type headers struct {
	// inForce has the latest record to meet each condition of carrying.
	inForce map[*compute.Node]header
	// last is the number of the latest record that was set aside.
	last int64
}

type header struct {
	record int64
	// raw is the record with its framing.
	raw []byte
}

// note takes in the headers among the first rows of a batch that the machine has run.
func (h *headers) note(m *machine, batch *records.Batch, rows int) {
	for _, r := range m.recollections {
		if r.node.Expr.Op != views.OpCarry {
			continue
		}
		condition, met := r.node.Args[0], vector.FirstMask(rows)
		met.Keep(&m.worker.live)
		met.Keep(&condition.Holds)
		row := met.Last()
		if row < 0 {
			continue
		}
		if h.inForce == nil {
			h.inForce = map[*compute.Node]header{}
		}
		h.inForce[condition] = header{batch.First + int64(row), batch.AppendRaw(nil, row)}
	}
}

// before returns the headers to write ahead of a rejected record, in their order:
// those in force that the file does not have yet.
func (h *headers) before(record int64) []header {
	var missing []header
	for _, one := range h.inForce {
		if h.last < one.record && one.record < record {
			missing = append(missing, one)
		}
	}
	h.last = record
	slices.SortFunc(missing, func(a, b header) int { return cmp.Compare(a.record, b.record) })
	return slices.CompactFunc(missing, func(a, b header) bool { return a.record == b.record })
}
