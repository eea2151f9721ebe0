package ops

import (
	"testing"
	"time"
)

func TestFrequencyMovesPastNow(t *testing.T) {
	for _, c := range [][3]string{
		{"20270215 14:00 1D", "20270215 14:00", "20270216 14:00 1D"},
		{"20270215 14:00 1d", "20300701 15:00", "20300702 14:00 1D"},
		{"20270215 14:00 2W", "20270216 09:00", "20270301 14:00 2W"},
		{"20270215 14:00 15MIN", "20270215 14:31", "20270215 14:45 15MIN"},
		{"20270131 14:00 1M", "20270131 14:05", "20270228 14:00 1M"},
		{"20270131 14:00 1M", "20270228 14:05", "20270331 14:00 1M"},
	} {
		frequency, err := ParseFrequency(c[0])
		if err != nil {
			t.Fatal(err)
		}
		now, _ := time.ParseInLocation(frequencyLayout, c[1], time.Local)
		frequency.advance(now)
		if frequency.String() != c[2] {
			t.Errorf("%s at %s became %s, want %s", c[0], c[1], frequency, c[2])
		}
	}
}

func TestTheLastTimeRunsAndTheEarlierOnesAreMissed(t *testing.T) {
	for _, c := range []struct {
		frequency, now, due string
		missed              int
	}{
		{"20270215 23:30 1D", "20270216 08:00", "20270215 23:30", 0},
		{"20270215 23:30 1D", "20270219 08:00", "20270218 23:30", 3},
		{"20270131 02:00 1M", "20270401 00:00", "20270331 02:00", 2},
		{"20270101 00:00 1MIN", "20270103 00:00", "20270103 00:00", 2880},
	} {
		frequency, _ := ParseFrequency(c.frequency)
		first := frequency.next()
		now, _ := time.ParseInLocation(frequencyLayout, c.now, time.Local)
		due, missed, count := frequency.advance(now)
		if due.Format(frequencyLayout) != c.due || count != c.missed || len(missed) != min(count, maxMissed) || 0 < count && count < maxMissed && !missed[0].Equal(first) {
			t.Errorf("%+v: got %v, and %d missed", c, due, count)
		}
	}
}
