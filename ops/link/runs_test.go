package link

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/onepass/onepass/ops"
)

func TestARunWithoutItsReportIsPassedOver(t *testing.T) {
	run := ops.Run{Passes: []ops.Pass{{Dir: t.TempDir(), Out: "out"}}}
	for _, reports := range [][]string{nil, {filepath.Join(t.TempDir(), "gone.json")}} {
		if _, _, err := lastOutputs(t.Context(), ops.Outcome{Run: run, Reports: reports}); !errors.Is(err, errLost) {
			t.Errorf("with the reports %q: %v", reports, err)
		}
	}
}
