package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
)

// sample is the report of a good run, in which every name ends in that text.
func sample(text string) *Report {
	r := &Report{
		Version: Version, Product: "Onepass v1", Command: "run", Started: time.Date(2026, 2, 1, 9, 30, 0, 0, time.UTC), RunDate: "2026-01-31",
		Definitions: []Definition{{"pass.yaml" + text, "ab12"}}, Parameters: map[string]string{"period" + text: "1" + text},
		Warnings: []string{"warning" + text},
		Sources:  []Source{{Name: "journal" + text, Path: "j.dat" + text, Records: 1234567, Bytes: 99}},
		Views: []View{{
			Extracted: Extracted{ID: 7, Name: "balance" + text, Read: 1234567, Extracted: 13}, Kind: "summary", Reads: []string{"journal" + text},
			ExtractRecords: 13, HeaderRecords: 1, ExtractFile: "EXTR001", Formatted: true, RowsRead: 13, RowsWritten: 4,
			Totals: []Total{{"amount" + text, "-1234.50", "-1234.50"}}, Asserts: []Asserted{{Text: "a < b" + text, Holds: true, Rows: 4}},
		}},
		Lookups:      []Lookup{{Name: "account" + text, Found: 12, NotFound: 1, Missing: []MissingKey{{Key: "K" + text, Count: 1}}}},
		ExtractFiles: []ExtractFile{{Name: "EXTR001", Records: 15}},
		Outputs:      []Output{{Path: "balance.csv" + text, Views: []string{"balance" + text}, Records: 4, Checksum: "xxh3-128:00"}},
		Events:       []Event{{Kind: FormulaGuarded, Subject: "memo" + text, What: "guarded" + text, Count: 1}},
	}
	r.Conclude(nil)
	return r
}

func TestVerdicts(t *testing.T) {
	for want, c := range map[string]struct {
		change func(*Report)
		code   int
	}{
		"IN BALANCE\n":                      {func(*Report) {}, 0},
		"WITH 2 REJECTED RECORDS":           {func(r *Report) { r.References = []Source{{Rejected: 2}} }, 4},
		"WITH 1 MAINFRAME-RULE EVENT":       {func(r *Report) { r.Events[0].Kind = MainframeRule }, 4},
		"and the format phase read 12":      {func(r *Report) { r.Views[0].RowsRead-- }, 12},
		"at extract, and -1234.51 at forma": {func(r *Report) { r.Views[0].Totals[0].AtFormat = "-1234.51" }, 12},
	} {
		r := sample("")
		c.change(r)
		r.Conclude(r.Balance())
		if text := string(r.Text()); r.ExitCode != c.code || r.InBalance != (c.code < 12) || !strings.Contains(text, want) {
			t.Errorf("want %q and exit code %d:\n%s", want, c.code, text)
		}
	}
}

func TestTextHasTagsAndCannotBeForgedByData(t *testing.T) {
	text := string(sample("\n~FAKE - \x1b[2J\u202e").Text())
	for _, want := range []string{"\n~ISRC - ", "\n~IRWF - ", "\n~VIEW - ", "\n~OWRT - ", "\n~LKUP - ", "\n~OFIL - ", "\n~EXEC - ", " 1,234,567 ", " -1,234.50 "} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q", want)
		}
	}
	if strings.Contains(text, "\n~FAKE") || strings.ContainsAny(text, "\x1b\u202e") {
		t.Error(text)
	}
}

func TestAMismatchGivesTheDifference(t *testing.T) {
	for want, m := range map[string]Mismatch{
		"debits is 46,482.18, which is 18,500.00 less than stated (64,982.18)": {"debits", "46482.18", "stated", "64982.18"},
		"lines is 12, which is 2 more than 10":                                 {"", "10", "lines", "12"},
		"net is -0.01, against 0":                                              {"net", "-0.01", "", "0"},
		"a is 1.0, which is equal to b (1)":                                    {"a", "1.0", "b", "1"},
	} {
		if got := m.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestJSON(t *testing.T) {
	r := sample("")
	r.Conclude(fmt.Errorf("reading: %w", &DataError{Path: "j.dat", Record: 3}))
	content, err := r.JSON()
	back, parseErr := parse(content)
	if err := errors.Join(err, parseErr); err != nil || back.Failure.Record.Record != 3 || len(Compare(r, back)) > 0 {
		t.Fatal(err, back)
	}
	if strings.Contains(strings.Replace(string(content), `"options": null`, "", 1), "null") {
		t.Errorf("a list is null:\n%s", content)
	}
	r.Version++
	if content, err = json.Marshal(r); err != nil {
		t.Fatal(err)
	}
	if _, err := parse(content); err == nil {
		t.Error("a newer version was read")
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../docs/control-report.md")
	if err != nil {
		t.Fatal(err)
	}
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice:
			check(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" && !strings.Contains(string(manual), "`"+key+"`") {
					t.Errorf("the manual lacks %s", key)
				}
				if field.IsExported() {
					check(field.Type)
				}
			}
		}
	}
	check(reflect.TypeFor[Report]())
}

