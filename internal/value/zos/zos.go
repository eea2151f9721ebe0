// Package zos converts stored values as GenevaERS does on z/OS, to the byte.
//
// Each conversion is prepared once for its formats, as a Routine that works a
// batch at a time. Where z/OS goes on with a wrong value, so does the routine,
// and it reports a Fault; the caller decides whether the run stops. Where z/OS
// has a defect that it repeats every time, Rules choose between that and the
// right answer. Where z/OS's result is unpredictable, or it stops on good data,
// the routine gives the intended result.
//
// All data is EBCDIC, and a routine's argument is exactly as long as its format.
package zos

import (
	"fmt"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// Charset is the code page of all that GenevaERS reads and writes.
const Charset = value.CP1047

const (
	blank = 0x40
	zero  = 0xF0
	hash  = 0x7B
)

// The sign half-bytes.
const (
	plus     = 0xC
	minus    = 0xD
	signless = 0xF
)

// Rules are the settings of a run that bear on conversions. The zero value has
// GenevaERS's defaults, and gives the right answer where z/OS has a defect.
type Rules struct {
	// Defects repeats z/OS's defects.
	Defects bool
	// Large is NUMBER_MODE=LARGE.
	Large bool
	// SurviveOverflow is ABEND_ON_CALCULATION_OVERFLOW=N or RECOVER_FROM_ABEND=N.
	SurviveOverflow bool
	// NoPackedCopy is OPTIMIZE_PACKED_OUTPUT=N.
	NoPackedCopy bool
}

// Decimals returns the decimals of the calculated area and of intermediate results.
func (r Rules) Decimals() int {
	if r.Large {
		return 3
	}
	return 8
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

// worse returns a, unless there is none or only b stops the run.
func worse(a, b Fault) Fault {
	if a == "" || b != "" && Stops(string(b)) && !Stops(string(a)) {
		return b
	}
	return a
}

// Func works out the listed rows of dst from args, and calls fault with the text of each Fault.
type Func = func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(row int, reason string))

// Routine is a prepared conversion.
type Routine struct {
	// Key is the same for routines that do the same.
	Key string
	// Label describes the routine in listings.
	Label string
	// Type is that of the result.
	Type value.Type
	// Defect, if not empty, says what z/OS gets wrong in this conversion.
	Defect string
	// New returns the routine for one thread.
	New func() Func
}

// Once runs a routine that gives bytes on one constant.
func (r Routine) Once(stored []byte) (cell []byte, fault Fault) {
	src, dst := vector.New(vector.Column{Type: bytesType(len(stored))}), vector.New(vector.Column{Type: r.Type})
	src.SetBytes(0, stored)
	r.New()(dst, []*vector.Vector{src}, vector.FirstRows(1), func(_ int, reason string) { fault = Fault(reason) })
	return dst.Bytes(0), fault
}

func (r Rules) routine(label string, t value.Type, settings ...any) Routine {
	return Routine{Key: fmt.Sprintf("zos %s %v %v", label, r, settings), Label: label, Type: t}
}

func bytesType(length int) value.Type {
	return value.Type{Kind: value.KindBytes, Charset: Charset, Collation: value.ByEBCDIC, Width: length}
}

// Converter fills a cell from one stored value.
type Converter func(cell, stored []byte) Fault

// eachRow makes a routine of a converter.
func eachRow(length int, convert Converter) Func {
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		allot(dst, rows, length)
		for _, row := range rows {
			report(fault, int(row), convert(dst.Bytes(int(row)), args[0].Bytes(int(row))))
		}
	}
}

func report(fault func(int, string), row int, f Fault) {
	if f != "" {
		fault(row, string(f))
	}
}

// allot gives the rows cells that follow one another, and returns them with the
// slack after them. So a cell may be written in whole words, if those after it are written later.
func allot(dst *vector.Vector, rows vector.Rows, length int) []byte {
	first := dst.Reserve(len(rows) * length)
	starts, lengths, at := dst.Start, dst.Len, uint32(first)
	for _, row := range rows {
		starts[row%vector.Size], lengths[row%vector.Size] = at, uint32(length)
		at += uint32(length)
	}
	dst.Fixed = length
	return dst.Data[first : at+vector.Slack]
}

// describe names a format in a label.
func describe(f value.Format) string {
	text := fmt.Sprintf("%s(%d)", f.Usage, f.Length)
	if f.Decimals != 0 {
		text = fmt.Sprintf("%s(%d,%d)", f.Usage, f.Length, f.Decimals)
	}
	if look := string(f.Date) + string(f.Mask); look != "" {
		text += " " + look
	}
	return text
}
