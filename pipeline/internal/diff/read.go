package diff

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// table is a file that is open for reading its rows as text.
type table struct {
	columns []control.LayoutColumn
	// full is set for records whose columns take every byte, so that the last column, otherBytes, is always empty.
	full bool
	// rows gives each row to take, with a cell for each column. The cells are valid until take returns.
	rows  func(take func(cells [][]byte) error) error
	close func()
}

func open(ctx context.Context, inputs store.Inputs, file *File) (t *table, err error) {
	charset := value.UTF8
	if file.Layout.Encoding != "" {
		if charset, err = value.ParseCharset(file.Layout.Encoding); err != nil {
			return nil, err
		}
	}
	switch charset = charset.ForReading(); views.OutputFormat(file.Layout.Format) {
	case views.CSV:
		t, err = openCSV(ctx, inputs, file, charset)
	case views.JSONL:
		t, err = openJSONLines(ctx, inputs, file)
	case views.Fixed, views.Records:
		t, err = openRecords(ctx, inputs, file, charset)
	default:
		err = fmt.Errorf("this release cannot read %s back", file.Layout.Format)
	}
	if err == nil {
		numberNamesakes(t.columns)
	}
	return t, err
}

// numberNamesakes gives every column a name of its own: a second "total" becomes "total #2".
func numberNamesakes(columns []control.LayoutColumn) {
	last := map[string]int{}
	for i, c := range columns {
		for last[columns[i].Name] > 0 {
			last[c.Name]++
			columns[i].Name = c.Name + " #" + strconv.Itoa(last[c.Name])
		}
		last[columns[i].Name] = 1
	}
}

// withoutTrailer passes records on to take, except for the last if it looks like a trailer. A row may
// look like one too, so such a record is held until it is known whether another follows.
func withoutTrailer[S ~[]E, E any](isTrailer func(S) bool, take func(S) error) func(S) error {
	var held S
	return func(record S) error {
		if held != nil {
			if err := take(held); err != nil {
				return err
			}
			held = nil
		}
		if !isTrailer(record) {
			return take(record)
		}
		held = slices.Clone(record)
		return nil
	}
}

// openCSV takes the columns from the header row, since those of an output with `across` depend on its data.
// It does not use a records.Scan, which passes over rows that look like headings and refuses those that look like totals.
func openCSV(ctx context.Context, inputs store.Inputs, file *File, charset value.Charset) (*table, error) {
	input, err := inputs.Open(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	content, err := records.Decompress(input, file.Path)
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	t := &table{close: func() { _, _ = content.Close(), input.Close() }} // Nothing was written.
	reader := csv.NewReader(asUTF8(content, charset))
	reader.Comma, _ = utf8.DecodeRuneInString(cmp.Or(file.Layout.Delimiter, ","))
	reader.FieldsPerRecord, reader.ReuseRecord = -1, true
	header, err := reader.Read()
	if err != nil {
		t.close()
		return nil, fmt.Errorf("%s has no header row: %w", file.Path, err)
	}
	header[0] = strings.TrimPrefix(header[0], "\uFEFF")
	declared := slices.Clone(file.Layout.Columns)
	numberNamesakes(declared)
	for _, name := range header {
		t.columns = append(t.columns, control.LayoutColumn{Name: name})
	}
	numberNamesakes(t.columns)
	for _, c := range declared {
		if i := indexOf(t.columns, c.Name); i >= 0 {
			t.columns[i] = c
		}
	}
	t.rows = func(take func([][]byte) error) error {
		cells, row := make([][]byte, len(t.columns)), 0
		next := withoutTrailer(func(record []string) bool { return file.Layout.Trailer && record[0] == output.TrailerWord }, func(record []string) error {
			if row++; len(record) != len(cells) {
				return fmt.Errorf("%s: row %d has %s, and the header has %d", file.Path, row, control.Plural(len(record), "cell"), len(cells))
			}
			for i, cell := range record {
				cells[i] = append(cells[i][:0], cell...)
			}
			return take(cells)
		})
		for {
			record, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return fmt.Errorf("%s: %w", file.Path, err)
			}
			if err := next(record); err != nil {
				return err
			}
		}
	}
	return t, nil
}

func asUTF8(r io.Reader, charset value.Charset) io.Reader {
	switch {
	case charset == value.UTF8:
		return r
	case charset.MultiByte():
		return charset.NewReader(r)
	}
	return &pageReader{from: r, charset: charset}
}

// pageReader turns a code page of single bytes into UTF-8.
type pageReader struct {
	from    io.Reader
	charset value.Charset
	unread  []byte
}

func (r *pageReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		n, err := r.from.Read(p)
		if n == 0 {
			return 0, err
		}
		r.unread = r.charset.AppendUTF8(nil, p[:n])
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// openJSONLines keeps each value as JSON spells it, so that null, "null" and "" stay apart.
func openJSONLines(ctx context.Context, inputs store.Inputs, file *File) (*table, error) {
	columns := file.Layout.Columns
	cells, object := make([][]byte, len(columns)), map[string]json.RawMessage{}
	t, err := scan(ctx, inputs, file, records.Framing{Kind: records.Lines}, []byte(`{"trailer":{`), func(line []byte) ([][]byte, error) {
		clear(object)
		err := json.Unmarshal(line, &object)
		for i, c := range columns {
			cells[i] = object[c.Name]
		}
		return cells, err
	})
	if err == nil {
		t.columns = slices.Clone(columns)
	}
	return t, err
}

// scan opens a file of records or lines, which cut turns into cells. A trailer starts with those bytes.
func scan(ctx context.Context, inputs store.Inputs, file *File, framing records.Framing, trailer []byte, cut func([]byte) ([][]byte, error)) (*table, error) {
	s, err := records.NewScan(ctx, inputs, []records.Partition{{Name: file.Layout.Output, Path: file.Path, Framing: framing}}, records.Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	return &table{close: s.Close, rows: func(take func([][]byte) error) error {
		count := 0
		next := withoutTrailer(func(record []byte) bool { return file.Layout.Trailer && bytes.HasPrefix(record, trailer) }, func(record []byte) error {
			count++
			cells, err := cut(record)
			if err != nil {
				return fmt.Errorf("%s: record %d: %w", file.Path, count, err)
			}
			return take(cells)
		})
		reader := s.Reader()
		for {
			if _, _, ok, err := reader.NextUnit(); !ok || err != nil {
				return err
			}
			for {
				batch, err := reader.Next(vector.Size)
				if err != nil {
					return err
				} else if batch == nil {
					break
				}
				for row := range batch.Count {
					if batch.Bad.Has(row) {
						return fmt.Errorf("%s: record %d: %s", file.Path, batch.First+int64(row), batch.Reason(row))
					}
					if err := next(batch.Inputs[0].Bytes(row)); err != nil {
						return err
					}
				}
			}
		}
	}}, nil
}
