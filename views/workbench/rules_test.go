package workbench_test

import (
	"testing"

	"github.com/onepass/onepass/views/workbench/compose"
)

// summed sums the first column over all the records. They share one hidden sort key.
func summed(j job) job {
	return j.with(func(_ *job, v *compose.View) {
		v.Type, v.Columns[0].Subtotal = "SUMRY", "SUM"
		v.Columns = append(v.Columns, compose.Column{Format: "ALNUM 1", Logic: `"k"`, Sort: "ASCND", Cells: cells{"VISIBLE": 0}})
	})
}

// Where z/OS goes on with a wrong value, strict rules stop and mainframe rules count it.
func TestWrongValues(t *testing.T) {
	for says, c := range map[string]struct {
		job
		mainframe string
	}{
		"loses its high digits":      {simple("N NUMER 3", "123", "NUMER 2: {N}"), "23"},
		"loses its sign":             {simple("N NUMER 2 signed", "1<D2>", "NUMER 3: {N}"), "012"},
		"unsigned column":            {simple("N NUMER 1", "1", "NUMER 3: -5"), "005"},
		"the carry is lost":          {simple("N NUMER 5.3", "99996", "MSKNM 5 UN12Y: {N}"), " 0.00"},
		"filled with #":              {simple("N NUMER 3", "123", "EDNUM 2: {N}"), "##"},
		"wraps around":               {simple("N NUMER 3", "300", "BINRY 1: {N}"), "<2C>"},
		"not a valid number":         {simple("N NUMER 3", "1A2", "PACKD 2.0 signed: {N} + 0"), "<112C>"},
		"not a valid date":           {simple("D ALNUM 8 CYMD", "20241301", "ALNUM 8 DMCY: {D}"), "01132024"},
		"the record has only 1":      {simple("T ALNUM 3", "a", "ALNUM 3: {T}"), "a  "},
		"division by zero":           {simple("N NUMER 1", "0", "PACKD 1 signed: 1 / {N}"), "<0C>"},
		"the whole column zero":      {priced("PACKD 2 signed: {L.N} + 1"), "<013C>|<000C>"},
		"zero into a total":          {summed(priced("EDNUM 3: {L.N}")), " 12"},
		"does not fit in 15 digits,": {summed(simple("N NUMER 16", "1000000000000001", "EDNUM 3: {N} * 1")), "  1"},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			c.expect(t, false, outcome{exit: 12, says: says})
			c.expect(t, false, outcome{exit: 12, says: "--rules mainframe"})
			c.expect(t, true, outcome{exit: 4, first: c.mainframe})
		})
	}
}

func TestAbendsStopUnderBothRules(t *testing.T) {
	simple("N NUMER 2", "  ", "PACKD 2: {N} + 1").both(t, outcome{exit: 12, says: "(on z/OS, abend 0C7) ["})
	overflow := simple("N NUMER 3 signed", "123", "PACKD 1: {N}")
	overflow.both(t, outcome{exit: 12, says: "(on z/OS, abend 0CA) ["})
	overflow.parms = words{"ABEND_ON_CALCULATION_OVERFLOW=N"}
	overflow.expect(t, true, outcome{exit: 4, first: "<3F>"})
}

func TestLikeFormatsAreMovedUnread(t *testing.T) {
	j := simple("N PACKD 2 signed", "<012F>|<4040>", "PACKD 2 signed: {N}")
	j.gives(t, "<012F>|<4040>")
	j.inputs["IN"], j.parms = "<012F>", words{"OPTIMIZE_PACKED_OUTPUT=N"}
	j.gives(t, "<012C>")
}

// sorted makes the first column a sort key.
func sorted(j job) job {
	return j.with(func(_ *job, v *compose.View) { v.Type, v.Columns[0].Sort = "DETL", "ASCND" })
}

