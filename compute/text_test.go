package compute

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

const textRows = 100

func randomText(random *rand.Rand) string {
	var text strings.Builder
	if random.IntN(3) == 0 {
		text.WriteString("aaaaaaaa") // so that texts agree in their first word
	}
	for range random.IntN(4) {
		text.WriteRune([]rune("aaB é\x01")[random.IntN(6)])
	}
	return text.String()
}

// randomOperand returns text in one of the shapes that a node can have, with each row's value.
func randomOperand(f *fixture, index int, random *rand.Rand) (*views.Expr, []string) {
	texts := make([]string, textRows)
	shape := random.IntN(5)
	for row := range texts {
		texts[row] = texts[0]
		if row == 0 || shape != 0 {
			texts[row] = randomText(random)
		}
	}
	if shape == 0 {
		return views.Text(texts[0], value.ByCodePoint), texts
	}
	charset := []value.Charset{1: value.UTF8, 2: value.UTF8, 3: value.CP037, 4: value.Latin1}[shape]
	var codes []int32
	if shape == 1 {
		f.coded[index] = vector.NewDictionary()
		for _, text := range texts {
			codes = append(codes, f.coded[index].Add([]byte(strings.TrimRight(text, " "))))
		}
	}
	column := views.ColumnValue(index, value.Type{Kind: value.KindText, Charset: charset})
	v := f.Node(column).Vector
	if shape == 1 {
		copy(v.Code[:], codes)
		return column, texts
	}
	for row, text := range texts {
		encoded, _ := recode(nil, []byte(text+strings.Repeat(" ", random.IntN(3))), value.UTF8, charset)
		v.SetBytes(row, encoded)
	}
	return column, texts
}

func TestTextGivesTheSameAnswersInEveryShape(t *testing.T) {
	trim := func(s string) string { return strings.TrimRight(s, " ") }
	for seed := range uint64(1000) {
		random, f := rand.New(rand.NewPCG(seed, 3)), newFixture()
		a, as := randomOperand(f, 0, random)
		b, bs := randomOperand(f, 1, random)
		piece := func(e *views.Expr, text string) string {
			if e.Op == views.OpConstant {
				return text
			}
			return trim(text)
		}
		relation := views.Relation(1 + random.IntN(6))
		before := views.Compare(a, views.Less, b)
		tests := map[*views.Expr]func(x, y string) bool{
			views.Compare(a, relation, b):             func(x, y string) bool { return relation.Holds(strings.Compare(trim(x), trim(y))) },
			views.Match(views.OpContains, a, b):       func(x, y string) bool { return strings.Contains(x+strings.Repeat(" ", 20), piece(b, y)) },
			views.Match(views.OpBeginsWith, a, b):     func(x, y string) bool { return strings.HasPrefix(x+strings.Repeat(" ", 20), piece(b, y)) },
			views.Match(views.OpEndsWith, a, b):       func(x, y string) bool { return strings.HasSuffix(trim(x), trim(y)) },
			views.IsFilled(a, a.Type.Charset.Blank()): func(x, _ string) bool { return trim(x) == "" },
		}
		values := map[*views.Expr]func(x, y string) string{
			views.Choose(before, a, b): func(x, y string) string { return min(trim(x), trim(y)) },
			views.Concat(a, b):         func(x, y string) string { return piece(a, x) + y },
			views.Substring(a, 1, 8):   func(x, _ string) string { return string([]rune(x + strings.Repeat(" ", 9))[1:9]) },
			// A column's length adds no blanks to what is joined with it.
			views.Concat(views.Pad(a, 20), b): func(x, y string) string { return trim(x) + y },
			views.Right(a, 2): func(x, _ string) string {
				characters := []rune(trim(x))
				return string(characters[max(len(characters)-2, 0):])
			},
		}
		for e, want := range tests {
			n := f.Node(e)
			f.evaluate(n, random, textRows)
			for row := range textRows {
				if n.Holds.Has(row) != want(as[row], bs[row]) {
					t.Fatalf("seed %d: operation %d on %q and %q is %v", seed, e.Op, as[row], bs[row], n.Holds.Has(row))
				}
			}
		}
		for e, want := range values {
			n := f.Node(e)
			f.evaluate(n, random, textRows)
			for row := range textRows {
				if got := string(n.Column.Charset.AppendUTF8(nil, n.Vector.Bytes(row))); trim(got) != trim(want(as[row], bs[row])) {
					t.Fatalf("seed %d: operation %d on %q and %q gives %q", seed, e.Op, as[row], bs[row], got)
				}
			}
		}
	}
}
