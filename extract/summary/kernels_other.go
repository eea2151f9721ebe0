//go:build !amd64

package summary

var spell, lookUp = spellGo, lookUpGo
