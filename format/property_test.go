package format_test

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/format"
	"github.com/onepass/onepass/format/output"
	. "github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// TestAgainstOracle holds random views to an engine that has all the rows at once and knows no units.
func TestAgainstOracle(t *testing.T) {
	html := format.Openers[views.HTML]
	defer func() { format.Openers[views.HTML] = html }()
	format.Openers[views.HTML] = openListing

	for seed := range uint64(100) {
		c := newCase(rand.New(rand.NewPCG(seed, 0)))
		got := Run(t, c.Input)
		if got.Err != nil {
			t.Fatalf("seed %d: %v", seed, got.Err)
		}
		rows := c.shownRows()
		if want := c.listing(rows); string(got.Files["html"]) != want {
			t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, got.Files["html"], want)
		}
		lines, counts := strings.Count(string(got.Files["csv"]), "\n"), got.Counts[0]
		if lines != 1+len(rows) || counts.RowsWritten != int64(len(rows)) || counts.RowsRead != int64(len(c.Rows)) {
			t.Fatalf("seed %d: %d CSV lines and %+v for %d rows of %d", seed, lines, counts, len(rows), len(c.Rows))
		}
	}
}

func TestAnOutputThatLosesRowsIsOutOfBalance(t *testing.T) {
	html := format.Openers[views.HTML]
	defer func() { format.Openers[views.HTML] = html }()
	format.Openers[views.HTML] = func(ctx context.Context, spec output.Spec) (output.File, error) {
		file, err := html(ctx, spec)
		return lossy{file}, err
	}
	view := NewView(views.Detail, []views.Column{Key("batch", Whole)}, views.HTML)
	wantError(t, RunLines(t, view, "1", "2", "3"), "out of balance: view ledger has 3 rows, and html got 2")
}

type lossy struct{ output.File }

func (l lossy) Close() (output.Result, error) {
	result, err := l.File.Close()
	result.Rows--
	return result, err
}

// listing is an output that shows every line with its level, and the keys that a row shares.
type listing struct {
	*output.Stream
	out store.Output
}

func openListing(ctx context.Context, spec output.Spec) (output.File, error) {
	out, err := spec.Create(ctx)
	return listing{spec.NewStream(ctx, out, func(dst []byte, b *vector.Batch, levels *output.Levels) ([]byte, error) {
		for _, row := range b.Rows {
			switch level := output.LevelOf(levels, row); {
			case level != output.Row:
				dst = fmt.Appendf(dst, "total %d", level)
			case spec.Keys == nil:
				dst = append(dst, "row 0"...)
			default:
				dst = fmt.Appendf(dst, "row %d", b.Shared[row])
			}
			for i, v := range b.Columns {
				if look := spec.Columns[i].Look(); v.Empty.Has(int(row)) {
					dst = append(dst, "|"+Empty...)
				} else {
					dst = look.Append(append(dst, '|'), v, int(row))
				}
			}
			dst = append(dst, '\n')
		}
		return dst, nil
	}), out}, err
}

func (l listing) Writer() vector.Writer { return l.TotalWriter() }
func (l listing) Close() (output.Result, error) {
	return output.Result{Rows: l.Rows()}, l.out.Finish(0)
}

// testCase has its keys, then an amount, a count, some other columns, and last amount / count.
type testCase struct {
	Input
	keys int
}

func newCase(r *rand.Rand) testCase {
	kind, keys := views.Kind(r.IntN(3)), 0
	if kind != views.ExtractOnly {
		keys = r.IntN(4)
	}
	var columns []views.Column
	for k := range keys {
		columns = append(columns, Key(fmt.Sprint("key", k), Text))
		if r.IntN(2) == 0 {
			columns[k].Type = Whole
		}
	}
	picks := []views.Aggregate{views.Min, views.Max, views.First, views.Last}
	columns = append(columns, Aggregated("amount", Money, views.Sum), Aggregated("count", Whole, views.Count),
		Aggregated("number", Money, picks[r.IntN(4)]), Aggregated("text", Text, picks[r.IntN(4)]),
		Calculated("mean", Quotient(Read(keys, Money), Read(keys+1, Whole))))
	columns[keys+2+r.IntN(2)].Subtotal *= views.Aggregate(r.IntN(2))
	view := NewView(kind, columns, views.CSV, views.HTML)
	if r.IntN(2) == 0 {
		view.Having = views.Compare(Read(keys, Money), views.Greater, views.Integer(0))
	}
	rows := make([][]string, r.IntN([]int{2, 30, 300, 1500}[r.IntN(4)]))
	if r.IntN(3) == 0 {
		view.Limit = 1 + r.Int64N(int64(len(rows)+1))
	}
	values, huge := 1+r.IntN(9), []string{"", "", "00000000000000000000"}[r.IntN(3)]
	sometimes := func(cell string) string { return []string{cell, Empty}[r.IntN(10)/9] }
	money := func() string { return sometimes(fmt.Sprintf("%d%s.%02d", 2*r.IntN(99)-97, huge, r.IntN(100))) }
	for i := range rows {
		for range keys {
			rows[i] = append(rows[i], sometimes(fmt.Sprint(r.IntN(values))))
		}
		rows[i] = append(rows[i], money(), fmt.Sprint(r.IntN(2)), money(), sometimes(strings.Repeat("xy", r.IntN(30))))
	}
	slices.SortStableFunc(rows, func(a, b []string) int { return slices.Compare(a[:keys], b[:keys]) })
	return testCase{Input{View: view, Rows: rows}, keys}
}

