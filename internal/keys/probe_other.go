//go:build !amd64

package keys

var aim, probe, seek, markFound = aimGo, probeGo, seekGo, markFoundGo
