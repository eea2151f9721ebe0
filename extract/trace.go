package extract

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/onepass/onepass/logictable"
)

// Trace prints a line for each row that runs. A traced run has one thread and batches of one record.
type Trace struct {
	out     *bufio.Writer
	started bool

	views, functions       []string
	records, rows, columns span
}

// span is an inclusive range of numbers.
type span struct{ from, to int64 }

func (s span) has(n int64) bool { return s.from <= n && n <= s.to }

// ParseTrace returns a trace of the rows that a filter picks: a list such as
// view=3264,records=1-5,rows=10-20,columns=2,function=LU. A row must meet every
// key; view and function may be repeated. An empty filter picks them all.
func ParseTrace(filter string, w io.Writer) (*Trace, error) {
	all := span{0, math.MaxInt64}
	t := &Trace{out: bufio.NewWriter(w), records: all, rows: all, columns: all}
	for item := range strings.SplitSeq(filter, ",") {
		key, text, _ := strings.Cut(item, "=")
		text = strings.TrimSpace(text)
		var err error
		switch strings.ToLower(strings.TrimSpace(key)) {
		case "", "all":
		case "view":
			t.views = append(t.views, strings.ToLower(text))
		case "function", "func", "ltfunc":
			t.functions = append(t.functions, strings.ToUpper(text))
		case "records", "record", "rec":
			t.records, err = parseSpan(text)
		case "rows", "row", "ltrow":
			t.rows, err = parseSpan(text)
		case "columns", "column", "col":
			t.columns, err = parseSpan(text)
		default:
			return nil, fmt.Errorf("--trace: unknown filter %q: use view, records, rows, columns or function, as in --trace=view=3264,records=1-5", key)
		}
		if err != nil {
			return nil, fmt.Errorf("--trace: %s needs a number, or a range such as 1-5", key)
		}
	}
	return t, nil
}

func parseSpan(text string) (s span, err error) {
	from, to, isRange := strings.Cut(text, "-")
	if s.from, err = strconv.ParseInt(from, 10, 64); err != nil || !isRange {
		return span{s.from, s.from}, err
	}
	s.to, err = strconv.ParseInt(to, 10, 64)
	return s, err
}

func (t *Trace) picks(row *logictable.Row) bool {
	view := row.View
	return view != nil && t.rows.has(int64(row.Number)) && t.columns.has(int64(row.Sequence)) &&
		(t.views == nil || slices.Contains(t.views, strconv.Itoa(int(view.ID))) || slices.Contains(t.views, strings.ToLower(view.Name))) &&
		(t.functions == nil || slices.ContainsFunc(t.functions, func(f string) bool { return strings.HasPrefix(row.Code(), f) }))
}

// print prints the rows that ran for the record that the machine has just run.
func (t *Trace) print(top *machine) {
	const layout = "%-16s %8v %7v %7v %-4s %4v  %s"
	at := top.worker.at.of(0)
	if !t.records.has(at.record) {
		return
	}
	var printRow func(m *machine, s *step)
	printRow = func(m *machine, s *step) {
		row := s.row
		if row.Each != nil {
			defer func() {
				for s.write.fan.rewind(); s.write.fan.next(true); {
					s.write.fan.inner.each(printRow)
				}
			}()
		}
		if !t.picks(row) {
			return
		}
		if !t.started {
			t.started = true
			_, _ = fmt.Fprintf(t.out, layout+"\n", "file", "record", "view", "row", "code", "col", "operands")
		}
		line := fmt.Sprintf(layout, filepath.Base(at.path), at.record, row.View.ID, row.Number, row.Code(), row.Sequence, row.Describe())
		_, _ = fmt.Fprintln(t.out, strings.TrimRight(line+m.outcomeOf(s), " ")) // Flush reports any error
	}
	top.each(printRow)
}

// outcomeOf shows the values that a row read, and what it made of them.
func (m *machine) outcomeOf(s *step) string {
	var words []string
	for _, operand := range s.row.Operands {
		if node := m.graph.Node(operand.Value); operand.Source != logictable.Constant {
			node.Need(s.block.rows)
			words = append(words, node.Show(0))
		}
	}
	switch {
	case s.effect == logictable.Tests:
		words = append(words, s.node.Show(0))
	case s.effect == logictable.Reuses && !s.block.next.reached:
		words = append(words, "reused")
	case s.effect == logictable.Searches && s.node.Holds.Has(0):
		words = append(words, "found")
	case s.effect == logictable.Searches:
		words = append(words, "not found")
	}
	if words == nil {
		return ""
	}
	return " | " + strings.Join(words, " | ")
}
