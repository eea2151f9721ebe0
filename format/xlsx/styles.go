package xlsx

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
)

// style numbers a cell's look, by its place in styles.xml. Most come in pairs.
type style int

const (
	// onTotal is added to a style for a total line, which is bold and ruled.
	onTotal style = 1

	plainStyle style = 0
	// figureStyle is for a number or date that has to be text.
	figureStyle style = 2
	// These three are never on a total line.
	headingStyle       style = 4
	figureHeadingStyle style = 5
	titleStyle         style = 6
	// firstFormat starts the pairs of the number formats.
	firstFormat style = 7
)

// open appends the start of a cell's tag.
func (s style) open(dst []byte) []byte {
	if s == plainStyle {
		return append(dst, "<c"...)
	}
	return append(strconv.AppendInt(append(dst, `<c s="`...), int64(s), 10), '"')
}

// styles lists the workbook's number formats.
type styles struct{ formats []string }

// indented stands among the formats for text that is indented by so many steps. No format starts as it does.
func indented(steps int) string { return indentMark + strconv.Itoa(steps) }

const indentMark = "\t"

// addIndents adds a pair of styles for each step of a tree, and returns the first.
func (s *styles) addIndents() style {
	for steps := range output.DeepestIndent + 1 {
		s.add(indented(steps))
	}
	return s.add(indented(0))
}

func (s *styles) add(format string) style {
	if format == "" {
		return plainStyle
	}
	if !slices.Contains(s.formats, format) {
		s.formats = append(s.formats, format)
	}
	return firstFormat + 2*style(slices.Index(s.formats, format))
}

func (s *styles) xml() string {
	const (
		firstCustom = 164
		total       = ` fontId="1" fillId="0" borderId="1" applyFont="1" applyBorder="1"`
		row         = ` fontId="0" fillId="0" borderId="0"`
		heading     = ` fontId="2" fillId="2" borderId="0" applyFont="1" applyFill="1"`
		right       = ` applyAlignment="1"><alignment horizontal="right"/></xf>`
		font        = `<name val="Calibri"/><family val="2"/></font>`
		general     = `<xf xfId="0" numFmtId="0"`
	)
	cells := strings.Join([]string{
		plainStyle:            general + row + "/>",
		plainStyle + onTotal:  general + total + "/>",
		figureStyle:           general + row + right,
		figureStyle + onTotal: general + total + right,
		headingStyle:          general + heading + "/>",
		figureHeadingStyle:    general + heading + right,
		titleStyle:            general + ` fontId="3" fillId="0" borderId="0" applyFont="1"/>`,
	}, "")
	var formats string
	var count int
	for i, format := range s.formats {
		if steps, ok := strings.CutPrefix(format, indentMark); ok {
			indent := ` applyAlignment="1"><alignment horizontal="left" indent="` + steps + `"/></xf>`
			cells += general + row + indent + general + total + indent
			continue
		}
		count++
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustom+i, appendEscaped(nil, []byte(format)))
		start := fmt.Sprintf(`<xf xfId="0" numFmtId="%d" applyNumberFormat="1"`, firstCustom+i)
		cells += start + row + "/>" + start + total + "/>"
	}
	if formats != "" {
		formats = fmt.Sprintf(`<numFmts count="%d">%s</numFmts>`, count, formats)
	}
	return `<styleSheet xmlns="` + mainSpace + `">` + formats +
		`<fonts count="4"><font><sz val="11"/>` + font + `<font><b/><sz val="11"/>` + font +
		`<font><b/><sz val="11"/><color rgb="FFFFFFFF"/>` + font + `<font><b/><sz val="14"/>` + font + `</fonts>` +
		`<fills count="3"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>` +
		`<fill><patternFill patternType="solid"><fgColor rgb="FF2F4562"/></patternFill></fill></fills>` +
		`<borders count="2"><border><left/><right/><top/><bottom/><diagonal/></border>` +
		`<border><left/><right/><top style="thin"><color rgb="FF8794A5"/></top><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0"` + row + `/></cellStyleXfs>` +
		fmt.Sprintf(`<cellXfs count="%d">%s</cellXfs>`, int(firstFormat)+2*len(s.formats), cells) +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}

// numberFormat returns the format that shows a column as its other outputs do, or "" for General.
func numberFormat(c *output.Column) string {
	switch {
	case c.Kind == value.KindDate:
		return dateFormat(c)
	case c.Kind != value.KindNumber:
		return ""
	case c.Format.Mask == "":
		// Whole numbers are as often codes as counts, so only amounts are grouped.
		return digitsFormat(c.Scale > 0, c.Scale)
	}
	digits := digitsFormat(c.Format.Mask.Grouped(), c.Format.Mask.Decimals())
	if len(c.Format.Mask.Append(nil, value.Int(0), 0)) == 0 {
		digits = strings.ReplaceAll(digits, "0", "#") // which shows no zero
	}
	switch negative := string(c.Format.Mask.Append(nil, value.Int(-1), 0)); {
	case strings.HasSuffix(negative, ")"):
		return digits + `_);\(` + digits + `\)`
	case strings.HasSuffix(negative, "-"):
		return digits + `_-;` + digits + `\-`
	default:
		return digits
	}
}

func digitsFormat(grouped bool, decimals int) string {
	const mostDecimals = 30
	format := "0"
	if grouped {
		format = "#,##0"
	}
	if decimals > 0 {
		format += "." + strings.Repeat("0", min(decimals, mostDecimals))
	}
	return format
}

var isoFormats = map[value.Grain]string{
	value.Day: `yyyy\-mm\-dd`, value.Month: `yyyy\-mm`, value.Year: "0", value.Moment: `yyyy\-mm\-dd\ hh:mm:ss`, value.Clock: "hh:mm:ss",
	value.MicroMoment: `yyyy\-mm\-dd\ hh:mm:ss.000`, value.MicroClock: "hh:mm:ss.000",
}

var partFormats = map[value.DatePart]string{
	value.PartCentury: "yy", value.PartYear: "yy", value.PartMonth: "mm", value.PartDay: "dd",
	value.PartShortMonth: "mmm", value.PartLongMonth: "mmmm",
	value.PartHour: "hh", value.PartMinute: "mm", value.PartSecond: "ss", value.PartMeridiem: "AM/PM",
}

// dateFormat follows the column's layout, if a spreadsheet can.
func dateFormat(c *output.Column) (format string) {
	for part, spelling := range c.DateLook.All() {
		switch {
		case c.Grain == value.Year || part != 0 && partFormats[part] == "" || spelling[0] >= utf8.RuneSelf:
			return isoFormats[c.Grain]
		case part == 0:
			format += `\` + spelling
		default:
			format += partFormats[part]
		}
	}
	return cmp.Or(format, isoFormats[c.Grain])
}
