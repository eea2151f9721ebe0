package xlsx

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"unicode/utf8"

	"github.com/onepass/onepass/format/compress"
	"github.com/onepass/onepass/value"
)

// handOver gives the book each of the file's sheets: its start, and then its lines, which are deflated already.
func (f *file) handOver() error {
	for i, s := range f.sheets {
		start := f.sheetStart(s)
		deflated, err := compress.DeflateBlock(nil, start, false)
		if err != nil {
			return err
		}
		size, crc := s.deflated.Sum()
		finished := finishedSheet{
			place: [...]int{f.view, f.spec.Rank, i}, name: cmp.Or(f.spec.Sheet, f.spec.View), headingRows: f.headingRows(),
			crc: joinCRC(crc32.ChecksumIEEE(start), crc, size), size: int64(len(start)) + size,
		}
		if i == 0 {
			finished.rows = f.Rows()
		}
		if err := f.book.take(&f.spec, finished, io.MultiReader(bytes.NewReader(deflated), s.spool.Reader())); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) headingRows() int {
	if f.spec.Title != "" {
		return 2
	}
	return 1
}

func (f *file) sheetStart(s *sheet) []byte {
	const narrowest, widest, margin = 6, 60, 3
	top, outline, outlineLevels := f.headingRows(), "", min(f.spec.Levels, deepestOutline)
	if f.tree != nil {
		outline, outlineLevels = `<outlinePr summaryBelow="0"/>`, min(f.deepest, deepestOutline)
	}
	xml := fmt.Appendf(nil, declaration+`<worksheet xmlns="`+mainSpace+`"><sheetPr>%s<pageSetUpPr fitToPage="1"/></sheetPr>`+
		`<dimension ref="A1:%s%d"/><sheetViews><sheetView workbookViewId="0">`+
		`<pane ySplit="%d" topLeftCell="A%d" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`+
		`<sheetFormatPr defaultRowHeight="15" outlineLevelRow="%d"/><cols>`,
		outline, value.ColumnLetters(len(f.columns)), top+s.lines, top, top+1, outlineLevels)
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
