package oracle

import (
	"crypto/sha256"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
)

// call is a function that is empty where an argument is.
func call(name string, result shape, apply func([]value) value, args ...*expr) *expr {
	var written []string
	for _, arg := range args {
		written = append(written, arg.text)
	}
	return function(&expr{text: name + "(" + strings.Join(written, ", ") + ")", shape: result}, apply, args...)
}

func whole(n int) *expr { return constant(integer(n), shape{number, 3, 0}) }

// literal keeps its trailing blanks.
func literal(s string) *expr { return constant(value{s: s}, shape{kind: text}) }

func (v value) int() int { return int(v.units(0).Int64()) }

func dayValue(t time.Time) value { return value{s: t.Format(time.DateOnly)} }

// local returns a value that needs no lookup, for a place in which only some records would make it.
func (s *scope) local(k kind, depth int) *expr {
	for range 5 {
		if e := s.value(k, depth); len(e.lookups) == 0 {
			return e
		}
	}
	return s.constantLike(&expr{shape: shape{k, 3, 0}})
}

// computed returns a call or a CASE.
func (s *scope) computed(k kind, depth int) *expr {
	switch s.IntN(10) {
	case 0:
		return s.choice(k, depth)
	case 1:
		return s.coalesce(k, depth)
	case 2:
		name, sign := pick(s.dice, "LEAST", "GREATEST"), map[string]int{"LEAST": 1, "GREATEST": -1}
		args := []*expr{s.value(k, depth), s.leaf(k), s.constantLike(s.leaf(k))}[:s.between(2, 3)]
		return call(name, holding(args), func(v []value) value {
			return slices.MinFunc(v, func(a, b value) int { return sign[name] * s.compare(k, a, b) })
		}, args...)
	}
	return map[kind]func(int) *expr{number: s.numberCall, text: s.textCall, date: s.dateCall}[k](depth)
}

// holding is the shape that holds any of the values.
func holding(values []*expr) shape {
	all := values[0].shape
	for _, e := range values {
		if all.size = max(all.size, e.size); all.scale != quotient && (e.scale == quotient || e.scale > all.scale) {
			all.scale = e.scale
		}
	}
	return all
}

func (s *scope) choice(k kind, depth int) *expr {
	var conditions []*condition
	var values []*expr
	written := "CASE"
	for range s.between(1, 3) {
		c, e := s.condition(0), s.local(k, depth)
		conditions, values, written = append(conditions, c), append(values, e), written+" WHEN "+c.text+" THEN "+e.text
	}
	last := s.constantLike(values[0])
	return &expr{text: written + " ELSE " + last.text + " END", shape: holding(append(values, last)), eval: func(v *visit) value {
		if i := slices.IndexFunc(conditions, func(c *condition) bool { return c.holds(v) }); i >= 0 {
			return values[i].eval(v)
		}
		return last.eval(v)
	}}
}

func (s *scope) coalesce(k kind, depth int) *expr {
	first, last := s.value(k, depth), s.local(k, depth)
	return &expr{text: "COALESCE(" + first.text + ", " + last.text + ")", shape: holding([]*expr{first, last}), eval: func(v *visit) value {
		if got := v.whole(first); got.state == present && (k != text || got.s != "") {
			return got
		}
		return last.eval(v)
	}}
}

// rounded is ROUND or TRUNC.
func rounded(name string, x *expr, places int) *expr {
	e := call(name, shape{number, x.size + places, places}, func(v []value) value {
		if name == "ROUND" {
			return v[0].rounded(places)
		}
		return value{n: new(big.Rat).SetFrac(v[0].units(places), power(places))}
	}, x, whole(places))
	return roomy(e)
}

// roomy leaves open what comes of a value too long for a sum.
func roomy(e *expr) *expr {
	eval := e.eval
	e.eval = func(v *visit) value {
		got := eval(v)
		v.doubtful = v.doubtful || !got.fits(mostDigits, e.scale)
		return got
	}
	return e
}

// remainder needs no lookup, since an empty a leaves b unread.
func remainder(a, b *expr) *expr {
	times := operation(a, '/', b)
	return &expr{text: "MOD(" + a.text + ", " + b.text + ")", shape: holding([]*expr{a, b}), eval: func(v *visit) value {
		x := a.eval(v)
		if x.state == empty {
			return x
		}
		y := b.eval(v)
		if y.state == empty {
			return y
		}
		q := times.eval(v)
		if q.state == empty {
			return q
		}
		return value{n: new(big.Rat).Sub(x.n, new(big.Rat).Mul(y.n, new(big.Rat).SetInt(q.units(0))))}
	}}
}

