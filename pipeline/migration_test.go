package pipeline_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/workbench/compose"
)

// townExport has one view, which reads records of four bytes from DD TOWNS.
func townExport(view compose.View, file compose.Cells) compose.Export {
	view.Name = "Towns"
	view.Sources = []compose.Source{{Record: "TOWNS"}}
	return compose.Export{
		Files:   []compose.File{{Name: "TOWNS", Cells: file}},
		Records: []compose.Record{{Name: "TOWNS", Fields: []string{"NAME ALNUM 4"}}},
		Views:   []compose.View{view},
	}
}

func showing(logic string) compose.View {
	return compose.View{Columns: []compose.Column{{Format: "ALNUM 4", Logic: logic}}}
}

func encoded(page value.Charset, text string) string {
	stored, _ := page.AppendEncoded(nil, []byte(text))
	return string(stored)
}

// job returns the pass of an export, with bindings as a file of them has them. Its output goes to a file of lines.
func (f fixture) job(export compose.Export, lines ...string) pipeline.Pass {
	f.Helper()
	f.plant("job.xml", string(export.XML()))
	f.plant("job.dd", strings.Join(append(lines, "F0000001=out/lines,encoding=utf-8"), "\r\n"))
	pass := pipeline.Pass{Definitions: f.paths("job.xml")}
	var err error
	if pass.Bindings, pass.ReferenceBindings, err = pipeline.ReadBindings(f.path("job.dd")); err != nil {
		f.Fatal(err)
	}
	return pass
}

// outcome is the words that a job writes, or else its error.
func (f fixture) outcome(pass pipeline.Pass) string {
	if _, err := pipeline.Run(f.Context(), pass, f.options("out")); err != nil {
		return err.Error()
	}
	return strings.Join(strings.Fields(f.tree("out")["lines"]), " ")
}

func TestSeveralFilesForOneDD(t *testing.T) {
	const fb = ",recfm=FB,lrecl=4"
	limited := showing("{NAME}")
	limited.Cells = compose.Cells{"EXTRACTMAXRECCNT": 3}
	for _, c := range []struct {
		view                  compose.View
		parm, what, one, each string
	}{
		{view: showing("PRIOR({NAME})"), what: "PRIOR", one: "BATH BATH HULL YORK", each: "BATH BATH YORK YORK"},
		{view: showing(`IF {NAME} <> "YORK" THEN COLUMN = {NAME} ENDIF`), what: "last value", one: "BATH HULL HULL DEAL", each: "BATH HULL \x00\x00\x00\x00 DEAL"},
		{view: showing("{NAME}"), parm: "SOURCE_RECORD_LIMIT=1", what: "SOURCE_RECORD_LIMIT", one: "BATH", each: "BATH YORK"},
		{view: limited, what: "extract limit", one: "BATH HULL YORK", each: "BATH HULL YORK DEAL"},
		{view: showing("{NAME}"), what: "BATH HULL YORK DEAL", one: "BATH HULL YORK DEAL", each: "BATH HULL YORK DEAL"},
	} {
		f := fixture{t, t.TempDir()}
		f.plant("g1", encoded(value.CP1047, "BATHHULL"))
		f.plant("g2", encoded(value.CP1047, "YORKDEAL"))
		run := func(lines ...string) string {
			pass := f.job(townExport(c.view, nil), lines...)
			pass.Parms = strings.Fields(c.parm)
			return f.outcome(pass)
		}
		for _, got := range []string{run("TOWNS=g1"+fb, "TOWNS+=g2"), run("TOWNS+=g?" + fb)} {
			if got != c.one {
				t.Errorf("%s: concatenated, got %q", c.what, got)
			}
		}
		if got := run("TOWNS=g?,concatenate=false" + fb); got != c.each {
			t.Errorf("%s: as partitions, got %q", c.what, got)
		}
		for _, got := range []string{run("TOWNS=g1"+fb, "TOWNS=g2"+fb), run("TOWNS=g?" + fb)} {
			if !strings.Contains(got, c.what) || c.one != c.each && !strings.Contains(got, "TOWNS+=PATH") {
				t.Errorf("%s: undecided, got %q", c.what, got)
			}
		}
	}
}

