package views

import (
	"strings"
	"testing"

	"github.com/onepass/onepass/value"
)

func TestParseDate(t *testing.T) {
	for _, c := range []struct {
		grain       value.Grain
		typed, want string
	}{
		{value.Day, "31 Jan 2026", "2026-01-31"},
		{value.Day, "03/04/2026", "the order of day, month and year is in doubt"},
		{value.Year, "2026", "2026"},
		{value.Year, "1/1/26", "the order of day, month and year is in doubt"},
		{value.Month, "2026-1", "2026-01"},
		{value.Month, "202611", "2026-11"},
		{value.Month, "2026-1-1", "2026-01-01"},
		{value.Clock, "1:23:45", "01:23:45"},
		{value.Clock, "1:23 PM", "13:23:00"},
		{value.Clock, "0930", "09:30:00"},
		{value.Clock, "23:59:59.99", "23:59:59.99"},
		{value.Clock, "2026-01-31", "write a time as"},
		{value.Moment, "2026-01-31T09:30:00Z", "2026-01-31T09:30:00"},
		{value.Moment, "2026-01-31-09.30.00", "2026-01-31T09:30:00"},
		{value.Moment, "2026-1-3 1:05 pm", "2026-01-03T13:05:00"},
		{value.Moment, "202601310930", "2026-01-31T09:30:00"},
		{value.Moment, "2026-01-31", "2026-01-31"},
		{value.Moment, "31 Jan 2026 09:30", "write a day and a time as"},
	} {
		date, err := ParseDate(c.typed, c.grain)
		if err != nil {
			if !strings.HasPrefix(err.Error(), c.want) {
				t.Errorf("%s: %v, want %s", c.typed, err, c.want)
			}
		} else if got := value.AppendDate(nil, int64(date.Int.Low), date.Type.Grain); string(got) != c.want {
			t.Errorf("%s is %s, want %s", c.typed, got, c.want)
		}
	}
}
