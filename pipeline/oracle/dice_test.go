package oracle

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"time"
)

// dice makes all the random choices of one pass.
type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool   { return d.IntN(100) < percent }
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func shuffle[T any](d dice, list []T) {
	d.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

// number favours the edges: zero, all nines, and the halves that rounding turns on.
func (d dice) number(digits, scale int, signed bool) value {
	written := make([]byte, pick(d, digits, d.between(1, digits), d.between(1, min(digits, 4))))
	for i := range written {
		written[i] = byte('0' + d.IntN(10))
	}
	switch d.IntN(20) {
	case 0:
		written = []byte("0")
	case 1:
		written = []byte(strings.Repeat("9", len(written)))
	case 2, 3:
		written[len(written)-1] = '5'
	}
	n, _ := new(big.Int).SetString(string(written), 10)
	if signed && d.chance(35) {
		n.Neg(n)
	}
	return value{n: new(big.Rat).SetFrac(n, power(scale))}
}

// alphabet is in every encoding that the passes use, in a different order in each family of them.
var alphabet = []rune(`aaabbAB019 é,"¢=`)

func (d dice) text(most int) value {
	runes := make([]rune, d.between(0, most))
	digits := d.chance(10)
	for i := range runes {
		runes[i] = pick(d, alphabet...)
		if digits {
			runes[i] = rune('0' + d.IntN(10))
		}
	}
	return textValue(string(runes))
}

// date is near the run date, or now and then anywhere that a two-digit year can reach.
func (d dice) date() value {
	days := d.between(-70, 40)
	if d.chance(10) {
		days = d.between(-26000, 9000)
	}
	return value{s: runDate.AddDate(0, 0, days).Format(time.DateOnly)}
}

// time is a timestamp or a time of day, often at either end of its day.
func (d dice) time(k kind) value {
	seconds := pick(d, 0, 86399, 12*3600, d.IntN(86400), d.IntN(86400), d.IntN(86400))
	at := d.date().day().Add(time.Duration(seconds) * time.Second)
	return value{s: at.Format(map[kind]string{timestamp: isoTimestamp, timeOfDay: time.TimeOnly}[k])}
}

func (d dice) constant(s shape) value {
	switch s.kind {
	case timestamp, timeOfDay:
		return d.time(s.kind)
	case number:
		return d.number(min(max(s.size, 1), 6), min(max(s.scale, 0), 3), true)
	case text:
		return textValue(strings.ReplaceAll(d.text(min(s.size, 4)).s, `"`, "b"))
	}
	return d.date()
}
