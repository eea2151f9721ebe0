package zos

import (
	"bytes"
	"math/bits"

	"github.com/onepass/onepass/internal/value"
)

// date holds the characters of each part, whether or not they are digits.
type date struct {
	parts value.DatePart
	text  [16][4]byte // by the part's bit
}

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

// piece is a part of a layout, or a separator, in EBCDIC.
type piece struct {
	part value.DatePart
	text []byte
}

func piecesOf(layout value.DateLayout) (pieces []piece) {
	for part, spelling := range layout.All() {
		pieces = append(pieces, piece{part, ebcdic(spelling)})
	}
	return pieces
}

func ebcdic(ascii string) []byte {
	text := []byte(ascii)
	Charset.EncodeASCII(text)
	return text
}

// respelling turns the bytes of a dated field into the text of another layout.
type respelling struct {
	Rules
	from           value.Format
	source, target []piece
	sourceWidth    int
	needs          value.DatePart
	names          [12][]byte
	// width is what a layout with a full month name is padded to, with the digit 0.
	width  int
	defect string
}

// longestLayout has room for every date code.
const longestLayout = 32

func (r Rules) respelling(from value.Format, to value.DateLayout) *respelling {
	s := &respelling{
		Rules: r, from: from, source: piecesOf(from.Date), target: piecesOf(to),
		sourceWidth: from.Date.Width(), needs: to.Parts(), width: to.Width(),
	}
	if from.Usage != value.Text {
		s.from = asNumber(from)
	}
	for i := range s.names {
		s.names[i] = ebcdic(value.MonthName(i + 1))
	}
	switch parts := from.Date.Parts(); {
	case parts&monthNames != 0:
		if s.defect = "z/OS cannot read a date that names its month"; r.Defects && parts&value.PartHour == 0 {
			s.source = nil
		}
	case to == monthAndYear:
		if s.defect = "z/OS loses the last digit of the year after SEPTEMBER"; r.Defects {
			s.width--
		}
	case (parts^s.needs)&value.PartDayOfYear != 0 && parts&value.PartCentury != 0:
		s.defect = leapCenturies
	}
	return s
}

const leapCenturies = "z/OS takes 1900 and 2100 for leap years"

// respell appends the text of the target layout.
func (s *respelling) respell(dst, stored []byte) ([]byte, Fault) {
	var room [longestLayout]byte
	text, fault := s.characters(room[:s.sourceWidth], stored)
	d := blankDate
	s.pick(&d, text)
	fault = worse(fault, s.complete(&d))
	return s.spell(dst, &d), fault
}

// characters fills text from the start of an alphanumeric field, or the end of a number.
func (s *respelling) characters(text, stored []byte) ([]byte, Fault) {
	if s.from.Usage == value.Text {
		value.Left.Place(text, stored, blank)
		return text, ""
	}
	digits := value.Format{Usage: value.Zoned, Length: len(text), Charset: Charset}
	if isBinary(&s.from) || s.from.Usage == value.Edited {
		x := read(&s.from, stored)
		digits.PutInteger(text, x.n, signless)
		return text, x.inDecimal()
	}
	var room [40]byte
	halves, _, damage := appendHalves(room[:0], &s.from, stored)
	if putHalves(&digits, text, halves, signless); damage != 0 {
		return text, InvalidDate
	}
	return text, ""
}

func (s *respelling) pick(d *date, text []byte) {
	for _, p := range s.source {
		size := len(p.text)
		switch {
		case p.part&monthNames != 0:
			size = s.pickMonth(d, text, p.part)
			d.parts |= value.PartMonth
		case p.part != 0 && p.part != value.PartMeridiem:
			copy(d.of(p.part), text)
			d.parts |= p.part
		}
		text = text[min(size, len(text)):]
	}
}

// pickMonth returns the length of the name.
func (s *respelling) pickMonth(d *date, text []byte, part value.DatePart) int {
	copy(d.of(value.PartMonth), text)
	for i, name := range s.names {
		if part == value.PartShortMonth {
			name = name[:3]
		}
		if bytes.HasPrefix(text, name) && !s.Defects {
			d.set(value.PartMonth, i+1)
			return len(name)
		}
	}
	return 3
}

