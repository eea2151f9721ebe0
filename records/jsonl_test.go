package records

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

// readObjects gives, for each record, the cells id, customer.id and amount between bars, or why it is bad.
func readObjects(t *testing.T, text string) (rows []string, absent string, err error) {
	framing := Framing{Kind: CSV, Container: JSONLines, Fields: []Field{{Header: "id"}, {Header: "customer.id"}, {Header: "amount", Format: value.Format{Usage: value.Numeral}}}}
	scan, err := NewScan(t.Context(), storetest.OneFile("file", []byte(text)), []Partition{{Path: "file", Framing: framing}}, Options{Sequential: true})
	if err != nil {
		return nil, "", err
	}
	defer scan.Close()
	r := scan.Reader()
	if _, _, ok, err := r.NextUnit(); !ok {
		return nil, "", err
	}
	for {
		batch, err := r.Next(vector.Size)
		if batch == nil {
			return rows, scan.Counts()[0].AbsentKeys, err
		}
		for row := range batch.Count {
			var cells []string
			for _, v := range batch.Inputs[firstCell:] {
				if cells = append(cells, string(v.Bytes(row))); v.Empty.Has(row) {
					cells[len(cells)-1] = "-"
				}
			}
			if batch.Bad.Has(row) {
				cells = []string{batch.Reason(row)}
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
	}
}

var objectsAndCells = map[string]string{
	`{"amount":12345678901234567.89,"customer":{"tags":[{"id":"no"}],"id":"C1"},"id":"\u00fc\ud83d\ude00\""}`: `ü😀"|C1|12345678901234567.89`,
	` { "amount" : -1.5E-3 , "id" : 1e3 } `:      "1e3|-|-0.0015",
	`{"amount":2e2,"customer":null,"id":""}`:     "|-|200",
	`{"ID":"alike","id":"exact","Amount":"1,5"}`: "exact|-|1,5",
	`{"customer.id":true,"id":{"a":[1, 2]}}`:     `{"a":[1,2]}|true|-`,
	`{}`:                                         "-|-|-",
	`{"id":1,"id":2}`:                            "has the key id twice",
	`{"customer":["C1"]}`:                        "holds no object",
	`{"id":1,"amount":19`:                        "not one whole JSON object",
	`{"id":1}{"id":2}`:                           "not one whole JSON object",
	`7`:                                          "not one whole JSON object",
	`{"a":` + strings.Repeat("[", 100_000) + "}": "nested at most",
}

func TestJSONLines(t *testing.T) {
	for line, want := range objectsAndCells {
		rows, _, err := readObjects(t, "\xEF\xBB\xBF"+line+"\r\n \n"+`{"trailer":{"count":1,"sum(amount)":-1.75}}`)
		if err != nil || len(rows) != 1 || !strings.Contains(rows[0], want) {
			t.Errorf("%.80s gives %q, %v; want %q", line, rows, err, want)
		}
	}
	if _, absent, _ := readObjects(t, `{"id":null,"customer":{"name":"x"},"amuont":1}`); absent != "customer.id, amount" {
		t.Errorf("the absent keys are %q", absent)
	}
	if _, _, err := readObjects(t, "[\n{}\n]"); err == nil || !strings.Contains(err.Error(), "JSON array") {
		t.Errorf("an array: %v", err)
	}
}

// FuzzJSONLines holds the text of a key to what encoding/json reads.
func FuzzJSONLines(f *testing.F) {
	for line := range objectsAndCells {
		f.Add(line[:min(len(line), 400)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		rows, _, err := readObjects(t, text)
		var object map[string]any
		if err != nil || len(rows) != 1 || !strings.Contains(rows[0], "|") || !utf8.ValidString(text) || json.Unmarshal([]byte(text), &object) != nil {
			return
		}
		if id, ok := object["id"].(string); ok && !strings.ContainsAny(text, "\r\n") && !strings.ContainsRune(id, utf8.RuneError) && !strings.HasPrefix(rows[0], id+"|") {
			t.Errorf("got %q, want the id %q", rows[0], id)
		}
	})
}
