package output_test

import (
	"io"
	"strings"
	"testing"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/views"
)

func TestDiscardOnlyCounts(t *testing.T) {
	table := outputtest.Ledger("a.html")
	stage, result, err := table.Send(t, output.Discard, outputtest.Feeds[1])
	if err != nil || result.Rows != 4 || len(stage.Files) != 0 {
		t.Errorf("%d rows, %d files, %v", result.Rows, len(stage.Files), err)
	}
}

func TestSmallPiecesAreWrittenTogether(t *testing.T) {
	writes := 0
	stage := &storetest.Memory{Before: func(op storetest.Operation) error {
		if op.Name == "write" {
			writes++
		}
		return nil
	}}
	spec := output.Spec{Output: views.Output{Name: "a"}, Stage: stage}
	file, err := spec.Create(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	pieces := []string{"a", "b", strings.Repeat("c", 1<<20), "d", "e"}
	for _, piece := range pieces {
		if _, err := io.WriteString(file, piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := file.Finish(0); err != nil || writes != 3 || string(stage.Files["a"]) != strings.Join(pieces, "") {
		t.Errorf("%d bytes in %d writes: %v", len(stage.Files["a"]), writes, err)
	}
}

func TestSpoolSpillsOnlyPastItsMemory(t *testing.T) {
	scratch := new(storetest.Memory)
	spool := (&output.Spec{Scratch: scratch}).NewSpool(4)
	for files, pieces := range [][]string{{"ab", "cd"}, {"efg", "hi", "j"}} {
		for _, piece := range pieces {
			if err := spool.Append([]byte(piece)); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := spool.Take(nil); err != nil || string(got) != strings.Join(pieces, "") || scratch.NowOpen != files {
			t.Errorf("took %q for %q, with %d files: %v", got, pieces, scratch.NowOpen, err)
		}
	}
	if err := spool.Close(); err != nil || scratch.NowOpen != 0 {
		t.Errorf("%d files are left: %v", scratch.NowOpen, err)
	}
}
