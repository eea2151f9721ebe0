package oracle

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

var codePages = map[string]*charmap.Charmap{
	"cp037": charmap.CodePage037, "cp1047": charmap.CodePage1047, "cp1140": charmap.CodePage1140,
	"iso-8859-1": charmap.ISO8859_1, "windows-1252": charmap.Windows1252,
}

func encode(encoding, s string) []byte {
	page := codePages[encoding]
	if page == nil {
		return []byte(s)
	}
	encoded := make([]byte, 0, len(s))
	for _, r := range s {
		b, _ := page.EncodeRune(r)
		encoded = append(encoded, b)
	}
	return encoded
}

func decode(encoding string, stored []byte) string {
	if page := codePages[encoding]; page != nil {
		stored, _ = page.NewDecoder().Bytes(stored) // every byte is a character
	}
	return string(stored)
}

// storage is how one file holds a field.
type storage struct {
	// usage is the field's type in the pass file.
	usage                string
	length               int
	sign, layout, header string
}

var dateLayouts = map[string]string{
	"CCYYMMDD": "20060102", "CCYYDDD": "2006002", "YYMMDD": "060102", "DDMMCCYY": "02012006", "DD/MM/CCYY": "02/01/2006", "": "2006-01-02",
	"CCYYMMDDHHNNSS": "20060102150405", "DD/MM/CCYY HH:NN:SS": "02/01/2006 15:04:05", "HHNNSS": "150405", "HH.NN.SS": "15.04.05",
}

// The layouts of times, in text and in numbers.
var (
	timesInText   = map[kind]string{timestamp: "DD/MM/CCYY HH:NN:SS", timeOfDay: "HH.NN.SS"}
	timesInDigits = map[kind]string{timestamp: "CCYYMMDDHHNNSS", timeOfDay: "HHNNSS"}
)

// Floats of four and of eight bytes give back every number of so many digits.
const shortFloatDigits, longFloatDigits = 6, 15

func (f *file) newStorage(field *field) storage {
	d, digits := f.dice, field.size
	if f.format == "csv" {
		s := storage{usage: field.kind.String()}
		if d.chance(10) {
			s.header = "The " + field.name
		}
		if s.layout = timesInText[field.kind]; field.kind == date {
			s.layout = pick(d, "", "DD/MM/CCYY")
		}
		return s
	}
	var s storage
	usages := []string{"zoned"}
	if f.format != "lines" {
		usages = append(usages, "packed", "packed", "binary")
	}
	switch {
	case field.isFloat && f.format != "lines" && digits == shortFloatDigits:
		return storage{usage: "float", length: 4}
	case field.isFloat && f.format != "lines":
		return storage{usage: "float", length: 8}
	case field.kind == text && field.name != "kind" && field.group != "item" && f.format != "lines" && d.chance(12):
		return storage{usage: "national", length: 2 * field.size}
	case field.kind == text && f.encoding == "utf-8":
		return storage{usage: "text", length: 2 * field.size}
	case field.kind == text:
		return storage{usage: "text", length: field.size}
	case field.kind.hasTime() && d.chance(40):
		return storage{usage: "text", length: len(timesInText[field.kind]), layout: timesInText[field.kind]}
	case field.kind.hasTime():
		s.layout = timesInDigits[field.kind]
		digits = len(s.layout)
	case field.kind == date && d.chance(20):
		return storage{usage: "text", length: 10, layout: "DD/MM/CCYY"}
	case field.kind == date:
		s.layout = pick(d, "CCYYMMDD", "CCYYDDD", "YYMMDD", "DDMMCCYY")
		digits = len(s.layout)
	case f.copybook:
	case f.format == "lines":
		usages = append(usages, "edited")
	default:
		usages = append(usages, "edited", "sortable_packed", "sortable_binary")
		if !field.signed {
			usages = append(usages, "bcd")
		}
	}
	s.usage = pick(d, usages...)
	switch s.usage {
	case "zoned":
		s.length = digits
		if field.signed {
			s.sign = pick(d, "trailing", "trailing", "leading", "trailing_separate", "leading_separate")
		}
		if strings.HasSuffix(s.sign, "separate") {
			s.length++
		}
	case "packed", "sortable_packed":
		s.length = digits/2 + 1
	case "bcd":
		s.length = (digits + 1) / 2
	case "edited":
		s.length = max(digits, field.scale+1) + 2
	default:
		s.length = power(digits).BitLen()/8 + 1
		if f.copybook && digits <= 18 {
			s.length = [...]int{2, 4, 8}[min(digits/5, 2)]
		}
	}
	return s
}

func (s storage) isBinary() bool { return strings.HasSuffix(s.usage, "binary") }

