package decode

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// spansOf lays values out with other bytes between them, as records do.
func spansOf(values [][]byte, gap int) *vector.Vector {
	src := vector.New(vector.Column{Type: value.Type{Kind: value.KindBytes}})
	src.Fixed = len(values[0])
	for row, stored := range values {
		src.SetBytes(row, stored)
		at := src.Reserve(gap)
		copy(src.Data[at:at+gap], strings.Repeat("-7\xF1", gap))
		if len(stored) != src.Fixed {
			src.Fixed = 0
		}
	}
	return src
}

func newResult(f value.Format) *vector.Vector { return vector.New(vector.Column{Type: f.Type()}) }

func show(t value.Type, v *vector.Vector, row int) string {
	switch {
	case v.Empty.Has(row):
		return "empty"
	case t.Spanned():
		return string(t.Charset.AppendUTF8(nil, v.Bytes(row)))
	case t.Kind == value.KindDate:
		return string(value.AppendDate(nil, v.Low[row], t.Grain))
	}
	return string(value.AppendDecimal(nil, v.Int(row), t.Scale))
}

func unhex(digits string) string {
	stored, err := hex.DecodeString(digits)
	if err != nil {
		panic(err)
	}
	return string(stored)
}

func TestExamples(t *testing.T) {
	type f = value.Format
	const host = value.CP037
	amount := f{Usage: value.Numeral, Decimals: 2, Signed: true}
	english, german, french := amount, amount, amount
	english.Thousands = ','
	german.Point, german.Thousands = ',', '.'
	french.Point, french.Thousands = ',', ' '
	edited := func(picture string, decimals int) f {
		return f{Usage: value.Edited, Length: len(picture), Picture: picture, Decimals: decimals, Signed: true}
	}
	day := f{Usage: value.Calendar}
	// A result that starts with ! is part of the explanation.
	for _, c := range []struct {
		format       f
		stored, want string
	}{
		{f{Usage: value.Zoned, Length: 3, Signed: true, Charset: host}, unhex("F4F7D2"), "-472"},
		{f{Usage: value.Zoned, Length: 3, Charset: host}, unhex("F4F7C2"), "!unsigned"},
		{f{Usage: value.Zoned, Length: 3, Charset: host}, unhex("40F7F2"), "!type: edited"},
		{f{Usage: value.Zoned, Length: 3, Charset: host}, unhex("404040"), "!empty: ['SPACES']"},
		{f{Usage: value.Zoned, Length: 3, Charset: host}, "472", "!are ASCII"},
		{f{Usage: value.Zoned, Length: 3}, unhex("F4F7F2"), "!are EBCDIC"},
		{f{Usage: value.Zoned, Length: 3}, "47", "!2 of the field's 3 bytes"},
		{f{Usage: value.Zoned, Length: 4, Signed: true}, "003}", "-30"},
		{f{Usage: value.Zoned, Length: 3, Signed: true, Sign: value.Leading}, "M72", "-472"},
		{f{Usage: value.Zoned, Length: 4, Signed: true, Sign: value.TrailingSeparate}, "472-", "-472"},
		{f{Usage: value.Zoned, Length: 2, Decimals: -3}, "47", "47000"},
		{f{Usage: value.Zoned, Length: 2, Decimals: 5}, "47", "0.00047"},
		{f{Usage: value.Packed, Length: 2, Signed: true, Decimals: 2}, unhex("472D"), "-4.72"},
		{f{Usage: value.Packed, Length: 2, Digits: 2}, unhex("472F"), "!2 digits"},
		{f{Usage: value.Packed, Length: 2}, unhex("472D"), "!unsigned"},
		{f{Usage: value.Packed, Length: 2, Signed: true}, unhex("2E25"), "!packed"},
		{f{Usage: value.Packed, Length: 2, Signed: true}, unhex("E58C"), "!converted as text"},
		{f{Usage: value.SortablePacked, Length: 2}, unhex("0B8D"), "-472"},
		{f{Usage: value.SortableBinary, Length: 2}, unhex("7E28"), "-472"},
		{f{Usage: value.BCD, Length: 2}, unhex("0472"), "472"},
		{f{Usage: value.Binary, Length: 8}, unhex("FFFFFFFFFFFFFFFF"), "18446744073709551615"},
		{f{Usage: value.Binary, Length: 2, Digits: 4}, unhex("2710"), "!truncate: binary"},
		{f{Usage: value.HexFloat, Length: 4}, unhex("C276A000"), "-118.625"},
		{f{Usage: value.HexFloat, Length: 4}, unhex("4019999A"), "0.1"},
		{f{Usage: value.HexFloat, Length: 8}, unhex("401999999999999A"), "0.1"},
		{f{Usage: value.HexFloat, Length: 4}, unhex("483B9ACA"), "1000000000"},
		{f{Usage: value.IEEEFloat, Length: 4}, unhex("3DCCCCCD"), "0.1"},
		{f{Usage: value.IEEEFloat, Length: 4}, unhex("80000000"), "0"},
		{f{Usage: value.IEEEFloat, Length: 4}, unhex("7F800000"), "!infinity"},
		{f{Usage: value.National, Length: 6}, unhex("00E9D83DDE00"), "é😀"},
		{f{Usage: value.National, Length: 2}, unhex("D83D"), "!UTF-16"},
		{f{Length: 3, Charset: "cp1140"}, unhex("C19F40"), "A€ "},
		{f{Length: 3}, unhex("C1C2C3"), "!cp037"},
		{f{}, "caf\xE9 noir", "!windows-1252"},
		{edited("$$,$$9.99CR", 2), "$1,234.50CR", "-1234.50"},
		{edited("**,**9.99DB", 2), "*****7.50  ", "7.50"},
		{edited("ZZZVZZ-", 2), " 1234-", "-12.34"},
		{edited("ZZZ.ZZ", 2), "      ", "0.00"},
		{edited("99/99B99", 0), "12/34 56", "123456"},
		{edited("990990", 0), "120340", "1234"},
		{amount, "-1234.5", "-1234.50"},
		{amount, " +12 ", "12.00"},
		{amount, ".5", "0.50"},
		{amount, "1.5000", "1.50"},
		{amount, "(12.50)", "-12.50"},
		{amount, "12.50-", "-12.50"},
		{amount, "−$12.50", "-12.50"},
		{amount, "123456789012345678901234.56", "123456789012345678901234.56"},
		{amount, " ", "empty"},
		{amount, "-", "!not a number"},
		{amount, "--1", "!not a number"},
		{amount, "12 CR", "!`negative: CR`"},
		{amount, "1.005", "!never rounded"},
		{amount, "1,234", "!if it means 1234.00"},
		{amount, "1.23E+11", "!scientific"},
		{english, "-1,234,567.8", "-1234567.80"},
		{english, "12,34,567", "1234567.00"},
		{english, "1,23", "!correct it"},
		{english, "0,123", "!correct it"},
		{german, "1.234,5 €", "1234.50"},
		{german, "12.5", "!correct it"},
		{french, "1\u202F234,50", "1234.50"},
		{day, "2024-02-29", "2024-02-29"},
		{day, "2026-02-29", "!no day 29"},
		{day, "", "empty"},
		{day, "31-Jan-26", "2026-01-31"},
		{day, "03/04/2026", "!`date`"},
		{day, "46053", "!spreadsheet"},
		{f{Usage: value.Calendar, Date: "DD/MM/CCYY"}, "3.4.2026", "2026-04-03"},
		{f{Usage: value.Calendar, Date: "DD/MM/CCYY"}, "2026-04-03", "2026-04-03"},
		{f{Usage: value.Calendar, Date: "DD/MM/CCYY"}, "01/31/2026", "!no month 31"},
		{f{Usage: value.Zoned, Length: 8, Date: "CCYYMMDD"}, "00000000", "!empty: ['00000000']"},
		{f{Usage: value.Packed, Length: 4, Date: "CCYYDDD"}, unhex("2024060F"), "2024-02-29"},
		{f{Usage: value.Packed, Length: 4, Date: "YYMMDD"}, unhex("0010203F"), "2001-02-03"},
		{f{Length: 21, Date: "CCYY-MM-DD HH:NN:SS"}, "2026-01-31 23:59:58  ", "2026-01-31T23:59:58"},
	} {
		if err := c.format.Validate(); err != nil {
			t.Fatal(err)
		}
		d, dst := New(c.format), newResult(c.format)
		bad := d.Decode(dst, spansOf([][]byte{[]byte(c.stored)}, 3), vector.FirstRows(1))
		got := show(d.typ, dst, 0)
		if bad.Any() {
			got = "!" + d.Explain([]byte(c.stored))
		}
		if reason, wantBad := strings.CutPrefix(c.want, "!"); got != c.want && (!wantBad || !bad.Any() || !strings.Contains(got, reason)) {
			t.Errorf("%s %q: got %s, want %s", c.format.Usage, c.stored, got, c.want)
		}
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomFormat(r *rand.Rand) value.Format {
	for {
		f := value.Format{
			Usage: pick(r, value.Zoned, value.Zoned, value.Packed, value.Packed, value.SortablePacked, value.Binary,
				value.SortableBinary, value.BCD, value.Edited, value.Numeral, value.Calendar, value.Text),
			Length: 1 + r.IntN(pick(r, 8, 39)), Signed: r.IntN(3) > 0, Charset: pick(r, value.UTF8, value.CP037),
			Decimals: pick(r, 0, 0, 2, 9, -2), Digits: pick(r, 0, 0, r.IntN(30)), Thousands: pick(r, 0, ',', '.'),
		}
		if f.Usage == value.Zoned {
			f.Sign = pick(r, value.Trailing, value.SignPlace(r.IntN(4)))
		}
		if f.Usage == value.Text || r.IntN(4) == 0 {
			f.Date = pick[value.DateLayout](r, "CCYYMMDD", "CCYYMMDD", "MMDDCCYY", "YYDDD", "DD/MM/CCYY", "CCYYMMDDHHNNSS", "CCYY-MM-DD HH:NN")
			f.Length = pick(r, f.Length, len(f.Date))
		}
		if f.Validate() == nil {
			return f
		}
	}
}

// randomStored returns a valid value, if one fits, with now and then a byte changed or cut off.
func randomStored(r *rand.Rand, f value.Format, damage float64) []byte {
	stored := make([]byte, f.Length)
	for range 20 {
		var n value.Int128
		for range r.IntN(f.MostDigits() + 1) {
			n = n.MulAdd(10, r.Uint64N(10))
		}
		err := f.PutNumber(stored, n.NegIf(r.IntN(3) == 0), f.Decimals)
		if f.Type().Kind == value.KindDate {
			day := int64((2020+r.IntN(5))*1e4 + (1+r.IntN(12))*100 + 1 + r.IntN(28+int(damage*30)))
			err = f.PutDate(stored, day*1e8+int64(r.IntN(24)*1e6+r.IntN(60)*1e4), value.Moment)
			if f.Date == "" {
				err = f.PutDate(stored, day, value.Day)
			}
		}
		if err == nil {
			break
		}
	}
	if f.Usage == value.Numeral || f.Usage == value.Calendar {
		stored = []byte(strings.Trim(string(stored), string(f.Charset.Blank())))
	}
	if len(stored) > 0 && r.Float64() < damage {
		mark := []byte{pick[byte](r, '.', ',', '-', ' ', '9', '6', '0', ':')}
		f.Charset.EncodeASCII(mark)
		stored[r.IntN(len(stored))] = pick(r, mark[0], byte(r.Uint32()))
		stored = stored[:pick(r, len(stored), len(stored), r.IntN(len(stored)))]
	}
	return stored
}

// The quick stages, assembly included, must agree with reading one row at a time.
func TestStagesAgreeWithPackageValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 6000 {
		f := randomFormat(r)
		values, damage := make([][]byte, pick(r, 4, 8, 1+r.IntN(90))), pick(r, 0, 0.1, 0.5)
		for row := range values {
			values[row] = randomStored(r, f, damage)
		}
		d, src, got, want := New(f), spansOf(values, r.IntN(3)), newResult(f), newResult(f)
		all := vector.FirstRows(len(values))
		wantBad := d.eachRow(want, src, all)
		if twins := len(d.stages) > 2; twins && r.IntN(2) == 0 {
			d.stages = d.stages[1:]
		}

		first, second := all.Mask(), vector.Mask{}
		for range pick(r, 0, len(values)) {
			second.Set(r.IntN(len(values)))
		}
		first.Remove(&second)
		var room [vector.Size]uint16
		bad := d.Decode(got, src, first.Rows(&room))
		more := d.Decode(got, src, second.Rows(&room))
		bad.Add(&more)
		for row, stored := range values {
			if bad.Has(row) != wantBad.Has(row) || show(d.typ, got, row) != show(d.typ, want, row) {
				t.Fatalf("%+v %q: got %s (bad: %t), want %s (bad: %t)",
					f, stored, show(d.typ, got, row), bad.Has(row), show(d.typ, want, row), wantBad.Has(row))
			}
			if bad.Has(row) && d.Explain(stored) == "" {
				t.Fatalf("%+v %q: no explanation", f, stored)
			}
		}
	}
}

func TestEveryMonthAndDay(t *testing.T) {
	f := value.Format{Usage: value.Zoned, Length: 8, Date: "CCYYMMDD"}
	d, dst := New(f), newResult(f)
	for _, year := range []int{0, 1900, 2024, 9999} {
		for monthDay := range 10000 {
			stored, good := fmt.Appendf(nil, "%04d%04d", year, monthDay), []byte("20260131")
			bad := d.Decode(dst, spansOf([][]byte{good, good, stored, good}, 0), vector.FirstRows(4))
			month, day := monthDay/100, monthDay%100
			if exists := year > 0 && month >= 1 && month <= 12 && day >= 1 && day <= value.DaysInMonth(year, month); bad.Any() == exists {
				t.Fatalf("%s: bad is %t", stored, bad.Any())
			}
		}
	}
}

func TestInvalidUTF8IsFoundAnywhere(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		length, values := r.IntN(80), make([][]byte, 6)
		for row := range values {
			values[row] = []byte(strings.Repeat("a", pick(r, length, length, length, length, r.IntN(80))))
			if len(values[row]) > 0 && r.IntN(2) == 0 {
				copy(values[row][r.IntN(len(values[row])):], pick(r, "é", "\xE9"))
			}
		}
		d, dst, src := New(value.Format{}), newResult(value.Format{}), spansOf(values, r.IntN(4))
		bad, more := d.Decode(dst, src, vector.Rows{0, 2, 4}), d.Decode(dst, src, vector.Rows{1, 3, 5})
		bad.Add(&more)
		for row, text := range values {
			if bad.Has(row) == utf8.Valid(text) || !utf8.Valid(dst.Bytes(row)) || !bad.Has(row) && string(dst.Bytes(row)) != string(text) {
				t.Fatalf("%q: got %q, bad is %t", text, dst.Bytes(row), bad.Has(row))
			}
		}
	}
}

