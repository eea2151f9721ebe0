// Package starter writes a first pass file for a data file, from its copybook or
// its CSV header. What it cannot be told it works out from the start of the
// data, and where that leaves a doubt it says so in a comment.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/onepass/onepass/internal/records"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/copybook"
)

// SchemaName is the file, beside the pass file, in which editors look for passfile.Schema.
const SchemaName = "onepass.schema.json"

// Request says what to describe. It needs Data, Copybooks or both.
type Request struct {
	Data      string
	Copybooks []views.Document
	Replacing []copybook.Replacement
	// Charset is nil if it is to be worked out.
	Charset *value.Charset
	// Folder is where the pass file will be, which its paths start from.
	Folder string
}

// draft is a pass file in the making.
type draft struct {
	Request
	ctx    context.Context
	inputs store.Inputs
	text   strings.Builder
	// key and amount are fields that suit a subtotal, if there are any.
	key, amount string
}

// Write returns the text of a pass file that lists every record.
func Write(ctx context.Context, inputs store.Inputs, request Request) ([]byte, error) {
	if request.Data == "" && len(request.Copybooks) == 0 {
		return nil, errors.New("name a CSV file, or a data file and its --copybook")
	}
	d := &draft{Request: request, ctx: ctx, inputs: inputs}
	guess := records.Guess{Framing: records.Framing{Charset: value.CP037}}
	if d.Data != "" {
		var err error
		if guess, err = records.Sniff(ctx, inputs, d.Data); err != nil {
			return nil, err
		}
	}
	if d.Charset != nil {
		guess.Framing.Charset = d.Charset.ForReading()
	}
	stem, _, _ := strings.Cut(filepath.Base(d.Data), ".")
	name := cmp.Or(Identifier(stem), "input")

	d.line(0, "# yaml-language-server: $schema=%s", SchemaName)
	d.line(0, "files:")
	d.line(1, "%s:", name)
	if d.Data == "" {
		d.line(2, "paths: data.dat   # your file; gvbmr95 init DATA --copybook ... works out its format and encoding")
	} else {
		d.line(2, "paths: %s", Path(d.Folder, d.Data))
	}
	describe := d.describeCSV
	if len(d.Copybooks) > 0 {
		describe = d.describeRecords
	}
	if err := describe(guess); err != nil {
		return nil, err
	}
	d.views(name)
	return []byte(d.text.String()), nil
}

func (d *draft) views(source string) {
	d.line(0, "")
	d.line(0, "views:")
	d.line(1, "records:")
	d.line(2, "source: %s", source)
	d.line(2, "columns: all")
	d.line(2, "output: csv   # or report, xlsx, html, jsonl, parquet, fixed, or a list of them")
	if d.key == "" {
		return
	}
	d.line(0, "")
	d.line(1, "# A summary, to start from: take out the # marks.")
	d.line(1, "# totals:")
	d.line(1, "#   source: %s", source)
	d.line(1, "#   columns:")
	d.line(1, "#     - {name: %s, sort: asc}", d.key)
	if d.amount != "" {
		d.line(1, "#     - {name: %s, aggregate: sum}", d.amount)
	}
	d.line(1, "#     - {name: record_count, aggregate: count}")
	d.line(1, "#   output: [report, xlsx]")
}

func (d *draft) line(depth int, format string, args ...any) {
	d.text.WriteString(strings.Repeat("  ", depth) + fmt.Sprintf(format, args...) + "\n")
}

func (d *draft) encoding(charset value.Charset) {
	switch {
	case charset == value.UTF8:
	case d.Charset == nil && charset.EBCDIC():
		d.line(2, "encoding: %s   # US EBCDIC; if accents or brackets come out wrong, try cp273, cp500, cp1047 or cp1140", charset.Name())
	default:
		d.line(2, "encoding: %s", charset.Name())
	}
}
