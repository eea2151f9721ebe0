package host

import (
	"bytes"
	"strings"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// longestTitle is the room that z/OS has for one.
const longestTitle = 160

// reportKey is how a report shows one level's key.
type reportKey struct {
	// totalled says that the level prints its total or base line, and headed its key heading.
	totalled, headed bool
	newPage          bool
	// promoted keys are shown in the page header or footer.
	promoted bool

	// The title is indent, prefix, label, the value, separator and the looked-up field.
	indent, prefix, label, separator []byte
	// valueLength is the length of the value, and valued says whether the title has it.
	valueLength, fieldLength int
	valued                   bool
}

// title names an open group.
type title struct {
	// whole starts the group's total, and heading is that without its prefix.
	whole, heading []byte
	value, field   []byte
}

// newReportKey lays out the title of key k. Base says that its groups are the rows of a summary.
func (l *layout) newReportKey(k int, base bool) reportKey {
	key, column := &l.Keys[k], &l.view.Columns[l.view.Keys[k].Column]
	r := reportKey{
		totalled: key.Subtotal || base && key.AsData,
		headed:   !key.AsData && key.Heading != views.NoHeading && !base,
		newPage:  key.Heading == views.HeadingOnNewPage,
		indent:   bytes.Repeat([]byte{blank}, k), valueLength: column.Format.Length, valued: true,
	}
	if key.Format.Usage == value.Text {
		r.valueLength = min(r.valueLength, key.Format.Length)
	}
	if key.Label != "" {
		r.label = l.Encode(key.Label + " ")
	}
	if prefix := strings.TrimRight(key.SubtotalLabel, " "); prefix != "" && (!base || !r.totalled) {
		// Without a label, z/OS leaves the value out as well.
		r.valued = key.Label != "" || !l.Mainframe
		if r.valued {
			prefix += " "
		}
		r.prefix = l.Encode(prefix)
	}
	if key.Title > 0 {
		r.separator, r.fieldLength = []byte{blank}, l.view.Columns[key.Title].Type.Width
	}
	return r
}

func (k *reportKey) titleLength() int {
	length := len(k.indent) + len(k.prefix) + len(k.label) + len(k.separator) + k.fieldLength
	if k.valued {
		length += k.valueLength
	}
	return min(length, longestTitle)
}

// entitle names a level's group after its first record.
func (r *reporter) entitle(level int, from record) {
	t, key := &r.titles[level-1], &r.page.keys[level-1]
	if t.value == nil {
		t.value = make([]byte, key.valueLength)
	}
	r.putKeyValue(t.value, level-1, from)
	if column := r.Keys[level-1].Title; column > 0 {
		t.field = append(t.field[:0], from.bytes(column)...)
	}
	t.whole = append(append(append(t.whole[:0], key.indent...), key.prefix...), key.label...)
	if key.valued {
		t.whole = append(t.whole, t.value...)
	}
	t.whole = append(append(t.whole, key.separator...), t.field...)
	t.whole = t.whole[:min(len(t.whole), longestTitle)]
	afterPrefix := t.whole[min(len(key.indent)+len(key.prefix), len(t.whole)):]
	t.heading = append(append(t.heading[:0], key.indent...), afterPrefix...)
}

// putKeyValue writes a key as its title shows it.
func (r *reporter) putKeyValue(dst []byte, k int, from record) {
	format, c := r.Keys[k].Format, &r.cells[r.view.Keys[k].Column]
	stored := from.bytes(c.column)
	if format.Usage == value.Text {
		copy(dst, stored)
		return
	}
	// Faults are about the record that starts the group.
	closing := r.current
	r.current = from
	defer func() { r.current = closing }()

	switch digits, ok := spellKey(format, stored); {
	case !ok:
		r.faults.note(c.column, zos.InvalidDigits, nil)
		value.Left.Place(dst, zos.Encode("** INVALID NUMBER **"), blank)
	case c.format.Mask != "" || c.format.Date != "":
		r.convertKey(dst, c, stored)
	default:
		if fault := putText(dst, digits, 0); fault != "" {
			r.faults.note(c.column, fault, nil)
		}
	}
}