// complete works out the parts that follow from the others, and checks the date.
func (s *respelling) complete(d *date) (fault Fault) {
	if d.has(value.PartYear) && !d.has(value.PartCentury) {
		d.set(value.PartCentury, value.FullYear(d.number(value.PartYear))/100)
	}
	yy := d.number(value.PartYear)
	year := 100*d.number(value.PartCentury) + yy
	if !d.has(value.PartYear) {
		year = aLeapYear
	}
	if !d.valid(year) {
		fault = InvalidDate
	}
	if s.Defects || year < 0 {
		year = aLeapYear + yy%4
	}
	month, day, dayOfYear := d.number(value.PartMonth), d.number(value.PartDay), d.number(value.PartDayOfYear)
	switch {
	case d.has(value.PartDayOfYear) && s.needs&(value.PartMonth|value.PartDay|monthNames) != 0:
		if min(yy, dayOfYear) < 0 {
			return BadDate
		}
		month, day = value.MonthAndDay(year, dayOfYear)
		d.set(value.PartMonth, month)
		d.set(value.PartDay, day)
		d.parts |= value.PartMonth | value.PartDay
	case d.has(value.PartYear|value.PartMonth|value.PartDay) && s.needs&value.PartDayOfYear != 0:
		if min(yy, month, day) < 0 {
			return BadDate
		}
		d.set(value.PartDayOfYear, value.DayOfYear(year, min(month, 12), day))
	case month < 0 && s.needs&monthNames != 0:
		return BadDate
	}
	return fault
}

const aLeapYear = 2000

func (d *date) valid(year int) bool {
	within := func(part value.DatePart, least, most int) bool {
		n := d.number(part)
		return !d.has(part) || n >= least && n <= most
	}
	return year > 0 && within(value.PartCentury, 0, 99) && within(value.PartYear, 0, 99) && within(value.PartMonth, 1, 12) &&
		within(value.PartDay, 1, value.DaysInMonth(year, d.number(value.PartMonth))) &&
		within(value.PartDayOfYear, 1, 337+value.DaysInMonth(year, 2)) &&
		within(value.PartHour, 0, 23) && within(value.PartMinute, 0, 59) && within(value.PartSecond, 0, 59) &&
		within(value.PartHundredths, 0, 99) && within(value.PartMillionths, 0, 9999)
}

func (s *respelling) spell(dst []byte, d *date) []byte {
	const letterP = 0xD7
	blanks := []byte{blank, blank, blank}
	for _, p := range s.target {
		text := p.text
		switch month := d.number(value.PartMonth); {
		case p.part&monthNames != 0 && (!d.has(value.PartMonth) || month < 1 || month > 12):
			text = blanks
		case p.part == value.PartLongMonth:
			text = s.names[month-1]
		case p.part == value.PartShortMonth:
			text = s.names[month-1][:3]
		case p.part == value.PartMeridiem && !d.has(value.PartHour):
			text = blanks[:2]
		case p.part == value.PartMeridiem && d.number(value.PartHour) >= 12:
			dst, text = append(dst, letterP), text[1:]
		case p.part != 0 && p.part != value.PartMeridiem:
			text = d.of(p.part)
		}
		dst = append(dst, text...)
	}
	padded := s.width
	if s.needs == value.PartLongMonth|value.PartCentury|value.PartYear {
		padded = monthAndYear.Width() - 1
	}
	for len(dst) < padded {
		dst = append(dst, zero)
	}
	return dst[:min(len(dst), s.width)]
}

func (r Rules) assignDate(from, to value.Format) (convert Converter, defect string) {
	s := r.respelling(from, to.Date)
	room := to.Length
	if to.Usage != value.Text {
		to.Mask = ""
		room = to.Capacity()
	}
	g, digits := NewGeneral(to), value.Format{Usage: value.Zoned}
	return func(cell, stored []byte) Fault {
		var spelled [longestLayout]byte
		text, fault := s.respell(spelled[:0], stored)
		if len(text) > room {
			if from.Usage != value.Text {
				value.Fill(cell, hash)
				return worse(fault, Filled)
			}
			text = text[:room]
		}
		if to.Usage != value.Text {
			return worse(fault, g.convert(cell, &digits, text))
		}
		to.Justify.Place(cell, text, blank)
		return fault
	}, s.defect
}
