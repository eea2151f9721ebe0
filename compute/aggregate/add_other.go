//go:build !amd64 || purego

package aggregate

var add = addGo

var total = totalGo
