//go:build !amd64 || purego

package reference

var fetchNumbers, fetchCodes, countVersions = fetchGo[int64], fetchGo[int32], countVersionsGo
