package views

import (
	"errors"
	"strings"

	"github.com/onepass/onepass/value"
)

var clockLayouts = []value.DateLayout{
	"HH:NN", "HH:NN:SS", "HH:NN:SS.TT", "HH:NN AM", "HH:NN:SS AM", "HH", "HHNN", "HHNNSS", "HHNNSSTT",
}

// typedLayouts are the ways to type a date of a grain other than Day.
var typedLayouts = map[value.Grain][]value.DateLayout{
	value.Year:        {"CCYY"},
	value.Month:       {"CCYY-MM", "CCYYMM"},
	value.Clock:       clockLayouts,
	value.Moment:      withClock("CCYY-MM-DD ", "CCYYMMDD ", "CCYYMMDD"),
	value.MicroClock:  append([]value.DateLayout{"HH:NN:SS.FFFFFF"}, clockLayouts...),
	value.MicroMoment: append([]value.DateLayout{"CCYY-MM-DD HH:NN:SS.FFFFFF"}, withClock("CCYY-MM-DD ", "CCYYMMDD ", "CCYYMMDD")...),
}

func withClock(days ...value.DateLayout) (layouts []value.DateLayout) {
	for _, day := range days {
		for _, clock := range clockLayouts {
			layouts = append(layouts, day+clock)
		}
	}
	return layouts
}

// ParseDate reads a constant that a user typed to go with dates of a grain: as
// outputs spell those, or as their digits. Except beside a time of day, it also
// takes a day in any spelling that leaves no doubt, whose grain is then Day.
func ParseDate(typed string, grain value.Grain) (*Expr, error) {
	for _, layout := range typedLayouts[grain] {
		if date, err := layout.Parse([]byte(strings.TrimSuffix(typed, "Z"))); err == nil {
			own, _ := layout.Grain()
			return Date(value.Regrain(date, own, grain), grain), nil
		}
	}
	switch {
	case grain.Dateless():
		return nil, errors.New("write a time as 23:59:00")
	case grain.Timed() && strings.Contains(typed, ":"): // as a day, it would lose its time
		return nil, errors.New("write a day and a time as 2026-01-31T23:59:00")
	}
	day, err := value.ParseDate([]byte(typed))
	switch {
	case errors.Is(err, value.ErrAmbiguousDate):
		return nil, errors.New("the order of day, month and year is in doubt: write it as 2026-01-31")
	case errors.Is(err, value.ErrNoDate): // whose advice is for a field
		return nil, errors.New("not a date: write it as 2026-01-31")
	case err != nil:
		return nil, err
	}
	return Date(day, value.Day), nil
}
