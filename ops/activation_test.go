package ops

import (
	"fmt"
	"testing"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops/site"
)

func TestAKeyIsQueuedOnlyOnce(t *testing.T) {
	ctx := t.Context()
	c, err := Connect(ctx, site.Access{Store: t.TempDir()})
	opstest.Must(t, err)
	defer c.Close()
	opstest.Must(t, c.services.Put(ctx, "post", Service{Definition: Definition{Name: "post", Input: "sales"}}))
	files := []Activation{{Path: "keyed", Key: "1"}}
	for i := range maxQueue - 1 {
		files = append(files, Activation{Path: fmt.Sprint(i)})
	}
	activate := func(want int) {
		t.Helper()
		_, err := c.Activate(ctx, "post", files...)
		opstest.Must(t, err)
		if service, err := c.Service(ctx, "post"); err != nil || len(service.Queue) != want {
			t.Fatalf("want %d files in the queue (%v)", want, err)
		}
	}
	activate(maxQueue)
	activate(maxQueue) // A repeat adds nothing, so a full queue is no reason to refuse it.
	if _, err := c.Activate(ctx, "post", Activation{Path: "one too many"}); err == nil {
		t.Error("the queue outgrew its limit")
	}
	opstest.Must(t, c.Deactivate(ctx, "post", "keyed", "0"))
	activate(maxQueue - 1)
}
