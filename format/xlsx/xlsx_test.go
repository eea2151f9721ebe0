package xlsx

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// read opens a workbook, once the zip reader has checked every part's CRC.
func read(data []byte) *excelize.File {
	for _, part := range must(zip.NewReader(bytes.NewReader(data), int64(len(data)))).File {
		must(io.Copy(io.Discard, must(part.Open())))
	}
	return must(excelize.OpenReader(bytes.NewReader(data)))
}

func withRows(most int) output.Opener {
	return func(ctx context.Context, spec output.Spec) (output.File, error) { return openAlone(ctx, spec, most) }
}

func TestValuesOverSeveralSheets(t *testing.T) {
	table := outputtest.Random("a.xlsx", 1, 5000)
	table.View = "a view: with [a name] that is far too long"
	book := read(table.Bytes(t, withRows(3001)))
	if got := book.GetSheetList(); !slices.Equal(got, []string{"a view_ with _a name_ that is f", "a view_ with _a name_ that  (2)"}) {
		t.Fatalf("sheets %q", got)
	}
	lines := table.Lines
	for _, sheet := range book.GetSheetList() {
		rows := must(book.GetRows(sheet, excelize.Options{RawCellValue: true}))
		if rows[0][0] != "host" || len(rows)-1 != min(3000, len(lines)) {
			t.Fatalf("%d rows under %q", len(rows), rows[0])
		}
		for i, row := range rows[1:] {
			row = append(row, make([]string, len(table.Columns))...)
			for k, want := range lines[i] {
				want = strings.TrimPrefix(want, outputtest.Empty)
				if want != "" && table.Columns[k].Kind == value.KindDate {
					var serial float64
					must(fmt.Sscan(row[k], &serial))
					row[k] = must(excelize.ExcelDateToTime(serial, false)).Format("2006-01-02")
				}
				if row[k] != want {
					t.Fatalf("row %d, %s: got %q, want %q", i, table.Columns[k].Name, row[k], want)
				}
			}
		}
		lines = lines[len(rows)-1:]
	}
	table.Fails(t, withRows(2), "at most 200 sheets")
}

func TestAMaskThatBlanksZeroKeepsTheNumber(t *testing.T) {
	for mask, format := range map[value.Mask]string{"LNN0N": "#", "RYN0N": `#,###_-;#,###\-`} {
		column := outputtest.Number("", 9, 1)
		column.Format.Mask, column.Optional = mask, true
		book := read(outputtest.New("a.xlsx", []output.Column{column}, []string{"0.0"}, []string{"0.4"}, []string{outputtest.Empty}).Bytes(t, Open))
		for place, want := range map[string]string{"A2": "0.0", "A3": "0.4", "A4": ""} {
			if got := must(book.GetCellValue("view", place, excelize.Options{RawCellValue: true})); got != want {
				t.Errorf("%s: %s holds %q, want %q", mask, place, got, want)
			}
		}
		if got := must(book.GetStyle(must(book.GetCellStyle("view", "A2")))).CustomNumFmt; got == nil || *got != format {
			t.Errorf("%s: the zero lacks the format %s", mask, format)
		}
	}
}

func TestCells(t *testing.T) {
	spelled, masked := outputtest.Date("", value.Day), outputtest.Number("", 9, 2)
	spelled.DateLook, masked.Format.Mask = "DD/MM/CCYY", "PY12Y"
	for _, test := range []struct {
		column      output.Column
		text, shown string
		isText      bool
	}{
		{outputtest.Number("", 38, 0), "999999999999999", "999999999999999", false},
		{outputtest.Number("", 38, 0), "1000000000000001", "1000000000000001", true},
		{outputtest.Number("", 38, 8), "12345678.50000000", "12,345,678.50000000", false},
		{outputtest.Number("", 38, 2), "-12345678901234.56", "-12345678901234.56", true},
		{masked, "-1234.50", "(1,234.50)", false},
		{spelled, "2026-01-31", "31/01/2026", false},
		{outputtest.Date("", value.Day), "1899-12-31", "1899-12-31", true},
		{outputtest.Date("", value.Month), "2026-02", "2026-02", false},
		{outputtest.Date("", value.Moment), "2026-01-31 23:59:58", "2026-01-31 23:59:58", false},
		{outputtest.Date("", value.Clock), "07:08:09", "07:08:09", false},
		{outputtest.Text("", value.UTF8), "=1+1", "=1+1", true},
		{outputtest.Text("", value.UTF8), "007", "007", true},
		{outputtest.Text("", value.UTF8), " a\x01_x0041_\r\n", " a\x01_x0041_\r\n", true},
	} {
		book := read(outputtest.New("a.xlsx", []output.Column{test.column}, []string{test.text}).Bytes(t, Open))
		shown := must(book.GetCellValue("view", "A2"))
		isText := must(book.GetCellType("view", "A2")) == excelize.CellTypeInlineString
		if shown != test.shown || isText != test.isText || must(book.GetCellFormula("view", "A2")) != "" {
			t.Errorf("%q is shown as %q; text: %v", test.text, shown, isText)
		}
	}
	outputtest.New("a.xlsx", []output.Column{outputtest.Text("memo", value.UTF8)}, []string{strings.Repeat("x", 40000)}).Fails(t, Open, "column memo: text of 40000")
}

func ledger() *outputtest.Table {
	table := outputtest.Ledger("a.xlsx")
	table.Title = "Ledger"
	table.Trailer = []views.TrailerItem{{Aggregate: views.Count}}
	return table
}

func TestGroupsFold(t *testing.T) {
	book := read(ledger().Bytes(t, Open))
	var levels []uint8
	for row := range 12 {
		levels = append(levels, must(book.GetRowOutlineLevel("view", row+1)))
	}
	if want := []uint8{0, 0, 3, 3, 2, 3, 2, 1, 3, 2, 1, 0}; !slices.Equal(levels, want) {
		t.Errorf("outline %v, want %v", levels, want)
	}
	if panes := must(book.GetPanes("view")); !panes.Freeze || panes.YSplit != 2 {
		t.Errorf("panes %+v", panes)
	}
	if width := must(book.GetColWidth("view", "E")); width < float64(len("12345678902470334.40")) {
		t.Errorf("the amounts have a width of %v", width)
	}
}

func TestLibreOfficeOpensIt(t *testing.T) {
	profile := "-env:UserInstallation=file:///" + strings.TrimPrefix(filepath.ToSlash(t.TempDir()), "/")
	_, folder := outputtest.Run(t, "a.xlsx", ledger().Bytes(t, Open), "soffice", profile, "--headless", "--convert-to", "csv:Text - txt - csv (StarCalc):59,34,76,,,1033", "a.xlsx")
	const want = `Ledger;;;;
entity;account;posted;memo;amount
North;Cash;2026-01-05;Opening float;1,200.00
North;Cash;2026-01-31;=SUM(A1:A9);-0.50
North;Cash total;;;1,199.50
North;Fees;2026-02-01;<script>alert(1)</script>;1,234,567.89
North;Fees total;;;1,234,567.89
North total;;;;1,235,767.39
South;Cash;2026-03-15;Zürich & Genève;12345678901234567.01
South;Cash total;;;12345678901234567.01
South total;;;;12345678901234567.01
Grand total;;;;12345678902470334.40
TRAILER  count 4;;;;
`
	if got := strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(folder, "a.csv")))), "\r", ""); got != want {
		t.Errorf("got\n%s", got)
	}
}
