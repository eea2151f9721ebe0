package aggregate

import "github.com/onepass/onepass/internal/vector"

// add is addGo in one loop, with only what every amd64 processor has. There must be a row.
//
//go:noescape
func add(cells []int64, stride int, rows vector.Rows, groups []int32, values []numbers) (ok bool)
