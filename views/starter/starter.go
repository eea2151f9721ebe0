// Package starter writes a first pass file for a data file, from its copybook or
// its CSV header. What it cannot be told it works out from the start of the
// data, and where the data allows two readings it says so in a comment.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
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
	// Header says whether a CSV has one; nil if that is to be worked out.
	Header *bool
	Skip   []Skip
	// NoTotals says that no row of a CSV is a total.
	NoTotals bool
	// Sheet is the one to read, of a workbook that has several.
	Sheet string
	// Folder is where the pass file will be, which its paths start from.
	Folder string
}

// Skip is a pattern for the lines of a CSV that are no records, with any comment.
type Skip struct{ Pattern, Why string }

// Draft is a pass file that has yet to be tried.
type Draft struct {
	Text []byte
	// Sampled is how many records it was worked out from; 0 if that was all of them.
	Sampled int
}

// draft is a pass file in the making.
type draft struct {
	Request
	ctx    context.Context
	inputs store.Inputs
	text   strings.Builder
	// key and amount are fields that suit a subtotal, if there are any.
	key, amount string
	sampled     int
	// json is set for JSON lines, whose numbers have one reading.
	json bool
}

// Write returns a pass file that lists every record.
func Write(ctx context.Context, inputs store.Inputs, request Request) (Draft, error) {
	if request.Data == "" && len(request.Copybooks) == 0 {
		return Draft{}, errors.New("name a CSV, Parquet, JSON-lines or .xlsx file, or a data file and its --copybook")
	}
	d := &draft{Request: request, ctx: ctx, inputs: inputs}
	guess, err := d.sniff()
	if err != nil {
		return Draft{}, err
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
	} else if guess.Framing.Container == records.Parquet {
		describe = d.describeParquet
	}
	if err := describe(guess); err != nil {
		return Draft{}, err
	}
	d.views(name)
	return Draft{Text: []byte(d.text.String()), Sampled: d.sampled}, nil
}

func (d *draft) sniff() (records.Guess, error) {
	switch {
	case len(d.Copybooks) == 0:
		return d.sniffTable()
	case d.Header != nil || d.Skip != nil || d.NoTotals:
		return records.Guess{}, errors.New("--header and --skip are for a CSV, which has no copybook")
	case d.Data == "":
		return records.Guess{Framing: records.Framing{Charset: value.CP037}}, nil
	}
	d.sampled = sampleRecords
	return records.Sniff(d.ctx, d.inputs, d.Data, records.Hints{})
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
		d.line(2, "encoding: %s   # US EBCDIC, a guess: init cannot tell its pages apart; if accents or brackets come out wrong, try cp273, cp500, cp1047 or cp1140", charset.Name())
	case d.Charset == nil:
		d.line(2, "encoding: %s   # a guess: it is not UTF-8, and init cannot tell other code pages apart; if accents come out wrong, try windows-1250 or another", charset.Name())
	default:
		d.line(2, "encoding: %s", charset.Name())
	}
}
