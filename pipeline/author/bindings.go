package author

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/onepass/onepass/pipeline/internal/ddfile"
	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/views/workbench/export"
)

// DraftBindings writes in a folder a file of the bindings that the exports need to run as they are, as --dd-file
// takes it. The file is named after the first export. DraftBindings returns its path, or "" if it was there already.
func DraftBindings(folder string, options ImportOptions) (path string, err error) {
	documents, err := definition.Documents(options.Exports)
	if err != nil {
		return "", refused(err)
	}
	exported, err := export.Read(documents)
	if err != nil {
		return "", refused(err)
	}
	name := filepath.Base(documents[0].Path)
	path = filepath.Join(folder, strings.TrimSuffix(name, filepath.Ext(name))+".dd")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return "", nil
	}
	if err != nil {
		return "", failed(err)
	}
	_, err = file.Write(ddfile.Draft(exported, options.Bindings, folder))
	return path, failed(errors.Join(err, file.Close()))
}
