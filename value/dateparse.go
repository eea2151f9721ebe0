package value

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// ErrAmbiguousDate is the error for a date such as 03/04/2026.
var ErrAmbiguousDate = errors.New("the order of day, month and year is in doubt: " +
	"state the field's `date`, such as DD/MM/CCYY or MM/DD/CCYY")

// ErrNoDate is the error for text that has no date's shape.
var ErrNoDate = errors.New("not a date: write it as 2026-01-31, or state the field's `date` layout")

func isDigit(b byte) bool  { return b-'0' < 10 }
func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }

// dateText is what is left to read of a date.
type dateText []byte

// number takes up to most digits.
func (t *dateText) number(most int) (n, digits int) {
	for ; digits < most && digits < len(*t) && isDigit((*t)[digits]); digits++ {
		n = n*10 + int((*t)[digits]-'0')
	}
	*t = (*t)[digits:]
	return n, digits
}

// skip takes any bytes of a set, and reports whether there was one.
func (t *dateText) skip(set string) bool {
	n := 0
	for n < len(*t) && strings.IndexByte(set, (*t)[n]) >= 0 {
		n++
	}
	*t = (*t)[n:]
	return n > 0
}

// word takes one of names, or at least its first three letters, and returns its place from 1.
func (t *dateText) word(names ...string) int {
	n := 0
	for n < len(*t) && isLetter((*t)[n]) {
		n++
	}
	for i, name := range names {
		if n >= min(3, len(name)) && n <= len(name) && strings.EqualFold(string((*t)[:n]), name[:n]) {
			*t = (*t)[n:]
			return i + 1
		}
	}
	return 0
}

// meridiem takes any AM or PM, and moves the hour to the 24-hour clock.
func (t *dateText) meridiem(m *moment) bool {
	half := t.word("AM", "PM")
	if half != 0 && m.hour <= 12 {
		m.hour = m.hour%12 + 12*(half-1)
	}
	return half != 0
}

// onlyTimeLeft reports whether the text is used up, or is a time of day with perhaps a zone.
func (t dateText) onlyTimeLeft() bool {
	if len(t) == 0 {
		return true
	}
	if !t.skip(" ,T-") {
		return false
	}
	hour, digits := t.number(2)
	if digits == 0 || hour > 23 || !t.skip(":.") {
		return false
	}
	if minute, digits := t.number(2); digits != 2 || minute > 59 {
		return false
	}
	t.skip("0123456789:., ")
	t.word("AM", "PM", "Z", "UTC", "GMT")
	t.skip("0123456789:+- ")
	return len(t) == 0
}

const dateSeparators = "-/., "

// Parse reads a date in the layout, and returns it in the layout's grain. Where
// the layout has separators, any may stand for them and leading zeros may be
// left out. A time of day after a layout that has none is passed over.
func (l DateLayout) Parse(text []byte) (int64, error) {
	t, m := dateText(bytes.TrimSpace(text)), moment{year: 1970, month: 1, day: 1}
	var parts DatePart
	dayOfYear, separated := 0, true
	for rest := l; rest != ""; {
		part, size := rest.cut()
		if strings.HasPrefix(string(rest), "CCYY") {
			part, size = PartCentury|PartYear, 4
		}
		letter := rest[0]
		if fraction, n := rest[size:].cut(); len(t) == 0 && part == separator && fraction == PartFraction && size+n == len(rest) {
			parts |= PartFraction // A whole second may be written without one.
			break
		}
		rest, parts = rest[size:], parts|part
		var ok bool
		switch part {
		case separator:
			ok = t.separator(letter) || separated
		case PartShortMonth, PartLongMonth:
			m.month = t.word(monthNames[:]...)
			ok = m.month != 0
		case PartMeridiem:
			ok = t.meridiem(&m)
		case PartFraction:
			n, digits := t.number(size)
			m.micros = n * int(Pow10Int64[6-digits])
			ok = digits == size || digits > 0 && separated
		default:
			next, _ := rest.cut()
			free := separated && next == separator // no digits adjoin, so the part may have any length
			if part == PartYear && free && len(t) >= 4 && isDigit(t[2]) && isDigit(t[3]) {
				part, size = PartCentury|PartYear, 4
			}
			n, digits := t.number(size)
			ok = digits == size || digits > 0 && free && part&(PartYear|PartHundredths) == 0
			m.set(part, n)
			if part == PartDayOfYear {
				dayOfYear = n
			}
		}
		if !ok {
			return 0, l.mismatch()
		}
		separated = part == separator
	}
	grain, named := parts.grain()
	if !named || len(t) > 0 && (grain != Day || !t.onlyTimeLeft()) {
		return 0, l.mismatch()
	}
	if parts&PartDayOfYear != 0 {
		m.month, m.day = MonthAndDay(m.year, dayOfYear)
	}
	if err := m.check(); err != nil {
		return 0, err
	}
	return m.date(grain), nil
}

