package oracle

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/pipeline"
)

// sameLines fails at the first line that differs.
func (t *trial) sameLines(what, got, want string) {
	if got == want {
		return
	}
	gotLines := strings.Split(got+"\n(the end)", "\n")
	wantLines := strings.Split(want+"\n(the end)", "\n")
	i := 0
	for gotLines[i] == wantLines[i] {
		i++
	}
	t.failf("%s, line %d: got %.300q, want %.300q", what, i+1, gotLines[i], wantLines[i])
}

func (t *trial) sameFiles(what string, got, want map[string]string) {
	names := slices.Sorted(maps.Keys(want))
	t.sameLines(what, strings.Join(slices.Sorted(maps.Keys(got)), "\n"), strings.Join(names, "\n"))
	for _, name := range names {
		t.sameLines(what+": "+name, got[name], want[name])
	}
}

// checkOutputs holds the rows and the reports' totals to the evaluator, and every format to the run before.
func (t *trial) checkOutputs(outputs map[string]string) {
	got, want := maps.Clone(outputs), map[string]string{}
	maps.DeleteFunc(got, func(name, _ string) bool { return !strings.HasSuffix(name, ".csv") })
	for _, f := range t.finished {
		maps.Copy(want, f.csvFiles())
	}
	t.sameFiles("CSV outputs", got, want)
	for _, f := range t.finished {
		if slices.Contains(f.otherOutputs, "jsonl") {
			t.sameLines(f.name+".jsonl", outputs[f.name+".jsonl"], f.jsonl())
		}
		if slices.Contains(f.otherOutputs, "parquet") {
			t.checkParquet(f, outputs[f.name+".parquet"])
		}
		if slices.Contains(f.otherOutputs, fixedOutput) {
			t.checkFixed(f, outputs[f.name+".dat"])
		}
		if slices.Contains(f.otherOutputs, "report") && len(f.keys()) > 0 {
			t.checkTotals(f.name+".txt", f.totals, outputs[f.name+".txt"])
		}
		if f.grid != nil {
			t.checkGrid(f.grid, outputs)
		}
	}
	if t.earlier != nil {
		t.sameFiles("outputs against those of run", outputs, t.earlier)
	}
	t.earlier = outputs
}

func (t *trial) checkTotals(name string, want [][]string, report string) {
	lines := slices.DeleteFunc(strings.Split(report, "\n"), func(line string) bool {
		line = strings.TrimSpace(line)
		return !strings.HasPrefix(line, "Total") && !strings.HasPrefix(line, "Grand total")
	})
	if want != nil && len(lines) != len(want) {
		t.failf("%s has %d total lines, want %d", name, len(lines), len(want))
	}
	for i, numbers := range want {
		words := strings.Fields(strings.ReplaceAll(lines[i], ",", ""))
		for _, number := range numbers {
			at := slices.Index(words, strings.ReplaceAll(number, ",", ""))
			if at < 0 {
				t.failf("%s has the total line %q, want %v in it", name, lines[i], numbers)
			}
			words = words[at+1:]
		}
	}
}

// checkRejects checks the exit code and the list of rejects, and their files unless shares have some each.
func (t *trial) checkRejects(report *pipeline.Report, outputs map[string]string, whole bool) {
	var got, want []string
	for _, reject := range report.Rejects {
		got = append(got, fmt.Sprintln(filepath.Base(reject.Path), reject.Record))
	}
	byPartition := map[string][]*record{}
	for i, r := range t.rejects {
		byPartition[r.partition] = append(byPartition[r.partition], r)
		if i < 1000 {
			want = append(want, fmt.Sprintln(r.partition, r.number))
		}
	}
	if !whole { // each share lists its own
		slices.Sort(got)
		slices.Sort(want)
	}
	if len(t.rejects) <= 1000 || whole {
		t.sameLines("rejects", strings.Join(got, ""), strings.Join(want, ""))
	}
	if code := t.exitCode(); report.ExitCode != code || !report.InBalance {
		t.failf("got exit code %d, in balance %v; want %d", report.ExitCode, report.InBalance, code)
	}
	for _, f := range t.files {
		for _, p := range f.partitions {
			rejects, name := byPartition[p.name], "rejects/"+strings.TrimSuffix(p.name, f.compression)
			if whole && rejects != nil && f.labels == 0 {
				t.checkRejectsFile(f, name, outputs[name], rejects)
			}
			for _, source := range report.Sources {
				if filepath.Base(source.Path) == p.name && (source.Records != int64(len(p.records)) || source.Rejected != int64(len(rejects))) {
					t.failf("got %+v, want %d records and %d rejected", source, len(p.records), len(rejects))
				}
			}
		}
	}
}

// checkRejectsFile wants each reject after its header. Unless a view plainly shows a carried field, it may come without.
func (t *trial) checkRejectsFile(f *file, name, got string, rejects []*record) {
	fileOf := func(records []*record) string { return f.withPlainLineEnds(string(f.content(records, 1))) }
	showsHead := func(c *column) bool {
		return !c.isLogic && !c.calculated && c.assigned[0].field != nil && c.assigned[0].field.group == "head"
	}
	carries := slices.ContainsFunc(t.views, func(v *view) bool { return slices.Contains(v.files, f) && slices.ContainsFunc(v.columns, showsHead) })
	got = f.withPlainLineEnds(got)
	if !carries && got == fileOf(rejects) {
		return
	}
	var want []*record
	last := 0
	for _, r := range rejects {
		if r.head != nil && r.head != r && r.head.number > last {
			want = append(want, r.head)
		}
		want = append(want, r)
		last = r.number
	}
	t.sameLines(name, got, fileOf(want))
}

func (t *trial) checkCounts(report *pipeline.Report) {
	const counts = "%s read %d, extracted %d, performed %d, reused %d, wrote %d\n"
	var got, want strings.Builder
	joins := func(count int64) int64 { return map[bool]int64{false: count}[t.joinsUncounted] }
	reuses := func(count int64) int64 { return map[bool]int64{false: joins(count)}[t.reusesAreOpen()] }
	for _, v := range report.Views {
		fmt.Fprintf(&got, counts, v.Name, v.Read, v.Extracted.Extracted, joins(v.LookupsPerformed), reuses(v.LookupsReused), v.RowsWritten)
		for _, total := range v.Totals {
			fmt.Fprintln(&got, v.Name, total.Column, total.AtExtract)
		}
	}
	for _, f := range t.finished {
		fmt.Fprintf(&want, counts, f.name, f.read, len(f.rows), joins(f.performed), reuses(f.reused), len(f.shown))
		for _, c := range f.columns {
			if c.isSummed() {
				fmt.Fprintln(&want, f.name, c.name, f.sum(c, f.rows))
			}
		}
		want.WriteString(f.statisticTotals())
	}
	for _, l := range slices.Concat(t.lookups, t.viewLookups) {
		var reported pipeline.ReportLookup
		if i := slices.IndexFunc(report.Lookups, func(r pipeline.ReportLookup) bool { return r.Name == l.name }); i >= 0 {
			reported = report.Lookups[i]
		}
		fmt.Fprintln(&got, l.name, "found", joins(reported.Found), "not found", joins(reported.NotFound))
		fmt.Fprintln(&want, l.name, "found", joins(t.found[l.name]), "not found", joins(t.notFound[l.name]))
	}
	t.sameLines("control report", got.String(), want.String())
}
