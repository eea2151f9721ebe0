//go:build !amd64 || purego

package keys

var aim, probe, markFound = aimGo, probeGo, markFoundGo
