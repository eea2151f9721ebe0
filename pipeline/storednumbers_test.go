package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// readBack writes some rows in a format, and reads them with some keys and decimals.
func readBack(t *testing.T, format, amounts, keys string, decimals int) (string, error) {
	t.Helper()
	written, _, err := staged(t, map[string]string{
		"pass.yaml": "files:\n  in: {paths: in.csv, fields: [k, {name: a, type: number, decimals: 3}]}\nviews:\n  v: {source: in, columns: all, output: " + format + "}\n",
		"in.csv":    "k,a\n" + amounts,
	}, pipeline.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const pass = "files:\n  in: {paths: v.%s, %sfields: [{name: a, type: number, decimals: %d}]}\nviews:\n  v: {source: in, columns: all}\n"
	read, _, err := staged(t, map[string]string{"pass.yaml": fmt.Sprintf(pass, format, keys, decimals), "v." + format: written["v."+format]}, pipeline.Options{})
	return read["v.csv"], err
}

func TestStoredNumbersIgnoreTheMarksOfText(t *testing.T) {
	for _, format := range []string{"jsonl", "parquet", "xlsx"} {
		for _, keys := range []string{"", `thousands: ".", `, `decimal: ",", `, `thousands: ",", `} {
			if got, err := readBack(t, format, "x,1.125\n", keys, 3); got != "a\n1.125\n" {
				t.Errorf("%s with %s: got %q, %v", format, keys, got, err)
			}
			if got, err := readBack(t, format, "x,1.500\n", keys, 2); got != "a\n1.50\n" {
				t.Errorf("%s with %s: got %q, %v", format, keys, got, err)
			}
		}
	}
}

func TestAMessageNamesAWorkbooksCell(t *testing.T) {
	if _, err := readBack(t, "xlsx", "x,1\ny,1.125\n", "", 2); err == nil || !strings.Contains(err.Error(), ", column B: field a") {
		t.Errorf("got %v", err)
	}
}
