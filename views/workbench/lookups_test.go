package workbench_test

import (
	"testing"

	"github.com/onepass/onepass/views/workbench/compose"
)

// looking adds to a job the lookup L into the file REF, whose first field is its key.
func (j job) looking(reference compose.Record, data string, key ...string) job {
	reference.Name = "REF"
	reference.Key = append(words{"K"}, reference.Key...)
	j.Records = append(j.Records, reference)
	j.inputs["REF"] = data
	j.Lookups = append(j.Lookups, compose.Lookup{Name: "L", From: "IN", Steps: steps{{Record: "REF", Key: key}}})
	return j
}

func TestEffectiveDates(t *testing.T) {
	const versions = "a;20240301;99999999;Z|a;20240101;20240131;Y|b;20240201;20240101;B"
	for _, c := range []struct{ from, to, want string }{
		{"FROM", "", " |Y|Y|Y|Z|B|B"},
		{"FROM", "TO", " |Y|Y| |Z|B| "},
		{"", "TO", "Y|Y|Y|Z|Z| | "},
	} {
		simple("K ALNUM 1, D ALNUM 10 D/MCY", "a;31/12/2023|a;01/01/2024|a;31/01/2024|a;15/02/2024|a;01/03/2099|b;01/02/2024|b;02/02/2024", "ALNUM 1: {L.V,{D}}").
			looking(compose.Record{Fields: words{"K ALNUM 1", "FROM ALNUM 8 CYMD", "TO NUMER 8 CYMD", "V ALNUM 1"}, From: c.from, To: c.to}, versions, "IN.K").
			gives(t, c.want)
	}
}

func TestADateOfZeroFindsNoEndDate(t *testing.T) {
	j := simple("K ALNUM 1, D NUMER 8 CYMD", "a;00000000|a;20190101", "ALNUM 1: {L.V,{D}}").
		looking(compose.Record{Fields: words{"K ALNUM 1", "TO NUMER 8 CYMD", "V ALNUM 1"}, To: "TO"}, "a;20200101;z", "IN.K")
	j.expect(t, false, outcome{exit: 12, says: "not a valid date"})
	j.expect(t, true, outcome{first: " |z", exit: 4})
}

func TestEffectiveDateDefaultsToTheRunDate(t *testing.T) {
	reference := compose.Record{Fields: words{"K ALNUM 1", "FROM PACKD 5 CYMD", "V ALNUM 1"}, From: "FROM"}
	simple("K ALNUM 1", "a").looking(reference, "a;<020240131F>;1|a;<020240201F>;2", "IN.K").givesColumns(t,
		computed("on the run date", "ALNUM 1: {L.V}", "1"),
		computed("a day later", "ALNUM 1: {L.V,RUNDAY(1)}", "2"),
		computed("before both", `ALNUM 1: {L.V,DATE("20231231",CCYYMMDD)}`, " "),
		computed("a string for a date", `ALNUM 1: {L.V,"20240201"}`, "2"),
	)
}

func TestSymbolsAndConstantsInKeys(t *testing.T) {
	reference := compose.Record{Fields: words{"K ALNUM 3", "LEVEL PACKD 2", "V ALNUM 1"}, Key: words{"LEVEL"}}
	key := words{"IN.K", "=- ALNUM 1", "$KIND=A ALNUM 1", "$LEVEL= PACKD 2"}
	simple("K ALNUM 1", "a").looking(reference, "a-A;<000F>;1|a-B;<000F>;2|a-B;<002F>;3", key...).givesColumns(t,
		computed("defaults", "ALNUM 1: {L.V}", "1"),
		computed("one symbol", `ALNUM 1: {L.V;$KIND="B"}`, "2"),
		computed("both symbols", `ALNUM 1: {L.V;$KIND="B",$LEVEL=2}`, "3"),
		computed("no such level", `ALNUM 1: {L.V;$LEVEL="9"}`, " "),
	)
}

func TestKeysAreConvertedAndThenComparedAsBytes(t *testing.T) {
	simple("K NUMER 2", "01|02", "ALNUM 1: {L.V}").
		looking(compose.Record{Fields: words{"K PACKD 2", "V ALNUM 1"}}, "<001F>x|<002C>y", "IN.K PACKD 2").
		gives(t, "x| ")
}

