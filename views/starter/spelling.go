package starter

import (
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
)

// Path spells as YAML a file's path from the pass file's folder.
func Path(folder, name string) string {
	folder, folderErr := filepath.Abs(folder)
	file, fileErr := filepath.Abs(name)
	if folderErr != nil || fileErr != nil {
		return Quote(filepath.ToSlash(name))
	}
	relative, err := filepath.Rel(folder, file)
	if err != nil || filepath.IsAbs(name) && !filepath.IsLocal(relative) {
		relative = file
	}
	return Quote(filepath.ToSlash(relative))
}

// Quote spells text as YAML, without quotes where it is sure to need none.
func Quote(text string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./ -", r)
	}
	if text != "" && text == strings.Trim(text, " -") && !strings.ContainsFunc(text, special) {
		return text
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}

// Identifier returns a name that logic text can use without braces, or "" if the text has no letter or digit.
func Identifier(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && (r < '0' || r > '9') })
	const longest = 30
	name := []rune(strings.Join(words, "_"))
	name = name[:min(len(name), longest)]
	if len(name) > 0 && !unicode.IsLetter(name[0]) {
		return "_" + string(name)
	}
	return strings.TrimSuffix(string(name), "_")
}
