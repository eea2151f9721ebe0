package oracle

import (
	"bytes"
	"cmp"
	"math/big"
	"strings"
	"time"
)

var (
	runDate    = time.Date(2024, time.March, 15, 0, 0, 0, 0, time.UTC)
	fiscalDate = time.Date(2024, time.January, 28, 0, 0, 0, 0, time.UTC)
)

type kind int

const (
	number kind = iota
	text
	date
	// A timestamp is as 2024-03-15T09:30:00, and a time of day as 09:30:00.
	timestamp
	timeOfDay
)

func (k kind) hasTime() bool { return k == timestamp || k == timeOfDay }

// hasLayout reports whether values of the kind are stored in a date layout.
func (k kind) hasLayout() bool { return k == date || k.hasTime() }

func (k kind) String() string { return [...]string{"number", "text", "date", "date", "date"}[k] }

// shape is the type of a field or an expression.
type shape struct {
	kind kind
	// size is the most digits or characters.
	size int
	// scale is the decimals, or quotient.
	scale int
}

const quotient = -1

type state int

const (
	present state = iota
	empty
	// missing is what comes of a failed lookup.
	missing
)

// value is a number, or else text without its padding, or a date as 2024-03-15, 2024-03 or 2024.
type value struct {
	state state
	n     *big.Rat
	s     string
	// node is set in a key with sort: tree.
	node
}

var emptyValue = value{state: empty}

func textValue(s string) value { return value{s: strings.TrimRight(s, " ")} }
func integer(n int) value      { return value{n: big.NewRat(int64(n), 1)} }

var powers = func() (all [80]*big.Int) {
	for i := range all {
		all[i] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(i)), nil)
	}
	return all
}()

func power(n int) *big.Int { return powers[n] }

// units is the number as a count of its last place, which is cut if need be.
func (v value) units(scale int) *big.Int {
	n := new(big.Int).Mul(v.n.Num(), power(scale))
	return n.Quo(n, v.n.Denom())
}

func (v value) fits(digits, scale int) bool {
	return v.n == nil || v.units(max(scale, 0)).CmpAbs(power(digits)) < 0
}

// reaches reports whether a count is at least n.
func (v value) reaches(n int) bool { return v.n.Cmp(integer(n).n) >= 0 }

// rounded rounds half away from zero, as FloatString does.
func (v value) rounded(scale int) value {
	if v.n != nil && new(big.Int).Rem(power(scale), v.n.Denom()).Sign() != 0 {
		v.n, _ = new(big.Rat).SetString(v.n.FloatString(scale))
	}
	return v
}

const isoTimestamp = "2006-01-02T15:04:05"

func (v value) day() time.Time {
	layouts := map[int]string{len(time.TimeOnly): time.TimeOnly, len(isoTimestamp): isoTimestamp}
	t, _ := time.Parse(cmp.Or(layouts[len(v.s)], time.DateOnly), v.s)
	return t
}

// spelt is the value as a CSV output has it.
func (v value) spelt(s shape) string {
	if v.n != nil {
		return v.n.FloatString(s.scale)
	}
	return v.s
}

// literal is the value as logic text has it.
func (v value) literal(s shape) string {
	switch s.kind {
	case text, timestamp, timeOfDay:
		return `"` + v.s + `"`
	case date:
		return `DATE("` + v.day().Format("20060102") + `", CCYYMMDD)`
	}
	return v.spelt(s)
}

// collation orders values. Empty comes first.
type collation struct{ ebcdic bool }

func (c collation) compare(k kind, a, b value) int {
	switch {
	case a.state != present || b.state != present:
		return cmp.Compare(b.state, a.state)
	case k == number:
		return a.n.Cmp(b.n)
	case k == date:
		coarser := min(len(a.s), len(b.s))
		return strings.Compare(a.s[:coarser], b.s[:coarser])
	case c.ebcdic:
		return bytes.Compare(encode("cp1047", a.s), encode("cp1047", b.s))
	}
	return strings.Compare(a.s, b.s)
}
