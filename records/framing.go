package records

import "github.com/onepass/onepass/value"

const (
	// MaxLength is the most bytes in a record, a line, a CSV row or a block.
	MaxLength = 4 << 20
	// RDWLength is the length of a record's length word, and of a block's.
	RDWLength = 4
	// MaxVariable is the longest variable record that z/OS takes, with its RDW.
	MaxVariable = 32756
)

// Kind is the way that a file's records are told apart.
type Kind uint8

// The kinds of framing.
const (
	Fixed    Kind = iota
	Variable      // each record follows a length word
	Measured      // a record is as long as its own counts make it
	Lines
	CSV
)

// LengthWord describes an RDW or a BDW. The zero value is z/OS's.
type LengthWord struct {
	LittleEndian   bool
	ExcludesItself bool
	// Wide is set if all four bytes are the length, and not just two.
	Wide bool
}

// Framing describes how to cut a file into records.
type Framing struct {
	Kind    Kind
	Charset value.Charset
	// Stored is set for text that is turned into UTF-8, its Charset, before it is cut. That is for a character
	// set in which a byte like a delimiter or a line end may be part of another character.
	Stored value.Charset
	// Assumed is set if nobody stated the Charset, and logic tests text by its bytes. In an
	// EBCDIC file those tests would all be false without a fault, so such a file is refused.
	Assumed bool
	// Length is a fixed record's length.
	Length int
	RDW    LengthWord
	// BDW is set if the records come in blocks.
	BDW *LengthWord
	// Unblocked is set if the definitions say outright that they do not.
	Unblocked bool
	// Check, if set, refuses a Variable record that the layout leaves in doubt. Several threads may call it at once.
	Check func(record []byte) error `json:"-"`
	// Layout is the evidence for advice. Bound is set if the advice must be in the terms of a binding.
	Layout Layout `json:"-"`
	Bound  bool
	// Exported is set for the file of a Workbench export, which can only be records in EBCDIC. The advice keeps to that.
	Exported bool `json:"-"`
	// Measure returns the length of the Measured record that data starts with.
	// If data is too short to tell, it returns a length greater than data's.
	// Several threads may call it at once.
	Measure func(data []byte) (int, error) `json:"-"`
	// HeaderBytes and TrailerBytes are skipped at the two ends of the file.
	HeaderBytes, TrailerBytes int64
	// Container is how a table is stored. Sheet names the one to read of a workbook that has several.
	Container Container `json:"-"`
	Sheet     string    `json:"-"`
	// Fields are the CSV columns that the pass declares.
	Fields []Field   `json:"-"`
	Header HeaderRow `json:"-"`
	// Skip matches the lines that are no records.
	Skip *Skip `json:"-"`
	// Delimiter separates CSV cells; 0 leaves it to the header row.
	Delimiter rune
}

// Field is a column of a table that a pass declares.
type Field struct {
	// Header is the column's heading. If the column is found by its number, it is only for messages.
	Header string
	// Column counts from 1; 0 leaves it to the Header.
	Column int
	Format value.Format
	// Type, if set, is the type in which a Parquet file gives the values. Otherwise they are bytes, for the Format to read.
	Type *value.Type
}

// HeaderRow is what a pass says of a table's header.
type HeaderRow uint8

// What a pass may say.
const (
	HeaderAssumed HeaderRow = iota
	HeaderStated            // even if it reads as a record, as a row of years does
	NoHeader
)

// Partition is one file of a source. It is a whole partition, unless it is part of a concatenation.
type Partition struct {
	// Name is the DD name, or the name that the pass file gives the source.
	Name string
	// Path is "-" for standard input, and empty for a file with no records.
	Path    string
	Framing Framing
	// Options are those of its binding that went into the Framing, other than recfm, lrecl and encoding.
	Options string
	// Concatenation, unless it is 0, is the same in neighbours of one Name that make one partition. See Continues.
	Concatenation int
	// Undecided is set if the user has not said whether other files of that Name are concatenated with this one.
	Undecided bool
}
