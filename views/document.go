package views

import (
	"cmp"
	"io"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/onepass/onepass/store"
)

// Document is a definition file.
type Document struct {
	Path    string
	Content []byte
}

// ReadDocument reads a file, but stops one byte past the limit: enough for the
// caller to refuse it, without reading the whole of a data file named by mistake.
func ReadDocument(files store.Mount, path string, limit int64) (Document, error) {
	file, err := files.Open(path)
	if err != nil {
		return Document{Path: path}, err
	}
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	return Document{Path: path, Content: content}, cmp.Or(err, file.Close())
}

// Text returns the content without a byte-order mark, and in UTF-8 if the mark said UTF-16.
func (d Document) Text() []byte {
	text, _, _ := transform.Bytes(utf.BOMOverride(transform.Nop), d.Content) // bad UTF-16 becomes U+FFFD
	return text
}
