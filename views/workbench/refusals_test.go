package workbench_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench"
	"github.com/onepass/onepass/views/workbench/compose"
)

func read(xml []byte) (*views.Pass, error) {
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	return workbench.Read([]views.Document{{Path: "export.xml", Content: xml}}, views.Settings{Unbound: true, RunDate: day, FiscalDate: day, Now: day})
}

var badLogic = map[string]string{
	"ALNUM 2: {AMONT}":                 "has no field AMONT (did you mean AMOUNT?)",
	"ALNUM 2: {M.T}":                   "unknown lookup M",
	"ALNUM 2: {L.T;$KIND=1}":           "has no symbol $KIND",
	"ALNUM 2: SUBSTR({K}, 1, 2)":       "reaches outside its text, which has 1 bytes",
	"ALNUM 2: LEFT({AMOUNT}, 1)":       "LEFT needs an alphanumeric field",
	"ALNUM 2: COL.2 = {K}":             "COL.2 is past column 1",
	"ALNUM 2: COL.7":                   "there is no COL.7",
	`ALNUM 2: "€"`:                     "that cp1047 lacks",
	`ALNUM 2: "a\"`:                    "unfinished escape",
	`NUMER 2: "12"`:                    "a string cannot be assigned to a numeric column",
	"NUMER 2: 123":                     "more digits than the column's 2",
	"NUMER 2: {K} + 1":                 "arithmetic needs a number",
	"NUMER 2: {AMOUNT} / 0.0":          "division by zero",
	"NUMER 8 CYMD: {SHORT}":            "lacks a part of the column's CCYYMMDD",
	`NUMER 8: DATE("2024", CCYYMMDD)`:  "is not a date in the form CCYYMMDD",
	"NUMER 8: RUNYEAR(9000)":           "outside the years 1 to 9999",
	"FLOAT 8: 1":                       `FLDFMTCD is "FLOAT"`,
	"ALNUM 0: 1":                       `MAXLEN is "0" (it can be 1 to 32760)`,
	test(`{K} CONTAINS "ab"`):          "the text before it only 1",
	test(`{AMOUNT} = "x"`):             `"x" is not a number`,
	"ALNUM 1: WRITE(DEST=FILE={IN.I})": "has no physical file I (did you mean IN?)",
}

func withLogic(column string) job {
	return simple("K ALNUM 1, AMOUNT NUMER 3, SHORT ALNUM 6 YMD", "", column).looking(compose.Record{Fields: words{"K ALNUM 1", "T ALNUM 2"}}, "", "IN.K")
}

func TestBadLogic(t *testing.T) {
	for column, says := range badLogic {
		if _, err := read(withLogic(column).XML()); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", column, err, says)
		}
	}
}

