package zos

import (
	"bytes"

	"github.com/onepass/onepass/value"
)

// piece is a part of a layout, or a separator, in EBCDIC.
type piece struct {
	part value.DatePart
	text []byte
}

func piecesOf(layout value.DateLayout) (pieces []piece) {
	for part, spelling := range layout.All() {
		pieces = append(pieces, piece{part, Encode(spelling)})
	}
	return pieces
}

// respelling turns the bytes of a dated field into the text of another layout.
type respelling struct {
	Rules
	from           value.Format
	source, target []piece
	sourceWidth    int
	// needs is the date parts that the target layout has.
	needs      value.DatePart
	monthNames [12][]byte
	// A date with a full month name is padded with the digit 0 to the length shortest, and cut to the length longest.
	shortest, longest int
	defect            string
}

const (
	// longestLayout has room for every date code.
	longestLayout = 32
	shortName     = len("JAN")
)

func (r Rules) respelling(from value.Format, to value.DateLayout) *respelling {
	s := &respelling{
		Rules: r, from: from, source: piecesOf(from.Date), target: piecesOf(to),
		sourceWidth: from.Date.Width(), needs: to.Parts(), shortest: ShortestDate(to), longest: to.Width(),
	}
	if from.Usage != value.Text {
		s.from = asNumber(from)
	}
	for i := range s.monthNames {
		s.monthNames[i] = Encode(value.MonthName(i + 1))
	}
	switch parts := from.Date.Parts(); {
	case parts&namedMonth != 0:
		s.defect = "z/OS cannot read a date that names its month"
		if r.Defects && parts&value.PartHour == 0 {
			s.source = nil
		}
	case to == monthAndYear:
		s.defect = "z/OS loses the last digit of the year after SEPTEMBER"
		if r.Defects {
			s.longest = s.shortest
		}
	case (parts^s.needs)&value.PartDayOfYear != 0 && parts&value.PartCentury != 0:
		s.defect = leapCenturies
	}
	return s
}

// ShortestDate is the length to which z/OS fills a date with zeros, if its month has a short name.
func ShortestDate(layout value.DateLayout) int {
	if layout == monthAndYear {
		return layout.Width() - 1
	}
	return layout.Width()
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
		value.Left.Place(text, stored, Blank)
		return text, ""
	}
	digits := value.Format{Usage: value.Zoned, Length: len(text), Charset: Charset}
	if isBinary(&s.from) || s.from.Usage == value.Edited {
		x := read(&s.from, stored)
		digits.PutInteger(text, x.n, value.Unsigned)
		return text, x.faults.whenChecked()
	}
	var room digitBuffer
	halves, _, faults := appendNibbles(room[:0], &s.from, stored)
	putNibbles(&digits, text, halves, value.Unsigned)
	if faults != 0 {
		return text, InvalidDate
	}
	return text, ""
}

// pick takes the parts from the text by their positions. Separators are not checked.
func (s *respelling) pick(d *date, text []byte) {
	for _, p := range s.source {
		size := len(p.text)
		switch {
		case p.part&namedMonth != 0:
			size = s.pickMonth(d, text, p.part)
			d.parts |= value.PartMonth
		case p.part != 0 && p.part != value.PartMeridiem:
			copy(d.of(p.part), text)
			d.parts |= p.part
		}
		text = text[min(size, len(text)):]
	}
}

// pickMonth reads a month from its name, and returns the name's length. z/OS itself cannot read month names.
func (s *respelling) pickMonth(d *date, text []byte, part value.DatePart) int {
	copy(d.of(value.PartMonth), text)
	for i, name := range s.monthNames {
		if part == value.PartShortMonth {
			name = name[:shortName]
		}
		if bytes.HasPrefix(text, name) && !s.Defects {
			d.set(value.PartMonth, i+1)
			return len(name)
		}
	}
	return shortName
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
	if s.Defects || year < 0 { // z/OS takes every fourth year for a leap year
		year = aLeapYear + yy%4
	}
	month := d.number(value.PartMonth)
	day := d.number(value.PartDay)
	dayOfYear := d.number(value.PartDayOfYear)
	switch {
	case d.has(value.PartDayOfYear) && s.needs&(value.PartMonth|value.PartDay|namedMonth) != 0:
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
	case month < 0 && s.needs&namedMonth != 0:
		return BadDate
	}
	return fault
}

// spell appends the parts as the target has them.
func (s *respelling) spell(dst []byte, d *date) []byte {
	const letterP = 0xD7
	blanks := []byte{Blank, Blank, Blank}
	for _, p := range s.target {
		text := p.text
		switch month := d.number(value.PartMonth); {
		case p.part&namedMonth != 0 && (!d.has(value.PartMonth) || month < 1 || month > 12):
			text = blanks
		case p.part == value.PartLongMonth:
			text = s.monthNames[month-1]
		case p.part == value.PartShortMonth:
			text = s.monthNames[month-1][:shortName]
		case p.part == value.PartMeridiem && !d.has(value.PartHour):
			text = blanks[:2]
		case p.part == value.PartMeridiem && d.number(value.PartHour) >= 12:
			dst = append(dst, letterP)
			text = text[1:]
		case p.part != 0 && p.part != value.PartMeridiem:
			text = d.of(p.part)
		}
		dst = append(dst, text...)
	}
	for len(dst) < s.shortest {
		dst = append(dst, zero)
	}
	return dst[:min(len(dst), s.longest)]
}

// assignDate respells a date, and stores the text as a string or as an unsigned number.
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
		to.Justify.Place(cell, text, Blank)
		return fault
	}, s.defect
}
