package records

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/onepass/onepass/value"
)

// recode turns the body into UTF-8 from a Framing's Stored, if it has one.
func (b *body) recode(f *Framing) error {
	stored := f.Stored
	switch {
	case stored == value.UTF8:
		return nil
	case bytes.HasPrefix(b.head, []byte(utf8Mark)):
		return fmt.Errorf("the file starts with UTF-8's byte-order mark, so it is not in %s: set `encoding: utf-8`", stored)
	}
	if err := checkContainer(b.head, f); err != nil {
		return err
	}
	b.stream = stored.NewReader(b.fromStart())
	b.head, b.whole = nil, false
	return b.peek(sampleSize)
}

// restore undoes recode for the bytes of text from start on, so that the same framing can read them.
func (f *Framing) restore(text []byte, start int) []byte {
	if f.Stored == value.UTF8 {
		return text
	}
	// UTF-16 that does not say its order is big-endian, and needs no mark before each row.
	charset := cmp.Or(map[value.Charset]value.Charset{"utf-16": "utf-16be"}[f.Stored], f.Stored)
	text, _ = charset.AppendEncoded(text[:start], text[start:]) // It came from that set.
	return text
}
