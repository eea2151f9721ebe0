package extracts

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/store"
)

func hour(n int) time.Time { return time.Date(2026, 2, 1, n, 0, 0, 0, time.UTC) }

func expect(t *testing.T, name string, err error, refusal string) {
	t.Helper()
	if (err != nil) != (refusal != "") || err != nil && !strings.Contains(err.Error(), refusal) {
		t.Errorf("%s: %v", name, err)
	}
}

// Each share has hashed one of a file's two blocks, as shares of a large file do.
func TestSharesJoinOnlyOnProof(t *testing.T) {
	edition := func(n byte) []byte { return append([]byte{n}, make([]byte, store.SumBlock+9)...) }
	want, _ := store.SumBlocks(t.Context(), bytes.NewReader(edition(1)))
	const here, elsewhere = true, false
	share := func(part int, content []byte, modified time.Time, atHand bool) *run {
		var sum store.BlockSum
		sum.AddBlock(int64(part-1), content[(part-1)*store.SumBlock:min(part*store.SumBlock, len(content))])
		id := identity{Name: "journal", Path: filepath.Join(t.TempDir(), "journal.dat"), Size: int64(len(content)), Modified: modified, Part: sum.String(), PartBlocks: 1}
		if atHand {
			if err := os.WriteFile(id.Path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := os.Chtimes(id.Path, modified, modified); err != nil {
				t.Fatal(err)
			}
		}
		return &run{Origin: Origin{Share: Share{part, 2}, Inputs: []identity{id}, Report: &control.Report{Sources: []control.Source{{Path: id.Path}}}}}
	}
	for name, c := range map[string]struct {
		shares  site
		refusal string
	}{
		"one time":               {site{share(1, edition(1), hour(1), elsewhere), share(2, edition(1), hour(1), elsewhere)}, ""},
		"one time to the second": {site{share(1, edition(1), hour(1).Add(7), elsewhere), share(2, edition(1), hour(1), elsewhere)}, ""},
		"true copies":            {site{share(1, edition(1), hour(1), here), share(2, edition(1), hour(2), here)}, ""},
		"a stale copy":           {site{share(1, edition(1), hour(1), here), share(2, edition(0), hour(2), here)}, "their inputs differ"},
		"a copy out of reach":    {site{share(1, edition(1), hour(1), here), share(2, edition(1), hour(2), elsewhere)}, "cp -p"},
	} {
		err := c.shares.checkShares(t.Context(), store.NewLocal())
		expect(t, name, err, c.refusal)
		if got := c.shares[0].Report.Sources[0].Checksum; err == nil && got != want {
			t.Errorf("%s: the checksum is %s, want %s", name, got, want)
		}
	}
}

func TestVersion1SharesJoinByTheirOldRule(t *testing.T) {
	share := func(part int, modified, started time.Time) *run {
		return &run{Origin: Origin{Share: Share{part, 2}, Inputs: []identity{{Modified: modified}}, Report: &control.Report{Started: started}, version1: true}}
	}
	for name, c := range map[string]struct {
		shares  site
		refusal string
	}{
		"one file":                 {site{share(1, hour(1), hour(2)), share(2, hour(1), hour(5))}, ""},
		"copies made beforehand":   {site{share(1, hour(1), hour(3)), share(2, hour(2), hour(3))}, ""},
		"a clock that runs ahead":  {site{share(1, hour(9), hour(2)), share(2, hour(9), hour(3))}, ""},
		"corrected for the second": {site{share(1, hour(1), hour(2)), share(2, hour(3), hour(4))}, "after share 1/2 began"},
		"corrected for the first":  {site{share(1, hour(3), hour(4)), share(2, hour(1), hour(2))}, "after share 2/2 began"},
	} {
		expect(t, name, c.shares.checkShares(t.Context(), store.NewLocal()), c.refusal)
		if len(c.shares[0].Report.Noted) != 1 {
			t.Errorf("%s: there is no caution", name)
		}
	}
}
