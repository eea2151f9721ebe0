package function

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/vector/memo"
	"github.com/onepass/onepass/views"
)

// dependsOnDayAlone reports whether a call gives a date or a small number, and all that varies in it is a day.
func dependsOnDayAlone(e *views.Expr) bool {
	isDay := func(t value.Type) bool { return t.Kind == value.KindDate && t.Grain == value.Day }
	varies := func(arg *views.Expr) bool { return arg.Op != views.OpConstant }
	small := e.Type.Kind == value.KindNumber && e.Type.Digits > 0 && e.Type.Digits <= 9
	return isDay(e.Args[0].Type) && (isDay(e.Type) || small) && !slices.ContainsFunc(e.Args[1:], varies)
}

// cachedDays gives no two days of any four years the same place in a cache, which goes by the low bits of CCYYMMDD.
const cachedDays = 1 << 13

// onceForEachDay runs a kernel only on the rows whose day is not in a cache.
func onceForEachDay(kernel views.RoutineFunc) views.RoutineFunc {
	const worthACache = 256 // rows
	var cache *memo.Batch[int64]
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		if cache == nil {
			if len(rows) < worthACache {
				kernel(dst, args, rows, fault)
				return
			}
			cache = memo.ForNumbers[int64](cachedDays)
		}
		unknown, sound := cache.Recall(args[0], rows, dst.Low), true
		if len(unknown) == 0 {
			return
		}
		kernel(dst, args, unknown, func(row int, reason string) {
			sound = false
			fault(row, reason)
		})
		for i := 0; sound && i < len(unknown); i++ {
			cache.Learn(args[0], unknown[i], dst.Low[unknown[i]])
		}
	}
}
