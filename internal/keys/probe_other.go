//go:build !amd64

package keys

var aim, probe, markFound = aimGo, probeGo, markFoundGo
