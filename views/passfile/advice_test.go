package passfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v4"

	"github.com/onepass/onepass/pipeline"
)

// feed is a file whose pass lists one field, x.
type feed struct {
	data        string
	file, field map[string]any
}

func keys(t *testing.T, text string) (m map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &m); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return m
}

// list returns the values of an expression, with blanks between them.
func (f feed) list(t *testing.T, expression string) (string, error) {
	t.Helper()
	f.field["name"] = "x"
	f.file["paths"], f.file["fields"] = "feed", []any{f.field}
	view := map[string]any{"source": "f", "columns": []any{map[string]any{"name": "v", "value": expression}}}
	pass, err := yaml.Marshal(map[string]any{"files": map[string]any{"f": f.file}, "views": map[string]any{"v": view}})
	if err != nil {
		t.Fatal(err)
	}
	dir, out := t.TempDir(), t.TempDir()
	if err := txtar.Write(&txtar.Archive{Files: []txtar.File{{Name: "pass.yaml", Data: pass}, {Name: "feed", Data: []byte(f.data)}}}, dir); err != nil {
		t.Fatal(err)
	}
	if _, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}, pipeline.Options{Out: out}); err != nil {
		return "", err
	}
	rows, err := os.ReadFile(filepath.Join(out, "v.csv"))
	return strings.Join(strings.Fields(string(rows))[1:], " "), err
}

var setting = regexp.MustCompile("`((\\w+): [^`]+)`")

// follow takes the settings of the first clause of a message that has the cue.
func (f feed) follow(t *testing.T, message, cue string) {
	t.Helper()
	_, clause, found := strings.Cut(message, cue)
	clause = regexp.MustCompile(`;\s|,? or `).Split(clause, 2)[0]
	settings := setting.FindAllStringSubmatch(clause, -1)
	if !found || settings == nil {
		t.Fatalf("no setting follows %q in: %s", cue, message)
	}
	for _, s := range settings {
		into := f.file
		if slices.Contains([]string{"type", "point", "decimals", "empty", "column"}, s[2]) {
			into = f.field
		}
		into[s[2]] = keys(t, s[1])[s[2]]
	}
}

func TestFollowingAdviceGivesTheRightValues(t *testing.T) {
	const csv, lines = "format: csv, delimiter: ';'", "format: lines"
	const amount, zoned, edited = "type: number, decimals: 2", "type: zoned, length: 6, decimals: 2", "type: edited, length: 6, decimals: 2"
	for _, c := range []struct{ data, file, field, cue, want string }{
		{"012575\n   472\n", lines, zoned, "means 4.72", "125.75 4.72"},
		{"  4.72\n    12\n", lines, zoned, "means 4.72", "4.72 12.00"},
		{"  -472\n", lines, "type: zoned, length: 6", "means -472", "-472"},
		{"   472\n", lines, edited, "no point", "4.72"},
		{"   472\n", lines, edited, "4.72, or ", "472.00"},
		{"012575      ", "", zoned, "no value", `125.75 ""`},
		{"\x12\x3C\x00\x00", "", "type: packed, length: 2", "no value", `123 ""`},
		{"\x02\x02\x60\x13\x1F\x00\x00\x00\x00\x0F", "", "type: packed, length: 5, date: CCYYMMDD", "no value", `2026-01-31 ""`},
		{"x\nn/a\n1\nN/A\n", csv, amount, "no value", `"" 1.00 ""`},
		{"x\n0000-00-00\n2026-01-31\n", csv, "type: date", "no value", `"" 2026-01-31`},
		{"x\n1,234.50\n7.5\n", csv, amount, "means 1234.50", "1234.50 7.50"},
		{"x\n1.234,50\n", csv, amount, "means 1234.50", "1234.50"},
		{"x\n1 234,50\n", csv, amount, "means 1234.50", "1234.50"},
		{"x\n12,5\n", csv, amount, "means 12.50", "12.50"},
		{"x\n1,234\n", csv, amount, "means 1234.00", "1234.00"},
		{"x\n1,234\n", csv, amount, "means 1.234", "1.234"},
		{"x\n1.500\n", csv, amount, "means 1.50,", "1.50"},
		{"x\n1.500\n", csv, amount, "means 1500.00", "1500.00"},
		{"x\n2.5\n0.12345\n", csv, amount, "means 0.12345", "2.50000 0.12345"},
		{"x\n9.00 DR\nCr 2.50\n", csv, amount, "minus", "-9.00 2.50"},
		{"x\nZo\xEB\n", csv, "", `read "Zoë"`, "Zoë"},
		{"\xC1\xC2\xC3\xF1", "", "length: 4", `"ABC1" in EBCDIC`, "ABC1"},
		{"\xF0\xF0\xF0\xF4\xF7\xF2", "", zoned, "are EBCDIC", "4.72"},
		{"000472", "encoding: cp037", zoned, "in binary", "4.72"},
		{"1;A\n2;B\n", csv, amount, "is a record", "1.00 2.00"},
		{"y;x;X \n1;2;3\n", csv, "header: X_", "the field's", "2"},
		{"Year;2026\ny;x\nA;1\nYear;2025\n", csv, amount, "is a title", "1.00 2025.00"},
		{"y;x\nA;1\n1 row (it's all).\n", csv, amount, "a note or a total", "1.00"},
		{"x;y;z\n1;A;\nSource: ledger;;\n", csv, amount, "under the data", "1.00"},
	} {
		t.Run(fmt.Sprintf("%q", c.data), func(t *testing.T) {
			f := feed{c.data, keys(t, c.file), keys(t, c.field)}
			_, err := f.list(t, "x")
			if err == nil {
				t.Fatal("the pass ran without advice")
			}
			f.follow(t, strings.Replace(err.Error(), "in binary; ", "in binary ", 1), c.cue)
			if got, again := f.list(t, "x"); got != c.want || again != nil {
				t.Errorf("after %v\ngot %s, %v; want %s", err, got, again, c.want)
			}
		})
	}
}

