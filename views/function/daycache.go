package function

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// dependsOnDayAlone reports whether a call gives a date or a small number, and all that varies in it is a day.
func dependsOnDayAlone(e *views.Expr) bool {
	isDay := func(t value.Type) bool { return t.Kind == value.KindDate && t.Grain == value.Day }
	varies := func(arg *views.Expr) bool { return arg.Op != views.OpConstant }
	small := e.Type.Kind == value.KindNumber && e.Type.Digits > 0 && e.Type.Digits <= 9
	return isDay(e.Args[0].Type) && (isDay(e.Type) || small) && !slices.ContainsFunc(e.Args[1:], varies)
}

// dayCache holds such a call's results, at the low bits of the CCYYMMDD. No two days of any four years have the same place.
type dayCache [1 << 13]struct{ day, result int32 }

// onceForEachDay runs a kernel only on the rows whose day is not in a cache.
func onceForEachDay(kernel views.RoutineFunc) views.RoutineFunc {
	const worthACache = 256 // rows
	var cache *dayCache
	var room []uint16
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		if cache == nil {
			if len(rows) < worthACache {
				kernel(dst, args, rows, fault)
				return
			}
			cache, room = new(dayCache), make([]uint16, 0, vector.Size)
			cache[0].day = -1
		}
		days, sound := args[0].Low, true
		unknown := cache.find(dst.Low, days, rows, room)
		if len(unknown) == 0 {
			return
		}
		kernel(dst, args, unknown, func(row int, reason string) {
			sound = false
			fault(row, reason)
		})
		for i := 0; sound && i < len(unknown); i++ {
			day := days[unknown[i]]
			entry := &cache[uint64(day)%uint64(len(cache))]
			entry.day, entry.result = int32(day), int32(dst.Low[unknown[i]])
		}
	}
}

// find sets the results of the rows whose days are known, and appends the other rows to a list.
func (c *dayCache) find(results, days *[vector.Size]int64, rows, unknown vector.Rows) vector.Rows {
	for _, row := range rows {
		day := days[row%vector.Size]
		entry := c[uint64(day)%uint64(len(c))]
		results[row%vector.Size] = int64(entry.result)
		if int64(entry.day) != day {
			unknown = append(unknown, row)
		}
	}
	return unknown
}
