package logictext

import (
	"fmt"
	"time"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

type clockBase uint8

const (
	runDate clockBase = iota
	fiscalDate
	batchDate
)

// Clock is RUNDAY(n) or one of its kin: a constant that is fixed when the run starts.
type Clock struct {
	place
	base clockBase
	// Grain is that of the value, and the unit of the offset.
	Grain  value.Grain
	offset int
}

var clocks = map[string]Clock{
	"RUNDAY":      {base: runDate, Grain: value.Day},
	"RUNMONTH":    {base: runDate, Grain: value.Month},
	"RUNYEAR":     {base: runDate, Grain: value.Year},
	"FISCALDAY":   {base: fiscalDate, Grain: value.Day},
	"FISCALMONTH": {base: fiscalDate, Grain: value.Month},
	"FISCALYEAR":  {base: fiscalDate, Grain: value.Year},
	"BATCHDATE":   {base: batchDate, Grain: value.Day},
}

func (c *Clock) String() string {
	for name, known := range clocks {
		switch {
		case known.base != c.base || known.Grain != c.Grain:
		case c.offset == 0:
			return name + "()"
		default:
			return fmt.Sprintf("%s(%d)", name, c.offset)
		}
	}
	return ""
}

// Digits returns the date as CCYYMMDD, whatever its Grain, for a view of that
// control record. An offset in months or years keeps the day, even one that the
// month lacks, as z/OS does. It reports false outside the years 1 to 9999.
func (c *Clock) Digits(settings *views.Settings, controlRecord int) (int64, bool) {
	base := settings.RunDate
	switch c.base {
	case batchDate:
		if base = settings.Now; settings.BatchDate != nil {
			base = settings.BatchDate()
		}
	case fiscalDate:
		var overridden bool
		if base, overridden = settings.FiscalDates[controlRecord]; !overridden {
			base = settings.FiscalDate
		}
	}
	year, month, day := base.Date()
	switch c.Grain {
	case value.Month:
		year, month, _ = time.Date(year, month+time.Month(c.offset), 1, 0, 0, 0, 0, time.UTC).Date()
	case value.Year:
		year += c.offset
	default:
		year, month, day = time.Date(year, month, day+c.offset, 0, 0, 0, 0, time.UTC).Date()
	}
	return int64(year)*10000 + int64(month)*100 + int64(day), year >= 1 && year <= 9999
}

func (p *parser) clock(c *Clock) Expr {
	p.expect("(")
	if !p.is(")") {
		sign := 1
		if p.accept("-") {
			sign = -1
		} else {
			p.accept("+")
		}
		c.offset = sign * p.whole()
	}
	p.expect(")")
	return c
}
