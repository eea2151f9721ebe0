// Package zos converts stored values as GenevaERS does on z/OS, to the byte.
//
// Each conversion is prepared once for its formats, as a Routine that works a
// batch at a time. Where z/OS goes on with a wrong value, so does the routine,
// and it reports a Fault; the caller decides whether the run stops. Where z/OS
// has a defect that it repeats every time, Rules choose between that and the
// right answer. Where z/OS's result is unpredictable, or it stops on good data,
// the routine gives the intended result.
//
// z/OS has two paths for numbers, which round and overflow differently. The direct
// path is between zoned, packed and binary. The general path takes all else, masks included.
//
// All data is EBCDIC, and a routine's argument is exactly as long as its format.
// A Routine may be shared; the Func that its New returns is for one thread, and
// the bytes that it gives may be those of its argument.
package zos

import "github.com/onepass/onepass/value"

// Charset is the code page of all that GenevaERS reads and writes.
const Charset = value.CP1047

// Blank pads text.
const Blank = 0x40

// The other characters that conversions write.
const (
	zero = 0xF0
	hash = 0x7B
)

const (
	// CalculatedDigits is the digits of a value in the calculated area.
	CalculatedDigits = 23
	// CalculatedDecimals is how many of those digits are decimals, unless Rules.LargeNumbers is set.
	// A constant in arithmetic keeps this many decimals in either mode.
	CalculatedDecimals = 8
	largeDecimals      = 3
)

// Encode returns text in Charset, with ? for a character that it lacks.
func Encode(text string) []byte {
	encoded, _ := Charset.AppendEncoded(nil, []byte(text))
	return encoded
}

// Bytes returns the type of stored bytes. A length of 0 allows any.
func Bytes(length int) value.Type {
	return value.Type{Kind: value.KindBytes, Charset: Charset, Width: length}
}

// Rules are the settings of a run that bear on conversions. The zero value has
// GenevaERS's defaults, and gives the right answer where z/OS has a defect.
type Rules struct {
	// Defects repeats z/OS's defects.
	Defects bool
	// SurviveOverflow is ABEND_ON_CALCULATION_OVERFLOW=N or RECOVER_FROM_ABEND=N.
	SurviveOverflow bool
	// NoPackedCopy is OPTIMIZE_PACKED_OUTPUT=N.
	NoPackedCopy bool
	// LargeNumbers is NUMBER_MODE=LARGE, which trades five decimals of the calculated area for whole digits.
	LargeNumbers bool
}

// Decimals returns the number of decimals in the calculated area.
// The general path also rounds an arithmetic result to that many, before it stores the result.
func (r Rules) Decimals() int {
	if r.LargeNumbers {
		return largeDecimals
	}
	return CalculatedDecimals
}

// Fault says what went wrong in a conversion, in words that hold no data. It is
// empty if nothing did.
type Fault string

// The faults with which z/OS goes on.
const (
	HighDigitsLost Fault = "the number is too large for its column, and loses its high digits"
	Filled         Fault = "the value is too large for its column, which is filled with #"
	Wrapped        Fault = "the number is too large for its binary column, and wraps around"
	SignLost       Fault = "the number is negative, and loses its sign in an unsigned column"
	CarryLost      Fault = "rounding makes the number too large for its mask, and the carry is lost"
	ReadAsNegative Fault = "the unsigned binary number has its top bit set, and is read as negative"
	InvalidDigits  Fault = "the field is not a valid number, but is used as one"
	InvalidDate    Fault = "the field is not a valid date, but is used as one"
)

// The faults with which z/OS ends the run.
const (
	DataException   Fault = "the field is not a valid number (on z/OS, abend 0C7)"
	DecimalOverflow Fault = "the number is too large for its packed column (on z/OS, abend 0CA)"
	ResultOverflow  Fault = "the result is too large for its column (z/OS stops too)"
	BadData         Fault = "the field is not a valid number (z/OS stops too)"
	BadDate         Fault = "the date has something else where digits belong (on z/OS, abend 0C7)"
)

// Stops reports whether a fault's reason ends the run under any rules.
func Stops(reason string) bool {
	switch Fault(reason) {
	case DataException, DecimalOverflow, ResultOverflow, BadData, BadDate:
		return true
	}
	return false
}

// worse picks the fault to report. A fault that stops the run comes first, and otherwise a does.
func worse(a, b Fault) Fault {
	if a == "" || b != "" && Stops(string(b)) && !Stops(string(a)) {
		return b
	}
	return a
}

// overflow returns what comes of a number that is too large for a packed column.
func (r Rules) overflow() Fault {
	if r.SurviveOverflow {
		return HighDigitsLost
	}
	return DecimalOverflow
}
