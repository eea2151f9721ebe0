package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/onepass/onepass/internal/value"
)

const (
	checkLayout = "check the field's `start`, `length` and `type`"
	allowEmpty  = "if that means no value, give the file `invalid: empty`"
)

// Explain says why Decode found the bytes invalid, and what to do about it.
func (d *Decoder) Explain(stored []byte) string {
	f := &d.format
	switch {
	case f.Usage == value.National:
		return "not UTF-16 text: " + checkLayout
	case d.typ.Kind == value.KindText:
		return explainUTF8(stored)
	case !inText(f.Usage) && !spellsDate(f.Usage) && len(stored) != f.Length:
		return fmt.Sprintf("the record holds %d of the field's %d bytes: check the layout and the file's `format`", len(stored), f.Length)
	case d.typ.Kind == value.KindReal:
		return "infinity or not-a-number, which is no amount: check the file's `float`"
	case d.typ.Kind == value.KindDate:
		if _, err := d.readDate(stored); err != nil && !errors.Is(err, errNoNumber) {
			return d.explainDate(stored, err)
		}
	}
	_, flaw := d.readNumber(stored)
	if inText(f.Usage) {
		return d.explainNumeral(stored, flaw)
	}
	return d.explainInteger(stored, flaw)
}

func explainUTF8(stored []byte) string {
	if looksLike(value.CP037, stored) {
		return fmt.Sprintf("not UTF-8, but reads as %s in EBCDIC: give the file `encoding: cp037`, or its own code page", quote(value.CP037, stored))
	}
	return "not UTF-8: if the file was saved on Windows or in Latin-1, give it `encoding: windows-1252`; otherwise " + checkLayout
}

// looksLike reports whether the bytes are everyday text in a charset.
func looksLike(charset value.Charset, stored []byte) bool {
	text := bytes.TrimSpace(charset.AppendUTF8(nil, stored))
	return len(text) > 0 && !bytes.ContainsFunc(text, func(r rune) bool {
		return (r > unicode.MaxASCII || !unicode.IsLetter(r)) && !strings.ContainsRune("0123456789 .,-+/:&'()${}", r)
	})
}

// quote shows text briefly, whatever its bytes.
func quote(charset value.Charset, stored []byte) string {
	return fmt.Sprintf("%.60q", charset.AppendUTF8(nil, stored))
}

// misencoded returns advice if the bytes are digits in the other family of encodings.
func (d *Decoder) misencoded(stored []byte) (advice string, ok bool) {
	other := value.CP037
	advice = "the digits are EBCDIC, but the file is read as %s: give it `encoding: cp037`, or its own code page"
	if d.format.Charset.EBCDIC() {
		other, advice = value.Latin1, "the digits are ASCII, but the file is read as %s: it was converted in transfer, "+
			"so give it `encoding: iso-8859-1` or transfer it again in binary"
	}
	isDigit := func(b byte) bool { return b-other.Zero() <= 9 }
	return fmt.Sprintf(advice, d.format.Charset.Name()), looksLike(other, stored) && slices.ContainsFunc(stored, isDigit)
}

// filler names the byte that the field is filled with, if it is one that stands for no value.
func (d *Decoder) filler(stored []byte) (name string, ok bool) {
	name, ok = "blank", true
	if len(stored) > 0 {
		name, ok = map[byte]string{d.format.Charset.Blank(): "blank", 0: "all low-values", 0xFF: "all high-values"}[stored[0]]
		ok = ok && bytes.Count(stored, stored[:1]) == len(stored)
	}
	return name, ok
}

func (d *Decoder) explainDate(stored []byte, err error) string {
	if filler, ok := d.filler(stored); ok {
		return fmt.Sprintf("%s, which is not a date: %s", filler, allowEmpty)
	}
	shown := quote(d.format.Charset, stored)
	if !spellsDate(d.format.Usage) {
		n, _ := d.readNumber(stored)
		shown = string(value.AppendDecimal(nil, n, 0))
	} else if advice, ok := d.misencoded(stored); ok {
		return advice
	}
	switch digits := strings.Trim(shown, `" `); {
	case strings.Trim(digits, "0-/.") == "" || strings.Trim(digits, "9-/.") == "":
		return fmt.Sprintf("%s is not a date: %s", shown, allowEmpty)
	case d.format.Date == "" && len(digits) == 5 && strings.Trim(digits, "0123456789") == "":
		return shown + " looks like a spreadsheet's day number: format the column as dates and save the file again"
	}
	return fmt.Sprintf("%s: %v", shown, err)
}

