package ops

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Frequency starts a service at regular times, in the manager's local time.
type Frequency struct {
	// First is the first time as the user wrote it, CCYYMMDD HH:MM. Every later time is counted
	// from First, so that a monthly run on the 31st returns to the 31st after February.
	First string `json:"First"`
	Every int    `json:"Every"`
	// Unit is MIN, H, D, W or M.
	Unit string `json:"Unit"`
	// Next is zero until a manager has read First by its own clock, as the command's time zone may be another.
	Next time.Time `json:"Next"`
}

const frequencyLayout = "20060102 15:04"

var frequencyPattern = regexp.MustCompile(`^(\d{8} \d\d?:\d\d) ([1-9]\d{0,3}) ?(MIN|H|D|W|M)$`)

// ParseFrequency reads a first date and time and an interval, as in 20270215 14:00 1D.
func ParseFrequency(text string) (*Frequency, error) {
	if parts := frequencyPattern.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(text), " "))); parts != nil {
		if _, err := time.Parse(frequencyLayout, parts[1]); err == nil {
			every, _ := strconv.Atoi(parts[2])
			return &Frequency{First: parts[1], Every: every, Unit: parts[3]}, nil
		}
	}
	return nil, errors.New(`write a frequency as "20270215 14:00 1D": a real date, a time, and a number of MIN, H, D, W or M (months)`)
}

func (f *Frequency) String() string {
	return fmt.Sprintf("%s %d%s", f.next().Local().Format(frequencyLayout), f.Every, f.Unit)
}

// next is Next or, until that is settled, First in this process's time zone.
func (f *Frequency) next() time.Time {
	if !f.Next.IsZero() {
		return f.Next
	}
	first, _ := time.ParseInLocation(frequencyLayout, f.First, time.Local)
	return first
}

// settle sets Next, and reports whether there is a frequency.
func (f *Frequency) settle() bool {
	if f != nil {
		f.Next = f.next()
	}
	return f != nil
}

// after returns the frequency that replaces an old one. If they are the same, the times that have passed do not fall due again.
func (f *Frequency) after(old *Frequency) *Frequency {
	if f != nil && old != nil && f.First == old.First && f.Every == old.Every && f.Unit == old.Unit {
		return old
	}
	return f
}

// longestUnit gives the most seconds in each unit: exactly for minutes and hours, and with room for summer time for the rest.
var longestUnit = map[string]int64{"MIN": 60, "H": 3600, "D": 25 * 3600, "W": 8 * 24 * 3600, "M": 32 * 24 * 3600}

// due reports whether there is a frequency, and its next time has come.
func (f *Frequency) due(now time.Time) bool { return f != nil && !now.Before(f.next()) }

// atMostDaily reports whether no two of the frequency's times have the same date. It is true for nil.
func (f *Frequency) atMostDaily() bool {
	return f == nil || int64(f.Every)*longestUnit[f.Unit] >= 24*3600
}

// advance moves Next past now. It returns the last time that fell due, which is the time to run.
// Earlier due times are missed: it returns the latest maxMissed of them, and their total count.
func (f *Frequency) advance(now time.Time) (due time.Time, missed []time.Time, count int) {
	if !f.due(now) {
		return due, nil, 0
	}
	first, _ := time.ParseInLocation(frequencyLayout, f.First, now.Location())
	at := func(step int) time.Time { return addUnits(first, step*f.Every, f.Unit) }
	lastStepBy := func(t time.Time) int {
		step := max(int((t.Unix()-first.Unix())/longestUnit[f.Unit]/int64(f.Every)), 0)
		for !at(step + 1).After(t) {
			step++
		}
		return step
	}
	last := lastStepBy(now)
	count = last - lastStepBy(f.next())
	for step := last - min(count, maxMissed); step < last; step++ {
		missed = append(missed, at(step))
	}
	f.Next = at(last + 1)
	return at(last), missed, count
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
