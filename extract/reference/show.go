package reference

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// noKey stands for the key of a lookup that has only a range or a date.
const noKey = "(none)"

// show spells a row's key as a user would write it.
func show(schema vector.Schema, key []*vector.Vector, row int) string {
	if len(schema) == 0 {
		return noKey
	}
	parts := make([]string, len(schema))
	for i := range schema {
		parts[i] = showValue(&schema[i].Type, key[i], row)
	}
	return strings.Join(parts, ", ")
}

// showQuoted is show with text in quotes, and with escapes for characters that only look like blanks.
func showQuoted(schema vector.Schema, key []*vector.Vector, row int) string {
	parts := make([]string, len(schema))
	for i, c := range schema {
		if c.Kind != value.KindText || key[i].Empty.Has(row) {
			parts[i] = showValue(&c.Type, key[i], row)
		} else {
			parts[i] = strconv.Quote(string(c.Charset.AppendUTF8(nil, value.Trim(key[i].Bytes(row), c.Charset.Blank()))))
		}
	}
	return strings.Join(parts, ", ")
}

func showValue(t *value.Type, v *vector.Vector, row int) string {
	switch {
	case v.Empty.Has(row):
		return "(empty)"
	case t.Kind == value.KindDate:
		return string(value.AppendDate(nil, v.Low[row], t.Grain))
	case !t.Spanned():
		return string(value.AppendDecimal(nil, v.Int(row), t.Scale))
	}
	stored := v.Bytes(row)
	if t.Kind != value.KindBytes {
		stored = value.Trim(stored, t.Charset.Blank())
	}
	text := t.Charset.AppendUTF8(nil, value.Trim(stored, t.Charset.Blank()))
	switch {
	case len(text) == 0:
		return "(blank)"
	case !utf8.Valid(text) || strings.ContainsFunc(string(text), unicode.IsControl):
		return fmt.Sprintf("X'%X'", stored)
	}
	return string(text)
}

// showBounds spells the range and the date that make a record a duplicate.
func (l *load) showBounds(hit int32) (text string) {
	add := func(word string, index int) {
		if index >= 0 && !l.columns[index].isEmpty(hit) {
			c := l.columns[index]
			v := vector.New(c.described())
			c.gather(v, &[vector.Size]int32{hit}, vector.FirstRows(1))
			text += word + showValue(&c.Type, v, 0)
		}
	}
	add(" from ", l.rangeFrom)
	add(" to ", l.rangeTo)
	add(" dated ", l.dateFrom)
	if l.dateFrom < 0 {
		add(" ending ", l.dateTo)
	}
	return text
}
