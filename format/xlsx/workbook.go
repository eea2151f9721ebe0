package xlsx

import (
	"archive/zip"
	"bufio"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/onepass/onepass/format/compress"
	"github.com/onepass/onepass/internal/value"
)

const (
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	mainSpace     = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	packageSpace  = "http://schemas.openxmlformats.org/package/2006/"
	relationSpace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	contentType   = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	sheetEnd = `</sheetData><pageMargins left="0.5" right="0.5" top="0.6" bottom="0.7" header="0.3" footer="0.3"/>` +
		`<pageSetup orientation="landscape" fitToHeight="0"/>` +
		`<headerFooter><oddFooter>&amp;L&amp;A&amp;R&amp;P / &amp;N</oddFooter></headerFooter></worksheet>`
)

func (f *file) writeWorkbook() error {
	buffered := bufio.NewWriterSize(f.out, 64<<10)
	archive := zip.NewWriter(buffered)
	for _, part := range f.parts() {
		w, err := archive.CreateHeader(entry(part.name))
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, declaration+part.xml); err != nil {
			return err
		}
	}
	for i, s := range f.sheets {
		if err := f.writeSheet(archive, fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1), s); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

type part struct{ name, xml string }

// parts returns all of the workbook but its sheets.
func (f *file) parts() []part {
	var types, relations, sheets, repeated string
	for i := range f.sheets {
		n, name := i+1, appendEscaped(nil, []byte(sheetName(f.spec.View, i+1)))
		types += fmt.Sprintf(`<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="%sworksheet+xml"/>`, n, contentType)
		relations += relation(n, "worksheet", fmt.Sprintf("worksheets/sheet%d.xml", n))
		sheets += fmt.Sprintf(`<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, name, n)
		repeated += fmt.Sprintf(`<definedName name="_xlnm.Print_Titles" localSheetId="%d">'%s'!$1:$%d</definedName>`, i, name, f.headingRows())
	}
	relationships := func(list string) string {
		return `<Relationships xmlns="` + packageSpace + `relationships">` + list + `</Relationships>`
	}
	return []part{
		{"[Content_Types].xml", `<Types xmlns="` + packageSpace + `content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + contentType + `styles+xml"/>` + types + `</Types>`},
		{"_rels/.rels", relationships(relation(1, "officeDocument", "xl/workbook.xml"))},
		{"xl/workbook.xml", `<workbook xmlns="` + mainSpace + `" xmlns:r="` + relationSpace + `">` +
			`<bookViews><workbookView/></bookViews><sheets>` + sheets + `</sheets><definedNames>` + repeated + `</definedNames></workbook>`},
		{"xl/_rels/workbook.xml.rels", relationships(relations + relation(len(f.sheets)+1, "styles", "styles.xml"))},
		{"xl/styles.xml", f.styles.xml()},
	}
}

func relation(id int, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, id, relationSpace, kind, target)
}

// sheetName returns a name that Excel accepts for the nth sheet of a view.
func sheetName(view string, n int) string {
	const longest = 31
	name := []rune(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`\/?*[]:'`, r) || !unicode.IsPrint(r) || utf16.RuneLen(r) != 1 {
			return '_'
		}
		return r
	}, cmp.Or(view, "Sheet")))
	suffix := ""
	if n > 1 {
		suffix = fmt.Sprintf(" (%d)", n)
	} else if strings.EqualFold(view, "History") { // reserved
		suffix = "_"
	}
	return string(name[:min(len(name), longest-len(suffix))]) + suffix
}

// writeSheet puts a sheet's start before its lines, which are deflated already.
func (f *file) writeSheet(archive *zip.Writer, name string, s *sheet) error {
	start := f.sheetStart(s)
	deflated, err := compress.DeflateBlock(nil, start, false)
	if err != nil {
		return err
	}
	size, crc := s.deflated.Sum()
	header := entry(name)
	header.CRC32 = joinCRC(crc32.ChecksumIEEE(start), crc, size)
	header.UncompressedSize64 = uint64(int64(len(start)) + size)
	header.CompressedSize64 = uint64(int64(len(deflated)) + s.spool.Len())
	w, err := createRaw(archive, header)
	if err != nil {
		return err
	}
	if _, err := w.Write(deflated); err != nil {
		return err
	}
	_, err = io.Copy(w, s.spool.Reader())
	return err
}

func (f *file) headingRows() int {
	if f.spec.Title != "" {
		return 2
	}
	return 1
}

func (f *file) sheetStart(s *sheet) []byte {
	const narrowest, widest, margin = 6, 60, 3
	top := f.headingRows()
	xml := fmt.Appendf(nil, declaration+`<worksheet xmlns="`+mainSpace+`"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>`+
		`<dimension ref="A1:%s%d"/><sheetViews><sheetView workbookViewId="0">`+
		`<pane ySplit="%d" topLeftCell="A%d" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`+
		`<sheetFormatPr defaultRowHeight="15" outlineLevelRow="%d"/><cols>`,
		columnLetters(len(f.columns)), top+s.lines, top, top+1, min(f.spec.Levels, deepestOutline))
	for i, c := range f.columns {
		width := max(f.widths[i], utf8.RuneCountInString(c.Label()), narrowest)
		// Capitals and bold figures are wider than the digits that widths count.
		xml = fmt.Appendf(xml, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(width+width/8+margin, widest))
	}
	xml = append(xml, "</cols><sheetData>"...)
	if f.spec.Title != "" {
		xml = append(appendText(append(xml, `<row r="1" ht="22" customHeight="1">`...), titleStyle, []byte(f.spec.Title)), "</row>"...)
	}
	xml = append(openRow(xml, top), '>')
	for _, c := range f.columns {
		look := headingStyle
		if c.Kind != value.KindText && c.Kind != value.KindBytes {
			look = figureHeadingStyle
		}
		xml = appendText(xml, look, []byte(c.Label()))
	}
	return append(xml, "</row>\n"...)
}

// columnLetters names the nth column, from 1.
func columnLetters(n int) string {
	if n <= 26 {
		return string(rune('A' + max(n, 1) - 1))
	}
	return columnLetters((n-1)/26) + columnLetters((n-1)%26+1)
}