func TestAbsentRowsAreEmpty(t *testing.T) {
	f := value.Format{Usage: value.Zoned, Length: 1}
	src, dst := spansOf([][]byte{[]byte("7"), nil}, 0), newResult(f)
	src.Empty.Set(1)
	dst.Low[1] = 9
	if bad := New(f).Decode(dst, src, vector.FirstRows(2)); bad.Any() || dst.Empty != src.Empty || dst.Low[0] != 7 || dst.Low[1] != 0 {
		t.Errorf("got %v, empty %v, bad %v", dst.Low[:2], dst.Empty, bad)
	}
}

func BenchmarkDecode(b *testing.B) {
	type f = value.Format
	const host = value.CP037
	for _, c := range []struct {
		name   string
		format f
	}{
		{"zoned-8", f{Usage: value.Zoned, Length: 8, Signed: true, Charset: host}},
		{"zoned-15", f{Usage: value.Zoned, Length: 15, Signed: true, Charset: host}},
		{"zoned-25", f{Usage: value.Zoned, Length: 25, Signed: true, Charset: host}},
		{"packed-8", f{Usage: value.Packed, Length: 8, Signed: true}},
		{"packed-16", f{Usage: value.Packed, Length: 16, Signed: true}},
		{"binary-4", f{Usage: value.Binary, Length: 4, Signed: true}},
		{"zoned-date", f{Usage: value.Zoned, Length: 8, Date: "CCYYMMDD", Charset: host}},
		{"edited", f{Usage: value.Edited, Length: 12, Decimals: 2, Digits: 9, Signed: true, Charset: host}},
		{"csv-amount", f{Usage: value.Numeral, Length: 12, Decimals: 2, Digits: 9, Signed: true}},
		{"csv-whole", f{Usage: value.Numeral, Length: 12, Digits: 8}},
		{"csv-date", f{Usage: value.Calendar, Length: 10}},
		{"csv-named-date", f{Usage: value.Calendar, Length: 11, Date: "DD-MON-CCYY"}},
		{"utf-8", f{Length: 20, Digits: 9}},
	} {
		r, values := rand.New(rand.NewPCG(5, 6)), make([][]byte, vector.Size)
		for row := range values {
			values[row] = randomStored(r, c.format, 0)
		}
		d, src, dst := New(c.format), spansOf(values, 0), newResult(c.format)
		for _, rows := range []vector.Rows{vector.FirstRows(vector.Size), vector.FirstRows(vector.Size)[1:]} {
			b.Run(fmt.Sprintf("%s/dense=%t", c.name, rows.Dense()), func(b *testing.B) {
				for b.Loop() {
					dst.Reset()
					d.Decode(dst, src, rows)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(rows)), "ns/row")
			})
		}
	}
}
