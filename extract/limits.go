package extract

import (
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
)

// limited reports whether a row is a write that counts towards an extract limit. A write of a token does not.
func limited(row *logictable.Row) bool {
	w := row.Write
	return w != nil && w.Counted && row.View != nil && row.View.ExtractLimit > 0 && (w.Pipe == nil || !w.Pipe.File.Token)
}

// limits counts the writes of views that have an extract limit. Only one thread runs such a view.
type limits struct {
	// written counts each write row's records in the current partition.
	written map[*logictable.Row]int64
	// reached has the views that have stopped: at their limit, or because an exit disabled them.
	reached map[*views.View]bool
}

func newLimits() limits {
	return limits{written: map[*logictable.Row]int64{}, reached: map[*views.View]bool{}}
}

// count notes a row's writes. The view stops for good once any one of its rows reaches the limit.
func (l limits) count(row *logictable.Row, records int64) {
	l.written[row] += records
	if l.written[row] >= row.View.ExtractLimit {
		l.reached[row.View] = true
	}
}

// room cuts a batch down so that none of the rows can pass its limit within it.
func (l limits) room(rows []*logictable.Row, size int) int {
	for _, row := range rows {
		if !l.reached[row.View] {
			size = int(min(int64(size), row.View.ExtractLimit-l.written[row]))
		}
	}
	return size
}
