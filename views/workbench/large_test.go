package workbench_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views/workbench/compose"
)

func large(j job) job {
	j.parms = words{"NUMBER_MODE=large"}
	return j
}

func TestLargeNumbersHaveThreeDecimals(t *testing.T) {
	calculated := func(j job) job {
		return summed(j).with(func(_ *job, v *compose.View) { v.Columns[0].Calculate = "COLUMN = COL.1 / 3" })
	}
	for name, c := range map[string]struct {
		job
		standard, large string
	}{
		"a result in a zoned column":   {simple("N NUMER 1", "2", "NUMER 6.5 signed: {N} / 3"), "06666F", "06670{"},
		"a result in a packed column":  {simple("N NUMER 1", "2", "PACKD 4.5 signed: {N} / 3"), "<0066667C>", "<0066667C>"},
		"a constant in arithmetic":     {simple("N NUMER 4", "1000", "NUMER 4.2 signed: {N} * 0.00125"), "012E", "012E"},
		"a field, half away from zero": {summed(simple("N NUMER 5.4", "00025|00025", "NUMER 5.4: {N}")), "00050", "00060"},
		"a result, half to even":       {summed(simple("N NUMER 5.4", "00025|00025", "NUMER 5.4: {N} * 1")), "00050", "00040"},
		"a format calculation":         {calculated(simple("N NUMER 1", "2", "BCD 3.5: {N}")), "<066666>", "<066700>"},
	} {
		t.Run(name, func(t *testing.T) {
			c.gives(t, c.standard)
			large(c.job).gives(t, c.large)
		})
	}
}

func TestLargeNumbersHaveTwentyWholeDigits(t *testing.T) {
	const twenty = "12345678901234567890"
	j := summed(simple("N NUMER 22.1", "0"+twenty+"5|0"+twenty+"5", "NUMER 22.1: {N}"))
	j.both(t, outcome{exit: 12, says: "0CA"})
	large(j).gives(t, "0246913578024691357810")
	j.inputs = files{"IN": "1" + twenty + "5"}
	large(j).both(t, outcome{exit: 12, says: "0CA"})
}

func TestExtractFilesOfLargeNumbers(t *testing.T) {
	j := large(summed(simple("N NUMER 22.2", "1234567890123456789025", "NUMER 22.2: {N}")))
	dir := t.TempDir()
	extract := func(j job, out string) string {
		options := pipeline.ExtractOptions{Options: pipeline.Options{Out: filepath.Join(dir, out)}}
		if _, err := pipeline.Extract(t.Context(), j.pass(t, false), options); err != nil {
			t.Fatal(err)
		}
		return options.Out
	}
	extracts := pipeline.Extracts{Paths: words{extract(j, "large")}, Bindings: []pipeline.Binding{{Name: "F0000001", Path: filepath.Join(dir, "sum"), RecordFormat: "VB"}}}
	// An entry is a column's number and 12 packed bytes, as on z/OS.
	if stored, _ := os.ReadFile(filepath.Join(dir, "large", "EXTR001")); !bytes.Contains(stored, variable("<000112345678901234567890250C>")[4:]) {
		t.Errorf("the extract file has %X", stored)
	}
	report, err := pipeline.Format(t.Context(), extracts, pipeline.Options{Out: filepath.Join(dir, "out")})
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "sum")); !bytes.Equal(got, variable("1234567890123456789025")) || report.Parameters["NUMBER_MODE"] != "LARGE" {
		t.Errorf("got %s, under %v", show(got), report.Parameters)
	}

	j.parms, j.inputs = nil, files{"IN": "0000000000000000000001"}
	extracts.Sites, extracts.Paths = [][]string{extracts.Paths, {extract(j, "standard")}}, nil
	if _, err := pipeline.Format(t.Context(), extracts, pipeline.Options{Out: filepath.Join(dir, "out")}); err == nil || !strings.Contains(err.Error(), "NUMBER_MODE") {
		t.Errorf("extracts of both modes gave %v", err)
	}
}
