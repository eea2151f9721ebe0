package value

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Show spells a value of the type for listings and messages: n if it is a
// number or a date, and otherwise text, in hex unless all of it can be read.
func (t Type) Show(n Int128, text []byte) string {
	switch t.Kind {
	case KindDate:
		return string(AppendDate(nil, int64(n.Low), t.Grain))
	case KindReal:
		return string(text)
	case KindText, KindBytes:
		shown := string(t.Charset.AppendUTF8(nil, Trim(text, t.Charset.Blank())))
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) {
			return fmt.Sprintf("X'%X'", text)
		}
		return strconv.Quote(shown)
	}
	return string(AppendDecimal(nil, n, t.Scale))
}
