// Package streamtest feeds sinks with random rows of every type that can be
// stored, and collects what comes out of them, for tests.
package streamtest

import (
	"math/rand/v2"
	"strconv"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Value holds text in UTF-8, whatever its column's charset.
type Value = vectortest.Value

// Row has a value for each column.
type Row []Value

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// RandomColumn returns a column of any kind that can be stored.
func RandomColumn(r *rand.Rand) vector.Column {
	c := vector.Column{Type: value.Type{Optional: r.IntN(2) == 0}}
	c.Kind = pick(r, value.KindText, value.KindText, value.KindBytes, value.KindNumber, value.KindNumber, value.KindDate, value.KindReal)
	switch c.Kind {
	case value.KindNumber:
		c.Digits = 1 + r.IntN(value.MaxDigits)
		c.Scale = r.IntN(min(c.Digits, 12) + 1)
	case value.KindDate:
		c.Grain = pick(r, value.Day, value.Month, value.Year, value.Moment, value.Clock)
	case value.KindText, value.KindBytes:
		c.Charset = pick(r, value.UTF8, value.UTF8, value.CP037, value.CP1047, value.Latin1, "cp1140")
		c.Collation, c.Width = pick(r, value.ByCodePoint, value.ByEBCDIC), pick(r, 0, 1+r.IntN(40), 1+r.IntN(40), 300)
		if c.Kind == value.KindText && r.IntN(4) == 0 {
			c.Dictionary = vector.NewDictionary()
			for range pick(r, 3, 200, 700) {
				c.Dictionary.Add(stored(r, c, randomText(r, c)))
			}
		}
	}
	return c
}

// randomText draws from few characters, among them the lowest and highest, so that texts often start alike.
func randomText(r *rand.Rand, c vector.Column) Value {
	most := c.Width
	if most == 0 {
		most = pick(r, 3, 20, 90)
	}
	if c.Kind == value.KindBytes {
		data := make([]byte, most)
		for i := r.IntN(most); i < most; i++ {
			data[i] = pick[byte](r, 0, 1, 2, ' ', 0x40, 0xFE, 0xFF)
		}
		return Value{Text: string(data)}
	}
	var text []byte
	for size, plain, want := 0, r.IntN(most+1), r.IntN(most+1); ; {
		next := "a"
		if size >= plain {
			next = pick(r, "a", "A", "1", " ", "\x00", "\x01", "é", "ÿ", "\u009f")
		}
		size++
		if c.Charset == value.UTF8 {
			size += len(next) - 1
		}
		if size > want {
			return Value{Text: string(value.Trim(text, ' '))}
		}
		text = append(text, next...)
	}
}

// randomNumber returns a number of up to that many digits, often the largest.
func randomNumber(r *rand.Rand, digits int) (n value.Int128) {
	nines := r.IntN(8) == 0
	for range pick(r, digits, r.IntN(digits+1), 1) {
		digit := r.Uint64N(10)
		if nines {
			digit = 9
		}
		n = n.MulAdd(10, digit)
	}
	return n.NegIf(r.IntN(2) == 0)
}

func randomValue(r *rand.Rand, c vector.Column) Value {
	switch {
	case c.Optional && r.IntN(6) == 0:
		return Value{Empty: true}
	case c.Dictionary != nil:
		return textOf(c, c.Dictionary.Bytes(r.Int32N(int32(c.Dictionary.Len()))))
	case c.Kind == value.KindNumber:
		return Value{Number: randomNumber(r, c.Digits)}
	case c.Kind == value.KindDate:
		return Value{Number: randomNumber(r, c.Grain.Layout().Width()).Abs()}
	case c.Kind == value.KindReal:
		return Value{Text: strconv.FormatFloat(float64(r.IntN(400)-200)*pick(r, 1, 0.125, 1e-9, 1e30), 'f', -1, 64)}
	}
	return randomText(r, c)
}

// RandomRows returns rows whose columns each repeat a few values, or many.
func RandomRows(r *rand.Rand, schema vector.Schema, n int) []Row {
	rows := make([]Row, n)
	for _, c := range schema {
		values := make([]Value, pick(r, 1, 3, 30, 1000))
		for i := range values {
			values[i] = randomValue(r, c)
		}
		for i := range rows {
			rows[i] = append(rows[i], pick(r, values...))
		}
	}
	return rows
}

// Cut divides rows at random into n units.
func Cut(r *rand.Rand, rows []Row, n int) (units [][]Row) {
	for ; n > 1; n-- {
		size := r.IntN(2*len(rows)/n + 1)
		units = append(units, rows[:size])
		rows = rows[size:]
	}
	return append(units, rows)
}

func textOf(c vector.Column, text []byte) Value {
	if c.Kind == value.KindText {
		text = c.Charset.AppendUTF8(nil, value.Trim(text, c.Charset.Blank()))
	}
	return Value{Text: string(text)}
}

// stored returns a value's bytes. Text may get blanks.
func stored(r *rand.Rand, c vector.Column, v Value) []byte {
	if c.Kind != value.KindText || v.Empty {
		return []byte(v.Text)
	}
	text, _ := c.Charset.AppendEncoded(nil, []byte(v.Text))
	for want := pick(r, 0, c.Width); len(text) < want; {
		text = append(text, c.Charset.Blank())
	}
	return text
}
