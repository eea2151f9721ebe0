package control

import (
	"cmp"
	"context"
	"slices"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
)

// Layout says how to read one of a view's outputs back, so that its rows can be compared without the definitions.
type Layout struct {
	// Output is the output's name in the definitions, wherever its file went.
	Output string `json:"output"`
	// Format is csv, jsonl, fixed or, for a Workbench export, records.
	Format string `json:"format"`
	// Encoding is empty for UTF-8.
	Encoding  string `json:"encoding,omitempty"`
	Delimiter string `json:"delimiter,omitempty"`
	// RecordFormat is FB or VB, and empty for lines. RecordLength is that of an FB record.
	RecordFormat string `json:"recfm,omitempty"`
	RecordLength int    `json:"lrecl,omitempty"`
	Trailer      bool   `json:"trailer,omitempty"`
	// Across is set if the columns come from the data, so that one which a file lacks is empty there.
	Across bool `json:"across,omitempty"`
	// Columns are those that the file shows. There are none if its records are not in columns.
	Columns []LayoutColumn `json:"columns,omitempty"`
}

// LayoutColumn is one column of a Layout. Only a record's columns have the fields from Offset on.
type LayoutColumn struct {
	Name string `json:"name"`
	// Key is the column's place among the view's sort keys, from 1; 0 if it is none.
	Key    int  `json:"key,omitempty"`
	Number bool `json:"number,omitempty"`

	Offset int `json:"offset,omitempty"`
	Length int `json:"length,omitempty"`
	// Type is text, bytes, or a pass file's name for a stored integer, such as packed.
	Type     string `json:"type,omitempty"`
	Decimals int    `json:"decimals,omitempty"`
	Signed   bool   `json:"signed,omitempty"`
	// Sign is where a zoned number has its sign, if that is not in the last digit.
	Sign         string `json:"sign,omitempty"`
	LittleEndian bool   `json:"little_endian,omitempty"`
}

// LayoutOf returns the layout of one of the report's outputs, or nil if it has none.
// A file that several views share has no columns.
func (r *Report) LayoutOf(o Output) (layout *Layout) {
	name := cmp.Or(o.Set, o.Name, o.Path)
	for _, view := range r.streams() {
		i := slices.IndexFunc(view.Layouts, func(l Layout) bool { return l.Output == name })
		switch {
		case i < 0:
		case layout == nil:
			layout = new(view.Layouts[i])
		default:
			layout.Columns = nil
		}
	}
	return layout
}

// Verify checks that the output, of a run in that folder, is still the file that the report describes.
func (o Output) Verify(ctx context.Context, storage store.Storage, folder string) error {
	return recordedFile{o.PathFrom(folder), o.Bytes, o.Checksum, store.Sum}.verify(ctx, storage)
}

// storedIntegers has the Type of each usage that holds an integer, and signPlaces each Sign.
var (
	storedIntegers = map[string]value.Usage{
		"zoned": value.Zoned, "packed": value.Packed, "sortable_packed": value.SortablePacked,
		"binary": value.Binary, "sortable_binary": value.SortableBinary, "bcd": value.BCD,
	}
	signPlaces = []string{value.Trailing: "", value.Leading: "leading", value.TrailingSeparate: "trailing separate", value.LeadingSeparate: "leading separate"}
)

// StoredColumn describes a column that records hold at an offset, in a format.
func StoredColumn(name string, offset int, f value.Format) LayoutColumn {
	c := LayoutColumn{Name: name, Offset: offset, Length: f.Length, Type: "bytes", Number: f.Usage != value.Text}
	if f.Usage == value.Text || f.Usage == value.Edited || f.Usage == value.Masked {
		c.Type = "text"
	}
	for typeName, usage := range storedIntegers {
		if usage == f.Usage {
			c.Type, c.Decimals, c.Signed, c.Sign, c.LittleEndian = typeName, f.Decimals, f.Signed, signPlaces[f.Sign], f.LittleEndian
		}
	}
	c.Number = c.Number && c.Type != "bytes" && f.Date == ""
	return c
}

// Integer returns the format of a column that holds an integer, or nil for any other.
func (c LayoutColumn) Integer(charset value.Charset) *value.Format {
	usage, is := storedIntegers[c.Type]
	f := &value.Format{
		Usage: usage, Length: c.Length, Decimals: c.Decimals, Signed: c.Signed, LittleEndian: c.LittleEndian,
		Sign: value.SignPlace(max(slices.Index(signPlaces, c.Sign), 0)), Charset: charset,
	}
	if !is || f.Validate() != nil {
		return nil
	}
	return f
}
