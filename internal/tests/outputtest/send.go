package outputtest

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/internal/tests/streamtest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// Feed is a way to send a table, on which no output may depend.
type Feed struct {
	// Unit is the lines in one.
	Threads, Unit int
	Memory        int64
	// Coded gives text dictionaries.
	Coded bool
}

// Feeds are ways that differ in every respect.
var Feeds = []Feed{
	{Threads: 1, Unit: 1 << 30, Memory: 1 << 30},
	{Threads: 3, Unit: 140, Memory: 1 << 10, Coded: true},
	{Threads: 4, Unit: 402, Memory: 1 << 20},
}

// Send writes the table as an output. It fails the test if that succeeds and leaves a temporary file.
func (t *Table) Send(tb testing.TB, open output.Opener, feed Feed) (*storetest.Memory, output.Result, error) {
	stage, scratch := new(storetest.Memory), new(storetest.Memory)
	spec := t.Spec
	spec.Stage, spec.Scratch = stage, scratch
	spec.Memory, spec.Threads = feed.Memory, feed.Threads
	ctx, cancel := context.WithCancelCause(tb.Context())
	defer cancel(nil)
	file, err := open(ctx, spec)
	if err != nil {
		return stage, output.Result{}, err
	}
	rows := t.rows()
	sink := levelled{file: file, totals: t.Totals != nil, cancel: cancel}
	units := slices.Collect(slices.Chunk(rows, feed.Unit))
	err = streamtest.Feed(uint64(feed.Threads), feed.Threads, []vector.Sink{sink}, []vector.Schema{t.schema(rows, feed)}, [][][]streamtest.Row{units})
	if err != nil {
		return stage, output.Result{}, err
	}
	result, err := file.Close()
	if err == nil && scratch.NowOpen > 0 {
		tb.Errorf("%+v: %d temporary files are left", feed, scratch.NowOpen)
	}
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
		file, records := stage.Files[t.Name], stage.Finished[t.Name].Records
		if rows := int64(len(t.Lines) - len(t.Totals)); result.Rows != rows || records != rows {
			tb.Fatalf("%+v: counted %d rows and %d records, want %d", feed, result.Rows, records, rows)
		}
		if i > 0 && !bytes.Equal(file, data) {
			tb.Fatalf("%+v gives other bytes than %+v", feed, Feeds[0])
		}
		data = file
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

// rows returns the values of each line, and after them its level.
func (t *Table) rows() []streamtest.Row {
	rows := make([]streamtest.Row, len(t.Lines))
	for i, line := range t.Lines {
		for column, cell := range line {
			rows[i] = append(rows[i], parse(t.Columns[column].Type, cell))
		}
		level, isTotal := t.Totals[i]
		if !isTotal {
			level = output.Row
		}
		rows[i] = append(rows[i], streamtest.Value{Number: value.Int(int64(level))})
	}
	return rows
}

var dateMarks = strings.NewReplacer("-", "", ":", "", "T", "", " ", "", ".", "")

func parse(t value.Type, cell string) streamtest.Value {
	switch {
	case cell == Empty:
		return streamtest.Value{Empty: true}
	case t.Spanned():
		return streamtest.Value{Text: cell}
	case t.Kind == value.KindDate:
		cell = dateMarks.Replace(cell)
		cell += strings.Repeat("0", len(t.Grain.Layout())-len(cell))
	}
	n, _, err := value.ParseDecimal(cell)
	if err != nil {
		panic(err)
	}
	return streamtest.Value{Number: n}
}

// schema describes what rows returns.
func (t *Table) schema(rows []streamtest.Row, feed Feed) (schema vector.Schema) {
	for i, c := range t.Columns {
		column := vector.Column{Type: c.Type}
		if c.Kind == value.KindText {
			column.Width = 40 // to which some values are padded
			if feed.Coded {
				column.Dictionary = dictionary(c.Charset, rows, i)
			}
		}
		schema = append(schema, column)
	}
	return append(schema, vector.Column{Type: value.Type{Kind: value.KindNumber}})
}

func dictionary(charset value.Charset, rows []streamtest.Row, column int) *vector.Dictionary {
	d, seen := vector.NewDictionary(), map[string]bool{"": true}
	for _, row := range rows {
		if text := row[column].Text; !seen[text] {
			seen[text] = true
			encoded, _ := charset.AppendEncoded(nil, []byte(text))
			d.Add(encoded)
		}
	}
	return d
}

// levelled is a sink that takes the last column for the lines' levels.
type levelled struct {
	file   output.File
	totals bool
	cancel context.CancelCauseFunc
}

func (l levelled) Writer() vector.Writer { return levelledWriter{l.file.Writer(), &l} }

type levelledWriter struct {
	vector.Writer
	sink *levelled
}

func (w levelledWriter) Write(b *vector.Batch) (err error) {
	last := len(b.Columns) - 1
	lines := &vector.Batch{Rows: b.Rows, Columns: b.Columns[:last]}
	if w.sink.totals {
		var levels output.Levels
		for _, row := range b.Rows {
			levels[row] = uint8(b.Columns[last].Low[row])
		}
		err = w.Writer.(output.TotalWriter).WriteLines(lines, &levels)
	} else {
		err = w.Writer.Write(lines)
	}
	if err != nil {
		w.sink.cancel(err) // This unit will never end.
	}
	return err
}
