package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

const largeReferencePass = `
files:
  events: {paths: events.csv, fields: [code, {name: day, type: date}, {name: amount, type: number}]}
  prices:
    paths: prices.csv
    fields: &price [code, {name: since, type: date}, {name: low, type: number}, name, {name: price, type: number, decimals: 2}]
    effective: {from: since}
  undated: {paths: prices.csv, fields: *price}
lookups:
  dated: {file: prices, match: {code: code}, as_of: day, optional: true}
  latest: {file: undated, match: {code: code}, duplicates: last, optional: true}
  banded: {file: undated, match: {code: code}, between: {value: amount, from: low}, duplicates: first, optional: true}
  every: {file: undated, match: {code: code}, duplicates: all, optional: true}
  named: {file: by_name, match: {name: every.name}, optional: true}
views:
  by_name: {source: undated, columns: [{name: name, sort: asc}, {name: price, aggregate: sum}], output: none}
  priced: {source: events, where: amount > 2, columns: [code, dated.name, dated.price, latest.since]}
  summed: {source: events, columns: [{name: since, value: banded.since, sort: asc}, {name: price, value: dated.price, aggregate: sum}]}
  listed: {source: events, each: every, columns: [code, every.name, named.price, latest.name]}
  unused: {source: {unmatched: dated}, where: low = 0, columns: [name]}
`

func newLargeReference(t *testing.T, more string) fixture {
	const codes = 12_000
	f, random := fixture{t, t.TempDir()}, rand.New(rand.NewPCG(1, 2))
	code := func(n int) string { return strings.Repeat("K", n%3*6) + fmt.Sprint(n) }
	var prices, events strings.Builder
	for i, n := range random.Perm(3 * codes) {
		price := fmt.Sprint(random.IntN(1000))
		if i%50 == 0 {
			price = []string{"", "12345678901234567890123"}[i/50%2]
		}
		fmt.Fprintf(&prices, "%s,2026-0%d-01,%d,Item number %d,%s\n", code(n/3), n%3+2, n%3*3, n, price)
	}
	for range 3000 {
		fmt.Fprintf(&events, "%s,2026-0%d-15,%d\n", code(random.IntN(codes+codes/10)), 1+random.IntN(5), random.IntN(9)-1)
	}
	f.plant("pass.yaml", largeReferencePass)
	f.plant("prices.csv", "code,since,low,name,price\n"+prices.String()+more)
	f.plant("events.csv", "code,day,amount\n"+events.String())
	return f
}

func (f fixture) runIn(out string, memory int64) (*pipeline.Report, error) {
	options := f.options(out)
	options.Memory = memory
	return pipeline.Run(f.Context(), f.pass(), options)
}

func TestReferencesOnDiskGiveTheSameResults(t *testing.T) {
	f := newLargeReference(t, "")
	ample, tight := f.done(f.runIn("ample", 1<<30)), f.done(f.runIn("tight", 4<<20))
	f.sameOutputs(f.outputs("tight"), f.outputs("ample"))
	for i, want := range ample.Lookups {
		if got := tight.Lookups[i]; got.Found != want.Found || got.NotFound != want.NotFound || got.Duplicates != want.Duplicates || want.Found == 0 {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	spilt := func(p pipeline.ReportPhase) bool { return p.Spilled > 1<<20 }
	if slices.ContainsFunc(ample.Phases, spilt) || !slices.ContainsFunc(tight.Phases, spilt) || len(storetest.Tree(t, f.path("temp"))) > 0 {
		t.Errorf("the phases are %+v, and with more memory %+v", tight.Phases, ample.Phases)
	}
}

func TestAReferenceOnDiskNamesItsFirstDuplicate(t *testing.T) {
	f := newLargeReference(t, "9,2026-03-01,0,Again,1\n3,2026-02-01,0,And again,1\n")
	_, want := f.runIn("ample", 1<<30)
	f.fails(want, pipeline.ExitFailed, "for the key 9 dated 2026-03-01")
	_, err := f.runIn("tight", 4<<20)
	f.fails(err, pipeline.ExitFailed, want.Error())
}
