package zos

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// format reads words such as "packed 4 .2 signed LY12Y".
func format(words string) (f value.Format) {
	for _, word := range strings.Fields(words) {
		layout, dated := DateCode(word)
		switch {
		case word[0] == '.':
			f.Decimals = int(word[1] - '0')
		case word[0] <= '9':
			_, _ = fmt.Sscan(word, &f.Length)
		case word == "signed":
			f.Signed = true
		case word == "right":
			f.Justify = value.Right
		case word == "centre":
			f.Justify = value.Centre
		case dated:
			f.Date = layout
		case word[0] <= 'Z':
			f.Mask = value.Mask(word)
		default:
			for f.Usage.String() != word {
				f.Usage++
			}
		}
	}
	return f
}

// stored reads x'472C', or text.
func stored(text string) []byte {
	if digits, ok := strings.CutPrefix(text, "x'"); ok {
		b, _ := hex.DecodeString(strings.TrimSuffix(digits, "'"))
		return b
	}
	return Encode(text)
}

func expect(t *testing.T, what string, got []byte, fault Fault, want string, wantFault Fault) {
	t.Helper()
	if fault != wantFault || !Stops(string(fault)) && !bytes.Equal(got, stored(want)) {
		t.Errorf("%s: got %q x'%X' (%s), want %q (%s)", what, Charset.AppendUTF8(nil, got), got, fault, want, wantFault)
	}
}

func TestAssign(t *testing.T) {
	for _, c := range []struct {
		from, item, to, want string
		fault                Fault
	}{
		{"text 4", " AB ", "text 6", " AB   ", ""},
		{"text 4", " AB ", "text 2", " A", ""},
		{"text 4", "AB  ", "text 5 right", "   AB", ""},
		{"text 4", "AB  ", "text 5 centre", " AB  ", ""},
		{"text 4", "ABCD", "text 2 right", "AB", ""},

		{"zoned 3 .2 signed", "125", "packed 2 .1 signed", "x'012C'", ""},
		{"zoned 3 .2 signed", "135", "packed 2 .1 signed", "x'014C'", ""},
		{"packed 2 signed", "x'472D'", "zoned 3", "472", SignLost},
		{"packed 2 signed", "x'472C'", "text 5", "00472", ""},
		{"packed 2 signed", "x'472C'", "zoned 2", "72", HighDigitsLost},
		{"packed 2 signed", "x'472C'", "packed 1 signed", "", DecimalOverflow},
		{"packed 2 signed", "x'472C'", "binary 1 signed", "x'D8'", Wrapped},
		{"packed 2", "x'472D'", "packed 2", "x'472D'", ""},
		{"packed 2", "x'4040'", "packed 2", "x'4040'", InvalidDigits},
		{"zoned 3 signed", "472", "packed 3 signed", "x'00472F'", ""},
		{"zoned 3", "47K", "packed 1", "x'2D'", HighDigitsLost},
		{"binary 1 signed", "x'FE'", "binary 2", "x'00FE'", SignLost},
		{"binary 8", "x'FFFFFFFFFFFFFFFE'", "zoned 2 signed", "0K", ReadAsNegative},
		{"zoned 3", "1A2", "binary 2", "x'0070'", InvalidDigits},
		{"zoned 3", "   ", "binary 2", "", DataException},

		{"zoned 3", "   ", "bcd 2", "x'0000'", InvalidDigits},
		{"packed 2", "x'4A2F'", "bcd 2", "x'04A2'", InvalidDigits},
		{"packed 2 .2", "x'479D'", "sortable_packed 2 .1", "x'0FB8'", ""},
		{"packed 2", "x'472C'", "bcd 1", "#", Filled},
		{"bcd 2", "x'0472'", "packed 2 signed", "x'472F'", ""},
		{"sortable_binary 2", "x'81D8'", "packed 2 signed", "x'472C'", ""},
		{"edited 6", " -4.79", "zoned 3 .1 signed", "04P", ""},
		{"edited 6", "1,234 ", "zoned 5", "", BadData},
		{"packed 3 .3", "x'12345D'", "edited 7 .2 signed", " -12.34", ""},
		{"packed 3 .3", "x'12345D'", "edited 7 .2 signed LY12Y", " -12.35", ""},
		{"packed 3", "x'12345D'", "masked 10 PY10N", "  (12,345)", ""},
		{"packed 3", "x'12345D'", "masked 6 UY10N", "12,345", SignLost},
		{"packed 3", "x'12345C'", "masked 6 LNNAN", "012345", ""},
		{"zoned 5 .3", "99996", "masked 5 UN12Y", " 0.00", CarryLost},
		{"zoned 3", " 12", "masked 5 LN10N", "", BadData},

		{"packed 5 CYMD", "x'020240229F'", "text 10 D/MCY", "29/02/2024", ""},
		{"text 7 CYDDD", "2024060", "zoned 8 signed CYMD", "20240229", ""},
		{"text 8 CYMD", "20241231", "binary 4 YYDDD", "x'00005F2E'", ""},
		{"text 8 CYMD", "20240503", "text 18 EUDAT", "03 MAY 2024000000 ", ""},
		{"text 8 CYMD", "20240503", "text 14 MMMMY", "MAY 202400000 ", ""},
		{"text 16 CYMDT", "2024050313040506", "text 26 CYAP", "MAY 03 2024 13:04:05.06 PM", ""},
		{"text 8 CYMD", "20241331", "text 6 DMY", "311324", InvalidDate},
		{"text 8 CYMD", "        ", "text 5 YYDDD", "", BadDate},
		{"text 8 CYMD", "20240503", "text 7 C-M-D", "2024-05", ""},
		{"zoned 8 CYMD", "20240503", "text 7 C-M-D", "#######", Filled},
		{"text 6 YMD", "510101", "text 8 CYMD", "19510101", ""},
	} {
		got, fault := Rules{}.Assign(format(c.from), format(c.to), File).Once(stored(c.item))
		expect(t, fmt.Sprintf("%s %s to %s", c.from, c.item, c.to), got, fault, c.want, c.fault)
	}
}

