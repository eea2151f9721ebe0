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
	// files holds records by DD name, each after a |. They are text, with hex between < and >.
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

// variable encodes records as a VB file.
func variable(text string) (file []byte) {
	if text == "" {
		return nil
	}
	for line := range strings.SplitSeq(text, "|") {
		var record []byte
		for i, part := range strings.Split(strings.ReplaceAll(line, ">", "<"), "<") {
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

// outcome is what a run should come to.
type outcome struct {
	// first is the output of view 1, and outputs those of other DDs.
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
		if got, err := os.ReadFile(filepath.Join(out, dd)); err != nil || !bytes.Equal(got, variable(text)) {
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
