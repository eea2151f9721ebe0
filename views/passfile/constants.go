package passfile

import (
	"bytes"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// spell returns a constant as outputs show it.
func spell(constant *views.Expr) string {
	switch t := constant.Type; {
	case constant.Op == views.OpEmpty:
		return ""
	case t.Kind == value.KindNumber:
		return string(value.AppendDecimal(nil, constant.Int, t.Scale))
	case t.Kind == value.KindDate:
		return string(value.AppendDate(nil, int64(constant.Int.Low), t.Grain))
	}
	return string(constant.Type.Charset.AppendUTF8(nil, constant.Text))
}

// constant reads a default, which has the kind of what it stands in for.
func (r *reader) constant(t text, like value.Type) *views.Expr {
	switch {
	case t.bad:
		return nil
	case t.null() || t.value == "" && like.Kind != value.KindText:
		return views.Empty(like)
	}
	written := t.value
	if len(written) > 1 && written[0] == '"' && strings.IndexByte(written[1:], '"') == len(written)-2 {
		written = written[1 : len(written)-1] // as logic text would have it
	}
	x, err := r.parseConstant(written, like)
	if err == nil {
		return x
	}
	if like.Kind == value.KindDate {
		switch tree, _ := logictext.ParseValue(t.source()); e := tree.(type) {
		case *logictext.Date:
			return regrain(r.dateConstant(e), like.Grain)
		case *logictext.Clock:
			return regrain(r.clock(e), like.Grain)
		}
	}
	r.errorf(t.at, "default %s: %v", t.value, err)
	return nil
}

// parseConstant reads a value as a user types it, with no quotes.
func (r *reader) parseConstant(written string, like value.Type) (*views.Expr, error) {
	switch like.Kind {
	case value.KindText:
		return inCharset(views.Text(written, r.collation), like.Charset), nil
	case value.KindDate:
		return views.ParseDate(written, like.Grain)
	}
	n, scale, err := value.ParseDecimal(strings.TrimSpace(written))
	return views.Number(n, scale), err
}

// regrain is views.Regrain, but a constant stays one.
func regrain(x *views.Expr, grain value.Grain) *views.Expr {
	switch {
	case x == nil:
		return nil
	case x.Op == views.OpConstant:
		return views.Date(value.Regrain(int64(x.Int.Low), x.Type.Grain, grain), grain)
	}
	return views.Regrain(x, grain)
}

// inCharset returns constant text in a charset, if that has all its characters. It spares the text beside it a recoding.
func inCharset(constant *views.Expr, charset value.Charset) *views.Expr {
	encoded, ok := charset.AppendEncoded(nil, constant.Text)
	if !ok || constant.Type.Charset != value.UTF8 {
		return constant
	}
	return storedText(encoded, charset, constant.Type.Collation)
}

// storedText is constant text whose bytes are in a charset already.
func storedText(stored []byte, charset value.Charset, collation value.Collation) *views.Expr {
	if charset.MultiByte() {
		stored, charset = charset.AppendUTF8(nil, stored), value.UTF8
	}
	e := views.Text(string(stored), collation)
	e.Type.Charset = charset
	return e
}

// zero is blank text, the number 0, or an empty date.
func (r *reader) zero(t value.Type) *views.Expr {
	switch t.Kind {
	case value.KindText:
		return inCharset(views.Text("", r.collation), t.Charset)
	case value.KindDate:
		return views.Empty(t)
	}
	return views.Integer(0)
}

// paddedBytes is constant bytes, filled with blanks to a length.
func paddedBytes(stored []byte, length int, charset value.Charset) *views.Expr {
	return views.Bytes(append(stored, bytes.Repeat([]byte{charset.Blank()}, max(length-len(stored), 0))...), charset)
}

// fill repeats a pattern to a length. An empty pattern stays empty.
func fill[T any](pattern []T, length int) []T {
	if len(pattern) == 0 {
		return nil
	}
	return slices.Repeat(pattern, length/len(pattern)+1)[:length]
}

func (r *reader) dateConstant(e *logictext.Date) *views.Expr {
	layout, grain := e.Layout, value.Day
	if layout != "" {
		layout = r.storedDate(impliedText(e.Position(), string(layout)))
		if layout == "" {
			return nil
		}
		grain, _ = layout.Grain()
	}
	date, err := layout.ParseAny([]byte(e.Text))
	if err != nil {
		r.errorf(e.Position(), "%q: %v", e.Text, err)
		return nil
	}
	return views.Date(date, grain)
}

func (r *reader) clock(e *logictext.Clock) *views.Expr {
	digits, ok := e.Digits(&r.settings, 0)
	if !ok {
		r.errorf(e.Position(), "this date is outside the years 1 to 9999")
		return nil
	}
	return views.Date(value.Regrain(digits, value.Day, e.Grain), e.Grain)
}
