package format_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/format"
	. "github.com/onepass/onepass/internal/tests/formattest"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// holisticView has a key, and n columns with the aggregate. Each has hidden columns for its values and their counts.
func holisticView(how views.Aggregate, n int, formats ...views.OutputFormat) *views.View {
	number := Money
	number.Scale = 0
	columns := []views.Column{Key("group", Whole)}
	for i := range n {
		values, counts := Aggregated(fmt.Sprint("values", i), number, views.Values), Aggregated(fmt.Sprint("counts", i), Whole, views.Count)
		result := Aggregated(fmt.Sprint("c", i), number, how)
		values.Hidden, counts.Hidden = true, true
		result.Area, result.Of = views.NotExtracted, []int{len(columns), len(columns) + 1}
		columns = append(columns, values, counts, result)
	}
	return NewView(views.Summary, columns, formats...)
}

func TestGatheredColumnsKeepTheirOwnResults(t *testing.T) {
	const groups, zeros = 700, "00000000000000000000"
	var lines []string
	want := "group,c0,c1,c2,c3\n"
	for group := range groups { // The rows of the side routes fill more than a batch, which ends within a group.
		lines = append(lines,
			fmt.Sprintf("%d,%d,1,%s,0,1%s,1,-5,1", group, group, Empty, zeros),
			fmt.Sprintf("%d,%d,1,%s,0,2%s,1,%s,0", group, group+1, Empty, zeros, Empty))
		want += fmt.Sprintf("%d,%d,,3%s,-10\n", group, 2*group+1, zeros)
	}
	got := RunLines(t, holisticView(views.MiddleTwo, 4, views.CSV), lines...)
	if got.Err != nil || !slices.Equal(strings.Fields(string(got.Files["csv"])), strings.Fields(want)) {
		t.Errorf("got %.300s and %v", got.Files["csv"], got.Err)
	}
}

// cellCounter stands in for every sort of a view. It counts the cells that it is given, and gives none back.
type cellCounter struct{ cells int }

func (c *cellCounter) Writer() vector.Writer                    { return c }
func (c *cellCounter) Begin(vector.Unit) error                  { return nil }
func (c *cellCounter) End() error                               { return nil }
func (c *cellCounter) Drain(context.Context, vector.Sink) error { return nil }

func (c *cellCounter) Write(b *vector.Batch) error {
	c.cells += len(b.Rows) * len(b.Columns)
	return nil
}

// openHolistic opens such a view with distinct counts, and returns a batch for it that has one row in each group.
func openHolistic(t *testing.T, n, groups int, sorts *cellCounter) (*format.Formatter, *vector.Batch) {
	t.Helper()
	view := holisticView(views.CountDistinct, n)
	var schema vector.Schema
	for _, column := range view.Extracted() {
		schema = append(schema, vector.Column{Type: view.Columns[column].Type})
	}
	phase := format.NewPhase(t.Context(), format.Options{Memory: 1 << 30, NewSorter: func(format.Sort) format.Sorter { return sorts }})
	formatter, err := phase.Open(view, schema, nil)
	if err != nil {
		t.Fatal(err)
	}
	b := &vector.Batch{Rows: vector.FirstRows(groups), Columns: schema.Vectors()}
	for row := range groups {
		b.Columns[0].Low[row] = int64(row)
	}
	return formatter, b
}

func TestSortedCellsGrowInStepWithHolisticColumns(t *testing.T) {
	const columns, groups = 40, 100
	var sorts cellCounter
	formatter, b := openHolistic(t, columns, groups, &sorts)
	w := formatter.Writer()
	err := errors.Join(w.Begin(0), w.Write(b), w.End())
	if _, closing := formatter.Close(); err != nil || closing != nil {
		t.Fatal(err, closing)
	}
	if each := sorts.cells / (columns * groups); each < 1 || each > 8 {
		t.Errorf("sorted %d cells for each result, want 1 to 8", each)
	}
}

func TestAThreadTakesLittleForEachHolisticColumn(t *testing.T) {
	const columns, most = 40, 32 << 10
	formatter, _ := openHolistic(t, columns, 1, new(cellCounter))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	formatter.Writer()
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / columns; each > most {
		t.Errorf("took %d bytes for each column, want at most %d", each, most)
	}
}
