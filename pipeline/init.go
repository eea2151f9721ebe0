package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/views/copybook"
	"github.com/onepass/onepass/views/passfile"
	"github.com/onepass/onepass/views/starter"
)

// InitOptions say what a starter pass file describes. They need Data, Copybooks or both.
type InitOptions struct {
	// Data is a CSV, or a file of the records that the Copybooks describe.
	Data      string
	Copybooks []string
	// Replacing is text to replace in the copybooks, each FROM=TO.
	Replacing []string
	// Encoding is the data's; without it, the data shows.
	Encoding string
}

// Init writes a pass file that runs as it stands, with the JSON Schema that it
// refers to beside it. It never replaces a pass file.
func Init(ctx context.Context, path string, options InitOptions) error {
	content, err := options.draft(ctx, filepath.Dir(path))
	if err != nil {
		return refused(err)
	}
	return createPassFile(path, content)
}

// createPassFile writes a new pass file, and the JSON Schema beside it.
func createPassFile(path string, content []byte) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return failed(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return refused(fmt.Errorf("%s is there already; --out names another file", path))
	} else if err != nil {
		return failed(err)
	}
	_, err = file.Write(content)
	return failed(errors.Join(err, file.Close(), os.WriteFile(filepath.Join(folder, starter.SchemaName), Schema(), 0o666)))
}

// InitTo writes to w the pass file that Init would put in the current folder.
func InitTo(ctx context.Context, w io.Writer, options InitOptions) error {
	content, err := options.draft(ctx, ".")
	if err != nil {
		return refused(err)
	}
	_, err = w.Write(content)
	return failed(err)
}

// Schema returns the JSON Schema of pass files.
func Schema() []byte { return passfile.Schema() }

func (o InitOptions) draft(ctx context.Context, folder string) ([]byte, error) {
	request := starter.Request{Data: o.Data, Folder: folder}
	if o.Data == "-" {
		return nil, errors.New("init reads the data more than once, so it needs a file")
	}
	if strings.EqualFold(filepath.Ext(o.Data), ".cpy") {
		return nil, fmt.Errorf("%s is a copybook: write gvbmr95 init DATA --copybook %[1]s", o.Data)
	}
	if o.Encoding != "" {
		charset, err := value.ParseCharset(o.Encoding)
		if err != nil {
			return nil, err
		}
		request.Charset = &charset
	}
	for _, pair := range o.Replacing {
		from, to, found := strings.Cut(pair, "=")
		if !found || from == "" {
			return nil, fmt.Errorf("--replacing %s: write FROM=TO, as in :TAG:=CUSTOMER", pair)
		}
		request.Replacing = append(request.Replacing, copybook.Replacement{From: from, To: to})
	}
	for _, path := range o.Copybooks {
		document, err := definition.ReadFile(path)
		if err != nil {
			return nil, err
		}
		request.Copybooks = append(request.Copybooks, document)
	}
	return starter.Write(ctx, store.NewLocal(), request)
}
