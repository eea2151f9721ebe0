package draft

import (
	"io"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/store"
)

func TestADraftIsCopiedOnlyIfSoundAndAllowed(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, target := t.TempDir(), store.Target{Name: "copy.csv", Path: "sent/copy.csv"}
	folder, err := Storage(store.NewLocal()).OpenFolder(t.Context(), dir)
	must(err)
	output, err := folder.Create(target)
	must(err)
	_, err = io.WriteString(output, "rows")
	must(err)
	must(output.Finish(1))
	must(folder.Publish(nil))
	folder.Close()

	d, err := Open(t.Context(), store.NewLocal(), dir)
	must(err)
	var stage storetest.Memory
	must(d.CopyTo(t.Context(), &stage, []store.Target{target}))
	if got := string(stage.Files[target.Name]); got != "rows" {
		t.Errorf("got %q", got)
	}
	if err := d.CopyTo(t.Context(), new(storetest.Memory), nil); err == nil || !strings.Contains(err.Error(), "which the pass does not") {
		t.Error(err)
	}
	storetest.Plant(t, dir, map[string]string{"0": "rose"})
	if err := d.CopyTo(t.Context(), new(storetest.Memory), []store.Target{target}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Error(err)
	}
}
