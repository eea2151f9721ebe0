package value

import (
	"cmp"
	"errors"
	"testing"
	"time"
)

func TestCalendarAgreesWithTime(t *testing.T) {
	layouts := map[DateLayout]string{"CCYY-DDD": "2006-002", "MM/DD/CCYY": "01/02/2006", "DDMMCCYY": "02012006"}
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.AddDate(0, 0, 97) {
		date := int64(day.Year()*1e4 + int(day.Month())*100 + day.Day())
		if DayNumber(date) != day.Unix()/86400 || string(AppendDate(nil, date, Day)) != day.Format(time.DateOnly) {
			t.Fatalf("%d: day %d, spelled %s", date, DayNumber(date), AppendDate(nil, date, Day))
		}
		for layout, reference := range layouts {
			text := layout.Append(nil, date, Day)
			if back, err := layout.Parse(text); string(text) != day.Format(reference) || back != date {
				t.Fatalf("%d in %s: %s, and back %d, %v", date, layout, text, back, err)
			}
		}
	}
}

func TestMicros(t *testing.T) {
	moment := time.Date(1969, 12, 31, 23, 59, 58, 250e6, time.UTC)
	if got := Micros(1969_12_31_23_59_58_25, Moment) / 1e4; got != moment.UnixMilli()/10 {
		t.Errorf("%s is %d", moment, got)
	}
	if got := Micros(1_02_03_04, Clock) / 1e4; got != 3723_04 {
		t.Errorf("01:02:03.04 is %d", got)
	}
}

func TestParseDate(t *testing.T) {
	for _, text := range []string{
		"2026-01-31", "2026/1/31", "2026.01.31", "20260131", " 2026-01-31 00:00:00", "2026-01-31T10:20:30.5+01:00",
		"31/01/2026", "1/31/2026 3:04 PM", "31.1.2026", "31-Jan-2026", "31-JAN-26", "31JAN2026", "31 January 2026",
		"31st January 2026", "Jan 31, 2026", "Saturday, January 31, 2026", "2026-Jan-31", "31. Jan. 2026",
	} {
		if got, err := ParseDate([]byte(text)); got != 20260131 {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"03/04/2026", "31/01/26", "26-01-31"} {
		if got, err := ParseDate([]byte(text)); !errors.Is(err, ErrAmbiguousDate) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "2026-02-30", "2026-31-01", "31012026", "2026-01", "Jan 2026", "2026-01-31x", "13/13/2026", "0000-01-01"} {
		if got, err := ParseDate([]byte(text)); err == nil {
			t.Errorf("%q was read as %d", text, got)
		}
	}
}

func TestLayouts(t *testing.T) {
	for written, want := range map[string]string{
		"yyyy-mm-dd":                "2026-09-03",
		"M/D/YYYY":                  "09/03/2026",
		"DD-MMM-YY":                 "03-SEP-26",
		"MONTH DD, CCYY":            "SEPTEMBER 03, 2026",
		"CCYYMM":                    "202609",
		"YYYY-MM-DDTHH:MM:SS":       "2026-09-03T14:05:06",
		"CCYYMMDDHHNNSSTT":          "2026090314050607",
		"MM/DD/CCYY HH:NN:SS AM/PM": "09/03/2026 02:05:06 PM",
		"HH:NN":                     "14:05",
	} {
		layout, err := ParseDateLayout(written)
		got := layout.Append(nil, 2026090314050607, Moment)
		if string(got) != want || err != nil {
			t.Errorf("%s: got %s, %v", written, got, err)
		}
		grain, _ := layout.Grain()
		if back, err := layout.Parse(got); string(layout.Append(nil, back, grain)) != want || err != nil {
			t.Errorf("%s: %s came back as %d, %v", written, got, back, err)
		}
	}
	for _, written := range []string{"", "-", "DD/DD", "QQ", "%Y-%m-%d", "CCMM"} {
		if layout, err := ParseDateLayout(written); err == nil {
			t.Errorf("%q was accepted as %s", written, layout)
		}
	}
}

func TestCenturyDigitsAndFractions(t *testing.T) {
	for _, c := range []struct{ layout, stored, iso, back string }{
		{"CYYMMDD", "0991231", "1999-12-31", ""},
		{"cyyddd", "160060", "2060-02-29", ""},
		{"CCYY-MM-DD-HH.NN.SS.FFFFFF", "9999-12-31-23.59.59.999999", "9999-12-31T23:59:59.999999", ""},
		{"CCYY-MM-DD-HH.NN.SS.FFFFFF", "0001-01-01-00.00.00.000001", "0001-01-01T00:00:00.000001", ""},
		{"CCYY-MM-DD HH:NN:SS.TTFFFF", "1969-12-31 23:59:59.5", "1969-12-31T23:59:59.500", "1969-12-31 23:59:59.500000"},
		{"HH:NN:SS.FFF", "08:00:07", "08:00:07", "08:00:07.000"},
		{"HHNNSSFFF", "235959007", "23:59:59.007", ""},
	} {
		layout, _ := ParseDateLayout(c.layout)
		grain, _ := layout.Grain()
		date, err := layout.Parse([]byte(c.stored))
		iso, back := string(AppendDate(nil, date, grain)), string(layout.Append(nil, date, grain))
		if err != nil || iso != c.iso || back != cmp.Or(c.back, c.stored) || FromMicros(Micros(date, grain), grain) != date {
			t.Errorf("%s in %s is %s, and back %s; %v", c.stored, layout, iso, back, err)
		}
	}
	if _, err := DateLayout("HH:NN:SS.FFF").Parse([]byte("08:00:07.1234")); err == nil {
		t.Error("a digit of a fraction was dropped")
	}
	late := FromMicros(time.Date(1969, 12, 31, 23, 59, 58, 999_999_000, time.UTC).UnixMicro(), MicroMoment)
	for grain, want := range map[Grain]int64{Day: 19691231, Moment: 19691231_235958_99, Clock: 235958_99, MicroClock: MicrosInDay - 1_000_001} {
		if got := Regrain(late, MicroMoment, grain); got != want {
			t.Errorf("in grain %d: got %d, want %d", grain, got, want)
		}
	}
	if err := (Format{Length: 7, Date: "CYYMMDD"}).PutDate(make([]byte, 7), 18991231, Day); err == nil {
		t.Error("1899 was stored as CYY")
	}
}
