package records

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
)

// maxTitleLines is the most lines, empty ones aside, that may stand above a header row.
const maxTitleLines = 1000

// usualDelimiters are tried when neither the pass nor the file names one.
var usualDelimiters = []rune{',', ';', '\t', '|'}

// candidate is a line of a file's head, read as a row of one dialect.
type candidate struct {
	*dialect
	line []byte
	// start is the line's place in the head.
	start int
	// cells are in UTF-8, and without outer blanks.
	cells []string
}

// candidates yields the lines of head that could be a header, each as every
// dialect reads it. Every line is tried, because a title may have a stray quote.
// It ends before a line that more of the file could complete.
func candidates(head []byte, whole bool, dialects []*dialect) iter.Seq[[]candidate] {
	return func(yield func([]candidate) bool) {
		// Quotes can make each line the start of a row that runs to the end of head.
		lines, effort := 0, 2*len(dialects)*MaxLength
		for at := 0; at >= 0 && at < len(head) && lines <= maxTitleLines && effort > 0; at = dialects[0].nextLine(head, at) {
			if dialects[0].isEnd(head[at]) {
				continue
			}
			var readings []candidate
			for _, d := range dialects {
				r := d.parse(head[at:], nil)
				effort -= r.length
				line, complete := head[at:][:r.length], whole || at+r.length < len(head)
				if r.fault == nil && complete && !d.isEmpty(line) && !d.isRuled(line) {
					readings = append(readings, candidate{dialect: d, line: line, start: at, cells: d.texts(line, r)})
				}
			}
			lines++
			if len(readings) > 0 && !yield(readings) {
				return
			}
		}
	}
}

// dialectsOf returns the dialects that a file may have, and the length of the
// line such as "sep=;" with which a spreadsheet can announce one.
func dialectsOf(head []byte, charset value.Charset, declared rune) (dialects []*dialect, announcement int, err error) {
	delimiters := usualDelimiters
	const longestAnnouncement = 16
	if end := newDialect(charset).nextLine(head[:min(len(head), longestAnnouncement)], 0); end > 0 {
		line := strings.Trim(string(charset.AppendUTF8(nil, head[:end-1])), `"`)
		if word, named, _ := strings.Cut(line, "="); strings.EqualFold(word, "sep") && utf8.RuneCountInString(named) == 1 {
			delimiters, announcement = []rune(named), end
		}
	}
	if declared != 0 {
		delimiters = []rune{declared}
	}
	for _, delimiter := range delimiters {
		if d := newCSVDialect(charset, delimiter); d != nil {
			dialects = append(dialects, d)
		}
	}
	if len(dialects) == 0 {
		return nil, 0, fmt.Errorf("%q cannot separate cells: a delimiter is one byte in the file's encoding, and no quote or line end", delimiters[0])
	}
	return dialects, announcement, nil
}

var errNoHeader = errors.New("the file is empty, without even a header row, as a failed export or transfer leaves one: " +
	"fetch it again or, if there truly are no records, bind it with `--dd NAME=DUMMY`")

// findTable finds the shape of a CSV, and leaves the body just after any header row.
func (b *body) findTable(f *Framing) (*table, error) {
	if len(f.Fields) == 0 {
		return nil, errors.New("no column is declared")
	}
	dialects, announcement, err := dialectsOf(b.head, f.Charset, f.Delimiter)
	if err != nil {
		return nil, err
	}
	announced := slices.Clone(b.head[:announcement])
	b.skip(announcement)
	for _, d := range dialects {
		d.siftBy(f.Skip)
		d.unquotes = f.Container == Workbook
	}
	find := b.headedTable
	if f.Header == NoHeader {
		find = b.bareTable
	}
	t, err := find(f, dialects)
	if err != nil {
		return nil, err
	}
	t.header = append(announced, t.header...)
	return t, nil
}

