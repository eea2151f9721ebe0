package parms

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/views"
)

func TestParse(t *testing.T) {
	p, err := Parse([]string{
		"RUN_DATE=20260101", "run_date = 2026-01-31", "FISCAL_DATE_OVERRIDE=7:20251231",
		"OPTIMIZE_PACKED_OUTPUT=n", "EXECUTE_IN_PARENT_THREAD=A", "USE_ZIIP=Y",
	}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	monthEnd := time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)
	if !p.RunDate.Equal(monthEnd) || !p.FiscalDate.Equal(monthEnd) || p.FiscalDates[7].Year() != 2025 || !p.RewriteSigns || p.Threads != 1 {
		t.Errorf("%+v", p)
	}
	if want := map[string]string{"FISCAL_DATE_OVERRIDE 7": "20251231", "OPTIMIZE_PACKED_OUTPUT": "N"}; !maps.Equal(p.Shown, want) {
		t.Errorf("the report would show %v", p.Shown)
	}
}

func TestMistakes(t *testing.T) {
	for line, want := range map[string]string{
		"TRACE":                         "KEYWORD=VALUE",
		"TRACE=yes":                     "Y or N",
		"period=1":                      "--set",
		"SOURCE_RECORD_LIMIT=-1":        "whole number",
		"FISCAL_DATE_OVERRIDE=20261231": "as in 1:20261231",
		"EXECUTE_IN_PARENT_THREAD=1":    "DUMMY",
	} {
		if _, err := Parse([]string{line}, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestLines(t *testing.T) {
	file := views.Document{Path: "EXTRPARM", Content: []byte("\uFEFF* Month end\r\n\r\nRUN_DATE = 20260228  the last day\r\nUTILITY=\r\n")}
	if lines, err := Lines(file); err != nil || !slices.Equal(lines, []string{"RUN_DATE=20260228", "UTILITY="}) {
		t.Errorf("got %q, %v", lines, err)
	}
	file.Content = append(file.Content, "RUN_DATE=soon"...)
	if _, err := Lines(file); err == nil || !strings.HasPrefix(err.Error(), "EXTRPARM:5: ") {
		t.Error(err)
	}
}

func TestRecordsOfAnotherFormatLoseNoParameter(t *testing.T) {
	for text, want := range map[string]string{
		fmt.Sprintf("%-40s%-40s", "TRACE=N", "RUN_DATE=20260228"):     "RUN_DATE may be a remark",
		fmt.Sprintf("%-40s%-40s", "* Month end", "RUN_DATE=20260228"): "RUN_DATE may be a remark",
		"\x00\x0b\x00\x00TRACE=N":                                     "length word",
	} {
		stored := new(views.HostView).Encode(text)
		if _, err := Lines(views.Document{Path: "EXTRPARM", Content: stored}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
