package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

const invoicePass = `
files:
  invoices:
    paths: whole.txt
    format: lines
    copies: allow
    fields:
      - {name: kind, type: zoned, length: 1}
      - {name: customer, type: text, length: 4}
      - {name: amount, type: zoned, length: 4, start: 2}
    when: {customer: kind = 1, amount: kind = 2}
    carry: customer
views:
  lines:
    source: invoices
    columns: [COLUMNS]
  totals:
    source: invoices
    columns: [{name: kind, sort: asc}, {name: amount, aggregate: sum}]
`

func (f fixture) invoices(columns string, bindings ...string) pipeline.Pass {
	f.Helper()
	f.plant("pass.yaml", strings.Replace(invoicePass, "COLUMNS", columns, 1))
	pass := f.pass()
	for _, text := range bindings {
		binding, err := pipeline.ParseBinding(text)
		if err != nil {
			f.Fatal(err)
		}
		binding.Path = f.path(binding.Path)
		pass.Bindings = append(pass.Bindings, binding)
	}
	return pass
}

// Two partitions are cut into files at random, some of them empty. As concatenations, they must give what the uncut files do.
func TestAConcatenationReadsAsOneFile(t *testing.T) {
	for seed := range uint64(18) {
		f, random := fixture{t, t.TempDir()}, rand.New(rand.NewPCG(seed, 0))
		var whole, cut []string
		for partition := range 2 {
			all := ""
			for file := range 1 + random.IntN(4) {
				var b strings.Builder
				for range random.IntN(3) * random.IntN(1500) {
					fmt.Fprintf(&b, "%d%04d\n", min(1+random.IntN(200), 2), random.IntN(1e4))
				}
				name := fmt.Sprintf("cut-%d-%d.txt", partition, file)
				f.plant(name, b.String())
				all, cut = all+b.String(), append(cut, "invoices"+strings.Repeat("+", min(file, 1))+"="+name)
			}
			f.plant(fmt.Sprint("whole-", partition), all)
			whole = append(whole, fmt.Sprint("invoices=whole-", partition))
		}
		columns := []string{"amount", "{name: before, value: PRIOR(kind)}, kind", "customer, amount"}[seed%3]
		want, got := f.invoices(columns, whole...), f.invoices(columns, cut...)
		if seed%2 == 1 {
			want.Parms = append(want.Parms, fmt.Sprint("SOURCE_RECORD_LIMIT=", 1+random.IntN(2000)))
			got.Parms = want.Parms
		}
		wanted := f.done(pipeline.Run(t.Context(), want, f.options("want")))
		report := f.done(pipeline.Run(t.Context(), got, f.options("got")))
		f.sameOutputs(f.outputs("got"), f.outputs("want"))
		if a, b := report.Views[1].HeaderRecords, wanted.Views[1].HeaderRecords; a != b || len(report.Sources) != len(cut) {
			t.Errorf("seed %d: %d header records, not %d, and %d sources of %d", seed, a, b, len(report.Sources), len(cut))
		}
		for i, source := range report.Sources {
			if source.Concatenated != strings.Contains(cut[i], "+=") || source.Checksum == "" {
				t.Errorf("seed %d: %s is reported as %+v", seed, cut[i], source)
			}
		}

		var shares []string
		for part := range 3 {
			shares = append(shares, fmt.Sprint("share", part))
			f.done(pipeline.Extract(t.Context(), got, pipeline.ExtractOptions{Options: f.options(shares[part]), Share: pipeline.Share{Part: part + 1, Parts: 3}}))
		}
		f.done(pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths(shares...)}, f.options("joined")))
		f.sameOutputs(f.outputs("joined"), f.outputs("want"))
	}
}

func TestAConcatenationNamesTheFileOfEachRecord(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("a.txt", "1ANNE\n20001\n2000?\n1BERT\n")
	f.plant("b.txt", "20002\n2000?\n?CARL\n")
	f.plant("c.txt", "20003\n1DORA\n20004\n")
	pass := f.invoices("source_file, record_number, customer, amount", "invoices=a.txt", "invoices+=b.txt", "invoices+=c.txt")
	options := f.options("out")
	options.MaxRejects = 9
	report := f.done(pipeline.Run(t.Context(), pass, options))

	var rejected []int64
	for _, source := range report.Sources {
		rejected = append(rejected, source.Rejected)
	}
	out := f.outputs("out")
	if !slices.Equal(rejected, []int64{1, 2, 1}) || !strings.Contains(out["lines.csv"], "b.txt,1,BERT,2") {
		t.Errorf("rejected %v, and wrote\n%s", rejected, out["lines.csv"])
	}
	// The headers that the rejects need come from other files than they do.
	if got := out["rejects/a.txt"]; got != "1ANNE\n2000?\n1BERT\n2000?\n?CARL\n20003\n" {
		t.Errorf("the rejects are\n%s", got)
	}
	for _, want := range []string{"a.txt: record 4: not rejected", "b.txt: record 2", "c.txt: record 1", "record 3 of " + f.path("b.txt") + " may be its header"} {
		if reasons := out["rejects/a.txt.reasons.txt"]; !strings.Contains(reasons, want) {
			t.Errorf("the reasons lack %q:\n%s", want, reasons)
		}
	}
}

func TestSharesThatConcatenateDifferentlyAreNotJoined(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("a.txt", "1ANNE\n")
	f.plant("b.txt", "20002\n")
	for i, second := range []string{"invoices=b.txt", "invoices+=b.txt"} {
		options := pipeline.ExtractOptions{Options: f.options(fmt.Sprint(i)), Share: pipeline.Share{Part: i + 1, Parts: 2}}
		f.done(pipeline.Extract(t.Context(), f.invoices("customer", "invoices=a.txt", second), options))
	}
	if _, err := pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("0", "1")}, f.options("out")); err == nil {
		t.Error("they were joined")
	}
}

func TestALimitWithinAConcatenationMakesASample(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("a.txt", "1ANNE\n20001\n")
	f.plant("b.txt", "20002\n20003\n")
	for limit := 1; limit <= 5; limit++ {
		pass := f.invoices("customer, amount", "invoices=a.txt", "invoices+=b.txt")
		pass.Parms = append(pass.Parms, fmt.Sprint("SOURCE_RECORD_LIMIT=", limit))
		cautions := strings.Join(f.done(pipeline.Run(t.Context(), pass, f.options("out"))).Cautions(), " ")
		if strings.Contains(cautions, "This is a sample") != (limit < 5) || strings.Contains(cautions, "has no records") {
			t.Errorf("with a limit of %d, the cautions are: %s", limit, cautions)
		}
	}
}
