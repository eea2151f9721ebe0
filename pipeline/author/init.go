package author

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onepass/onepass/pipeline/internal/definition"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/copybook"
	"github.com/onepass/onepass/views/starter"
)

// InitOptions say what a starter pass file describes. They need Data, Copybooks or both.
type InitOptions struct {
	// Data is a CSV, Parquet, JSON lines or a workbook, or a file of the records that the Copybooks describe.
	Data      string
	Copybooks []string
	// Replacing is text to replace in the copybooks, each FROM=TO.
	Replacing []string
	// Encoding is the data's; without it, the data shows.
	Encoding string
	// Header says whether a CSV's first row is its header; without it, the data must show.
	Header *bool
	// Skip lists regular expressions for the lines of a CSV that are no records. "[]" says that no other row is a total.
	Skip []string
	// Sheet is the one to read, of a workbook that has several.
	Sheet string
}

// Init writes a pass file that runs as it stands, with the JSON Schema that it
// refers to beside it. It first runs the pass on the start of the data. It never replaces a pass file.
func Init(ctx context.Context, path string, options InitOptions) error {
	content, err := options.draft(ctx, filepath.Dir(path))
	if err != nil {
		return refused(err)
	}
	return createPassFile(path, content)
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

// draft returns the starter, with its paths relative to a folder.
func (o InitOptions) draft(ctx context.Context, folder string) ([]byte, error) {
	request := starter.Request{Data: o.Data, Header: o.Header, Sheet: o.Sheet, Folder: folder}
	request.NoTotals = slices.Contains(o.Skip, "[]")
	for _, pattern := range o.Skip {
		if pattern != "[]" {
			request.Skip = append(request.Skip, starter.Skip{Pattern: pattern})
		}
	}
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
	if o.Data != "" {
		var err error
		if request, err = prove(ctx, request); err != nil {
			return nil, err
		}
	}
	draft, err := starter.Write(ctx, store.NewLocal(), request)
	return draft.Text, err
}
