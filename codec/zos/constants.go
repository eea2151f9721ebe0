package zos

import (
	"bytes"
	"fmt"

	"github.com/onepass/onepass/value"
)

// NumberConstant returns the bytes that a numeric constant gives a column.
// Unlike an item, one that is too large keeps its low digits.
func (r Rules) NumberConstant(n value.Int128, scale int, to value.Format, output Output) ([]byte, Fault) {
	to = output.target(to)
	cell := make([]byte, to.Length)
	switch {
	case to.Date != "" && !n.IsZero():
		return cell, r.putDay(cell, n, scale, to)
	case to.Usage == value.Text:
		text := value.AppendDecimal(nil, n, scale)
		Charset.EncodeASCII(text)
		value.Left.Place(cell, text, Blank)
		if len(text) > len(cell) {
			return cell, HighDigitsLost
		}
		return cell, ""
	}
	g := NewGeneral(to)
	g.keepLow = true
	return cell, g.Put(cell, n, scale)
}

// putDay reads a constant as CCYYMMDD, for a dated column.
func (r Rules) putDay(cell []byte, n value.Int128, scale int, to value.Format) Fault {
	layout := value.Day.Layout()
	digits := make([]byte, layout.Width())
	n, _ = value.Rescale(n, scale, 0, value.Cut)
	(&value.Format{Usage: value.Zoned, Charset: Charset}).PutInteger(digits, n, value.Unsigned)
	convert, _ := r.assignDate(value.Format{Length: len(digits), Date: layout}, to)
	return convert(cell, digits)
}

// ParseEdited reads a string constant, in EBCDIC, that stands for a number.
func ParseEdited(text []byte) (n value.Int128, scale int, err error) {
	x := readEdited(value.Trim(text, Blank))
	if x.damage != 0 {
		return n, 0, fmt.Errorf("%q is not a number", bytes.TrimSpace(Charset.AppendUTF8(nil, text)))
	}
	return x.n, x.scale, nil
}
