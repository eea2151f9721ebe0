//go:build !amd64 || purego

package decode

import "github.com/onepass/onepass/internal/raw"

func (k *integer) vectorStages(bool) []stage { return nil }
func (k *numeral) vectorStages() []stage     { return nil }
func (t *template) vectorStages() []stage    { return nil }

func lowValuesIn(data raw.Bytes, starts []uint32) uint32 { return lowValuesInGo(data, starts) }
