package ops

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Frequency starts a service at regular times, by the clock on the manager's wall.
type Frequency struct {
	// First is as it was written, CCYYMMDD HH:MM. Every later time is counted from it, so that the 31st survives February.
	First string
	Every int
	// Unit is MIN, H, D, W or M.
	Unit string
	Next time.Time
}

const frequencyLayout = "20060102 15:04"

var frequencyPattern = regexp.MustCompile(`^(\d{8} \d\d?:\d\d) ([1-9]\d{0,3}) ?(MIN|H|D|W|M)$`)

// ParseFrequency reads a first date and time and an interval, as in 20270215 14:00 1D.
func ParseFrequency(text string) (*Frequency, error) {
	if parts := frequencyPattern.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(text), " "))); parts != nil {
		if first, err := time.ParseInLocation(frequencyLayout, parts[1], time.Local); err == nil {
			every, _ := strconv.Atoi(parts[2])
			return &Frequency{First: parts[1], Every: every, Unit: parts[3], Next: first}, nil
		}
	}
	return nil, errors.New(`write a frequency as "20270215 14:00 1D": a real date, a time, and a number of MIN, H, D, W or M (months)`)
}

func (f *Frequency) String() string {
	return fmt.Sprintf("%s %d%s", f.Next.Local().Format(frequencyLayout), f.Every, f.Unit)
}

// longestUnit gives the most seconds in each unit: exactly for minutes and hours, and with room for summer time for the rest.
var longestUnit = map[string]int64{"MIN": 60, "H": 3600, "D": 25 * 3600, "W": 8 * 24 * 3600, "M": 32 * 24 * 3600}

// movePast skips any times that were missed, so that they are made up by one run.
func (f *Frequency) movePast(now time.Time) {
	first, _ := time.ParseInLocation(frequencyLayout, f.First, now.Location())
	surelyPast := int((now.Unix() - first.Unix()) / longestUnit[f.Unit] / int64(f.Every))
	for steps := surelyPast; !f.Next.After(now); steps++ {
		f.Next = addUnits(first, steps*f.Every, f.Unit)
	}
}

func addUnits(first time.Time, n int, unit string) time.Time {
	switch unit {
	case "D":
		return first.AddDate(0, 0, n)
	case "W":
		return first.AddDate(0, 0, 7*n)
	case "M":
		later := first.AddDate(0, n, 0)
		if later.Day() != first.Day() {
			return later.AddDate(0, 0, -later.Day()) // The month is too short, so its last day serves.
		}
		return later
	}
	return time.Unix(first.Unix()+int64(n)*longestUnit[unit], 0)
}
