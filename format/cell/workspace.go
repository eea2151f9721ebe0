package cell

import (
	"sync"

	"github.com/onepass/onepass/vector"
)

// workspace is the memory of one call. Sharing it keeps it warm, and keeps the
// cost of an idle output to nothing.
type workspace struct {
	strips []strip
	dense  bool
	noted  int

	low             [stripRows]int64
	starts, lengths [stripRows]uint32
	decoded         vector.Vector
	utf8, spare     []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func takeWorkspace(strips int, rows vector.Rows) (*workspace, []strip) {
	w := workspaces.Get().(*workspace)
	if more := strips - len(w.strips); more > 0 {
		w.strips = append(w.strips, make([]strip, more)...)
	}
	w.noted, w.dense = 0, rows.Dense()
	return w, w.strips[:strips]
}

// numbers returns the low halves of the listed rows, side by side.
func (w *workspace) numbers(v *vector.Vector, rows vector.Rows) []int64 {
	return pick(&w.low, v.Low, rows, w.dense)
}

// pick returns the listed rows side by side, in room unless they lie so already.
func pick[T any](room *[stripRows]T, all *[vector.Size]T, rows vector.Rows, dense bool) []T {
	if dense {
		return all[rows[0]:][:len(rows)]
	}
	for i, row := range rows {
		room[uint(i)%stripRows] = all[row%vector.Size]
	}
	return room[:len(rows)]
}
