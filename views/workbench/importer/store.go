package importer

import (
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
)

// This file has z/OS's rules of assignment, as the functions of a pass file spell them.

// calculatedFormat is that of a value in the calculated area.
var calculatedFormat = value.Format{Usage: value.Packed, Length: 12, Decimals: zos.CalculatedDecimals, Signed: true, Charset: zos.Charset}

// calculated is a value as the calculated area holds it.
func (b *branch) calculated(x term) term {
	mode := value.Cut
	switch {
	case x.form == result:
		mode = value.HalfEven
	case x.form == item && zos.IsDirect(x.format):
		mode = value.HalfAway
	}
	x = b.numeric(x).rounded(zos.CalculatedDecimals, mode)
	x.form, x.format, x.isField, x.origin = item, calculatedFormat, false, nil
	return x
}

// store is the item that a value becomes in a column or a part of a key.
func (b *branch) store(x term, to value.Format, output zos.Output) term {
	x, justify := x.filled(to.Length), to.Justify
	if output == zos.Key {
		justify = value.Left
	}
	if x.isNumeral() && to.Date != "" && x.text != "0" {
		whole, _, _ := strings.Cut(x.text, ".")
		x = b.dateConstant(strings.Repeat("0", max(len(dayLayout)-len(whole), 0))+whole, dayLayout)
	}
	var y term
	switch respells := x.form == dateFunction && to.Date != "" || x.form == item && zos.IsDateAssignment(x.format, to); {
	case x.kind == unknown:
		return x
	case respells && x.form == item && !zos.Assignable(x.format.Date, to.Date):
		return b.fail("a date stored as %s lacks a part of %s", x.format.Date, to.Date)
	case respells && to.Usage == value.Text:
		y = justified(b.spell(x, to.Date), to.Length, justify)
	case respells:
		return b.storeNumber(b.numeric(b.spell(x, to.Date)), to, output)
	case x.form == dateFunction && to.Usage == value.Text:
		y = b.spell(x, x.format.Date).part(0, to.Length)
	case x.isNumeral() && to.Usage == value.Text:
		y = literal(x.value).part(0, to.Length)
	case x.form == constant && x.kind == text && to.Usage != value.Text:
		return b.fail("the string %s is stored in a number", x.text)
	case to.Usage != value.Text || !x.isText():
		return b.storeNumber(x, to, output)
	case x.form == constant || x.pieces != nil:
		y = x.part(0, to.Length)
	default:
		y = justified(b.characters(x), to.Length, justify)
	}
	to.Mask = ""
	return y.asItem(to)
}

// asItem returns the term as an item of a format. The result no longer counts as a field or a constant.
func (x term) asItem(f value.Format) term {
	return term{text: x.text, precedence: x.precedence, kind: x.kind, decimals: x.decimals, lookups: x.lookups, whens: x.whens, format: f}
}

func justified(x term, length int, justify value.Justify) term {
	switch justify {
	case value.Right:
		x = derive(text, `LPAD(%s, %d, " ")`, x, length).sized(max(length, x.format.Length))
	case value.Centre:
		x = derive(text, `LPAD(%s, TRUNC((%d + LENGTH(%s)) / 2, 0), " ")`, x, length, x).sized(max(length, x.format.Length))
	}
	return x.part(0, length)
}

// storeNumber rounds a number as its path through z/OS does. In a text column it becomes its digits.
func (b *branch) storeNumber(x term, to value.Format, output zos.Output) term {
	from, isResult, fields := x.format, x.form == result, x.unsigned
	unsigned := !to.Signed && !isResult || to.Usage == value.Masked || to.Usage == value.Text && isResult
	direct := x.form == item && zos.IsDirect(from) && zos.IsDirect(to) && to.Length <= zos.LongestDirect ||
		isResult && to.Usage == value.Packed && to.Length <= zos.LongestDirect
	if isResult && to.Usage != value.Text {
		to.Signed = true
	}
	if x.form == item && from.Usage == value.Zoned && to.Usage == value.Text && x.isField && from.Length == to.Length &&
		from.Decimals == to.Decimals && from.Signed == to.Signed && direct {
		to.Mask = ""
		return b.characters(x).asItem(to)
	}
	x, to.Mask = b.numeric(x), output.Mask(to)
	var y term
	if direct {
		y, to.Mask = x.rounded(to.Decimals, value.HalfEven), ""
	} else {
		if isResult {
			x = x.rounded(zos.CalculatedDecimals, value.HalfEven)
		}
		y, to = general(x, to)
	}
	y = y.asItem(to)
	carriesSign := direct && from.Decimals == to.Decimals && from.Signed == to.Signed && (digitsOf(from.Usage) != digitsOf(to.Usage) || from.Length == to.Length)
	if carriesSign {
		y.unsigned = fields
	}
	switch {
	case to.Mask != "" && to.Mask.Signed() && y.decimals < x.decimals && (to.Mask.SignFollows() || len(to.Mask.Append(nil, value.Int128{}, 0)) > 0):
		y.digitsUnknown = "z/OS leaves the minus on a number that rounds to zero"
	case to.Mask == "" && (!unsigned || carriesSign && from.Usage == value.Packed):
		y.digitsUnknown = "z/OS may put its sign in the last digit"
	}
	if to.Usage == value.Text {
		return b.characters(y).asItem(to)
	}
	return y
}

// general rounds a number as z/OS's general path does: a mask rounds, and anything else cuts.
// It also returns the target format. For an edited number with no mask, that gains the default one.
func general(x term, to value.Format) (term, value.Format) {
	switch {
	case to.Mask != "":
		return x.rounded(to.Mask.Decimals(), value.HalfAway), to
	case to.Usage == value.Edited:
		to.Mask = value.EditedMask(to.Decimals, to.Signed)
	}
	return x.rounded(decimalsShown(to), value.Cut), to
}

// decimalsShown is the number of decimals that a format stores. A mask overrides the declared number.
func decimalsShown(f value.Format) int {
	if f.Mask != "" {
		return f.Mask.Decimals()
	}
	return f.Decimals
}

// total is a number as the format phase writes it in a cell.
func total(x term, cell value.Format) term {
	if zos.TakesDirectRoute(cell) {
		return x.rounded(decimalsShown(cell), value.HalfEven)
	}
	x, _ = general(x.rounded(zos.CalculatedDecimals, value.HalfEven), cell)
	return x
}
