// Package stamp names runs and batches. A stamp is 26 bytes,
// yyyy-mm-dd-hh.mm.ss.nnnnnn in UTC, whose last three digits count from 001 to
// 999 and round again. Each is greater, as text, than every one drawn before it
// from the same store or the same server, whatever the clock does.
package stamp

import (
	"fmt"
	"strconv"
	"time"
)

// Stamp is a stamp. The empty one comes before all others.
type Stamp string

const (
	layout      = "2006-01-02-15.04.05.000"
	lastCounter = 999
)

// Parse checks that text is a stamp.
func Parse(text string) (Stamp, error) {
	if len(text) == len(layout)+3 {
		if at, counter := Stamp(text).parts(); counter > 0 && join(at, counter) == Stamp(text) {
			return Stamp(text), nil
		}
	}
	return "", fmt.Errorf("%.40q is not a stamp, such as 2027-02-15-14.00.00.123001", text)
}

// Time is when the stamp was drawn. Its counter stands for the microseconds, so a greater stamp has a later time.
func (s Stamp) Time() time.Time {
	at, counter := s.parts()
	return at.Add(time.Duration(counter) * time.Microsecond)
}

func (s Stamp) parts() (at time.Time, counter int) {
	if s != "" {
		at, _ = time.Parse(layout, string(s[:len(layout)]))
		counter, _ = strconv.Atoi(string(s[len(layout):]))
	}
	return at, counter
}

func join(at time.Time, counter int) Stamp {
	return Stamp(fmt.Sprintf("%s%03d", at.UTC().Format(layout), counter))
}

// next borrows a millisecond from the future if the counter wraps before the clock has passed s.
func (s Stamp) next(now time.Time) Stamp {
	at, counter := s.parts()
	if counter == lastCounter {
		at, counter = at.Add(time.Millisecond), 0
	}
	if now.After(at) {
		at = now
	}
	return join(at, counter+1)
}

func (s Stamp) following(n int) []Stamp {
	stamps := make([]Stamp, n)
	for i := range stamps {
		s = s.next(time.Now())
		stamps[i] = s
	}
	return stamps
}
