package keys

import (
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/vector"
)

// runsPayFrom is how many keys a table must have before a search costs more than comparing a key with the one before.
const runsPayFrom = 1 << 11

// onceForEachRun does an operation on a table. If the table is large, and equal keys follow each other
// as the lines of a journal do, only the first row of each run of equal keys goes to the table.
func onceForEachRun(do operation, t *table, w *words, rows vector.Rows, ids *IDs) {
	const sampled = 32
	if t.count < runsPayFrom || t.direct != nil || w.anyLong || len(rows) < sampled || len(w.runHeads(rows[:sampled])) > sampled/2 {
		do(t, w, rows, ids)
		return
	}
	do(t, w, w.runHeads(rows), ids)
	for i, row := range rows {
		ids[row%vector.Size] = ids[w.heads[w.runs[i%vector.Size]%vector.Size]%vector.Size]
	}
}

// runHeads lists the rows whose key differs from that of the row before, and notes which run each row is in.
func (w *words) runHeads(rows vector.Rows) vector.Rows {
	lows, highs, n := w.low, w.high, uint(0)
	low, high := int64(0), uint32(vacant)
	for i, row := range rows {
		row %= vector.Size
		w.heads[n%vector.Size] = row
		n += raw.One[uint](lows[row]^low|int64(highs[row]^high) != 0)
		w.runs[i%vector.Size], low, high = uint16(n-1), lows[row], highs[row]
	}
	return w.heads[:n]
}
