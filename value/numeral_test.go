package value

import "testing"

func TestReadNumeral(t *testing.T) {
	for _, c := range []struct {
		text             string
		point, thousands rune
		cents            int64
		flaw             Flaw
	}{
		{text: "-12.5", cents: -1250},
		{text: "12.50-", cents: -1250},
		{text: "(12.50)", cents: -1250},
		{text: "-$12.50", cents: -1250},
		{text: "1.5000", cents: 150},
		{text: "1.500", flaw: TooManyDecimals},
		{text: "1.500", point: '.', cents: 150},
		{text: "1.500", thousands: '.', cents: 150000},
		{text: "1.005", point: '.', flaw: TooManyDecimals},
		{text: "1,234", flaw: UnknownMark},
		{text: "12,34,567", thousands: ',', cents: 123456700},
		{text: "1.234,50 €", point: ',', thousands: '.', cents: 123450},
		{text: "1\u202F234", thousands: ' ', cents: 123400},
		{text: "1,23", thousands: ',', flaw: BadGrouping},
		{text: "0,123", thousands: ',', flaw: BadGrouping},
		{text: "1.23E+11", flaw: HasExponent},
		{text: "1.2E+03", flaw: HasExponent},
		{text: "1.2005E+03", flaw: HasExponent},
		{text: "1.20050E+03", cents: 120050},
		{text: "-1,25e+00", point: ',', cents: -125},
		{text: "5e-02", cents: 5},
		{text: "0E+00"},
		{text: "5e-03", flaw: TooManyDecimals},
		{text: "5e-300", flaw: HasExponent},
		{text: "1.234E-02", point: ',', thousands: '.', flaw: HasExponent},
		{text: "1.25E0", flaw: HasExponent},
		{text: "-(1)", flaw: BadSign},
		{text: ".", flaw: BadDigit},
	} {
		f := Format{Usage: Numeral, Decimals: 2, Signed: true, Point: c.point, Thousands: c.thousands}
		if got, flaw := f.ReadNumeral([]byte(c.text)); got != Int(c.cents) || flaw != c.flaw {
			t.Errorf("%+v: got %s with flaw %d", c, AppendDecimal(nil, got, 2), flaw)
		}
	}
}
