package importer_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/compose"
	"github.com/onepass/onepass/views/workbench/importer"
)

type (
	words   = []string
	columns = []compose.Column
	sources = []compose.Source
)

func shop(list ...compose.View) compose.Export {
	return compose.Export{
		Files: []compose.File{{Name: "LINES", Type: "TOKEN"}, {Name: "ROUTES", Partitions: words{"SMALL", "MIDDLE", "LARGE"}}, {Name: "ORDERS", Type: "TOKEN"}, {Name: "COPIES", Type: "PIPE"}},
		Records: []compose.Record{
			{Name: "SALES", Fields: words{"STORE ALNUM 2", "IF ALNUM 4", "SOLD NUMER 8 CYMD", "AMOUNT NUMER 4.2"}},
			{Name: "STORES", Key: words{"KIND", "ID"}, From: "FROM", To: "TO", Fields: words{"KIND ALNUM 1", "ID ALNUM 2", "FROM ALNUM 8 CYMD", "TO ALNUM 8 CYMD", "REGION NUMER 1"}},
			{Name: "VERSIONS", Fields: words{"START ALNUM 11", "TO ALNUM 8 CYMD"}},
			{Name: "REGIONS", Key: words{"ID"}, Fields: words{"ID NUMER 1", "NAME ALNUM 5"}},
			{Name: "ORDERS", Fields: words{"PLACE ALNUM 6", "YEAR ALNUM 4 CCYY", "MONTH NUMER 2", "REST ALNUM 9"}},
			{Name: "LINES", Fields: words{"PLACE ALNUM 5", "NET PACKD 4.2 signed"}},
		},
		Lookups: []compose.Lookup{{Name: "Region", From: "SALES", Steps: []compose.Step{
			{Record: "STORES", Key: words{"$KIND=S ALNUM 1", "SALES.STORE"}}, {Record: "REGIONS", Key: words{"STORES.REGION"}},
		}}, {Name: "Store", From: "SALES", Steps: []compose.Step{{Record: "STORES", Key: words{"=S ALNUM 1", "SALES.STORE"}}}}},
		Views: list,
	}
}

var stores = words{"S0120260101202601311", "S0120260201999999992", "S0200000000999999991", "W0120250101999999991"}

func importShop(t *testing.T, list ...compose.View) imported { return importWith(t, stores, list...) }

func importWith(t *testing.T, stores words, list ...compose.View) imported {
	folder := t.TempDir()
	var bindings []pipeline.Binding
	for dd, lines := range map[string]words{
		"SALES":   {"01tea 202601050150", "02mugs202602090999", "01mugs202603201000", "09 tea202603210005"},
		"STORES":  stores,
		"REGIONS": {"1North", "2South"},
	} {
		data, _ := zos.Charset.AppendEncoded(nil, []byte(strings.Join(lines, "")))
		write(t, filepath.Join(folder, dd), data)
		bindings = append(bindings, pipeline.Binding{Name: dd, Path: filepath.Join(folder, dd), RecordLength: len(lines[0])})
	}
	write(t, filepath.Join(folder, "shop.xml"), shop(list...).XML())
	return mustImport(t, filepath.Join(folder, "shop.xml"), bindings)
}

var sales = sources{{Record: "SALES"}}

const money = "EDNUM 9.2 signed"

// wholeViews can all be carried over.
var wholeViews = []compose.View{
	{Sources: sources{{Record: "SALES", Filter: `IF {AMOUNT} > 9.99 THEN SKIP ENDIF`}}, Columns: columns{
		{Format: "ALNUM 3", Logic: "{Region.NAME,{SOLD}}"}, {Format: "ALNUM 5", Logic: `{Region.NAME;$KIND="W"}`},
		{Format: "ALNUM 2", Logic: "RIGHT({IF}, 2)"}, {Format: "ALNUM 10 D/MCY", Logic: "{SOLD}"}, {Format: "NUMER 8", Logic: "PRIOR({SOLD})"},
		{Format: "ALNUM 1", Logic: `IF {IF} ENDS_WITH "a" OR NOT ({SOLD} < RUNDAY(-60) OR {STORE} = 1) THEN COLUMN = "Y" ELSE COLUMN = 0 ENDIF`},
		{Format: "MSKNM 8 LN12Y", Logic: "-({AMOUNT} - (1 - <ZONED>{STORE})) / 3"}, {Format: "PACKD 3 signed", Logic: "DAYSBETWEEN({SOLD}, RUNDAY())"},
	}},
	{Sources: sources{{Record: "SALES", Output: "IF {AMOUNT} > 1 THEN WRITE(DEST=FILE={LINES.LINES}) ENDIF"}}, Columns: columns{
		{Format: "ALNUM 5", Logic: "{Region.NAME,{SOLD}}"}, {Format: "PACKD 4.2 signed", Logic: "{AMOUNT} * 2"},
	}},
	{Type: "SUMRY", Sources: sources{{Record: "LINES"}}, Cells: compose.Cells{"FORMATFILTLOGIC": "SKIPIF(COL.2 < 21)"}, Columns: columns{
		{Format: "ALNUM 5", Logic: "{PLACE}", Sort: "DSCND"}, {Format: money, Logic: "{NET}", Subtotal: "SUM"}, {Format: money, Logic: "{NET}", Subtotal: "MAX"},
		{Format: "EDNUM 3", Logic: "1", Subtotal: "SUM"}, {Format: money, Logic: "0", Subtotal: "BCALC", Calculate: "COLUMN = COL.2 - COL.4"},
		{Format: money, Logic: "0", Subtotal: "DCALC", Calculate: "IF COL.2 > 5 THEN COLUMN = COL.2 ELSE COLUMN = 0 ENDIF"},
	}},
	{Type: "DETL", Sources: sources{{Record: "SALES"}, {Record: "SALES", Filter: `SELECTIF({STORE} = "01")`, Logic: map[int]string{3: "-{AMOUNT}"}}}, Columns: columns{
		{Format: "ALNUM 2", Logic: "{STORE}", Sort: "ASCND", KeyCells: compose.Cells{"KEYSEQNBR": 9}}, {Format: "ALNUM 4", Logic: "{IF}", Sort: "ASCND"},
		{Format: money, Logic: "{AMOUNT}", Subtotal: "SUM"},
	}},
	{Type: "SUMRY", Sources: sales, Columns: columns{{Format: "ALNUM 2", Logic: "{STORE}", Sort: "ASCND"}}},
}

