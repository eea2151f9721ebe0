package importer

import (
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/workbench/export"
)

// On z/OS, the columns written to a pipe are laid end to end as bytes, and read back through another layout.
// So are the parts of a search key. A pass file has values and no bytes, so this file computes each field from the values.

// piped is a field of the records that another view of the pass file writes to a pipe.
func (b *branch) piped(feeder *part, f *export.Field) term {
	if feeder.copies() {
		return feeder.copied(f)
	}
	var columns []term
	for _, i := range feeder.dataColumns() {
		x := feeder.values[i].named(feeder.columnNames[i])
		x.decimals = decimalsShown(x.format)
		columns = append(columns, x)
	}
	return b.read(columns, f.Offset, f.Format)
}

// named is a column's value as other expressions refer to it.
func (x term) named(name string) term {
	return term{text: name, kind: x.kind, decimals: x.decimals, format: x.format, digitsUnknown: x.digitsUnknown, unsigned: x.unsigned}
}

// read is the field that starts at an offset in some items laid end to end. Past their end there are blanks.
func (b *branch) read(items []term, offset int, f value.Format) term {
	f.Mask = ""
	for len(items) > 0 && offset >= items[0].format.Length {
		items, offset = items[1:], offset-items[0].format.Length
	}
	if len(items) > 0 {
		if x, ok := b.readWithin(items[0], offset, f); ok {
			return x
		}
	}
	if f.Usage != value.Text && f.Usage != value.Zoned && f.Usage != value.Masked && f.Usage != value.Edited {
		return b.fail("%d %s bytes are read where no column has such a number", f.Length, f.Usage)
	}
	var pieces []term
	for rest := f.Length; rest > 0 && len(items) > 0; items, offset = items[1:], 0 {
		length := min(rest, items[0].format.Length-offset)
		pieces, rest = append(pieces, b.characters(items[0]).sized(items[0].format.Length).part(offset, length)), rest-length
	}
	if pieces == nil {
		pieces = []term{literal("")}
	}
	spelled := joined(pieces...).asItem(f)
	if f.Usage == value.Text {
		return spelled
	}
	x := b.numeric(spelled)
	if f.Usage == value.Edited {
		x = derive(number, "COALESCE(NUMBER(%s, %d), 0)", spelled, editedDecimals(f))
		x.decimals, x.format = editedDecimals(f), f
	}
	x.origin = &spelled
	return x
}

// readWithin is a field that is all of one number or date, or some of its digits. It reports false for any other.
func (b *branch) readWithin(held term, offset int, f value.Format) (x term, ok bool) {
	stored, after := held.format, held.format.Length-offset-f.Length
	whole := offset == 0 && after == 0
	switch {
	case held.kind == unknown:
		return held, true
	case whole && held.kind == date && f.Usage == stored.Usage && f.Date == stored.Date && isPlainDate(f):
		x = held
	case held.isText() || after < 0:
		return term{}, false
	case whole && stored.Mask != "" && f.Usage == value.Edited:
		x = held
	case stored.Mask != "" || digitsOf(f.Usage) != digitsOf(stored.Usage) || f.Usage == value.Text && !whole:
		return term{}, false
	case whole && f.Usage == value.Binary && f.Signed != stored.Signed && f.Length < 8:
		x = reinterpreted(undated(held).shifted(stored.Decimals), f).shifted(-f.Decimals)
	case whole:
		x = undated(held).shifted(stored.Decimals - f.Decimals)
	default:
		if x, ok = someDigits(undated(held).shifted(stored.Decimals), stored.Usage, offset, after, f); !ok {
			return term{}, false
		}
	}
	if x = x.asItem(f); whole && x.kind != date {
		x.origin = &held
	}
	x.digitsUnknown, x.unsigned = held.digitsUnknown, held.unsigned
	return x, true
}

// digitsOf is the type in which z/OS reads the digits of another.
func digitsOf(usage value.Usage) value.Usage {
	if usage == value.Text || usage == value.Masked {
		return value.Zoned
	}
	return usage
}

// reinterpreted returns a binary integer as another format reads it, where one of the two is signed and the other is not.
func reinterpreted(x term, f value.Format) term {
	span := int64(1) << (8 * f.Length)
	if f.Signed {
		return derive(number, "CASE WHEN %s >= %d THEN %s - %d ELSE %s END", x, span/2, x, span, x)
	}
	return derive(number, "CASE WHEN %s < 0 THEN %s + %d ELSE %s END", x, x, span, x)
}

// someDigits returns a field that covers part of a stored integer. before and after count the integer's bytes on either side of the field.
func someDigits(x term, usage value.Usage, before, after int, f value.Format) (_ term, ok bool) {
	switch digitsOf(usage) {
	case value.Zoned:
		if after > 0 { // The sign is in the last byte.
			x = derive(number, "ABS(%s)", x)
		}
		ok = true
	case value.BCD:
		after, ok = 2*after, true
	case value.SortablePacked: // The sign comes first.
		after, ok = 2*after, before == 0
	case value.Packed:
		ok = after == 0
	}
	x = x.shifted(-after).rounded(0, value.Cut)
	if before > 0 {
		x = derive(number, "MOD(%s, %s)", x, string(value.AppendDecimal(nil, value.Pow10(min(f.Capacity(), value.MaxDigits-1)), 0)))
	}
	return x.shifted(-f.Decimals), ok
}
