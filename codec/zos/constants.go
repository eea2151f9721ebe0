package zos

import (
	"bytes"
	"fmt"
	"strconv"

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

// DateConstant returns the day of DATE(digits, layout), which need not be a real one. The digits are
// as many as the layout's. The parts that the layout lacks are filled in as z/OS does, which infers no century.
func DateConstant(digits string, layout value.DateLayout) (year, month, day int) {
	parts := map[value.DatePart]int{value.PartYear: 1, value.PartMonth: 1, value.PartDay: 1}
	for part, spelling := range layout.All() {
		parts[part], _ = strconv.Atoi(digits[:len(spelling)])
		digits = digits[len(spelling):]
	}
	year, month, day = 100*parts[value.PartCentury]+parts[value.PartYear], parts[value.PartMonth], parts[value.PartDay]
	if dayOfYear, given := parts[value.PartDayOfYear]; given {
		month, day = value.MonthAndDay(year, dayOfYear)
	}
	return year, month % 100, day % 100
}

// ParseEdited reads a string constant, in EBCDIC, that stands for a number.
func ParseEdited(text []byte) (n value.Int128, scale int, err error) {
	x := readEdited(value.Trim(text, Blank))
	if x.faults != 0 {
		return n, 0, fmt.Errorf("%q is not a number", bytes.TrimSpace(Charset.AppendUTF8(nil, text)))
	}
	return x.n, x.scale, nil
}
