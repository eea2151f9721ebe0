package value

import "unicode/utf8"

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
	IEEEFloat // 4 or 8 bytes
	National  // UTF-16, big-endian
	Numeral   // a number in a CSV cell
	Calendar  // a date in a CSV cell, spelled as Date says or in any way that leaves no doubt
	Graphic   // double-byte characters, without shift-out and shift-in
)

// String returns the name that a pass file gives the usage.
func (u Usage) String() string {
	return [...]string{
		"text", "zoned", "packed", "sortable_packed", "binary", "sortable_binary", "bcd",
		"edited", "masked", "hexadecimal float", "IEEE float", "national", "number", "date", "double-byte",
	}[u]
}

// SignPlace says where a zoned number keeps its sign.
type SignPlace uint8

// The places of a zoned sign.
const (
	Trailing SignPlace = iota
	Leading
	TrailingSeparate
	LeadingSeparate
)

// Separate reports whether the sign has a byte of its own.
func (s SignPlace) Separate() bool { return s == TrailingSeparate || s == LeadingSeparate }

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
	// LittleEndian puts the bytes of a binary number or an IEEE float in reverse.
	LittleEndian bool
	// LowValuesPad takes X'00' at the end of text for blanks.
	LowValuesPad bool
	// CountsCharacters is set if the Length of UTF-8 text may be in characters.
	CountsCharacters bool
	// NoPoint says what a number in text means if it has no point, and there is no Picture to say.
	NoPoint NoPoint `json:",omitempty"`
	// Negative is DR or CR: the mark that makes a number in text negative. Without it, both are invalid.
	Negative string `json:",omitempty"`
	// Key marks a CSV's text that is used as a key, for which a spreadsheet's 1.23457E+11 is invalid.
	Key bool
	// Empty lists what stands for no value.
	Empty Words `json:",omitempty"`
}

// binaryDigits is the digits of the largest unsigned integer of each length.
var binaryDigits = [...]int{0, 3, 5, 8, 10, 13, 15, 17, 20, 22, 25, 27, 29, 32, 34, 37, 39}

// Capacity returns the most digits that the bytes can spell, whatever the picture allows.
func (f Format) Capacity() int {
	switch {
	case f.Length <= 0 || f.Usage == Numeral:
		return MaxDigits
	case f.Usage == Packed || f.Usage == SortablePacked:
		return 2*f.Length - 1
	case f.Usage == BCD:
		return 2 * f.Length
	case f.Usage == Binary && f.Signed && f.Length == 8, f.Usage == SortableBinary && f.Length == 8:
		return 19
	case f.Usage == Binary || f.Usage == SortableBinary:
		return binaryDigits[min(f.Length, 16)]
	case f.Usage == Zoned && f.Sign.Separate():
		return f.Length - 1
	}
	return f.Length
}

// MostDigits returns the most digits that a valid stored integer has.
func (f Format) MostDigits() int {
	digits := f.Capacity()
	if f.Usage == Edited || f.Usage == Masked {
		digits += max(f.Decimals, 0) // The text need not show its decimals.
	}
	if f.Digits > 0 {
		digits = min(digits, f.Digits)
	}
	return min(digits, MaxDigits+min(f.Decimals, 0))
}

// Type returns the type of the values that the format holds.
func (f Format) Type() Type {
	optional := f.Usage == Numeral || f.Usage == Calendar || f.Empty != ""
	if grain, dated := f.Date.Grain(); dated {
		return Type{Kind: KindDate, Grain: grain, Optional: optional}
	}
	switch f.Usage {
	case Text:
		if f.CountsCharacters || f.Charset.MultiByte() {
			return Type{Kind: KindText, Width: f.Length * utf8.UTFMax}
		}
		return Type{Kind: KindText, Charset: f.Charset, Width: f.Length}
	case National, Graphic:
		return Type{Kind: KindText, Width: f.Length / 2 * 3}
	case HexFloat, IEEEFloat:
		return Type{Kind: KindReal}
	case Calendar:
		return Type{Kind: KindDate, Grain: Day, Optional: true}
	}
	scale := max(f.Decimals, 0)
	return Type{Kind: KindNumber, Scale: scale, Digits: max(f.MostDigits()-min(f.Decimals, 0), scale), Optional: optional}
}

// storesInteger reports whether ReadInteger and PutInteger know the usage.
func (f *Format) storesInteger() bool {
	switch f.Usage {
	case Zoned, Packed, SortablePacked, Binary, SortableBinary, BCD:
		return true
	}
	return false
}

// InCharacters reports whether every byte of a value is a character, so that it survives a change of encoding.
func (f *Format) InCharacters() bool {
	switch f.Usage {
	case Text, Graphic, Zoned, Edited, Masked, Numeral, Calendar:
		return true
	}
	return false
}

// HoldsSign reports whether the format can store a negative number.
func (f *Format) HoldsSign() bool {
	return f.Signed && f.Usage != BCD || f.Usage == SortablePacked || f.Usage == SortableBinary
}

// Holds reports whether PutInteger keeps every digit of n.
func (f *Format) Holds(n Int128) bool {
	if f.Usage != Binary && f.Usage != SortableBinary {
		return n.Fits(f.MostDigits())
	}
	if f.Digits > 0 && !n.Fits(f.Digits) {
		return false
	}
	if !f.HoldsSign() {
		return n.High >= 0 && n.bitLen() <= 8*f.Length
	}
	if n.High < 0 {
		n = Int128{^n.Low, ^n.High} // two's complement reaches one further below zero
	}
	return n.bitLen() < 8*f.Length
}
