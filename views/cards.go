package views

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
)

// A card is 80 columns, of which the last 8 may hold a sequence number.
const cardLength, cardText = 80, 72

var (
	lineEnd        = regexp.MustCompile("\r\n|\r\u0085|[\r\n\u0085]")
	sequenceNumber = regexp.MustCompile(`^[A-Z0-9@#$]{4}[0-9]{4} *$`)
	cardStart      = regexp.MustCompile(`^(\*|[A-Za-z_]+=)`)
)

// Lines returns the document's lines, whichever system has ended them.
func (d Document) Lines() []string { return lineEnd.Split(string(d.Text()), -1) }

// IsEBCDIC reports whether a file of control cards is in EBCDIC, whose text has no use for the bytes of ASCII's line end, blank and equals sign.
func (d Document) IsEBCDIC() bool {
	text := d.Text()
	return !bytes.ContainsAny(text, "\n =") && (!utf8.Valid(text) || bytes.HasPrefix(text, []byte{value.CP1047.Blank()}))
}

// Cards returns the lines of a file of control cards, such as EXTRPARM, without their sequence numbers.
// The file may be text, or as a binary transfer from z/OS leaves it: EBCDIC, in records of 80 bytes with no line ends.
func (d Document) Cards() ([]string, error) {
	text := d.Text()
	ebcdic := d.IsEBCDIC()
	if ebcdic {
		text = value.CP1047.AppendUTF8(nil, text)
	}
	if bytes.IndexByte(text[:min(len(text), 4)], 0) >= 0 {
		return nil, errors.New("it starts with a length word (RDW): transfer it as text")
	}
	cards := lineEnd.Split(strings.TrimRight(string(text), "\r\n\u0085\x1A"), -1)
	if whole := []rune(cards[0]); len(cards) == 1 && len(whole) > cardLength {
		switch {
		case len(whole)%cardLength == 0, cardStart.MatchString(string(whole[cardLength:])):
			cards = nil
			for card := range slices.Chunk(whole, cardLength) {
				cards = append(cards, string(card))
			}
		case ebcdic:
			return nil, fmt.Errorf("it has no line ends, and its %d bytes are not cards of %d: transfer it as text", len(whole), cardLength)
		}
	}
	for i, card := range cards {
		if columns := []rune(card); len(columns) >= cardLength && sequenceNumber.MatchString(string(columns[cardText:])) {
			cards[i] = string(columns[:cardText])
		}
	}
	return cards, nil
}
