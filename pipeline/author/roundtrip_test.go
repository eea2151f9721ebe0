package author_test

import (
	"encoding/csv"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
)

// column is a random column: how a pass reads it and a fixed output stores it, the picture of that, and its cells.
type column struct {
	field, stored, picture string
	cell                   func() string
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomColumn(r *rand.Rand) column {
	texts := []string{"Desk", "a, b", `5" disk`, "Zoë", "x;y|z", "007", "12", "1,234", "03/04/2026", "Total", "n/a", "=1+1", "-", "----", "#", " lead", "two\nlines", "c1"}
	switch r.IntN(5) {
	case 0:
		return column{"type: text", "length: 12", "X(12)", func() string { return pick(r, "", pick(r, texts...), "word"+fmt.Sprint(r.IntN(9))) }}
	case 1:
		return column{"type: date", "length: 10", "X(10)", func() string {
			return pick(r, "", "1999-12-31", fmt.Sprintf("%d-%02d-%02d", 1950+r.IntN(200), 1+r.IntN(12), 1+r.IntN(28)))
		}}
	case 2:
		return column{"type: date, date: 'CCYY-MM-DD HH:NN:SS'", "length: 19", "X(19)", func() string {
			return fmt.Sprintf("2026-01-%02dT%02d:%02d:%02d", 1+r.IntN(31), r.IntN(24), r.IntN(60), r.IntN(60))
		}}
	}
	decimals := pick(r, 0, 2, 3, 6)
	picture := "S9(15) COMP-3"
	if decimals > 0 {
		picture = fmt.Sprintf("S9(%d)V9(%d) COMP-3", 15-decimals, decimals)
	}
	return column{fmt.Sprint("type: number, decimals: ", decimals), "type: packed, length: 8", picture, func() string {
		n := r.Int64N(pick[int64](r, 3, 2000, 1e14)) * pick[int64](r, 1, -1)
		return new(big.Rat).SetFrac(big.NewInt(n), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)).FloatString(decimals)
	}}
}

// outputs are what the engine writes for programs, by file name.
var outputs = map[string]string{
	"plain.csv":     "format: csv",
	"tabs.csv":      "format: csv, delimiter: tab",
	"trailer.csv":   "format: csv, trailer: [count, sum(c0)]",
	"fixed.dat":     "format: fixed, encoding: cp037",
	"lines.jsonl":   "format: jsonl",
	"trailer.jsonl": "format: jsonl, trailer: [count, sum(c0)]",
	"table.parquet": "format: parquet",
	"sheet.xlsx":    "format: xlsx",
}

// TestWhatIsWrittenReadsBack writes random tables in every format. From each file, init and run must give the same values.
func TestWhatIsWrittenReadsBack(t *testing.T) {
	for seed := range uint64(8) {
		r, dir := rand.New(rand.NewPCG(seed, 16)), t.TempDir()
		writeRandomPass(t, r, dir)
		if _, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}, pipeline.Options{Out: dir + "/out"}); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		want := readValues(t, filepath.Join(dir, "out", "plain.csv"))
		for name := range outputs {
			options, back := author.InitOptions{Data: filepath.Join(dir, "out", name)}, filepath.Join(dir, name+".yaml")
			if name == "fixed.dat" {
				options.Copybooks, options.Encoding = []string{filepath.Join(dir, "fixed.cpy")}, "cp037"
			}
			err := author.Init(t.Context(), back, options)
			if err != nil && strings.Contains(err.Error(), "looks like a total") {
				options.Skip = []string{"[]"} // Random rows can be just like totals.
				if name == "trailer.csv" {
					options.Skip = append(options.Skip, "^TRAILER")
				}
				err = author.Init(t.Context(), back, options)
			}
			if err == nil {
				_, err = pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{back}}, pipeline.Options{Out: back + ".out"})
			}
			if err != nil {
				t.Fatalf("seed %d, %s: %v", seed, name, err)
			}
			if got := readValues(t, filepath.Join(back+".out", "records.csv")); !slices.EqualFunc(got, want, slices.Equal) {
				starter, _ := os.ReadFile(back)
				t.Errorf("seed %d, %s:\n got %q\nwant %q\n%s", seed, name, got, want, starter)
			}
		}
	}
}

// writeRandomPass writes a table, a pass that gives it every output, and the copybook of the fixed one.
func writeRandomPass(t *testing.T, r *rand.Rand, dir string) {
	columns := []column{{"type: number", "type: zoned, length: 4", "S9(4)", func() string { return fmt.Sprint(r.IntN(9999)) }}}
	for range 1 + r.IntN(6) {
		columns = append(columns, randomColumn(r))
	}
	var data, fields, stored, written, copybook strings.Builder
	copybook.WriteString("01 R.\n")
	for i, c := range columns {
		fmt.Fprintf(&fields, "{name: c%d, %s}, ", i, c.field)
		fmt.Fprintf(&stored, "{name: c%d, %s}, ", i, c.stored)
		fmt.Fprintf(&copybook, " 05 C%d PIC %s.\n", i, c.picture)
	}
	w := csv.NewWriter(&data)
	for range pick(r, 1, 2, 5, 300) {
		var row []string
		for _, c := range columns {
			row = append(row, c.cell())
		}
		_ = w.Write(row) // A Builder takes everything.
	}
	w.Flush()
	for name, keys := range outputs {
		list := "all"
		if name == "fixed.dat" {
			list = "[" + stored.String() + "]"
		}
		fmt.Fprintf(&written, "  %s: {source: t, columns: %s, output: {path: %s, %s}}\n", strings.ReplaceAll(name, ".", "_"), list, name, keys)
	}
	pass := fmt.Sprintf("files:\n  t: {paths: t.csv, header: false, delimiter: ',', skip: [], fields: [%s]}\nviews:\n%s", &fields, &written)
	for name, content := range map[string]string{"t.csv": data.String(), "pass.yaml": pass, "fixed.cpy": copybook.String()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// readValues reads a CSV, and spells each number in one way. A workbook does not keep trailing zeros.
func readValues(t *testing.T, path string) [][]string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		for i, cell := range row {
			if strings.Contains(cell, ".") && strings.Trim(cell, "-.0123456789") == "" {
				row[i] = strings.TrimSuffix(strings.TrimRight(cell, "0"), ".")
			}
		}
	}
	return rows
}
