package extract

import (
	"testing"

	"github.com/onepass/onepass/internal/budget"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
)

func TestOnlyWideTextCutsTheBatch(t *testing.T) {
	for file, cut := range map[string]bool{
		"{paths: f, format: lines, fields: [{name: a, length: 1000000}]}": true,
		"{paths: f, format: lines, fields: [{name: a, length: 100}]}":     false,
		"{paths: f, format: variable, fields: [{name: a, length: 100}]}":  false,
		"{paths: f.csv, fields: [a, b, c]}":                               false,
	} {
		text := "files: {f: " + file + "}\nviews: {v: {source: f, columns: all}}"
		pass, err := passfile.Read([]views.Document{{Path: "pass.yaml", Content: []byte(text)}}, views.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		program, err := logictable.Compile(pass)
		if err != nil {
			t.Fatal(err)
		}
		got, err := Options{Threads: 4, Budget: budget.New(64 << 20), BatchSize: vector.Size}.withinMemory(program)
		if err != nil || got.Threads != 4 || cut && got.BatchSize*1_000_000 > 32<<20 || !cut && got.BatchSize != vector.Size {
			t.Errorf("%s: %d threads, batches of %d, %v", file, got.Threads, got.BatchSize, err)
		}
	}
}
