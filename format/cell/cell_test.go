package cell

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

var bracketing = Syntax{Special: ",", Suspect: "=", Escape: func(dst, text []byte) ([]byte, bool) {
	if !bytes.ContainsFunc(text, func(r rune) bool { return r == ',' || r < ' ' || r > 0x7F }) && !bytes.HasPrefix(text, []byte("=")) {
		return append(dst, text...), false
	}
	return append(append(append(dst, '['), text...), ']'), true
}}

// withEachKernel runs a test with this machine's kernels, and again with their twins in Go.
func withEachKernel(t *testing.T, test func(*testing.T)) {
	t.Run("native", test)
	s, p := printSlots, pack
	defer func() { printSlots, pack = s, p }()
	printSlots = printSlotsGo
	pack = packGo
	t.Run("Go", test)
}

// checkLines compares a layout of one field with the values printed one at a time.
func checkLines(t *testing.T, look Look, v *vector.Vector, count int) {
	t.Helper()
	var want []byte
	wantNoted := 0
	for row := range count {
		var noted bool
		if want, noted = bracketing.Escape(append(want, '<'), look.Append(nil, v, row)); noted {
			wantNoted++
		}
		want = append(want, ">\n"...)
	}
	layout := NewLayout([]Field{{Look: look, Lead: "<"}}, ">\n", bracketing)
	got, noted := layout.Append(nil, []*vector.Vector{v}, vector.FirstRows(count))
	if !bytes.Equal(got, want) || noted != wantNoted {
		t.Fatalf("%+v: got %d noted in\n%q, want %d in\n%q", look, noted, got, wantNoted, want)
	}
}

func TestNumbers(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for scale := range 45 {
			for digits := 1; digits <= value.MaxDigits; digits++ {
				v, count := vector.New(vector.Column{Type: value.Type{Kind: value.KindNumber}}), 1+r.IntN(300)
				for row := range count {
					n := value.Int128{Low: r.Uint64(), High: r.Int64()}.LowDigits(1 + r.IntN(digits))
					// Carries and the split at eight digits go wrong next to a round number.
					if round := n.Sub(n.LowDigits(r.IntN(digits))); r.IntN(2) == 0 {
						n = round.Sub(value.Int(r.Int64N(2)))
					}
					v.SetInt(row, n.NegIf(r.IntN(2) == 0))
				}
				checkLines(t, Look{Type: value.Type{Kind: value.KindNumber, Scale: scale}}, v, count)
			}
		}
		for _, edge := range []int64{math.MinInt64, math.MaxInt64, 1e14, -1e14, 1e14 - 1, 1 - 1e14, 1e16, 1e16 - 1} {
			v := &vector.Vector{Low: &[vector.Size]int64{1, edge}}
			checkLines(t, Look{Type: value.Type{Kind: value.KindNumber, Scale: 2}}, v, 4)
		}
	})
}

func TestDays(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		v := &vector.Vector{Low: &[vector.Size]int64{1_01_01, 999_12_31, 2026_02_28, 9999_12_31, 1900_10_10}}
		checkLines(t, Look{Type: value.Type{Kind: value.KindDate}}, v, 5)
	})
}

func TestTextOfAnyBytes(t *testing.T) {
	withEachKernel(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(3, 4))
		for round := range 300 {
			kind := value.Type{Charset: []value.Charset{value.UTF8, value.CP037, value.Latin1}[round%3]}
			usual, _ := kind.Charset.AppendEncoded(nil, []byte("=aZ9  "))
			v, count := vector.New(vector.Column{Type: kind}), 1+r.IntN(vector.Size)
			for row := range count {
				text := v.Room(row, r.IntN(1+round/2))
				value.Fill(text, kind.Charset.Blank())
				for i := range r.IntN(len(text) + 1) {
					text[i] = usual[r.IntN(len(usual))]
					if r.IntN(30) == 0 {
						text[i] = byte(r.Uint32())
					}
				}
			}
			checkLines(t, Look{Type: kind}, v, count)
		}
	})
}

func TestAWideLineIsItsFieldsSideBySide(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	types := []value.Type{{Kind: value.KindNumber, Scale: 2}, {Charset: value.UTF8}}
	columns := vector.Schema{{Type: types[0]}, {Type: types[1]}}.Vectors()
	var rows vector.Rows
	for row := range 300 {
		columns[0].SetInt(row, value.Int(r.Int64N(1e9)))
		columns[1].SetBytes(row, []byte("=a,bcdefghijklmnopqrstuvwxyz")[r.IntN(28):])
		if r.IntN(10) == 0 {
			columns[r.IntN(2)].SetEmpty(row)
		}
		if r.IntN(10) > 0 {
			rows = append(rows, uint16(row))
		}
	}
	for _, width := range []int{wideFields + 1, wideFields + bandFields, 200} {
		var fields []Field
		var alone []*Layout
		for i := range width {
			column := r.IntN(2)
			fields = append(fields, Field{Column: column, Look: Look{Type: types[column]}, Lead: fmt.Sprint(i), Before: "(", After: ")", Empty: "none"})
			alone = append(alone, NewLayout(fields[i:], "", bracketing))
		}
		var want []byte
		wantNoted := 0
		for row := range slices.Chunk(rows, 1) {
			for _, field := range alone {
				var noted int
				want, noted = field.Append(want, columns, row)
				wantNoted += noted
			}
			want = append(want, '\n')
		}
		if got, noted := NewLayout(fields, "\n", bracketing).Append(nil, columns, rows); !bytes.Equal(got, want) || noted != wantNoted {
			t.Errorf("%d fields: got %d bytes with %d noted, want %d with %d", width, len(got), noted, len(want), wantNoted)
		}
	}
}

func BenchmarkLayout(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 6))
	numbers := func(digits int) (Field, *vector.Vector) {
		f := Field{Look: Look{Type: value.Type{Kind: value.KindNumber, Scale: 2}}, Lead: ","}
		v := vector.New(vector.Column{Type: f.Type})
		for row := range vector.Size {
			v.SetInt(row, value.Int128{Low: r.Uint64(), High: r.Int64()}.LowDigits(digits).NegIf(r.IntN(2) == 0))
		}
		return f, v
	}
	text := func(width int) (Field, *vector.Vector) {
		f := Field{Look: Look{Type: value.Type{Charset: value.CP037}}, Lead: ","}
		v := vector.New(vector.Column{Type: f.Type})
		for row := range vector.Size {
			value.Left.Place(v.Room(row, width), bytes.Repeat([]byte{0xC1}, 1+r.IntN(width)), 0x40)
		}
		v.Fixed = width
		return f, v
	}
	for _, kind := range []struct {
		name string
		make func(int) (Field, *vector.Vector)
		size int
	}{{"digits", numbers, 11}, {"digits", numbers, 18}, {"digits", numbers, 31}, {"text", text, 6}, {"text", text, 30}, {"text", text, 200}} {
		b.Run(fmt.Sprint(kind.name, kind.size), func(b *testing.B) {
			const cells = 8
			f, v := kind.make(kind.size)
			layout := NewLayout(slices.Repeat([]Field{f}, cells), "\n", bracketing)
			var lines []byte
			for b.Loop() {
				lines, _ = layout.Append(lines[:0], []*vector.Vector{v}, vector.FirstRows(vector.Size))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*cells*vector.Size), "ns/cell")
		})
	}
}
