package workbench_test

import (
	"testing"

	"github.com/onepass/onepass/views/workbench/compose"
)

func TestPackedAndBinaryOutput(t *testing.T) {
	simple("N NUMER 4.1 signed", "123<D5>|002<C5>").givesColumns(t, // -123.5 and 2.5
		computed("packed", "PACKD 3.1 signed: {N}", "<01235D>", "<00025C>"),
		computed("with another decimal", "PACKD 3.2 signed: {N}", "<12350D>", "<00250C>"),
		computed("sortable packed", "PSORT 3.1: {N}", "<0FEDCA>", "<F00025>"),
		computed("binary", "BINRY 2.1 signed: {N}", "<FB2D>", "<0019>"),
		computed("sortable binary", "BSORT 2.1: {N}", "<7B2D>", "<8019>"),
		computed("rounded to even, -124 and 2", "BINRY 4 signed: {N}", "<FFFFFF84>", "<00000002>"),
	)
}

func TestResultsAreRoundedByTheirColumn(t *testing.T) {
	simple("N NUMER 1", "2").givesColumns(t,
		computed("packed rounds", "PACKD 2.2 signed: {N} / 3", "<067C>"),
		computed("zoned cuts", "NUMER 3.2 signed: {N} / 3", "06<C6>"),
		computed("a mask rounds", "MSKNM 5 LN12Y: -{N} / 3", "-0.67"),
		computed("a half goes to even", "PACKD 2 signed: {N} + 0.5", "<002C>"),
	)
}

func TestRunAndFiscalDates(t *testing.T) {
	j := simple("D ALNUM 10 C-M-D", "2024-01-30|2024-02-01") // The run date is 2024-01-31.
	j.parms = words{"FISCAL_DATE_DEFAULT=20231231"}
	j.givesColumns(t,
		computed("in 30 days", "ALNUM 8: RUNDAY(30)", "20240301", "20240301"),
		computed("two months ago", "ALNUM 7 CY-M: RUNMONTH(-2)", "2023-11", "2023-11"),
		computed("next year", "PACKD 3: RUNYEAR(1)", "<02025F>", "<02025F>"),
		computed("fiscal day", "ALNUM 10 D/MCY: FISCALDAY()", "31/12/2023", "31/12/2023"),
		computed("next fiscal month", "NUMER 6: FISCALMONTH(1)", "202401", "202401"),
		computed("is past", test("{D} < RUNDAY()"), "Y", "N"),
		computed("is yesterday", test("{D} = RUNDAY(-1)"), "Y", "N"),
		computed("day 60", `ALNUM 8 CYMD: DATE("2023060", CCYYDDD)`, "20230301", "20230301"),
	)

	j = simple("D ALNUM 1", "x", "ALNUM 4: FISCALYEAR()")
	j.parms = words{"FISCAL_DATE_DEFAULT=20231231", "FISCAL_DATE_OVERRIDE=1:19990630"}
	j.gives(t, "1999")
}

func TestSpans(t *testing.T) {
	simple("A NUMER 8 CYMD, B ALNUM 10 D/MCY", "20240131;01/03/2024|20240131;31/12/2022").givesColumns(t,
		computed("days", "EDNUM 5 signed: DAYSBETWEEN({A}, {B})", "   30", " -396"),
		computed("months", "EDNUM 4 signed: MONTHSBETWEEN({A}, {B})", "   2", " -13"),
		computed("years", "EDNUM 3 signed: YEARSBETWEEN({B}, RUNDAY())", "  0", "  2"),
		computed("in arithmetic", `EDNUM 3 signed: DAYSBETWEEN("20240101", {A}) * 2`, " 60", " 60"),
	)
}

func TestText(t *testing.T) {
	simple("T ALNUM 4, H ALNUM 2", "ab  ;<FFFF>|  cd;<FF00>").givesColumns(t,
		computed("filled", `ALNUM 5: ALL("*-")`, "*-*-*", "*-*-*"),
		computed("repeated", `ALNUM 5: REPEAT("xy", 2)`, "xyxy ", "xyxy "),
		computed("right-justified", "ALNUM 6 RIGHT: {T}", "    ab", "    cd"),
		computed("joined", "ALNUM 6: LEFT({T}, 3) & RIGHT(PRIOR({T}), 3)", "ab b  ", "  cb  "),
		computed("is high values", test(`{H} = ALL("\xFF")`), "Y", "N"),
		computed("ends with a blank", test(`{T} ENDS_WITH " "`), "Y", "N"),
		computed("lacks b and a blank", test(`NOT {T} CONTAINS "b "`), "N", "Y"),
	)
}

func TestCasts(t *testing.T) {
	simple("T ALNUM 3, D NUMER 6 DMY", "012;310124").givesColumns(t,
		computed("text read as zoned", "NUMER 3 signed: <ZONED>{T} + 1", "01<C3>"),
		computed("a text column stored as packed", "ALNUM 2: <PACKED>COLUMN = {T}", "<012F>"),
		computed("a date without its code", "NUMER 6 YMD: <NODTF>{D}", "310124"),
		computed("the date converted", "NUMER 6 YMD: {D}", "240131"),
	)
}

