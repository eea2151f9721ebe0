package host

import "github.com/onepass/onepass/value"

// amount is the content of an accumulator, a decimal128. It floats, and may be
// infinite, so no vector can hold it: that is why this phase works a record at
// a time. A value.Number would do, but takes several times as long to add.
type amount struct {
	digits value.Int128
	scale  int32
	// unbounded marks infinity with the sign of the digits, or not-a-number if they are zero.
	unbounded bool
	// undivided is set if a division by zero had a part in the amount.
	undivided bool
}

func amountOf(x value.Number) amount {
	if digits, scale, ok := x.Scaled(); ok {
		return amount{digits: digits, scale: int32(scale)}
	}
	return amount{digits: value.Int(int64(x.Sign())), unbounded: true}
}

func (a amount) number() value.Number {
	n := value.NumberOf(a.digits, int(a.scale))
	if a.unbounded {
		return n.Div(value.Number{}, value.Decimal128)
	}
	return n
}

func (a *amount) isZero() bool { return !a.unbounded && a.digits.IsZero() }

// short reports whether the amount is finite, and so far within 34 digits that two such add up exactly.
func (a *amount) short() bool {
	const bound = 1 << (110 - 64)
	return !a.unbounded && uint64(a.digits.High+bound) < 2*bound
}

func (a *amount) add(b *amount) {
	undivided := a.undivided || b.undivided
	if a.scale == b.scale && a.short() && b.short() {
		a.digits = a.digits.Add(b.digits)
	} else {
		*a = amountOf(a.number().Add(b.number(), value.Decimal128))
	}
	a.undivided = undivided
}
