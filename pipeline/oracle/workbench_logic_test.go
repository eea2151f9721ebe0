package oracle

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// hostFormat is the format of a Workbench field or column. Its usage is the Workbench's code.
type hostFormat struct {
	usage            string
	length, decimals int
	signed           bool
	// option is a mask or a justification.
	option string
}

// hostUsages are the names that storage has for the Workbench's stored numbers.
var hostUsages = map[string]string{
	"NUMER": "zoned", "PACKD": "packed", "BINRY": "binary", "PSORT": "sortable_packed", "BSORT": "sortable_binary", "BCD": "bcd",
}

func (f hostFormat) String() string {
	return fmt.Sprintf("%s %d.%d %s %s", f.usage, f.length, f.decimals, map[bool]string{true: "signed"}[f.signed], f.option)
}

func (f hostFormat) isText() bool { return f.usage == "ALNUM" }

// isDirect reports whether z/OS converts the format with decimal instructions, which round half to even.
func (f hostFormat) isDirect() bool {
	return slices.Contains([]string{"NUMER", "PACKD", "BINRY"}, f.usage)
}

// digits is how many digits the format always has room for.
func (f hostFormat) digits() int {
	switch f.usage {
	case "PACKD", "PSORT":
		return 2*f.length - 1
	case "BCD":
		return 2 * f.length
	case "BINRY", "BSORT":
		return map[int]int{1: 2, 2: 4, 4: 9, 8: 18}[f.length]
	case "EDNUM", "MSKNM":
		return f.length - 2 // for a sign and a point
	}
	return f.length
}

// numberFormat makes a format of one of some usages, with room for at least so many digits.
func (d dice) numberFormat(digits int, usages ...string) hostFormat {
	f := hostFormat{usage: pick(d, usages...), length: 1, decimals: d.IntN(4)}
	for f.digits() < max(digits, f.decimals+1) {
		f.length++
	}
	f.signed = f.usage != "BCD" && (!f.isDirect() || d.chance(75))
	if f.usage == "MSKNM" {
		f.option = []string{"LN10N", "LN11Y", "LN12Y", "LN13Y"}[f.decimals]
	}
	return f
}

func (d dice) hostText(length int) value {
	text := make([]byte, length)
	for i := range text {
		text[i] = pick(d, []byte("aabAB01  ")...)
	}
	return value{s: string(text)}
}

// cut drops the decimals past a scale.
func (v value) cut(scale int) value {
	return value{n: new(big.Rat).SetFrac(v.units(scale), power(scale))}
}

func (v value) roundedEven(scale int) value {
	toZero, away := v.cut(scale), v.rounded(scale)
	if sum := new(big.Rat).Add(toZero.n, away.n); sum.Quo(sum, integer(2).n).Cmp(v.n) == 0 && toZero.units(scale).Bit(0) == 0 {
		return toZero
	}
	return away
}

// decimal128 rounds to 34 significant digits, as z/OS does after each step of arithmetic.
func (v value) decimal128() value {
	scale := 0
	for scale < len(powers)-1 && v.fits(33, scale) {
		scale++
	}
	return v.roundedEven(scale)
}

// hostRecord is what logic sees of one record. Text has its full length here, with its trailing blanks.
type hostRecord struct {
	fields, prior, columns []value
	// found is the reference record that the lookup finds, or nil.
	found []value
	// stops is set once strict rules must stop the run at this record, and open once the manual does not say what happens.
	stops, open bool
}

// hostExpr is a value of logic text with its meaning. A value that needs a failed lookup is missing.
type hostExpr struct {
	text string
	// format is an item's. A constant's has only a length, and that of an arithmetic result is empty.
	format     hostFormat
	isConstant bool
	eval       func(*hostRecord) value
}

func (x hostExpr) isResult() bool { return x.format.usage == "" && !x.isConstant }

// hostCondition is a condition of logic text with its meaning.
type hostCondition struct {
	text  string
	holds func(*hostRecord) bool
}

