package value

import (
	"fmt"
	"iter"
	"strings"
)

// DateLayout spells a date's parts as GenevaERS does, such as CCYYMMDD or DD/MM/CCYY.
type DateLayout string

// DatePart is a part of a DateLayout, or a set of them.
type DatePart uint16

// The parts of a layout. Any other character is a separator, and has no part.
const (
	PartCentury    DatePart = 1 << iota // CC
	PartYear                            // YY
	PartMonth                           // MM
	PartDay                             // DD
	PartDayOfYear                       // DDD
	PartHour                            // HH
	PartMinute                          // NN
	PartSecond                          // SS
	PartHundredths                      // TT
	PartShortMonth                      // MON
	PartLongMonth                       // MONTH
	PartMeridiem                        // AM
	PartMillionths                      // FFFF, the four digits after TT, which only GenevaERS's date codes have
	PartFraction                        // FFF or FFFFFF
	partCenturyDigit

	// PartYearFrom1900 is CYY, whose first digit is 0 for the 1900s and 1 for the 2000s.
	PartYearFrom1900 = partCenturyDigit | PartYear

	separator       DatePart = 0
	partsInLetters           = PartShortMonth | PartLongMonth | PartMeridiem
	partsOfMonth             = PartMonth | PartShortMonth | PartLongMonth
	partsOfCalendar          = PartCentury | PartYear | partsOfMonth | PartDay | PartDayOfYear
)

// cut takes the first part or separator from a layout.
func (l DateLayout) cut() (part DatePart, size int) {
	switch {
	case strings.HasPrefix(string(l), "MONTH"):
		return PartLongMonth, 5
	case strings.HasPrefix(string(l), "FFFFFF"):
		return PartFraction, 6
	case strings.HasPrefix(string(l), "FFFF"):
		return PartMillionths, 4
	case strings.HasPrefix(string(l), "FFF"):
		return PartFraction, 3
	case strings.HasPrefix(string(l), "CYY"):
		return PartYearFrom1900, 3
	case strings.HasPrefix(string(l), "MON"):
		return PartShortMonth, 3
	case strings.HasPrefix(string(l), "DDD"):
		return PartDayOfYear, 3
	case strings.HasPrefix(string(l), "AM"):
		return PartMeridiem, 2
	case len(l) > 1 && l[0] == l[1] && l[0] >= 'A' && l[0] <= 'Z':
		if part := doubled[l[0]-'A']; part != 0 {
			return part, 2
		}
	}
	return separator, 1
}

// doubled has the parts that are spelled as one letter twice.
var doubled = [26]DatePart{
	'C' - 'A': PartCentury, 'Y' - 'A': PartYear, 'M' - 'A': PartMonth, 'D' - 'A': PartDay,
	'H' - 'A': PartHour, 'N' - 'A': PartMinute, 'S' - 'A': PartSecond, 'T' - 'A': PartHundredths,
}

// All yields each part with its spelling, and each byte between them as part 0.
func (l DateLayout) All() iter.Seq2[DatePart, string] {
	return func(yield func(DatePart, string) bool) {
		for rest := l; rest != ""; {
			part, size := rest.cut()
			if !yield(part, string(rest[:size])) {
				return
			}
			rest = rest[size:]
		}
	}
}

// Parts returns the set of the layout's parts.
func (l DateLayout) Parts() (parts DatePart) {
	for part := range l.All() {
		parts |= part
	}
	return parts
}

// Years returns the first and the last year that the layout can tell apart, or false if that is all of them.
func (l DateLayout) Years() (first, last int, limited bool) {
	switch {
	case !strings.Contains(string(l), "YY") || strings.Contains(string(l), "CC"):
		return 1, 9999, false
	case strings.Contains(string(l), "CYY"):
		return 1900, 2899, true
	}
	return FullYear(51), FullYear(50), true
}

// Numeric reports whether the layout is all digits, so that a number can hold it.
func (l DateLayout) Numeric() bool {
	for part := range l.All() {
		if part == separator || part&partsInLetters != 0 {
			return false
		}
	}
	return true
}

// Width returns the most bytes that the layout takes in UTF-8.
func (l DateLayout) Width() int {
	return len(l) + strings.Count(string(l), "MONTH")*(len("SEPTEMBER")-len("MONTH"))
}

// Layout returns all the digits of a grain's dates, which are those of its integer if it is Spelled.
func (g Grain) Layout() DateLayout {
	return [...]DateLayout{"CCYYMMDD", "CCYYMM", "CCYY", "CCYYMMDDHHNNSSTT", "HHNNSSTT", "CCYYMMDDHHNNSSFFFFFF", "HHNNSSFFFFFF"}[g]
}

