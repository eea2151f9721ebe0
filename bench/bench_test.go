package main

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for the benchmark as a process of a job.
func TestMain(m *testing.M) {
	if helperFor(os.Args[1:]) != nil {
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
	data, bin := t.TempDir(), t.TempDir()
	if err := build(bin); err != nil {
		t.Fatal(err)
	}
	checkProfiledNames(t, bin)
	if err := run([]string{"-rows", "4000", "-runs", "1", "-bin", bin, "-data", data, "-scratch", t.TempDir()}, &printed); err != nil {
		t.Fatal(err)
	}
	defaults, err := parseFlags(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range sections(4000, 1) {
		for _, c := range section.cases {
			if defaults.runsCase(c) && !strings.Contains(printed.String(), "| `"+c.name+"` |") {
				t.Errorf("no line for %s", c.name)
			}
		}
	}
	if left, _ := os.ReadDir(data); len(left) > 0 {
		t.Errorf("data left behind: %v", left)
	}
}

// checkProfiledNames finds a function that was renamed, whose time would silently drop out of the serial share.
func checkProfiledNames(t *testing.T, bin string) {
	programs, _ := filepath.Glob(filepath.Join(bin, "gvbmr95*"))
	program, err := os.ReadFile(programs[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Concat(oneAtATime, merging, mainThread, sharedOut, writing) {
		if !bytes.Contains(program, []byte(name)) {
			t.Errorf("gvbmr95 has no function %s: give profile.go its new name", name)
		}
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
		"      20ms   b\n   sortphase.(*Pool).forEach\n   runtime.main\n"+rule+
		"      40ms   c\n   ordered.(*Stream).place\n"+rule+
		"      80ms   d\n   os.(*File).WriteAt\n"+rule+
		"        1s   e\n"+rule, 1)
	if want := (profile{total: 1150 * time.Millisecond, serial: 50 * time.Millisecond, writing: 80 * time.Millisecond}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPeakIsTheCommandsOwn(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux's peaks are measured")
	}
	held := bytes.Repeat([]byte{1}, 200<<20)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r := runner{settings: settings{self: self}}
	if took, err := r.timeApart([]string{"true"}, 1); err != nil || took.Peak == 0 || took.Peak > int64(len(held)/2) {
		t.Errorf("a tiny command's peak is %d bytes (%v)", took.Peak, err)
	}
	runtime.KeepAlive(held)
}