// bytesOf stores a value, which is not empty unless the file is a CSV.
func (f *file) bytesOf(field *field, v value) []byte {
	s, blank := f.stored[field.name], encode(f.encoding, " ")
	spelt := v.spelt(field.shape)
	if field.kind.hasLayout() && v.state == present {
		spelt = v.day().Format(dateLayouts[s.layout])
	}
	switch {
	case f.format == "csv" && field.kind == number:
		if f.thousands != "" && v.state == present {
			spelt = masked(fmt.Sprintf("LY1%dY", field.scale), v)
		}
		return encode(f.encoding, strings.NewReplacer(".", f.decimal, ",", f.thousands).Replace(spelt))
	case f.format == "csv":
		return encode(f.encoding, spelt)
	case s.usage == "text":
		stored := encode(f.encoding, spelt)
		return append(stored, bytes.Repeat(blank, s.length-len(stored))...)
	case s.usage == "national":
		var stored []byte
		for _, r := range fmt.Sprintf("%-*s", s.length/2, spelt) {
			stored = binary.BigEndian.AppendUint16(stored, uint16(r))
		}
		return stored
	case s.usage == "float" && f.float == "ieee" && s.length == 4:
		nearest, _ := v.n.Float32()
		return binary.BigEndian.AppendUint32(nil, math.Float32bits(nearest))
	case s.usage == "float" && f.float == "ieee":
		nearest, _ := v.n.Float64()
		return binary.BigEndian.AppendUint64(nil, math.Float64bits(nearest))
	case s.usage == "float":
		return hexFloat(v.n, s.length)
	case s.usage == "edited":
		return encode(f.encoding, fmt.Sprintf("%*s", s.length, spelt))
	case field.kind.hasLayout():
		n, _ := new(big.Int).SetString(spelt, 10)
		return s.integer(n, false, f.encoding)
	}
	return s.integer(v.units(field.scale), field.signed, f.encoding)
}

// hexFloat is the nearest of IBM's floats: a byte with the sign and a power of 16, and then hex digits.
func hexFloat(n *big.Rat, length int) []byte {
	stored, digits := make([]byte, length), 2*(length-1)
	if n.Sign() == 0 {
		return stored
	}
	fraction, least := new(big.Rat).Abs(n), big.NewRat(1<<(4*(digits-1)), 1)
	for stored[0] = byte(64 + digits); fraction.Cmp(least) < 0; stored[0]-- {
		fraction.Mul(fraction, big.NewRat(16, 1))
	}
	if n.Sign() < 0 {
		stored[0] |= 0x80
	}
	value{n: fraction}.rounded(0).units(0).FillBytes(stored[1:])
	return stored
}

func (s storage) integer(n *big.Int, signed bool, encoding string) []byte {
	negative := n.Sign() < 0
	digits := func(count int) string { return fmt.Sprintf("%0*d", count, new(big.Int).Abs(n)) }
	nibbles := func(written string) []byte {
		stored, _ := hex.DecodeString(written)
		return stored
	}
	switch s.usage {
	case "zoned":
		if strings.HasSuffix(s.sign, "separate") {
			sign := map[bool]string{false: "+", true: "-"}[negative]
			if s.sign == "leading_separate" {
				return encode(encoding, sign+digits(s.length-1))
			}
			return encode(encoding, digits(s.length-1)+sign)
		}
		written, at := []byte(digits(s.length)), s.length-1
		if s.sign == "leading" {
			at = 0
		}
		if signed { // in the EBCDIC pages used here, these letters have the zones C and D
			written[at] = map[bool]string{false: "{ABCDEFGHI", true: "}JKLMNOPQR"}[negative][written[at]-'0']
		}
		return encode(encoding, string(written))
	case "packed":
		if !signed {
			return nibbles(digits(2*s.length-1) + "f")
		}
		return nibbles(digits(2*s.length-1) + map[bool]string{false: "c", true: "d"}[negative])
	case "sortable_packed":
		stored := nibbles("f" + digits(2*s.length-1))
		for i := 0; negative && i < len(stored); i++ {
			stored[i] = ^stored[i]
		}
		return stored
	case "bcd":
		return nibbles(digits(2 * s.length))
	}
	stored := new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(8*s.length))).FillBytes(make([]byte, s.length))
	if s.usage == "sortable_binary" {
		stored[0] ^= 0x80
	}
	return stored
}

// spoilt returns bytes that are no value of a number or date field, or nil if there are none.
func (f *file) spoilt(field *field) []byte {
	switch s := f.stored[field.name]; {
	case field.kind == text || s.isBinary() || s.usage == "float":
		return nil
	case f.format == "csv":
		return encode(f.encoding, pick(f.dice, "n/a", "1x"))
	case s.usage == "packed":
		return bytes.Repeat(pick(f.dice, []byte{0x00}, []byte{0x40}, []byte{0xFF}), s.length)
	case s.usage == "bcd" || s.usage == "sortable_packed":
		return bytes.Repeat([]byte{0xFF}, s.length)
	case s.usage == "zoned" && f.chance(50):
		return bytes.Repeat(encode(f.encoding, " "), s.length)
	default:
		return bytes.Repeat(encode(f.encoding, "?"), s.length)
	}
}
