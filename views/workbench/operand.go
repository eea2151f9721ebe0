package workbench

import (
	"bytes"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// form says what an operand is. GenevaERS has a rule for each pair of forms.
type form uint8

const (
	// broken stands for an operand whose error has been reported.
	broken form = iota
	// item is stored bytes with a format: a field, a column, or a part or concatenation of them.
	item
	// result is that of arithmetic or a span.
	result
	numeral
	literal
	// filler is ALL("text"), which takes its length from the other side.
	filler
	// moment is a date function.
	moment
)

// operand is a value of logic text, before its use says how to convert it.
type operand struct {
	form form
	at   views.Position
	// format is an item's. A moment has only its Date, and a literal only its Length.
	format value.Format
	// read returns an item's bytes from an offset on, which may run past its end.
	read func(offset, length int) *views.Expr
	// pieces are those of a concatenation.
	pieces []operand
	// number is the value of a result, a numeral, a CT column or a piped number.
	number *views.Expr
	// text is that of a literal or filler, or a moment's CCYYMMDDHHNNSSTT, in EBCDIC.
	text []byte
	// hex is set if the text was written as \x and digits, and so may go to a numeric column.
	hex bool
	// overshoot is set for a moment whose day, kept from its base date, is past its month's end.
	overshoot bool
}

// bytes is all those of an item or a literal.
func (o operand) bytes() *views.Expr {
	if o.form == literal {
		return constant(o.text)
	}
	return o.read(0, o.format.Length)
}

func (o operand) isText() bool {
	return o.form == literal || o.form == item && o.format.Usage == value.Text
}

// trimmedLength is that of a literal without its trailing blanks.
func (o operand) trimmedLength() int { return len(value.Trim(o.text, zos.Blank)) }

// fitted is the bytes of an item or a literal, cut or filled with blanks to a length.
func (o operand) fitted(length int) *views.Expr {
	switch {
	case o.form == literal:
		return constant(padded(o.text, length))
	case length <= o.format.Length:
		return o.read(0, length)
	}
	return views.Concat(o.bytes(), blanks(length-o.format.Length))
}

// filled is a filler as a literal of some length. Other operands stay as they are.
func (o operand) filled(length int) operand {
	if o.form == filler {
		o.form, o.text, o.format = literal, bytes.Repeat(o.text, length/len(o.text)+1)[:length], textFormat(length)
	}
	return o
}

// within makes an item of bytes that are not part of a record. Past their end it has blanks.
func within(whole *views.Expr, format value.Format, at views.Position) operand {
	return operand{form: item, at: at, format: format, read: func(offset, length int) *views.Expr {
		if offset == 0 && length == format.Length {
			return whole
		}
		return views.Substring(whole, offset, length).Faulting(views.Ignore)
	}}
}

func literalOf(text []byte, at views.Position) operand {
	return operand{form: literal, at: at, text: text, format: textFormat(len(text))}
}

func textFormat(length int) value.Format { return value.Format{Length: length, Charset: zos.Charset} }

func padded(text []byte, length int) []byte {
	cell := make([]byte, length)
	value.Left.Place(cell, text, zos.Blank)
	return cell
}

func blanks(length int) *views.Expr { return constant(padded(nil, length)) }
