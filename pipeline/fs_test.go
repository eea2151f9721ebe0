package pipeline_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

func zipped(f fixture, files fs.FS) fs.FS {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	f.must(w.AddFS(files))
	f.must(w.Close())
	r, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	f.must(err)
	return r
}

func TestAnFSGivesWhatTheDiskDoes(t *testing.T) {
	f := newFixture(t, 500)
	files := f.tree(".")
	files["sales-old.txt/note"] = "a folder that the pattern must pass over"
	want := f.run("disk")
	for name, files := range map[string]fs.FS{"memory": pipeline.InMemory(files), "zip": zipped(f, pipeline.InMemory(files)), "dir": os.DirFS(f.dir)} {
		report := f.done(pipeline.Run(t.Context(), pipeline.Pass{FS: files, Parms: f.pass().Parms}, f.options(name)))
		f.sameOutputs(f.outputs(name), f.outputs("disk"))
		if report.Fingerprint != want.Fingerprint || report.Sources[0].Checksum != want.Sources[0].Checksum || !strings.HasPrefix(report.Sources[0].Path, "<fs>") {
			t.Errorf("%s: the report has %s and %+v", name, report.Fingerprint, report.Sources[0])
		}
		if checked, err := pipeline.VerifyInputs(t.Context(), nil, report); checked != 0 || err != nil {
			t.Errorf("%s: %d inputs were verified: %v", name, checked, err)
		}
	}
}

func copybookPass(data string) pipeline.Pass {
	return pipeline.Pass{Definitions: []string{"passes/pass.yaml"}, FS: pipeline.InMemory(map[string]string{
		"passes/pass.yaml": "files:\n  sales: {paths: '" + data + "', format: lines, copybook: ../copy/SALE.cpy}\nviews:\n  shown: {source: sales, columns: [shop, amount]}\n",
		"copy/SALE.cpy":    "       01 SALE.\n          05 SHOP PIC XX.\n          COPY MONEY.\n",
		"copy/money.cpy":   "          05 AMOUNT PIC 99V99.\n",
		"passes/sales.txt": "S11250\n",
	})}
}

func TestCopybooksComeFromTheFSAndBindingsDoNot(t *testing.T) {
	f := fixture{t, t.TempDir()}
	t.Chdir(f.dir)
	f.plant("passes/sales.txt", "S20001\n")
	pass := copybookPass("sales.txt")
	report := f.done(pipeline.Run(t.Context(), pass, f.options("mounted")))
	pass.Bindings = []pipeline.Binding{{Name: "sales", Path: "passes/sales.txt"}}
	f.done(pipeline.Run(t.Context(), pass, f.options("bound")))
	mounted, bound := f.outputs("mounted")["shown.csv"], f.outputs("bound")["shown.csv"]
	if !strings.Contains(mounted, "S1,12.50") || !strings.Contains(bound, "S2,0.01") || len(report.Definitions) != 3 {
		t.Errorf("got %q and %q, from %v", mounted, bound, report.Definitions)
	}
}

func TestPathsDoNotClimbOutOfAnFS(t *testing.T) {
	f := fixture{t, t.TempDir()}
	t.Chdir(f.dir)
	f.plant("sales.txt", "S20001\n")
	f.plant("pass.yaml", salesPass)
	for data, words := range map[string]string{"../../sales.txt": "there is no file <fs>", "../../sales.*": "no file matches <fs>"} {
		_, err := pipeline.Run(t.Context(), copybookPass(data), f.options("out"))
		f.fails(err, pipeline.ExitFailed, words)
	}
	_, err := pipeline.Check(pipeline.Pass{FS: pipeline.InMemory(nil), Definitions: []string{"../pass.yaml"}})
	f.fails(err, pipeline.ExitRefused, "there is no file <fs>")
}

func TestAnOutputDoesNotReplaceAFileOfADirFS(t *testing.T) {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", "files:\n  towns: {paths: shops.csv, fields: [town]}\nviews:\n  shops: {source: towns, columns: all}\n")
	f.plant("shops.csv", "id,town\nS0,Leeds\n")
	_, err := pipeline.Run(t.Context(), pipeline.Pass{FS: os.DirFS(f.dir)}, f.options("."))
	f.fails(err, pipeline.ExitRefused, "shops.csv")
}
