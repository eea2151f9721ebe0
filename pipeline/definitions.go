package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/passfile"
)

// maxDefinitionBytes bounds one definition file, so that a data file named by mistake is not read whole.
const maxDefinitionBytes = 256 << 20

// Pass names the definitions of a pass, and the choices that shape it.
type Pass struct {
	// Definitions are pass files, Workbench exports, or folders of them.
	Definitions []string
	// Bindings are as --dd, and ReferenceBindings as --ref-dd.
	Bindings, ReferenceBindings []Binding
	// Views, if any, are the IDs or names of the views to run, with those that feed them.
	Views []string
	// Params are values for the pass's params, as --set.
	Params map[string]string
	// Parms are GVBMR95 and GVBMR88 parameters, each KEYWORD=VALUE. A later one overrides an earlier.
	Parms []string
	// MainframeRules goes on wherever z/OS would go on with a wrong value, as --rules mainframe.
	MainframeRules bool
}

// Check finds every fault in the definitions, and reads no data. It returns the
// warnings; an error wraps views.Diagnostics, which lists the errors among them.
func Check(pass Pass) (warnings views.Diagnostics, err error) {
	model, _, err := pass.compileUnbound()
	if err != nil {
		return nil, err
	}
	return views.Diagnostics(model.Warnings).Sorted(), nil
}

// Explain lists the logic table.
func Explain(pass Pass, w io.Writer) error {
	_, program, err := pass.compileUnbound()
	if err != nil {
		return err
	}
	return failed(program.List(w))
}

func (p Pass) compileUnbound() (*views.Pass, *logictable.Program, error) {
	parms, err := parseParms(p.Parms, time.Now())
	if err != nil {
		return nil, nil, refused(err)
	}
	parms.Unbound = true
	model, err := p.read(parms.Settings)
	if err != nil {
		return nil, nil, refused(err)
	}
	program, err := logictable.Compile(model)
	return model, program, refused(err)
}

// read makes the model of the pass.
func (p Pass) read(settings views.Settings) (*views.Pass, error) {
	documents, err := readDocuments(p.Definitions)
	if err != nil {
		return nil, err
	}
	settings.Bindings, settings.ReferenceBindings = p.Bindings, p.ReferenceBindings
	settings.Views, settings.Params, settings.Mainframe = p.Views, p.Params, p.MainframeRules
	for _, document := range documents {
		if isExport(document) != isExport(documents[0]) {
			return nil, fmt.Errorf("%s and %s cannot make one pass: name either pass files or Workbench exports", documents[0].Path, document.Path)
		}
	}
	if isExport(documents[0]) {
		return readExports(documents, settings)
	}
	return passfile.Read(documents, settings)
}

func isExport(document views.Document) bool {
	return strings.EqualFold(filepath.Ext(document.Path), ".xml") ||
		bytes.HasPrefix(bytes.TrimLeft(document.Content, "\uFEFF \t\r\n"), []byte("<?xml"))
}

// readDocuments reads the named files, and those in the named folders, each once.
func readDocuments(paths []string) ([]views.Document, error) {
	if len(paths) == 0 {
		return nil, errors.New("name a pass file, a Workbench export or a folder of them")
	}
	var documents []views.Document
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := definitionFiles(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[filepath.Clean(file)] {
				continue
			}
			seen[filepath.Clean(file)] = true
			content, err := readDefinition(file)
			if err != nil {
				return nil, err
			}
			documents = append(documents, views.Document{Path: file, Content: content})
		}
	}
	return documents, nil
}

func definitionFiles(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if !entry.IsDir() && entry.Name()[0] != '.' && slices.Contains([]string{".yaml", ".yml", ".xml"}, extension) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if files == nil {
		return nil, fmt.Errorf("%s holds no pass file (.yaml) and no Workbench export (.xml)", path)
	}
	return files, nil
}

func readDefinition(path string) ([]byte, error) {
	document, err := views.ReadDocument(path, maxDefinitionBytes)
	if len(document.Content) > maxDefinitionBytes {
		err = fmt.Errorf("%s is larger than the limit for a definition, %d MB", path, maxDefinitionBytes>>20)
	}
	return document.Content, err
}
