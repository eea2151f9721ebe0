package decode

import (
	"bytes"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// nothing recognises what a format's Empty lists as standing for no value.
type nothing struct {
	format value.Format
	isText bool
	// fillers are the bytes that stand for nothing when the field is full of one.
	fillers []byte
	words   [][]byte
	spelled []byte
}

// newNothing returns nil if the format lists nothing.
func newNothing(f value.Format) *nothing {
	if f.Empty == "" {
		return nil
	}
	n := &nothing{format: f, isText: f.Type().Kind == value.KindText}
	for _, word := range f.Empty.List() {
		switch word = strings.TrimSpace(word); word {
		case value.Spaces, "":
			n.fillers = append(n.fillers, f.Charset.Blank())
		case value.LowValues:
			n.fillers = append(n.fillers, 0)
		case value.HighValues:
			n.fillers = append(n.fillers, 0xFF)
		default:
			if f.Date != "" && !n.inCharacters() {
				word = strings.TrimLeft(word, "0") // as a number spells it
			}
			n.words = append(n.words, []byte(word))
		}
	}
	return n
}

func (n *nothing) inCharacters() bool {
	return inText(n.format.Usage) || spellsDate(n.format.Usage) || n.format.Usage == value.Zoned
}

// find adds the rows that stand for nothing to a mask.
func (n *nothing) find(src *vector.Vector, rows vector.Rows, found *vector.Mask) {
	for _, row := range rows {
		if stored := src.Bytes(int(row)); n.isFiller(stored) || len(n.words) > 0 && n.isWord(stored) {
			found.Set(int(row))
		}
	}
}

func (n *nothing) isFiller(stored []byte) bool {
	if len(stored) == 0 || !slices.Contains(n.fillers, stored[0]) || bytes.Count(stored, stored[:1]) != len(stored) {
		return false
	}
	if n.inCharacters() || n.format.Date != "" {
		return true
	}
	// Low-values are a binary number's zero.
	_, fault := n.format.ReadInteger(stored)
	return fault != value.NoFault
}

// isWord compares text exactly, and a number or a date in any case. A packed or binary number is spelled out first.
func (n *nothing) isWord(stored []byte) bool {
	switch f := &n.format; {
	case !n.inCharacters():
		number, fault := f.ReadInteger(stored)
		if fault != value.NoFault {
			return false
		}
		n.spelled = value.AppendDecimal(n.spelled[:0], number, max(f.Decimals, 0))
		if stored = n.spelled; f.Date != "" {
			stored = bytes.TrimLeft(stored, "0")
		}
	case f.Charset != value.UTF8:
		n.spelled = f.Charset.AppendUTF8(n.spelled[:0], stored)
		stored = n.spelled
	}
	stored = bytes.TrimSpace(stored)
	return slices.ContainsFunc(n.words, func(word []byte) bool {
		return len(word) == len(stored) && (bytes.Equal(word, stored) || !n.isText && bytes.EqualFold(word, stored))
	})
}
