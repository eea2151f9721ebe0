package main

import (
	"os"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for the benchmark in the case that runs it again.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == apiWord {
		main()
		return
	}
	m.Run()
}

func TestEveryCaseAgreesWithItsBaseline(t *testing.T) {
	if testing.Short() {
		t.Skip("builds and runs the commands")
	}
	var printed strings.Builder
	data := t.TempDir()
	if err := run([]string{"-rows", "4000", "-runs", "1", "-data", data, "-scratch", t.TempDir()}, &printed); err != nil {
		t.Fatal(err)
	}
	for _, section := range sections(4000, 1) {
		for _, c := range section.cases {
			if !strings.Contains(printed.String(), "| `"+c.name+"` |") {
				t.Errorf("no line for %s", c.name)
			}
		}
	}
	if left, _ := os.ReadDir(data); len(left) > 0 {
		t.Errorf("data left behind: %v", left)
	}
}

func TestDifferentOutputsFail(t *testing.T) {
	baseline := &result{checksums: map[string]uint32{"a.csv": 1}, rows: map[string]int64{"a": 5}}
	other := &result{checksums: map[string]uint32{"a.csv": 2}, rows: map[string]int64{"a": 5}}
	if sameBytes.check(other, baseline) == nil || sameBytes.check(new(result), baseline) == nil || sameRows.check(new(result), baseline) == nil {
		t.Error("a changed or missing output passed")
	}
	if err := sameRows.check(other, baseline); err != nil {
		t.Error(err)
	}
}

func TestSerialStacks(t *testing.T) {
	const rule = "-----------+-------------------\n"
	var got profile
	got.add("Type: cpu\n"+rule+
		"      10ms   a\n   runtime.main\n"+rule+
		"      20ms   b\n   sortphase.(*Pool).each\n   runtime.main\n"+rule+
		"      40ms   c\n   ordered.(*Stream).place\n"+rule+
		"      80ms   d\n   os.(*File).WriteAt\n"+rule+
		"        1s   e\n"+rule, 1)
	if want := (profile{total: 1150 * time.Millisecond, serial: 50 * time.Millisecond, writing: 80 * time.Millisecond}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
