package workbench_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/onepass/onepass/internal/tests/golden"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
	"github.com/onepass/onepass/views/workbench/compose"
)

// exampleFolder is testdata/workbench at the project's root, from this package's testdata.
const exampleFolder = "../../../testdata/workbench/"

func example() compose.Export {
	spaced := cells{"SPACESBEFORECOLUMN": 2}
	return compose.Export{
		Records: records{
			{Name: "SALES", Fields: words{"STORE ALNUM 3", "PRODUCT ALNUM 4", "SOLD NUMER 8 CYMD", "QUANTITY PACKD 3 signed"}},
			{Name: "PRICES", Key: words{"PRODUCT"}, From: "VALID_FROM", Fields: words{"PRODUCT ALNUM 4", "VALID_FROM NUMER 8 CYMD", "NAME ALNUM 12", "PRICE PACKD 4.2 signed"}},
		},
		Lookups: lookups{{Name: "Price", From: "SALES", Steps: steps{{Record: "PRICES", Key: words{"SALES.PRODUCT"}}}}},
		Views: []compose.View{
			{ID: 101, Name: "Sales_by_store", Type: "SUMRY HCOPY", Header: words{"Sales by store"}, Sources: sources{{Record: "SALES"}}, Columns: columns{
				{Format: "ALNUM 3", Logic: "{STORE}", Sort: "ASCND", Heading: "Store", Cells: cells{"SUBTLABEL": "Total"}},
				{Format: "ALNUM 12", Logic: "{Price.NAME,{SOLD}}", Sort: "ASCND", Heading: "Product", Cells: spaced, KeyCells: cells{"SORTKEYDISPLAYCD": "ASDTA"}},
				{Format: "MSKNM 8 LY10N", Logic: "{QUANTITY}", Subtotal: "SUM", Heading: "Quantity", Cells: spaced},
				{Format: "MSKNM 12.2 LY12Y", Logic: "{QUANTITY} * {Price.PRICE,{SOLD}}", Subtotal: "SUM", Heading: "Value", Cells: spaced},
			}},
			{ID: 102, Name: "Returns", Sources: sources{{Record: "SALES", Filter: "SELECTIF({QUANTITY} < 0)"}}, Columns: columns{
				{Format: "ALNUM 4", Logic: "{STORE}"}, {Format: "ALNUM 11 C-M-D", Logic: "{SOLD}"},
				{Format: "ALNUM 12", Logic: "{Price.NAME,{SOLD}}", Heading: "Product"}, {Format: "EDNUM 5 signed", Logic: "{QUANTITY}"},
			}},
		},
	}
}

// TestExample runs the export of docs/genevaers.md. With -update it writes the export and its data too.
func TestExample(t *testing.T) {
	golden.Check(t, exampleFolder+"sales.xml", example().XML())
	golden.Check(t, exampleFolder+"sales.dat", variable(
		"N01;TEA ;20260105;<00120C>|S07;MUGS;20260109;<00015C>|N01;MUGS;20260120;<00040C>|"+
			"N01;TEA ;20260203;<00200C>|S07;MUGS;20260211;<00003D>|S07;TEA ;20260214;<00075C>"))
	golden.Check(t, exampleFolder+"prices.dat", variable(
		"MUGS;20250101;Mug, blue   ;<0001250C>|TEA ;20250101;Tea, 250 g  ;<0000640C>|TEA ;20260201;Tea, 250 g  ;<0000695C>"))

	folder, out := filepath.Join("testdata", exampleFolder), t.TempDir()
	pass := pipeline.Pass{Definitions: words{filepath.Join(folder, "sales.xml")}}
	for _, dd := range (words{
		"SALES=" + filepath.Join(folder, "sales.dat,recfm=VB"), "PRICES=" + filepath.Join(folder, "prices.dat,recfm=VB"),
		"F0000101=" + filepath.Join(out, "report.txt,encoding=utf-8"), "F0000102=" + filepath.Join(out, "returns.txt,encoding=utf-8"),
	}) {
		binding, err := pipeline.ParseBinding(dd)
		if err != nil {
			t.Fatal(err)
		}
		pass.Bindings = append(pass.Bindings, binding)
	}
	if _, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: out}); err != nil {
		t.Fatal(err)
	}
	if _, err := author.Import(filepath.Join(out, "imported.yaml"), author.ImportOptions{Exports: pass.Definitions}); err != nil {
		t.Fatal(err)
	}
	for _, name := range (words{"report.txt", "returns.txt", "imported.yaml"}) {
		got, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			t.Fatal(err)
		}
		golden.Check(t, name, got)
	}
}