func takeIn(sites ...[]*Report) *Report {
	all := &Report{Parameters: map[string]string{}}
	all.TakeIn(sites)
	return all
}

func TestSharesAddUp(t *testing.T) {
	other := sample("")
	other.Views[0].Totals[0].AtExtract = "99999999999999999999999999999999999999.99"
	all := takeIn([]*Report{sample(""), other})
	if view := all.Views[0]; len(all.Sources) != 1 || all.RecordsRead() != 2*1234567 || view.ExtractRecords != 26 || view.Asserts[0].Rows != 8 ||
		view.Totals[0].AtExtract != "99999999999999999999999999999999998765.49" || all.Events[0].Count != 2 {
		t.Errorf("%+v", all)
	}
	if sites := takeIn([]*Report{sample("")}, []*Report{sample("")}); len(sites.Sources) != 2 || sites.Views[0].ExtractRecords != 26 {
		t.Errorf("%+v", sites)
	}
}

func TestMissingKeysAreExactOrSaidToBeLowerBounds(t *testing.T) {
	// missing is a share that lists each of some keys as missed once, and has missed unlisted others.
	missing := func(keys string, unlisted int64) *Report {
		lookup := Lookup{Name: "account", NotFound: int64(len(keys)) + unlisted}
		for _, key := range keys {
			lookup.Missing = append(lookup.Missing, MissingKey{Key: string(key), Count: 1})
		}
		return &Report{Lookups: []Lookup{lookup}}
	}
	for want, shares := range map[string][]*Report{
		"  z (2); a (1);":                   {missing("abcdefghij", 0), missing("z", 0), missing("z", 0)},
		"  a (1); b (1);":                   {missing("", 0), missing("abcdefghij", 5), missing("", 0)},
		"  j (at least 2); a (at least 1);": {missing("abcdefghij", 1), missing("jz", 0)},
	} {
		all := takeIn(shares)
		text := string(all.Text())
		if !strings.Contains(text, want) || strings.Contains(text, "lower bounds") != strings.Contains(want, "at least") ||
			len(all.Lookups[0].Missing) != MissingKeysListed {
			t.Errorf("want %q in\n%s", want, text)
		}
	}
}

func TestUnite(t *testing.T) {
	formatted := func(view int, events int64) *Report {
		r := &Report{
			Command: "format", Views: make([]View, 2), Events: []Event{{What: "guarded", Count: events}},
			ExtractFiles: []ExtractFile{{"EXTR001", 3, "a/EXTR001"}, {"EXTR001", 4, "b/EXTR001"}},
			Phases:       []Phase{{Name: "extract", Seconds: 5}, {Name: "format", Seconds: 1}},
		}
		r.Views[view].Formatted = true
		return r
	}
	got := formatted(0, 2)
	got.Unite([]*Report{formatted(1, 9)})
	want := &Report{
		Command: "run", Views: []View{{Formatted: true}, {Formatted: true}}, Events: []Event{{What: "guarded", Count: 9}},
		ExtractFiles: []ExtractFile{{Name: "EXTR001", Records: 7}}, Phases: []Phase{{Name: "extract", Seconds: 5}, {Name: "format", Seconds: 2}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func TestWhereAnOutputIs(t *testing.T) {
	for path, want := range map[string]string{"a.csv": "s3://books/out/a.csv", "s3://books/sent/a.csv": "s3://books/sent/a.csv"} {
		if got := (Output{Path: path}).PathFrom("s3://books/out/"); got != want {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestCompare(t *testing.T) {
	after := sample("")
	after.Started = time.Now()
	after.Views[0].ExtractRecords = 5
	after.Sources[0].Path = "elsewhere/j.dat"
	after.Views[0].Totals[0].AtExtract = "0.25"
	after.Definitions[0].SHA256 = "cd34"
	after.Lookups = nil
	want := Changes{
		{"definition pass.yaml", "SHA-256", "ab12", "cd34", "", ""},
		{"view balance", "total of amount", "-1234.50", "0.25", "1234.75", ""},
		{"lookup account", "found", "12", "", "", ""},
		{"lookup account", "not found", "1", "", "", ""},
	}
	if got := Compare(sample(""), after); !reflect.DeepEqual(got, want) || !strings.Contains(string(got.Text()), "+1,234.75") {
		t.Errorf("%s", got.Text())
	}
}
