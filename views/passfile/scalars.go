package passfile

import (
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
)

// This file reads the values of keys that have a small language of their own.

// path returns the text as a path from the folder of its pass file. Either slash separates folders. A URL stands as it is.
func (t text) path() string {
	if strings.Contains(t.value, "://") {
		return t.value
	}
	path := filepath.FromSlash(strings.ReplaceAll(t.value, `\`, "/"))
	if path == "-" || filepath.IsAbs(path) {
		return path
	}
	return store.Within(filepath.Dir(t.at.File), path)
}

// charset reads an encoding. It is UTF-8 if not given.
func (r *reader) charset(t text) value.Charset {
	if !t.usable() {
		return value.UTF8
	}
	charset, err := value.ParseCharset(t.value)
	if err != nil {
		r.errorf(t.at, "%v", err)
	}
	return charset
}

var markNames = map[string]rune{"tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "semicolon": ';', "pipe": '|'}

// mark reads a key whose value is one character. It is 0 if not given.
func (r *reader) mark(t text, key string) rune {
	if mark, named := markNames[strings.ToLower(t.value)]; named || !t.usable() {
		return mark
	}
	mark, size := utf8.DecodeRuneInString(t.value)
	if size != len(t.value) || size == 0 || strings.ContainsRune("\"\r\n\x00", mark) {
		r.errorf(t.at, "%s must be one character, other than a double quote or a line end", key).Hint = `such as ";" or tab`
		return 0
	}
	return mark
}

// dateLayout reads a date layout. It is empty if not given, or wrong.
func (r *reader) dateLayout(t text) value.DateLayout {
	if !t.usable() {
		return ""
	}
	layout, err := value.ParseDateLayout(t.value)
	if err != nil {
		r.errorf(t.at, "%v", err)
		return ""
	}
	return layout
}

// storedDate reads the layout of a field, which unlike a column's must have all the parts of a date.
func (r *reader) storedDate(t text) value.DateLayout {
	layout := r.dateLayout(t)
	if _, whole := layout.Grain(); layout != "" && !whole {
		r.errorf(t.at, "the layout %s does not name a year, month, day or time", t.value).Hint = "leave date out, to read the field as it is"
		return ""
	}
	return layout
}
