package aggregate

import "github.com/onepass/onepass/internal/vector"

// addGo adds rows[i] of up to four vectors to the neighbouring cells that start at
// cells[groups[i]*stride]. It reports whether it never wrote a negative one.
func addGo(cells []int64, stride int, rows vector.Rows, groups []int32, values []numbers) (ok bool) {
	var written int64
	for k, low := range values {
		for i, g := range groups[:len(rows)] {
			cell := &cells[int(g)*stride+k]
			*cell += low[rows[i]%vector.Size]
			written |= *cell
		}
	}
	return written >= 0
}
