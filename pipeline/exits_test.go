package pipeline_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/internal/tests/exittest"
	"github.com/onepass/onepass/pipeline"
)

func TestMain(m *testing.M) {
	exittest.Main()
	os.Exit(m.Run())
}

func program(name string, steps ...string) pipeline.Exit {
	return pipeline.Exit{Name: name, Command: exittest.Command(steps...)}
}

func (f fixture) passWith(exits ...pipeline.Exit) pipeline.Pass {
	pass := f.pass()
	pass.Exits = exits
	return pass
}

func (f fixture) runWith(out string, exits ...pipeline.Exit) (*pipeline.Report, error) {
	return pipeline.Run(f.Context(), f.passWith(exits...), f.options(out))
}

func (f fixture) wantExits(report *pipeline.Report, want ...pipeline.ReportExit) {
	f.Helper()
	if !slices.Equal(report.Exits, want) {
		f.Errorf("the report has the exits %+v, want %+v", report.Exits, want)
	}
}

func TestReadExitsGiveWhatFilesDo(t *testing.T) {
	f := newFixture(t, 5000)
	f.run("plain")
	report := f.done(f.runWith("out", program("RETURNS", "cat:"+f.path("returns.txt")), program("shops", "cat:"+f.path("shops.csv"))))
	f.sameOutputs(f.outputs("out"), f.outputs("plain"))
	f.wantExits(report,
		pipeline.ReportExit{Name: "returns", Kind: "read", Opens: 1, Records: 5000, Bytes: 5000 * 16},
		pipeline.ReportExit{Name: "shops", Kind: "read", Opens: 1, Records: 2, Bytes: 25})
	for name, content := range f.tree("out") {
		if strings.Contains(content, "cat:") {
			t.Errorf("%s shows an argument", name)
		}
	}
}

