package extract_test

import (
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

const carryingPass = `
files:
  feed:
    paths: feed.txt
    format: lines
    fields:
      - {name: kind, type: text, length: 1}
      - {name: bank, type: text, length: 3, start: 2}
      - {name: batch, type: zoned, length: 3, start: 2}
      - {name: amount, type: zoned, length: 3, start: 2}
    when: {bank: kind = "F", batch: kind = "B", amount: kind = "D"}
    carry: [bank, batch]
views:
  payments:
    source: feed
    where: kind = "D"
    columns: [{name: bank}, {name: batch}, {name: amount}]
`

func TestCorrectedRejectsCarryTheirOwnHeaders(t *testing.T) {
	const (
		feed = "FAAA B001 D001 D00? B002 D003 B003 D00? D005 D00? FBBB D00? B00? D008 B005 D009"
		// A header stands once, and only if a rejected record is under it.
		rejects   = "FAAA B001 D00? B003 D00? D00? FBBB D00? B00? D008"
		good      = "bank,batch,amount AAA,1,1 AAA,2,3 AAA,3,5 BBB,5,9"
		corrected = "bank,batch,amount AAA,1,7 AAA,3,7 AAA,3,7 BBB,3,7 BBB,7,8"
	)
	lines := func(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }
	for _, batchSize := range []int{1, 2, 3, 100} {
		run := func(feed string) (dir string) {
			dir, pass := folder(t, map[string]string{"pass.yaml": carryingPass, "feed.txt": feed})
			if _, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: dir, BatchSize: batchSize, MaxRejects: 5}); err != nil {
				t.Fatal(err)
			}
			return dir
		}
		check := func(want string, path ...string) {
			if got := read(t, path...); got != lines(want) {
				t.Errorf("batches of %d: %s is %q, want %q", batchSize, path[len(path)-1], got, lines(want))
			}
		}
		first := run(lines(feed))
		check(good, first, "payments.csv")
		check(rejects, first, "rejects", "feed.txt")
		check(corrected, run(strings.ReplaceAll(read(t, first, "rejects", "feed.txt"), "?", "7")), "payments.csv")
	}
}
