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
	// result is the result of arithmetic, or of a function such as DAYSBETWEEN.
	result
	numeral
	literal
	// filler is ALL("text"), which takes its length from the other side.
	filler
	// dateFunction is the value of DATE, RUNDAY or a similar function. It is constant for the run.
	dateFunction
)

// operand is a value of logic text, before its use says how to convert it.
type operand struct {
	form form
	at   views.Position
	// format is an item's format. Of a date function only Date is set, and of a literal only Length.
	format value.Format
	// read returns an item's bytes from an offset on, which may run past its end.
	read func(offset, length int) *views.Expr
	// pieces are the operands of a concatenation.
	pieces []operand
	// number is the value of a result, a numeral, a CT column or a piped number.
	number *views.Expr
	// text is the EBCDIC text of a literal or a filler. For a date function it is CCYYMMDDHHNNSSTT.
	text []byte
	// hex is set if the text was written as \x and digits, and so may go to a numeric column.
	hex bool
	// pastMonthEnd is set if a date function lands on a day that its month lacks, as RUNMONTH(1) does on 31 January.
	pastMonthEnd bool
}

// bytes returns all the bytes of an item or a literal.
func (o operand) bytes() *views.Expr {
	if o.form == literal {
		return constant(o.text)
	}
	return o.read(0, o.format.Length)
}

func (o operand) isText() bool {
	return o.form == literal || o.form == item && o.format.Usage == value.Text
}

// trimmedLength is the length of a literal without its trailing blanks.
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

// itemOf makes an item of bytes that are not part of a record. Past their end it has blanks.
func itemOf(whole *views.Expr, format value.Format, at views.Position) operand {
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
