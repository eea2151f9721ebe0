package records

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/records/workbook"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
)

// Container is the way that a table is stored. A file of any of them has the Kind CSV, since its fields are found by name.
type Container uint8

// The containers. Package parquet reads Parquet, and a Scan the others.
const (
	Delimited Container = iota
	JSONLines
	Workbook
	Parquet
)

// containerNames are the formats and the extensions of tables.
var containerNames = map[string]Container{"csv": Delimited, "jsonl": JSONLines, "ndjson": JSONLines, "xlsx": Workbook, "xlsm": Workbook, "parquet": Parquet}

// ContainerNamed returns the container of a `format`, or of an extension without its dot.
func ContainerNamed(name string) (c Container, ok bool) {
	c, ok = containerNames[name]
	return c, ok
}

// String returns the container's `format`.
func (c Container) String() string { return [...]string{"csv", "jsonl", "xlsx", "parquet"}[c] }

// jsonArray matches the start of an array of objects. Taken for JSON lines, it is refused with advice.
var jsonArray = regexp.MustCompile(`^\[\s*\{\s*"`)

// likelyContainer goes by a file's first bytes.
func likelyContainer(head []byte) Container {
	text := bytes.TrimSpace(bytes.TrimPrefix(head, []byte(utf8Mark)))
	first, _, _ := bytes.Cut(text, []byte("\n"))
	switch {
	case bytes.HasPrefix(head, []byte("PAR1\x15")):
		return Parquet
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return Workbook
	case bytes.HasPrefix(text, []byte("{")) && json.Valid(first), jsonArray.Match(text):
		return JSONLines
	}
	return Delimited
}

// OpenSeekable opens a file that is read from its end first, and so cannot be a stream. What names its kind.
func OpenSeekable(ctx context.Context, inputs store.Inputs, path, what string) (store.Input, error) {
	input, err := inputs.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := checkSeekable(input, path, what); err != nil {
		return nil, errors.Join(err, input.Close())
	}
	return input, nil
}

func checkSeekable(input store.Input, path, what string) error {
	if _, extension := store.CutCompression(path); extension != "" {
		return fmt.Errorf("%s is read from its end, so it cannot be in a %s: decompress it first", what, extension)
	}
	if input.Size() < 0 {
		return fmt.Errorf("%s is read from its end, so it cannot be a stream: save it as a file first", what)
	}
	return nil
}

// Point returns the decimal mark that the file's numbers in text have, or 0 if it states no mark.
func (f *Framing) Point() rune {
	for _, field := range f.Fields {
		if point := PointOf(&field.Format); point != 0 {
			return point
		}
	}
	return 0
}

// PointOf returns the decimal mark that a format states, or implies by its thousands mark; otherwise 0.
func PointOf(f *value.Format) rune {
	if f.Thousands == 0 {
		return f.Point
	}
	point, _ := f.Marks()
	return point
}

// WithPoint gives the number that text ends in, from start, another decimal mark than a full stop, unless that is 0.
// A number that is stored as one must not be misread by the marks that a file declares for its text.
func WithPoint(text []byte, start int, point rune) []byte {
	switch at := bytes.IndexByte(text[start:], '.'); {
	case at < 0:
	case point != 0:
		return slices.Replace(text, start+at, start+at+1, utf8.AppendRune(nil, point)...)
	case len(text)-(start+at) == len(".000"):
		return bytes.TrimSuffix(text, []byte("0")) // In a cell, 1.500 might be 1500.
	}
	return text
}

// openContainer returns the bytes in which a file's records are found.
// A workbook's rejects are kept as CSV, and so a path that ends in .csv is read as one.
func openContainer(input store.Input, name string, f *Framing) (*body, error) {
	if f.Container != Workbook || strings.EqualFold(filepath.Ext(name), rejectsExtension) {
		return unwrap(input, name, f.HeaderBytes, f.TrailerBytes)
	}
	if err := checkSeekable(input, name, "a workbook"); err != nil {
		return nil, err
	}
	options := workbook.Options{Sheet: f.Sheet, Point: f.Point()}
	for _, field := range f.Fields {
		options.Columns = max(options.Columns, field.Column)
	}
	if named := slices.DeleteFunc(slices.Clone(f.Fields), func(field Field) bool { return field.Column > 0 }); len(named) > 0 {
		options.IsHeader = func(cells []string) bool {
			headings := foldAll(cells)
			return !slices.ContainsFunc(named, func(field Field) bool { return !headings[fold(field.Header)] })
		}
	}
	sheet, err := workbook.Open(input, input.Size(), options)
	if err != nil {
		return nil, err
	}
	return &body{stream: sheet, sheet: sheet}, nil
}

const rejectsExtension = ".csv"

// Extension says that a workbook's rejects are kept as CSV.
func (r *Reader) Extension() string {
	if r.given.body.sheet != nil {
		return rejectsExtension
	}
	return ""
}

// Place names the sheet and the row of a workbook's record, and the column of a field's input.
func (r *Reader) Place(row, input int) string {
	b := r.given
	if b.body.sheet == nil {
		return ""
	}
	place := fmt.Sprintf("sheet %s, row %d", b.body.sheet.Sheet, b.body.sheet.RowOf(b.Inputs[0].Bytes(row), b.First+int64(row)))
	if field := input - firstCell; 0 <= field && field < len(b.body.table.columns) {
		place += ", column " + value.ColumnLetters(b.body.table.columns[field]+1)
	}
	return place
}
