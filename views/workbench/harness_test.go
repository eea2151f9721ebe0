package workbench_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views/workbench/compose"
)

type (
	records = []compose.Record
	lookups = []compose.Lookup
	steps   = []compose.Step
	columns = []compose.Column
	sources = []compose.Source
	cells   = compose.Cells
	words   = []string
	// files holds records by DD name, in the notation of variable.
	files = map[string]string
)

// job is an export with its inputs.
type job struct {
	compose.Export
	inputs       files
	views, parms words
	// bindings are those of files that are not among the inputs.
	bindings []pipeline.Binding
	exits    []pipeline.Exit
}

// simple is one view of the file IN. Each column is a format, a colon and logic.
func simple(fields, input string, logic ...string) job {
	view := compose.View{Sources: sources{{Record: "IN"}}}
	for _, text := range logic {
		format, logic, _ := strings.Cut(text, ": ")
		view.Columns = append(view.Columns, compose.Column{Format: format, Logic: logic})
	}
	export := compose.Export{Records: records{{Name: "IN", Fields: strings.Split(fields, ", ")}}, Views: []compose.View{view}}
	return job{Export: export, inputs: files{"IN": input}}
}

// test is logic that gives Y or N.
func test(condition string) string {
	return `ALNUM 1: IF ` + condition + ` THEN COLUMN = "Y" ELSE COLUMN = "N" ENDIF`
}

func (j job) with(change func(*job, *compose.View)) job {
	change(&j, &j.Views[0])
	return j
}

// adding returns a copy of the job in which view 1 also has the computed columns.
func (j job) adding(want table) job {
	j.Views = slices.Clone(j.Views)
	view := &j.Views[0]
	for _, c := range want {
		if format, logic, _ := strings.Cut(c.logic, ": "); format != "" {
			view.Columns = append(slices.Clip(view.Columns), compose.Column{Format: format, Logic: logic})
		}
	}
	return j
}

// variable encodes records as a VB file. A | stands between records, and a ; may stand between fields.
// Hex is between < and >, and all else is text: "ab;<012C>|cd;<007D>" is two records of four bytes.
func variable(text string) (file []byte) {
	if text == "" {
		return nil
	}
	for line := range strings.SplitSeq(text, "|") {
		var record []byte
		for i, part := range strings.Split(strings.NewReplacer(">", "<", ";", "").Replace(line), "<") {
			if i%2 == 0 {
				record, _ = zos.Charset.AppendEncoded(record, []byte(part))
			} else {
				record, _ = hex.AppendDecode(record, []byte(part))
			}
		}
		file = append(binary.BigEndian.AppendUint32(file, uint32(4+len(record))<<16), record...)
	}
	return file
}

func show(file []byte) string {
	var lines []string
	for len(file) > 0 {
		length := binary.BigEndian.Uint16(file)
		lines = append(lines, fmt.Sprintf("%q %X", zos.Charset.AppendUTF8(nil, file[4:length]), file[4:length]))
		file = file[length:]
	}
	return "\n" + strings.Join(lines, "\n")
}

// column is a column of view 1, with what it should hold.
type column struct {
	name string
	// logic is a format, a colon and logic, as simple takes them. It is "" for a column that the view already has.
	logic string
	// values go with the output's records.
	values words
}

// computed is a column that the test adds to view 1.
func computed(name, logic string, values ...string) column { return column{name, logic, values} }

// holds is the next of the columns that view 1 already has.
func holds(name string, values ...string) column { return column{name: name, values: values} }

// table is all the columns of view 1's output.
type table []column

// records lays the columns' values end to end.
func (want table) records() string {
	records := make(words, len(want[0].values))
	for _, c := range want {
		for i, value := range c.values {
			records[i] += value
		}
	}
	return strings.Join(records, "|")
}