func number(cell string) *big.Rat {
	n, _ := new(big.Rat).SetString(cell)
	return n
}

func combine(c views.Column, how views.Aggregate, rows [][]string, column int) string {
	var cells []string
	for _, row := range rows {
		if row[column] != Empty {
			cells = append(cells, row[column])
		}
	}
	order := cmp.Compare[string]
	if !c.Type.Spanned() {
		order = func(a, b string) int { return number(a).Cmp(number(b)) }
	}
	switch {
	case how == views.NoAggregate, cells == nil && how != views.Count:
		return Empty
	case how == views.Min:
		return slices.MinFunc(cells, order)
	case how == views.Max:
		return slices.MaxFunc(cells, order)
	case how == views.First:
		return cells[0]
	case how == views.Last:
		return cells[len(cells)-1]
	}
	sum := new(big.Rat)
	for _, cell := range cells {
		sum.Add(sum, number(cell))
	}
	return sum.FloatString(c.Type.Scale)
}

// line makes one line of a group, with its first keys.
func (c testCase) line(group [][]string, keys int, how func(views.Column) views.Aggregate) (line []string) {
	for i, column := range c.Columns[:len(c.Columns)-1] {
		if i < keys {
			line = append(line, group[0][i])
		} else {
			line = append(line, combine(column, how(column), group, i))
		}
	}
	return c.withMean(line)
}

func (c testCase) withMean(line []string) []string {
	amount, count := line[c.keys], line[c.keys+1]
	if amount == Empty || count == "0" {
		return append(slices.Clone(line), Empty)
	}
	mean := new(big.Rat).Quo(number(amount), number(count)).FloatString(2) // rounds half away from zero
	return append(slices.Clone(line), strings.Replace(mean, "-0.00", "0.00", 1))
}

func (c testCase) common(a, b []string) (shared int) {
	for shared < c.keys && a[shared] == b[shared] {
		shared++
	}
	return shared
}

// group returns the rows that end at the last and share so many keys with it.
func (c testCase) group(rows [][]string, depth int) [][]string {
	from := len(rows) - 1
	for from > 0 && c.common(rows[from-1], rows[from]) >= depth {
		from--
	}
	return rows[from:]
}

func (c testCase) shownRows() (rows [][]string) {
	byAggregate := func(column views.Column) views.Aggregate { return column.Aggregate }
	for i, row := range c.Rows {
		if c.Kind != views.Summary {
			rows = append(rows, c.withMean(row))
		} else if i == len(c.Rows)-1 || c.common(row, c.Rows[i+1]) < c.keys {
			rows = append(rows, c.line(c.group(c.Rows[:i+1], c.keys), c.keys, byAggregate))
		}
	}
	if c.Kind == views.Summary && c.keys == 0 && rows == nil {
		rows = append(rows, c.line(nil, 0, byAggregate))
	}
	if c.Having != nil {
		rows = slices.DeleteFunc(rows, func(row []string) bool { return row[c.keys] == Empty || number(row[c.keys]).Sign() <= 0 })
	}
	if c.Limit > 0 {
		rows = rows[:min(int(c.Limit), len(rows))]
	}
	return rows
}

func (c testCase) listing(rows [][]string) string {
	var text strings.Builder
	innermost := c.keys
	if c.Kind == views.Summary {
		innermost--
	}
	shared := 0
	for i, row := range rows {
		fmt.Fprintf(&text, "row %d|%s\n", shared, strings.Join(row, "|"))
		shared = -1
		if i+1 < len(rows) {
			shared = c.common(row, rows[i+1])
		}
		for depth := innermost; depth > shared; depth-- {
			total := c.line(c.group(rows[:i+1], depth), depth, func(column views.Column) views.Aggregate { return column.Subtotal })
			fmt.Fprintf(&text, "total %d|%s\n", depth, strings.Join(total, "|"))
		}
	}
	return text.String()
}