func TestNoSettingIsOfferedThatTheBytesDoNotProve(t *testing.T) {
	const csv, amount = "format: csv, delimiter: ';'", "type: number, decimals: 2"
	for _, c := range []struct{ data, file, field, expression string }{
		{"472   ", "", "type: zoned, length: 6, decimals: 2", "x"},
		{"4 7-2A", "", "type: zoned, length: 6, decimals: 2", "x"},
		{"x\n12O.50\n", csv, amount, "x"},
		{"x\n#REF!\n", csv, amount, "x"},
		{"x\n$\n", csv, amount, "x"},
		{"x\n5¢\n", csv, amount, "x"},
		{"x\n1,2,3\n", csv, amount, "x"},
		{"x\n1.50\n1,50\n", csv + ", decimal: '.'", amount, "x"},
		{" 4.725", "", "type: edited, length: 6, decimals: 2, point: implied", "x"},
		{"Zo\xC3\xAB", "", "length: 3", "x"},
		{"\x00\x99\x9C", "", "length: 3", "x"},
		{"\x12\x3C", "", "type: packed, length: 2", `"Due " & x`},
		{"0472", "", "type: zoned, length: 4, decimals: 2, signed: false", `"Due " & x`},
		{"047K", "", "type: zoned, length: 4", `"Due " & x`},
	} {
		got, err := feed{c.data, keys(t, c.file), keys(t, c.field)}.list(t, c.expression)
		if err == nil || setting.MatchString(err.Error()) || strings.Contains(err.Error(), "<ALPHA>") {
			t.Errorf("%q: got %s, %v", c.data, got, err)
		}
	}
}

func TestSpellingsOfValues(t *testing.T) {
	const csv, amount = "format: csv, delimiter: ';'", "type: number, decimals: 2"
	for _, c := range []struct{ data, file, field, expression, want string }{
		{"x\n'-9.50\n1\n", csv, amount, "x", "-9.50 1.00"},
		{"x\n9 DR\n2.5CR\n1 db\n3\n", csv + ", negative: DR", amount + ", negative: CR", "x", "9.00 -2.50 1.00 3.00"},
		{"x\n472\n4.5\n", csv + ", point: implied", amount, "x", "4.72 4.50"},
		{"x\n-\n-1\n999\n", csv + ", empty: ['-', '999']", amount + ", default: 7", "x", "7.00 -1.00 7.00"},
		{"x\nNULL\nNull\n", csv + ", empty: ['NULL']", "", `"[" & x & "]"`, "[] [Null]"},
		{"n/a abc ", "encoding: iso-8859-1, empty: n/a", "length: 4", "x", `"" abc`},
		{"\x00\x00\x00\x07", "empty: LOW-VALUES", "type: binary, length: 2", "x", "0 7"},
		{"x\nheavy\n3\n", csv, "type: number, invalid: empty", "x", `"" 3`},
	} {
		if got, err := (feed{c.data, keys(t, c.file), keys(t, c.field)}).list(t, c.expression); got != c.want {
			t.Errorf("%q: got %s, %v; want %s", c.data, got, err, c.want)
		}
	}
}

func TestTheWayToTextThatIsOfferedShowsTheValue(t *testing.T) {
	f := feed{"\x12\x3D", keys(t, ""), keys(t, "type: packed, length: 2, decimals: 2")}
	if _, err := f.list(t, `"N" & x`); err == nil || !strings.Contains(err.Error(), "TEXT(") {
		t.Errorf("the error is %v", err)
	}
	if got, err := f.list(t, `"N" & TEXT(x)`); got != "N-1.23" {
		t.Errorf("got %s, %v", got, err)
	}
}
