package importer_test

import (
	"regexp"
	"testing"

	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/importer"
)

func TestBindingsMeanWhatTheyDoToARun(t *testing.T) {
	const path = "../../../testdata/workbench/sales.xml"
	parse := func(texts words) (bindings []views.Binding) {
		for _, text := range texts {
			b, err := views.ParseBinding(text)
			if err != nil {
				t.Fatal(err)
			}
			bindings = append(bindings, b)
		}
		return bindings
	}
	for _, c := range []struct {
		bindings, references words
		want                 string
		fate                 importer.Fate
	}{
		{bindings: words{"SALES=jan,recfm=VB", "SALES+=feb"}, want: `paths: \[jan, feb\]\s+concatenate: true`},
		{bindings: words{"SALES=jan,recfm=VB", "PRICES=list,recfm=VB,encoding=cp273"}, want: `(?s)paths: jan\s+format: variable\s+encoding: cp273.*DIFFERS: accented.*as in cp273`},
		{bindings: words{"SALES=jan,recfm=VB", "F0000101=report,encoding=cp273"}, want: `paths: jan\s+format: variable\s+encoding: cp1047`},
		{bindings: words{"PRICES=old,lrecl=28"}, references: words{"PRICES=new,recfm=VB"}, want: `paths: new\s+format: variable`},
		{bindings: words{"SALES=EXIT,recfm=VB"}, want: `paths: SALES\s+format: variable`},
		{bindings: words{"PRICES=a,lrecl=56", "PRICES=b,lrecl=28"}, want: "a and b have different record formats", fate: importer.LeftOut},
	} {
		result, err := importer.Import(importer.Request{
			Documents: []views.Document{{Path: path, Content: read(t, path)}}, Bindings: parse(c.bindings), ReferenceBindings: parse(c.references), Folder: ".",
		})
		if err != nil {
			t.Fatal(err)
		}
		if !regexp.MustCompile(c.want).Match(result.PassFile) || result.Views[1].Fate() != c.fate {
			t.Errorf("%s gives\n%s", c.bindings, result.PassFile)
		}
	}
}
