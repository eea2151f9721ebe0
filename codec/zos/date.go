package zos

import (
	"math/bits"

	"github.com/onepass/onepass/value"
)

// date holds the characters of each part, whether or not they are digits.
type date struct {
	parts value.DatePart
	text  [16][4]byte // by the part's bit
}

// of returns the characters of a part.
func (d *date) of(part value.DatePart) []byte {
	size := 2
	switch part {
	case value.PartDayOfYear:
		size = 3
	case value.PartMillionths:
		size = 4
	}
	return d.text[bits.TrailingZeros16(uint16(part))%16][:size]
}

// number returns a part's value, or -1 if it is not all digits.
func (d *date) number(part value.DatePart) (n int) {
	for _, b := range d.of(part) {
		if b-zero > 9 {
			return -1
		}
		n = n*10 + int(b-zero)
	}
	return n
}

func (d *date) set(part value.DatePart, n int) {
	text := d.of(part)
	for i := len(text) - 1; i >= 0; i-- {
		text[i], n = zero+byte(n%10), n/10
	}
}

func (d *date) has(parts value.DatePart) bool { return d.parts&parts == parts }

// blankDate has the value that z/OS gives each missing part.
var blankDate = func() (d date) {
	for i := range d.text {
		d.text[i] = [4]byte{zero, zero, zero, zero}
	}
	d.set(value.PartCentury, 20)
	d.set(value.PartYear, 99)
	d.set(value.PartMonth, 1)
	d.set(value.PartDay, 1)
	return d
}()

// aLeapYear stands in for the year of a date that has none, so that 29 February is valid.
const aLeapYear = 2000

// valid reports whether the parts that the date has make sense in a year.
func (d *date) valid(year int) bool {
	within := func(part value.DatePart, least, most int) bool {
		n := d.number(part)
		return !d.has(part) || n >= least && n <= most
	}
	return year > 0 && within(value.PartCentury, 0, 99) && within(value.PartYear, 0, 99) && within(value.PartMonth, 1, 12) &&
		within(value.PartDay, 1, value.DaysInMonth(year, d.number(value.PartMonth))) &&
		within(value.PartDayOfYear, 1, value.DayOfYear(year, 12, 31)) &&
		within(value.PartHour, 0, 23) && within(value.PartMinute, 0, 59) && within(value.PartSecond, 0, 59) &&
		within(value.PartHundredths, 0, 99) && within(value.PartMillionths, 0, 9999)
}
