package outputtest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Run saves a file in a folder of its own, and runs a program there. It skips
// the test if the program is not on the PATH.
func Run(tb testing.TB, name string, data []byte, program string, args ...string) (stdout []byte, folder string) {
	tb.Helper()
	if _, err := exec.LookPath(program); err != nil {
		tb.Skip(err)
	}
	folder = tb.TempDir()
	if err := os.WriteFile(filepath.Join(folder, name), data, 0o600); err != nil {
		tb.Fatal(err)
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(tb.Context(), program, args...)
	command.Dir, command.Stderr = folder, &stderr
	stdout, err := command.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", program, err, &stderr)
	}
	return stdout, folder
}

// CheckWithDuckDB checks that DuckDB finds the table's cells when it reads from,
// an SQL source. Blank is what it makes of blank text.
func (t *Table) CheckWithDuckDB(tb testing.TB, data []byte, from string, blank any) {
	tb.Helper()
	stdout, _ := Run(tb, t.Name, data, "duckdb", "-json", "-c", "SELECT COLUMNS(*)::VARCHAR FROM "+from)
	var rows []map[string]any
	if err := json.Unmarshal(stdout, &rows); err != nil || len(rows) != len(t.Lines) {
		tb.Fatalf("read %d rows of %d: %v", len(rows), len(t.Lines), err)
	}
	for i, line := range t.Lines {
		for k, text := range line {
			want, got := any(text), rows[i][t.Columns[k].Name]
			switch text {
			case Empty:
				want = nil
			case "":
				want = blank
			}
			if got != want {
				tb.Fatalf("row %d, %s: got %#v, want %#v", i, t.Columns[k].Name, got, want)
			}
		}
	}
}
