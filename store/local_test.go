package store_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/store"
)

func TestGlob(t *testing.T) {
	root := t.TempDir()
	storetest.Plant(t, root, map[string]string{"b/j-2": "", "b/j-1": "", "b/.j-3": "", "b/j-dir/x": "", "a/j-9": "", "[2026]/j-5": "", "2/j-6": ""})
	for pattern, want := range map[string]string{
		"b/*": "b/j-1 b/j-2", "?/j-[19]": "a/j-9 b/j-1", "b/.*": "b/.j-3", "[2026]/j-*": "[2026]/j-5", "none/*": "", "b/j-1/*": "", "b/j-1": "b/j-1",
	} {
		paths, err := local().Glob(t.Context(), filepath.Join(root, pattern))
		must(t, err)
		if got := strings.ReplaceAll(filepath.ToSlash(strings.Join(paths, " ")), filepath.ToSlash(root)+"/", ""); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestAnInputKeepsItsLengthOrFails(t *testing.T) {
	path := filepath.Join(t.TempDir(), "input")
	must(t, os.WriteFile(path, []byte("12345"), 0o600))
	input, err := local().Open(t.Context(), path)
	must(t, err)
	must(t, os.WriteFile(path, []byte("1234567890"), 0o600))
	if content, err := io.ReadAll(input); string(content) != "12345" || err != nil {
		t.Errorf("after growing: %q, %v", content, err)
	}
	must(t, os.Truncate(path, 3))
	if _, err := input.ReadAt(make([]byte, 5), 0); err == nil || !strings.Contains(err.Error(), "shrank") {
		t.Errorf("after shrinking: %v", err)
	}
	must(t, input.Close())
}

func TestCancellingFreesAReaderOfAnIdlePipe(t *testing.T) {
	reader, writer := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	input, err := (&store.Local{Stdin: reader}).Open(ctx, "-")
	must(t, err)
	go cancel()
	if _, err := input.Read(make([]byte, 1)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	must(t, writer.Close())
}

func TestScratchLeavesNothingAndClearsWhatWasLeft(t *testing.T) {
	dir := t.TempDir()
	storetest.Plant(t, dir, map[string]string{"onepass-KILLED.spill": "x", "other.spill": "x"})
	temp, err := local().Scratch(dir).Temp()
	must(t, err)
	_, err = temp.WriteAt([]byte("rows"), 2)
	must(t, err)
	back := make([]byte, 4)
	_, err = temp.ReadAt(back, 2)
	must(t, errors.Join(err, temp.Close()))
	if left := storetest.Tree(t, dir); string(back) != "rows" || len(left) != 1 || left["other.spill"] == "" {
		t.Error(string(back), left)
	}
}
