package value

import "testing"

func TestReadNumeral(t *testing.T) {
	for _, c := range []struct {
		text             string
		point, thousands rune
		cents            int64
		fault            Fault
	}{
		{text: "-12.5", cents: -1250},
		{text: "12.50-", cents: -1250},
		{text: "(12.50)", cents: -1250},
		{text: "-$12.50", cents: -1250},
		{text: "1.5000", cents: 150},
		{text: "1.500", fault: TooManyDecimals},
		{text: "1.500", point: '.', cents: 150},
		{text: "1.500", thousands: '.', cents: 150000},
		{text: "1.005", point: '.', fault: TooManyDecimals},
		{text: "1,234", fault: UnknownMark},
		{text: "12,34,567", thousands: ',', cents: 123456700},
		{text: "1.234,50 €", point: ',', thousands: '.', cents: 123450},
		{text: "1\u202F234", thousands: ' ', cents: 123400},
		{text: "1,23", thousands: ',', fault: BadGrouping},
		{text: "0,123", thousands: ',', fault: BadGrouping},
		{text: "1.23E+11", fault: HasExponent},
		{text: "1.2E+03", fault: HasExponent},
		{text: "1.2005E+03", fault: HasExponent},
		{text: "1.20050E+03", cents: 120050},
		{text: "-1,25e+00", point: ',', cents: -125},
		{text: "5e-02", cents: 5},
		{text: "0E+00"},
		{text: "5e-03", fault: TooManyDecimals},
		{text: "5e-300", fault: HasExponent},
		{text: "1.234E-02", point: ',', thousands: '.', fault: HasExponent},
		{text: "1.25E0", fault: HasExponent},
		{text: "-(1)", fault: BadSign},
		{text: ".", fault: BadDigit},
	} {
		f := Format{Usage: Numeral, Decimals: 2, Signed: true, Point: c.point, Thousands: c.thousands}
		if got, fault := f.ReadNumeral([]byte(c.text)); got != Int(c.cents) || fault != c.fault {
			t.Errorf("%+v: got %s with fault %d", c, AppendDecimal(nil, got, 2), fault)
		}
	}
}
