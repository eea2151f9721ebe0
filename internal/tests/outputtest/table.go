// Package outputtest puts a table of plainly spelled cells through one output
// format, without the engine, and reads the file back.
package outputtest

import (
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
)

// Empty is the cell of an empty value.
const Empty = "\x00empty"

// Table is an output's lines. Cells are spelled plainly: UTF-8 text, decimals
// with all their places, and ISO dates.
type Table struct {
	output.Spec
	Lines [][]string
	// Totals gives the level of each line that is a total.
	Totals map[int]uint8
}

// Text returns a column of text.
func Text(name string, charset value.Charset) output.Column {
	return output.Column{Name: name, Type: value.Type{Kind: value.KindText, Charset: charset}}
}

// Number returns a column of numbers.
func Number(name string, digits, scale int) output.Column {
	return output.Column{Name: name, Type: value.Type{Kind: value.KindNumber, Digits: digits, Scale: scale}}
}

// Date returns a column of dates.
func Date(name string, grain value.Grain) output.Column {
	return output.Column{Name: name, Type: value.Type{Kind: value.KindDate, Grain: grain}}
}

// New returns a table that is written to the named file.
func New(name string, columns []output.Column, lines ...[]string) *Table {
	t := &Table{Spec: output.Spec{View: "view", Columns: columns}, Lines: lines}
	t.Name = name
	return t
}