func TestAFileThatIsReadTwiceIsUnloadedOnce(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", `
files:
  sales: {format: csv, fields: [{name: id, type: number}, {name: amount, type: number}]}
lookups:
  same: {file: sales, match: {id: id}}
  grand: {file: total}
views:
  total: {source: sales, columns: [{name: amount, aggregate: sum}]}
  parts: {source: sales, columns: [{name: amount}, {name: again, value: same.amount}, {name: whole, value: grand.amount}]}
`)
	var unloads atomic.Int64
	report := f.done(f.runWith("out", pipeline.Exit{Name: "sales", Read: func(_ context.Context, _ exit.Use, w io.Writer) error {
		_, err := fmt.Fprintf(w, "id,amount\n1,%d\n2,10\n", unloads.Add(1))
		return err
	}}))
	if got := f.outputs("out")["parts.csv"]; got != "amount,again,whole\n1,1,11\n10,10,11\n" {
		t.Errorf("got %q", got)
	}
	f.wantExits(report, pipeline.ReportExit{Name: "sales", Kind: "read", Opens: 1, Records: 2, Bytes: 19})
}

func TestAMergeNoticesAFailureAfterItsLastKey(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", `
files:
  sales: {paths: sales.csv, fields: [{name: id, type: number}]}
  items: {format: csv, fields: [{name: id, type: number}]}
lookups:
  item: {file: items, match: {id: id}, merge: true}
views:
  found: {source: sales, columns: [{name: id, value: item.id}]}
`)
	f.plant("sales.csv", "id\n1\n")
	_, err := f.runWith("out", pipeline.Exit{Name: "items", Read: func(_ context.Context, _ exit.Use, w io.Writer) error {
		items := []byte("id\n")
		for id := range 1_000_000 {
			items = fmt.Appendf(items, "%d\n", id)
		}
		_, _ = w.Write(items)
		return io.ErrNoProgress
	}})
	f.fails(err, pipeline.ExitFailed, "read exit items: "+io.ErrNoProgress.Error())
}

func TestAFailedExitPublishesNothing(t *testing.T) {
	f := newFixture(t, 100_000)
	all := "cat:" + f.path("returns.txt")
	for i, c := range []struct {
		exit pipeline.Exit
		want string
	}{
		{program("returns", all, "say:lost", "end:1"), "read exit returns: the program failed: exit status 1\nits standard error ends:\n  LOST"},
		{program("returns", all, "write:S1", "kill"), "read exit returns: the program failed"},
		{program("returns", "write:S1", "end:1"), "read exit returns: the program failed"},
		{program("returns", "end:1"), "read exit returns: the program failed"},
		{program("returns", "write:S1", "hang"), "read exit returns: the program was silent"},
		{program("shops", "cat:"+f.path("shops.csv"), "end:1"), "read exit shops: the program failed"},
		{program("copy", "until:70000", "kill"), "write exit copy, for copy.csv: the program failed"},
		{program("copy", "until:70000"), "the program ended without an answer"},
		{program("copy", "serve:1", "end:1"), "exit status 1"},
		{program("copy", "hang"), "the program was silent"},
		{program("copy", "flood"), "to its standard error"},
		{program("copy", "write:not an answer", "hang"), "where an answer should start"},
		{program("copy", "code:12"), "would leave the output incomplete"},
	} {
		out, pass, options := fmt.Sprint("out", i), f.passWith(c.exit), f.options("")
		if strings.Contains(c.want, "silent") {
			pass.ExitTimeout = 200 * time.Millisecond
		}
		options.Out, options.MaxRejects = f.path(out), 10 // A failure is no bad record.
		report, err := pipeline.Run(t.Context(), pass, options)
		f.fails(err, pipeline.ExitFailed, c.want)
		if report.InBalance || len(f.outputs(out)) > 0 {
			t.Errorf("%s: something was published", c.want)
		}
	}
}

// noneOneOrTwo gives as many copies of a record as its number leaves when divided by three.
var noneOneOrTwo = exit.Func(func(call exit.Call) (exit.Answer, error) {
	return exit.Answer{Records: slices.Repeat([][]byte{call.Data}, int(call.Record%3))}, nil
})

func TestWriteExitsTakeRecordsInOrder(t *testing.T) {
	const records = 3 * 20_000
	f := newFixture(t, records/3)
	for _, c := range []struct {
		format, file string
		header, size int
	}{{"csv", "copy.csv", 1, 0}, {"jsonl", "copy.jsonl", 0, 0}, {"fixed", "copy.dat", 0, 15}} {
		f.plant("pass.yaml", salesPass+"    output: "+c.format+"\n")
		f.run("plain")
		plain := f.outputs("plain")[c.file]
		lines := slices.Collect(bytes.Lines([]byte(plain)))
		if c.size > 0 {
			lines = slices.Collect(slices.Chunk([]byte(plain), c.size))
		}
		want := slices.Concat(lines[:c.header]...)
		for i, line := range lines[c.header:] {
			want = append(want, bytes.Repeat(line, (i+1)%3)...)
		}
		report := f.done(f.runWith("out", pipeline.Exit{Name: c.file, Open: noneOneOrTwo.Open}))
		f.sameOutputs(map[string]string{c.file: f.outputs("out")[c.file]}, map[string]string{c.file: string(want)})
		f.wantExits(report, pipeline.ReportExit{Name: c.file, Kind: "write", Opens: 1, Calls: records, Empty: records / 3, Records: records})
	}
}

const notesPass = `
files:
  notes: {paths: notes.csv, fields: [{name: id, type: number}, {name: note, type: text, length: 12}]}
views:
  listed: {source: notes, columns: [{name: id, sort: asc}, {name: note}], output: %s}
`

func notes(t *testing.T, output string) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", fmt.Sprintf(notesPass, output))
	f.plant("notes.csv", "id,note\n2,\"a\n\"\"b\"\",\"\n1,plain\n3,\n")
	return f
}

func TestAnExitThatChangesNothingChangesNothing(t *testing.T) {
	for _, output := range []string{"csv", "{format: csv, encoding: cp037, delimiter: ';'}", "{path: listed.csv.gz}", "{format: csv, split_by: id}", "jsonl"} {
		f := notes(t, output)
		f.run("plain")
		report := f.done(f.runWith("out", program("listed", "serve:1")))
		f.sameOutputs(f.outputs("out"), f.outputs("plain"))
		if e := report.Exits[0]; e.Calls != 3 || e.Records != 3 {
			t.Errorf("%s: %+v", output, e)
		}
	}
}

func TestARecordMustSuitItsOutput(t *testing.T) {
	for _, c := range [][3]string{
		{"csv", "1,a\n", "a line end outside quotes"}, {"csv", `1,"a`, "an open quote"}, {"csv", "1,a,b", "3 cells, and the header has 2"},
		{"jsonl", `{"id":`, "not one JSON object"}, {"fixed", "1", "a record of 1 bytes"},
		{"csv", "1,\xe9", "not UTF-8"}, {"jsonl", "{\"id\":\"\xe9\"}", "not UTF-8"},
	} {
		f := notes(t, c[0])
		_, err := f.runWith("out", pipeline.Exit{Name: "listed", Open: exit.Func(func(exit.Call) (exit.Answer, error) {
			return exit.Answer{Records: [][]byte{[]byte(c[1])}}, nil
		}).Open})
		f.fails(err, pipeline.ExitFailed, c[2])
	}
}

func TestExitsThatCannotRunAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{"csv", "listde", "did you mean listed?"},
		{"csv", "psql -p secret", "NAME=COMMAND"},
		{"xlsx", "listed", "cannot have an exit"},
		{"[csv, jsonl]", "listed", "--exit listed.csv=COMMAND"},
		{"{trailer: [count]}", "listed", "its trailer would not add up"},
		{"{exit: true}", "notes", "give --exit listed=COMMAND"},
	} {
		f := notes(t, c[0])
		_, err := f.runWith("out", program(c[1], "end:1"))
		f.fails(err, pipeline.ExitRefused, c[2])
	}
}

func TestFormatNeedsTheExitThatExtractWasGiven(t *testing.T) {
	f := notes(t, "csv")
	write := pipeline.Exit{Name: "listed", Open: noneOneOrTwo.Open}
	pass := f.passWith(program("notes", "cat:"+f.path("notes.csv")), write)
	whole := f.done(pipeline.Run(t.Context(), pass, f.options("whole")))
	f.extract("work", pass, pipeline.Share{})
	_, err := f.format("out", "work")
	f.fails(err, pipeline.ExitRefused, "give --exit listed=COMMAND")
	_, err = pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("work"), Exits: pass.Exits}, f.options("out"))
	f.fails(err, pipeline.ExitRefused, "--exit notes: no output")
	report := f.done(pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("work"), Exits: []pipeline.Exit{write}}, f.options("out")))
	f.sameOutputs(f.outputs("out"), f.outputs("whole"))
	f.wantExits(report, whole.Exits[1], whole.Exits[0])
}

func TestOnlyReadingDataRunsAnExit(t *testing.T) {
	f := notes(t, "csv")
	pass := f.passWith(program("notes", "end:1"), program("listed", "end:1"))
	_, err := pipeline.Check(pass)
	f.must(err)
	f.must(pipeline.Explain(pass, io.Discard))

	pass = f.passWith(program("notes", `write:id,note\n7,unloaded\n`), program("listed", "end:1"))
	var dumped, drilled strings.Builder
	f.must(pipeline.Dump(t.Context(), "notes", &dumped, pipeline.DumpOptions{Layout: pass}))
	pass.Views = []string{"listed"}
	_, err = pipeline.Drill(t.Context(), pass, map[string]string{"id": "7"}, &drilled, f.options("out"))
	f.must(err)
	if !strings.Contains(dumped.String(), "unloaded") || !strings.Contains(drilled.String(), "<exit notes>,1,7,unloaded") {
		t.Errorf("dump shows %s and drill %s", &dumped, &drilled)
	}
}

