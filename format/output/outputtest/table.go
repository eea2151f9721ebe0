package outputtest

import (
	"bytes"
	"cmp"
	"context"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/value"
	"github.com/onepass/onepass/internal/vector"
)

// Empty is the cell of an empty value.
const Empty = "\x00empty"

// Table is an output's lines. Cells are spelled plainly: UTF-8 text, decimals
// with all their places, and ISO dates.
type Table struct {
	output.Spec
	Lines [][]string
	// Totals gives the level of each line that is a total.
	Totals map[int]uint8
}

// Text returns a column of text.
func Text(name string, charset value.Charset) output.Column {
	return output.Column{Name: name, Type: value.Type{Kind: value.KindText, Charset: charset}}
}

// Number returns a column of numbers.
func Number(name string, digits, scale int) output.Column {
	return output.Column{Name: name, Type: value.Type{Kind: value.KindNumber, Digits: digits, Scale: scale}}
}

// Date returns a column of dates.
func Date(name string, grain value.Grain) output.Column {
	return output.Column{Name: name, Type: value.Type{Kind: value.KindDate, Grain: grain}}
}

// New returns a table that is written to the named file.
func New(name string, columns []output.Column, lines ...[]string) *Table {
	t := &Table{Spec: output.Spec{View: "view", Columns: columns}, Lines: lines}
	t.Name = name
	return t
}

// Feed is a way to send a table, on which no output may depend.
type Feed struct {
	Threads, Batch, BatchesInUnit int
	Memory                        int64
	// Sparse leaves gaps between rows, and Coded gives text dictionaries.
	Sparse, Coded bool
}

// Feeds are ways that differ in every respect.
var Feeds = []Feed{
	{Threads: 1, Batch: vector.Size, BatchesInUnit: 1 << 20, Memory: 1 << 30},
	{Threads: 3, Batch: 7, BatchesInUnit: 20, Memory: 1 << 10, Coded: true},
	{Threads: 4, Batch: 201, BatchesInUnit: 2, Memory: 1 << 20, Sparse: true},
}

// Send writes the table as an output.
func (t *Table) Send(tb testing.TB, open output.Opener, feed Feed) (*Stage, output.Result, error) {
	stage, spec := new(Stage), t.Spec
	spec.Stage, spec.Scratch, spec.Memory, spec.Threads = stage, store.NewLocal().Scratch(tb.TempDir()), feed.Memory, feed.Threads
	ctx, cancel := context.WithCancelCause(tb.Context())
	defer cancel(nil)
	file, err := output.Open(ctx, spec, open)
	if err != nil {
		return stage, output.Result{}, err
	}
	s := sender{Table: t, Feed: feed}
	s.makeDictionaries()
	var threads errgroup.Group
	for range feed.Threads {
		threads.Go(func() error {
			err := s.sendUnits(file.Writer())
			if err != nil {
				cancel(err)
			}
			return err
		})
	}
	if err := threads.Wait(); err != nil {
		return stage, output.Result{}, err
	}
	result, err := file.Close()
	return stage, result, err
}

// Bytes returns the table's file, which must be the same however it is fed.
func (t *Table) Bytes(tb testing.TB, open output.Opener) (data []byte) {
	tb.Helper()
	for i, feed := range Feeds {
		stage, result, err := t.Send(tb, open, feed)
		if err != nil {
			tb.Fatalf("%+v: %v", feed, err)
		}
		file, rows := stage.Files[t.Name], int64(len(t.Lines)-len(t.Totals))
		if result.Rows != rows || file.Records != rows {
			tb.Fatalf("%+v: counted %d rows and %d records, want %d", feed, result.Rows, file.Records, rows)
		}
		if i > 0 && !bytes.Equal(file.Data, data) {
			tb.Fatalf("%+v gives other bytes than %+v", feed, Feeds[0])
		}
		data = file.Data
	}
	return data
}

// Fails checks that the output refuses the table with a message that holds want.
func (t *Table) Fails(tb testing.TB, open output.Opener, want string) {
	tb.Helper()
	if _, _, err := t.Send(tb, open, Feeds[0]); err == nil || !strings.Contains(err.Error(), want) {
		tb.Errorf("got error %v, want one with %q", err, want)
	}
}