// Grain returns what the layout's dates are. A layout such as MMDD can show a
// date but does not name one, and returns false.
func (l DateLayout) Grain() (Grain, bool) { return l.Parts().grain() }

func (parts DatePart) grain() (Grain, bool) {
	year, month, timed := parts&PartYear != 0, parts&partsOfMonth != 0, parts&PartHour != 0
	day := year && (month && parts&PartDay != 0 || parts&PartDayOfYear != 0)
	switch fine := parts&PartFraction != 0; {
	case fine && day:
		return MicroMoment, timed
	case fine:
		return MicroClock, timed && parts&partsOfCalendar == 0
	case day && timed:
		return Moment, true
	case day:
		return Day, true
	case timed:
		return Clock, parts&partsOfCalendar == 0
	case month:
		return Month, year
	}
	return Year, year && parts&PartDay == 0
}

// layoutSpellings turns the ways that people write layouts into GenevaERS's.
// An earlier pair wins over a later one.
var layoutSpellings = []string{
	"MONTH", "MONTH", "MMMM", "MONTH", "MON", "MON", "MMM", "MON", "YYYY", "CCYY", "AM/PM", "AM", "AM", "AM", "PM", "AM",
	"TTFFFF", "FFFFFF", "HH24", "HH", "MI", "NN", "MM", "MM", "M", "MM", "DDD", "DDD", "DD", "DD", "D", "DD", "HH", "HH", "H", "HH",
}

// ParseDateLayout checks a layout. It takes either case, and such common
// spellings as YYYY-MM-DD, M/D/YYYY, MMM and HH:MM.
func ParseDateLayout(text string) (DateLayout, error) {
	var layout strings.Builder
	var seen, last DatePart
	respelled := DateLayout(strings.NewReplacer(layoutSpellings...).Replace(strings.ToUpper(text)))
	for part, spelling := range respelled.All() {
		if part == PartMonth && last == PartHour {
			part, spelling = PartMinute, "NN"
		}
		if seen&part != 0 || part == PartMillionths || part == separator && !maySeparate(spelling[0]) {
			return "", notALayout(text)
		}
		if part != separator {
			seen, last = seen|part, part
		}
		layout.WriteString(spelling)
	}
	both := func(a, b DatePart) bool { return seen&a != 0 && seen&b != 0 }
	if seen == 0 || both(PartCentury, partCenturyDigit) || both(PartHundredths, PartFraction) || seen&PartCentury != 0 && !strings.Contains(layout.String(), "CCYY") {
		return "", notALayout(text)
	}
	return DateLayout(layout.String()), nil
}

// maySeparate allows no digit, and of letters only the two that ISO 8601 has.
func maySeparate(b byte) bool { return b == 'T' || b == 'Z' || !isLetter(b) && !isDigit(b) }

func notALayout(text string) error {
	return fmt.Errorf("%q is not a date layout: write one such as CCYYMMDD or DD/MM/CCYY, "+
		"from CCYY, CYY, YY, MM, MON, MONTH, DD, DDD, HH, NN, SS, TT, FFF and FFFFFF, each at most once", text)
}

// Append appends a date as the layout spells it.
func (l DateLayout) Append(dst []byte, date int64, grain Grain) []byte {
	m := momentOf(date, grain)
	for part, spelling := range l.All() {
		switch part {
		case separator:
			dst = append(dst, spelling...)
		case PartMeridiem:
			if m.hour >= 12 {
				spelling = "PM"
			}
			dst = append(dst, spelling...)
		case PartFraction:
			var room digitRoom
			dst = append(dst, room.spell(Int(int64(m.micros)), 6)[:len(spelling)]...)
		case PartShortMonth, PartLongMonth:
			name := monthNames[min(max(m.month, 1), 12)-1]
			if part == PartShortMonth {
				name = name[:3]
			}
			dst = append(dst, name...)
		default:
			n := m.part(part)
			if part == PartHour && strings.Contains(string(l), "AM") {
				n = (n+11)%12 + 1
			}
			dst = appendRepeated(dst, byte('0'+n/100), len(spelling)-2) // the hundreds of DDD or CYY, or the zeros of FFFF
			dst = append(dst, byte('0'+n/10%10), byte('0'+n%10))
		}
	}
	return dst
}

func (m *moment) part(part DatePart) int {
	switch part {
	case PartCentury:
		return m.year / 100
	case PartYear:
		return m.year % 100
	case PartMonth:
		return m.month
	case PartDay:
		return m.day
	case PartDayOfYear:
		return DayOfYear(m.year, min(m.month, 12), m.day)
	case PartHour:
		return m.hour
	case PartMinute:
		return m.minute
	case PartSecond:
		return m.second
	case PartHundredths:
		return m.micros / microsInHundredth
	case PartYearFrom1900:
		return (m.year + 100) % 1000
	}
	return 0
}
