package author

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/views/workbench/importer"
)

// ImportOptions say what to write as a pass file.
type ImportOptions struct {
	// Exports are Workbench exports, or folders of them.
	Exports []string
	// Bindings, as --dd, give the paths and record formats that an export lacks.
	Bindings []pipeline.Binding
	// ReferenceBindings, as --ref-dd, override them for lookups.
	ReferenceBindings []pipeline.Binding
}

// Import writes Workbench exports as a pass file, with its JSON Schema beside it,
// and returns what became of each view. It never replaces a pass file.
func Import(path string, options ImportOptions) ([]*ImportedView, error) {
	result, err := options.rewrite(filepath.Dir(path))
	if err != nil {
		return nil, refused(err)
	}
	return result.Views, createPassFile(path, result.PassFile)
}

// ImportTo writes to w the pass file that Import would put in the current folder.
func ImportTo(w io.Writer, options ImportOptions) ([]*ImportedView, error) {
	result, err := options.rewrite(".")
	if err != nil {
		return nil, refused(err)
	}
	_, err = w.Write(result.PassFile)
	return result.Views, failed(err)
}

// rewrite returns the pass file, with its paths relative to a folder.
func (o ImportOptions) rewrite(folder string) (importer.Result, error) {
	documents, err := definition.Documents(o.Exports)
	if err != nil {
		return importer.Result{}, err
	}
	for _, document := range documents {
		if !definition.IsExport(document) {
			return importer.Result{}, fmt.Errorf("%s is not a Workbench export (.xml)", document.Path)
		}
	}
	return importer.Import(importer.Request{Documents: documents, Bindings: o.Bindings, ReferenceBindings: o.ReferenceBindings, Folder: folder})
}
