package output

import (
	"bytes"
	"fmt"

	"github.com/onepass/onepass/value"
)

// AppendEncoded appends UTF-8 text in a charset, or names the character that the charset lacks.
func AppendEncoded(dst, text []byte, charset value.Charset) ([]byte, error) {
	dst, ok := charset.AppendEncoded(dst, text)
	if ok {
		return dst, nil
	}
	var lacking rune
	bytes.IndexFunc(text, func(r rune) bool {
		lacking = r
		_, ok := charset.AppendEncoded(nil, []byte(string(r)))
		return !ok
	})
	return nil, fmt.Errorf("%s has no character %q (%U); choose an encoding that has, such as utf-8", charset.Name(), lacking, lacking)
}
