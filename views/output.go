package views

import (
	"path"
	"strings"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
)

// OutputFormat names a way to write rows.
type OutputFormat string

// The output formats. Records writes a dataset's rows, or a Host view's lines, as they are.
const (
	CSV     OutputFormat = "csv"
	Report  OutputFormat = "report"
	Fixed   OutputFormat = "fixed"
	JSONL   OutputFormat = "jsonl"
	Parquet OutputFormat = "parquet"
	XLSX    OutputFormat = "xlsx"
	HTML    OutputFormat = "html"
	Records OutputFormat = "records"
)

// Output is one file of a view, or with SplitBy a set of files.
type Output struct {
	Format OutputFormat
	// Name is the file's path within the output folder, extension included.
	Name string
	// Path is set by --dd alone, and sends the file there instead. It is never
	// stored, so a manifest cannot lead out of the output folder.
	Path string `json:"-"`
	// Discard is set for an output bound to DUMMY.
	Discard bool `json:",omitempty"`

	Charset      value.Charset `json:",omitempty"`
	Delimiter    rune          `json:",omitempty"`
	KeepFormulas bool          `json:",omitempty"`
	// SplitBy indexes the view's Columns.
	SplitBy *int          `json:",omitempty"`
	Trailer []TrailerItem `json:",omitempty"`
	// Across turns the last sort key of a Summary into columns.
	Across bool
	// Sheet names a workbook's sheet. With SheetEach, SplitBy makes sheets in place of files.
	Sheet     string
	SheetEach bool
	// Framing and RecordLength frame Records and Fixed. A length of 0 suits the records.
	Framing      records.Kind `json:",omitempty"`
	RecordLength int          `json:",omitempty"`
	// Exit, if set, names the exit that the records go through.
	Exit string `json:",omitempty"`
	// PageLength is a report's lines to the page; 0 is the default.
	PageLength int `json:",omitempty"`
}

// TrailerItem is one total of an output's closing record: the Count of its rows, or the Sum of a column.
type TrailerItem struct {
	Aggregate Aggregate
	Column    int `json:",omitempty"`
}

// Extension returns the ending that says what a file holds, in lower case: .csv for SALES.CSV.gz.
func Extension(name string) string {
	plain, _ := store.CutCompression(name)
	return strings.ToLower(path.Ext(plain))
}
