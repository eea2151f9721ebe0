package passfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	utf "golang.org/x/text/encoding/unicode"

	"github.com/onepass/onepass/internal/tests/viewstest"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

var today = time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC)

func read(content string, settings views.Settings) (*views.Pass, error) {
	settings.RunDate, settings.FiscalDate, settings.Now = today, today, today
	return Read([]views.Document{{Path: "pass.yaml", Content: []byte(content)}}, settings)
}

func mustRead(t testing.TB, content string, settings views.Settings) *views.Pass {
	t.Helper()
	pass, err := read(content, settings)
	if err != nil {
		t.Fatal(err)
	}
	return pass
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %.300v, want %q in it", err, part)
	}
}

// meaning spells all that a pass's views do.
func meaning(t *testing.T, pass *views.Pass) string {
	t.Helper()
	var all []any
	for _, view := range pass.Views {
		all = append(all, view)
		for _, source := range view.Sources {
			all = append(all, source.File.Partitions, source.Logic)
		}
	}
	encoded, err := json.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestErrors(t *testing.T) {
	viewstest.CheckMarks(t, "errors/*.yaml", func(document views.Document) views.Diagnostics {
		_, err := Read([]views.Document{document}, views.Settings{Unbound: true})
		diagnostics, _ := errors.AsType[views.Diagnostics](err)
		return diagnostics
	})
}

const ledger = `params:
  least: {type: number, default: 0}
files:
  journal:
    paths: data/journal-*.dat
    encoding: cp037
    fields:
      - {name: account_id, type: zoned, length: 4}
      - {name: amount, type: packed, length: 5, decimals: 2}
  accounts:
    paths: accounts.csv
    fields: [{name: id, type: number}, name]
lookups:
  account: {file: accounts, match: {id: account_id}}
views:
  large:
    source: journal
    where: amount > least
    columns: all
  named:
    id: 10
    source: large
    title: Over {least}
    columns:
      - {name: account, value: account.name, sort: asc}
      - {name: amount, aggregate: sum}
    output: [csv, report]
  idle: {source: {unmatched: account}, columns: all}
  plain: {id: 2, source: journal, columns: all}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := meaning(t, mustRead(t, ledger, views.Settings{}))
	wide, _ := utf.UTF16(utf.LittleEndian, utf.UseBOM).NewEncoder().String(ledger)
	for name, content := range map[string]string{
		"notepad":     "\uFEFF" + strings.ReplaceAll(ledger, "\n", "\r\n") + "\x1a",
		"utf-16":      wide,
		"backslashes": strings.ReplaceAll(ledger, "data/", `data\`),
		"capitals":    strings.NewReplacer("type: packed", "Type: PACKED", "sort: asc", "SORT: Asc", "cp037", "CP037", "columns: all", "columns: ALL").Replace(ledger),
	} {
		if got := meaning(t, mustRead(t, content, views.Settings{})); got != want {
			t.Errorf("%s:\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestBrokenYAML(t *testing.T) {
	for content, want := range map[string]string{
		"":                                    "pass.yaml: the pass has no views",
		"- a\n":                               "pass.yaml:1:1: a pass file must be a mapping",
		"views:\n  - a: 1\n":                  "pass.yaml:2:3: views is a mapping by name",
		"views:\n\ta: 1\n":                    "not tabs",
		"views:\n  a: {source: x\n  b: 1\n":   "pass.yaml:2:6: not valid YAML",
		"a: 1\nwhere: \"P\" = status\n":       "put the whole value in single quotes",
		"a: 1\nwhere: {amount} > 0\n":         "put the whole value in single quotes",
		"a: 1\npaths: \"C:\\data\\in.dat\"\n": "use single quotes, or / in a path",
		strings.Replace(ledger, "length: 4}", "length: 4", 1): "pass.yaml:8:9: not valid YAML: did not find expected ',' or '}' (close this bracket)",
		"a: [b,\n  c, @d]\n":                  "pass.yaml:2:6: not valid YAML",
		"a: 1\n b: 2\n":                       "pass.yaml:2:2: not valid YAML: mapping values are not allowed in this context (YAML reads this as more of the value on line 1",
		"a:\n  b:1\n\n  c: 2\n":               "pass.yaml:2:3: not valid YAML: mapping values are not allowed in this context (write key: value",
		"a:\n  - b\n  -{c: 2}\n":              "put a space after the dash",
		"a:\n  - b\n  c: [d]\n":               "line this up",
		"a: 'b\nc: d\n":                       "pass.yaml:1:4: not valid YAML: found unexpected end of stream (close this quote)",
		"views:\nv: {source: f}\n":            "it has the keys of a view, so indent it one step under views",
		"views:\n  source: f\n":               "source must be a mapping (it is a key of a view",
		"a: 1\ntitle: Caf\xe9\n":              "pass.yaml:2:11: this is not UTF-8 text",
		"files: {f: {paths: a, copybook: b}}": "cannot read the copybook b",
	} {
		_, err := read(content, views.Settings{})
		wantError(t, err, want)
	}
}

func TestLimits(t *testing.T) {
	repeat := func(n int, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i, i+1)
		}
		return text.String()
	}
	const file = "files: {f: {paths: a.csv, fields: [a, {name: n, type: number}]}}\n"
	for want, content := range map[string]string{
		"at most 4 MB":           strings.Repeat("#", maxFileBytes+1),
		"aliases repeat":         "x-0: &a0 [a]\n" + repeat(15, "x-%[2]d: &a%[2]d ["+strings.Repeat("*a%[1]d, ", 9)+"]\n") + "views: {v: {source: *a15}}",
		"nested more than 20":    "views: &v {<<: *v}",
		"not valid YAML":         strings.Repeat("[", 100_000),
		"at most 10000 views":    "views:\n" + repeat(maxViews+1, "  v%d_%d: {source: f, columns: a}\n"),
		"at most 10000 columns":  file + "views: {v: {source: f, columns: [" + repeat(maxColumns+1, "{name: c%d, value: %d},") + "]}}",
		"nested more than 200":   file + "views: {v: {source: f, columns: a, where: " + strings.Repeat("(", 1000) + "}}",
		"text constant has at":   file + `views: {v: {source: f, columns: {name: c, value: 'REPEAT("ab", 999999999)'}}}`,
		"joined text has at mos": "files: {f: {paths: a, fields: {name: d0, length: 9}, derived: {" + repeat(60, "d%[2]d: {value: d%[1]d & d%[1]d},") + "}}}",
	} {
		_, err := read(content, views.Settings{})
		wantError(t, err, want)
	}
}

func TestMergedKeysGiveWay(t *testing.T) {
	pass := mustRead(t, `x-a: &a {title: A, limit: 1}
x-b: &b {<<: *a, title: B, id: 2}
x-c: &c {title: C, id: 3, source: f}
files: {f: {paths: a.csv, fields: a}}
views: {v: {<<: [*b, *c], limit: 4, columns: a}}`, views.Settings{})
	if v := pass.Views[0]; v.Title != "B" || v.ID != 2 || v.Limit != 4 {
		t.Errorf("the title is %s, the id %d and the limit %d", v.Title, v.ID, v.Limit)
	}
}

func viewNames(pass *views.Pass) (names []string) {
	for _, view := range pass.Views {
		names = append(names, fmt.Sprint(view.ID, " ", view.Name))
	}
	return names
}

func TestViewsRunInOrderWithTheirFeeders(t *testing.T) {
	for selection, want := range map[string]string{
		"":      "1 large, 2 plain, 10 named, 11 idle",
		"NAMED": "1 large, 10 named",
		"2":     "2 plain",
		"idle":  "1 large, 11 idle",
	} {
		pass := mustRead(t, ledger, views.Settings{Views: strings.Fields(selection)})
		if got := strings.Join(viewNames(pass), ", "); got != want {
			t.Errorf("--view %s runs %s, want %s", selection, got, want)
		}
		if needed := selection != "2"; slices.ContainsFunc(pass.Files, func(f *views.File) bool { return f.Name == "accounts" }) != needed {
			t.Errorf("--view %s: want the reference file among the files: %t", selection, needed)
		}
	}
}

func TestSettings(t *testing.T) {
	pass := mustRead(t, ledger, views.Settings{
		Params: map[string]string{"LEAST": "1.10"},
		Bindings: []views.Binding{
			{Name: "JOURNAL", Path: "b.dat", RecordFormat: "VB"}, {Name: "journal", Path: "a.dat", RecordLength: 80},
			{Name: "named", Path: "n.txt"}, {Name: "plain.csv", Path: "-", Charset: new(value.Latin1)}, {Name: "idle"},
		},
		ReferenceBindings: []views.Binding{{Name: "accounts", Path: "new.csv"}},
	})
	plain, named, idle := pass.Views[1], pass.Views[2], pass.Views[3]
	partitions := plain.Sources[0].File.Partitions
	if len(partitions) != 2 || partitions[0].Framing.Kind != records.Variable || partitions[1].Path != "a.dat" || partitions[1].Framing.Length != 80 {
		t.Errorf("partitions: %+v", partitions)
	}
	if named.Title != "Over 1.10" || pass.Parameters["least"] != "1.10" {
		t.Errorf("the title is %q, with the parameters %v", named.Title, pass.Parameters)
	}
	if named.Outputs[0].Path != "" || named.Outputs[1].Path != "n.txt" || plain.Outputs[0].Path != "-" || plain.Outputs[0].Charset != value.Latin1 || !idle.Outputs[0].Discard {
		t.Errorf("outputs: %+v %+v %+v", named.Outputs, plain.Outputs, idle.Outputs)
	}
	if want := filepath.Join("data", "journal-*.dat"); !slices.Contains(pass.Unread, want) {
		t.Errorf("the unread paths are %v, want %s, whose place --dd has taken", pass.Unread, want)
	}
	if got := idle.Sources[len(idle.Sources)-1].File.Partitions[0].Path; got != "new.csv" {
		t.Errorf("unmatched records come from %s", got)
	}

	for want, settings := range map[string]views.Settings{
		"no such parameter (did you mean least?)": {Params: map[string]string{"lest": "1"}},
		"--set least=1,5":                         {Params: map[string]string{"least": "1,5"}},
		"no such view (did you mean named?)":      {Views: []string{"nmed"}},
		"(did you mean journal?)":                 {Bindings: []views.Binding{{Name: "jornal", Path: "a"}}},
		"lrecl is 5, but the fields end at byte":  {Bindings: []views.Binding{{Name: "journal", Path: "a", RecordLength: 5}}},
		"the view has several outputs":            {Bindings: []views.Binding{{Name: "named", Path: "-"}}},
	} {
		_, err := read(ledger, settings)
		wantError(t, err, want)
	}
}

func TestWhatOnlyARunNeeds(t *testing.T) {
	incomplete := strings.NewReplacer("    paths: accounts.csv\n", "    format: csv\n").Replace(ledger)
	_, err := read(incomplete, views.Settings{})
	wantError(t, err, "file accounts has no paths")
	mustRead(t, incomplete, views.Settings{Views: []string{"plain"}})

	incomplete = strings.Replace(incomplete, ", default: 0", "", 1)
	_, err = read(incomplete, views.Settings{})
	wantError(t, err, "parameter least has no value")
	mustRead(t, incomplete, views.Settings{Unbound: true})
}

func TestSeveralDocuments(t *testing.T) {
	layouts, rest, _ := strings.Cut(ledger, "lookups:")
	documents := []views.Document{
		{Path: filepath.Join("views", "b.yaml"), Content: []byte("lookups:" + rest)},
		{Path: filepath.Join("layouts", "a.yaml"), Content: []byte(layouts)},
	}
	pass, err := Read(documents, views.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := pass.Files[0].Partitions[0].Path, filepath.Join("layouts", "data", "journal-*.dat"); got != want {
		t.Errorf("the path is %s, want %s", got, want)
	}
	_, err = Read(append(documents, documents[1]), views.Settings{})
	wantError(t, err, "there is already a file named journal")
}

func TestCopybookIsAsFieldsByHand(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.cpy")
	if err := os.WriteFile(path, []byte(`01 JOURNAL.
  05 KEYS.
    10 ENTITY-ID PIC X(4).
    10 POSTED PIC 9(8).
  05 FILLER PIC X(3).
  05 AMOUNT PIC S9(7)V99 COMP-3.
  05 UNITS PIC S9(9) COMP-5.`), 0o600); err != nil {
		t.Fatal(err)
	}
	const pass = "files:\n  f:\n    paths: a\n    encoding: cp037\n    %s\nviews: {v: {source: f, columns: all, where: amount > units}}"
	copied := mustRead(t, fmt.Sprintf(pass, "copybook: '"+path+"'\n    fields: {name: posted, date: CCYYMMDD}"), views.Settings{})
	listed := mustRead(t, fmt.Sprintf(pass, `fields:
    - {name: entity_id, length: 4}
    - {name: posted, type: zoned, length: 8, signed: false, date: CCYYMMDD}
    - {name: amount, type: packed, length: 5, decimals: 2, start: 16}
    - {name: units, type: binary, length: 4}`), views.Settings{})
	copied.Views[0].Sources[0].Logic[5], listed.Views[0].Sources[0].Logic[5] = nil, nil // the Write, which has its place
	if got, want := meaning(t, copied), meaning(t, listed); got != want {
		t.Errorf("from the copybook:\n%s\nby hand:\n%s", got, want)
	}
	if len(copied.Documents) != 2 {
		t.Errorf("the pass has %d documents, want the copybook too", len(copied.Documents))
	}
}

// examples returns the pass files of testdata/runs.
func examples(t testing.TB) (documents []views.Document) {
	for _, archive := range viewstest.Documents(t, "runs/*.txtar") {
		documents = append(documents, views.Document{Path: archive.Path, Content: txtar.Parse(archive.Content).Files[0].Data})
	}
	return documents
}

// FuzzRead is best run with -fuzzminimizetime 1x. Its inputs are long, so shrinking
// each new one takes all the time that is allowed, by default a minute, and finds nothing.
func FuzzRead(f *testing.F) {
	f.Add([]byte(ledger))
	for _, document := range slices.Concat(examples(f), viewstest.Documents(f, "errors/*.yaml")) {
		f.Add(document.Content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if bytes.Contains(content, []byte("dev")) {
			t.Skip("a copybook could be a device")
		}
		pass, err := Read([]views.Document{{Path: "testdata/errors/fuzz.yaml", Content: content}}, views.Settings{Unbound: true, RunDate: today})
		if err == nil {
			_, err = logictable.Compile(pass)
		}
		if _, explained := errors.AsType[views.Diagnostics](err); err != nil && !explained {
			t.Fatal(err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, count := range []int{32, 500, 5000} {
		var content strings.Builder
		content.WriteString(ledger)
		for i := range count {
			fmt.Fprintf(&content, `  view_%d:
    source: journal
    where: amount > %[1]d AND account.name <> "X"
    columns:
      - {name: account, value: account.name, default: UNKNOWN, sort: asc}
      - {name: debits, logic: IF amount > 0 THEN COLUMN = amount * 1.5 ELSE COLUMN = 0 ENDIF, decimals: 2, aggregate: sum}
      - {name: lines, aggregate: count}
      - {name: average, calculate: debits / lines, decimals: 2}
`, i)
		}
		b.Run(fmt.Sprint(count, " views"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustRead(b, content.String(), views.Settings{})
			}
		})
	}
}
