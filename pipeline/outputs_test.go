package pipeline_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

func TestOutputsThatWouldDoHarm(t *testing.T) {
	f := newFixture(t, 5)
	before := f.tree(".")
	for _, name := range []string{"sales-2.txt", "shops.csv", "pass.yaml"} {
		pass := f.pass()
		pass.Bindings = []pipeline.Binding{{Name: "copy", Path: f.path(name)}}
		_, err := pipeline.Run(t.Context(), pass, f.options("out"))
		f.fails(err, pipeline.ExitRefused, "the pass reads it")
	}
	f.sameOutputs(f.tree("."), before)

	for _, change := range [][2]string{
		{"  copy:", "  ../copy:"}, {"[csv, report]", "{path: ../x.csv}"}, {"[csv, report]", fmt.Sprintf("{path: %q}", f.path("x.csv"))},
		{"[csv, report]", "{path: control-report.txt}"},
	} {
		f.plant("pass.yaml", strings.Replace(salesPass, change[0], change[1], 1))
		_, err := pipeline.Run(t.Context(), f.pass(), f.options("out"))
		f.fails(err, pipeline.ExitRefused, "")
	}

	f.plant("pass.yaml", strings.Replace(salesPass, "split_by: shop", "split_by: item", 1))
	f.plant("returns.txt", "S0../../0000001\nS0/a/b/c0000001\nS0..    0000001\nS0..\\..\\0000001\n")
	f.run("deep/out")
	for name := range f.tree(".") {
		if _, had := before[name]; !had && filepath.Dir(name) != filepath.Join("deep", "out") {
			t.Errorf("a split_by value led to %s", name)
		}
	}
}

func TestAnInputThatTheChosenViewsDoNotReadIsKeptToo(t *testing.T) {
	f := newFixture(t, 5)
	f.plant("pass.yaml", salesPass+"  shops: {source: sales, columns: all}\n")
	before, pass := f.tree("."), f.pass()
	pass.Views = []string{"shops"}
	_, err := pipeline.Run(t.Context(), pass, f.options("."))
	f.fails(err, pipeline.ExitRefused, "shops.csv")
	f.sameOutputs(f.tree("."), before)
}

func TestAnExportsSpareDDsAreKept(t *testing.T) {
	f := newFixture(t, 0)
	written := f.done(pipeline.Run(t.Context(), exportedPass(), f.options("out"))).Outputs[0].Path
	f.extract("work", exportedPass(), pipeline.Share{Part: 1, Parts: 1})
	f.plant("out/"+written, "an input of another step")
	before := f.tree("out")
	spare := []pipeline.Binding{{Name: "SPARE", Path: f.path("out/" + written)}}

	events, references := exportedPass(), exportedPass()
	events.Bindings = append(events.Bindings, spare...)
	references.ReferenceBindings = spare
	for _, pass := range []pipeline.Pass{events, references} {
		_, err := pipeline.Run(t.Context(), pass, f.options("out"))
		f.fails(err, pipeline.ExitRefused, "the pass reads it")
	}
	_, err := pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("work"), Bindings: spare}, f.options("out"))
	f.fails(err, pipeline.ExitRefused, "the pass reads it")
	f.sameOutputs(f.tree("out"), before)
}

func TestDDsOfOutputsAreNotTakenForInputs(t *testing.T) {
	f := newFixture(t, 0)
	pass := exportedPass()
	written := f.done(pipeline.Run(t.Context(), pass, f.options("out"))).Outputs[0].Path
	pass.Bindings = append(pass.Bindings,
		pipeline.Binding{Name: written, Path: f.path("sent")}, pipeline.Binding{Name: "EXTR001", Path: f.path("work/EXTR001")})
	for range 2 {
		f.done(pipeline.Run(t.Context(), pass, f.options("out")))
		f.extract("work", pass, pipeline.Share{})
		f.done(pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("work"), Bindings: pass.Bindings}, f.options("out")))
	}
}

// A view named shops writes shops.csv, which is also a file of the pass.
func TestLaterStepsKeepTheInputsToo(t *testing.T) {
	f := newFixture(t, 5)
	f.plant("pass.yaml", salesPass+"  shops: {source: sales, columns: [{name: shop, sort: asc}]}\n")
	f.extract("work", f.pass(), pipeline.Share{})
	pass, drafting := f.pass(), f.options("draft")
	pass.Views = []string{"shops"}
	drafting.Storage = pipeline.Drafts(drafting.Storage)
	f.done(pipeline.Run(t.Context(), pass, drafting))
	before := f.tree(".")

	_, err := f.format(".", "work")
	f.fails(err, pipeline.ExitRefused, "shops.csv")
	_, err = pipeline.Assemble(t.Context(), pass, f.paths("draft"), f.options("."))
	f.fails(err, pipeline.ExitRefused, "shops.csv")
	f.sameOutputs(f.tree("."), before)
}

func TestAFixedOutputStoresAnEBCDICSortKeyAsItWas(t *testing.T) {
	outputs, _, err := staged(t, map[string]string{
		"pass.yaml": "files:\n  in: {paths: in.dat, encoding: cp037, fields: [{name: code, type: text, length: 2}]}\n" +
			"views:\n  v: {source: in, columns: [{name: code, sort: asc}], output: fixed}\n",
		"in.dat": "\x82\x51\x81\x00",
	}, pipeline.Options{})
	if want := "\x81\x00\x82\x51"; err != nil || outputs["v.dat"] != want {
		t.Errorf("got %X and %v, want %X", outputs["v.dat"], err, want)
	}
}
