package xlsx

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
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

// write writes one workbook, whose sheets wait in the book's spool.
func (b *Book) write(ctx context.Context, w *workbook) error {
	slices.SortFunc(w.sheets, func(x, y finishedSheet) int { return slices.Compare(x.place[:], y.place[:]) })
	out, err := w.spec.Create(ctx)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	archive := zip.NewWriter(buffered)
	for _, part := range parts(w.sheets, &b.styles) {
		to, err := archive.CreateHeader(entry(part.name))
		if err != nil {
			return err
		}
		if _, err := io.WriteString(to, declaration+part.xml); err != nil {
			return err
		}
	}
	var rows int64
	for i, s := range w.sheets {
		rows += s.rows
		header := entry(fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1))
		header.CRC32, header.UncompressedSize64, header.CompressedSize64 = s.crc, uint64(s.size), uint64(s.deflated)
		to, err := createRaw(archive, header)
		if err != nil {
			return err
		}
		if _, err := io.Copy(to, b.spool.Section(s.offset, s.deflated)); err != nil {
			return err
		}
	}
	if err := cmp.Or(archive.Close(), buffered.Flush()); err != nil {
		return err
	}
	return out.Finish(rows)
}

type part struct{ name, xml string }

// parts returns all of the workbook but its sheets.
func parts(list []finishedSheet, styles *styles) []part {
	var types, relations, sheets, repeated []byte
	names := sheetNames{}
	for i, s := range list {
		n, name := i+1, appendEscaped(nil, []byte(names.add(s.name)))
		types = fmt.Appendf(types, `<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="%sworksheet+xml"/>`, n, contentType)
		relations = append(relations, relation(n, "worksheet", fmt.Sprintf("worksheets/sheet%d.xml", n))...)
		sheets = fmt.Appendf(sheets, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, name, n)
		repeated = fmt.Appendf(repeated, `<definedName name="_xlnm.Print_Titles" localSheetId="%d">'%s'!$1:$%d</definedName>`, i, name, s.headingRows)
	}
	relationships := func(list string) string {
		return `<Relationships xmlns="` + packageSpace + `relationships">` + list + `</Relationships>`
	}
	return []part{
		{"[Content_Types].xml", `<Types xmlns="` + packageSpace + `content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + contentType + `styles+xml"/>` + string(types) + `</Types>`},
		{"_rels/.rels", relationships(relation(1, "officeDocument", "xl/workbook.xml"))},
		{"xl/workbook.xml", `<workbook xmlns="` + mainSpace + `" xmlns:r="` + relationSpace + `">` +
			`<bookViews><workbookView/></bookViews><sheets>` + string(sheets) + `</sheets><definedNames>` + string(repeated) + `</definedNames></workbook>`},
		{"xl/_rels/workbook.xml.rels", relationships(string(relations) + relation(len(list)+1, "styles", "styles.xml"))},
		{"xl/styles.xml", styles.xml()},
	}
}

func relation(id int, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, id, relationSpace, kind, target)
}

// sheetNames are the names that a workbook has given, in upper case, since Excel ignores case.
type sheetNames map[string]bool

// add returns the nearest name to the one wanted that Excel accepts, and that no sheet has yet.
func (taken sheetNames) add(wanted string) string {
	const longest = 31
	stem := []rune(strings.Map(func(r rune) rune {
		if strings.ContainsRune(`\/?*[]:'`, r) || !unicode.IsPrint(r) || utf16.RuneLen(r) != 1 {
			return '_'
		}
		return r
	}, cmp.Or(wanted, "Sheet")))
	suffix := ""
	if strings.EqualFold(wanted, "History") { // reserved
		suffix = "_"
	}
	for n := 2; ; n++ {
		name := string(stem[:min(len(stem), longest-len(suffix))]) + suffix
		if folded := strings.ToUpper(strings.ToLower(name)); !taken[folded] {
			taken[folded] = true
			return name
		}
		suffix = fmt.Sprintf(" (%d)", n)
	}
}
