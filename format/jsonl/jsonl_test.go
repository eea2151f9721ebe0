package jsonl

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func TestStandardReaderFindsTheValues(t *testing.T) {
	table := outputtest.Random("a.jsonl", 1, 4000)
	table.Columns[0].Name = "a \"name\" that is longer than two blocks of the kernel that joins the cells"
	data := table.Bytes(t, Open)
	if lines := bytes.Count(data, []byte("\n")); lines != len(table.Lines) {
		t.Fatalf("%d lines", lines)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for i, line := range table.Lines {
		var object map[string]any
		if err := decoder.Decode(&object); err != nil || len(object) != len(line) {
			t.Fatalf("row %d: %v, %v", i, object, err)
		}
		for k, c := range table.Columns {
			var want any = line[k]
			if line[k] == outputtest.Empty {
				want = nil
			} else if c.Kind == value.KindNumber {
				want = json.Number(line[k])
			}
			if object[c.Name] != want {
				t.Fatalf("row %d, %s: got %#v, want %#v", i, c.Name, object[c.Name], want)
			}
		}
	}
}

func TestDuckDBFindsTheValues(t *testing.T) {
	table := outputtest.New("a.jsonl", []output.Column{outputtest.Text("t", value.CP037), outputtest.Date("d", value.Day), outputtest.Number("n", 13, 2)})
	for _, line := range outputtest.Random("", 2, 1500).Lines {
		table.Lines = append(table.Lines, []string{line[0], line[3], line[5]})
	}
	table.CheckWithDuckDB(t, table.Bytes(t, Open), "read_json('a.jsonl', columns = {t: VARCHAR, d: DATE, n: 'DECIMAL(13,2)'})", "")
}

func TestRealsAnyBytesAndTrailer(t *testing.T) {
	table := outputtest.New("a.jsonl",
		[]output.Column{{Name: "r", Type: value.Type{Kind: value.KindReal}}, {Name: "b", Type: value.Type{Kind: value.KindBytes}}, outputtest.Number("n", 38, 0)},
		[]string{"-0.1", "\x00\xff\x1f", "99999999999999999999999999999999999999"},
		[]string{outputtest.Empty, "", "99999999999999999999999999999999999999"},
	)
	table.Trailer = []views.TrailerItem{{Aggregate: views.Count}, {Aggregate: views.Sum, Column: 2}}
	want := "{\"r\":-0.1,\"b\":\"\\u0000\ufffd\\u001f\",\"n\":99999999999999999999999999999999999999}\n" +
		"{\"r\":null,\"b\":\"\",\"n\":99999999999999999999999999999999999999}\n" +
		"{\"trailer\":{\"count\":2,\"sum(n)\":199999999999999999999999999999999999998}}\n"
	if got := string(table.Bytes(t, Open)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
