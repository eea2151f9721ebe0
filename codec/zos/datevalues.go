package zos

import (
	"encoding/binary"

	"github.com/onepass/onepass/codec/decode"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Date returns the routine that reads a dated field's bytes as the number that a
// layout of up to 18 digits spells. With CCYYMMDD, that is an effective date or one end of a span.
func (r Rules) Date(from value.Format, layout value.DateLayout) Routine {
	s := r.respelling(from, layout)
	t := value.Type{Kind: value.KindNumber, Digits: len(layout)}
	routine := r.routine(describe(from)+" as "+string(layout), t, from)
	routine.Defect = s.defect
	convert := func(cell, stored []byte) Fault {
		var spelled [longestLayout]byte
		text, fault := s.respell(spelled[:0], stored)
		var n uint64
		for _, b := range text {
			n = n*10 + uint64(min(b&15, 9))
		}
		binary.BigEndian.PutUint64(cell, n)
		return fault
	}
	routine.New = func() Func {
		decoder, convert, cell := dayDecoder(from, layout), oncePerDate(convert), make([]byte, 8)
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, fault func(int, string)) {
			rest := decodeValid(decoder, dst, args[0], rows)
			for row := range rest.All() {
				report(fault, row, convert(cell, args[0].Bytes(row)))
				dst.SetInt(row, value.Int(int64(binary.BigEndian.Uint64(cell))))
			}
		}
	}
	return routine
}

// dayDecoder returns a decoder if the stored digits are those wanted, and are CCYYMMDD.
func dayDecoder(from value.Format, layout value.DateLayout) *decode.Decoder {
	f := asNumber(from)
	f.Date, f.Signed = layout, from.Usage != value.Text
	if from.Date != layout || layout != value.Day.Layout() || f.Usage == value.Edited || f.Validate() != nil ||
		from.Usage == value.Text && from.Length != len(layout) {
		return nil
	}
	return decode.New(f)
}

// Span returns the routine for DAYSBETWEEN, MONTHSBETWEEN or YEARSBETWEEN. Its
// two arguments are CCYYMMDD numbers, which need not be valid dates.
func (r Rules) Span(unit value.Grain) Routine {
	label, span, defect := "years between", func(a, b int64) int64 { return b/1e4 - a/1e4 }, ""
	switch unit {
	case value.Day:
		label, span, defect = "days between", r.daysBetween, leapCenturies
	case value.Month:
		label = "months between"
		span = r.monthsBetween
		defect = "z/OS gives 12 too few when the months are the same and the later date has the smaller day"
	}
	routine := r.routine(label, value.Type{Kind: value.KindNumber, Digits: 7})
	routine.Defect = defect
	routine.New = func() Func {
		return func(dst *vector.Vector, args []*vector.Vector, rows vector.Rows, _ func(int, string)) {
			for _, row := range rows {
				i := row % vector.Size
				dst.Low[i] = span(args[0].Low[i], args[1].Low[i])
			}
		}
	}
	return routine
}

func (r Rules) daysBetween(a, b int64) int64 {
	days := value.DayNumber(b) - value.DayNumber(a)
	if r.Defects {
		days += falseLeapDays(b) - falseLeapDays(a)
	}
	return days
}

// falseLeapDays counts the leap days before a date that z/OS has and the calendar does not, such as 29 February 1900.
func falseLeapDays(date int64) int64 {
	year := (date - 301) / 1e4
	return year/100 - year/400
}

func (r Rules) monthsBetween(a, b int64) int64 {
	if a > b {
		return -r.monthsBetween(b, a)
	}
	months := 12*(b/1e4-a/1e4) + b/100%100 - a/100%100
	if r.Defects && a/100%100 == b/100%100 && a%100 > b%100 {
		months -= 12
	}
	return months
}
