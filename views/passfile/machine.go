package passfile

import (
	"slices"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views/copybook"
)

// This file settles what a layout leaves to the machine that wrote the file: the order of bytes, the kind of
// float, and the double-byte characters. An EBCDIC file comes from a mainframe; any other has to say.

func isFloat(format value.Format) bool { return format.Type().Kind == value.KindReal }

// localiseItem is localise for an item of a copybook.
func (f *file) localiseItem(it *copybook.Item) {
	it.Format = f.localise(it.Format)
	switch {
	case it.Native():
		it.Format.LittleEndian = f.spec.ByteOrder.value == "little"
	case it.Unicode():
		it.Format.Charset = value.UTF8
	case it.Format.Usage == value.Graphic && it.Format.Charset == value.UTF8:
		it.Format.Usage = value.Text
	}
}

// reorder gives a format its field's own byte_order.
func (f *file) reorder(format value.Format, order text) value.Format {
	if format.Usage != value.Binary && format.Usage != value.IEEEFloat {
		f.misplaced(order.place, "byte_order", "type: binary, or a float with float: ieee")
	} else if order.usable() {
		format.LittleEndian = order.value == "little"
	}
	return format
}

// checkListedOrder looks for listed binary fields that the file's byte_order may be meant for, though it is not theirs.
func (f *file) checkListedOrder() {
	order := f.spec.ByteOrder
	unordered := slices.IndexFunc(f.spec.Fields, func(s fieldSpec) bool { return s.Type.value == "binary" && s.Length.value > 1 && !s.ByteOrder.given() })
	if order.value != "little" || unordered < 0 {
		return
	}
	report := f.errorf
	if slices.ContainsFunc(f.spec.Fields, func(s fieldSpec) bool { return s.Type.value == "float" }) {
		report = f.warnf
	}
	name := f.spec.Fields[unordered].Name
	report(name.at, "the file's byte_order is not that of a listed binary field, so %s would be big-endian", name.value).Hint =
		"give the field its own byte_order: little, or big"
}

// checkSettled refuses to read an item whose bytes could mean several things. It says so once.
func (f *file) checkSettled(it *item) {
	format, host := it.format, f.framing.Charset.EBCDIC()
	ordered := host || it.ordered || f.spec.ByteOrder.given() || format.Length == 1
	const orders = "give the file byte_order: little if it was written on a PC or on Linux, or byte_order: big if on a mainframe, AIX or by Java"
	var what, hint string
	switch {
	case it.settled || it.piped != nil || f.framing.Container == records.Parquet:
	case format.Usage == value.Graphic && !format.Charset.MultiByte():
		what, hint = "has double-byte characters, which "+format.Charset.Name()+" lacks", "give the file its mixed encoding: cp930, cp939, cp933, cp935 or cp937"
	case isFloat(format) && !host && !f.spec.Float.given():
		what, hint = "is floating-point, in a file that is not EBCDIC", "give the file float: ieee and its byte_order, or float: hex if a mainframe wrote the number"
	case format.Usage == value.IEEEFloat && !ordered:
		what, hint = "is an IEEE float, in a file that is not EBCDIC", orders
	case it.native && !ordered:
		what, hint = "is COMP-5, in a file that is not EBCDIC", orders
	}
	if it.settled = true; what != "" {
		f.errorf(f.name.at, "%s of file %s %s", it.name, f.name.value, what).Hint = hint
	}
}
