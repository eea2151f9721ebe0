package output

import (
	"bytes"
	"fmt"

	"github.com/onepass/onepass/internal/value"
)

// AppendEncoded appends UTF-8 text in a charset, or names the character that the charset lacks.
func AppendEncoded(dst, text []byte, charset value.Charset) ([]byte, error) {
	dst, ok := charset.AppendEncoded(dst, text)
	if ok {
		return dst, nil
	}
	var lacking rune
	bytes.IndexFunc(text, func(r rune) bool {
		lacking = r
		_, ok := charset.AppendEncoded(nil, []byte(string(r)))
		return !ok
	})
	return nil, fmt.Errorf("%s has no character %q (%U); choose an encoding that has, such as utf-8", charset.Name(), lacking, lacking)
}

// HundredthsInDay is the length of a day in the unit of Hundredths.
const HundredthsInDay = 24 * 60 * 60 * 100

// Hundredths counts the hundredths of a second from the start of 1970 to a date
// or time, or from midnight for a time of day.
func Hundredths(date int64, grain value.Grain) int64 {
	moment := value.Regrain(date, grain, value.Moment)
	day, clock := moment/1e8, moment%1e8
	return value.DayNumber(day)*HundredthsInDay + (clock/1e6*60+clock/1e4%100)*6000 + clock%1e4
}
