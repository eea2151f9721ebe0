package keys

import (
	"bytes"

	"github.com/onepass/onepass/value"
)

// Compare orders two values of a type that is Spanned.
func Compare(t *value.Type, a, b []byte) int {
	switch t.Kind {
	case value.KindBytes:
		return bytes.Compare(a, b)
	case value.KindReal:
		// A decoder wrote these texts, so they parse.
		x, _ := value.ParseNumber(a)
		y, _ := value.ParseNumber(b)
		order, _ := x.Cmp(y)
		return order
	}
	return t.Collation.Compare(a, t.Charset, b, t.Charset)
}