func TestSelectAndSkip(t *testing.T) {
	for filter, want := range map[string]string{
		`IF {T} = "a" THEN SELECT ELSE IF {T} = "c" THEN SELECT ENDIF ENDIF`: "a|c",
		`IF {T} = "a" THEN SKIP ENDIF`:                                       "b|c",
		`SKIPIF({T} > "a" AND NOT {T} = "c")`:                                "a|c",
	} {
		simple("T ALNUM 1", "a|b|c", "ALNUM 1: {T}").with(func(_ *job, v *compose.View) { v.Sources[0].Filter = filter }).gives(t, want)
	}
}

func TestColumnsKeepTheirLastValue(t *testing.T) {
	simple("T ALNUM 1, N NUMER 1", "a;1|b;2|c;3").both(t, outcome{says: "keeps the value of the record before", columns: table{
		computed("assigned once", `ALNUM 1: IF {T} = "b" THEN COLUMN = {T} ENDIF`, "<00>", "b", "b"),
		computed("running total", "BINRY 1 signed: COL.2 + {N}", "<01>", "<03>", "<06>"),
		computed("never assigned", "ALNUM 1", "<00>", "<00>", "<00>"),
	}})
}

func TestJoinedTextLeavesWhatWasAssigned(t *testing.T) {
	simple("T ALNUM 1", "a", "ALNUM 4: COLUMN = \"....\"\nCOLUMN = {T} & {T}").gives(t, "aa..")
}

func TestEveryFormOfWrite(t *testing.T) {
	j := simple("T ALNUM 1, N NUMER 1", "a1|b2", "ALNUM 2: {T}").with(func(j *job, v *compose.View) {
		j.Files = []compose.File{{Name: "SHARED"}}
		v.Columns = append(v.Columns, compose.Column{Format: "ALNUM 1", Logic: "{T}", Sort: "DSCND"}, compose.Column{Format: "NUMER 1", Logic: "{N}", Subtotal: "SUM"})
		v.Sources[0].Filter = `WRITE(SOURCE=INPUT,DEST=FILE={SHARED.SHARED}) SELECTIF({T} = "b")`
		v.Sources[0].Output = "WRITE(SOURCE=VIEW,DEST=EXT=2) WRITE(DEST=FILE={shared.shared}) WRITE()"
		j.Views = append(j.Views, compose.View{Sources: sources{{Record: "IN", Output: "WRITE(DEST=FILE={SHARED})"}}, Columns: columns{{Format: "ALNUM 1", Logic: `"2"`}}})
	})
	const (
		prefix     = "<0001;0000;0002;0001;00000003>"  // bytes of keys, titles and data; calculated values; twice the view's ID, plus 1
		key        = "<7D>"                            // b, inverted since it descends
		calculated = "<0003;00000000000000200000000C>" // column 3 is 2, with 8 decimals
	)
	j.both(t, outcome{outputs: files{"F0000001": "b ", "SHARED": "a1|2|b2|b |2", "EXTR002": prefix + key + "b " + calculated}})
}

func TestAWriteEmptiesTheCalculatedArea(t *testing.T) {
	simple("N NUMER 1", "3|4").with(func(_ *job, v *compose.View) {
		v.Type, v.Columns = "SUMRY", columns{
			{Format: "ALNUM 1", Logic: `"D"`, Sort: "ASCND"},
			{Format: "EDNUM 3 signed", Logic: "{N}", Subtotal: "SUM"}, {Format: "EDNUM 3 signed", Logic: "{N}", Subtotal: "SUM"},
		}
		v.Sources[0].Output = `WRITE() IF {N} > 3 THEN COL.1 = "C" COL.2 = -COL.2 WRITE() ENDIF`
	}).givesColumns(t,
		holds("key", "C", "D"),
		holds("assigned again", " -4", "  7"),
		holds("not assigned again", "  0", "  7"),
	)
}

func TestCalculatedColumnsReadOneAnother(t *testing.T) {
	simple("N NUMER 3.2", "125").with(func(_ *job, v *compose.View) {
		v.Type, v.Columns = "DETL", columns{
			{Format: "EDNUM 6.3", Logic: "1", Subtotal: "SUM"}, {Format: "EDNUM 6.3", Logic: "COLUMN = COL.1\nCOL.1 = {N} / 10", Subtotal: "SUM"},
			{Format: "PACKD 3.2", Logic: "COL.1"}, {Format: "EDNUM 6.3", Logic: "COL.1 + COL.2", Subtotal: "SUM"},
		}
	}).givesColumns(t,
		holds("reassigned by column 2", " 0.125"),
		holds("column 1 before that", " 1.000"),
		holds("column 1 rounded", "<00012F>"),
		holds("their sum", " 1.125"),
	)
}

