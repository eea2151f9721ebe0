package function

import (
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

var (
	dateAndCount = []Param{{Name: "date", Kind: Date}, {Name: "n", Kind: Whole}}
	twoDays      = []Param{{Name: "from", Kind: Day}, {Name: "to", Kind: Day}}
	aTime        = Param{Name: "time", Kind: Time}
)

var dateFunctions = []*Function{{
	Name: "ADDDAYS", Params: dateAndCount,
	Gives:   "the date n days later, at the same time of day",
	rewrite: inDaysIf(value.Month, value.Year), result: likeFirst, kernel: moving(addDays),
}, {
	Name: "ADDMONTHS", Params: dateAndCount,
	Gives:   "the date n months later; the month's last day if that month is too short",
	rewrite: inDaysIf(value.Year), result: likeFirst, kernel: moving(addMonths),
}, {
	Name: "MONTHSTART", Params: []Param{aDay},
	Gives:  "the first day of the date's month",
	result: likeFirst, kernel: counting(func(r *row) int64 { return r.date()/100*100 + 1 }),
}, {
	Name: "MONTHEND", Params: []Param{aDay},
	Gives:  "the last day of the date's month",
	result: likeFirst, kernel: counting(func(r *row) int64 { return value.LastDay(r.date()/100, value.Month) }),
}, {
	Name: "YEAR", Params: []Param{aDay},
	Gives:  "the year, as a number",
	result: wholeOf(4), kernel: counting(func(r *row) int64 { return r.date() / 1e4 }),
}, {
	Name: "QUARTER", Params: []Param{aDay},
	Gives:  "1 to 4",
	result: wholeOf(1), kernel: counting(func(r *row) int64 { return (r.date()/100%100 + 2) / 3 }),
}, {
	Name: "MONTH", Params: []Param{aDay},
	Gives:  "1 to 12",
	result: wholeOf(2), kernel: counting(func(r *row) int64 { return r.date() / 100 % 100 }),
}, {
	Name: "DAY", Params: []Param{aDay},
	Gives:  "1 to 31",
	result: wholeOf(2), kernel: counting(func(r *row) int64 { return r.date() % 100 }),
}, {
	Name: "WEEKDAY", Params: []Param{aDay},
	Gives:  "1 for Monday to 7 for Sunday",
	result: wholeOf(1), kernel: counting(func(r *row) int64 { return (value.DayNumber(r.date())-firstDay)%7 + 1 }),
}, {
	Name: "HOUR", Params: []Param{aTime},
	Gives:  "0 to 23",
	result: wholeOf(2), kernel: counting(func(r *row) int64 { return r.date() / 1e6 }),
}, {
	Name: "MINUTE", Params: []Param{aTime},
	Gives:  "0 to 59",
	result: wholeOf(2), kernel: counting(func(r *row) int64 { return r.date() / 1e4 % 100 }),
}, {
	Name: "DAYSBETWEEN", Params: twoDays,
	Gives:   "the days from one date to the other",
	rewrite: span(value.Day),
}, {
	Name: "MONTHSBETWEEN", Params: twoDays,
	Gives:   "the calendar months from one date to the other, ignoring the days",
	rewrite: span(value.Month),
}, {
	Name: "YEARSBETWEEN", Params: twoDays,
	Gives:   "the calendar years from one date to the other, ignoring months and days",
	rewrite: span(value.Year),
}, {
	Name: "DAYS360", Params: []Param{twoDays[0], twoDays[1], {Name: `"basis"`, Kind: Literal}},
	Gives:   "the days from one date to the other in 30-day months, for interest. The [basis](#day-counts) is `\"30/360\"` or `\"30E/360\"`",
	rewrite: checkBasis, result: wholeOf(7), kernel: countDays360,
}, PartsShown}

// PartsShown makes one value of the dates that a layout shows alike, by giving them all the same other parts.
var PartsShown = &Function{
	Name: "PARTS_SHOWN", Params: []Param{{Name: "date"}, {Name: "layout", Kind: Literal}},
	rewrite: func(c *Call) (*views.Expr, *Mistake) {
		if c.Args[0].Type.Kind != value.KindDate {
			return nil, &Mistake{Wanted: "a date"}
		}
		_, mistake := c.layout()
		return nil, mistake
	},
	result: likeFirst,
	kernel: func(c *Call) views.RoutineFunc {
		layout, _ := c.layout()
		shown, grain := layout.Parts(), c.Args[0].Type.Grain
		return counting(func(r *row) int64 { return shown.Only(r.date(), grain) })(c)
	},
}

func span(unit value.Grain) func(*Call) (*views.Expr, *Mistake) {
	return func(c *Call) (*views.Expr, *Mistake) { return views.Span(unit, c.Args[0], c.Args[1]), nil }
}

// inDaysIf brings a date to its first day, if its grain is too coarse to be moved.
func inDaysIf(grains ...value.Grain) func(*Call) (*views.Expr, *Mistake) {
	return func(c *Call) (*views.Expr, *Mistake) {
		for _, grain := range grains {
			if c.Args[0].Type.Grain == grain {
				c.Args[0] = views.Regrain(c.Args[0], value.Day)
			}
		}
		return nil, nil
	}
}

// firstDay, a Monday, and lastDay are the day numbers of the calendar's ends.
var firstDay, lastDay = value.DayNumber(1_01_01), value.DayNumber(9999_12_31)

// moving makes a kernel that moves a date's day, and keeps its grain and its time. The move reports false outside the calendar.
func moving(move func(day, n int64) (int64, bool)) func(*Call) views.RoutineFunc {
	return func(c *Call) views.RoutineFunc {
		grain := c.Args[0].Type.Grain
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			for _, row := range rows {
				i := row % vector.Size
				date := args[0].Low[i]
				day := date
				if grain != value.Day {
					day = value.Regrain(date, grain, value.Day)
				}
				moved, ok := move(day, wholeAt(args[1], i))
				switch {
				case !ok:
					fault(int(i), "the result would be outside the years 1 to 9999")
					moved = date
				case grain != value.Day:
					moved = date + value.Regrain(moved, value.Day, grain) - value.Regrain(day, value.Day, grain)
				}
				dst.Low[i] = moved
			}
		}
	}
}

