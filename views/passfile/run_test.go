package passfile_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views"
)

// TestRuns runs each archive's pass.yaml. Its files under out/ are the outputs
// to expect; or else each line of its file `error` is a part of the message.
func TestRuns(t *testing.T) {
	paths, _ := filepath.Glob("testdata/runs/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			dir, out := t.TempDir(), t.TempDir()
			if err := txtar.Write(archive, dir); err != nil {
				t.Fatal(err)
			}
			pass := pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}, Parms: []string{"RUN_DATE=20260331"}}
			_, failure := pipeline.Run(t.Context(), pass, pipeline.Options{Out: out})
			for _, file := range archive.Files {
				if name, isOutput := strings.CutPrefix(file.Name, "out/"); isOutput {
					if failure != nil {
						t.Fatal(failure)
					}
					if got, _ := os.ReadFile(filepath.Join(out, name)); string(got) != string(file.Data) {
						t.Errorf("%s is\n%s\nwant\n%s", name, got, file.Data)
					}
				}
				for part := range strings.Lines(string(file.Data)) {
					part = strings.TrimSpace(part)
					if file.Name == "error" && (failure == nil || !strings.Contains(failure.Error(), part)) {
						t.Errorf("the error is %v, want %q in it", failure, part)
					}
				}
			}
		})
	}
}

func TestALevel88IsNotQuietlyFalseForWantOfAnEncoding(t *testing.T) {
	run := func(view string) error {
		dir := t.TempDir()
		err := txtar.Write(&txtar.Archive{Files: []txtar.File{
			{Name: "pass.yaml", Data: []byte("files: {f: {paths: f.dat, copybook: f.cpy}}\nviews: {v: {source: f, " + view + "}}")},
			{Name: "f.cpy", Data: []byte("01 R.\n 05 KIND PIC X.\n  88 IS-DETAIL VALUE 'D'.\n 05 AMOUNT PIC S999 COMP-3.\n")},
			{Name: "f.dat", Data: []byte("\xC4\x12\x3C\xC4\x00\x1D")},
		}}, dir)
		if err == nil {
			_, err = pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}, pipeline.Options{Out: t.TempDir()})
		}
		return err
	}
	for _, test := range []string{"is_detail", "ISNOTSPACES(kind)"} {
		if err := run("columns: amount, where: " + test); err == nil || !strings.Contains(err.Error(), "set `encoding: cp037`") {
			t.Errorf("%s: the error is %v", test, err)
		}
	}
	if err := run("columns: amount"); err != nil {
		t.Errorf("packed numbers need no encoding, but: %v", err)
	}
}

// collect lists the mappings in a YAML tree.
func collect(n *yaml.Node, mappings *[]*yaml.Node) {
	if n.Kind == yaml.MappingNode && len(n.Content) > 0 {
		*mappings = append(*mappings, n)
	}
	for _, child := range n.Content {
		collect(child, mappings)
	}
}

var shuffles = flag.Int("shuffles", 15, "how many passes TestShuffledPasses makes of each example")

// TestShuffledPasses moves keys, values and words about in the examples. That reaches mixtures
// that fuzzing bytes seldom does. Each must run, or be refused or stopped with an error.
func TestShuffledPasses(t *testing.T) {
	paths, _ := filepath.Glob("testdata/runs/*.txtar")
	random, word := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`[\w.]+|"[^"]*"`)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		dir := t.TempDir()
		if err = errors.Join(err, txtar.Write(archive, dir)); err != nil {
			t.Fatal(err)
		}
		original := archive.Files[0].Data
		words := append(word.FindAllString(string(original), -1), extraWords...)
		for range *shuffles {
			var root yaml.Node
			var mappings []*yaml.Node
			if err := yaml.Unmarshal(original, &root); err != nil {
				t.Fatal(err)
			}
			collect(&root, &mappings)
			for range 1 + random.IntN(2) {
				m := mappings[random.IntN(len(mappings))]
				switch i := random.IntN(len(m.Content)/2) * 2; random.IntN(4) {
				case 0:
					key, value, _ := strings.Cut(extraKeys[random.IntN(len(extraKeys))], ": ")
					m.Content = append(m.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: yaml.ScalarNode, Value: value})
				case 1:
					m.Content[i] = &yaml.Node{Kind: yaml.ScalarNode, Value: "x-" + m.Content[i].Value}
				default:
					if value, spans := m.Content[i+1], word.FindAllStringIndex(m.Content[i+1].Value, -1); value.Kind == yaml.ScalarNode && spans != nil {
						span := spans[random.IntN(len(spans))]
						value.Value = value.Value[:span[0]] + words[random.IntN(len(words))] + value.Value[span[1]:]
						value.Tag = ""
					}
				}
			}
			shuffled, err := yaml.Marshal(&root)
			if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "pass.yaml"), shuffled, 0o600)); err != nil {
				t.Fatal(err)
			}
			pass := pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}
			_, unchecked := pipeline.Check(pass)
			if _, explained := errors.AsType[views.Diagnostics](unchecked); unchecked != nil && !explained {
				t.Fatalf("%v\n%s", unchecked, shuffled)
			} else if unchecked == nil {
				_, err = pipeline.Run(t.Context(), pass, pipeline.Options{Out: filepath.Join(dir, "results"), Threads: 1})
			}
			if _, panicked := errors.AsType[runtime.Error](err); panicked || err != nil && strings.Contains(err.Error(), "panic") {
				t.Fatalf("%v\n%s", err, shuffled)
			}
		}
	}
}

var (
	extraWords = []string{`""`, "0", "1.5", "null", "RUNDAY()", "RUNMONTH()", "COL.1", "source_file", `"\x00"`, `ALL("a")`, "(1/3)"}
	extraKeys  = []string{
		"sort: asc", "aggregate: sum", "aggregate: max", "aggregate: count", "aggregate: first", "subtotal: sum", "subtotal: min", "subtotal: count",
		"length: 4", "length: 40", "decimals: 1", "default: 0", "default: null", "default: 2026-01-01", "type: packed", "type: text", "type: binary",
		"mask: LY12Y", "date: CCYYMM", "hidden: true", "signed: false", "where: 1 = 2", "invalid: empty", "optional: true", "compare: number",
		"output: fixed", "output: report", "output: parquet", "limit: 1", "extract_summary: false", "collation: ebcdic",
	}
)
