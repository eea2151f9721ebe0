package workbench_test

import (
	"testing"

	"github.com/onepass/onepass/views/workbench/compose"
)

func TestPackedAndBinaryOutput(t *testing.T) {
	simple("N NUMER 4.1 signed", "123<D5>|002<C5>",
		"PACKD 3.1 signed: {N}", "PACKD 3.2 signed: {N}", "PSORT 3.1: {N}", "BINRY 2.1 signed: {N}", "BSORT 2.1: {N}", "BINRY 4 signed: {N}",
	).gives(t, "<01235D12350D0FEDCAFB2D7B2DFFFFFF84>|<00025C00250CF0002500198019>"+"<00000002>")
}

func TestResultsAreRoundedByTheirColumn(t *testing.T) {
	simple("N NUMER 1", "2", "PACKD 2.2 signed: {N} / 3", "NUMER 3.2 signed: {N} / 3", "MSKNM 5 LN12Y: -{N} / 3", "PACKD 2 signed: {N} + 0.5").
		gives(t, "<067C>06<C6>-0.67<002C>")
}

func TestRunAndFiscalDates(t *testing.T) {
	j := simple("D ALNUM 10 C-M-D", "2024-01-30|2024-02-01",
		"ALNUM 8: RUNDAY(30)", "ALNUM 7 CY-M: RUNMONTH(-2)", "PACKD 3: RUNYEAR(1)", "ALNUM 10 D/MCY: FISCALDAY()", "NUMER 6: FISCALMONTH(1)",
		test("{D} < RUNDAY()"), test("{D} = RUNDAY(-1)"), `ALNUM 8 CYMD: DATE("2023060", CCYYDDD)`)
	j.parms = words{"FISCAL_DATE_DEFAULT=20231231"}
	j.gives(t, "202403012023-11<02025F>31/12/2023202401YY20230301|202403012023-11<02025F>31/12/2023202401NN20230301")

	j = simple("D ALNUM 1", "x", "ALNUM 4: FISCALYEAR()")
	j.parms = words{"FISCAL_DATE_DEFAULT=20231231", "FISCAL_DATE_OVERRIDE=1:19990630"}
	j.gives(t, "1999")
}

func TestSpans(t *testing.T) {
	simple("A NUMER 8 CYMD, B ALNUM 10 D/MCY", "2024013101/03/2024|2024013131/12/2022",
		"EDNUM 5 signed: DAYSBETWEEN({A}, {B})", "EDNUM 4 signed: MONTHSBETWEEN({A}, {B})", "EDNUM 3 signed: YEARSBETWEEN({B}, RUNDAY())",
		`EDNUM 3 signed: DAYSBETWEEN("20240101", {A}) * 2`,
	).gives(t, "   30   2  0 60| -396 -13  2 60")
}

func TestText(t *testing.T) {
	simple("T ALNUM 4, H ALNUM 2", "ab  <FFFF>|  cd<FF00>",
		`ALNUM 5: ALL("*-")`, `ALNUM 5: REPEAT("xy", 2)`, "ALNUM 6 RIGHT: {T}", "ALNUM 6: LEFT({T}, 3) & RIGHT(PRIOR({T}), 3)",
		test(`{H} = ALL("\xFF")`), test(`{T} ENDS_WITH " "`), test(`NOT {T} CONTAINS "b "`),
	).gives(t, "*-*-*xyxy     abab b  YYN|*-*-*xyxy   "+"  cd  cb  NNY")
}

func TestCasts(t *testing.T) {
	simple("T ALNUM 3, D NUMER 6 DMY", "012310124", "NUMER 3 signed: <ZONED>{T} + 1", "ALNUM 2: <PACKED>COLUMN = {T}", "NUMER 6 YMD: <NODTF>{D}", "NUMER 6 YMD: {D}").
		gives(t, "01<C3012F>310124240131")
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
	simple("T ALNUM 1, N NUMER 1", "a1|b2|c3", `ALNUM 1: IF {T} = "b" THEN COLUMN = {T} ENDIF`, "BINRY 1 signed: COL.2 + {N}", "ALNUM 1").
		both(t, outcome{first: "<000100>|b<0300>|b<0600>", says: "keeps the value of the record before"})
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
	j.both(t, outcome{outputs: files{
		"F0000001": "b ", "SHARED": "a1|2|b2|b |2",
		"EXTR002": "<0001000000020001000000037D>b <000300000000000000200000000C>",
	}})
}