func TestDefects(t *testing.T) {
	for _, c := range []struct{ from, item, to, right, wrong string }{
		{"binary 2 .1", "x'0032'", "binary 2", "x'0005'", "x'0032'"},
		{"text 8 CYMD", "19000301", "text 7 CYDDD", "1900060", "1900061"},
		{"text 8 CYMD", "20240903", "text 14 MMMMY", "SEPTEMBER 2024", "SEPTEMBER 202 "},
		{"text 17 EUDAT", "03 MAY 2024000000", "text 8 CYMD", "20240503", "20990101"},
	} {
		for rules, want := range map[Rules]string{{}: c.right, {Defects: true}: c.wrong} {
			routine := rules.Assign(format(c.from), format(c.to), File)
			got, fault := routine.Once(stored(c.item))
			expect(t, c.from+" to "+c.to, got, fault, want, "")
			if routine.Defect == "" {
				t.Errorf("%s to %s: no defect is named", c.from, c.to)
			}
		}
	}
}

func TestWhenAMaskApplies(t *testing.T) {
	for to, wants := range map[string][4]string{
		"masked 6 signed LY10N": {" 1,234", "  1234", " 1,234", "001234"},
		"edited 6 signed LY10N": {"  1234", "  1234", " 1,234", "  1234"},
		"edited 6 signed RN10N": {" 1234 ", " 1234 ", " 1234 ", "  1234"},
		"zoned 6 LN50N":         {"001234", " 01234", " 01234", "001234"},
	} {
		for output, want := range wants {
			got, fault := Rules{}.Assign(format("bcd 2"), format(to), Output(output)).Once(stored("x'1234'"))
			expect(t, fmt.Sprint(to, " in output ", output), got, fault, want, "")
		}
	}
}

// run gives a routine's result and faults for a batch.
func run(routine Routine, rows int, args ...*vector.Vector) (*vector.Vector, map[int]Fault) {
	dst, faults := vector.New(vector.Column{Type: routine.Type}), map[int]Fault{}
	routine.New()(dst, args, vector.FirstRows(rows), func(row int, reason string) { faults[row] = Fault(reason) })
	return dst, faults
}

func bytesVector(values ...[]byte) *vector.Vector {
	v := vector.New(vector.Column{Type: Bytes(0)})
	for row, item := range values {
		v.SetBytes(row, item)
	}
	v.Fixed = len(values[0])
	return v
}

func numberVector(n value.Int128) *vector.Vector {
	v := vector.New(vector.Column{Type: value.Type{Kind: value.KindNumber}})
	v.SetInt(0, n)
	return v
}