// Where z/OS has a defect that it repeats, strict rules warn and give the right result.
func TestRepeatableDefects(t *testing.T) {
	for says, c := range map[string]struct {
		job
		strict, mainframe string
	}{
		"cuts the constant 2.9 to 2": {simple("N NUMER 1", "2", test("{N} = 2.9")), "N", "Y"},
		"to 0.00000000":              {simple("N NUMER 1", "2", test("{N} * 0.000000001 > 0")), "Y", "N"},
		"cuts the string":            {simple("T ALNUM 2", "ab", test(`{T} = "abc"`)), "N", "Y"},
		"the right one has 1":        {simple("A ALNUM 2, B ALNUM 1, C ALNUM 1", "a ;a;x|ax;a;x", test("{A} = {B}")), "Y|N", "N|Y"},
		"two constants as text":      {simple("T ALNUM 1", "x", test("9 < 10")), "Y", "N"},
		"12 too few":                 {simple("D NUMER 8 CYMD", "20200320", `EDNUM 3: MONTHSBETWEEN({D}, "20210310")`), " 12", "  0"},
		"leap years":                 {simple("D NUMER 8 CYMD", "21000228", `EDNUM 2: DAYSBETWEEN({D}, "21000301")`), " 1", " 2"},
		"not in date order":          {simple("A ALNUM 6 DMY, B ALNUM 6 DMY", "310124;010224", test("{A} < {B}")), "Y", "N"},
		"ignores the time of day":    {simple("A ALNUM 14 CYMDH, B NUMER 14 CYMDH", "20240101090000;20240101100000", test("{A} < {B}")), "Y", "N"},
		"unwritten":                  {simple("T ALNUM 1", "a", "ALNUM 3: {T} & {T}"), "aa ", "aa<00>"},
		"without regard to their":    {simple("N BINRY 1.1", "<14>", "BINRY 1: {N}"), "<02>", "<14>"},
		"as if they were zoned":      {simple("N BCD 1", "<12>", test("ISNUMERIC({N})")), "Y", "N"},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			c.expect(t, false, outcome{first: c.strict, says: says})
			c.expect(t, true, outcome{first: c.mainframe})
		})
	}
}

func TestASortKeyLosesItsDecimalsOnlyOnTheMainframe(t *testing.T) {
	j := sorted(simple("N NUMER 2.1", "19|11", "PSORT 2.1: {N}", "NUMER 2.1: {N}"))
	j.expect(t, false, outcome{says: "decimals of the sort key", columns: table{holds("key", "<F011>", "<F019>"), holds("N", "11", "19")}})
	j.expect(t, true, outcome{columns: table{holds("key", "<F010>", "<F010>"), holds("N", "19", "11")}})
}

func TestAnotherViewsLongerKeyBreaksTiesOnlyOnTheMainframe(t *testing.T) {
	j := sorted(simple("A ALNUM 1, B ALNUM 2", "k;zb|k;ya|k;za", "ALNUM 1: {A}", "ALNUM 2: {B}"))
	j.views, j.Views = words{"1"}, append(j.Views, sorted(simple("", "", "ALNUM 2: {A}")).Views...)
	key := holds("key", "k", "k", "k")
	j.expect(t, false, outcome{says: "a longer sort key", columns: table{key, holds("B, in input order", "zb", "ya", "za")}})
	j.expect(t, true, outcome{columns: table{key, holds("B, in order of its first byte", "ya", "zb", "za")}})
}

func TestTiesGoByTheWorkFileThatIsWritten(t *testing.T) {
	for write, want := range map[string]words{"WRITE(DEST=EXT=1)": {"ya", "zb"}, "WRITE(DEST=EXT=2)": {"zb", "ya"}} {
		longer := sorted(simple("", "", "ALNUM 2: {A}")).Views[0]
		longer.Sources[0].Output = write
		j := sorted(simple("A ALNUM 1, B ALNUM 2", "k;zb|k;ya", "ALNUM 1: {A}", "ALNUM 2: {B}"))
		j.views = words{"1"}
		j.Views = append(j.Views, longer)
		j.expect(t, true, outcome{columns: table{holds("key", "k", "k"), holds("B", want...)}})
	}
}

func TestMonthOffsetPastTheMonthsEnd(t *testing.T) {
	j := simple("T ALNUM 1", "x", "ALNUM 8 CYMD: RUNMONTH(1)")
	j.expect(t, false, outcome{first: "20240229", says: "keeps the day of the base date"})
	j.expect(t, true, outcome{first: "20240231", exit: 4})
}