// expect holds the outputs to their rows, whose values stand between bars.
func expect(t *testing.T, got, want map[string][]string) {
	t.Helper()
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got\n%q\nwant\n%q", got, want)
	}
}

func TestWholeViewsGiveTheSameValues(t *testing.T) {
	rows := 0
	for _, output := range importShop(t, wholeViews...).sameValues(t) {
		rows += len(output)
	}
	if rows != 13 {
		t.Errorf("got %d rows", rows)
	}
}

func TestEachFileThatAViewWritesGetsAView(t *testing.T) {
	routing := `IF {AMOUNT} < 1 THEN WRITE(DEST=FILE={ROUTES.SMALL}) ELSE
		IF COL.2 < 20 THEN WRITE(DEST=FILE={ROUTES.MIDDLE}) ELSE COL.1 = "**" WRITE(DEST=FILE={ROUTES.LARGE}) ENDIF ENDIF
		IF {STORE} = "01" THEN COL.2 = 0 WRITE(DEST=FILE={ROUTES.MIDDLE}) ENDIF`
	m := importShop(t, compose.View{Sources: sources{{Record: "SALES", Output: routing}}, Columns: columns{
		{Format: "ALNUM 2", Logic: "{STORE}"}, {Format: money, Logic: "{AMOUNT} * 2"},
	}})
	expect(t, m.sameValues(t), map[string][]string{"SMALL": {"09|0.1"}, "MIDDLE": {"01|3", "01|0", "02|19.98", "**|0"}, "LARGE": {"**|20"}})
}

func TestATokenIsReadThroughAnotherLayout(t *testing.T) {
	writer := compose.View{Sources: sources{{Record: "SALES", Output: "WRITE(DEST=FILE={ORDERS.ORDERS})"}}, Columns: columns{
		{Format: "ALNUM 4", Logic: "{IF}"}, {Format: "ALNUM 2", Logic: "{STORE}"}, {Format: "NUMER 8 CYMD", Logic: "{SOLD}"}, {Format: "MSKNM 7 RN12Y", Logic: "1 - {AMOUNT}"},
	}}
	reader := compose.View{Sources: sources{{Record: "ORDERS", Filter: "SELECTIF(<ZONED>{YEAR} = RUNYEAR())"}}, Columns: columns{
		{Format: "ALNUM 6", Logic: "{PLACE}"}, {Format: "PACKD 2", Logic: "{MONTH}"}, {Format: "ALNUM 9", Logic: "{REST}"},
	}}
	expect(t, importShop(t, writer, reader).sameValues(t), map[string][]string{
		"F0000002": {"tea 01|1|05  0.50-", "mugs02|2|09  8.99-", "mugs01|3|20  9.00-", " tea09|3|21  0.95"},
	})
}

func TestCopiedRecordsAreReadThroughAnotherLayout(t *testing.T) {
	writer := compose.View{Sources: sources{{Record: "SALES", Filter: `SKIPIF({STORE} = "01") WRITE(SOURCE=INPUT,DEST=FILE={COPIES.COPIES})`, Output: " "}}}
	reader := compose.View{Sources: sources{{Record: "ORDERS", File: "COPIES"}}, Columns: columns{{Format: "ALNUM 6", Logic: "{PLACE}"}, {Format: "NUMER 2", Logic: "{MONTH}"}}}
	expect(t, importShop(t, writer, reader).sameValues(t), map[string][]string{"F0000002": {"02mugs|2", "09 tea|3"}})
}

