package records

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/onepass/onepass/value"
)

// sieve is what a dialect knows of the lines that are no records: empty rows, ruled
// lines, the header on each later page, and what the file's `skip` matches.
type sieve struct {
	// suspect marks the bytes with which such a line can start. No other line is looked at.
	suspect [256]bool
	// ruling marks the bytes of which a ruled line is made, and strokes are what it must have one of.
	ruling  [256]bool
	strokes [][]byte
	skip    *Skip
	// totalWords are those of skip, as the file would have them.
	totalWords [][]byte
	// unquotes shows skip a line without its quotes too, for a workbook, whose user never saw any.
	unquotes bool
	// headings are the header's folded names, and firstHeading the first as the file spells it.
	headings     []string
	firstHeading []byte
}

const utf8Mark = "\xEF\xBB\xBF"

func (d *dialect) encode(text string) []byte {
	encoded, _ := d.charset.AppendEncoded(nil, []byte(text))
	return encoded
}

func (d *dialect) decode(line []byte) string { return string(d.charset.AppendUTF8(nil, line)) }

// siftRules makes the dialect pass over empty rows and ruled lines.
func (d *dialect) siftRules() {
	for _, c := range append(d.encode(`-=_+|: "`), d.delimiter) {
		d.ruling[c], d.suspect[c] = true, true
	}
	d.strokes = [][]byte{d.encode("--"), d.encode("=="), d.encode("__")}
}

// siftBy makes the dialect pass over the lines that a file's patterns match.
func (d *dialect) siftBy(skip *Skip) {
	if !skip.hasPatterns() {
		return
	}
	d.skip = skip
	for _, word := range skip.totalWords {
		d.totalWords = append(d.totalWords, d.encode(word))
	}
	for c := range d.suspect {
		d.suspect[c] = true
	}
}

// siftHeaderOver makes the dialect pass over a header row that comes again in the text below it, however it is padded or quoted.
func (d *dialect) siftHeaderOver(header candidate, below []byte) {
	// In a single column, a record may well be spelt as the heading is. Pages show by their ruled lines.
	names, next := header.cells, bytes.TrimLeft(below, string(d.ends[:]))
	if filled := countFilled(names); filled == 0 || filled == 1 && !d.isRuled(next[:max(d.nextLine(next, 0)-1, 0)]) {
		return
	}
	first := names[slices.IndexFunc(names, isFilled)]
	d.headings, d.firstHeading = foldRow(names), d.encode(first)
	initial := string([]rune(first)[0])
	for _, start := range []string{initial, strings.ToUpper(initial), strings.ToLower(initial), "\f", utf8Mark} {
		if encoded := d.encode(start); len(encoded) > 0 {
			d.suspect[encoded[0]] = true
		}
	}
}

func isFilled(text string) bool { return text != "" }

// foldRow folds a row's texts, and drops the blank ones at its end.
func foldRow(texts []string) []string {
	folded := make([]string, filledWidth(texts))
	for i := range folded {
		folded[i] = fold(strings.Trim(strings.TrimLeftFunc(texts[i], func(r rune) bool { return r == '\uFEFF' || unicode.IsSpace(r) }), `"`))
	}
	return folded
}

// filledWidth counts the cells up to the last that is not blank.
func filledWidth(texts []string) int {
	width := len(texts)
	for width > 0 && texts[width-1] == "" {
		width--
	}
	return width
}

// isRecord tells whether a line that starts with a suspect byte is one, and counts it if it is skipped.
func (d *dialect) isRecord(line []byte, into *index) bool {
	if d.isEmpty(line) {
		return false
	}
	if d.isRuled(line) || d.isHeader(line) || d.isSkipped(line, &into.text) {
		into.skipped++
		return false
	}
	return true
}

func (d *dialect) isRuled(line []byte) bool {
	for _, c := range line {
		if !d.ruling[c] {
			return false
		}
	}
	return slices.ContainsFunc(d.strokes, func(stroke []byte) bool { return bytes.Contains(line, stroke) })
}

func (d *dialect) isHeader(line []byte) bool {
	if d.headings == nil {
		return false
	}
	isMargin := func(c byte) bool { return c == d.blank || c == d.quote || c == d.delimiter || c == '\f' }
	text := bytes.TrimPrefix(line, []byte(utf8Mark)) // as where files have been joined
	for len(text) > 0 && isMargin(text[0]) {
		text = text[1:]
	}
	n := len(d.firstHeading)
	if len(text) < n || len(text) > n && !isMargin(text[n]) || !bytes.EqualFold(text[:n], d.firstHeading) {
		return false
	}
	return slices.Equal(foldRow(d.texts(line, d.parse(line, nil))), d.headings)
}

// isSkipped may use room for the line in UTF-8.
func (d *dialect) isSkipped(line []byte, room *[]byte) bool {
	if d.skip == nil {
		return false
	}
	text := line
	if d.charset != value.UTF8 {
		*room = d.charset.AppendUTF8((*room)[:0], line)
		text = *room
	}
	if !d.skip.Matches(text) {
		return d.unquotes && bytes.IndexByte(line, d.quote) >= 0 && d.skip.Matches([]byte(strings.Join(d.texts(line, d.parse(line, nil)), ",")))
	}
	// A stray quote in a note may have swallowed the records after it.
	return d.nextLine(line, 0) < 0 || d.parse(line, nil).fault == nil
}
