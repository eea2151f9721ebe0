package decode

import (
	"cmp"
	"errors"
	"strings"

	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/memo"
)

func (d *Decoder) dateStages() (stages []stage) {
	f := d.format
	if spellsDate(f.Usage) || f.Usage == value.Zoned && f.Sign == value.Trailing && f.Date != value.Day.Layout() {
		if t := newTemplate(f); t != nil {
			stages = append(templateLanes(t), ofLength(t.length, narrow(t.decode)))
		}
	} else if f.Date == value.Day.Layout() && !inText(f.Usage) {
		stages = integerStages(f, true)
	}
	return append(stages, d.remembering())
}

// spellsDate reports whether a date in the usage is text, rather than the digits of a number.
func spellsDate(u value.Usage) bool {
	return u == value.Text || u == value.Calendar || u == value.Numeral
}

func (d *Decoder) readDate(stored []byte) (int64, error) {
	layout := d.format.Date
	switch {
	case d.format.Usage == value.Text:
		return layout.Parse(d.inUTF8(stored))
	case spellsDate(d.format.Usage):
		return layout.ParseAny(d.inUTF8(stored))
	}
	n, fault := d.readNumber(stored)
	if fault != value.NoFault {
		return 0, errNoNumber
	}
	if n.Sign() < 0 || !n.Fits(len(layout)) || len(layout) > value.MaxDigits-1 {
		return 0, errors.New("not a date in the layout " + string(layout))
	}
	// A leading 1 keeps the leading zeros.
	d.text = value.AppendDecimal(d.text[:0], n.Add(value.Pow10(len(layout))), 0)
	return layout.Parse(d.text[1:])
}

var errNoNumber = errors.New("not a number")

// everyYearHas says which MMDD are days of every year. Leap days are left to package value.
var everyYearHas = func() (days [1e4]bool) {
	for month := 1; month <= 12; month++ {
		for day := range value.DaysInMonth(1, month) {
			days[month*100+day+1] = true
		}
	}
	return days
}()

func isRealDay(n uint64) bool {
	return n-1e4 < 1e8-1e4 && *raw.At(everyYearHas[:], int(uint32(n)%1e4))
}

// realDays leaves the rows whose number is not a CCYYMMDD date.
//
//go:noinline
func realDays(decode stage) stage {
	return func(dst, src *vector.Vector, rows vector.Rows) vector.Mask {
		left := decode(dst, src, rows)
		if dst.Form == vector.Wide {
			return rows.Mask()
		}
		low := dst.Low
		for _, row := range rows {
			if !isRealDay(uint64(low[row%vector.Size])) {
				left.Set(int(row))
			}
		}
		return left
	}
}

// template reads layouts that have the digits of CCYY, MM and DD, and perhaps
// of a time, at fixed places.
type template struct {
	length           int
	year, month, day uint32
	// clock places HH, NN, SS and TT, as far as the layout has them.
	clock []uint32
	zeros uint64
	// separators are the layout's other bytes, at the places that the masks mark.
	separators, masks [3]uint64
}

// newTemplate returns nil for a layout that it cannot read.
func newTemplate(f value.Format) *template {
	layout := cmp.Or(f.Date, "CCYY-MM-DD")
	t := &template{length: len(layout), zeros: uint64(f.Charset.Zero()) * raw.EachByte}
	if f.Usage == value.Zoned && (f.Length != t.length || f.MostDigits() < t.length) {
		return nil
	}
	places, at := map[value.DatePart]uint32{}, 0
	for part, spelling := range layout.All() {
		if part != 0 {
			places[part] = uint32(at)
		} else if separator := []byte(spelling); at < 8*len(t.masks) && separator[0] < 0x80 {
			f.Charset.EncodeASCII(separator)
			t.separators[at/8] |= uint64(separator[0]) << (at % 8 * 8)
			t.masks[at/8] |= 0xFF << (at % 8 * 8)
		} else {
			return nil
		}
		at += len(spelling)
	}
	parts := value.PartCentury | value.PartYear | value.PartMonth | value.PartDay
	for _, part := range []value.DatePart{value.PartHour, value.PartMinute, value.PartSecond, value.PartHundredths} {
		if _, has := places[part]; !has {
			break
		}
		parts = parts | part
		t.clock = append(t.clock, places[part])
	}
	if parts != layout.Parts() || !strings.Contains(string(layout), "CCYY") {
		return nil
	}
	t.year = places[value.PartCentury]
	t.month = places[value.PartMonth]
	t.day = places[value.PartDay]
	if f.Usage == value.Text && f.Length > t.length && f.Length <= 8*len(t.masks) {
		for ; t.length < f.Length; t.length++ {
			t.separators[t.length/8] |= uint64(f.Charset.Blank()) << (t.length % 8 * 8)
			t.masks[t.length/8] |= 0xFF << (t.length % 8 * 8)
		}
	}
	return t
}

func (t *template) decode(dst, src *vector.Vector, rows vector.Rows) (left vector.Mask) {
	data, starts, low := raw.Of(src.Data), src.Start, dst.Low
	for _, row := range rows {
		i := row % vector.Size
		text := data.From(int(starts[i]))
		digits := (text.Little32(t.year) | text.Little16(t.month)<<32 | text.Little16(t.day)<<48) ^ t.zeros
		faults := overNine(digits) | (text.Little(0)^t.separators[0])&t.masks[0] |
			(text.Little(8)^t.separators[1])&t.masks[1] | (text.Little(16)^t.separators[2])&t.masks[2]
		n := joinBytes(digits)
		low[i] = int64(n)
		if faults != 0 || !isRealDay(n) {
			left.Set(int(i))
		}
	}
	if t.clock != nil {
		t.addClock(dst, src, rows, &left)
	}
	return left
}

func (t *template) addClock(dst, src *vector.Vector, rows vector.Rows, left *vector.Mask) {
	data := raw.Of(src.Data)
	for _, row := range rows {
		i := row % vector.Size
		var digits uint64
		for part, offset := range t.clock {
			digits |= (data.Little16(src.Start[i]+offset) ^ t.zeros&0xFFFF) << (16 * part % 64)
		}
		n := joinBytes(digits)
		dst.Low[i] = dst.Low[i]*1e8 + int64(n)
		if overNine(digits) != 0 || n >= 24e6 || byte(digits>>16) > 5 || byte(digits>>32) > 5 {
			left.Set(int(i))
		}
	}
}

// remembering is the last stage for dates. It parses each spelling about once.
func (d *Decoder) remembering() stage {
	type reading struct {
		date    int64
		outcome outcome
	}
	var readings memo.Text[reading]
	return func(dst, src *vector.Vector, rows vector.Rows) (bad vector.Mask) {
		for _, row := range rows {
			stored := src.Bytes(int(row))
			r, found := readings.Find(stored)
			if !found {
				date, outcome := d.read(stored)
				*r = reading{int64(date.Low), outcome}
			}
			dst.SetInt(int(row), value.Int(r.date))
			r.outcome.note(int(row), &dst.Empty, &bad)
		}
		return bad
	}
}
