package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/exit"
)

func TestCancellingKillsChildren(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	file, err := programOf(t, 0, "child:hang", "hang").Read(ctx, exit.Use{Name: "mine", Kind: exit.Read})
	if err != nil {
		t.Fatal(err)
	}
	var child int
	if _, err := fmt.Fscanln(file, &child); err != nil {
		t.Fatal(err)
	}
	cancel()
	if _, err := io.ReadAll(file); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	for range 2000 {
		// A zombie is dead, and waits only for init.
		if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child)); err != nil || strings.Contains(string(status), ") Z ") {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Error("the child still runs")
}
