//go:build !amd64 || purego

package decode

func (k *integer) vectorStages(bool) []stage { return nil }
func (k *numeral) vectorStages() []stage     { return nil }
func (t *template) vectorStages() []stage    { return nil }