func TestSeveralSourcesReadEachFileOnce(t *testing.T) {
	j := job{inputs: files{"A": "a1", "B": "b1|b2", "C": "9c"}, Export: compose.Export{
		Files:   []compose.File{{Name: "AB", Partitions: words{"A", "B"}}, {Name: "ONLY_B", Partitions: words{"B"}}},
		Records: records{{Name: "R", Fields: words{"T ALNUM 1", "N NUMER 1"}}, {Name: "C", Fields: words{"N NUMER 1", "T ALNUM 1"}}},
		Views: []compose.View{{
			Sources: sources{{Record: "R", File: "AB"}, {Record: "R", File: "ONLY_B", Logic: map[int]string{1: `"-"`}}, {Record: "C"}},
			Columns: columns{{Format: "ALNUM 1", Logic: "{T}"}, {Format: "NUMER 1", Logic: "PRIOR({N})"}},
		}},
	}}
	j.givesColumns(t,
		holds("T, or - from the second source", "a", "b", "-", "b", "-", "c"),
		holds("prior N in the file", "1", "1", "1", "1", "1", "9"),
	)
	if read := j.report(t).Sources; len(read) != 3 {
		t.Errorf("read %+v, want each of 3 files once", read)
	}
}

func TestLimits(t *testing.T) {
	limited := func(kind string, limits cells) job {
		return simple("T ALNUM 1", "d|c|b|a").with(func(_ *job, v *compose.View) {
			v.Type = kind
			v.Cells = limits
			v.Columns = columns{{Format: "ALNUM 1", Logic: "{T}"}}
			if kind == "DETL" {
				v.Columns[0].Sort = "ASCND"
			}
		})
	}
	limited("EXTR", cells{"EXTRACTMAXRECCNT": 2}).gives(t, "d|c")
	limited("DETL", cells{"EXTRACTMAXRECCNT": 3}).gives(t, "b|c|d")
	limited("EXTR", nil).with(func(j *job, _ *compose.View) { j.parms = words{"SOURCE_RECORD_LIMIT=1"} }).gives(t, "d")
	limited("DETL", cells{"OUTPUTMAXRECCNT": 2}).expect(t, false, outcome{first: "a|b", says: "one row more"})
	limited("DETL", cells{"OUTPUTMAXRECCNT": 2}).expect(t, true, outcome{first: "a|b|c", exit: 4})
}

func TestDescendingKeys(t *testing.T) {
	simple("T ALNUM 1, N NUMER 1 signed", "a;<D2>|A;1|a;3|1;1|a;<D1>").with(func(_ *job, v *compose.View) {
		v.Type, v.Columns = "DETL", columns{
			{Format: "ALNUM 1", Logic: "{T}", Sort: "DSCND"},
			{Format: "EDNUM 2 signed", Logic: "{N}", Sort: "DSCND", KeyCells: cells{"SKFLDFMTCD": "PSORT"}},
		}
	}).givesColumns(t,
		holds("text, in EBCDIC's order", "1", "A", "a", "a", "a"),
		holds("number", " 1", " 1", " 3", "-1", "-2"),
	)
}

func TestEveryAggregationType(t *testing.T) {
	for subtotal, want := range map[string]struct{ strict, mainframe string }{
		"NONE": {" 4", " 4"}, "SUM": {"17", "17"}, "DMAX": {" 9", " 9"}, "DMIN": {" 1", " 1"},
		"MAX": {" 9", "17"}, "MIN": {" 1", "17"}, "FIRST": {" 3", "17"}, "LAST": {" 4", "17"}, "DFRST": {" 3", "17"}, "DLAST": {" 4", "17"},
		"DCALC": {"21", "21"}, "RCALC": {"21", "21"}, "BCALC": {"18", "18"},
	} {
		t.Run(subtotal, func(t *testing.T) {
			t.Parallel()
			j := simple("T ALNUM 1, N NUMER 1", "w;3|x;9|y;1|z;4").with(func(_ *job, v *compose.View) {
				v.Type, v.Columns = "SUMRY", columns{
					{Format: "ALNUM 1", Logic: `"k"`, Sort: "ASCND"}, {Format: "ALNUM 1", Logic: "{T}"},
					{Format: "EDNUM 2", Logic: "{N}", Subtotal: "SUM", Cells: cells{"VISIBLE": 0}}, {Format: "EDNUM 2", Logic: "{N}", Subtotal: subtotal},
				}
				if subtotal[1:] == "CALC" {
					v.Columns[3].Calculate = "COLUMN = COL.3 + 1"
				}
			})
			key, last := holds("key", "k"), holds("last T", "z")
			j.expect(t, false, outcome{columns: table{key, last, holds(subtotal, want.strict)}})
			j.expect(t, true, outcome{columns: table{key, last, holds(subtotal, want.mainframe)}})
			perRecord := subtotal == "DCALC" || subtotal == "RCALC"
			if summed := j.report(t).Views[0].ExtractRecords == 1; summed == perRecord {
				t.Errorf("summed during the extract: %v", summed)
			}
		})
	}
}
