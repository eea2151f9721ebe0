package zos

import (
	"strings"

	"github.com/onepass/onepass/value"
)

// Output is where a column goes, which decides whether its mask applies.
type Output uint8

// The outputs.
const (
	File      Output = iota // a view's FILE output
	Delimited               // DELIM
	Report                  // HCOPY
	Key                     // a sort key: no mask, and text is left-justified
)

// Mask returns the mask that the general path uses for a column, if it uses one.
func (o Output) Mask(column value.Format) value.Mask { return o.target(column).Mask }

// target returns a column's format with the mask that the general path would use, if any.
func (o Output) target(to value.Format) value.Format {
	code := to.Mask
	to.Mask, to.Charset, to.Digits = "", Charset, 0
	// A plain mask has no commas or parentheses, so its text can be read back as an edited number.
	plain := code.Valid() && !code.Grouped() && !strings.HasPrefix(string(code), "P")
	switch {
	case o == Key:
		to.Justify = value.Left
	case !code.Valid() || to.Date != "" || to.Usage == value.Text:
	case o == Report, o == File && to.Usage == value.Masked:
		to.Mask = code
	case o == Delimited || to.Usage == value.Edited:
		to.Mask = code
		if !plain {
			to.Mask = value.EditedMask(to.Decimals, to.Signed)
		}
	}
	return to
}
