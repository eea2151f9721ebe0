package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/internal/tests/golden"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func TestCells(t *testing.T) {
	number := func(u value.Usage, length, decimals int, signed bool) value.Format {
		return value.Format{Usage: u, Length: length, Decimals: decimals, Signed: signed, Mask: "LY12Y"}
	}
	for _, c := range []struct {
		format      value.Format
		value, want string
		faulty      bool
	}{
		{masked(12, "LY12Y"), "0.125", "        0.12", false},
		{masked(12, "RN12Y"), "0.125", "       0.13 ", false},
		{masked(6, "RN11Y"), "0.25", "  0.2 ", false}, // the tail of RY11Y
		{masked(24, "LY12Y"), "0.125", strings.Repeat(" ", 20) + "0.13", false},
		{masked(6, "LN12Y"), "999.99", "999.99", false},
		{masked(6, "LN12Y"), "-999.99", "######", true},
		{masked(6, "LN12Y"), "-0.004", "  0.00", false},
		{masked(9, "LN14Y"), "1000", "#########", true},
		{masked(11, "PY12Y"), "-1234.5", " (1,234.50)", false},
		{masked(5, "UN12Y"), "-1", " 1.00", true},
		{masked(6, "UN13Y"), "-1", "-1.000", false},
		{masked(6, "UN14Y"), "9.99996", "0.0000", true},
		{number(value.Edited, 9, 1, false), "-1234.56", "  -1234.6", false},
		{value.Format{Usage: value.Edited, Length: 6, Decimals: 1}, "1.29", "   1.2", false},
		{number(value.Packed, 3, 2, true), "-1.005", "X'00100D'", false},
		{number(value.Packed, 3, 2, false), "-1", "X'00100F'", true},
		{number(value.Packed, 2, 0, true), "1000", "X'7B7B'", true},
		{number(value.Zoned, 2, 0, true), "2.5", "X'F0C2'", false},
		{number(value.Binary, 1, 0, true), "300", "X'2C'", true},
		{number(value.Binary, 1, 0, true), "-1300", "X'EC'", true},
		{number(value.Binary, 2, 0, true), "70000", "X'7B7B'", true},
		{number(value.Binary, 2, 0, false), "1.9", "X'0001'", false},
		{number(value.BCD, 2, 0, false), "472", "X'0472'", false},
	} {
		b := newView(views.Detail, views.HostFile)
		b.Outputs[0].Framing, b.Outputs[0].Charset = records.Fixed, value.CP1047
		b.number("", c.format, views.HostNone).Spaces = 0
		result := formattest.Feeds[0].Run(t, b.input(true, c.value))
		got := string(value.CP1047.AppendUTF8(nil, result.Files["OUT"]))
		if strings.HasPrefix(c.want, "X'") {
			got = fmt.Sprintf("X'%X'", result.Files["OUT"])
		}
		strict := formattest.Feeds[0].Run(t, b.input(false, c.value)).Err
		if got != c.want || c.faulty != (result.Counts[0].Events != nil) || c.faulty != (strict != nil) {
			t.Errorf("%s as %+v: got %q, %+v and under strict rules %v", c.value, c.format, got, result.Counts[0].Events, strict)
		}
	}
}

func prices() builder {
	b := newView(views.Summary, views.HostFile)
	b.key("", text(3), views.HostKey{})
	b.data("", text(5))
	b.number("", masked(8, "LN12Y"), views.HostSum)
	b.number("", masked(4, "LN10N"), views.HostSum)
	b.number("", masked(8, "LN12Y"), views.HostBreakCalc).Calculate = apply(col(3), views.OpDivide, col(4))
	return b
}

func TestDivisionByZero(t *testing.T) {
	golden.Check(t, "division.txt", prices().both(t, "A|first|10|0|0", "A|last|10|3|0", "B|none|5|0|0"))
}

func TestOverflow(t *testing.T) {
	golden.Check(t, "overflow.txt", prices().both(t, "A|x|1|9999|0", "A|x|1|1|0", "B|y|1|1|0"))
}

func TestNothingIsRoundedUntilItIsWritten(t *testing.T) {
	b := newView(views.Summary, views.HostFile)
	b.number("", masked(4, "LN10N"), views.HostSum)
	b.number("", masked(12, "LN18Y"), views.HostDetailCalc).Calculate = apply(col(1), views.OpDivide, views.Integer(3))
	if got := string(b.both(t, "1|0", "1|0", "1|0")); got != "    3   1.00000000\n" {
		t.Errorf("got %q", got)
	}
}

