package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// partingPipes adds views that double, at each step, the ways from a record to the last of them.
func partingPipes(steps int) string {
	var b strings.Builder
	b.WriteString(salesPass + "  a0: {source: sales, columns: all}\n  b0: {source: sales, columns: all}\n")
	for i := range steps {
		for _, name := range []string{"a", "b"} {
			fmt.Fprintf(&b, "  %s%d: {source: [a%d, b%[3]d], where: amount > 0, columns: all}\n", name, i+1, i)
		}
	}
	return b.String()
}

func TestPipesThatPartAndMeet(t *testing.T) {
	f := newFixture(t, 1)
	options := f.options("out")
	options.Memory = 64 << 20
	f.plant("pass.yaml", partingPipes(3))
	report := f.done(pipeline.Run(t.Context(), f.pass(), options))
	if last := report.Views[len(report.Views)-1]; last.RowsWritten != 2*8 {
		t.Errorf("%+v", last)
	}
	for steps, words := range map[int]string{14: "raise --memory", 80: "more than 2000000 rows"} {
		f.plant("pass.yaml", partingPipes(steps))
		_, err := pipeline.Run(t.Context(), f.pass(), options)
		f.fails(err, pipeline.ExitRefused, words)
	}
}

func TestThreadsAreCutToFitTheMemory(t *testing.T) {
	f := newFixture(t, 1)
	options := f.options("out")
	options.Threads, options.Memory = 1000, 128<<20
	if got := f.done(pipeline.Run(t.Context(), f.pass(), options)).Options["threads"]; got != "16" {
		t.Error(got)
	}
}

func TestTooManyColumnsInAll(t *testing.T) {
	f := newFixture(t, 0)
	var files, sources, columns []string
	for i := range 1000 {
		files, sources = append(files, fmt.Sprintf("f%d: {paths: f.csv, fields: [a]}", i)), append(sources, fmt.Sprint("f", i))
	}
	for i := range 251 {
		columns = append(columns, fmt.Sprintf("{name: c%d, value: a}", i))
	}
	f.plant("pass.yaml", "files: {"+strings.Join(files, ", ")+"}\nviews: {v: {source: ["+strings.Join(sources, ", ")+"], columns: ["+strings.Join(columns, ", ")+"]}}")
	_, err := pipeline.Check(f.pass())
	f.fails(err, pipeline.ExitRefused, "at most 250000 columns")
}
