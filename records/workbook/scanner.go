package workbook

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// longestToken bounds a tag with the text before it. A cell holds 32,767 characters.
const longestToken = 4 << 20

var errCutShort = damaged(errors.New("a part ends too soon"))

// scanner goes through XML a tag at a time. It keeps no stack, so nesting costs nothing, and it
// expands no entity that a document declares. What it gives is valid until the next call.
type scanner struct {
	source io.Reader
	// data[at:] has been read and not yet scanned. read counts all the bytes so far.
	data []byte
	at   int
	read int64

	// name is the tag's, without any prefix. A tag that both opens and closes has both set.
	name, attributes []byte
	opens, closes    bool
	// text is what came before the tag, with its entities expanded.
	text []byte
}

func newScanner(source io.Reader) *scanner {
	return &scanner{source: source, data: make([]byte, 0, 64<<10)}
}

// next goes to the next tag. The end of the data is an error, since callers stop at a closing tag.
func (s *scanner) next() error {
	s.text = s.text[:0]
	for {
		rest := s.data[s.at:]
		start, length := 0, -1
		if len(rest) == 0 || rest[0] != '<' {
			start = bytes.IndexByte(rest, '<')
		}
		if start >= 0 {
			length = markupLength(rest[start:])
		}
		if length < 0 {
			if err := s.readMore(); err != nil {
				return err
			}
			continue
		}
		markup := rest[start : start+length]
		s.at += start + length
		if start > 0 {
			s.text = appendUnescaped(s.text, rest[:start])
		}
		if markup[1] != '!' && markup[1] != '?' {
			s.setTag(markup[1 : length-1])
			return nil
		}
		if literal, ok := bytes.CutPrefix(markup, []byte("<![CDATA[")); ok {
			s.text = append(s.text, literal[:len(literal)-len("]]>")]...)
		}
		if len(s.text) > longestToken {
			return errLongToken
		}
	}
}

var errLongToken = fmt.Errorf("the workbook has a text or a tag that is past the limit of %d MB", longestToken>>20)

func (s *scanner) readMore() error {
	s.data, s.at = s.data[:copy(s.data, s.data[s.at:])], 0
	if len(s.data) > longestToken {
		return errLongToken
	}
	s.data = slices.Grow(s.data, len(s.data))
	n, err := io.ReadFull(s.source, s.data[len(s.data):cap(s.data)])
	s.data, s.read = s.data[:len(s.data)+n], s.read+int64(n)
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return damaged(err)
	case n == 0:
		return errCutShort
	}
	return nil
}

// finish reads the rest of the part, at whose end the archive checks its checksum.
func (s *scanner) finish() error {
	if _, err := io.Copy(io.Discard, s.source); err != nil {
		return damaged(err)
	}
	return nil
}

// markupLength measures the tag, comment or CDATA section that data starts with. It is -1 if data ends first.
func markupLength(data []byte) int {
	if len(data) > 1 && data[1] == '!' {
		for _, ends := range [][2]string{{"<!--", "-->"}, {"<![CDATA[", "]]>"}} {
			if rest, ok := bytes.CutPrefix(data, []byte(ends[0])); ok {
				if _, after, closed := bytes.Cut(rest, []byte(ends[1])); closed {
					return len(data) - len(after)
				}
				return -1
			}
		}
	}
	var quote byte
	for i, c := range data {
		switch {
		case c > '>':
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '>':
			return i + 1
		case c == '"' || c == '\'':
			quote = c
		}
	}
	return -1
}

func (s *scanner) setTag(tag []byte) {
	s.opens, s.closes = true, false
	switch last := len(tag) - 1; {
	case last < 0:
	case tag[0] == '/':
		s.opens, s.closes, tag = false, true, tag[1:]
	case tag[last] == '/':
		s.closes, tag = true, tag[:last]
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	s.name, s.attributes = tag[start:end], tag[end:]
}

// nextAttribute takes an attribute off the tag's list. The name is nil once there are no more.
func (s *scanner) nextAttribute() (name, content []byte) {
	list, i := s.attributes, 0
	for i < len(list) && list[i] <= ' ' {
		i++
	}
	start := i
	for i < len(list) && list[i] > ' ' && list[i] != '=' {
		i++
	}
	name = list[start:i]
	for i < len(list) && list[i] != '"' && list[i] != '\'' {
		i++
	}
	for end := i + 1; end < len(list); end++ {
		if list[end] == list[i] {
			s.attributes = list[end+1:]
			return name, list[i+1 : end]
		}
	}
	return nil, nil
}

// appendUnescaped expands entities and character references, and makes each line end LF, as XML does.
func appendUnescaped(dst, text []byte) []byte {
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if bytes.IndexByte(text, '&') >= 0 {
		return append(dst, html.UnescapeString(string(text))...)
	}
	return append(dst, text...)
}

// appendRich appends the text of the element that has just opened, which may be in several runs.
// It leaves out the phonetic guides of Japanese text.
func (s *scanner) appendRich(dst []byte, element string) ([]byte, error) {
	start, phonetic := len(dst), false
	for !s.closes || string(s.name) != element {
		if err := s.next(); err != nil {
			return nil, err
		}
		switch string(s.name) {
		case "rPh":
			phonetic = !s.closes
		case "t":
			if !s.opens && !phonetic {
				dst = appendText(dst, s.text)
			}
		}
		if len(dst)-start > longestToken {
			return nil, errLongToken
		}
	}
	return dst, nil
}

// appendText expands the escapes, such as _x000D_, in which a workbook keeps the characters that XML cannot.
func appendText(dst, text []byte) []byte {
	const length = len("_x000D_")
	escaped := func(text []byte) (rune, bool) {
		if len(text) < length || text[0] != '_' || text[1] != 'x' || text[length-1] != '_' {
			return 0, false
		}
		code, err := strconv.ParseUint(string(text[2:length-1]), 16, 16)
		return rune(code), err == nil
	}
	for {
		at := bytes.IndexByte(text, '_')
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at:]
		r, ok := escaped(text)
		if !ok {
			dst, text = append(dst, '_'), text[1:]
			continue
		}
		text = text[length:]
		if low, ok := escaped(text); ok && utf16.IsSurrogate(r) {
			r, text = utf16.DecodeRune(r, low), text[length:]
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// sharedStrings are the texts that cells refer to by number. Text i ends at ends[i].
type sharedStrings struct {
	data []byte
	ends []uint32
}

func (b *book) readStrings(part string) error {
	if b.parts[part] == nil {
		return nil
	}
	content, err := b.open(part, stringsPart)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // only read
	s, all := newScanner(content), &b.strings
	for !s.closes || string(s.name) != "sst" {
		if err := s.next(); err != nil {
			return err
		}
		if s.opens && string(s.name) == "si" {
			if all.data, err = s.appendRich(all.data, "si"); err != nil {
				return err
			}
			all.ends = append(all.ends, uint32(len(all.data)))
		}
	}
	return s.finish()
}

func (all *sharedStrings) get(i int) (_ []byte, ok bool) {
	switch {
	case i < 0 || i >= len(all.ends):
		return nil, false
	case i == 0:
		return all.data[:all.ends[0]], true
	}
	return all.data[all.ends[i-1]:all.ends[i]], true
}
