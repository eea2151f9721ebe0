package value

import (
	"fmt"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
)

// aliases are the names that neither the generated pages nor x/text know, without hyphens, vendor or leading zeros.
var aliases = map[string]Charset{
	"utf8": UTF8, "utf8sig": UTF8, "utf8bom": UTF8, "1208": UTF8, "ascii": ASCII, "usascii": ASCII,
	"iso88591": Latin1, "88591": Latin1, "latin1": Latin1, "819": Latin1, "1252": Windows1252, "ansi": Windows1252, "37": CP037,
	"5026": "cp930", "5035": "cp939", "858": "ibm00858", "latin9": "iso-8859-15", "utf16": "utf-16",
	"932": "shift_jis", "943": "shift_jis", "shiftjis": "shift_jis", "936": "gbk", "949": "euc-kr", "950": "big5",
}

// ParseCharset finds a character set by any of its usual names.
func ParseCharset(name string) (Charset, error) {
	key := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
	if key == "ebcdic" {
		return CP037, nil
	}
	for _, prefix := range []string{"ebcdic", "ibm", "ccsid", "cp", "windows", "win"} {
		key = strings.TrimPrefix(key, prefix)
	}
	key = strings.TrimLeft(key, "0")
	if c, known := aliases[key]; known {
		return c, nil
	}
	if c := Charset("cp" + key); pageNumber(c) >= 0 {
		return c, nil
	}
	for _, spelling := range []string{name, strings.ReplaceAll(name, "_", "-"), key, "ibm" + key, "windows-" + key} {
		// An alias such as ebcdic-cp-us or csUTF8 may stand for one of the sets above.
		if _, own := inLibrary(spelling); own == "ibm037" || own == "ibm1047" || own == "ibm01140" || own == "utf-8" || own == "us-ascii" {
			return ParseCharset(string(own))
		} else if own != "" {
			return own, nil
		}
	}
	return UTF8, fmt.Errorf("unknown encoding %q: use a name such as utf-8, iso-8859-1, windows-1252, shift_jis, "+
		"or an EBCDIC page such as cp037, cp273, cp500, cp1047 or cp930", name)
}

// inLibrary returns x/text's encoding of that name, and its own name. It has no name if there is none.
func inLibrary(name string) (encoding.Encoding, Charset) {
	if found, _ := ianaindex.MIME.Encoding(name); found != nil {
		own, _ := ianaindex.MIME.Name(found) // What the index gave, it can name.
		return found, Charset(strings.ToLower(own))
	}
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return nil, ""
	}
	own, _ := htmlindex.Name(found)
	return found, Charset(own)
}

// libraryPages holds the *codePage of each of x/text's sets that has been used.
var libraryPages sync.Map

// libraryPage returns nil if x/text has no set whose own name is c.
func (c Charset) libraryPage() *codePage {
	if p, known := libraryPages.Load(c); known {
		return p.(*codePage)
	}
	found, own := inLibrary(string(c))
	if own != c {
		return nil
	}
	p := new(codePage)
	single, isSingle := found.(*charmap.Charmap)
	if !isSingle {
		p.multi = libraryEncoding{found}
	}
	var characters [256]rune
	for b := range characters {
		switch {
		case isSingle:
			characters[b] = single.DecodeByte(byte(b))
		case b < 0x80:
			characters[b] = rune(b)
		default:
			characters[b] = noCharacter
		}
	}
	p.characters = string(characters[:])
	known, _ := libraryPages.LoadOrStore(c, p)
	return known.(*codePage)
}
