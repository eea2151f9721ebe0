package value

// Usage is the way that a value is laid out in bytes.
type Usage uint8

// The usages.
const (
	Text Usage = iota
	Zoned
	Packed
	SortablePacked
	Binary
	SortableBinary
	BCD
	Edited
	Masked
	HexFloat  // IBM hexadecimal, 4 or 8 bytes
	IEEEFloat // big-endian, 4 or 8 bytes
	National  // UTF-16, big-endian
	Numeral   // a number in a CSV cell
	Calendar  // a date in a CSV cell, spelled as Date says or in any way that leaves no doubt
)

// SignPlace says where a zoned number keeps its sign.
type SignPlace uint8

// The places of a zoned sign.
const (
	Trailing SignPlace = iota
	Leading
	TrailingSeparate
	LeadingSeparate
)

// Justify places text in a wider cell.
type Justify uint8

// The justifications.
const (
	Left Justify = iota
	Centre
	Right
)

// Format describes the bytes of a field, a key or a cell.
type Format struct {
	Usage Usage
	// Length is in bytes; 0 where the value is as long as it needs to be.
	Length int `json:",omitempty"`
	// Decimals are implied. They are negative for a picture that ends in P.
	Decimals int  `json:",omitempty"`
	Signed   bool `json:",omitempty"`
	// Digits is the most that the picture allows; 0 allows all that fit.
	Digits  int        `json:",omitempty"`
	Sign    SignPlace  `json:",omitempty"`
	Date    DateLayout `json:",omitempty"`
	Mask    Mask       `json:",omitempty"`
	Justify Justify    `json:",omitempty"`
	Charset Charset    `json:",omitempty"`
	// Picture is a copybook's edited picture, with repeats written out.
	Picture string `json:",omitempty"`
	// Point and Thousands are the marks of a number in text; 0 where none was declared.
	Point     rune `json:",omitempty"`
	Thousands rune `json:",omitempty"`
}
