package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
)

// Advice names the true cure first. It offers a setting only where the bytes bear it out, and
// says what value the setting would give, since the reader alone knows whether that is right.

const checkLayout = "check the field's `start`, `length` and `type`"

// allowEmpty offers the setting that makes one value empty. `invalid: empty` would hide every other fault of the field too.
func allowEmpty(word string) string {
	return fmt.Sprintf("if that stands for no value, give the field `empty: ['%s']`, which aggregates skip and no comparison matches", strings.ReplaceAll(word, "'", "''"))
}

// Explain says why Decode found the bytes invalid, and what to do about it.
func (d *Decoder) Explain(stored []byte) string {
	f := &d.format
	switch {
	case f.Usage == value.National:
		return "not UTF-16 text: " + checkLayout
	case f.Key && d.isRounded(stored):
		return quote(f.Charset, stored) + " is a key that a spreadsheet has rounded, so different keys may have become one: " +
			"go back to the original data, and give the column the format Text before saving it"
	case d.typ.Kind == value.KindText && f.Charset != value.UTF8:
		return fmt.Sprintf("not text in %s: check the file's `encoding`, and %s", f.Charset, strings.TrimPrefix(checkLayout, "check "))
	case d.typ.Kind == value.KindText:
		return d.explainUTF8(stored)
	case !inText(f.Usage) && !spellsDate(f.Usage) && len(stored) != f.Length:
		return fmt.Sprintf("the record holds %d of the field's %d bytes: check the layout and the file's `format`", len(stored), f.Length)
	case d.typ.Kind == value.KindReal:
		return "infinity or not-a-number, which is no amount: check the file's `float`"
	case d.typ.Kind == value.KindDate:
		if _, err := d.readDate(stored); err != nil && !errors.Is(err, errNoNumber) {
			return d.explainDate(stored, err)
		}
	}
	_, fault := d.readNumber(stored)
	if inText(f.Usage) {
		return d.explainNumeral(stored, fault)
	}
	return d.explainInteger(stored, fault)
}

func (d *Decoder) explainUTF8(stored []byte) string {
	// A byte that continues a character is a symbol in windows-1252, and one that starts a character is a letter.
	uncut := bytes.TrimLeftFunc(stored, func(r rune) bool { return r == utf8.RuneError })
	startsWithin := d.format.Length > 0 && !utf8.RuneStart(stored[0]) && utf8.Valid(uncut)
	endsWithin := d.format.Length > 0 && !utf8.FullRune(stored[len(stored)-1:])
	switch {
	case looksLike(value.CP037, stored):
		return fmt.Sprintf("not UTF-8, but reads as %s in EBCDIC: give the file `encoding: cp037`, or its own code page", quote(value.CP037, stored))
	case bytes.ContainsFunc(stored, func(r rune) bool { return r < ' ' && !unicode.IsSpace(r) }):
		return "not text: " + checkLayout
	case bytes.ContainsFunc(stored, func(r rune) bool { return r > unicode.MaxASCII && r != utf8.RuneError }):
		return "only partly UTF-8: the file mixes encodings or, if the field cuts a character in two, " + checkLayout
	case startsWithin || endsWithin:
		return "not UTF-8: the field may cut a character in two, so " + checkLayout + "; if they are right, give the file the `encoding` that it was saved in"
	}
	windows, _ := value.ParseCharset("windows-1252")
	return fmt.Sprintf("not UTF-8: if it should read %s, give the file `encoding: windows-1252`, and otherwise the code page that it was saved in", quote(windows, stored))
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
		other, advice = value.Latin1, "the digits are ASCII, but the file is read as %s: if it was converted in transfer, transfer it again in binary; "+
			"`encoding: iso-8859-1` will do only for a file without packed or binary fields, which a conversion ruins"
	}
	isDigit := func(b byte) bool { return b-other.Zero() <= 9 }
	return fmt.Sprintf(advice, d.format.Charset.Name()), looksLike(other, stored) && slices.ContainsFunc(stored, isDigit)
}

