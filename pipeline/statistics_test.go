package pipeline_test

import (
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Medians and distinct counts are worked out in memory, unless something sends their values through the sort.
func TestStatisticsInMemoryAndThroughTheSort(t *testing.T) {
	type row struct {
		text   string
		number *big.Int
		group  int
	}
	const view = "columns: [{name: b, sort: asc}, {name: texts, value: g, aggregate: count_distinct}, {name: numbers, value: a, aggregate: count_distinct}, {name: middle, value: a, aggregate: median}]"
	random := rand.New(rand.NewPCG(3, 0))
	spread := func(group int) row {
		// The texts have 1 to 12 bytes, and the longest differ only in their last few.
		return row{"x0000000"[:1+random.IntN(8)] + fmt.Sprint(random.IntN(3000)), big.NewInt(random.Int64N(1<<40) - 1<<39), group}
	}
	const count = 30_000
	lastIs := func(last row) func(int) row {
		return func(i int) row {
			if i == count-1 {
				return last
			}
			return spread(i % 3)
		}
	}
	for name, c := range map[string]struct {
		count int
		row   func(i int) row
	}{
		"groups of every size": {count, func(i int) row { return spread(random.IntN(1 + random.IntN(1+random.IntN(300)))) }},
		"one value is most of a group, but little of a sample": {count, func(i int) row {
			if group := i % 2; i < count*2/3 {
				return row{"x", big.NewInt(int64(2*group-1) << 50), group}
			}
			return spread(i % 2)
		}},
		"the ends of 64 bits": {count, func(i int) row {
			return row{"x", big.NewInt([]int64{-1 << 63, 1<<63 - 1}[i%2] ^ random.Int64N(1<<20)), i % 3}
		}},
		"a long text at the end":   {count, lastIs(row{"x000000012345", big.NewInt(1), 0})},
		"a wide number at the end": {count, lastIs(row{"x", new(big.Int).Lsh(big.NewInt(1), 64), 0})},
		"too many groups":          {80_000, func(i int) row { return spread(i % 70_000) }},
	} {
		t.Run(name, func(t *testing.T) {
			var lines, want []string
			groups := map[int][]row{}
			for i := range c.count {
				r := c.row(i)
				groups[r.group] = append(groups[r.group], r)
				lines = append(lines, fmt.Sprintf("%s%s,%s,%d", r.text, "      "[:random.IntN(7)], r.number, r.group))
			}
			for _, group := range slices.Sorted(maps.Keys(groups)) {
				rows, texts, numbers := groups[group], map[string]bool{}, map[string]bool{}
				for _, r := range rows {
					texts[r.text], numbers[r.number.String()] = true, true
				}
				slices.SortFunc(rows, func(a, b row) int { return a.number.Cmp(b.number) })
				middle := new(big.Rat).SetFrac(new(big.Int).Add(rows[(len(rows)-1)/2].number, rows[len(rows)/2].number), big.NewInt(2))
				want = append(want, fmt.Sprintf("%d,%d,%d,%s", group, len(texts), len(numbers), middle.FloatString(1)))
			}
			got, err := runRows(t, view, lines...)
			if err != nil || !slices.Equal(strings.Fields(got), want) {
				t.Errorf("got %.300s and %v; want %.300s", got, err, strings.Join(want, " "))
			}
		})
	}
}
