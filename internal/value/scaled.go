package value

// Scaled undoes NumberOf. It reports false for a number that is not held that
// way, which a finite result of Decimal128 arithmetic always is.
func (x Number) Scaled() (n Int128, scale int, ok bool) {
	return x.top, int(x.scale), !x.unbounded && x.large == nil && x.bottom.IsZero()
}
