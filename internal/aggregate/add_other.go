//go:build !amd64

package aggregate

var add = addGo

var total = totalGo