func TestAnExportTakesAnyFraming(t *testing.T) {
	bath, hull := encoded(value.CP1047, "BATH"), encoded(value.CP1047, "HULL")
	blocked := "\x00\x14\x00\x00" + "\x00\x08\x00\x00" + bath + "\x00\x08\x00\x00" + hull
	for _, c := range [][3]string{
		{blocked, "recfm=VB,bdw=true"},
		{blocked, "recfm=VBS,lrecl=84,bdw=true"},
		{blocked, "bdw=true"},
		{"\x00\x00\x00\x04" + bath + "\x00\x00\x00\x04" + hull, "rdw.size=4,rdw.counts_itself=false"},
		{"hd" + bath + hull + "t", "lrecl=4,header_bytes=2,trailer_bytes=1"},
		{bath + hull, "format=fixed,record_length=4"},
		{bath + "\x15" + hull + "\x15", "format=lines"},
		// Advice is in the terms of a binding, and never names what an export cannot take.
		{blocked, "recfm=VB", "use `recfm=VB,bdw=true`"},
		{"\x00\x00\x00\x04" + bath + "\x00\x00\x00\x04" + hull, "recfm=VB", "use `recfm=VB,rdw.size=4,rdw.counts_itself=false`"},
		{blocked[4:] + "\x0D\x25", "recfm=VB", "use `trailer_bytes=2`"},
		{"PK\x03\x04.", "recfm=FB,lrecl=4", "an export reads only records"},
		{"", "format=csv", "its format is fixed, variable or lines"},
		{"", "rdw=none", "need their RDWs"},
		{"", "recfm=FB,lrecl=4,bdw=true", "--dd TOWNS: bdw is only for format=variable"},
		{"", "recfm=VB,format=lines", "keep one of each"},
		{"", "recfm=VB,encoding=utf-8", "in EBCDIC, and not in utf-8"},
	} {
		f := fixture{t, t.TempDir()}
		f.plant("towns", c[0])
		if got := f.outcome(f.job(townExport(showing("{NAME}"), nil), "TOWNS=towns,"+c[1])); !strings.Contains(got, cmp.Or(c[2], "BATH HULL")) {
			t.Errorf("%s: got %q", c[1], got)
		}
	}
}

// The constants, headings and outputs of an export follow its inputs into their page, through extract files too.
func TestAnExportReadsAnyEBCDICPage(t *testing.T) {
	for page, town := range map[value.Charset]string{"cp037": "[A]^", "cp273": "KÖLN", "cp1025": "ОМСК"} {
		f := fixture{t, t.TempDir()}
		f.plant("towns", encoded(page, "BATH"+town))
		binding := fmt.Sprint("TOWNS=towns,recfm=FB,lrecl=4,encoding=", page)
		view := showing(`IF {NAME} = "` + town + `" THEN COLUMN = {NAME} ELSE COLUMN = "@" ENDIF`)
		if got := f.outcome(f.job(townExport(view, nil), binding)); got != "@ "+town {
			t.Errorf("%s: got %q", page, got)
		}

		view = compose.View{Type: "DETL HCOPY", Header: []string{"<" + town}, Columns: []compose.Column{
			{Format: "ALNUM 4", Logic: "{NAME}", Sort: "ASCND"}, {Format: "ALNUM 6", Logic: "{NAME}", Heading: "!" + town},
		}}
		pass := f.job(townExport(view, nil), binding)
		f.done(pipeline.Extract(t.Context(), pass, pipeline.ExtractOptions{Options: f.options("work")}))
		f.done(pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("work"), JobBindings: pass.Bindings}, f.options("out")))
		for _, want := range []string{"<" + town, "!" + town, " " + town} {
			if got := f.tree("out")["lines"]; !strings.Contains(got, want) {
				t.Errorf("%s: the report lacks %q:\n%s", page, want, got)
			}
		}
	}
}

func TestAnExportHasOnePage(t *testing.T) {
	f := fixture{t, t.TempDir()}
	pass := f.job(townExport(showing("{NAME}"), nil), "TOWNS=a,recfm=VB,encoding=cp037", "TOWNS+=b,encoding=cp273")
	if got := f.outcome(pass); !strings.Contains(got, "is in cp037 and --dd TOWNS in cp273") {
		t.Error(got)
	}
}

