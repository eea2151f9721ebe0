// Package copybook reads the record layouts in COBOL copybooks, as IBM's
// compilers lay them out.
//
// It takes copybooks as they are found: in fixed or free form, with or without
// sequence numbers, in UTF-8, Latin-1 or EBCDIC. Of a whole program it takes the
// records of the input file (program.go). Its formats have no Charset, and its floats
// are hexadecimal and its numbers big-endian; those are for the file's declaration to say.
//
// The text becomes lines of code (source.go), then tokens (tokens.go), with COPY
// statements expanded (copy.go), then a tree of items (entries.go), which are
// given their formats (picture.go) and offsets (layout.go).
package copybook

import (
	"iter"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// MaxRecordLength is the most bytes that a layout may describe.
const MaxRecordLength = 1 << 20

// maxBytes is the most text of a copybook, with what it copies and replaces.
const maxBytes = 4 << 20

// Item is a group or an elementary item.
type Item struct {
	// Name is empty for FILLER.
	Name string
	At   views.Position
	// Format is that of one entry, if the item is a table. A group is text, at its largest.
	Format value.Format
	// Offset is that of the first occurrence, with every table before it at its largest.
	Offset int
	// Occurs is a table's most entries, and 0 for an item that is no table.
	Occurs int
	// DependsOn is the count of the entries in use. It comes before the table, and in no other table but those around it.
	DependsOn *Item
	// Unbounded marks a table with no declared size. Its Occurs is as many entries as are supported.
	Unbounded bool
	// Overlaid marks an item that takes as many bytes in every record: one that shares them, or a table under Options.FullTables.
	Overlaid bool
	// Renames marks a level-66 name for bytes that other items describe.
	Renames    bool
	Conditions []Condition
	Children   []*Item

	entry
	parent *Item
}

// Condition is a level-88 name. It holds if its item has one of the values.
type Condition struct {
	Name   string
	At     views.Position
	Values []Range
}

// Range is a value, or with To all those from one THRU another.
type Range struct {
	From Literal
	To   *Literal
}

// Literal is a constant of a VALUE clause.
type Literal struct {
	// Text is UTF-8, or if Raw is set the bytes themselves.
	Text string
	Raw  bool
	// Numeric is set for a number and for ZERO.
	Numeric bool
	// Repeated is set if the text, which is then not empty, fills its item.
	Repeated bool
}

// Options say what a copybook leaves to the program that copies it.
type Options struct {
	Replacing []Replacement
	// DecimalComma is DECIMAL-POINT IS COMMA, and DecimalPoint denies it. With neither, the pictures show.
	DecimalComma, DecimalPoint bool
	// WholeBinary is TRUNC(BIN): a binary item may use all its bits, whatever its picture.
	WholeBinary bool
	// FullTables gives a DEPENDING ON table its full size in every record.
	FullTables bool
	// Charset is that of the data. A copybook in EBCDIC is taken to have the same page.
	Charset value.Charset
	// Files holds the members that COPY statements name.
	Files store.Mount
	// Copied, if set, is told of each file that a COPY statement brings in, from beside the copybook that has it.
	Copied func(views.Document)
}

// Replacement is a pair of COPY REPLACING, with or without its == marks.
type Replacement struct{ From, To string }

// Read returns a nameless group whose children are the copybooks' records, each of which
// starts at its first byte. It returns no group if there is an error among the diagnostics.
func Read(documents []views.Document, options Options) (*Item, views.Diagnostics) {
	p := &parser{options: options}
	root := &Item{}
	for _, document := range documents {
		root.Children = append(root.Children, p.records(document)...)
	}
	if !p.diagnostics.Failed() {
		p.layOut(root)
	}
	if p.commaShown && !p.pointShown { // Then ZZ9,999 has decimals too, and Z.ZZ9 has none.
		options.DecimalComma, options.Copied = true, nil
		return Read(documents, options)
	}
	if p.diagnostics.Failed() {
		return nil, p.diagnostics
	}
	return root, p.diagnostics
}

// All yields the item and all beneath it, in the order written.
func (it *Item) All() iter.Seq[*Item] {
	return func(yield func(*Item) bool) { it.walk(yield) }
}

func (it *Item) walk(yield func(*Item) bool) bool {
	if !yield(it) {
		return false
	}
	for _, child := range it.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// Native reports whether the item is COMP-5, whose bytes are in the order of the machine that wrote them.
func (it *Item) Native() bool { return it.usage == native && it.Format.Usage == value.Binary }

// Unicode reports whether the item is UTF-8, whatever the encoding of its record.
func (it *Item) Unicode() bool { return it.usage == utf8Text }

func (it *Item) label() string {
	if it.Name == "" {
		return "FILLER"
	}
	return it.Name
}

// size is the bytes of all the item's entries.
func (it *Item) size() int { return it.Format.Length * max(it.Occurs, 1) }
