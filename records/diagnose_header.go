package records

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const maxNamesShown = 30

// explainMissing gives the likeliest reason why even the best row lacks some headers.
func explainMissing(head []byte, whole bool, f *Framing, best *candidate, missing []string) error {
	message := fmt.Sprintf("no header row has %s; the nearest row has %s", quoteAll(missing), quoteAll(best.cells))
	if f.Delimiter != 0 {
		dialects, _, _ := dialectsOf(head, f.Charset, 0)
		if len(dialects) > 0 {
			if other, lacks := bestHeader(head, whole, dialects, f.headings()); other != nil && len(lacks) == 0 {
				return fmt.Errorf("%s: the file is separated by %q, but `delimiter` says %q", message, other.separator(), f.Delimiter)
			}
		}
	}
	if slices.ContainsFunc(best.cells, func(name string) bool { return !utf8.ValidString(name) }) {
		return fmt.Errorf("%s: that is not UTF-8, so set `encoding` to the code page that it was saved in, such as windows-1252", message)
	}
	if len(missing) == len(f.headings()) && slices.ContainsFunc(best.cells, isFigure) {
		return fmt.Errorf("%s: if that is a record, give the file `header: false`, and list the fields in the order of its columns", message)
	}
	declared := foldAll(f.headings())
	spare := slices.DeleteFunc(slices.Clone(best.cells), func(name string) bool { return declared[fold(name)] })
	for _, header := range missing[:min(len(missing), maxNamesShown)] {
		if name := nearest(header, spare); name != "" {
			return fmt.Errorf("%s: did you mean %q for %q? A field's `header` names its column", message, name, header)
		}
	}
	return fmt.Errorf("%s: check the fields' names or `header`, and `delimiter` if it is not a comma, semicolon, tab or bar; "+
		"only if that row is a record, give the file `header: false`", message)
}

// nearest returns the name that is most like header, or "" if none is much like it or two are equally so.
func nearest(header string, names []string) (best string) {
	header = fold(header)
	// About a third of the letters may differ, and fewer than half in a short name.
	least := min(len(header)/3+2, (len(header)+1)/2)
	tied := false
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
			best, least, tied = name, distance, false
		} else if distance == least {
			tied = true
		}
	}
	if tied {
		return ""
	}
	return best
}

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
