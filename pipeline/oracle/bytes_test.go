package oracle

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Casts, hex strings and ALL work on a field's bytes, so its files must store it alike.

// storedAs returns the length of a field that every record has, if each file gives it that length and one of these types.
func (f *field) storedAs(usages ...string) (length int, ok bool) {
	if len(f.files) == 0 || f.group != "" || f.fallback != nil {
		return 0, false
	}
	length = f.files[0].stored[f.name].length
	return length, length > 0 && !slices.ContainsFunc(f.files, func(in *file) bool {
		return in.stored[f.name].length != length || !slices.Contains(usages, in.stored[f.name].usage)
	})
}

// onBytes is an expression on a field's bytes, which must be a value.
func onBytes(e *expr, x *expr, apply func(in *file, c cell) value) *expr {
	e.lookups = x.lookups
	e.eval = func(v *visit) value {
		in, r := x.holder(v)
		if r == nil {
			return value{state: missing}
		}
		c := r.cells[x.field.name]
		if c.bad {
			v.doubtful = true
			return emptyValue
		}
		return apply(in, c)
	}
	return e
}

// addCasts adds casts of the fields that suit one.
func (s *scope) addCasts() {
	for _, x := range s.leaves {
		if x.holder == nil || !s.chance(40) {
			continue
		}
		if length, ok := x.field.storedAs("zoned"); ok && x.kind == number {
			s.leaves = append(s.leaves, onBytes(&expr{text: "<ALPHA>" + x.text, shape: shape{text, length, 0}}, x,
				func(in *file, c cell) value { return textValue(decode(in.encoding, c.raw)) }))
		}
		if length, ok := x.field.storedAs("packed", "sortable_packed", "sortable_binary"); ok && x.kind == number && x.scale == 0 && x.field.signed && length < 9 {
			s.leaves = append(s.leaves, onBytes(&expr{text: "<BINARY>" + x.text, shape: shape{number, 19, 0}}, x, asBinary))
		}
		if length, ok := x.field.storedAs("text"); ok && x.kind == text && length < 9 {
			s.leaves = append(s.leaves, onBytes(&expr{text: "<SBINARY>" + x.text, shape: shape{number, 19, 0}}, x, func(in *file, c cell) value {
				c.raw = slices.Concat([]byte{c.raw[0] ^ 0x80}, c.raw[1:])
				return asBinary(in, c)
			}))
		}
		if length, ok := x.field.storedAs("zoned"); ok && x.kind == number && x.scale == 0 && !x.field.signed {
			s.leaves = append(s.leaves, onBytes(&expr{text: "<EDITED>" + x.text, shape: shape{number, length, 0}}, x,
				func(_ *file, c cell) value { return c.value }))
		}
		if _, ok := x.field.storedAs("zoned", "packed", "binary"); ok && x.kind == date {
			s.leaves = append(s.leaves, onBytes(&expr{text: "<NODTF>" + x.text, shape: shape{number, 6, 0}}, x, func(in *file, c cell) value {
				digits, _ := strconv.Atoi(c.day().Format(dateLayouts[in.stored[x.field.name].layout]))
				return integer(digits)
			}))
		}
	}
}

// bytesTest compares a field with a hex string or with ALL. It is nil if the field suits neither.
func (s *scope) bytesTest(x *expr) *condition {
	f := x.field
	length, ok := f.storedAs("text", "zoned", "packed", "binary")
	if !ok {
		return nil
	}
	stored := f.files[0].bytesOf(f, f.draw(s.dice))
	written, wanted := fmt.Sprintf(`"\x%X"`, stored), func(*file) []byte { return stored }
	if f.kind == text && s.chance(40) {
		filler := pick(s.dice, " ", "a", "ab")
		written, wanted = `ALL("`+filler+`")`, func(in *file) []byte { return encode(in.encoding, strings.Repeat(filler, length)[:length]) }
	}
	op := pick(s.dice, "=", "<>")
	same := onBytes(new(expr), x, func(in *file, c cell) value { return value{s: fmt.Sprint(bytes.Equal(c.raw, wanted(in)))} })
	return &condition{text: x.text + " " + op + " " + written, holds: func(v *visit) bool { return same.eval(v).s == fmt.Sprint(op == "=") }}
}

func asBinary(_ *file, c cell) value { return value{n: new(big.Rat).SetInt(twosComplement(c.raw))} }

func twosComplement(stored []byte) *big.Int {
	n := new(big.Int).SetBytes(stored)
	if stored[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	return n
}