func TestPartialTotalsGiveTheSameRows(t *testing.T) {
	b := prices()
	var rows []string
	for i := range 2000 {
		rows = append(rows, fmt.Sprintf("%03d|%d|%d.25|1|0", i*i/5000, i, i%7))
	}
	rows = append(rows, "999|big|0.001|9999|0", "999|big|0.001|1|0")
	want := b.both(t, rows...)
	b.Summarise = true
	for i, how := range []views.Aggregate{views.NoAggregate, views.Last, views.Sum, views.Sum, views.Sum} {
		b.Columns[i].Aggregate = how
	}
	if got := b.both(t, rows...); string(got) != string(want) || strings.Count(string(got), "\n") < 700 {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestCalculationThatReadsItsOwnColumn(t *testing.T) {
	b := newView(views.Summary, views.HostFile)
	b.key("", text(1), views.HostKey{})
	b.number("", masked(4, "LN10N"), views.HostBreakCalc).Calculate = apply(col(2), views.OpMultiply, views.Integer(2))
	if got := string(b.both(t, "A|1")); got != "== strict\n A    4\n== mainframe\n A   16\n" {
		t.Errorf("got %q", got)
	}
}

func TestBlankCellsInherit(t *testing.T) {
	b := newView(views.Summary, views.HostFile)
	b.key("", text(1), views.HostKey{})
	b.data("", text(3))
	b.Host.InheritBlanks = true
	if got := string(b.both(t, "A|one", "A|", "B|")); got != "== strict\n A one\n B    \n== mainframe\n A one\n B one\n" {
		t.Errorf("got %q", got)
	}
}

func TestLaterKeysOnlyBreakTies(t *testing.T) {
	b := prices()
	b.Keys = append(b.Keys, views.SortKey{Column: 1})
	if got := string(b.both(t, "A|a|1|1|0", "A|b|1|1|0", "A|c|1|1|0", "A|d|1|1|0")); got != " A   d         4.00    4     1.00\n" {
		t.Errorf("got %q", got)
	}
}

func TestKeysAreConverted(t *testing.T) {
	b := newView(views.Detail, views.HostFile)
	edited := value.Format{Usage: value.Edited, Length: 6, Signed: true, Mask: "LY12Y"}
	b.key("", edited, views.HostKey{Format: value.Format{Usage: value.SortablePacked, Length: 2}})
	b.key("", value.Format{Length: 10, Date: "DD/MM/CCYY"}, views.HostKey{Format: value.Format{Length: 8, Date: "CCYYMMDD"}})
	b.key("", edited, views.HostKey{Format: value.Format{Usage: value.Zoned, Length: 3, Signed: true}})
	if got := string(b.both(t, "X'0B8D'|20260131|X'F0F1D2'")); got != "== strict\n   -472 31/01/2026    -12\n== mainframe\n   -472 31/01/2026    01K\n" {
		t.Errorf("got %q", got)
	}
}

func TestDelimited(t *testing.T) {
	b := newView(views.Detail, views.HostDelimited)
	b.Host.Delimiter, b.Host.Quote, b.Host.HeaderRow = ';', '"', true
	b.key("Code", text(3), views.HostKey{})
	b.data("Item", text(8)).Headings[2] = "name  "
	b.number("Cost", value.Format{Usage: value.Packed, Length: 8, Decimals: 2, Mask: "LY12Y"}, views.HostNone)
	b.data("Hidden", text(1))
	b.Columns[3].Hidden = true
	golden.Check(t, "delimited.txt", b.both(t, "A|  nut|7.5|x", `B|5" nail|-300|x`, "C||0|x", "D|X'0000000000000000'|1.05|x"))
	if got := b.both(t); len(got) != 0 {
		t.Errorf("a file with no rows holds %q", got)
	}
}

func TestCopiedNumbersKeepTheirZerosInADelimitedFile(t *testing.T) {
	b := newView(views.Detail, views.HostDelimited)
	b.Host.Delimiter, b.Host.Quote = ';', '"'
	b.data("", value.Format{Usage: value.Zoned, Length: 5, Decimals: 2, Mask: "LY12Y"})
	b.data("", value.Format{Usage: value.Edited, Length: 5, Decimals: 2, Mask: "LY12Y"})
	b.data("", value.Format{Usage: value.Edited, Length: 5, Decimals: 2, Mask: "LN10N"})
	if got := string(b.both(t, "00150| 1.50|  100")); got != "== strict\n\"00150\";1.5;100\n== mainframe\n\"00150\";1.5;1\n" {
		t.Errorf("got %q", got)
	}
}

func TestOverflowIsNotQuoted(t *testing.T) {
	b := newView(views.Detail, views.HostDelimited)
	b.Host.Quote = '"'
	b.number("", value.Format{Usage: value.Zoned, Length: 2}, views.HostNone)
	if got := outcome(t, b.input(true, "12", "123")); !strings.HasPrefix(got, "\"12\"\n##\n") {
		t.Errorf("got %q", got)
	}
}

func TestViewsShareAFileUntilALimit(t *testing.T) {
	var text string
	for _, mainframe := range []bool{false, true} {
		var inputs []formattest.Input
		for i, limit := range []int64{0, 2, 0} {
			b := newView(views.Detail, views.HostFile)
			b.data("", value.Format{Length: 2})
			b.ID, b.Host.Limit = views.ViewID(i+1), limit
			inputs = append(inputs, b.input(mainframe, fmt.Sprint(b.ID, "a"), fmt.Sprint(b.ID, "b"), fmt.Sprint(b.ID, "c"), fmt.Sprint(b.ID, "d")))
		}
		text += fmt.Sprintln("== mainframe", mainframe) + outcome(t, inputs...)
	}
	golden.Check(t, "shared.txt", []byte(text))
}

func TestFraming(t *testing.T) {
	for want, o := range map[string]views.Output{
		"40C1C2":         {Framing: records.Fixed},
		"40C1C20000":     {Framing: records.Fixed, RecordLength: 5},
		"0007000040C1C2": {Framing: records.Variable, RecordLength: 100},
	} {
		b := newView(views.Detail, views.HostFile)
		b.data("", text(2))
		o.Format, o.Name, o.Charset = views.Records, "OUT", value.CP1047
		b.Outputs[0] = o
		if got := fmt.Sprintf("%X", b.both(t, "AB")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
