//go:build !amd64

package reference

var fetchNumbers, fetchCodes, countVersions = fetchNumbersGo, fetchCodesGo, countVersionsGo
