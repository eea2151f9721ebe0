package aggregate

import "github.com/onepass/onepass/vector"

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

// totalGo adds up rows, and reports whether no step overflowed.
func totalGo(values numbers, rows vector.Rows) (sum int64, ok bool) {
	var overflow int64
	for _, row := range rows {
		n := values[row%vector.Size]
		sum, overflow = sum+n, overflow|(sum^(sum+n))&(n^(sum+n))
	}
	return sum, overflow >= 0
}
