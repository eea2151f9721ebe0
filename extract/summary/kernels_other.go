//go:build !amd64 || purego

package summary

var spell, lookUp = spellGo, lookUpGo
