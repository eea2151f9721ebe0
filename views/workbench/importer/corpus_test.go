package importer_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

// corpus is where the exports recorded on z/OS are, if they have been put beside the project.
const corpus = "../../../../shared/conformance"

// asFiles makes every view write a fixed file, whose cells can be read back.
var asFiles = regexp.MustCompile(`<OUTPUTMEDIACD>\w+`)

func TestCorpus(t *testing.T) {
	cases, _ := filepath.Glob(corpus + "/cases/*/*.json")
	if cases == nil {
		t.Skip("the conformance corpus is not there")
	}
	var total tally
	for _, path := range cases {
		t.Run(filepath.Base(path), func(t *testing.T) {
			xml, bindings := readCase(t, path)
			if _, err := pipeline.Check(pipeline.Pass{Definitions: []string{xml}, Bindings: bindings, MainframeRules: true}); err != nil {
				return
			}
			total.exports++
			for _, view := range mustImport(t, xml, bindings).views {
				total.fates[view.Fate()]++
			}
			flat := filepath.Join(t.TempDir(), "flat.xml")
			write(t, flat, asFiles.ReplaceAll(read(t, xml), []byte("<OUTPUTMEDIACD>FILE")))
			mustImport(t, flat, bindings).compare(t, &total)
		})
	}
	t.Logf("%d exports import; of their views %d are whole, %d can differ and %d are left out", total.exports, total.fates[0], total.fates[1], total.fates[2])
	t.Logf("%d whole views give the export's values in %d rows; %d only feed others, and strict rules stop %d", total.compared, total.rows, total.feeders, total.stopped)
	if total.compared == 0 {
		t.Error("no view was compared")
	}
}

func readCase(t *testing.T, path string) (xml string, bindings []pipeline.Binding) {
	var manifest struct {
		XML []string
		DD  map[string]json.RawMessage
	}
	if err := json.Unmarshal(read(t, path), &manifest); err != nil {
		t.Fatal(err)
	}
	for name, spec := range manifest.DD {
		binding := pipeline.Binding{Name: name}
		var dd struct {
			File, Recfm string
			Lrecl       int
		}
		if json.Unmarshal(spec, &dd) == nil { // else it is DUMMY
			binding.Path = filepath.Join(corpus, dd.File)
			binding.RecordFormat = dd.Recfm
			binding.RecordLength = dd.Lrecl
		}
		bindings = append(bindings, binding)
	}
	return filepath.Join(corpus, manifest.XML[0]), bindings
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
}