// below returns a whole number, from the record, whose size is less than a bound.
func (s *scope) below(bound int) *expr {
	return remainder(rounded("TRUNC", s.local(number, 0), 0), whole(bound))
}

func (s *scope) numberCall(depth int) *expr {
	small := shape{number, 2, 0}
	switch s.IntN(8) {
	case 0, 1:
		return rounded(pick(s.dice, "ROUND", "TRUNC"), s.value(number, depth), s.IntN(4))
	case 2:
		return remainder(s.local(number, depth), pick(s.dice, s.local(number, 0), s.constantLike(s.leaf(number))))
	case 3:
		return call("LENGTH", small, func(v []value) value { return integer(len([]rune(v[0].s))) }, s.value(text, depth))
	case 4:
		return call("POSITION", small, func(v []value) value {
			before, _, found := strings.Cut(v[0].s, v[1].s)
			return integer(map[bool]int{true: len([]rune(before)) + 1}[found])
		}, s.value(text, depth), s.sought())
	case 5:
		x := rounded("TRUNC", s.value(number, depth), 0) // whole, since the file may have another decimal mark
		return call("NUMBER", shape{number, x.size + 2, 2}, func(v []value) value {
			n, _ := new(big.Rat).SetString(v[0].s)
			return value{n: n}
		}, spelled(x), whole(2))
	case 6:
		name := pick(s.dice, "HOUR", "MINUTE")
		return call(name, small, func(v []value) value {
			at, _ := time.Parse(time.TimeOnly, v[0].s[len(v[0].s)-len(time.TimeOnly):])
			return integer(map[string]int{"HOUR": at.Hour(), "MINUTE": at.Minute()}[name])
		}, s.timed(s.chance(50)))
	}
	name := pick(s.dice, "YEAR", "QUARTER", "MONTH", "DAY", "WEEKDAY")
	return call(name, shape{number, 4, 0}, func(v []value) value {
		t := v[0].day()
		return integer(map[string]int{"YEAR": t.Year(), "QUARTER": (int(t.Month())-1)/3 + 1, "MONTH": int(t.Month()), "DAY": t.Day(), "WEEKDAY": (int(t.Weekday())+6)%7 + 1}[name])
	}, s.value(date, depth))
}

// sought returns text to search for, put in or fill with.
func (s *scope) sought() *expr {
	if e := s.leaf(text); s.chance(20) {
		return e
	}
	return literal(pick(s.dice, "a", "b", " ", ",", "ab", "é", "a ", ""))
}

func spelled(x *expr) *expr {
	return call("TEXT", shape{text, 1, 0}, func(v []value) value { return value{s: v[0].spelt(x.shape)} }, x)
}

func padded(x, length, fill *expr) *expr {
	return call("LPAD", x.shape, func(v []value) value {
		missing := max(v[1].int()-len([]rune(v[0].s)), 0)
		filling := []rune(strings.Repeat(v[2].s, missing))
		return textValue(string(filling[:min(missing, len(filling))]) + v[0].s)
	}, x, length, fill)
}

var regexps = []string{`a+b`, `^[ab]*$`, `(a|é)(.)`, `[0-9]{2}`, `\bA`, `(?i)^b`, `b ?$`, `(0)?1`, `^$`}

