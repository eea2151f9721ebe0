package workbook

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// look is what a cell's number format says its number is. That is all that tells a date from an amount.
type look uint8

const (
	plain look = iota
	day
	moment
	clock
)

// builtInLook knows the formats that a workbook names only by number. Those past 26 are of East Asian and Thai locales.
func builtInLook(id int) look {
	switch {
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return clock
	case id == 22, id == 77:
		return moment
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 74, id == 81:
		return day
	}
	return plain
}

var (
	// elapsed matches a length of time, such as [h]:mm, which is a number of days.
	elapsed = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	// literal matches the parts of a format that are shown as they are, and its colours, conditions and locales.
	literal = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm`)
)

func lookOf(code string) look {
	code = strings.ToLower(code)
	if elapsed.MatchString(code) {
		return plain
	}
	code = literal.ReplaceAllString(code, "")
	dated, timed := strings.ContainsAny(code, "yd"), strings.ContainsAny(code, "hs")
	switch {
	case strings.ContainsAny(code, "#?") || strings.Contains(code, "0") && !strings.Contains(code, "s.0"):
		return plain // such as 0.00 USD, with the letters left bare
	case dated && timed:
		return moment
	case timed:
		return clock
	case dated || strings.Contains(code, "m"):
		return day
	}
	return plain
}

func (b *book) readStyles(part string) error {
	if b.parts[part] == nil {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var stored struct {
		Formats []format `xml:"numFmts>numFmt"`
		Styles  []format `xml:"cellXfs>xf"`
	}
	if err := b.decode(part, &stored); err != nil {
		return err
	}
	own := map[int]look{}
	for _, f := range stored.Formats {
		own[f.ID] = lookOf(f.Code)
	}
	for _, style := range stored.Styles {
		l, ok := own[style.ID]
		if !ok {
			l = builtInLook(style.ID)
		}
		b.looks = append(b.looks, l)
	}
	return nil
}

// appendNumber appends a stored number to a spreadsheet's 15 digits, without an exponent, or as a date if it looks like one.
func (b *book) appendNumber(dst, stored []byte, l look) []byte {
	const digits = 15
	if l == plain && len(stored) <= digits && !bytes.ContainsAny(stored, "Ee") {
		if at := len(stored) - len(".000"); at > 0 && stored[at] == '.' {
			stored = bytes.TrimSuffix(stored, []byte("0")) // As text, 1.500 might be 1500.
		}
		return append(dst, stored...)
	}
	x, err := strconv.ParseFloat(string(stored), 64)
	if err != nil {
		return append(dst, stored...)
	}
	if l != plain {
		if spelled, ok := b.appendDate(dst, x, l); ok {
			return spelled
		}
	}
	var room [32]byte
	x, _ = strconv.ParseFloat(string(strconv.AppendFloat(room[:0], x, 'e', digits-1, 64)), 64)
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

// appendDate spells a count of days as ISO 8601 does, to the millisecond. It reports false if no such day exists.
func (b *book) appendDate(dst []byte, days float64, l look) ([]byte, bool) {
	const millisInDay, mostDays = 24 * 60 * 60 * 1000, 3e6
	if !(0 <= days && days < mostDays) {
		return nil, false
	}
	millis := int64(math.Round(days * millisInDay))
	whole, layout := int(millis/millisInDay), "2006-01-02T15:04:05.999"
	year, first := 1904, 1
	switch {
	case l == clock && whole == 0:
		layout = "15:04:05.999"
	case b.from1904:
	case whole == 0 || whole == 60: // The count takes in a 29 February 1900, which never was.
		return nil, false
	case whole < 60:
		year, first = 1900, 0
	default:
		year, first = 1900, -1
	}
	if l == day && millis%millisInDay == 0 {
		layout = time.DateOnly
	}
	t := time.Date(year, time.January, first+whole, 0, 0, 0, 0, time.UTC).Add(time.Duration(millis%millisInDay) * time.Millisecond)
	return t.AppendFormat(dst, layout), t.Year() <= 9999
}
