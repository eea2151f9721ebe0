package value

// DayOfNumber undoes DayNumber, for the years 1 to 9999.
func DayOfNumber(number int64) int64 {
	// As in DayNumber, years start in March. Counting quarter days makes every century, and every year in it, the same length.
	const daysTo1970, daysIn400Years, daysIn4Years = 719_468, 146_097, 1461
	quarters := 4*uint32(number+daysTo1970) + 3
	century, inCentury := quarters/daysIn400Years, quarters%daysIn400Years|3
	year, inYear := 100*century+inCentury/daysIn4Years, inCentury%daysIn4Years/4
	month := (5*inYear + 461) / 153
	day := inYear - (153*month-457)/5 + 1
	return int64(year*10_000 + month*100 + day + month/13*(10_000-12*100)) // months 13 and 14 are in the next year
}

// LastDay returns the CCYYMMDD on which a year or a month ends.
func LastDay(date int64, grain Grain) int64 {
	if grain == Year {
		return date*10_000 + 1231
	}
	month := min(max(date%100, 1), 12) // an empty row holds zero
	return date*100 + int64(DaysInMonth(int(date/100), int(month)))
}

// Only returns a date that keeps these parts, and has all others at their least. The least year is 2000, which has every day.
func (parts DatePart) Only(date int64, grain Grain) int64 {
	m := momentOf(date, grain)
	drop := func(unless DatePart, part *int, least int) {
		if parts&unless == 0 {
			*part = least
		}
	}
	drop(PartYear, &m.year, 2000)
	drop(partsOfMonth|PartDayOfYear, &m.month, 1)
	drop(PartDay|PartDayOfYear, &m.day, 1)
	drop(PartHour, &m.hour, m.hour/12*12)
	drop(PartHour|PartMeridiem, &m.hour, 0)
	drop(PartMinute, &m.minute, 0)
	drop(PartSecond, &m.second, 0)
	drop(PartHundredths|PartFraction, &m.micros, 0)
	return m.date(grain)
}

// SortsAsText reports whether dates in the layout have the same order as their text: it is all digits, the weightiest first.
func (l DateLayout) SortsAsText() bool {
	var before DatePart
	for part := range l.All() {
		part &^= partCenturyDigit
		if part&partsInLetters != 0 || part != separator && part < before {
			return false
		}
		before = max(before, part)
	}
	return true
}
