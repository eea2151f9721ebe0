package value

import (
	"bytes"
	"errors"
	"fmt"
	"time"
)

// moment is a date and time, in parts.
type moment struct{ year, month, day, hour, minute, second, micros int }

// momentOf takes a date apart. Parts that its grain lacks are at their least.
func momentOf(date int64, grain Grain) moment {
	full := Regrain(date, grain, Moment)
	day, clock := int(full/1e8), int(full%1e8)
	m := moment{day / 1e4, day / 100 % 100, day % 100, clock / 1e6, clock / 1e4 % 100, clock / 100 % 100, clock % 100 * microsInHundredth}
	if !grain.Spelled() {
		m.micros = int(date % 1e6)
	}
	return m
}

func (m moment) date(grain Grain) int64 {
	day, clock := m.year*1e4+m.month*100+m.day, m.hour*1e6+m.minute*1e4+m.second*100+m.micros/microsInHundredth
	date := Regrain(int64(day)*1e8+int64(clock), Moment, grain)
	if !grain.Spelled() {
		date += int64(m.micros % microsInHundredth)
	}
	return date
}

func (m moment) check() error {
	switch {
	case m.year < 1 || m.year > 9999:
		return fmt.Errorf("there is no year %d", m.year)
	case m.month < 1 || m.month > 12:
		return fmt.Errorf("there is no month %d", m.month)
	case m.day < 1 || m.day > DaysInMonth(m.year, m.month):
		return fmt.Errorf("%s %d has no day %d", monthNames[m.month-1], m.year, m.day)
	case m.hour > 23 || m.minute > 59 || m.second > 59:
		return errors.New("there is no such time of day")
	}
	return nil
}

var monthNames = [12]string{
	"JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE",
	"JULY", "AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER",
}

// MonthName returns the English name, in capitals, of a month from 1 to 12.
func MonthName(month int) string { return monthNames[month-1] }

var monthDays = [12]uint8{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int(monthDays[month-1])
}

// DayOfYear counts the days of a year up to a date, from 1.
func DayOfYear(year, month, day int) int {
	for m := 1; m < month; m++ {
		day += DaysInMonth(year, m)
	}
	return day
}

// MonthAndDay undoes DayOfYear. Days past the year's end stay in December.
func MonthAndDay(year, dayOfYear int) (month, day int) {
	for month, day = 1, dayOfYear; month < 12 && day > DaysInMonth(year, month); month++ {
		day -= DaysInMonth(year, month)
	}
	return month, day
}

// FullYear gives a two-digit year its century: 50 is 2050 and 51 is 1951.
func FullYear(yy int) int {
	if yy > 50 {
		return 1900 + yy
	}
	return 2000 + yy
}

// Regrain drops parts of a date, or adds them at their least. A Clock's day is 1970-01-01.
func Regrain(date int64, from, to Grain) int64 {
	if !from.Spelled() && !to.Spelled() {
		return FromMicros(Micros(date, from), to)
	}
	switch from {
	case MicroMoment, MicroClock:
		date = FromMicros(Micros(date, from), Moment)
	case Day:
		date *= 1e8
	case Month:
		date = date*1e10 + 1e8
	case Year:
		date = date*1e12 + 101e8
	case Clock:
		date += 19700101e8
	}
	switch to {
	case Day:
		return date / 1e8
	case Month:
		return date / 1e10
	case Year:
		return date / 1e12
	case Clock:
		return date % 1e8
	case MicroMoment, MicroClock:
		return FromMicros(Micros(date, Moment), to)
	}
	return date
}

// DayNumber counts the days from 1970-01-01 to a CCYYMMDD date.
func DayNumber(date int64) int64 {
	// Years start in March, so that the leap day is last, and 400 early, so that none is negative.
	year, month, day := uint64(date)/1e4+400, uint64(date)/100%100, uint64(date)%100
	early := (month - 3) >> 63 // 1 in January and February
	year, month = year-early, month+12*early
	const daysTo1970 = 865566
	beforeYear := 365*year + year/4 - year/100 + year/400
	beforeMonth := (153*month - 457) / 5 // any five months from March have 153 days
	return int64(beforeYear+beforeMonth+day) - daysTo1970
}

const (
	// MicrosInDay is the length of a day in the unit of Micros.
	MicrosInDay       = 24 * 60 * 60 * 1_000_000
	microsInHundredth = 10_000
	// microsTo1970 is the MicroMoment at which 1970 starts.
	microsTo1970 = 719_162 * MicrosInDay
)

// Micros counts the microseconds from the start of 1970 to a date or time, or from midnight for a time of day.
func Micros(date int64, grain Grain) int64 {
	switch grain {
	case MicroMoment:
		return date - microsTo1970
	case MicroClock:
		return date
	}
	full := Regrain(date, grain, Moment)
	day, clock := full/1e8, full%1e8
	minutes := clock/1e6*60 + clock/1e4%100
	return DayNumber(day)*MicrosInDay + (minutes*6000+clock%1e4)*microsInHundredth
}

// FromMicros undoes Micros, for the years 1 to 9999. It drops what the grain lacks.
func FromMicros(micros int64, grain Grain) int64 {
	switch grain {
	case MicroMoment:
		return micros + microsTo1970
	case MicroClock:
		return (micros + microsTo1970) % MicrosInDay
	}
	t := time.UnixMicro(micros).UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return moment{year, int(month), day, hour, minute, second, t.Nanosecond() / 1000}.date(grain)
}

// AppendDate appends a date as ISO 8601 spells it. Fractions of a second appear only if there are any.
func AppendDate(dst []byte, date int64, grain Grain) []byte {
	var room digitRoom
	switch grain {
	case Day:
		d := room.spell(Int(date), 8)
		return append(dst, d[0], d[1], d[2], d[3], '-', d[4], d[5], '-', d[6], d[7])
	case Month:
		d := room.spell(Int(date), 6)
		return append(dst, d[0], d[1], d[2], d[3], '-', d[4], d[5])
	case Year:
		return append(dst, room.spell(Int(date), 4)...)
	case MicroMoment, MicroClock:
		seconds := Moment
		if grain == MicroClock {
			seconds = Clock
		}
		fraction := date % 1e6
		dst = AppendDate(dst, Regrain(date-fraction, grain, seconds), seconds)
		if fraction == 0 {
			return dst
		}
		return append(append(dst, '.'), bytes.TrimSuffix(room.spell(Int(fraction), 6), []byte("000"))...)
	case Moment:
		dst = append(AppendDate(dst, date/1e8, Day), 'T')
	}
	d := room.spell(Int(date), 8)
	dst = append(dst, d[0], d[1], ':', d[2], d[3], ':', d[4], d[5])
	if date%100 != 0 {
		dst = append(dst, '.', d[6], d[7])
	}
	return dst
}
