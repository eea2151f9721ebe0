package workbench_test

import (
	"testing"

	"github.com/onepass/onepass/views/workbench/compose"
)

// relayed makes a job's view the second, which writes to the pipe or token MID. The first reads that.
func relayed(j job, kind, fields string, logic ...string) job {
	reader := simple(fields, "", logic...)
	reader.Records[0].Name, reader.Views[0].Sources[0].Record = "MID", "MID"
	j.Views[0].Sources[0].Output = "WRITE(SOURCE=DATA,DEST=FILE={MID.MID})"
	j.Files = []compose.File{{Name: "MID", Type: kind}}
	j.Records = append(j.Records, reader.Records...)
	j.Views = append(reader.Views, j.Views...)
	return j
}

func TestAPipedResultReadsAsItsBytesWould(t *testing.T) {
	for _, kind := range (words{"PIPE", "TOKEN"}) {
		eighths := func(input string) job { return simple("N NUMER 3 signed", input, "PACKD 2.2 signed: {N} / 8") }
		relayed(eighths("001|00<D3>"), kind, "P PACKD 2.2 signed").givesColumns(t, // 1/8 and -3/8
			computed("in arithmetic", "EDNUM 5.2 signed: {P} + 0", " 0.12", "-0.38"),
			computed("copied", "PACKD 2.2 signed: {P}", "<012C>", "<038D>"),
			computed("as bytes", "ALNUM 2: <ALPHA>{P}", "<012C>", "<038D>"),
			computed("is positive", test("{P} > 0"), "Y", "N"),
			computed("prior", "PACKD 2.2 signed: PRIOR({P})", "<012C>", "<012C>"),
		)
		relayed(eighths("010"), kind, "P PACKD 2 signed", "EDNUM 4 signed: {P} + 0").gives(t, " 125")
		relayed(eighths("010"), kind, "HIGH BCD 1, LOW PACKD 1.2 signed", "EDNUM 6.2 signed: {HIGH} + {LOW}").gives(t, " 12.05")
		relayed(eighths("079|080"), kind, "P PACKD 2.2 signed", `ALNUM 1: "x"`).both(t, outcome{exit: 12, says: "abend 0CA"})

		whole := simple("N NUMER 1", "4|0", `ALNUM 1: "k"`, "PACKD 2.1 signed: {N} * 2", "PACKD 2.1 signed: 2 / {N}")
		whole = relayed(whole, kind, "K ALNUM 1, A PACKD 2.1, B PACKD 2.1", "PACKD 2.1: {A}", "EDNUM 4.1: {A} + {B}")
		whole.expect(t, false, outcome{exit: 12, says: "division by zero"})
		whole.expect(t, true, outcome{exit: 4, columns: table{holds("A", "<080C>", "<000C>"), holds("A + B", " 8.5", " 0.0")}})
	}
}

func TestAPipedResultIsZeroWhereItsLookupFails(t *testing.T) {
	j := relayed(priced("PACKD 2 signed: {L.N} + 1"), "TOKEN", "P PACKD 2 signed", "PACKD 2 signed: {P}")
	j.expect(t, false, outcome{exit: 12, says: "the whole column zero"})
	j.expect(t, true, outcome{first: "<013C>|<000C>", exit: 4})
}

func TestAnExtractLimitCountsPipesButNotTokens(t *testing.T) {
	for kind, want := range map[string]string{"PIPE": "a", "TOKEN": "a|b|c"} {
		j := simple("T ALNUM 1", "a|b|c", "ALNUM 1: {T}")
		j.Views[0].Cells = cells{"EXTRACTMAXRECCNT": 1}
		relayed(j, kind, "T ALNUM 1", "ALNUM 1: {T}").gives(t, want)
	}
}

// piped has two views that write to the pipe or token P. View 1 reads it through a layout whose fields cross their columns.
func piped(kind string) job {
	write := sources{{Record: "IN", Output: "WRITE(SOURCE=DATA,DEST=FILE={P.P})"}}
	return job{inputs: files{"IN": "a1|b2"}, Export: compose.Export{
		Files:   []compose.File{{Name: "P", Type: kind}},
		Records: records{{Name: "IN", Fields: words{"T ALNUM 1", "N NUMER 1"}}, {Name: "P", Fields: words{"HEAD ALNUM 1", "SPANNING ALNUM 2", "N PACKD 1"}}},
		Views: []compose.View{
			{Sources: sources{{Record: "P"}}, Columns: columns{{Format: "ALNUM 1", Logic: "{HEAD}"}, {Format: "ALNUM 2", Logic: "{SPANNING}"}, {Format: "NUMER 1", Logic: "PRIOR({N})"}}},
			{Sources: write, Columns: columns{{Format: "ALNUM 2", Logic: `"(" & {T}`}, {Format: "ALNUM 1", Logic: `")"`}, {Format: "PACKD 1", Logic: "{N}"}}},
			{Sources: write, Columns: columns{{Format: "ALNUM 3", Logic: `"---"`}, {Format: "PACKD 1", Logic: "0"}}},
		},
	}}
}

func TestPipesAndTokens(t *testing.T) {
	fromBoth := table{holds("head", "(", "-", "(", "-"), holds("spanning", "a)", "--", "b)", "--"), holds("prior N", "1", "1", "0", "2")}
	fromOne := table{holds("head", "(", "("), holds("spanning", "a)", "b)"), holds("prior N", "1", "1")}
	for _, kind := range (words{"PIPE", "TOKEN"}) {
		j := piped(kind)
		j.givesColumns(t, fromBoth...)
		j.views = words{"1"}
		j.givesColumns(t, fromBoth...)
		j.views = words{"1", "View2"}
		j.givesColumns(t, fromOne...)
		j.views, j.Views = nil, j.Views[:2] // With one writer, the columns reach the reader without being laid out as a record.
		j.givesColumns(t, fromOne...)
	}
}
