package oracle

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

const (
	// mostDigits is the most that a sum may have, and widestNumber the most that anything may.
	mostDigits, widestNumber = 31, 38
	// fixedOutput is checked byte for byte, so its columns all say how they are stored.
	fixedOutput = "{format: fixed, encoding: cp1047}"
)

// look is how a column is stored and shown. Its layout is the column's date.
type look struct {
	storage
	mask, heading string
	pageBreak     bool
}

func (l look) yaml() (m mapping) {
	m.addIf(l.usage != "", "type", l.usage)
	m.addIf(l.length > 0, "length", l.length)
	m.addIf(l.layout != "", "date", l.layout)
	m.addIf(l.mask != "", "mask", l.mask)
	m.addIf(l.heading != "", "heading", l.heading)
	m.addIf(l.pageBreak, "page_break", true)
	return m
}

// addLooks gives some columns a heading, a length, a mask or a date.
func (v *view) addLooks(d dice) {
	for _, c := range v.columns {
		c.pageBreak = c.sort != "" && d.chance(10)
		if d.chance(10) {
			c.heading = "Heading of " + c.name
		}
		switch {
		case slices.Contains(v.otherOutputs, fixedOutput) || d.chance(8):
			c.store(d)
		case c == v.splitBy || c == v.trailer || !d.chance(15):
		case c.kind == number:
			c.mask = pick(d, "LY12Y", "RN11Y", "PY22Y", "LN10N", "UY14Y", "RY10N", "LN50N", "PY10N")
		case c.kind == date:
			c.layout = pick(d, "CCYYMMDD", "CCYYDDD", "DD/MM/CCYY")
		}
	}
	if c := pick(d, v.columns...); c.kind == date && !c.calculated && c.fallback == nil && !slices.Contains(v.otherOutputs, fixedOutput) && len(v.keys()) > 0 && d.chance(50) {
		v.add(&column{formula: c.formula, sort: pick(d, "asc", "desc")}).layout = pick(d, "CCYYMM", "CCYY")
	}
}

// store gives the column a type and a length. That of a plain field may be too short for some values.
func (c *column) store(d dice) {
	tight := !c.isLogic && c.assigned[0].field != nil && c.fallback == nil && c.where == nil && d.chance(40)
	switch c.kind {
	case text:
		c.usage, c.length = "text", 2*c.size+20
		if tight {
			c.length = max(c.size-1, 1)
		}
		c.longestText = c.length
	case timestamp, timeOfDay:
		spelt, digits := timesInText[c.kind], timesInDigits[c.kind]
		c.storage = pick(d, storage{usage: "text", length: len(spelt), layout: spelt},
			storage{usage: "zoned", length: len(digits), layout: digits}, storage{usage: "packed", length: len(digits)/2 + 1, layout: digits})
	case date:
		c.storage = pick(d, storage{usage: "text", length: 10, layout: "DD/MM/CCYY"},
			storage{usage: "zoned", length: 8, layout: "CCYYMMDD"}, storage{usage: "packed", length: 4, layout: "CCYYDDD"})
	default:
		digits := mostDigits
		if tight {
			digits = min(max(c.size+pick(d, -1, 2), c.scale, 1), mostDigits)
		}
		c.storage = pick(d, storage{usage: "zoned", length: digits}, storage{usage: "packed", length: digits/2 + 1}, storage{usage: "binary", length: 16})
	}
}

// digits is the most that the column holds.
func (c *column) digits() int {
	return cmp.Or(map[string]int{"zoned": c.length, "packed": 2*c.length - 1}[c.usage], mostDigits)
}

// fitted holds a record's value to the column's length, and a date to its month or year.
func (c *column) fitted(v *visit, got value) value {
	switch {
	case got.state != present:
	case c.layout == "CCYYMM" || c.layout == "CCYY":
		got.s = got.s[:map[string]int{"CCYYMM": 7, "CCYY": 4}[c.layout]]
	case c.length == 0, c.aggregate == "sum", c.values != nil: // only the result need fit
	case c.kind == text && len([]rune(got.s)) > c.length, !got.fits(c.digits(), c.scale):
		v.faults++
	case c.kind == text && len(got.s) > c.length: // it fits in some encodings
		v.doubtful = true
	}
	return got
}

// shown is a value as the outputs of text have it.
func (c *column) shown(v value) string {
	switch {
	case v.state != present:
		return ""
	case c.mask != "":
		return masked(c.mask, v)
	case c.layout == "CCYYMM" || c.layout == "CCYY":
		return strings.ReplaceAll(v.s, "-", "")
	case c.layout != "":
		return v.day().Format(dateLayouts[c.layout])
	}
	return v.spelt(c.shape)
}

func masked(mask string, v value) string {
	least, decimals := int(mask[2]-'0'), int(mask[3]-'0')
	n := v.rounded(decimals).n
	whole, fraction, _ := strings.Cut(new(big.Rat).Abs(n).FloatString(decimals), ".")
	whole = fmt.Sprintf("%0*s", least, whole)
	for at := len(whole) - 3; mask[1] == 'Y' && at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	digits := strings.TrimSuffix(whole+"."+fraction, ".")
	if n.Sign() >= 0 {
		return digits
	}
	return map[byte]string{'L': "-" + digits, 'R': digits + "-", 'P': "(" + digits + ")", 'U': digits}[mask[0]]
}

// fixed is the view's fixed output.
func (f *finished) fixed() (records [][]byte) {
	out := &file{format: "fixed", encoding: "cp1047", stored: map[string]storage{}}
	for _, row := range f.shown {
		var record []byte
		for i, c := range f.columns {
			out.stored[c.name] = c.storage
			switch {
			case c.hidden:
			case row[i].state == empty:
				record = append(record, bytes.Repeat(encode(out.encoding, " "), c.length)...)
			default:
				record = append(record, out.bytesOf(&field{name: c.name, shape: c.shape, signed: true}, row[i])...)
			}
		}
		records = append(records, record)
	}
	return records
}
