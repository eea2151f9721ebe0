package value

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// NoPoint is the meaning of a number in text that has no point, in a field that has decimals.
type NoPoint uint8

// The meanings of 472, in a field with two decimals.
const (
	WholeNumber  NoPoint = iota // 472.00
	ImpliedPoint                // 4.72
	RefusedPoint                // neither: it is invalid
)

// Marks returns the point and the thousands mark that a number in text may have.
func (f *Format) Marks() (point, thousands rune) {
	point, thousands = f.Point, f.Thousands
	if point == 0 {
		point = otherMark(thousands)
	}
	if thousands == 0 && (f.Picture != "" || f.Usage == Masked || f.Mask != "") {
		thousands = otherMark(point)
	}
	return point, thousands
}

// otherMark returns the mark that goes with a declared one: a comma with a point, and otherwise a point.
func otherMark(mark rune) rune {
	if mark == '.' {
		return ','
	}
	return '.'
}

// ImpliesPoint reports whether the digits of an edited number include its decimals, with no point.
func (f *Format) ImpliesPoint() bool {
	return f.NoPoint == ImpliedPoint || strings.ContainsAny(f.Picture, "VP")
}

// ReadNumeral reads a number in text: a CSV cell, or an edited or masked field.
// It returns the value with max(Decimals, 0) decimals. A blank field is zero.
func (f *Format) ReadNumeral(stored []byte) (Int128, Fault) {
	var room [96]byte
	if f.InsertsZeros() {
		stored = f.withoutInsertedZeros(stored)
	}
	if f.Charset != UTF8 {
		stored = f.Charset.AppendUTF8(room[:0], stored)
	}
	body, negative, fault := f.cutSign(stored)
	if fault != NoFault {
		return Int128{}, fault
	}
	n, decimals, fault := f.readBody(body)
	if fault == HasExponent {
		n, decimals, fault = f.readScientific(body)
	}
	if fault != NoFault {
		return Int128{}, fault
	}
	scale := max(f.Decimals, 0)
	if decimals == noPoint {
		switch {
		case f.ImpliesPoint():
			decimals = f.Decimals
		case f.NoPoint == RefusedPoint && !n.IsZero():
			return Int128{}, AmbiguousPoint
		default:
			decimals = 0
		}
	}
	scaled, ok := Rescale(n, decimals, scale, Cut)
	switch {
	case decimals > scale && (!n.LowDigits(decimals-scale).IsZero() || f.mayPartThousands(n, decimals)):
		return Int128{}, TooManyDecimals
	case !ok || !scaled.Fits(f.MostDigits()-min(f.Decimals, 0)):
		return Int128{}, TooManyDigits
	case negative && !f.Signed && f.Picture == "" && !n.IsZero():
		return Int128{}, SignInUnsigned
	}
	return scaled.NegIf(negative), NoFault
}

// readScientific reads a cell such as 1.20050E+03 if its digits reach the field's last place.
// One that stops short, as 1.2E+03 does, is how a spreadsheet saves 1234.56 too.
func (f *Format) readScientific(body []byte) (n Int128, decimals int, fault Fault) {
	plain := *f
	plain.Point, _ = f.Marks()
	plain.Thousands = 0
	mantissa, exponent, ok := CutExponent(string(body))
	n, decimals, fault = plain.readBody([]byte(mantissa))
	decimals = max(decimals, 0) - exponent
	if !ok || fault != NoFault || f.Usage != Numeral || f.ImpliesPoint() || decimals < max(f.Decimals, 0) && !n.IsZero() || decimals > MaxDigits {
		return Int128{}, 0, HasExponent
	}
	return n, max(decimals, 0), NoFault
}

// CutExponent parts a number such as 1.5E+03 into 1.5 and 3. An exponent has a sign, which sets it apart from a code such as 12E3.
func CutExponent(text string) (mantissa string, exponent int, ok bool) {
	at := strings.LastIndexAny(text, "Ee")
	if at < 1 || at+1 == len(text) || text[at+1] != '+' && text[at+1] != '-' {
		return text, 0, false
	}
	n, err := strconv.ParseInt(text[at+1:], 10, 16)
	if err != nil {
		return text, 0, false
	}
	return text[:at], int(n), true
}

// mayPartThousands reports whether a cell is like 1.500, in a file that has not said what its point means.
func (f *Format) mayPartThousands(digits Int128, decimals int) bool {
	return f.Usage == Numeral && f.Point == 0 && f.Thousands == 0 && decimals == 3 && !digits.Fits(3) && digits.Fits(6)
}

// InsertsZeros reports whether the picture has a 0, which is shown but is no digit of the number.
func (f *Format) InsertsZeros() bool { return strings.Contains(f.Picture, "0") }

func (f *Format) withoutInsertedZeros(stored []byte) (kept []byte) {
	for _, symbol := range f.Picture {
		if len(stored) == 0 || symbol == 'V' || symbol == 'P' {
			continue
		}
		if symbol != '0' || stored[0] != f.Charset.Zero() {
			kept = append(kept, stored[0])
		}
		stored = stored[1:]
	}
	return append(kept, stored...)
}

