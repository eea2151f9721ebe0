package export

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// tokenizer cuts XML into tags and text. An export is almost all bare tags, plain
// text and CDATA, which it cuts out itself: encoding/xml reads only 25 MB a second,
// and takes six times as long. It leaves the rest of XML to that library.
type tokenizer struct {
	text string
	// at is where the next token starts.
	at int
	// open names the elements that have begun and not yet ended.
	open []string
	// selfClosed is set between the two tokens of <name/>.
	selfClosed bool
}

type tokenKind uint8

const (
	startTag tokenKind = iota
	endTag
	characters
	// remark is a comment, a declaration or a processing instruction.
	remark
)

const cdataStart = "<![CDATA["

var errCutShort = errors.New("it ends too soon")

// next returns the name of the next tag, or the next run of text. At the end its error is io.EOF.
func (t *tokenizer) next() (tokenKind, string, error) {
	switch rest := t.text[t.at:]; {
	case t.selfClosed:
		t.selfClosed = false
		return endTag, t.pop(), nil
	case rest == "" && len(t.open) == 0:
		return remark, "", io.EOF
	case rest == "":
		return remark, "", errCutShort
	case rest[0] != '<':
		return t.characters()
	case strings.HasPrefix(rest, "</"):
		return t.endTag()
	case strings.HasPrefix(rest, cdataStart):
		text, err := t.between(cdataStart, "]]>")
		return characters, text, err
	}
	return t.startTag()
}

// between passes over a token that starts and ends with two marks, and returns what they enclose.
func (t *tokenizer) between(start, end string) (string, error) {
	inside, _, found := strings.Cut(t.text[t.at+len(start):], end)
	if !found {
		t.at = len(t.text)
		return "", errCutShort
	}
	t.at += len(start) + len(inside) + len(end)
	return inside, nil
}

func (t *tokenizer) characters() (tokenKind, string, error) {
	text, _, _ := strings.Cut(t.text[t.at:], "<")
	if strings.Contains(text, "&") {
		return t.byLibrary()
	}
	t.at += len(text)
	return characters, text, nil
}

func (t *tokenizer) startTag() (tokenKind, string, error) {
	end := t.at + len("<")
	for end < len(t.text) && inBareName(t.text[end]) {
		end++
	}
	name, after := t.text[t.at+len("<"):end], t.text[end:]
	selfClosed := strings.HasPrefix(after, "/>")
	if name == "" || !selfClosed && !strings.HasPrefix(after, ">") {
		return t.byLibrary()
	}
	t.selfClosed = selfClosed
	t.at = end + strings.IndexByte(after, '>') + 1
	t.open = append(t.open, name)
	return startTag, name, nil
}

func inBareName(b byte) bool {
	return 'A' <= b && b <= 'Z' || 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '-'
}

// byLibrary reads one token that is no end tag.
func (t *tokenizer) byLibrary() (tokenKind, string, error) {
	decoder := xml.NewDecoder(strings.NewReader(t.text[t.at:]))
	// The text is in UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	token, err := decoder.RawToken()
	t.at += int(decoder.InputOffset())
	switch token := token.(type) {
	case xml.StartElement:
		t.selfClosed = strings.HasSuffix(t.text[:t.at], "/>")
		t.open = append(t.open, token.Name.Local)
		return startTag, token.Name.Local, nil
	case xml.CharData:
		return characters, string(token), nil
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = errors.New(syntax.Msg)
	}
	return remark, "", err
}

func (t *tokenizer) endTag() (tokenKind, string, error) {
	tag, err := t.between("</", ">")
	if err != nil {
		return remark, "", err
	}
	if len(t.open) == 0 {
		return remark, "", fmt.Errorf("</%.40s> ends no element", tag)
	}
	// An open element's name lacks the prefix of its namespace.
	name := t.pop()
	if tag != name && !strings.HasSuffix(":"+strings.TrimSpace(tag), ":"+name) {
		return remark, "", fmt.Errorf("<%.40s> is ended by </%.40s>", name, tag)
	}
	return endTag, name, nil
}

func (t *tokenizer) pop() string {
	name := t.open[len(t.open)-1]
	t.open = t.open[:len(t.open)-1]
	return name
}
