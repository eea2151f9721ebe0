package views

import (
	"cmp"
	"io"
	"os"
)

// Document is a definition file.
type Document struct {
	Path    string
	Content []byte
}

// ReadDocument reads a file, but stops one byte past the limit: enough for the
// caller to refuse it, without reading the whole of a data file named by mistake.
func ReadDocument(path string, limit int64) (Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return Document{Path: path}, err
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	return Document{Path: path, Content: content}, cmp.Or(err, file.Close())
}