func TestSeveralSteps(t *testing.T) {
	for key, want := range map[string]table{
		"STORE.REGION": {holds("region", "West", "    ", "    "), holds("is found", "Y", "N", "N")},
		"=w ALNUM 1":   {holds("region", "West", "West", "    "), holds("is found", "Y", "Y", "N")},
	} {
		j := simple("K ALNUM 1", "1|2|3", "ALNUM 4: {Path.NAME}", test("ISFOUND({Path})"))
		j.Records = append(j.Records,
			compose.Record{Name: "STORE", Fields: words{"K ALNUM 1", "REGION ALNUM 1"}, Key: words{"K"}},
			compose.Record{Name: "REGION", Fields: words{"K ALNUM 1", "NAME ALNUM 4"}, Key: words{"K"}})
		j.Lookups = lookups{{Name: "Path", From: "IN", Steps: steps{{Record: "STORE", Key: words{"IN.K"}}, {Record: "REGION", Key: words{key}}}}}
		j.inputs["STORE"], j.inputs["REGION"] = "2;x|1;w", "w;West"
		j.givesColumns(t, want...)
	}
}

// priced has two records. The lookup L finds N = 12 and T = "xy" for the first, and nothing for the second.
func priced(logic ...string) job {
	return simple("K ALNUM 1", "a|?", logic...).looking(compose.Record{Fields: words{"K ALNUM 1", "N NUMER 2", "T ALNUM 2"}}, "a;12;xy|z;xx;xx", "IN.K")
}

func TestFailedLookupsGiveBlanksZerosAndFalse(t *testing.T) {
	priced().givesColumns(t,
		computed("text", "ALNUM 3 RIGHT: {L.T}", " xy", "   "),
		computed("number", "PACKD 2: {L.N}", "<012F>", "<000F>"),
		computed("number as text", "ALNUM 2: {L.N}", "12", "00"),
		computed("joined", `ALNUM 3: {L.T} & "!"`, "xy!", "  !"),
		computed("comparison", test("{L.N} <> 5"), "Y", "N"),
		computed("negated comparison", test("NOT {L.N} = 5"), "Y", "Y"),
		computed("class test", test("ISNOTSPACES({L.T})"), "Y", "N"),
		computed("negated match", test(`NOT {L.T} CONTAINS "q"`), "Y", "N"),
		computed("is not found", test("ISNOTFOUND({L})"), "N", "Y"),
	)
}

func TestDuplicateReferenceKeys(t *testing.T) {
	j := priced("ALNUM 2: {L.T}")
	j.inputs["REF"] = "a12xy|a13xy"
	j.both(t, outcome{exit: 12, says: "would find both this record and record 1"})
}

func TestSortKeyTitles(t *testing.T) {
	priced().with(func(_ *job, v *compose.View) {
		v.Type, v.Header, v.Cells = "SUMRY HCOPY", words{"H"}, cells{"LINESIZE": 20}
		v.Columns = columns{{Format: "ALNUM 1", Logic: "{K}", Sort: "ASCND", Title: "L.T"}, {Format: "MSKNM 2 UN10N", Logic: "1", Subtotal: "SUM"}}
	}).gives(t, ""+ // Each line starts with its carriage control.
		"1H                  |"+
		"  |"+
		" ? NO          1|"+ // NO TITLE FOUND, cut to the title's length
		" a xy          1|"+
		"              --|"+
		" GRAND TOTALS  2")
}

func TestAShortReferenceRecordCountsOnlyWhereItIsUsed(t *testing.T) {
	for logic, used := range map[string]string{"ALNUM 2: {L.T}": "xy|x ", "ALNUM 3 RIGHT: {L.T}": " xy|  x"} {
		j := priced(logic)
		j.inputs["REF"], j.inputs["IN"] = "a12xy|z12x", "a"
		j.gives(t, used[:len(used)/2])
		j.inputs["IN"] = "a|z"
		j.expect(t, false, outcome{exit: 12, says: "the record has only 4"})
		j.expect(t, true, outcome{exit: 4, first: used})
	}
}