func TestAllErrorsComeAtOnceAndPointIntoTheXML(t *testing.T) {
	xml := simple("T ALNUM 1", "", "ALNUM 1: IF {T} = \"a\" THEN\n  COLUMN = {FIRST}\nENDIF", "ALNUM 1: {SECOND}").XML()
	_, err := read(xml)
	lines := strings.Split(string(xml), "\n")
	var found words
	diagnostics, _ := errors.AsType[views.Diagnostics](err)
	for _, d := range diagnostics {
		if place, _, _ := strings.Cut(d.Message, ":"); !d.Warning {
			found = append(found, place+" "+lines[d.At.Line-1][d.At.Column-1:][:6])
		}
	}
	if got, want := strings.Join(found, "; "), "view 1 (View1), column 1 {FIRST; view 1 (View1), column 2 {SECON"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnExportNeedsAView(t *testing.T) {
	if _, err := read([]byte("<safrxml/>")); err == nil || !strings.Contains(err.Error(), "has no views") {
		t.Errorf("got %v", err)
	}
}

func TestUnselectedViewsNeedNothing(t *testing.T) {
	j := simple("T ALNUM 1", "a", "ALNUM 1: {T}")
	j.Views = append(j.Views, compose.View{Type: "ODD", Sources: sources{{Record: "IN", File: "OTHER", Filter: "?"}}})
	j.both(t, outcome{exit: 8, says: `VIEWTYPECD is "ODD"`})
	j.views = words{"view1"}
	j.gives(t, "a")
	j.views = words{"Veiw1"}
	j.both(t, outcome{exit: 8, says: "did you mean View1?"})
}

func TestBadFiles(t *testing.T) {
	file := func(f compose.File, bound bool) job {
		return simple("T ALNUM 1", "a", "ALNUM 1: {T}").with(func(j *job, _ *compose.View) {
			f.Name, j.Exits = "IN", (words{"UNZIP"})
			if !bound {
				j.inputs = nil
			}
			j.Files = []compose.File{f}
		})
	}
	refused := func(j job, says string) {
		t.Helper()
		j.both(t, outcome{exit: 8, says: says})
	}
	refused(file(compose.File{}, false), "nothing is bound to DD IN")
	refused(file(compose.File{Cells: cells{"READEXITID": 1}}, false), "the exit UNZIP")
	file(compose.File{Cells: cells{"READEXITID": 1}}, true).gives(t, "a")
	refused(file(compose.File{Cells: cells{"ACCESSMETHODCD": "DB2SQ"}}, false), "access method DB2SQ")
	file(compose.File{Cells: cells{"ACCESSMETHODCD": "DB2SQ"}}, true).gives(t, "a")
	refused(file(compose.File{Type: "PIPE"}, false), "no view writes to IN")
	file(compose.File{Type: "PIPE"}, true).gives(t, "a")
	refused(file(compose.File{Cells: cells{"DDNAMEOUTPUT": "../x"}}, true), `DDNAMEOUTPUT is "../x"`)
	refused(file(compose.File{}, true).with(func(_ *job, v *compose.View) { v.Sources[0].Output = "WRITE(DEST=FILE={IN.IN})" }), "both read and written")
	refused(file(compose.File{}, true).with(func(_ *job, v *compose.View) { v.Sources[0].Output = "' none" }), "has no WRITE")
	refused(priced("ALNUM 2: {L.T}").with(func(j *job, _ *compose.View) {
		j.Exits, j.Records[1].Cells = words{"RATES"}, cells{"LOOKUPEXITID": 1}
	}), "--exit RATES=COMMAND")
	refused(withLogic("ALNUM 1: WRITE(USEREXIT={SCRUB})"), "--exit SCRUB=COMMAND")

	unread := piped("PIPE")
	unread.Views = unread.Views[1:]
	refused(unread, "no view reads P")

	broken := piped("PIPE")
	broken.views = words{"1"}
	broken.Views[2].Sources = sources{{Record: "IN", Output: "WRITE(DEST=FILE={P.P}"}}
	refused(broken, "view 3 (View3), record logic")
}

// FuzzRead holds that whatever Read accepts can be compiled, and that nothing makes either panic.
func FuzzRead(f *testing.F) {
	f.Add(example().XML())
	f.Add(piped("TOKEN").XML())
	f.Add(summed(priced("EDNUM 3: {L.N}")).XML())
	for column := range badLogic {
		f.Add(withLogic(column).XML())
	}
	f.Fuzz(func(t *testing.T, xml []byte) {
		pass, err := read(xml)
		if err != nil {
			return
		}
		if _, err := logictable.Compile(pass); err != nil && !strings.Contains(err.Error(), "feeds that same view") {
			t.Error(err)
		}
	})
}

func TestAnEncodingNeverRuinsPackedNumbers(t *testing.T) {
	for column, want := range map[string]int{"PACKD 2 signed: {P}": pipeline.ExitRefused, "EDNUM 5 signed: {P}": 0} {
		pass := simple("P PACKD 2 signed", "<012C>", column).pass(t, false)
		pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: "F0000001", Path: filepath.Join(t.TempDir(), "out.txt"), Charset: new(pipeline.Charset)})
		if _, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: t.TempDir()}); pipeline.ExitCode(err) != want || want != 0 && !strings.Contains(err.Error(), "would ruin") {
			t.Errorf("%s: got %v", column, err)
		}
	}
}

func TestALPHAIsSuggestedOnlyForDigits(t *testing.T) {
	for field, suggested := range map[string]bool{"N PACKD 2 signed": false, "N NUMER 2 signed": false, "N NUMER 2": true} {
		_, err := read(simple(field, "", "ALNUM 1: LEFT({N}, 1)").XML())
		if err == nil || strings.Contains(err.Error(), "<ALPHA>") != suggested {
			t.Errorf("%s: got %v", field, err)
		}
	}
	simple("N NUMER 2", "42", "ALNUM 1: LEFT(<ALPHA>{N}, 1)").gives(t, "4")
}
