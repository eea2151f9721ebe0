// Package author writes pass files: a starter for some data, or a Workbench export rewritten.
// It is what gvbmr95 init, import and schema do. Every error is a *pipeline.Error.
package author

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views/passfile"
	"github.com/onepass/onepass/views/starter"
)

// createPassFile writes a new pass file, and the JSON Schema beside it.
func createPassFile(path string, content []byte) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return failed(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return refused(fmt.Errorf("%s is there already; --out names another file", path))
	}
	if err != nil {
		return failed(err)
	}
	_, err = file.Write(content)
	return failed(errors.Join(err, file.Close(), os.WriteFile(filepath.Join(folder, starter.SchemaName), Schema(), 0o666)))
}

// Schema returns the JSON Schema of pass files.
func Schema() []byte { return passfile.Schema() }

func refused(err error) error { return &pipeline.Error{Code: pipeline.ExitRefused, Err: err} }

func failed(err error) error {
	if err == nil {
		return nil
	}
	return &pipeline.Error{Code: pipeline.ExitFailed, Err: err}
}