func TestStore(t *testing.T) {
	for _, c := range []struct {
		result, to, want string
		fault            Fault
	}{
		{"0.666666666666", "packed 2 .2", "x'067C'", ""},
		{"0.666666666666", "zoned 2 .2", "6F", ""},
		{"0.666666666666", "masked 5 LN12Y", " 0.67", ""},
		{"-5", "edited 4 .1", "-5.0", ""},
		{"5", "packed 2 .2", "x'500C'", ""},
		{"1000", "packed 2", "", DecimalOverflow},
		{"1000", "zoned 3", "", ResultOverflow},
		{"200", "binary 1", "x'C8'", ""},
		{"-2", "binary 1", "x'FE'", SignLost},
		{"100000000000000000000007", "zoned 1", "G", HighDigitsLost},
		{"100000000000000000000000007", "zoned 1", "{", HighDigitsLost},
		{"12", "text 3", "012", ""},
	} {
		n, decimals, _ := value.ParseDecimal(c.result)
		routine, scale := Rules{}.Store(decimals, format(c.to), File)
		n, _ = value.Rescale(n, decimals, scale, value.HalfEven)
		got, faults := run(routine, 1, numberVector(n))
		expect(t, c.result+" in "+c.to, got.Bytes(0), faults[0], c.want, c.fault)
	}
}

func TestConstants(t *testing.T) {
	for _, c := range []struct {
		constant, to, want string
		fault              Fault
	}{
		{"-1.29", "packed 2 .1 signed", "x'012D'", ""},
		{"1.29", "masked 4 LN11Y", " 1.3", ""},
		{"-7", "zoned 2", "07", SignLost},
		{"123", "zoned 2", "23", HighDigitsLost},
		{"-1.50", "text 6 right", "-1.50 ", ""},
		{"20240229", "text 8 D/M/Y", "29/02/24", ""},
	} {
		n, scale, _ := value.ParseDecimal(c.constant)
		got, fault := Rules{}.NumberConstant(n, scale, format(c.to), File)
		expect(t, c.constant+" in "+c.to, got, fault, c.want, c.fault)
	}
	if n, scale, err := ParseEdited(stored(" -12")); n != value.Int(-12) || scale != 0 || err != nil {
		t.Errorf("an edited -12 was read as %v at scale %d: %v", n, scale, err)
	}
	if _, _, err := ParseEdited(stored("A")); err == nil {
		t.Error("a letter was read as a number")
	}
}

func TestReading(t *testing.T) {
	var r Rules
	common, _ := r.CommonLayout("DDMMYY", "CCYYDDD")
	for _, c := range []struct {
		routine    Routine
		item, want string
		fault      Fault
	}{
		{r.Number(format("zoned 3 .1")), "47K", "-47.2", ""},
		{r.Number(format("text 4")), "  12", "12", InvalidDigits},
		{r.Number(format("packed 2")), "x'4720'", "472", DataException},
		{r.Number(format("edited 5 .2")), "-1.25", "-1.2500", ""},
		{r.Calculated(format("packed 6 .9")), "x'00000000125D'", "-0.00000013", ""},
		{r.Calculated(format("zoned 16")), "1000000000000007", "7", DecimalOverflow},
		{Rules{SurviveOverflow: true}.Calculated(format("zoned 16")), "1000000000000007", "7", HighDigitsLost},
		{r.Date(format("packed 5 CYMD"), "CCYYMMDD"), "x'020240229C'", "20240229", ""},
		{r.Date(format("zoned 8 CYMD"), "CCYYMMDD"), "20230229", "20230229", InvalidDate},
		{r.Date(format("text 7 CYDDD"), common), "2024060", "240229", ""},
		{r.Date(format("text 5 DD/MM"), OrderLayout("DD/MM")), "29/02", "229", ""},
		{r.IsNumeric(format("packed 2")), "x'472C'", "0", ""},
		{r.IsNumeric(format("zoned 2 signed")), "4K", "1", ""},
		{r.IsNumeric(format("bcd 1")), "x'47'", "1", ""},
		{Rules{Defects: true}.IsNumeric(format("bcd 1")), "x'47'", "0", ""},
	} {
		v, faults := run(c.routine, 1, bytesVector(stored(c.item)))
		if got := value.AppendDecimal(nil, v.Int(0), c.routine.Type.Scale); string(got) != c.want || faults[0] != c.fault {
			t.Errorf("%s of %s: got %s (%s), want %s (%s)", c.routine.Label, c.item, got, faults[0], c.want, c.fault)
		}
	}
}

func TestSpans(t *testing.T) {
	for _, c := range []struct {
		unit               value.Grain
		a, b, right, wrong int64
	}{
		{value.Day, 20240228, 20240301, 2, 2},
		{value.Day, 21000228, 21000301, 1, 2},
		{value.Month, 20200320, 20210310, 12, 0},
		{value.Month, 20210210, 20200320, -11, -11},
		{value.Year, 20201231, 20210101, 1, 1},
	} {
		for rules, want := range map[Rules]int64{{}: c.right, {Defects: true}: c.wrong} {
			if got, _ := run(rules.Span(c.unit), 1, numberVector(value.Int(c.a)), numberVector(value.Int(c.b))); got.Low[0] != want {
				t.Errorf("%d to %d: got %d, want %d", c.a, c.b, got.Low[0], want)
			}
		}
	}
}

