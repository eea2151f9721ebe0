package copybook

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/value"
)

// usage is a USAGE under one of its names.
type usage string

const (
	display     usage = "DISPLAY"
	national    usage = "NATIONAL"
	binary      usage = "BINARY"
	native      usage = "COMP-5" // binary that may use all its bits
	compact     usage = "COMP-X" // the same, in as few bytes as its picture needs
	packed      usage = "COMP-3"
	signless    usage = "COMP-6" // packed without a sign
	shortFloat  usage = "COMP-1"
	longFloat   usage = "COMP-2"
	address     usage = "POINTER"
	longAddress usage = "PROCEDURE-POINTER"
	doubleByte  usage = "DISPLAY-1"
	utf8Text    usage = "UTF-8"
)

var usageWords = func() map[string]usage {
	words := map[string]usage{
		"DISPLAY": display, "NATIONAL": national, "DISPLAY-1": doubleByte, "UTF-8": utf8Text, "BINARY": binary, "PACKED-DECIMAL": packed,
		"INDEX": address, "POINTER": address, "POINTER-32": address, "FUNCTION-POINTER": address, "PROCEDURE-POINTER": longAddress,
	}
	for suffix, u := range map[string]usage{
		"": binary, "-0": binary, "-1": shortFloat, "-2": longFloat, "-3": packed, "-4": binary, "-5": native, "-6": signless, "-X": compact,
	} {
		words["COMP"+suffix], words["COMPUTATIONAL"+suffix] = u, u
	}
	return words
}()

// pictureless are the usages that have one size.
var pictureless = map[usage]value.Format{
	shortFloat:  {Usage: value.HexFloat, Length: 4},
	longFloat:   {Usage: value.HexFloat, Length: 8},
	address:     {Usage: value.Binary, Length: 4},
	longAddress: {Usage: value.Binary, Length: 8},
}

// writeOut writes out the repeats of a picture, so that 9(3) is 999.
func (p *parser) writeOut(picture string) (string, error) {
	var symbols strings.Builder
	for {
		before, rest, repeats := strings.Cut(picture, "(")
		symbols.WriteString(before)
		if !repeats {
			return symbols.String(), nil
		}
		count, after, closed := strings.Cut(rest, ")")
		n, err := p.wholeNumber(count)
		if before == "" || !closed || err != nil || n < 1 {
			return "", errors.New("a repeat is a symbol and a count, as in 9(5)")
		}
		if n > MaxRecordLength-symbols.Len() {
			return "", fmt.Errorf("a record has at most %d bytes", MaxRecordLength)
		}
		symbols.WriteString(strings.Repeat(before[len(before)-1:], n-1))
		picture = after
	}
}

// format returns the format of an elementary item, which has the usage and sign that it inherits.
func (p *parser) format(e entry) (value.Format, error) {
	if format, fixed := pictureless[e.usage]; fixed {
		return format, nil
	}
	if e.picture.key == "" || e.picture.key == "." {
		return value.Format{}, errors.New("it has no PICTURE, and no items beneath it")
	}
	symbols, err := p.writeOut(e.picture.key)
	if err != nil {
		return value.Format{}, err
	}
	symbols = strings.NewReplacer("£", "$", "€", "$", "¥", "$").Replace(symbols)
	only := func(allowed string) bool { return strings.Trim(symbols, allowed) == "" }
	wide := e.usage == national || e.usage == doubleByte
	switch {
	case (e.usage == compact || e.usage == native) && only("X"):
		return value.Format{Usage: value.Binary, Length: len(symbols)}, nil
	case e.usage == utf8Text && only("U"):
		return value.Format{Usage: value.Text, Length: cmp.Or(e.byteLength, utf8.UTFMax*len(symbols))}, nil
	case e.usage == utf8Text || e.byteLength > 0:
		return value.Format{}, errors.New("UTF-8 and BYTE-LENGTH need a picture of U alone")
	case only("S9VP") && !wide && !e.blankZero:
		format, err := numberFormat(symbols, e)
		if e.usage == binary && p.options.WholeBinary {
			format.Digits = 0
		}
		return format, err
	case e.usage != "" && e.usage != display && !wide:
		return value.Format{}, fmt.Errorf("%s needs a picture of 9, S, V and P alone", e.usage)
	case strings.Contains(symbols, "G") || e.usage == doubleByte:
		return value.Format{Usage: value.Graphic, Length: 2 * len(symbols)}, nil
	case strings.Contains(symbols, "N") && only("NB0/"):
		return value.Format{Usage: value.National, Length: 2 * len(symbols)}, nil
	case strings.ContainsAny(symbols, "XA") && only("XA9B0/"):
		return value.Format{Usage: value.Text, Length: len(symbols)}, nil
	}
	if e.usage == national { // Its digits are characters too, and are read as text.
		length := len(strings.NewReplacer("S", "", "V", "", "P", "").Replace(symbols))
		if strings.HasPrefix(symbols, "S") && e.sign != nil && e.sign.Separate() {
			length++
		}
		return value.Format{Usage: value.National, Length: 2 * length}, nil
	}
	return p.editedFormat(symbols)
}