func (s *scope) textCall(depth int) *expr {
	x := s.value(text, depth)
	alone := func(name string, f func(string) string) *expr {
		return call(name, x.shape, func(v []value) value { return textValue(f(v[0].s)) }, x)
	}
	// part takes the characters from one place, counted from 0, up to another.
	part := func(v value, from, to int) value {
		runes := []rune(v.s)
		from = min(max(from, 0), len(runes))
		return textValue(string(runes[from:min(max(to, from), len(runes))]))
	}
	switch s.IntN(14) {
	case 0:
		return alone("UPPER", strings.ToUpper)
	case 1:
		return alone("LOWER", strings.ToLower)
	case 2:
		return alone("TRIM", strings.TrimSpace)
	case 3:
		return alone("SHA256", func(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }).sized(64)
	case 4:
		return call("REPLACE", x.shape, func(v []value) value {
			if v[1].s == "" {
				return v[0]
			}
			return textValue(strings.ReplaceAll(v[0].s, v[1].s, v[2].s))
		}, x, s.sought(), s.sought())
	case 5:
		return call("SPLIT", x.shape, func(v []value) value {
			pieces := strings.Split(v[0].s, v[1].s)
			if v[1].s == "" {
				pieces = []string{v[0].s}
			}
			if n := v[2].int(); n >= 1 && n <= len(pieces) {
				return textValue(pieces[n-1])
			}
			return value{}
		}, x, s.sought(), pick(s.dice, whole(1), whole(2), s.below(4)))
	case 6:
		return padded(x, pick(s.dice, whole(6), s.below(12)), s.sought())
	case 7:
		pattern := regexp.MustCompile(pick(s.dice, regexps...))
		return call("EXTRACT", x.shape, func(v []value) value {
			if groups := pattern.FindStringSubmatch(v[0].s); groups != nil {
				return textValue(groups[min(pattern.NumSubexp(), 1)])
			}
			return value{}
		}, x, literal(pattern.String()))
	case 8:
		return call("LEFT", x.shape, func(v []value) value { return part(v[0], 0, v[1].int()) }, x, s.below(6))
	case 9:
		return call("RIGHT", x.shape, func(v []value) value { return part(v[0], len([]rune(v[0].s))-v[1].int(), 1000_000) }, x, s.below(6))
	case 10:
		return call("SUBSTR", x.shape, func(v []value) value { return part(v[0], v[1].int()-1, v[1].int()-1+v[2].int()) }, x, s.below(6), s.below(5))
	case 11:
		return spelled(pick(s.dice, rounded("ROUND", s.value(number, depth), s.IntN(3)), s.value(date, depth), s.timed(s.chance(50))))
	case 12:
		mask := pick(s.dice, "LY12Y", "PY22Y", "RY10N")
		return call("TEXT", shape{text, 1, 0}, func(v []value) value { return value{s: masked(mask, v[0])} }, roomy(new(*s.value(number, depth))), literal(mask))
	}
	return laidOut(s.value(date, depth))
}

func (e *expr) sized(size int) *expr {
	e.size = size
	return e
}

func laidOut(day *expr) *expr {
	return call("TEXT", shape{text, 10, 0}, func(v []value) value { return value{s: v[0].day().Format("02/01/2006")} }, day, literal("DD/MM/CCYY"))
}

func (s *scope) dateCall(depth int) *expr {
	x := s.value(date, depth)
	first := func(t time.Time, months int) time.Time {
		return time.Date(t.Year(), t.Month()+time.Month(months), 1, 0, 0, 0, 0, time.UTC)
	}
	last := func(t time.Time, months int) time.Time { return first(t, months+1).AddDate(0, 0, -1) }
	switch s.IntN(6) {
	case 0:
		return call("MONTHSTART", x.shape, func(v []value) value { return dayValue(first(v[0].day(), 0)) }, x)
	case 1:
		return call("MONTHEND", x.shape, func(v []value) value { return dayValue(last(v[0].day(), 0)) }, x)
	case 2:
		return call("DATE", x.shape, func(v []value) value {
			t, _ := time.Parse("02/01/2006", v[0].s)
			return dayValue(t)
		}, laidOut(x), literal("DD/MM/CCYY"))
	case 3:
		return call("ADDMONTHS", x.shape, func(v []value) value {
			end := last(v[0].day(), v[1].int())
			return dayValue(end.AddDate(0, 0, min(v[0].day().Day()-end.Day(), 0)))
		}, x, pick(s.dice, whole(s.between(-13, 13)), s.below(30)))
	}
	return s.daysLater(x)
}

// daysLater moves a day or a moment.
func (s *scope) daysLater(x *expr) *expr {
	return call("ADDDAYS", x.shape, func(v []value) value {
		day, clock := v[0].s[:len(time.DateOnly)], v[0].s[len(time.DateOnly):]
		return value{s: dayValue(value{s: day}.day().AddDate(0, 0, v[1].int())).s + clock}
	}, x, pick(s.dice, whole(s.between(-45, 45)), s.below(900)))
}