func randomItems(r *rand.Rand, f value.Format, count int, someInvalid bool) *vector.Vector {
	items, writer := make([][]byte, count), asNumber(f)
	writer.Date = f.Date
	for row := range items {
		var n value.Int128
		for range r.IntN(min(writer.Capacity(), 30) + 1) {
			n = n.MulAdd(10, r.Uint64N(10))
		}
		items[row] = make([]byte, f.Length)
		NewGeneral(f).Put(items[row], n.NegIf(r.IntN(3) == 0), f.Decimals)
		if f.Date != "" {
			_ = writer.PutDate(items[row], int64(20240001+100*(1+r.IntN(12))+r.IntN(28)), value.Day)
		}
		if someInvalid && r.IntN(6) == 0 {
			items[row][r.IntN(f.Length)] = byte(r.Uint32())
		}
	}
	return bytesVector(items...)
}

func randomFormat(r *rand.Rand) value.Format {
	f := value.Format{Usage: value.Usage(r.IntN(int(value.Masked) + 1)), Length: 1 + r.IntN(3+r.IntN(40)), Signed: r.IntN(2) == 0}
	f.Decimals = []int{0, 0, 2, r.IntN(20)}[r.IntN(4)]
	f.Mask = []value.Mask{"", "LY12Y", "UN10N", "PYN2Y", "RN80N"}[r.IntN(5)]
	if isBinary(&f) {
		f.Length = 1 << r.IntN(4)
	}
	return f
}

// Whatever the formats and the bytes, the quick writers must give what the rules give.
func TestQuickMovesAgreeWithTheRules(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 8000 {
		from, to := asNumber(randomFormat(r)), File.target(randomFormat(r))
		m := generalMove(from, NewGeneral(to))
		if isDirectMove(from, to) {
			m, _ = Rules{}.directMove(from, asNumber(to))
		}
		items := randomItems(r, from, 20, true)
		got, faults := run(Routine{Type: Bytes(to.Length), New: m.routine}, 20, items)
		for row := range 20 {
			want := make([]byte, to.Length)
			if fault := m.convert(want, items.Bytes(row)); fault != faults[row] || !bytes.Equal(got.Bytes(row), want) {
				t.Fatalf("%+v x'%X' to %+v: got %X (%s), want %X (%s)", from, items.Bytes(row), to, got.Bytes(row), faults[row], want, fault)
			}
		}
	}
}

func TestEveryPairOfDateCodesTakesAnyBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, a := range dateCodes {
		for _, b := range dateCodes {
			from, to := randomFormat(r), randomFormat(r)
			from.Date, to.Date = a.layout, b.layout
			got, _ := run(Rules{Defects: r.IntN(2) == 0}.Assign(from, to, File), 8, randomItems(r, from, 8, true))
			if len(got.Bytes(7)) != to.Length {
				t.Fatalf("%+v to %+v: %d bytes", from, to, len(got.Bytes(7)))
			}
		}
	}
}

func BenchmarkAssign(b *testing.B) {
	for _, c := range [][2]string{
		{"text 20", "text 20"}, {"text 12", "text 30"}, {"packed 8 .2 signed", "packed 8 .2 signed"},
		{"packed 6 .2 signed", "zoned 11 .2 signed"}, {"zoned 8", "packed 5"}, {"binary 4 signed", "packed 8 .2 signed"},
		{"packed 5 .2 signed", "sortable_packed 6 .2"}, {"packed 5 .2 signed", "masked 16 LY12Y"}, {"packed 5 CYMD", "text 10 C-M-D"},
	} {
		from := format(c[0])
		routine := Rules{}.Assign(from, format(c[1]), File)
		args := []*vector.Vector{randomItems(rand.New(rand.NewPCG(3, 3)), from, vector.Size, false)}
		b.Run(routine.Label, func(b *testing.B) {
			assign, dst := routine.New(), vector.New(vector.Column{Type: routine.Type})
			for b.Loop() {
				dst.Reset()
				assign(dst, args, vector.FirstRows(vector.Size), func(_ int, reason string) { b.Fatal(reason) })
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*vector.Size), "ns/row")
		})
	}
}
