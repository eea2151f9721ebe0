package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"io"
	"strings"
	"testing"
)

const (
	sharedXML = `<sst><si><t>a &amp; b</t></si><si><r><t>Zü</t></r><r><t xml:space="preserve">rich, "N"</t></r><rPh><t>no</t></rPh></si><si/></sst>`
	stylesXML = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="d\ mmm"/><numFmt numFmtId="165" formatCode="#,##0 &quot;days&quot;;[Red]0"/></numFmts>` +
		`<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>` +
		`<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="22"/><xf numFmtId="21"/></cellXfs></styleSheet>`
)

// bookOf makes a workbook whose sheets, named A, B and so on, have these rows.
func bookOf(properties string, sheets ...string) []byte {
	parts := map[string]string{
		"_rels/.rels": `<Relationships><Relationship Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/s.xml":    sharedXML, "xl/styles.xml": stylesXML,
	}
	list, links := "", `<Relationship Type="x/sharedStrings" Target="/xl/s.xml"/><Relationship Type="x/styles" Target="styles.xml"/>`
	for i, rows := range sheets {
		name := string(rune('A' + i))
		list += `<sheet name="` + name + `" r:id="` + name + `"/>`
		links += `<Relationship Id="` + name + `" Type="x/worksheet" Target="` + name + `.xml"/>`
		parts["xl/"+name+".xml"] = `<?xml version="1.0"?><worksheet><sheetData>` + rows + `</sheetData></worksheet>`
	}
	parts["xl/workbook.xml"] = `<workbook xmlns:r="r">` + properties + `<sheets>` + list + `</sheets></workbook>`
	parts["xl/_rels/workbook.xml.rels"] = `<Relationships>` + links + `</Relationships>`
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = io.WriteString(w, content)
	}
	_ = archive.Close()
	return file.Bytes()
}

func read(file []byte, options Options) (string, error) {
	rows, err := Open(bytes.NewReader(file), int64(len(file)), options)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	text, err := io.ReadAll(rows)
	return string(text), err
}

var cellsAndValues = map[string]string{
	`<c t="s"><v>0</v></c>`: "a & b",
	`<c t='s'><v>1</v></c>`: `"Zürich, ""N"""`,
	`<c t="inlineStr"><is><t>a_x000D_<![CDATA[<b>]]>_x005F_x0041_<!-- > --></t></is></c>`: "\"a\r<b>_x0041_\"",
	`<x:c t="str" note="a>b"><x:f>A1&gt;1</x:f><x:v>007</x:v></x:c>`:                      "007",
	`<c><v>19.989999999999998</v></c>`:                                                    "19.99",
	`<c><v>7.4999999999999997E-2</v></c>`:                                                 "0.075",
	`<c s="2"><v>46053</v></c>`:                                                           "46053",
	`<c s="1"><v>46053</v></c>`:                                                           "2026-01-31",
	`<c s="1"><v>59</v></c>`:                                                              "1900-02-28",
	`<c s="1"><v>60</v></c>`:                                                              "60",
	`<c s="1"><v>-1</v></c>`:                                                              "-1",
	`<c s="1"><v>46053.5</v></c>`:                                                         "2026-01-31T12:00:00",
	`<c s="3"><v>46053.9999999999</v></c>`:                                                "2026-02-01T00:00:00",
	`<c s="4"><v>0.4309027777777778</v></c>`:                                              "10:20:30",
	`<c t="b"><v>1</v></c>`:                                                               "TRUE",
	`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`:                                               "#DIV/0!",
	`<c><f>SUM(A1:A2)</f><v/></c>`:                                                        uncalculated,
}

