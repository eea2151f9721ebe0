package starter

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/copybook"
)

// numberTrial is how the numbers of some records read. It follows a record as far as its first DEPENDING ON table.
type numberTrial struct {
	charset value.Charset
	// read counts the sound numbers but for binary ones, which prove nothing, and packed those of them that are packed.
	read, packed int
	// faulty counts the records with a number that cannot be read, in whichever way its bytes are redefined. fault is the first.
	faulty int
	fault  error
	// fillers are the words of `empty` for the numbers that are all blanks, low-values or high-values.
	fillers []string
	// beyondPicture is set if a binary number uses more bits than its picture allows.
	beyondPicture bool
	// sometimes holds the redefined items that some records do not have a number in.
	sometimes map[*copybook.Item]bool
	// natives and floats are the bytes of COMP-5, and of COMP-1 and COMP-2.
	natives, floats [][]byte

	record []byte
	number int64
	// moved is set once a table of varying size has been passed, and latest is the last unreadable item.
	moved  bool
	latest error
}

func (t *numberTrial) add(root *copybook.Item, record []byte, number int64) {
	t.record, t.number, t.moved = record, number, false
	if t.reads(root, 0) {
		return
	}
	if t.faulty++; t.fault == nil {
		t.fault = t.latest
	}
}

// reads reports whether an item's numbers are sound, when it lies that far from its first occurrence.
func (t *numberTrial) reads(it *copybook.Item, distance int) bool {
	if t.moved = t.moved || it.DependsOn != nil && !it.Overlaid; t.moved || it.DependsOn != nil {
		return true
	}
	sound := true
	for entry := range max(it.Occurs, 1) {
		at := distance + entry*it.Format.Length
		if len(it.Children) == 0 {
			sound = t.readsNumber(it, it.Offset+at) && sound
		}
		for children := it.Children; len(children) > 0; {
			// One of the items that redefine each other must read.
			first, some := children[0], false
			for ; len(children) > 0 && (children[0] == first || children[0].Overlaid && children[0].Offset == first.Offset); children = children[1:] {
				some = children[0].Renames && children[0] == first || !children[0].Renames && t.reads(children[0], at) || some
			}
			sound = sound && some
		}
	}
	return sound
}

func (t *numberTrial) readsNumber(it *copybook.Item, start int) bool {
	format := it.Format
	format.Charset = t.charset
	if it.Name == "" || format.Type().Kind == value.KindText {
		return true
	}
	stored := t.record[min(start, len(t.record)):min(start+format.Length, len(t.record))]
	var fault value.Fault
	switch {
	case format.Usage == value.Edited:
		_, fault = format.ReadNumeral(stored)
	case len(stored) < format.Length:
		fault = value.WrongLength
	case format.Usage == value.HexFloat:
		t.floats = append(t.floats, bytes.Clone(stored))
	case it.Native():
		t.natives = append(t.natives, bytes.Clone(stored))
	default:
		_, fault = format.ReadInteger(stored)
	}
	filler := t.filler(stored)
	switch {
	case fault == value.NoFault && (format.Usage == value.Binary || format.Usage == value.HexFloat):
	case fault == value.NoFault:
		t.read++
		if format.Usage == value.Packed {
			t.packed++
		}
	case fault != value.WrongLength && filler != "":
		if !slices.Contains(t.fillers, filler) {
			t.fillers = append(t.fillers, filler)
		}
	case fault == value.TooManyDigits && format.Usage == value.Binary && t.charset.EBCDIC():
		t.beyondPicture = true
	default:
		t.sometimes[it] = true
		t.latest = fmt.Errorf("record %d: %s, with the bytes %X, is not a %s number", t.number, it.Name, stored, format.Usage)
		return false
	}
	return true
}

// filler names the byte that a field is full of, if it is one that stands for no value.
func (t *numberTrial) filler(stored []byte) string {
	if len(stored) == 0 || bytes.Count(stored, stored[:1]) != len(stored) {
		return ""
	}
	return map[byte]string{t.charset.Blank(): value.Spaces, 0: value.LowValues, 0xFF: value.HighValues}[stored[0]]
}
