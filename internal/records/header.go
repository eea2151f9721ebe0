package records

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/onepass/onepass/internal/value"
)

// maxTitleLines is the most lines, empty ones aside, that may stand above a header row.
const maxTitleLines = 1000

// usualDelimiters are tried when neither the pass nor the file names one.
var usualDelimiters = []rune{',', ';', '\t', '|'}

// table is the shape of one CSV file.
type table struct {
	*dialect
	// header is the header row as it stands in the file, after its sep= line if it has one.
	header []byte
	// inputs lists, for each column of the file, the inputs that it supplies.
	inputs [][]int
	// spaced says that the header has a blank after every delimiter, as people type them.
	spaced bool
}

// explain says why a row is bad.
func (t *table) explain(raw []byte) string {
	r := t.parse(raw, nil)
	if r.fault != nil {
		return fmt.Sprintf("cell %d %v", r.faulty+1, r.fault)
	}
	counts := fmt.Sprintf("the row has %d cells, but the header has %d", len(r.cells), t.cells)
	if len(r.cells) == 1 {
		counts = fmt.Sprintf("the row has 1 cell, but the header has %d", t.cells)
	}
	switch {
	case len(r.cells) < t.cells:
		return counts + ": it may be cut short, be a note or a total, or have a line end in a cell that is not quoted"
	case t.cells == 1:
		return fmt.Sprintf("%s: if %q is part of the value, put quotes round it or set `delimiter` to another character", counts, t.separator())
	}
	return fmt.Sprintf("%s: a cell that holds %q needs quotes round it, with no blank before them", counts, t.separator())
}

