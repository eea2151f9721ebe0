package records

import (
	"fmt"
	"slices"
)

// frameLines cuts the body into lines, unless its only line is fixed records end to end.
func (b *body) frameLines(f *Framing) error {
	d := newDialect(f.Charset)
	d.siftBy(f.Skip)
	b.cutter = d
	if slices.ContainsFunc(f.Layout.Numbers, isBinary) {
		b.settle = f.checkCutLines
	}
	if f.Layout.Length == 0 {
		return nil
	}
	lines := linesOf(b.head, true, f.Charset)
	if len(lines) == 1 && !b.whole {
		if err := b.peek(MaxLength + longestClosing + 1); err != nil {
			return err
		}
		lines = linesOf(b.head, true, f.Charset)
	}
	if len(lines) != 1 || !b.whole || !f.Layout.holdsSeveral(lines[0], f.Charset) {
		return nil
	}
	line, setting := lines[0], "`format: fixed` with their length"
	if length := f.Layout.ProvenLength(line, int64(len(line)), f.Charset); length > 0 {
		setting = f.fixedSetting(length)
	}
	return fmt.Errorf("the file's only line has %d bytes, and the layout %d, so all records but the first would be lost: use %s. "+
		"If the line is one record, end the layout with a FILLER that covers it", len(line), f.Layout.Length, setting)
}

func isBinary(n Number) bool { return !n.Format.InCharacters() }

// checkCutLines refuses a record that was cut in two at a byte of a packed or binary number that is also a line end.
func (f *Framing) checkCutLines(r *Reader, _ *block, before, after *handover) error {
	after.lastLength = before.lastLength
	for i, length := range r.index.lengths {
		cut := after.lastLength
		within := func(n Number) bool { return isBinary(n) && n.Offset <= cut && cut < n.end() }
		// A negative packed number can end in CR, and the next byte be a line end too.
		if ends := f.Layout.Length - cut - int(length); cut > 0 && (ends == 1 || ends == 2) && slices.ContainsFunc(f.Layout.Numbers, within) {
			r.index.truncate(i)
			return fmt.Errorf("it is the rest of the record before, which has a byte like a line end at position %d, within a packed or binary field: "+
				"use `format: fixed`, with a `record_length` that takes in each record's line end", cut+1)
		}
		after.lastLength = int(length)
	}
	return nil
}