func TestCellsAreReadByTheirStoredValues(t *testing.T) {
	for cell, want := range cellsAndValues {
		if got, err := read(bookOf("", "<row>"+cell+"</row>"), Options{}); got != want+"\n" || err != nil {
			t.Errorf("%s gives %q, %v; want %q", cell, got, err, want)
		}
	}
	got, err := read(bookOf(`<workbookPr date1904="1"/>`, `<row><c s="1"><v>44591</v></c><c><v>1.5</v></c></row>`), Options{Point: ','})
	if got != "2026-01-31,\"1,5\"\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRowsAreEvenAndKeepTheirNumbers(t *testing.T) {
	file := bookOf("", `<row r="2"><c r="B2"><v>1</v></c></row><row r="3"><c r="A3" t="s"><v>2</v></c></row><row r="4"/><row r="7"><c><v>2</v></c><c r="C7"><v>3</v></c><c r="Z7" s="1"/></row>`)
	rows, err := Open(bytes.NewReader(file), int64(len(file)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	if text, _ := io.ReadAll(rows); string(text) != ",1,\n2,,3\n" || rows.RowOf([]byte("2,,3"), 1) != 7 {
		t.Errorf("got %q", text)
	}
}

func TestSheetsAndRefusals(t *testing.T) {
	const one, two = "<row><c><v>1</v></c></row>", "<row><c><v>2</v></c></row>"
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, _ = archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	_ = archive.Close()
	for _, c := range []struct {
		file        []byte
		sheet, want string
	}{
		{bookOf("", "", two, "<row/>"), "", "2\n"},
		{bookOf("", one, two), "b", "2\n"},
		{bookOf("", one, two), "", "several sheets (A, B)"},
		{bookOf("", one, two), "C", "no sheet C; it has A, B"},
		{bookOf("", `<row><c t="s"><v>9</v></c></row>`), "", "a text that it lacks"},
		{bookOf("", `<row><c r="B1"><v>1</v></c><c r="A1"><v>1</v></c></row>`), "", "out of order"},
		{bookOf("", one+`<row><c><v>1`), "", "ends too soon"},
		{bytes.Replace(bookOf("", one), []byte("<v>1"), []byte("<v>7"), 1), "", "checksum"},
		{bookOf(strings.Repeat("<a>", 100), one), "", "nested past the limit"},
		{bookOf("", "<row><c><v>"+strings.Repeat("1", 3*longestToken)), "", "past the limit"},
		{bomb.Bytes(), "", "past the limit"},
		{[]byte("\xD0\xCF\x11\xE0\xA1"), "", "old .xls"},
		{nil, "", "not an .xlsx"},
	} {
		got, err := read(c.file, Options{Sheet: c.sheet})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("got %.200q, want %q", got, c.want)
		}
	}
}

func TestTheHeadingsChooseASheet(t *testing.T) {
	const title, header, record = `<row><c t="s"><v>1</v></c></row>`, `<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>`, "<row><c><v>1</v></c><c><v>2</v></c></row>"
	options := Options{IsHeader: func(cells []string) bool { return len(cells) == 2 && cells[1] == `Zürich, "N"` }}
	if got, err := read(bookOf("", title, title+header+record), options); !strings.HasSuffix(got, "1,2\n") {
		t.Errorf("beside notes: %q, %v", got, err)
	}
	for _, other := range []string{header, record} {
		if _, err := read(bookOf("", header+record, other), options); err == nil || !strings.Contains(err.Error(), "several sheets") {
			t.Errorf("beside %s: %v", other, err)
		}
	}
}

// FuzzWorkbook takes its bytes both as a whole file, and as the rows of a sheet in a sound archive.
func FuzzWorkbook(f *testing.F) {
	for cell := range cellsAndValues {
		f.Add([]byte(`<row r="3">` + cell + "</row>"))
	}
	f.Add(bookOf("", "<row><c><v>1</v></c></row>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, bookOf("", string(data))} {
			if text, err := read(file, Options{}); err == nil {
				// The reader insists on rows of one width.
				if _, err := csv.NewReader(strings.NewReader(text)).ReadAll(); err != nil {
					t.Errorf("%q: %v", text, err)
				}
			}
		}
	})
}
