package link

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"pgregory.net/rapid"
)

func measured(t *testing.T, s Settings, content string) Entry {
	t.Helper()
	entry := Entry{Name: "f", Settings: s}
	if err := entry.measure(t.Context(), iotest.OneByteReader(strings.NewReader(content)), io.Discard); err != nil {
		t.Fatal(err)
	}
	return entry
}

func TestRecordCounts(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := io.WriteString(w, "a\nb\nc\n"); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		settings Settings
		content  string
		want     int64
	}{
		{Settings{Framing: Lines}, "", 0},
		{Settings{Framing: Lines}, "a\r\n\"b\nc", 3},
		{Settings{Framing: CSV, Quote: `"`}, "h\n\"a\n\"\"b\"\nc\n", 3},
		{Settings{Framing: CSV, Quote: `'`}, "'a\nb'\n\"c\n", 2},
		{Settings{Framing: Fixed, Length: 3}, "abcdef", 2},
		{Settings{Framing: Variable}, "\x00\x05\x00\x00a\x00\x04\x00\x00", 2},
		{Settings{Framing: Variable}, "\x00\x04\x00\x01" + strings.Repeat("x", 65536), 1},
		{Settings{Framing: Variable}, "\x00\x00\x00\x00", 0},
		{Settings{Framing: Whole}, "a\nb\n", 1},
		{Settings{Framing: Lines, Compression: "gzip"}, zipped.String(), 3},
		{Settings{Framing: Lines, Compression: "gzip"}, "not gzip at all\n", 0},
	} {
		if got := measured(t, c.settings, c.content); got.Records != c.want || got.Bytes != int64(len(c.content)) {
			t.Errorf("%+v of %.30q: %d records in %d bytes, want %d records", c.settings, c.content, got.Records, got.Bytes, c.want)
		}
	}
}

func TestCSVCountIsThatOfTheRowsWritten(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		rows := rapid.SliceOf(rapid.SliceOfN(rapid.StringOf(rapid.SampledFrom([]rune("a,\"\n"))), 2, 2)).Draw(r, "rows")
		var content strings.Builder
		if err := csv.NewWriter(&content).WriteAll(rows); err != nil {
			r.Fatal(err)
		}
		if got := measured(t, Settings{Framing: CSV, Quote: `"`}, content.String()).Records; got != int64(len(rows)) {
			r.Fatalf("%d records, want %d", got, len(rows))
		}
	})
}

func TestVerifyNamesWhatDiffers(t *testing.T) {
	entry := measured(t, Settings{Framing: Lines}, "a\nb\n")
	miscounted := entry
	miscounted.Records++
	for want, err := range map[string]error{
		"has 2 bytes":   entry.verify(t.Context(), strings.NewReader("a\n"), io.Discard),
		"its checksum":  entry.verify(t.Context(), strings.NewReader("a\nc\n"), io.Discard),
		"has 2 records": miscounted.verify(t.Context(), strings.NewReader("a\nb\n"), io.Discard),
	} {
		if !errors.Is(err, errDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := entry.verify(t.Context(), iotest.ErrReader(io.ErrClosedPipe), io.Discard); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failure to read gave %v", err)
	}
}

func TestFileNamesStayInTheirFolder(t *testing.T) {
	named := func(names ...string) (entries []Entry) {
		for _, name := range names {
			entries = append(entries, Entry{Name: name, Settings: Settings{Compression: "none", Framing: Lines}})
		}
		return entries
	}
	for _, names := range [][]string{
		{}, {""}, {"."}, {".."}, {"../x"}, {"a/../../x"}, {"/x"}, {`..\x`}, {"a//b"}, {"a/"}, {"a\x00"}, {"a\n"},
		{".onepass/journal"}, {strings.Repeat("n", 256)}, {"a", "a/b"},
	} {
		if _, err := checkEntries(named(names...)); err == nil {
			t.Errorf("%q were let through", names)
		}
	}
	entries := named("a b.csv", "région/x..y", "a b.csv")
	if kept, err := checkEntries(entries); err != nil || len(kept) != 2 {
		t.Errorf("kept %v, %v; want the duplicate skipped", kept, err)
	}
	entries[2].Bytes++
	if _, err := checkEntries(entries); err == nil {
		t.Error("two different files were let through under one name")
	}
}

func TestSelection(t *testing.T) {
	links, linksErr := ParseRange("Leeds/b..york/a", Parse)
	runs, runsErr := ParseRange("9..", ParseNumber)
	if err := errors.Join(linksErr, runsErr); err != nil {
		t.Fatal(err)
	}
	s := Selection{Links: links, Runs: runs}
	for name, want := range map[Name]bool{{"leeds", "a"}: false, {"leeds", "b"}: true, {"ripon", "z"}: true, {"york", "a"}: true, {"york", "b"}: false} {
		if s.holds(name, Number{10, 1}) != want || s.holds(name, Number{8, 1}) {
			t.Errorf("%s: want %v for run 10, and false for run 8", name, want)
		}
	}
	for _, text := range []string{"", "0", "1..x", "1...2"} {
		if _, err := ParseRange(text, ParseNumber); err == nil {
			t.Errorf("%q was read as a range", text)
		}
	}
}