// storedTime returns a field or a column of that kind, or nil if the scope has none.
func (s *scope) storedTime(k kind) *expr {
	if i := slices.IndexFunc(s.leaves, func(e *expr) bool { return e.kind == k }); i >= 0 {
		return s.leaves[i]
	}
	return nil
}

// timed returns a time of day, as 09:30:00, or a moment, as 2024-03-15T09:30:00. It is a field or a column, or is read from text that the record's numbers make.
func (s *scope) timed(moment bool) *expr {
	if stored := s.storedTime(map[bool]kind{true: timestamp, false: timeOfDay}[moment]); stored != nil && s.chance(60) {
		return stored
	}
	digits := func(bound int) *expr {
		n := call("ABS", shape{number, 2, 0}, func(v []value) value { return value{n: new(big.Rat).Abs(v[0].n)} }, s.below(bound))
		return padded(spelled(n), whole(2), literal("0"))
	}
	pieces, layout := []*expr{digits(24), literal(":"), digits(60)}, "HH:NN"
	if moment {
		pieces, layout = append([]*expr{spelled(s.local(date, 0)), literal("T")}, pieces...), "CCYY-MM-DDTHH:NN"
	}
	joined := call("", shape{kind: text}, func(v []value) (all value) {
		for _, piece := range v {
			all.s += piece.s
		}
		return all
	}, pieces...)
	joined.text = pieces[0].text
	for _, piece := range pieces[1:] {
		joined.text += " & " + piece.text
	}
	e := call("DATE", shape{kind: date}, func(v []value) value { return value{s: v[0].s + ":00"} }, joined, literal(layout))
	if moment && s.chance(50) {
		return s.daysLater(e)
	}
	return e
}

// wordTest returns IN, BETWEEN, LIKE or MATCHES, or a comparison of times.
func (s *scope) wordTest() *condition {
	negated, k := s.chance(40), s.anyKind()
	not := map[bool]string{true: "NOT "}[negated]
	x := s.value(k, s.IntN(2))
	// of is a test of x against constants.
	of := func(x *expr, written string, holds func(value) bool) *condition {
		return testOf(x.text+" "+not+written, func(v *visit) bool {
			got := v.whole(x)
			return got.state == present && holds(got) != negated
		}, x)
	}
	switch s.IntN(6) {
	case 0:
		low, high := s.constantLike(x), s.constantLike(x)
		return of(x, "BETWEEN "+low.text+" AND "+high.text, func(got value) bool {
			return s.compare(k, got, low.eval(nil)) >= 0 && s.compare(k, got, high.eval(nil)) <= 0
		})
	case 1:
		pattern := regexp.MustCompile(pick(s.dice, regexps...))
		return of(s.value(text, 1), `MATCHES "`+pattern.String()+`"`, func(got value) bool { return pattern.MatchString(got.s) })
	case 2:
		pattern := []rune(pick(s.dice, "a%", "%a%", "%b", "_", "a_%", "%a %", "%é_", "%a%b%", "", "%", "a %", "a"))
		return of(s.value(text, 1), `LIKE "`+string(pattern)+`"`, func(got value) bool { return isLike([]rune(got.s), pattern) })
	case 3:
		op, moment := pick(s.dice, "<", ">=", "<>"), s.chance(50)
		limit := pick(s.dice, s.timed(moment), literal(map[bool]string{true: "2024-03-01T"}[moment]+"09:30:00"))
		return relation(s.timed(moment), op, limit, func(a, b value) bool { return strings.Contains(op, string("<=>"[strings.Compare(a.s, b.s)+1])) })
	}
	var written []string
	var members []value
	for range pick(s.dice, 1, 3, 4, 12) {
		member := s.constantLike(x)
		written, members = append(written, member.text), append(members, member.eval(nil))
	}
	return of(x, "IN ("+strings.Join(written, ", ")+")", func(got value) bool {
		return slices.ContainsFunc(members, func(member value) bool { return s.compare(k, got, member) == 0 })
	})
}

func isLike(text, pattern []rune) bool {
	switch {
	case len(pattern) == 0:
		return len(text) == 0
	case pattern[0] == '%':
		return isLike(text, pattern[1:]) || len(text) > 0 && isLike(text[1:], pattern)
	}
	return len(text) > 0 && (pattern[0] == '_' || pattern[0] == text[0]) && isLike(text[1:], pattern[1:])
}
