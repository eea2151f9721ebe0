package zos

import (
	"fmt"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Func works out the listed rows of dst from args, and calls fault with the text of each Fault.
type Func = func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(row int, reason string))

// Routine is a prepared conversion.
type Routine struct {
	// Key is the same for routines that do the same.
	Key string
	// Label describes the routine in listings.
	Label string
	// Type is the type of the routine's result.
	Type value.Type
	// Defect, if not empty, says what z/OS gets wrong in this conversion.
	Defect string
	// New returns the routine for one thread.
	New func() Func
}

// Once runs a routine that gives bytes on one constant.
func (r Routine) Once(stored []byte) (cell []byte, fault Fault) {
	src := vector.New(vector.Column{Type: Bytes(len(stored))})
	dst := vector.New(vector.Column{Type: r.Type})
	src.SetBytes(0, stored)
	r.New()(dst, []*vector.Vector{src}, vector.FirstRows(1), func(_ int, reason string) { fault = Fault(reason) })
	return dst.Bytes(0), fault
}

// routine returns a Routine that lacks only its New. The label, the rules and the settings make up its Key,
// so the settings must include all else that the conversion depends on.
func (r Rules) routine(label string, t value.Type, settings ...any) Routine {
	return Routine{Key: fmt.Sprintf("zos %s %v %v", label, r, settings), Label: label, Type: t}
}

// Converter fills a cell from one stored value.
type Converter func(cell, stored []byte) Fault

// eachRow makes a routine of a converter.
func eachRow(length int, convert Converter) Func {
	return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
		reserveCells(dst, rows, length)
		for _, row := range rows {
			report(fault, int(row), convert(dst.Bytes(int(row)), args[0].Bytes(int(row))))
		}
	}
}

// report passes on a row's fault, if it has one.
func report(fault func(int, string), row int, f Fault) {
	if f != "" {
		fault(row, string(f))
	}
}

// reserveCells gives each row a cell, one after another, and returns the cells with some spare bytes at the end.
// A caller that fills the cells in order may therefore write whole words past the end of a cell.
func reserveCells(dst *vector.Vector, rows vector.Rows, length int) []byte {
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