// cutSign takes blanks, a currency symbol and a sign from both ends of a number, and the apostrophe
// with which a spreadsheet marks a cell as text. DR and CR are signs only if Negative or a picture says which is minus.
func (f *Format) cutSign(text []byte) (body []byte, negative bool, fault Fault) {
	picture := f.Picture
	signs, currencies, minor := 0, 0, false
	if rest, marked := bytes.CutPrefix(bytes.TrimSpace(text), []byte("'")); marked && f.Usage == Numeral && len(rest) > 0 {
		text = rest
	}
	rest, side := cutSide(text)
	switch {
	case side == "":
	case picture == "":
		text, signs, negative = rest, 1, side == f.Negative
	case len(picture) >= 2 && bytes.HasSuffix(bytes.TrimSpace(text), []byte(picture[len(picture)-2:])):
		text, signs, negative = rest, 1, true
	}
	var opened, closed int
	around := func(bracket rune, brackets *int) func(rune) bool {
		return func(r rune) bool {
			switch {
			case r == '-' || r == '−' || r == '–':
				signs, negative = signs+1, true
			case r == '+':
				signs++
			case r == bracket:
				*brackets++
			case unicode.Is(unicode.Sc, r):
				currencies++
				minor = minor || strings.ContainsRune("¢￠₥₰", r)
			default:
				return unicode.IsSpace(r) || r == '*' && strings.Contains(picture, "*")
			}
			return true
		}
	}
	body = bytes.TrimRightFunc(bytes.TrimLeftFunc(text, around('(', &opened)), around(')', &closed))
	switch {
	case opened != closed || signs+opened > 1:
		return nil, false, BadSign
	case currencies > 1 || len(body) == 0 && picture == "" && signs+opened+currencies > 0:
		return nil, false, BadDigit
	case minor:
		return nil, false, MinorUnit
	case side != "" && picture == "" && f.Negative == "" && bytes.ContainsAny(body, "0123456789"):
		return nil, false, AmbiguousSide
	}
	return body, negative || opened == 1, NoFault
}

// cutSide takes a mark of debit or credit from either end of a number, and returns it as DR or CR.
func cutSide(text []byte) (rest []byte, side string) {
	text = bytes.TrimSpace(text)
	undotted := bytes.TrimSuffix(text, []byte("."))
	if len(undotted) < 2 {
		return text, ""
	}
	if side := sideOf(undotted[len(undotted)-2:]); side != "" {
		return undotted[:len(undotted)-2], side
	}
	if side := sideOf(text[:2]); side != "" && !bytes.HasPrefix(text[2:], []byte(".")) { // Whose point is that?
		return text[2:], side
	}
	return text, ""
}

func sideOf(mark []byte) string {
	switch [2]byte{mark[0] &^ 0x20, mark[1] &^ 0x20} {
	case [2]byte{'D', 'R'}, [2]byte{'D', 'B'}:
		return "DR"
	case [2]byte{'C', 'R'}:
		return "CR"
	}
	return ""
}

// noPoint stands for the decimals of a number that has no point.
const noPoint = -1

// readBody reads digits and marks.
func (f *Format) readBody(body []byte) (n Int128, decimals int, fault Fault) {
	point, thousands := f.Marks()
	var run digitRun
	var groups grouping
	pictured := f.Picture != ""
	hasDigits := len(body) == 0 // a blank field is zero
	decimals = noPoint
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		body = body[size:]
		switch {
		case r >= '0' && r <= '9':
			run.add(byte(r - '0'))
			hasDigits = true
			if decimals != noPoint {
				decimals++
			} else {
				groups.digits++
			}
		case r == point && decimals == noPoint:
			decimals = 0
		case pictured && (r == thousands || r == '/' || r == '*' || r == ' ') && strings.ContainsRune(f.Picture, insertion(r)):
			// The picture inserts it, wherever it stands.
		case decimals == noPoint && sameMark(r, thousands):
			groups.mark(run.n.IsZero())
		case r == ',' || r == '.' || sameMark(r, ' ') || sameMark(r, '\''):
			return n, 0, UnknownMark
		case (r == 'E' || r == 'e') && hasDigits && len(body) > 0 && len(bytes.TrimLeft(body, "+-0123456789")) == 0:
			return n, 0, HasExponent
		default:
			return n, 0, BadDigit
		}
	}
	switch {
	case !hasDigits && !pictured:
		return n, 0, BadDigit
	case !groups.sound():
		return n, 0, BadGrouping
	}
	return run.n, decimals, run.fault
}

// insertion returns the symbol with which a picture asks for a character among the digits.
func insertion(r rune) rune {
	if r == ' ' {
		return 'B'
	}
	return r
}

// sameMark allows for the typographic blanks and apostrophe that spreadsheets write.
func sameMark(r, mark rune) bool {
	return mark != 0 && (r == mark || mark == ' ' && (r == '\u00A0' || r == '\u202F') || mark == '\'' && r == '’')
}

// grouping checks thousands marks: the last group has three digits, and those
// before it three or, as in India, two.
type grouping struct {
	digits, marks int
	broken        bool
}

// mark notes a mark. One that follows only zeros, as in 0,123, is more likely a point.
func (g *grouping) mark(afterZeros bool) {
	g.broken = g.broken || afterZeros || g.digits > 3 || g.digits < min(g.marks+1, 2)
	g.digits, g.marks = 0, g.marks+1
}

func (g *grouping) sound() bool { return g.marks == 0 || !g.broken && g.digits == 3 }
