package importer_test

import (
	"encoding/json"
	"flag"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views/workbench/importer"
)

var corpus = flag.String("corpus", "", "the folder of the conformance corpus, whose cases/GROUP/CASE.json name exports and their inputs")

// tally counts the views of the corpus.
type tally struct {
	exports int
	fates   [importer.LeftOut + 1]int
	// A whole view is compared, or only feeds other views, or is stopped by strict rules as exported.
	compared, feeders, stopped int
	rows                       int
}

// TestCorpus imports each valid export of the corpus, and holds its whole views to the export's values.
func TestCorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus FOLDER")
	}
	cases, _ := filepath.Glob(filepath.Join(*corpus, "cases", "*", "*.json"))
	var total tally
	for _, path := range cases {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".json"), func(t *testing.T) { total.add(t, path) })
	}
	t.Logf("%d exports: %d views are whole, %d can differ and %d are left out",
		total.exports, total.fates[importer.Whole], total.fates[importer.Differs], total.fates[importer.LeftOut])
	t.Logf("of the whole views, %d were compared with the export's values in %d rows, %d only feed others, and strict rules stop %d",
		total.compared, total.rows, total.feeders, total.stopped)
	if total.compared == 0 {
		t.Error("no view was compared")
	}
}

var (
	// media is a view's kind of output. The comparison makes it a fixed file, whose cells can be read back.
	media = regexp.MustCompile(`<OUTPUTMEDIACD>\w+`)
	// excused matches the reasons for which a view may be left out: an exit, or a column's last value.
	excused = regexp.MustCompile(`\bexit\b|the record before's|it is fed by`)
)

func (total *tally) add(t *testing.T, path string) {
	xml, bindings := readCase(t, path)
	if _, err := pipeline.Check(pipeline.Pass{Definitions: []string{xml}, Bindings: bindings, MainframeRules: true}); err != nil {
		t.Skip("the export is one that must be refused")
	}
	total.exports++
	asFiles := filepath.Join(t.TempDir(), "files.xml")
	write(t, asFiles, media.ReplaceAll(read(t, xml), []byte("<OUTPUTMEDIACD>FILE")))
	flat := mustImport(t, asFiles, bindings)
	for i, view := range mustImport(t, xml, bindings).views {
		total.fates[view.Fate()]++
		for _, note := range view.Notes {
			if note.Fate == importer.LeftOut && !excused.MatchString(note.Text) {
				t.Errorf("view %d is left out: %s", view.ID, note.Text)
			} else if note.Fate != importer.Whole {
				t.Logf("view %d %s: %s", view.ID, note.Fate, note.Text)
			}
		}
		if view.Fate() == importer.Whole {
			total.compare(t, flat, i)
		}
	}
}

func (total *tally) compare(t *testing.T, m imported, view int) {
	switch outputs, err := m.compare(t, view); {
	case err != nil && strings.Contains(err.Error(), "--rules mainframe"):
		t.Logf("view %d is stopped: %v", m.views[view].ID, err)
		total.stopped++
	case err != nil:
		t.Error(err)
	case outputs == nil:
		total.feeders++
	default:
		total.compared++
		for _, rows := range outputs {
			total.rows += len(rows)
		}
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
		if json.Unmarshal(spec, &dd) == nil { // Otherwise it is "DUMMY".
			binding.Path, binding.RecordFormat, binding.RecordLength = filepath.Join(*corpus, dd.File), dd.Recfm, dd.Lrecl
		}
		bindings = append(bindings, binding)
	}
	return filepath.Join(*corpus, manifest.XML[0]), bindings
}
