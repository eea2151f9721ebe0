package extract_test

import (
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// lines makes a line of each word.
func lines(words string) string { return strings.ReplaceAll(words, " ", "\n") + "\n" }

// runFeed runs a pass over feed.txt, setting bad records aside, and returns the folder of its outputs.
func runFeed(t *testing.T, passFile, feed string, batchSize int) (dir string) {
	t.Helper()
	dir, pass := folder(t, map[string]string{"pass.yaml": passFile, "feed.txt": feed})
	if _, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: dir, BatchSize: batchSize, MaxRejects: 5}); err != nil {
		t.Fatal(err)
	}
	return dir
}

const doubtfulPass = `
files:
  feed:
    paths: feed.txt
    format: csv
    fields: [{name: kind}, {name: level, type: number}, {name: bank}]
    when: {bank: kind = "H" AND level = 0}
    carry: [bank]
views:
  payments: {source: feed, where: kind = "D", columns: [bank, level]}
`

func TestRecordsAreRejectedWithWhatMayBeTheirHeader(t *testing.T) {
	// A bad row is rejected itself. No view reads the level of the other records.
	for _, doubtful := range []string{"H,0,BBB,", "H,?,BBB", "H,?,BBB H,?,ZZZ"} {
		for _, batchSize := range []int{1, 2, 3, 100} {
			dir := runFeed(t, doubtfulPass, lines("kind,level,bank H,0,AAA "+doubtful+" D,1,x D,2,x H,0,CCC D,3,x"), batchSize)
			got := read(t, dir, "payments.csv") + read(t, dir, "rejects", "feed.txt")
			if want := lines("bank,level CCC,3 kind,level,bank H,0,AAA " + doubtful + " D,1,x D,2,x"); got != want {
				t.Errorf("after %s, in batches of %d: the rows and the rejects are %q, want %q", doubtful, batchSize, got, want)
			}
		}
	}
}

func TestADoubtfulHeaderStopsOnlyWhatCarriesFromIt(t *testing.T) {
	for _, batchSize := range []int{1, 100} {
		run := func(feed string) error {
			dir, pass := folder(t, map[string]string{"pass.yaml": doubtfulPass, "feed.txt": lines("kind,level,bank " + feed)})
			_, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: dir, BatchSize: batchSize})
			return err
		}
		if err := run("H,?,AAA H,0,BBB D,1,x H,?,CCC"); err != nil {
			t.Errorf("batches of %d: %v", batchSize, err)
		}
		const want = "record 4: record 2 may be its header"
		if err := run("H,0,AAA H,?,BBB T,0,x D,1,x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("batches of %d: the error is %v, want %s", batchSize, err, want)
		}
	}
}

func TestCorrectedRejectsCarryTheirOwnHeaders(t *testing.T) {
	const pass = `
files:
  feed:
    paths: feed.txt
    format: lines
    fields:
      - {name: kind, type: text, length: 1}
      - {name: bank, type: text, length: 3, start: 2}
      - {name: batch, type: zoned, length: 3, start: 2}
      - {name: amount, type: zoned, length: 3, start: 2}
    when: {bank: kind = "F", batch: BATCH, amount: kind = "D"}
    carry: [bank, batch]
views:
  payments: {source: feed, where: kind = "D", columns: [bank, batch, amount]}
`
	for _, c := range []struct{ name, batch, feed, rejects, good, corrected string }{
		{
			name:      "a header stands once, and only if a rejected record is under it",
			batch:     `kind = "B"`,
			feed:      "FAAA B001 D001 D00? B002 D003 B003 D00? D005 D00? FBBB D00? B00? D008 B005 D009",
			rejects:   "FAAA B001 D00? B003 D00? D00? FBBB D00? B00? D008",
			good:      "AAA,1,1 AAA,2,3 AAA,3,5 BBB,5,9",
			corrected: "AAA,1,7 AAA,3,7 AAA,3,7 BBB,3,7 BBB,7,8",
		},
		{
			name:      "a header comes with the one that made it a header",
			batch:     `kind = "B" AND bank = "AAA"`,
			feed:      "FZZZ FAAA B001 FBBB B002 FCCC D001 D00? FAAA B003 FDDD D00?",
			rejects:   "FAAA B001 FCCC D00? FAAA B003 FDDD D00?",
			good:      "CCC,1,1",
			corrected: "CCC,1,7 DDD,3,7",
		},
	} {
		pass := strings.Replace(pass, "BATCH", c.batch, 1)
		for _, batchSize := range []int{1, 2, 3, 100} {
			check := func(want string, path ...string) {
				if got := read(t, path...); got != lines(want) {
					t.Errorf("%s, in batches of %d: %s is %q, want %q", c.name, batchSize, path[len(path)-1], got, lines(want))
				}
			}
			first := runFeed(t, pass, lines(c.feed), batchSize)
			check("bank,batch,amount "+c.good, first, "payments.csv")
			check(c.rejects, first, "rejects", "feed.txt")
			second := runFeed(t, pass, strings.ReplaceAll(read(t, first, "rejects", "feed.txt"), "?", "7"), batchSize)
			check("bank,batch,amount "+c.corrected, second, "payments.csv")
		}
	}
}

func TestPriorDoesNotCarryFromADoubtfulHeader(t *testing.T) {
	passFile := strings.Replace(doubtfulPass, `kind = "D", columns: [bank, level]`, `record_number = 3, columns: [{name: before, value: PRIOR(bank)}]`, 1)
	for _, batchSize := range []int{1, 100} {
		dir, pass := folder(t, map[string]string{"pass.yaml": passFile, "feed.txt": lines("kind,level,bank H,0,AAA H,?,BBB H,0,CCC")})
		_, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: dir, BatchSize: batchSize})
		if want := "record 3: PRIOR needs the header"; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("batches of %d: the error is %v, want %s", batchSize, err, want)
		}
	}
}
