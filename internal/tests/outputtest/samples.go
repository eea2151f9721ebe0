package outputtest

import (
	"math/rand/v2"
	"strings"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/value"
)

// Random returns a seeded table with columns of every size and awkward values.
func Random(name string, seed uint64, rows int) *Table {
	r := rand.New(rand.NewPCG(seed, 0))
	t := New(name, []output.Column{
		Text("host", value.CP037), Text("unicode", value.UTF8), Text("code", value.Latin1), Date("day", value.Day),
		Number("small", 4, 0), Number("amount", 13, 2), Number("rate", 18, 14), Number("long", 18, 0), Number("wide", 38, 8),
	})
	for row := range rows {
		line := []string{
			randomText(r, "é¬\u0085"), randomText(r, "é€日😀\u2028"), []string{"EUR", "a,b", "Zürich", ""}[r.IntN(4)],
			string(value.AppendDate(nil, int64((1901+r.IntN(200))*1e4+(1+r.IntN(12))*100+1+r.IntN(28)), value.Day)),
		}
		for _, c := range t.Columns[len(line):] {
			line = append(line, randomDecimal(r, c.Digits, c.Scale))
		}
		// Most batches have no empty value, and take other paths than those that have.
		if row/1000%2 == 0 && r.IntN(4) == 0 {
			line[r.IntN(len(line))] = Empty
		}
		t.Lines = append(t.Lines, line)
	}
	return t
}

func randomText(r *rand.Rand, rare string) string {
	alphabet := []rune("abcXYZ 019")
	if r.IntN(4) == 0 {
		alphabet = append(alphabet, []rune(",;\"'\\<>&\n\t_x"+rare)...)
	}
	text := make([]rune, r.IntN([]int{3, 10, 40, 100}[r.IntN(4)]))
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return strings.TrimRight(string(text), " ")
}

func randomDecimal(r *rand.Rand, digits, scale int) string {
	text := make([]byte, 1+r.IntN(digits))
	for i := range text {
		text[i] = "01234567890099"[r.IntN(14)]
	}
	whole := strings.TrimLeft(string(text), "0")
	sign := ""
	if whole != "" && r.IntN(2) == 0 {
		sign = "-"
	}
	whole = strings.Repeat("0", max(scale+1-len(whole), 0)) + whole
	if scale == 0 {
		return sign + whole
	}
	return sign + whole[:len(whole)-scale] + "." + whole[len(whole)-scale:]
}

// Ledger returns a small report with two levels of subtotals and a grand total.
func Ledger(name string) *Table {
	t := New(name, []output.Column{Text("entity", value.CP037), Text("account", value.UTF8), Date("posted", value.Day), Text("memo", value.UTF8), Number("amount", 38, 2)},
		[]string{"North", "Cash", "2026-01-05", "Opening float", "1200.00"},
		[]string{"North", "Cash", "2026-01-31", "=SUM(A1:A9)", "-0.50"},
		[]string{"North", "Cash", Empty, Empty, "1199.50"},
		[]string{"North", "Fees", "2026-02-01", "<script>alert(1)</script>", "1234567.89"},
		[]string{"North", "Fees", Empty, Empty, "1234567.89"},
		[]string{"North", Empty, Empty, Empty, "1235767.39"},
		[]string{"South", "Cash", "2026-03-15", "Zürich & Genève", "12345678901234567.01"},
		[]string{"South", "Cash", Empty, Empty, "12345678901234567.01"},
		[]string{"South", Empty, Empty, Empty, "12345678901234567.01"},
		[]string{Empty, Empty, Empty, Empty, "12345678902470334.40"},
	)
	t.Keys = []int{0, 1}
	t.Levels = 3
	t.Totals = map[int]uint8{2: 2, 4: 2, 5: 1, 7: 2, 8: 1, 9: 0}
	return t
}
