package extracts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
)

// The files here are large beside their sample, and differ only where it does not fall.
func TestAnInputCorrectedBetweenShares(t *testing.T) {
	hour := func(n int) time.Time { return time.Date(2026, 2, 1, n, 0, 0, 0, time.UTC) }
	const size, sample = 4 * pieceBytes, 2 * pieceBytes
	share := func(part int, middle byte, modified, started time.Time) *run {
		content := make([]byte, size)
		content[size/2] = middle
		id := identity{Name: "journal", Path: filepath.Join(t.TempDir(), "journal.dat"), Size: size}
		if err := os.WriteFile(id.Path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(id.Path, modified, modified); err != nil {
			t.Fatal(err)
		}
		if err := id.read(t.Context(), store.NewLocal(), sample); err != nil {
			t.Fatal(err)
		}
		return &run{Origin: Origin{Share: Share{part, 2}, Inputs: []identity{id}, Report: &control.Report{Started: started}}}
	}
	for name, c := range map[string]struct {
		first, second *run
		refusal       string
	}{
		"one file":                 {share(1, 0, hour(1), hour(2)), share(2, 0, hour(1), hour(5)), ""},
		"copies made beforehand":   {share(1, 0, hour(1), hour(3)), share(2, 0, hour(2), hour(3)), ""},
		"a clock that runs ahead":  {share(1, 0, hour(9), hour(2)), share(2, 0, hour(9), hour(3)), ""},
		"corrected for the second": {share(1, 0, hour(1), hour(2)), share(2, 1, hour(3), hour(4)), "after share 1/2 began"},
		"corrected for the first":  {share(1, 1, hour(3), hour(4)), share(2, 0, hour(1), hour(2)), "after share 2/2 began"},
	} {
		_, err := arrange([]*run{c.first, c.second})
		if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