// candidate is a line of a file's head, read as a row of one dialect.
type candidate struct {
	*dialect
	start, end int
	names      []string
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
				if line := head[at : at+r.length]; r.fault == nil && (whole || at+r.length < len(head)) && !d.isEmpty(line) {
					readings = append(readings, candidate{d, at, at + r.length, d.texts(line, r)})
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
	if end := newDialect(charset).nextLine(head[:min(len(head), 16)], 0); end > 0 {
		line := strings.Trim(string(charset.AppendUTF8(nil, head[:end-1])), `"`)
		if runes := []rune(line); len(runes) == 5 && strings.EqualFold(string(runes[:4]), "sep=") {
			delimiters, announcement = runes[4:], end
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

// findHeader finds the first row that has all the declared names, and leaves the body just after it.
func (b *body) findHeader(f *Framing) (*table, error) {
	dialects, announcement, err := dialectsOf(b.head, f.Charset, f.Delimiter)
	if err != nil {
		return nil, err
	}
	announced := slices.Clone(b.head[:announcement])
	b.skip(announcement)
	best, missing := bestHeader(b.head, b.whole, dialects, f.Headers)
	if !b.whole && (best == nil || len(missing) > 0) {
		if err := b.peek(MaxLength); err != nil {
			return nil, err
		}
		best, missing = bestHeader(b.head, b.whole, dialects, f.Headers)
	}
	switch {
	case best == nil && b.whole && dialects[0].hasNoRows(b.head):
		b.skip(len(b.head))
		return &table{dialect: dialects[0]}, nil
	case best == nil:
		return nil, fmt.Errorf("there is no header row in the first %d lines or %d bytes: look for a quote that is never closed", maxTitleLines, MaxLength)
	case len(missing) > 0:
		return nil, explainMissing(b.head, b.whole, f, best, missing)
	}

	t := &table{dialect: best.dialect, header: append(announced, b.head[best.start:best.end]...)}
	t.cells, t.inputs = len(best.names), make([][]int, len(best.names))
	header := b.head[best.start:best.end]
	t.spaced = !slices.ContainsFunc(t.parse(header, nil).cells[1:], func(c cell) bool { return c.start == c.end || header[c.start] != t.blank })
	places := make(map[string][]int)
	for i, name := range best.names {
		places[fold(name)] = append(places[fold(name)], i)
	}
	for n, header := range f.Headers {
		found := places[fold(header)]
		// A name spelt just as declared is preferred to those that only resemble it.
		if exact := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return best.names[i] != header }); len(exact) > 0 {
			found = exact
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("the header row has %q twice, as column %d (%q) and column %d (%q): rename one of them",
				header, found[0]+1, best.names[found[0]], found[1]+1, best.names[found[1]])
		}
		t.inputs[found[0]] = append(t.inputs[found[0]], 1+n)
	}
	b.skip(best.end)
	return t, nil
}

func (d *dialect) hasNoRows(text []byte) bool {
	var rows index
	_, err := d.cut(text, 0, len(text), true, &rows)
	return err == nil && rows.len() == 0
}

// bestHeader returns the first row that lacks the fewest headers, and those that it lacks.
func bestHeader(head []byte, whole bool, dialects []*dialect, headers []string) (best *candidate, missing []string) {
	wanted := make(map[string]bool)
	for _, header := range headers {
		wanted[fold(header)] = true
	}
	var bestFound map[string]bool
	for readings := range candidates(head, whole, dialects) {
		for _, c := range readings {
			found := make(map[string]bool)
			for _, name := range c.names {
				if name = fold(name); wanted[name] {
					found[name] = true
				}
			}
			// Among equals, the widest reading of a line has the right delimiter, and any row beats a title.
			wider := best != nil && len(c.names) > len(best.names) && (c.start == best.start || len(best.names) == 1)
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

func explainMissing(head []byte, whole bool, f *Framing, best *candidate, missing []string) error {
	message := fmt.Sprintf("no header row has %s; the nearest row has %s", quoteAll(missing), quoteAll(best.names))
	if f.Delimiter != 0 {
		dialects, _, _ := dialectsOf(head, f.Charset, 0)
		if len(dialects) > 0 {
			if other, lacks := bestHeader(head, whole, dialects, f.Headers); other != nil && len(lacks) == 0 {
				return fmt.Errorf("%s: the file is separated by %q, but `delimiter` says %q", message, other.separator(), f.Delimiter)
			}
		}
	}
	if slices.ContainsFunc(best.names, func(name string) bool { return !utf8.ValidString(name) }) {
		return fmt.Errorf("%s: that is not UTF-8, so set `encoding` (a spreadsheet on Windows saves windows-1252)", message)
	}
	declared := make(map[string]bool)
	for _, header := range f.Headers {
		declared[fold(header)] = true
	}
	spare := slices.DeleteFunc(slices.Clone(best.names), func(name string) bool { return declared[fold(name)] })
	for _, header := range missing[:min(len(missing), maxNamesShown)] {
		if name := nearest(header, spare); name != "" {
			return fmt.Errorf("%s: did you mean %q for %q? A field's `header` names its column", message, name, header)
		}
	}
	return fmt.Errorf("%s: check the fields' names or `header`, and `delimiter` if it is not a comma, semicolon, tab or bar", message)
}

// nearest returns the name that is most like header, or "" if none is much like it.
func nearest(header string, names []string) (best string) {
	header = fold(header)
	least := min(len(header)/3+2, (len(header)+1)/2)
	for _, name := range names {
		folded := fold(name)
		if folded == "" || len(folded) > 4*len(header) {
			continue
		}
		distance := levenshtein.ComputeDistance(header, folded)
		if strings.Contains(folded, header) {
			distance = min(distance, 1)
		}
		if distance < least {
			best, least = name, distance
		}
	}
	return best
}

const maxNamesShown = 30

// quoteAll lists names for a message, cutting what would swamp it.
func quoteAll(names []string) string {
	const longest = 60
	var quoted []string
	for _, name := range names[:min(len(names), maxNamesShown)] {
		if len(name) > longest {
			name = strings.ToValidUTF8(name[:longest], "") + "..."
		}
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(names) > maxNamesShown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-maxNamesShown))
	}
	return strings.Join(quoted, ", ")
}