func TestOnlyZerosAndNinesAreOpenEffectiveDates(t *testing.T) {
	ends := compose.View{Sources: sales, Columns: columns{{Format: "ALNUM 8 CYMD", Logic: "{Store.FROM,{SOLD}}"}, {Format: "ALNUM 8 CYMD", Logic: "{Store.TO,{SOLD}}"}}}
	expect(t, importShop(t, ends).sameValues(t), map[string][]string{"F0000001": {"20260101|20260131", "00000000|99999999", "20260201|99999999", "|"}})

	m := importWith(t, append(words{"S0320260101202631121"}, stores...), ends)
	_, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: words{m.pass}}, pipeline.Options{Out: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "there is no month 31") {
		t.Errorf("got %v", err)
	}
}

func TestADateThatIsOnlyCopiedNeedNotBeValid(t *testing.T) {
	ends := compose.View{Sources: sources{{Record: "VERSIONS", File: "STORES"}}, Columns: columns{{Format: "ALNUM 8 CYMD", Logic: "{TO}"}}}
	expect(t, importShop(t, ends).sameValues(t), map[string][]string{"F0000001": {"20260131", "99999999", "99999999", "99999999"}})
}

func TestWhatIsNotCarriedOverIsNamed(t *testing.T) {
	one := func(format, logic string) compose.View {
		return compose.View{Sources: sales, Columns: columns{{Format: "ALNUM 2", Logic: "{STORE}"}, {Format: format, Logic: logic}}}
	}
	writing := func(logic string) compose.View {
		view := one("ALNUM 1", `"x"`)
		view.Sources = sources{{Record: "SALES", Output: logic}}
		return view
	}
	for says, view := range map[string]compose.View{
		"differs: column column_2: z/OS rounds a quotient":    one("PACKD 4.2", "{AMOUNT} / 12 * 6"),
		"differs: column column_2: where its logic assigns":   one("ALNUM 1", `IF {AMOUNT} > 1 THEN COLUMN = "x" ENDIF`),
		"differs: its records do not pass through the write":  writing("WRITE(USEREXIT={SCRUB})"),
		"left out: column column_2: COL.2 is read before":     one("PACKD 4.2", "COL.2 + {AMOUNT}"),
		"left out: column missing: SALES has no valid field":  one("ALNUM 1", "{MISSING}"),
		"left out: column column_2: SUBSTR reaches outside":   one("ALNUM 1", "SUBSTR({STORE}, 0, 1)"),
		"left out: a pass file refuses it: ":                  one("PACKD 3", `DAYSBETWEEN({SOLD}, DATE("99999999", CCYYMMDD))`),
		"left out: View-Column of View1: FLDFMTCD is \"ODD\"": one("ODD 1", "1"),
	} {
		m := importShop(t, view, one("ALNUM 1", `"fine"`))
		var notes string
		for _, note := range m.views[0].Notes {
			notes += fmt.Sprintf("%s: %s\n", note.Fate, note.Text)
		}
		_, text, _ := strings.Cut(says, ": ")
		if !strings.Contains(notes, says) || !strings.Contains(string(read(t, m.pass)), text) || m.views[1].Fate() != importer.Whole {
			t.Errorf("want %s; got\n%s%s", says, notes, read(t, m.pass))
		}
	}
}

func TestAFailedLookupInATotalStillStops(t *testing.T) {
	export := compose.View{Type: "SUMRY", Sources: sales, Columns: columns{{Format: "EDNUM 9.2", Logic: "{AMOUNT} * {Store.REGION}", Subtotal: "SUM"}}}
	e := shop(export)
	result, err := importer.Import(importer.Request{Documents: []views.Document{{Path: "shop.xml", Content: e.XML()}}})
	if text := string(result.PassFile); err != nil || strings.Contains(text, "default") || strings.Contains(text, "optional") {
		t.Errorf("got %v and\n%s", err, text)
	}
}

// FuzzImport holds that any export is either refused or rewritten, without a panic.
func FuzzImport(f *testing.F) {
	f.Add(shop(wholeViews...).XML())
	f.Add(shop(compose.View{Type: "SUMRY HCOPY", Sources: sales, Columns: columns{
		{Format: "ALNUM 2", Logic: "{STORE}", Sort: "ASCND", Title: "Region.NAME"},
		{Format: "MSKNM 9 LY12Y", Logic: `IF {Region.NAME,{SOLD}} = "x" THEN COLUMN = {AMOUNT} ENDIF`, Subtotal: "SUM", Calculate: "COLUMN = COL.1"},
	}}).XML())
	f.Fuzz(func(t *testing.T, xml []byte) {
		result, err := importer.Import(importer.Request{Documents: []views.Document{{Path: "shop.xml", Content: xml}}})
		if err == nil && !strings.Contains(string(result.PassFile), "\nviews:\n") {
			t.Errorf("no views in\n%s", result.PassFile)
		}
	})
}