var errTooManyDigits = fmt.Errorf("a number has at most %d digits", value.MaxDigits)

// decimals returns the places that a picture's V and P imply, where each of its digits is a 9.
func decimals(symbols string) (int, error) {
	whole, fraction, pointed := strings.Cut(symbols, "V")
	digits := strings.Trim(whole+fraction, "P")
	leading := strings.HasPrefix(whole+fraction, "P")
	scaling := strings.Count(symbols, "P")
	switch {
	case digits == "" || strings.Trim(digits, "9") != "" || strings.Contains(digits, "P"):
	case scaling == 0:
		return len(fraction), nil
	case leading && strings.HasSuffix(symbols, "9") && (!pointed || whole == ""):
		return scaling + len(digits), nil
	case !leading && fraction == "":
		return -scaling, nil
	}
	return 0, errors.New("a number has 9s, with S first, at most one V, and P only at one end")
}

func numberFormat(symbols string, e entry) (value.Format, error) {
	symbols, signed := strings.CutPrefix(symbols, "S")
	places, err := decimals(symbols)
	digits := strings.Count(symbols, "9")
	format := value.Format{Decimals: places, Signed: signed}
	switch {
	case e.usage == packed || e.usage == signless && signed:
		format.Usage, format.Length = value.Packed, digits/2+1
	case e.usage == signless:
		format.Usage, format.Length = value.BCD, (digits+1)/2
	case e.usage == binary || e.usage == native:
		format.Usage, format.Length = value.Binary, binaryLength(digits)
	case e.usage == compact:
		const bitsPerHundredDigits = 333
		format.Usage, format.Length = value.Binary, (digits*bitsPerHundredDigits/100)/8+1
	default:
		format.Usage, format.Length = value.Zoned, digits
		if signed && e.sign != nil {
			format.Sign = *e.sign
			if format.Sign.Separate() {
				format.Length++
			}
		}
	}
	if digits > value.MaxDigits && err == nil {
		err = errTooManyDigits
	}
	if e.usage != native && e.usage != compact && digits < format.Capacity() {
		format.Digits = digits
	}
	return format, err
}

// binaryLength is IBM's up to 18 digits, and beyond that the fewest bytes that hold them with a sign.
func binaryLength(digits int) int {
	switch {
	case digits <= 4:
		return 2
	case digits <= 9:
		return 4
	case digits <= 18:
		return 8
	}
	const bitsPerThousandDigits = 3322
	return (digits*bitsPerThousandDigits/1000+1)/8 + 1
}

// These match the pictures whose decimal mark is beyond doubt, since no thousands mark would stand there.
var (
	showsComma = regexp.MustCompile(`^[^,V]*(,(99?|9{4,})|\.[9Z*$+-]{3},9+)[^9Z*,.V]*$`)
	showsPoint = regexp.MustCompile(`^[^.V]*(\.(99?|9{4,})|,[9Z*$+-]{3}\.9+)[^9Z*,.V]*$`)
)

// decimalMark returns that of a picture. DECIMAL-POINT IS COMMA stands in a program, so a copybook can only show it.
func (p *parser) decimalMark(picture string) rune {
	switch {
	case p.options.DecimalComma:
		return ','
	case !p.options.DecimalPoint && showsComma.MatchString(picture):
		p.commaShown = true
		return ','
	}
	p.pointShown = p.pointShown || showsPoint.MatchString(picture)
	return '.'
}

func (p *parser) editedFormat(picture string) (value.Format, error) {
	point := p.decimalMark(picture)
	picture = strings.TrimPrefix(picture, "S") // which some compilers allow before a written point
	body := strings.TrimSuffix(strings.TrimSuffix(picture, "CR"), "DB")
	if mantissa, _, floating := strings.Cut(body, "E"); floating && strings.Trim(mantissa, "+-9.,V") == "" {
		return value.Format{Usage: value.Text, Length: len(strings.ReplaceAll(picture, "V", ""))}, nil
	}
	format := value.Format{Usage: value.Edited, Length: len(picture), Picture: picture, Signed: body != picture || strings.ContainsAny(body, "+-")}
	if point == ',' {
		format.Point = point
	}
	var plain strings.Builder // the picture as numberFormat would have it
	seen := ""
	for _, symbol := range body {
		switch symbol {
		case '9', 'Z', '*':
			plain.WriteByte('9')
		case '+', '-', '$': // The first of each is the sign itself, and the others are digits.
			if strings.ContainsRune(seen, symbol) {
				plain.WriteByte('9')
			} else {
				seen += string(symbol)
			}
		case 'V', 'P':
			plain.WriteRune(symbol)
			format.Length--
		case point:
			plain.WriteByte('V')
		case ',', '.', 'B', '0', '/':
		default:
			return format, fmt.Errorf("%c is not a symbol of a numeric picture", symbol)
		}
	}
	places, err := decimals(plain.String())
	if err != nil && strings.Count(body, string(point)) > 1 {
		return value.Format{Usage: value.Text, Length: format.Length}, nil // such as 99.99.9999, a date
	}
	format.Decimals = places
	if strings.Count(plain.String(), "9") > value.MaxDigits {
		err = errTooManyDigits
	}
	return format, err
}