// filler returns the word for the byte that the field is filled with, if it is one that stands for no value.
func (d *Decoder) filler(stored []byte) (word string, ok bool) {
	if len(stored) == 0 {
		return value.Spaces, true
	}
	word, ok = map[byte]string{d.format.Charset.Blank(): value.Spaces, 0: value.LowValues, 0xFF: value.HighValues}[stored[0]]
	return word, ok && bytes.Count(stored, stored[:1]) == len(stored)
}

func explainFiller(word, kind string) string {
	name := map[string]string{value.Spaces: "blank", value.LowValues: "all low-values", value.HighValues: "all high-values"}[word]
	return fmt.Sprintf("%s, which is not a %s: check the layout, and which records have this field; %s", name, kind, allowEmpty(word))
}

func (d *Decoder) explainDate(stored []byte, err error) string {
	if filler, ok := d.filler(stored); ok {
		return explainFiller(filler, "date")
	}
	shown := quote(d.format.Charset, stored)
	if !spellsDate(d.format.Usage) && d.format.Usage != value.Zoned {
		n, _ := d.readNumber(stored)
		shown = string(value.AppendDecimal(nil, n, 0))
	} else if advice, ok := d.misencoded(stored); ok {
		return advice
	}
	switch digits := strings.Trim(shown, `" `); {
	case strings.Trim(digits, "0-/.") == "" || strings.Trim(digits, "9-/.") == "" || IsPlaceholder(digits):
		return fmt.Sprintf("%s is not a date: %s", shown, allowEmpty(digits))
	case d.format.Date == "" && len(digits) == 5 && strings.Trim(digits, "0123456789") == "":
		return shown + " looks like a spreadsheet's day number: format the column as dates and save the file again"
	}
	return fmt.Sprintf("%s: %v", shown, err)
}

func (d *Decoder) explainInteger(stored []byte, fault value.Fault) string {
	f := &d.format
	if filler, ok := d.filler(stored); ok {
		return explainFiller(filler, f.Usage.String()+" number")
	}
	if fault == value.SignInUnsigned {
		return "the number has a sign, but the field is unsigned: " + checkLayout + "; if they are right, make it signed (S in its picture)"
	}
	if fault == value.TooManyDigits && f.Usage == value.Binary {
		return fmt.Sprintf("the number has more than the %d digits of its picture: check the layout and the byte order; only if %s is right, "+
			"give the file `truncate: binary`, as for a program compiled with TRUNC(BIN)",
			f.MostDigits(), value.AppendDecimal(nil, f.ReadBinary(stored), max(f.Decimals, 0)))
	}
	if fault == value.TooManyDigits {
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
	if fault == value.BadSign {
		what = "it has no sign"
	}
	return fmt.Sprintf("not a %s number, as %s: %s, and that the file was transferred in binary", f.Usage, what, checkLayout)
}

func (d *Decoder) explainZoned(stored []byte) string {
	if advice, ok := d.misencoded(stored); ok {
		return advice
	}
	shown := quote(d.format.Charset, stored) + " is not a zoned number"
	// The decimals of a zoned number are implied, so they must stay so where a value has no point.
	edited := value.Format{Usage: value.Edited, Length: d.format.Length, Decimals: d.format.Decimals, Signed: true, Charset: d.format.Charset, NoPoint: value.ImpliedPoint}
	n, ok := valueAs(edited, stored)
	// Blanks after the digits are the sign of a field that is out of place.
	if !ok || d.format.Date != "" || d.format.Sign.Separate() || stored[len(stored)-1] == d.format.Charset.Blank() {
		return shown + ": " + checkLayout
	}
	setting := "`type: edited`"
	switch {
	case d.format.Digits > 0:
		setting = "an edited picture with the same decimals"
	case d.format.Decimals != 0 && bytes.ContainsRune(d.inUTF8(stored), '.'):
		setting += " with `point: written`"
	case d.format.Decimals != 0:
		setting += " with `point: implied`"
	}
	return fmt.Sprintf("%s, which has no blanks, point or separate sign: %s; if they are right and it means %s, give the field %s", shown, checkLayout, n, setting)
}

// mangled reports whether undoing a conversion from EBCDIC makes a packed field valid.
func (d *Decoder) mangled(stored []byte) bool {
	original, _ := value.CP037.AppendEncoded(nil, value.Latin1.AppendUTF8(nil, stored))
	_, fault := d.format.ReadInteger(original)
	return fault == value.NoFault
}
