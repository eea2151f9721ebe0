package pipeline

import (
	"database/sql/driver"
	"fmt"
	"math/big"
	"strconv"

	"github.com/onepass/onepass/value"
)

// Decimal is an exact number of up to 38 digits. The zero value is 0.
//
// It keeps its decimals, so 1.50 and 1.5 are not ==: compare them with Cmp. It has no
// arithmetic of its own, which Rat leaves to math/big. JSON and database/sql see it as a string.
type Decimal struct {
	digits value.Int128
	scale  int
}

// NewDecimal returns units with so many of its digits after the point: NewDecimal(1250, 2) is 12.50.
// It panics unless there are 0 to 38 decimals.
func NewDecimal(units int64, decimals int) Decimal {
	if decimals < 0 || decimals > value.MaxDigits {
		panic("pipeline: a Decimal has 0 to 38 decimals")
	}
	return Decimal{value.Int(units), decimals}
}

// ParseDecimal reads digits with an optional sign and point, such as -12.50.
func ParseDecimal(text string) (Decimal, error) {
	digits, scale, err := value.ParseDecimal(text)
	return Decimal{digits, scale}, refused(err)
}

// Units undoes NewDecimal: 12.5 has 1250 units of 2 decimals. It reports false if that would lose a digit.
func (d Decimal) Units(decimals int) (units int64, exact bool) {
	if decimals < 0 || decimals > value.MaxDigits {
		return 0, false
	}
	scaled, scalable := value.Rescale(d.digits, d.scale, decimals, value.Cut)
	if units, fits := scaled.Int64(); scalable && fits && d.Cmp(Decimal{scaled, decimals}) == 0 {
		return units, true
	}
	return 0, false
}

// Cmp returns -1, 0 or 1 as d is less than, equal to or greater than e.
func (d Decimal) Cmp(e Decimal) int {
	order, _ := value.NumberOf(d.digits, d.scale).Cmp(value.NumberOf(e.digits, e.scale))
	return order
}

// Rat returns the same number, for arithmetic.
func (d Decimal) Rat() *big.Rat {
	rat, _ := new(big.Rat).SetString(d.String()) // Any Decimal spells a fraction.
	return rat
}

// String has all the decimals, as in -0.50.
func (d Decimal) String() string { return string(value.AppendDecimal(nil, d.digits, d.scale)) }

// AppendText implements [encoding.TextAppender].
func (d Decimal) AppendText(dst []byte) ([]byte, error) {
	return value.AppendDecimal(dst, d.digits, d.scale), nil
}

// MarshalText implements [encoding.TextMarshaler].
func (d Decimal) MarshalText() ([]byte, error) { return d.AppendText(nil) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Decimal) UnmarshalText(text []byte) (err error) {
	d.digits, d.scale, err = value.ParseDecimal(string(text))
	return err
}

// Value implements [driver.Valuer].
func (d Decimal) Value() (driver.Value, error) { return d.String(), nil }

// Scan implements database/sql's Scanner. It refuses a float, which may have lost digits already.
func (d *Decimal) Scan(cell any) error {
	switch cell := cell.(type) {
	case []byte:
		return d.UnmarshalText(cell)
	case string:
		return d.UnmarshalText([]byte(cell))
	case int64:
		return d.UnmarshalText(strconv.AppendInt(nil, cell, 10))
	}
	return fmt.Errorf("a Decimal is scanned from text or an integer, not from %T", cell)
}