func (d *Decoder) explainNumeral(stored []byte, flaw value.Flaw) string {
	shown := quote(d.format.Charset, stored)
	switch flaw {
	case value.UnknownMark, value.BadGrouping:
		if d.format.Usage != value.Numeral {
			return shown + " has a mark that the field's picture or type does not allow: " + checkLayout
		}
		point, _ := d.format.Marks()
		return fmt.Sprintf("%s is not a number with the decimal mark %q, and marks are never guessed: give the file "+
			"`thousands` and `decimal`, as in `thousands: \",\"` for 1,234.50 or `decimal: \",\"` with `thousands: \".\"` for 1.234,50", shown, string(point))
	case value.TooManyDecimals:
		stated := d.format
		stated.Point, _ = stated.Marks()
		if _, flaw := stated.ReadNumeral(stored); flaw == value.Sound {
			return shown + " may have a point or a thousands mark, and marks are never guessed: give the file `decimal: \".\"`, or `thousands: \".\"`"
		}
		return fmt.Sprintf("%s has more than %d decimals, and is never rounded: raise the field's `decimals`, "+
			"or give the file `thousands` and `decimal` if that mark parts thousands", shown, max(d.format.Decimals, 0))
	case value.TooManyDigits:
		return fmt.Sprintf("%s has more than %d digits", shown, d.typ.Digits)
	case value.SignInUnsigned:
		return shown + " is negative, but the field has `signed: false`"
	case value.HasExponent:
		return shown + " is in scientific notation, in which a spreadsheet drops digits: format the column as numbers and save the file again"
	}
	if advice, ok := d.misencoded(stored); ok {
		return advice
	}
	return shown + " is not a number: correct it or, " + allowEmpty
}

func (d *Decoder) explainInteger(stored []byte, flaw value.Flaw) string {
	f := &d.format
	if filler, ok := d.filler(stored); ok {
		return fmt.Sprintf("%s, which is not a %s number: %s", filler, f.Usage, allowEmpty)
	}
	if flaw == value.SignInUnsigned {
		return "the number has a sign, but the field is unsigned: make it signed (S in its picture), or " + checkLayout
	}
	if flaw == value.TooManyDigits && f.Usage == value.Binary {
		return fmt.Sprintf("the number has more than the %d digits of its picture: if it may use all its bits, declare it COMP-5; otherwise %s", f.MostDigits(), checkLayout)
	}
	if flaw == value.TooManyDigits {
		return fmt.Sprintf("the number has more than the %d digits of its picture: %s", f.MostDigits(), checkLayout)
	}
	if f.Usage == value.Zoned {
		return d.explainZoned(stored)
	}
	if f.Usage == value.Packed && d.mangled(stored) {
		return "not a packed number, but it would be had its bytes not been converted as text: " +
			"transfer the file again in binary and read it with an EBCDIC `encoding`, or else " + checkLayout
	}
	what := "a half-byte is not a digit"
	if flaw == value.BadSign {
		what = "it has no sign"
	}
	return fmt.Sprintf("not a %s number, as %s: %s, and that the file was transferred in binary", f.Usage, what, checkLayout)
}

func (d *Decoder) explainZoned(stored []byte) string {
	if advice, ok := d.misencoded(stored); ok {
		return advice
	}
	shown := quote(d.format.Charset, stored)
	if bytes.IndexByte(stored, d.format.Charset.Blank()) >= 0 || bytes.ContainsAny(d.inUTF8(stored), ".+-") && !d.format.Sign.Separate() {
		return shown + " is not a zoned number, which has no blanks, point or separate sign: if the field is written so, give it `type: edited`; otherwise " + checkLayout
	}
	return shown + " is not a zoned number: " + checkLayout
}

// mangled reports whether undoing a conversion from EBCDIC makes a packed field valid.
func (d *Decoder) mangled(stored []byte) bool {
	original, _ := value.CP037.AppendEncoded(nil, value.Latin1.AppendUTF8(nil, stored))
	_, flaw := d.format.ReadInteger(original)
	return flaw == value.Sound
}
