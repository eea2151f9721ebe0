package workbench

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/value/zos"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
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
	hex  bool
	// overshoot is set for a moment whose day, kept from its base date, is past its month's end.
	overshoot bool
}

func (o operand) bytes() *views.Expr {
	if o.form == literal {
		return constant(o.text)
	}
	return o.read(0, o.format.Length)
}

func (o operand) isText() bool {
	return o.form == literal || o.form == item && o.format.Usage == value.Text
}

// fitted is the bytes of an item or a literal, cut or filled with blanks to a length.
func (o operand) fitted(length int) *views.Expr {
	switch {
	case o.form == literal:
		return constant(padded(o.text, length))
	case length <= o.format.Length:
		return o.read(0, length)
	}
	return views.Concat(o.bytes(), constant(padded(nil, length-o.format.Length)))
}

func padded(text []byte, length int) []byte {
	cell := make([]byte, length)
	value.Left.Place(cell, text, zos.Charset.Blank())
	return cell
}

func textFormat(length int) value.Format { return value.Format{Length: length, Charset: zos.Charset} }

func literalOf(text []byte, at views.Position) operand {
	return operand{form: literal, at: at, text: text, format: textFormat(len(text))}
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

func (s *scope) operand(e logictext.Expr) operand {
	switch e := e.(type) {
	case *logictext.Number:
		return operand{form: numeral, at: e.Position(), number: s.numeral(e)}
	case *logictext.String:
		return s.literal(e)
	case *logictext.Name:
		if e.Lookup != "" {
			return s.lookupField(e)
		}
		return s.field(e, s.record)
	case *logictext.ColumnRef:
		return s.columnRef(e)
	case *logictext.Cast:
		x := s.operand(e.X)
		if x.format = cast(x.format, e.Casts); e.Usage != nil {
			x.number = nil
		}
		return x
	case *logictext.Date:
		return s.date(e)
	case *logictext.Clock:
		return s.clock(e)
	case *logictext.Unary:
		return s.signed(e)
	case *logictext.Call:
		return s.call(e)
	}
	if e := e.(*logictext.Binary); e.Op != logictext.Concatenate {
		return s.arithmetic(e)
	}
	return s.concatenation(e.(*logictext.Binary))
}

func cast(format value.Format, casts logictext.Casts) value.Format {
	if casts.Usage != nil {
		format.Usage = *casts.Usage
	}
	if casts.NoDate {
		format.Date = ""
	}
	return format
}

func (v *viewReader) encode(text string, at views.Position) []byte {
	encoded, ok := zos.Charset.AppendEncoded(nil, []byte(text))
	if !ok {
		v.refuse(at, `write its bytes in hex, as in "\x9F"`, "%q has a character that %s lacks", text, zos.Charset)
	}
	return encoded
}

func (s *scope) literal(e *logictext.String) operand {
	text := []byte(e.Text)
	if !e.Hex {
		if strings.HasSuffix(e.Text, `\`) {
			s.refuse(e.Position(), `join it on in hex, as in "text" & "\xE0"`, `a string cannot end in \, which GenevaERS takes for an unfinished escape`)
		}
		text = s.encode(e.Text, e.Position())
	}
	if len(text) > export.MaxLength {
		s.refuse(e.Position(), "", "a string can have at most %d bytes", export.MaxLength)
		return operand{}
	}
	o := literalOf(padded(text, max(len(text), 1)), e.Position())
	o.hex = e.Hex
	return o
}

// field reads a field of the source's layout from a record.
func (s *scope) field(name *logictext.Name, record *views.Expr) operand {
	f := s.fieldOf(s.source.Record, name)
	if f == nil {
		return operand{}
	}
	x := s.fieldIn(record, f, name.Position())
	x.number = pipedNumber(record, f)
	return x
}

// fieldOf returns nil unless the record has a sound field of that name.
func (s *scope) fieldOf(record *export.Record, name *logictext.Name) *export.Field {
	f := record.Field(name.Field)
	if f == nil {
		_, hint := export.Named(record.Fields, name.Field)
		s.refuse(name.Position(), hint, "logical record %s has no field %s", record.Name, name.Field)
		return nil
	}
	if !s.sound(&f.Entity) {
		return nil
	}
	return f
}

func (r *reader) fieldIn(record *views.Expr, f *export.Field, at views.Position) operand {
	return operand{form: item, at: at, format: f.Format, read: func(offset, length int) *views.Expr {
		whole, offset := pieceWith(record, f.Offset+offset, length)
		if whole.Op == views.OpInput && offset == 0 && length == whole.Type.Width {
			return whole.Named(f.Name)
		}
		return r.ruled(views.Slice(whole, offset, length, nil)).Named(f.Name).Placed(at)
	}}
}

// pieceWith narrows a piped record down to the one column that has some bytes, if one does.
func pieceWith(record *views.Expr, offset, length int) (*views.Expr, int) {
	if record.Op == views.OpConcat {
		within := offset
		for _, piece := range record.Args {
			if within >= 0 && within+length <= piece.Type.Width {
				return piece, within
			}
			within -= piece.Type.Width
		}
	}
	return record, offset
}

func (s *scope) columnRef(e *logictext.ColumnRef) operand {
	column := e.Number - 1
	switch {
	case column >= len(s.exported.Columns):
		s.refuse(e.Position(), "", "there is no COL.%d: the view has %d columns", e.Number, len(s.exported.Columns))
		return operand{}
	case s.context == logictext.ExtractFilter:
		s.refuse(e.Position(), "test the field that the column comes from", "COL.%d has no value yet", e.Number)
		return operand{}
	case s.assigned[column]:
	case s.exported.Columns[column].Area == views.CT:
		s.warn(e.Position(), "", "COL.%d is read before it is assigned, and so is zero", e.Number)
	default:
		s.warn(e.Position(), "", "COL.%d is read before it is assigned, and so has the value of the record before", e.Number)
	}
	return s.columnOperand(column, e.Position())
}

func (s *scope) held(column int) *views.Expr {
	return views.ColumnValue(column, s.view.Columns[column].Type).Named(fmt.Sprint("COL.", column+1))
}

// columnOperand is what a column has stored so far.
func (s *scope) columnOperand(column int, at views.Position) operand {
	c, format := s.view.Columns[column], s.stored[column]
	held := s.held(column)
	if c.Area != views.CT {
		return within(s.packed(held), format, at)
	}
	if _, read := s.readAs[column]; !read {
		s.readAs[column] = c.Type
	}
	if c.Type.Optional {
		held = views.Default(held, views.Integer(0))
	}
	o := within(s.storeResult(held, format, zos.File, at), format, at)
	o.number = held
	return o
}

func (s *scope) call(e *logictext.Call) operand {
	switch e.Function {
	case logictext.Current:
		return s.operand(e.Args[0])
	case logictext.Prior:
		return s.field(e.Args[0].(*logictext.Name), views.Prior(s.record))
	case logictext.All, logictext.Repeat:
		return s.repetition(e)
	case logictext.Left, logictext.Right, logictext.Substring:
		return s.substring(e)
	}
	return s.span(e)
}

func (s *scope) repetition(e *logictext.Call) operand {
	x := s.operand(e.Args[0])
	if x.form == broken {
		return x
	}
	if x.form = filler; e.Function == logictext.All {
		return x
	}
	if times, most := e.Counts[0], export.MaxLength/len(x.text); times < 1 || times > most {
		s.refuse(e.Position(), "", "REPEAT can repeat this text 1 to %d times", most)
		return operand{}
	}
	return x.filled(len(x.text) * e.Counts[0])
}

// textual returns an operand that must be alphanumeric.
func (s *scope) textual(e logictext.Expr, user string) operand {
	x := s.operand(e)
	switch {
	case x.form == moment:
		return literalOf(s.spelled(x, x.format.Date), x.at)
	case x.form != broken && !x.isText():
		s.refuse(e.Position(), "<ALPHA> before a field reads its bytes as text", "%s needs an alphanumeric field or a string", user)
		return operand{}
	}
	return x
}

func (s *scope) substring(e *logictext.Call) operand {
	x := s.textual(e.Args[0], string(e.Function))
	if x.form == broken {
		return x
	}
	skip, length := 0, e.Counts[len(e.Counts)-1]
	switch e.Function {
	case logictext.Right:
		skip = x.format.Length - length
	case logictext.Substring:
		skip = e.Counts[0] - 1
	}
	if skip < 0 || length < 1 || skip+length > x.format.Length {
		s.refuse(e.Position(), "positions count from 1", "%s reaches outside its text, which has %d bytes", e.Function, x.format.Length)
		return operand{}
	}
	if x.form == literal {
		return literalOf(x.text[skip:][:length], x.at)
	}
	return operand{form: item, at: x.at, format: textFormat(length), read: func(offset, length int) *views.Expr { return x.read(skip+offset, length) }}
}

func (s *scope) concatenation(e *logictext.Binary) operand {
	var pieces []operand
	var gather func(logictext.Expr)
	gather = func(e logictext.Expr) {
		if joint, ok := e.(*logictext.Binary); ok && joint.Op == logictext.Concatenate {
			gather(joint.X)
			gather(joint.Y)
		} else if text, ok := e.(*logictext.String); !ok || text.Text != "" {
			pieces = append(pieces, s.textual(e, "&"))
		}
	}
	gather(e)
	var stored []*views.Expr
	for _, piece := range pieces {
		if piece.form == broken {
			return piece
		}
		stored = append(stored, piece.bytes())
	}
	whole := joined(stored)
	switch length := whole.Type.Width; {
	case length == 0:
		return literalOf(padded(nil, 1), e.Position())
	case length > export.MaxLength:
		s.refuse(e.Position(), "", "the joined text has more than %d bytes", export.MaxLength)
		return operand{}
	}
	o := within(whole, textFormat(whole.Type.Width), cmp.Or(pieces[0].at, e.Position()))
	o.pieces = pieces
	return o
}