type sender struct {
	*Table
	Feed
	next         atomic.Int64
	dictionaries []*vector.Dictionary
	codes        []map[string]int32
}

func (s *sender) makeDictionaries() {
	s.dictionaries, s.codes = make([]*vector.Dictionary, len(s.Columns)), make([]map[string]int32, len(s.Columns))
	for i, c := range s.Columns {
		if !s.Coded || c.Kind != value.KindText {
			continue
		}
		s.dictionaries[i], s.codes[i] = vector.NewDictionary(), map[string]int32{Empty: 0}
		for _, line := range s.Lines {
			if _, ok := s.codes[i][line[i]]; !ok {
				s.codes[i][line[i]] = s.dictionaries[i].Add(stored(c.Type, line[i], 0))
			}
		}
	}
}

func (s *sender) sendUnits(w vector.Writer) error {
	var batch vector.Batch
	for i, c := range s.Columns {
		batch.Columns = append(batch.Columns, vector.New(vector.Column{Type: c.Type, Dictionary: s.dictionaries[i]}))
	}
	for size := s.Batch * s.BatchesInUnit; ; {
		unit := int(s.next.Add(1) - 1)
		if unit*size > len(s.Lines) {
			return nil
		}
		if err := w.Begin(vector.Unit(unit)); err != nil {
			return err
		}
		for first, end := unit*size, min((unit+1)*size, len(s.Lines)); first < end; first += s.Batch {
			if err := s.sendBatch(w, &batch, first, min(first+s.Batch, end)); err != nil {
				return err
			}
		}
		if err := w.End(); err != nil {
			return err
		}
	}
}

func (s *sender) sendBatch(w vector.Writer, batch *vector.Batch, first, end int) error {
	if batch.Rows = vector.FirstRows(end - first); s.Sparse {
		batch.Rows = make(vector.Rows, end-first)
		for i := range batch.Rows {
			batch.Rows[i] = uint16(2*i + 1)
		}
	}
	for _, v := range batch.Columns {
		v.Reset()
	}
	var levels output.Levels
	for i, row := range batch.Rows {
		levels[row] = output.Row
		if level, ok := s.Totals[first+i]; ok {
			levels[row] = level
		}
		for column, text := range s.Lines[first+i] {
			s.set(batch.Columns[column], column, int(row), text)
		}
	}
	if s.Totals != nil {
		return w.(output.TotalWriter).WriteLines(batch, &levels)
	}
	return w.Write(batch)
}

func (s *sender) set(v *vector.Vector, column, row int, text string) {
	if v.Dictionary != nil {
		v.Code[row] = s.codes[column][text]
	}
	t, padding := s.Columns[column].Type, row%3*20
	if text == Empty {
		v.Empty.Set(row)
		text, padding = "", 0
	}
	switch {
	case v.Dictionary != nil:
	case t.Spanned():
		v.SetBytes(row, stored(t, text, padding))
	case t.Kind == value.KindDate:
		digits := strings.NewReplacer("-", "", ":", "", "T", "", " ", "", ".", "").Replace(text)
		v.SetInt(row, parse(digits+strings.Repeat("0", len(t.Grain.Layout())-len(digits))))
	default:
		v.SetInt(row, parse(cmp.Or(text, "0")))
	}
}

func parse(decimal string) value.Int128 {
	n, _, err := value.ParseDecimal(decimal)
	if err != nil {
		panic(err)
	}
	return n
}

func stored(t value.Type, text string, padding int) []byte {
	if t.Kind != value.KindText {
		return []byte(text)
	}
	encoded, _ := t.Charset.AppendEncoded(nil, []byte(text+strings.Repeat(" ", padding)))
	return encoded
}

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
	t.Keys, t.Levels, t.Totals = []int{0, 1}, 3, map[int]uint8{2: 2, 4: 2, 5: 1, 7: 2, 8: 1, 9: 0}
	return t
}