// differences names each column of a VB file that does not hold its value.
func (want table) differences(file []byte) (lines words) {
	for i := 0; len(file) > 0 && want != nil && i < len(want[0].values); i++ {
		length := binary.BigEndian.Uint16(file)
		record := file[4:length]
		for _, c := range want {
			value := variable(c.values[i])[4:]
			got := record[:min(len(value), len(record))]
			if record = record[len(got):]; !bytes.Equal(got, value) {
				lines = append(lines, fmt.Sprintf("record %d, %s: got %q <%X>, want %q", i+1, c.name, zos.Charset.AppendUTF8(nil, got), got, c.values[i]))
			}
		}
		file = file[length:]
	}
	return lines
}

// outcome is what a run should come to.
type outcome struct {
	// The output of view 1 is given by its columns, or as whole records in first. outputs has those of other DDs.
	columns table
	first   string
	outputs files
	exit    int
	// says is part of the error, or of the warnings.
	says string
}

func (j job) pass(t *testing.T, mainframe bool) pipeline.Pass {
	folder := t.TempDir()
	save := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(folder, name)
	}
	pass := pipeline.Pass{
		Definitions: words{save("export.xml", j.XML())}, MainframeRules: mainframe, Views: j.views, Parms: append(words{"RUN_DATE=20240131"}, j.parms...),
	}
	pass.Bindings, pass.Exits = append(pass.Bindings, j.bindings...), j.exits
	for dd, text := range j.inputs {
		pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: dd, Path: save(dd, variable(text)), RecordFormat: "VB"})
	}
	return pass
}

// expect runs the job under one set of rules.
func (j job) expect(t *testing.T, mainframe bool, want outcome) {
	t.Helper()
	if want.columns != nil {
		j, want.first = j.adding(want.columns), want.columns.records()
	}
	pass, out, outputs := j.pass(t, mainframe), t.TempDir(), want.outputs
	if outputs == nil && want.exit < pipeline.ExitRefused {
		outputs = files{"F0000001": want.first}
	}
	for dd := range outputs {
		pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: dd, Path: filepath.Join(out, dd), RecordFormat: "VB"})
	}
	var log bytes.Buffer
	report, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: out, Log: &log, Threads: 2})
	exit := 0
	if failure, failed := errors.AsType[*pipeline.Error](err); failed {
		exit = failure.Code
		log.WriteString(err.Error())
	} else {
		exit = report.ExitCode
	}
	if exit != want.exit || !strings.Contains(log.String(), want.says) {
		t.Fatalf("mainframe %v: exit %d with\n%s\nwant exit %d with %q", mainframe, exit, &log, want.exit, want.says)
	}
	for dd, text := range outputs {
		got, err := os.ReadFile(filepath.Join(out, dd))
		if lines := want.columns.differences(got); lines != nil {
			t.Errorf("mainframe %v:\n%s", mainframe, strings.Join(lines[:min(len(lines), 10)], "\n"))
		} else if err != nil || !bytes.Equal(got, variable(text)) {
			t.Errorf("mainframe %v: %s has %s\nwant %s", mainframe, dd, cmp.Or[any](err, show(got)), show(variable(text)))
		}
	}
}

// both runs the job under both sets of rules, which must agree.
func (j job) both(t *testing.T, want outcome) {
	t.Helper()
	j.expect(t, false, want)
	j.expect(t, true, want)
}

// givesColumns holds view 1's output to some columns, under both sets of rules.
func (j job) givesColumns(t *testing.T, want ...column) {
	t.Helper()
	j.both(t, outcome{columns: want})
}

// gives holds view 1's output to whole records, under both sets of rules. It suits a view of one column.
func (j job) gives(t *testing.T, first string) {
	t.Helper()
	j.both(t, outcome{first: first})
}

// report is the control report of a run under strict rules.
func (j job) report(t *testing.T) *pipeline.Report {
	t.Helper()
	report, err := pipeline.Run(t.Context(), j.pass(t, false), pipeline.Options{Out: t.TempDir(), Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	return report
}