func (l DateLayout) mismatch() error { return fmt.Errorf("not a date in the layout %s", l) }

// separator takes the byte that a layout has, or one that does the same job, and any blanks after it.
func (t *dateText) separator(want byte) bool {
	if len(*t) == 0 || (*t)[0] != want && strings.IndexByte(dateSeparators+":T", (*t)[0]) < 0 {
		return false
	}
	*t = (*t)[1:]
	t.skip(" ")
	return true
}

func (m *moment) set(part DatePart, n int) {
	switch part {
	case PartCentury | PartYear:
		m.year = n
	case PartYear:
		m.year = FullYear(n)
	case PartMonth:
		m.month = n
	case PartDay:
		m.day = n
	case PartHour:
		m.hour = n
	case PartMinute:
		m.minute = n
	case PartSecond:
		m.second = n
	case PartHundredths:
		m.micros = n * microsInHundredth
	case PartYearFrom1900:
		m.year = 1900 + n
	}
}

// ParseDate reads a day in any spelling that leaves no doubt: one that starts
// with the year, names the month, or cannot be another day. It passes over a
// weekday and a time of day.
func ParseDate(text []byte) (int64, error) { return parseDay(text, true) }

// ParseAny reads a date in the layout or, failing that, one that starts with the
// year or names the month. With no layout, it is ParseDate.
func (l DateLayout) ParseAny(text []byte) (int64, error) {
	if l == "" {
		return ParseDate(text)
	}
	date, err := l.Parse(text)
	if err == nil {
		return date, nil
	}
	// A layout that puts the day straight after the year gives 2026-03-04 another meaning.
	switch grain, _ := l.Grain(); {
	case l.yearDayMonth() && !grain.Dateless():
	case grain.Timed() || grain.Dateless():
		// A workbook's times are spelled so, however its cells show them.
		iso, fine := DateLayout("CCYY-MM-DDTHH:NN:SS.FFFFFF"), MicroMoment
		if grain.Dateless() {
			iso, fine = "HH:NN:SS.FFFFFF", MicroClock
		}
		if exact, err := iso.Parse(text); err == nil && Regrain(Regrain(exact, fine, grain), grain, fine) == exact {
			return Regrain(exact, fine, grain), nil
		}
	default:
		if day, err := parseDay(text, false); err == nil {
			return Regrain(day, Day, grain), nil
		}
	}
	return 0, err
}

func (l DateLayout) yearDayMonth() bool {
	day := strings.Index(string(l), "DD")
	return strings.Index(string(l), "YY") < day && day < strings.Index(string(l), "MM")
}

// parseDay takes a date such as 31/01/2026 only if deduce is set.
func parseDay(text []byte, deduce bool) (int64, error) {
	t := dateText(bytes.TrimSpace(text))
	t.word("MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY")
	terms, ok := t.threeTerms()
	if !ok || !t.onlyTimeLeft() {
		return 0, ErrNoDate
	}
	a, b, c := terms[0], terms[1], terms[2]
	var m moment
	switch {
	case a.digits == 4 && b.digits <= 2 && c.short():
		m = moment{year: a.n, month: b.n, day: c.n}
	case c.digits != 4 && c.digits != 2:
		return 0, ErrNoDate
	case a.named() && b.short():
		m = moment{month: a.n, day: b.n, year: c.year()}
	case a.short() && b.named():
		m = moment{day: a.n, month: b.n, year: c.year()}
	case !a.short() || !b.short():
		return 0, ErrNoDate
	case !deduce || c.digits == 2 || a.n != b.n && max(a.n, b.n) <= 12:
		return 0, ErrAmbiguousDate
	default:
		m = moment{day: max(a.n, b.n), month: min(a.n, b.n), year: c.n}
	}
	if err := m.check(); err != nil {
		return 0, err
	}
	return m.date(Day), nil
}

// dateTerm is a year, month or day, before it is known which.
type dateTerm struct{ n, digits int }

func (d dateTerm) named() bool { return d.digits == 0 }
func (d dateTerm) short() bool { return d.digits == 1 || d.digits == 2 }

func (d dateTerm) year() int {
	if d.digits == 2 {
		return FullYear(d.n)
	}
	return d.n
}

// threeTerms takes three numbers or names of months, or the eight digits of CCYYMMDD.
func (t *dateText) threeTerms() (terms [3]dateTerm, ok bool) {
	for i := range terms {
		t.skip(dateSeparators)
		n, digits := t.number(8)
		if i == 0 && digits == 8 {
			month := n / 100 % 100
			return [3]dateTerm{{n / 1e4, 4}, {month, 2}, {n % 100, 2}}, month <= 12
		}
		if digits == 0 {
			n = t.word(monthNames[:]...)
			if n == 0 {
				return terms, false
			}
		}
		terms[i] = dateTerm{n, digits}
		t.word("ST", "ND", "RD", "TH")
	}
	return terms, true
}