func TestAWriteEmptiesTheCalculatedArea(t *testing.T) {
	simple("N NUMER 1", "3|4").with(func(_ *job, v *compose.View) {
		v.Type, v.Columns = "SUMRY", columns{
			{Format: "ALNUM 1", Logic: `"D"`, Sort: "ASCND"},
			{Format: "EDNUM 3 signed", Logic: "{N}", Subtotal: "SUM"}, {Format: "EDNUM 3 signed", Logic: "{N}", Subtotal: "SUM"},
		}
		v.Sources[0].Output = `WRITE() IF {N} > 3 THEN COL.1 = "C" COL.2 = -COL.2 WRITE() ENDIF`
	}).gives(t, "C -4  0|D  7  7")
}

func TestCalculatedColumnsReadOneAnother(t *testing.T) {
	simple("N NUMER 3.2", "125").with(func(_ *job, v *compose.View) {
		v.Type, v.Columns = "DETL", columns{
			{Format: "EDNUM 6.3", Logic: "1", Subtotal: "SUM"}, {Format: "EDNUM 6.3", Logic: "COLUMN = COL.1\nCOL.1 = {N} / 10", Subtotal: "SUM"},
			{Format: "PACKD 3.2", Logic: "COL.1"}, {Format: "EDNUM 6.3", Logic: "COL.1 + COL.2", Subtotal: "SUM"},
		}
	}).gives(t, " 0.125 1.000<00012F> 1.125")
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
	j.gives(t, "a1|b1|-1|b1|-1|c9")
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
	simple("T ALNUM 1, N NUMER 1 signed", "a<D2>|A1|a3|11|a<D1>").with(func(_ *job, v *compose.View) {
		v.Type, v.Columns = "DETL", columns{
			{Format: "ALNUM 1", Logic: "{T}", Sort: "DSCND"},
			{Format: "EDNUM 2 signed", Logic: "{N}", Sort: "DSCND", KeyCells: cells{"SKFLDFMTCD": "PSORT"}},
		}
	}).gives(t, "1 1|A 1|a 3|a-1|a-2")
}

func TestEveryAggregationType(t *testing.T) {
	for subtotal, want := range map[string]struct{ strict, mainframe string }{
		"NONE": {" 4", " 4"}, "SUM": {"17", "17"}, "DMAX": {" 9", " 9"}, "DMIN": {" 1", " 1"},
		"MAX": {" 9", "17"}, "MIN": {" 1", "17"}, "FIRST": {" 3", "17"}, "LAST": {" 4", "17"}, "DFRST": {" 3", "17"}, "DLAST": {" 4", "17"},
		"DCALC": {"21", "21"}, "RCALC": {"21", "21"}, "BCALC": {"18", "18"},
	} {
		t.Run(subtotal, func(t *testing.T) {
			t.Parallel()
			j := simple("T ALNUM 1, N NUMER 1", "w3|x9|y1|z4").with(func(_ *job, v *compose.View) {
				v.Type, v.Columns = "SUMRY", columns{
					{Format: "ALNUM 1", Logic: `"k"`, Sort: "ASCND"}, {Format: "ALNUM 1", Logic: "{T}"},
					{Format: "EDNUM 2", Logic: "{N}", Subtotal: "SUM", Cells: cells{"VISIBLE": 0}}, {Format: "EDNUM 2", Logic: "{N}", Subtotal: subtotal},
				}
				if subtotal[1:] == "CALC" {
					v.Columns[3].Calculate = "COLUMN = COL.3 + 1"
				}
			})
			j.expect(t, false, outcome{first: "kz" + want.strict})
			j.expect(t, true, outcome{first: "kz" + want.mainframe})
			perRecord := subtotal == "DCALC" || subtotal == "RCALC"
			if summed := j.report(t).Views[0].ExtractRecords == 1; summed == perRecord {
				t.Errorf("summed during the extract: %v", summed)
			}
		})
	}
}