func addDays(day, n int64) (int64, bool) {
	number := value.DayNumber(day) + n
	return value.DayOfNumber(number), firstDay <= number && number <= lastDay
}

func addMonths(day, n int64) (int64, bool) {
	months := day/1e4*12 + day/100%100 - 1 + n
	month := months/12*100 + months%12 + 1
	return min(month*100+day%100, value.LastDay(month, value.Month)), 12 <= months && months < 12*10_000
}

// The day-count conventions of DAYS360.
const bondBasis, eurobondBasis = "30/360", "30E/360"

func basisOf(c *Call) string { return strings.ToUpper(spelt(c.Settings[0])) }

func checkBasis(c *Call) (*views.Expr, *Mistake) {
	if basis := basisOf(c); basis != bondBasis && basis != eurobondBasis {
		return nil, mistakef(2, "the basis must be %q (bond basis) or %q (Eurobond basis)", bondBasis, eurobondBasis)
	}
	return nil, nil
}

func countDays360(c *Call) views.RoutineFunc {
	eurobond := basisOf(c) == eurobondBasis
	return counting(func(r *row) int64 { return days360(r.date(), r.args[1].Low[r.at%vector.Size], eurobond) })(c)
}

// days360 counts the days between two CCYYMMDD dates as if every month had 30. Swapping the dates changes only the sign.
func days360(from, to int64, eurobond bool) int64 {
	if from > to {
		return -days360(to, from, eurobond)
	}
	fromDay, toDay := min(from%100, 30), to%100
	if eurobond || fromDay == 30 {
		toDay = min(toDay, 30)
	}
	return 360*(to/1e4-from/1e4) + 30*(to/100%100-from/100%100) + toDay - fromDay
}
