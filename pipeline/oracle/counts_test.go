package oracle

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/onepass/onepass/pipeline"
)

// missingKey is a key, with any value for a range, as the control report has it.
func (l *lookup) missingKey(values []value, within value) string {
	keys := l.keys
	if l.within != nil {
		keys = append(slices.Clone(keys), l.within)
		values = append(values, within)
	}
	var parts []string
	for i, v := range values {
		if v.state == empty {
			v.s = "(empty)"
		}
		parts = append(parts, cmp.Or(v.spelt(keys[i].shape), "(blank)"))
	}
	return withoutZeros(cmp.Or(strings.Join(parts, ", "), "(none)"))
}

var endingZeros = regexp.MustCompile(`\.0+\b|(\.\d*[1-9])0+\b`)

// withoutZeros evens out numbers, which may have the decimals of either side of the match.
func withoutZeros(key string) string { return endingZeros.ReplaceAllString(key, "$1") }

// checkMissingKeys leaves open which of some equally common keys are listed.
func (t *trial) checkMissingKeys(report *pipeline.Report) {
	for _, l := range report.Lookups {
		if l.Undercounted {
			t.checkLowerBounds(l)
			continue
		}
		want := slices.SortedFunc(maps.Values(t.missed[l.Name]), func(a, b int64) int { return cmp.Compare(b, a) })
		want = want[:min(len(want), 10)]
		if !slices.EqualFunc(l.Missing, want, func(key pipeline.ReportMissingKey, count int64) bool {
			return key.Count == count && t.missed[l.Name][withoutZeros(key.Key)] == count
		}) {
			t.failf("lookup %s lists the keys %v, want the commonest of %v", l.Name, l.Missing, t.missed[l.Name])
		}
	}
}

// checkLowerBounds is for a lookup of which some share had more missing keys than it could list.
func (t *trial) checkLowerBounds(l pipeline.ReportLookup) {
	missed := t.missed[l.Name]
	if len(missed) <= 10 || slices.ContainsFunc(l.Missing, func(key pipeline.ReportMissingKey) bool { return key.Count > missed[withoutZeros(key.Key)] }) {
		t.failf("lookup %s gives the lower bounds %v, of %v", l.Name, l.Missing, missed)
	}
}

// span is a count that the manual leaves partly open.
type span struct{ least, most int64 }

func (t *trial) checkEvents(report *pipeline.Report) {
	check := func(kind, subject string, want span) {
		var got int64
		for _, e := range report.Events {
			if string(e.Kind) == kind && strings.Contains(e.Subject, subject) && !strings.Contains(e.What, "total") {
				got += e.Count
			}
		}
		if got < want.least || got > want.most {
			t.failf("got %d events %s of %q, want %+v: %+v", got, kind, subject, want, report.Events)
		}
	}
	var guarded int64
	for _, f := range t.finished {
		check("divided_by_zero", "view "+f.name+",", f.undivided)
		for _, row := range f.shown {
			for i, c := range f.columns {
				if !c.hidden && f.guards(row[i]) {
					guarded++
				}
			}
		}
	}
	check("formula_guarded", "", span{guarded, guarded})
	for _, name := range []string{"amount1", "amount2", "amount3", "due"} {
		if !strings.Contains(t.yaml(), "PRIOR("+name) { // which counts a value again
			check("invalid_as_empty", name, t.emptied(name))
		}
	}
}

// emptied counts a field's bad values: at least those that views have read.
func (p *pass) emptied(name string) (count span) {
	for _, f := range p.files {
		for _, part := range f.partitions {
			for _, r := range part.records {
				if f.invalidIsEmpty && r.cells[name].bad {
					count.most++
				}
				if slices.Contains(r.emptied, name) {
					count.least++
				}
			}
		}
	}
	return count
}
