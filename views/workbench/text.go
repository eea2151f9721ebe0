package workbench

import (
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
	"github.com/onepass/onepass/views/workbench/export"
)

func (v *viewReader) encode(text string, at views.Position) []byte {
	encoded, ok := v.page.AppendEncoded(nil, []byte(text))
	if !ok {
		v.refuse(at, `write its bytes in hex, as in "\x9F"`, "%q has a character that %s lacks", text, v.page)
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

// repetition is ALL or REPEAT.
func (s *scope) repetition(e *logictext.Call) operand {
	x := s.operand(e.Args[0])
	if x.form == broken {
		return x
	}
	x.form = filler
	if e.Function == logictext.All {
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
	case x.form == dateFunction:
		return s.asLiteral(x, x.format.Date)
	case x.form != broken && !x.isText():
		hint := "give the number an edited or text column of its own"
		if x.form == item && x.format.Usage == value.Zoned && !x.format.Signed && x.format.Decimals == 0 {
			hint = "<ALPHA> before this field reads its digits as text"
		}
		s.refuse(e.Position(), hint, "%s needs an alphanumeric field or a string", user)
		return operand{}
	}
	return x
}

// substring is LEFT, RIGHT or SUBSTR, which count trailing blanks.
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
	o := itemOf(whole, textFormat(whole.Type.Width), pieces[0].at)
	o.pieces = pieces
	return o
}
