package split

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/onepass/onepass/store"
)

// longestLabel leaves room for the view's name in the 255 bytes that file systems allow.
const longestLabel = 100

// A value's key is keyMark and its plain spelling. That of an empty value is
// nothing, so it differs from that of blank text.
const keyMark = "\x01"

// fileLabels returns what stands for each of a split's keys in its file's name.
// The labels differ even to a file system that ignores case and composes accents.
func fileLabels(keys []string) []string {
	labels, seen := make([]string, len(keys)), map[string]int{}
	for i, key := range keys {
		switch key {
		case "":
			labels[i] = "(empty)"
		case keyMark:
			labels[i] = "(blank)"
		default:
			labels[i] = safeLabel(key[len(keyMark):])
		}
		folded := strings.ToUpper(strings.ToLower(norm.NFKD.String(labels[i])))
		folded = strings.ReplaceAll(folded, "ß", "SS")
		seen[folded]++
		if seen[folded] > 1 {
			labels[i] += "~" + strconv.Itoa(seen[folded])
		}
	}
	return labels
}

// safeLabel keeps letters and digits, and spaces, points, hyphens and
// underscores where they are harmless. Other bytes become %XX.
func safeLabel(text string) string {
	var label []byte
	for len(text) > 0 && len(label) < longestLabel {
		r, size := utf8.DecodeRuneInString(text)
		// Windows drops a name's last point or space.
		inner := size < len(text) && len(label) < longestLabel-1 && text[size] != '.'
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' || inner && (r == '.' || r == ' ') {
			label = append(label, text[:size]...)
		} else {
			for _, b := range []byte(text[:size]) {
				label = fmt.Appendf(label, "%%%02X", b)
			}
		}
		text = text[size:]
	}
	return string(label)
}

// labelled puts a label before a name's extension: sales.csv.gz gives sales-EUR.csv.gz.
func labelled(name, label string) string {
	stem, _ := store.CutCompression(name)
	stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	return stem + "-" + label + name[len(stem):]
}
