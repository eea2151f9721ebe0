package control

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Count spells a count with thousands separators.
func Count[N int | int64](n N) string { return grouped(strconv.FormatInt(int64(n), 10)) }

// Plural spells a count of things, such as "1 view" or "2,000 views".
func Plural[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Count(n) + " " + thing + "s"
}

// Size spells a number of bytes in the largest unit that it reaches.
func Size(bytes int64) string {
	size, units := float64(bytes)/1024, "KMGT"
	for ; size >= 1024 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[:1] + "B"
}

// grouped puts thousands separators in a decimal.
func grouped(decimal string) string {
	start := len(decimal) - len(strings.TrimLeft(decimal, "+-"))
	end := strings.IndexByte(decimal, '.')
	if end < 0 {
		end = len(decimal)
	}
	for end -= 3; end > start; end -= 3 {
		decimal = decimal[:end] + "," + decimal[end:]
	}
	return decimal
}

// Printable spells out any character of the data that could break a line,
// drive a terminal or turn the text around it.
func Printable(text string) string {
	if strings.IndexFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) < 0 {
		return text
	}
	quoted := strconv.QuoteToGraphic(text)
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1])
}

// allPrintable makes each of some lines Printable, in place.
func allPrintable(lines []string) []string {
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return lines
}

func isZero(decimal string) bool { return strings.Trim(decimal, "-0.") == "" }