// exportWith is the manual's export, with more elements in its physical file SALES, which has no binding.
func (f fixture) exportWith(elements, module string) (pass pipeline.Pass, sales pipeline.Binding) {
	pass = exportedPass()
	text, err := os.ReadFile(pass.Definitions[0])
	f.must(err)
	f.plant("sales.xml", strings.NewReplacer(
		"<ACCESSMETHODCD>SEQIN</ACCESSMETHODCD><DDNAMEINPUT>SALES<", elements+"<DDNAMEINPUT>SALES<",
		"</safrxml>", "<Exit><Record><EXITID>1</EXITID><NAME>Mine</NAME><MODULEID>"+module+"</MODULEID></Record></Exit></safrxml>",
	).Replace(string(text)))
	sales = pass.Bindings[0]
	pass.Definitions, pass.Bindings, pass.Parms = f.paths("sales.xml"), pass.Bindings[1:], f.pass().Parms
	return pass, sales
}

func TestReadExitsOfExports(t *testing.T) {
	const db2, exited = "<ACCESSMETHODCD>DB2SQ</ACCESSMETHODCD>", "<READEXITID>1</READEXITID><READEXITSTARTUP>NORTH</READEXITSTARTUP>"
	f := fixture{t, t.TempDir()}
	run := func(pass pipeline.Pass, out string) error {
		_, err := pipeline.Run(t.Context(), pass, f.options(out))
		return err
	}
	plain, sales := f.exportWith("", "UNUSED")
	plain.Bindings = append(plain.Bindings, sales)
	f.must(run(plain, "plain"))
	variable, err := os.ReadFile(sales.Path)
	f.must(err)
	length := int(variable[1])
	var fixed []byte
	for record := range slices.Chunk(variable, length) {
		fixed = append(fixed, record[4:]...)
	}
	for _, c := range []struct {
		elements, module, advice string
		// exit is the name that is bound, if any, and startup what it must be given.
		exit, startup string
		records       []byte
		binding       pipeline.Binding
	}{
		{exited, "READER", "give --exit READER=COMMAND", "READER", "NORTH", variable, pipeline.Binding{}},
		{exited, "READER", "--dd SALES=PATH", "READER", "NORTH", fixed, pipeline.Binding{Name: "SALES", Path: "EXIT", RecordFormat: "FB", RecordLength: length - 4}},
		{exited, "READER", "--dd SALES=PATH", "", "", nil, sales},
		{exited, "GVBXR6", "nothing is bound to DD SALES", "", "", nil, sales},
		{db2, "UNUSED", "give --exit SALES=COMMAND", "SALES", "", variable, pipeline.Binding{}},
	} {
		pass, _ := f.exportWith(c.elements, c.module)
		f.fails(run(pass, "out"), pipeline.ExitRefused, c.advice)
		if c.binding.Name != "" {
			pass.Bindings = append(pass.Bindings, c.binding)
		}
		if c.exit != "" {
			pass.Exits = []pipeline.Exit{{Name: c.exit, Read: func(_ context.Context, use exit.Use, w io.Writer) error {
				if want := (exit.Use{Name: c.exit, Kind: exit.Read, DD: "SALES", Thread: 1, Startup: c.startup}); use != want {
					return fmt.Errorf("the use is %+v", use)
				}
				_, err := w.Write(c.records)
				return err
			}}}
		}
		f.must(run(pass, "out"))
		f.sameOutputs(f.outputs("out"), f.outputs("plain"))
	}
}

func TestTheRejectsOfAReadExitHaveAPlainName(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", "files: {events: {format: csv, fields: [{name: n, type: number}]}}\nviews: {copy: {source: events, columns: [n]}}")
	f.plant("unloaded", "n\n1\nx\n")
	options := f.options("out")
	options.MaxRejects = 1
	_, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: f.paths("pass.yaml"), Exits: []pipeline.Exit{program("events", "cat:"+f.path("unloaded"))}}, options)
	f.must(err)
	if got := f.tree("out/rejects")["events"]; got != "n\nx\n" {
		t.Errorf("the rejects are %q", f.tree("out/rejects"))
	}
}