func (b *body) headedTable(f *Framing, dialects []*dialect) (*table, error) {
	header, err := b.findHeader(f, dialects)
	if err != nil {
		return nil, err
	}
	above := slices.Clone(b.head[:header.start])
	header.line = slices.Clone(header.line)
	b.skip(header.start + len(header.line))
	if err := b.peek(sampleSize); err != nil {
		return nil, err
	}
	header.siftHeaderOver(*header, b.head)
	below := header.sample(b.head, b.whole, 0, sampleRows)
	t, err := newTable(*header, f.Fields, below)
	if err != nil {
		return nil, err
	}
	t.header = header.line
	var firstRecord []string
	if len(below.rows) > 0 {
		firstRecord = below.rows[0].cells
	}
	if f.Header == HeaderAssumed && len(f.headings()) == 0 && t.readsAsRecord(header.cells, firstRecord) {
		return nil, fmt.Errorf("the first row, %s, reads as a record: if it is one, give the file `header: false`; if it is the header, `header: true`", quoteAll(header.cells))
	}
	return t, t.countTitles(above, firstRecord)
}

// headings returns the names by which fields are found.
func (f *Framing) headings() (names []string) {
	for _, field := range f.Fields {
		if field.Column == 0 {
			names = append(names, field.Header)
		}
	}
	return names
}

// findHeader returns the first row that has all the declared names or, if every field has a number, the likeliest.
func (b *body) findHeader(f *Framing, dialects []*dialect) (*candidate, error) {
	headings := f.headings()
	if len(headings) == 0 {
		if rows := likelyTable(b.head, b.whole, dialects, f.widestColumn(), sampleRows); rows != nil {
			return new(rows.likelyHeader()), nil
		}
	}
	best, missing := bestHeader(b.head, b.whole, dialects, headings)
	if !b.whole && (best == nil || len(missing) > 0) {
		if err := b.peek(MaxLength); err != nil {
			return nil, err
		}
		best, missing = bestHeader(b.head, b.whole, dialects, headings)
	}
	switch {
	case (best == nil || len(missing) > 0) && b.whole && slices.ContainsFunc(dialects, func(d *dialect) bool { return d.hasNoRows(b.head) }):
		return nil, errNoHeader
	case best == nil:
		return nil, fmt.Errorf("there is no header row in the first %d lines or %d bytes: look for a quote that is never closed", maxTitleLines, MaxLength)
	case len(missing) > 0:
		return nil, explainMissing(b.head, b.whole, f, best, missing)
	}
	return best, nil
}

func (d *dialect) hasNoRows(text []byte) bool {
	var rows index
	_, err := d.cut(text, 0, len(text), true, &rows)
	return err == nil && rows.len() == 0
}

// bestHeader returns the first row that lacks the fewest headers, and those that it lacks.
func bestHeader(head []byte, whole bool, dialects []*dialect, headers []string) (best *candidate, missing []string) {
	wanted := foldAll(headers)
	var bestFound map[string]bool
	for readings := range candidates(head, whole, dialects) {
		for _, c := range readings {
			found := make(map[string]bool)
			for _, name := range c.cells {
				name = fold(name)
				if wanted[name] {
					found[name] = true
				}
			}
			// Among equals, the widest reading of a line has the right delimiter, and any row beats a title.
			wider := best != nil && len(c.cells) > len(best.cells) && (c.start == best.start || len(best.cells) == 1)
			if best == nil || len(found) > len(bestFound) || len(found) == len(bestFound) && wider {
				best, bestFound = &c, found
			}
		}
		if len(bestFound) == len(wanted) {
			break
		}
	}
	return best, slices.DeleteFunc(slices.Clone(headers), func(header string) bool { return bestFound[fold(header)] })
}

// fold drops from a name what people vary without meaning to: case, and what stands between words.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || r == '\uFEFF' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func foldAll(names []string) map[string]bool {
	folded := make(map[string]bool, len(names))
	for _, name := range names {
		folded[fold(name)] = true
	}
	return folded
}