func TestCheckEachSaysWhatAnExportNeeds(t *testing.T) {
	f := fixture{t, t.TempDir()}
	plain := string(townExport(showing("{NAME}"), nil).XML())
	f.plant("lib/PLAIN", encoded(value.CP1047, strings.ReplaceAll(plain, "\n", "\u0085")))
	f.plant("lib/RECORDS", encoded(value.CP1047, strings.ReplaceAll(plain, "\n", strings.Repeat(" ", 20))))
	f.plant("lib/README", "Not an export.")
	f.plant("lib/db2.xml", string(townExport(showing("{NAME}"), compose.Cells{"ACCESSMETHODCD": "DB2SQ"}).XML()))
	f.plant("lib/wrong.xml", string(townExport(showing("{NAEM}"), nil).XML()))
	var got []string
	for _, c := range pipeline.CheckEach(pipeline.Pass{Definitions: f.paths("lib"), Exits: []pipeline.Exit{{Name: "OTHERS", Command: "cat"}}}) {
		got = append(got, fmt.Sprint(c.Path[len(f.path("lib"))+1:], " ", c.Needs, len(c.Errors)))
	}
	if want := []string{"PLAIN [] 0", "RECORDS [] 1", "db2.xml [DB2SQ unload] 0", "wrong.xml [] 1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestADraftOfBindingsRuns(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("TOWNS", encoded(value.CP1047, "BATHHULL"))
	f.plant("MEMBER", string(townExport(showing("{NAME}"), nil).XML()))
	options := author.ImportOptions{Exports: f.paths("MEMBER")}
	path, err := author.DraftBindings(f.dir, options)
	if err != nil || path != f.path("MEMBER.dd") {
		t.Fatal(path, err)
	}
	bindings, _, err := pipeline.ReadBindings(path)
	if err != nil {
		t.Fatal(err)
	}
	if report := f.done(pipeline.Run(t.Context(), pipeline.Pass{Definitions: options.Exports, Bindings: bindings}, f.options("out"))); report.Sources[0].Records != 2 {
		t.Errorf("read %+v", report.Sources)
	}
	f.plant("MEMBER.dd", "# corrected")
	if path, err := author.DraftBindings(f.dir, options); path != "" || err != nil || f.tree(".")["MEMBER.dd"] != "# corrected" {
		t.Errorf("a second draft gave %q, %v", path, err)
	}
}

func TestParameterFilesAsTheyComeOffTheHost(t *testing.T) {
	var plain, numbered []string
	for i, card := range []string{"* For the month's end", "", "RUN_DATE=20260131  a remark", strings.Repeat(" ", 65) + "TRACE=N"} {
		plain, numbered = append(plain, fmt.Sprintf("%-80s", card)), append(numbered, fmt.Sprintf("%-72s%08d", card, 100*(i+1)))
	}
	f := fixture{t, t.TempDir()}
	for _, cards := range [][]string{plain, numbered} {
		for _, content := range []string{
			strings.Join(cards, "\r\n") + "\r\n\x1A", strings.Join(cards, ""), strings.Join(cards, "") + "\n",
			encoded(value.CP037, strings.Join(cards, "")), encoded(value.CP1047, strings.Join(cards, "\u0085")), encoded(value.CP037, strings.Join(cards, "\r\n")),
		} {
			f.plant("EXTRPARM", content)
			if got, err := pipeline.ReadParms(f.path("EXTRPARM")); err != nil || !slices.Equal(got, []string{"RUN_DATE=20260131", "TRACE=N"}) {
				t.Errorf("%q gave %q, %v", content, got, err)
			}
		}
	}
	// Neither a sequence number nor the start of a remark may hide a parameter, or pass for one's value.
	for _, content := range []string{fmt.Sprintf("%-72s00000100\n", "SOURCE_RECORD_LIMIT="), encoded(value.CP037, fmt.Sprintf("%-72s%-72s", "TRACE=N", "RUN_DATE=20260131"))} {
		f.plant("EXTRPARM", content)
		if got, err := pipeline.ReadParms(f.path("EXTRPARM")); err == nil {
			t.Errorf("%q gave %q", content, got)
		}
	}
}

func TestAFileOfBindingsAndAReadExit(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("old", encoded(value.CP1047, "YORK"))
	for lines, want := range map[string]string{
		"TOWNS=EXIT,lrecl=4":                        "BATH HULL",
		"TOWNS=old,lrecl=4":                         "gives that DD a path too",
		"TOWNS=old,lrecl=4\nref TOWNS=old,lrecl=4":  "gives that DD a path too",
		"TOWNS=EXIT,lrecl=4\nref TOWNS=old,lrecl=4": "BATH HULL",
	} {
		pass := f.job(townExport(showing("{NAME}"), nil), lines)
		pass.Exits = []pipeline.Exit{{Name: "TOWNS", Read: func(_ context.Context, _ pipeline.ExitUse, file io.Writer) error {
			_, err := io.WriteString(file, encoded(value.CP1047, "BATHHULL"))
			return err
		}}}
		if got := f.outcome(pass); !strings.Contains(got, want) {
			t.Errorf("%q: got %q", lines, got)
		}
	}
}