// hostScope makes logic from the items that it may read.
type hostScope struct {
	dice
	items     []hostExpr
	hasLookup bool
}

func (s *hostScope) item(isText bool) hostExpr {
	for {
		if x := pick(s.dice, s.items...); x.format.isText() == isText {
			return x
		}
	}
}

func (s *hostScope) numeral(signed bool) hostExpr {
	scale := s.IntN(3)
	n := s.number(3, scale, signed)
	return hostExpr{text: n.n.FloatString(scale), isConstant: true, eval: func(*hostRecord) value { return n }}
}

func (s *hostScope) string(length int) hostExpr {
	v := s.hostText(length)
	return hostExpr{text: `"` + v.s + `"`, format: hostFormat{length: length}, isConstant: true, eval: func(*hostRecord) value { return v }}
}

func (s *hostScope) arithmetic(depth int) hostExpr {
	x, y, op := s.item(false), pick(s.dice, s.item(false), s.numeral(false)), pick(s.dice, "+", "-", "*", "/")
	if depth > 0 && s.chance(40) {
		x = s.arithmetic(depth - 1)
		x.text = "(" + x.text + ")"
	}
	if s.chance(30) {
		x, y = y, x
	}
	if op == "/" && y.isConstant && y.eval(nil).n.Sign() == 0 { // The export would be refused.
		op = "*"
	}
	apply := map[string]func(z, x, y *big.Rat) *big.Rat{"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul, "/": (*big.Rat).Quo}[op]
	return hostExpr{text: x.text + " " + op + " " + y.text, eval: func(r *hostRecord) value {
		a, b := x.eval(r), y.eval(r)
		switch {
		case a.state == missing || b.state == missing:
			return value{state: missing}
		case op == "/" && b.n.Sign() == 0:
			r.open = true
			return integer(0)
		}
		z := value{n: apply(new(big.Rat), a.n, b.n)}
		r.open = r.open || !z.fits(22, 0)
		return z.decimal128()
	}}
}

// piece is a text item, or some of its characters.
func (s *hostScope) piece() hostExpr {
	x := s.item(true)
	length, skip, text := s.between(1, x.format.length), 0, ""
	switch s.IntN(6) {
	case 0:
		text = fmt.Sprintf("LEFT(%s, %d)", x.text, length)
	case 1:
		text, skip = fmt.Sprintf("RIGHT(%s, %d)", x.text, length), x.format.length-length
	case 2:
		skip = s.between(0, x.format.length-length)
		text = fmt.Sprintf("SUBSTR(%s, %d, %d)", x.text, skip+1, length)
	default:
		return x
	}
	return hostExpr{text: text, format: hostFormat{usage: "ALNUM", length: length}, eval: func(r *hostRecord) value {
		v := x.eval(r)
		if v.state == present {
			v.s = v.s[skip:][:length]
		}
		return v
	}}
}

// concatenation joins two pieces at their full lengths. A failed lookup gives its piece blanks.
func (s *hostScope) concatenation() hostExpr {
	x, y := s.piece(), pick(s.dice, s.piece(), s.string(2))
	return hostExpr{text: x.text + " & " + y.text, eval: func(r *hostRecord) value {
		return value{s: fmt.Sprintf("%-*s%-*s", x.format.length, x.eval(r).s, y.format.length, y.eval(r).s)}
	}}
}

// compareText orders text by its EBCDIC bytes, with the shorter side filled with blanks.
func compareText(a, b string) int {
	length := max(len(a), len(b))
	return bytes.Compare(encode("cp1047", fmt.Sprintf("%-*s", length, a)), encode("cp1047", fmt.Sprintf("%-*s", length, b)))
}

func (s *hostScope) condition(depth int) hostCondition {
	switch choice := s.IntN(10); {
	case choice < 3 && depth > 0:
		x, y := s.condition(depth-1), s.condition(depth-1)
		if s.chance(50) {
			return hostCondition{"(" + x.text + " AND " + y.text + ")", func(r *hostRecord) bool { return x.holds(r) && y.holds(r) }}
		}
		return hostCondition{"(" + x.text + " OR " + y.text + ")", func(r *hostRecord) bool { return x.holds(r) || y.holds(r) }}
	case choice == 3 && s.hasLookup:
		return hostCondition{"ISFOUND({Path,{DAY}})", func(r *hostRecord) bool { return r.found != nil }}
	case choice == 4:
		return s.match()
	}
	c := s.comparison()
	if s.chance(20) {
		return hostCondition{"NOT " + c.text, func(r *hostRecord) bool { return !c.holds(r) }}
	}
	return c
}

// comparison is false where a lookup fails, whatever its operator.
func (s *hostScope) comparison() hostCondition {
	x, y := pick(s.dice, s.item(false), s.item(false), s.arithmetic(0)), pick(s.dice, s.item(false), s.numeral(true))
	if s.chance(40) {
		x, y = s.piece(), pick(s.dice, s.piece(), s.string(s.between(1, 2)))
	}
	op := pick(s.dice, "=", "<>", "<", "<=", ">", ">=")
	return hostCondition{x.text + " " + op + " " + y.text, func(r *hostRecord) bool {
		a, b := x.eval(r), y.eval(r)
		if a.state == missing || b.state == missing {
			r.open = r.open || x.isResult()
			return false
		}
		order := compareText(a.s, b.s)
		if a.n != nil {
			order = a.n.Cmp(b.n)
		}
		return strings.Contains(op, []string{"<", "=", ">"}[order+1])
	}}
}

// match counts trailing blanks, and is false where a lookup fails.
func (s *hostScope) match() hostCondition {
	x, op := s.piece(), pick(s.dice, "CONTAINS", "BEGINS_WITH", "ENDS_WITH")
	y := s.string(s.between(1, min(x.format.length, 2)))
	has := map[string]func(whole, part string) bool{"CONTAINS": strings.Contains, "BEGINS_WITH": strings.HasPrefix, "ENDS_WITH": strings.HasSuffix}[op]
	return hostCondition{x.text + " " + op + " " + y.text, func(r *hostRecord) bool { return has(x.eval(r).s, y.eval(r).s) }}
}

// storeText is what a text column holds of a value.
func storeText(x hostExpr, to hostFormat, r *hostRecord) value {
	text := x.eval(r).s
	if to.option == "RIGHT" && x.format.isText() {
		text = fmt.Sprintf("%*s", to.length, strings.TrimRight(text, " "))
	}
	return value{s: fmt.Sprintf("%-*s", to.length, text)[:to.length]}
}

// calculatedArea is the format of a column that the format phase totals, as the extract phase stores it.
var calculatedArea = hostFormat{usage: "PACKD", length: 12, decimals: 8, signed: true}

// storeNumber is what a numeric column holds of a value. The rounding depends on the types of both.
func storeNumber(x hostExpr, to hostFormat, r *hostRecord) value {
	v := x.eval(r)
	if v.state == missing {
		r.stops = r.stops || x.isResult()
		r.open = r.open || to == calculatedArea
		return integer(0)
	}
	r.open = r.open || !to.signed && v.n.Sign() < 0
	if x.isResult() && to.usage != "PACKD" {
		v = v.roundedEven(calculatedArea.decimals)
	}
	switch {
	case to.usage == "MSKNM":
		v = v.rounded(to.decimals)
	case x.isResult() && to.usage == "PACKD", x.format.isDirect() && to.isDirect():
		v = v.roundedEven(to.decimals)
	default:
		v = v.cut(to.decimals)
	}
	// A binary or edited column may have room for two digits more than it always has.
	r.stops = r.stops || !v.fits(to.digits()+2, to.decimals)
	r.open = r.open || !v.fits(to.digits(), to.decimals) && !r.stops
	return v
}
