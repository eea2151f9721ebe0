package zos

import (
	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/internal/raw"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Number returns the routine that reads a field's bytes for arithmetic or a
// comparison. Text is read as zoned, and date layouts are ignored. The result is
// a number or, from a long edited field, a real.
func (r Rules) Number(from value.Format) Routine {
	from = asNumber(from)
	t := value.Type{Kind: value.KindNumber, Scale: from.Decimals, Digits: min(max(from.Capacity(), from.Decimals), value.MaxDigits)}
	if from.Usage == value.Edited {
		// Any digit may come before the point, or after it.
		t.Scale, t.Digits = from.Length-1, 2*from.Length-1
	}
	routine := r.routine("read "+describe(from), t, from)
	if t.Digits > value.MaxDigits {
		routine.Type = value.Type{Kind: value.KindReal}
		routine.New = func() Func { return editedAsReal }
		return routine
	}
	routine.New = numbers(from, true, func(x number) (value.Int128, Fault) {
		n, _ := value.Rescale(x.n, x.scale, t.Scale, value.Cut)
		if x.faults&tooLong != 0 {
			return n, worse(x.faults.whenChecked(), HighDigitsLost)
		}
		return n, x.faults.whenChecked()
	})
	return routine
}

// editedAsReal reads an edited field that is too long for any one scale.
func editedAsReal(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
	var room [80]byte
	for _, row := range rows {
		x := readEdited(args[0].Bytes(int(row)))
		dst.SetBytes(int(row), value.AppendDecimal(room[:0], x.n, x.scale))
		if x.faults&tooLong != 0 {
			x.faults |= malformed
		}
		report(fault, int(row), x.faults.whenChecked())
	}
}

// Calculated returns the routine that reads a field's bytes as a value of the
// calculated area. The result keeps the field's decimals if those are fewer than the area's.
func (r Rules) Calculated(from value.Format) Routine {
	rounding := value.Cut
	if IsDirect(from) {
		rounding = value.HalfAway
	}
	from = asNumber(from)
	scale, whole := min(from.Decimals, r.Decimals()), from.Capacity()-from.Decimals
	if from.Usage == value.Edited {
		scale, whole = r.Decimals(), from.Length
	}
	most := CalculatedDigits - r.Decimals() + scale
	needed := max(whole, 0) + scale
	if scale < from.Decimals {
		needed++ // for the carry
	}
	if from.Usage != value.Edited && scale == from.Decimals && needed <= most {
		return r.Number(from) // so that a field which is also tested or calculated with is read once
	}
	t := value.Type{Kind: value.KindNumber, Scale: scale, Digits: min(needed, most)}
	routine := r.routine(describe(from)+" to the calculated area", t, from, rounding)
	routine.New = numbers(from, false, func(x number) (value.Int128, Fault) {
		n, fits := x.rescale(scale, rounding)
		if !fits || !n.Fits(most) {
			return n.LowDigits(most), worse(x.faults.whenChecked(), r.overflow())
		}
		return n, x.faults.whenChecked()
	})
	return routine
}

// numbers makes a routine that reads fields as numbers and passes them to convert.
// asStored promises that convert leaves a valid number unchanged, so valid numbers skip it.
func numbers(from value.Format, asStored bool, convert func(number) (value.Int128, Fault)) func() Func {
	return func() Func {
		decoder := fastDecoder(from)
		return oncePerEntry(func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			rest := decodeValid(decoder, dst, args[0], rows)
			set := func(row int, x number) {
				n, f := convert(x)
				dst.SetInt(row, n)
				report(fault, row, f)
			}
			if !asStored {
				for _, row := range rows {
					if !rest.Has(int(row)) {
						set(int(row), number{n: dst.Int(int(row)), scale: from.Decimals})
					}
				}
			}
			for row := range rest.All() {
				set(row, read(&from, args[0].Bytes(row)))
			}
		})
	}
}

// fastDecoder returns a batch decoder for a format, or nil if there is none. The decoder
// gives the stored integer, and agrees with read on all the bytes that it accepts.
func fastDecoder(f value.Format) *decode.Decoder {
	f.Decimals = 0
	switch {
	case f.Usage == value.Edited || f.Validate() != nil:
		return nil
	case f.Usage != value.Binary:
		f.Signed = true
	case f.Length == 8 && !f.Signed:
		f.Digits = 18 // leaves those with the top bit set
	}
	return decode.New(f)
}

// decodeValid decodes the rows that the decoder accepts, and returns the other rows.
func decodeValid(decoder *decode.Decoder, dst, src *vector.Vector, rows vector.Rows) (rest vector.Mask) {
	if decoder == nil {
		return rows.Mask()
	}
	return decoder.Decode(dst, src, rows)
}

// IsNumeric returns the routine for the class test, which gives a condition.
func (r Rules) IsNumeric(from value.Format) Routine {
	known, signed := IsDirect(from), from.Signed && from.Usage != value.Text
	routine := r.routine("is numeric "+describe(from), value.Type{Kind: value.KindCondition}, from)
	from = asNumber(from)
	if !known {
		routine.Defect = "z/OS tests the bytes of this type as if they were zoned"
		if r.Defects {
			from.Usage = value.Zoned
		}
	}
	test := func(stored []byte) bool {
		last := stored[len(stored)-1]
		switch from.Usage {
		case value.Zoned:
			last >>= 4
		case value.Packed:
			last &= 15
		default:
			return read(&from, stored).faults&^(tooLong|topBit) == 0
		}
		var room digitBuffer
		_, _, faults := appendNibbles(room[:0], &from, stored)
		return faults == 0 && (last == value.Unsigned || signed && (last == value.Plus || last == value.Minus))
	}
	routine.New = func() Func {
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
			for _, row := range rows {
				dst.Low[row%vector.Size] = raw.One[int64](test(args[0].Bytes(int(row))))
			}
		}
	}
	return routine
}
