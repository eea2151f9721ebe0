package function

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

func TestCachedDaysGiveTheCalendarsResultsAndFaultEveryTime(t *testing.T) {
	day := value.Type{Kind: value.KindDate, Grain: value.Day}
	call, mistake := Named("ADDDAYS").Build(CallSite{}, views.ColumnValue(0, day), views.Integer(45))
	if mistake != nil || !dependsOnDayAlone(call) {
		t.Fatalf("the call is not one to cache: %v", mistake)
	}
	digits := func(t time.Time) int64 { return int64(t.Year()*10000 + int(t.Month())*100 + t.Day()) }
	days, count, got := vector.New(vector.Column{Type: day}), vector.New(vector.Column{Type: call.Args[1].Type}), vector.New(vector.Column{Type: day})
	kernel, random := Kernel(call), rand.New(rand.NewPCG(1, 2))
	for batch := range 100 {
		var want [vector.Size]time.Time
		for row := range want {
			// Thirty years share places in the cache. The last days of 9999 have no result.
			from := time.Date(2000, 1, 1+random.IntN(30*365), 0, 0, 0, 0, time.UTC)
			if batch%10 == 9 && row%50 == 0 {
				from = time.Date(9999, 12, 1+random.IntN(3), 0, 0, 0, 0, time.UTC)
			}
			days.Low[row], count.Low[row], want[row] = digits(from), 45, from.AddDate(0, 0, 45)
		}
		var faulted vector.Mask
		kernel(got, []*vector.Vector{days, count}, vector.FirstRows(vector.Size), func(row int, _ string) { faulted.Set(row) })
		for row, date := range want {
			if past := date.Year() > 9999; faulted.Has(row) != past || !past && got.Low[row] != digits(date) {
				t.Fatalf("45 days after %d is %d; faulted: %t", days.Low[row], got.Low[row], faulted.Has(row))
			}
		}
	}
}
