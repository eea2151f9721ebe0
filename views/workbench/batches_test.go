package workbench_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/onepass/onepass/views/workbench/compose"
)

// manyRecords fills several batches.
const manyRecords = 7000

func TestColumnsKeepTheirValuesAcrossBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var input, oftens, seldoms, twices words
	often, seldom, twice := "<00000000>", "<00000000>", "<00000000>"
	for i := range manyRecords {
		kind, number := "ABCS"[random.IntN(4)], fmt.Sprintf("%04d", i)
		if i == 100 || i == 6500 {
			kind = 'R'
		}
		input = append(input, string(kind)+number)
		switch kind {
		case 'S':
			continue
		case 'A':
			often, twice = number, "aaaa"
		case 'B':
			twice = number
		case 'R':
			seldom = number
		}
		oftens, seldoms, twices = append(oftens, often), append(seldoms, seldom), append(twices, twice)
	}
	j := simple("KIND ALNUM 1, N ALNUM 4", strings.Join(input, "|"))
	j.Views[0].Sources[0].Filter = `SKIPIF({KIND} = "S")`
	j.givesColumns(t,
		computed("often assigned", `ALNUM 4: IF {KIND} = "A" THEN COLUMN = {N} ENDIF`, oftens...),
		computed("seldom assigned", `ALNUM 4: IF {KIND} = "R" THEN COLUMN = {N} ENDIF`, seldoms...),
		computed("assigned twice", `ALNUM 4: IF {KIND} < "C" THEN COLUMN = {N} ENDIF IF {KIND} = "A" THEN COLUMN = "aaaa" ENDIF`, twices...),
		computed("copy of column 1", `ALNUM 4: COL.1`, oftens...),
	)
}

func TestAColumnSeesItsOwnLastValue(t *testing.T) {
	simple("N ALNUM 1", "1|3|2|5|4", `ALNUM 1: IF {N} > COL.1 THEN COLUMN = {N} ENDIF`).gives(t, "1|3|3|5|5")
}

func TestALookedUpNumberIsAtFaultEachTimeThatItIsUsed(t *testing.T) {
	rated := func(input string) job {
		j := simple("KEY ALNUM 1", input, "NUMER 3 signed: {Rate.RATE} * 2")
		j.Records = append(j.Records, compose.Record{Name: "RATES", Key: words{"KEY"}, Fields: words{"KEY ALNUM 1", "RATE NUMER 2"}})
		j.Lookups = lookups{{Name: "Rate", From: "IN", Steps: steps{{Record: "RATES", Key: words{"IN.KEY"}}}}}
		j.inputs["RATES"] = "A;12|B;34|X; 5"
		return j
	}
	sound := strings.Repeat("A|B|", manyRecords/2)
	doubled := strings.Repeat("02<C4>|06<C8>|", manyRecords/2)
	rated(sound+"A").gives(t, doubled+"02<C4>")
	rated(sound+"X").expect(t, false, outcome{exit: 12, says: "record 7001"})
	rated("X|"+sound+"X").expect(t, true, outcome{first: "01<C0>|" + doubled + "01<C0>", exit: 4})
}

func TestSortKeysAreConvertedHoweverOftenTheyRepeat(t *testing.T) {
	for _, distinct := range []int{7, 3500} {
		var input, keys, counts words
		for i := range manyRecords {
			input = append(input, fmt.Sprintf("<%05dF>", i%distinct))
		}
		for key := range distinct {
			keys, counts = append(keys, fmt.Sprintf("%04d", key)), append(counts, fmt.Sprintf("%04d", manyRecords/distinct))
		}
		counted := func(input words) job {
			return simple("KEY PACKD 3", strings.Join(input, "|"), "NUMER 4: {KEY}", "NUMER 4: 1").with(func(_ *job, view *compose.View) {
				view.Type, view.Columns[0].Sort, view.Columns[1].Subtotal = "SUMRY FILE", "ASCND", "SUM"
			})
		}
		counted(input).givesColumns(t, holds("key", keys...), holds("count", counts...))
		counted(append(input, "<10000F>")).expect(t, false, outcome{exit: 12, says: "record 7001"})
	}
}
