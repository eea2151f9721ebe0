package commonkey

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// A test record is a key of 3 bytes (2 of them common), a timestamp, a date and a label of 2.
const recordLength = 3 + timestampLength + dateLength + 2

func testRecord(key string, stamp int, date uint32, label string) []byte {
	return append(binary.BigEndian.AppendUint32(zos.Encode(fmt.Sprintf("%s%010d", key, stamp)), date), zos.Encode(label)...)
}

func entityCard(name, categories, kind, collapse string) string {
	return fmt.Sprintf("%-14s%-9s%-13s00/00 %1s %1s 11 01 03 04 14", name, name+"%!!", categories, kind, collapse)
}

// merge calls visit for each record that the files deliver, with the source's inputs.
func merge(t *testing.T, cards []string, files map[string][][]byte, visit func(*Cards, []*vector.Vector, int)) error {
	t.Helper()
	parsed, err := Parse(append(cards, "BREAKLEN               02", "NOTFND                 CONTINUE"))
	if err != nil {
		t.Fatal(err)
	}
	merged := &Merge{Cards: parsed}
	var partitions []records.Partition
	for _, file := range merged.Add(0) {
		path := filepath.Join(t.TempDir(), file.DD)
		if err := os.WriteFile(path, slices.Concat(files[file.DD]...), 0o600); err != nil {
			t.Fatal(err)
		}
		partitions = append(partitions, records.Partition{Name: file.DD, Path: path, Framing: records.Framing{Charset: zos.Charset, Length: recordLength}})
	}
	scan := NewScan(t.Context(), store.NewLocal(), merged, partitions, records.Options{})
	defer scan.Close()
	for reader := scan.Reader(); ; {
		if _, _, more, err := reader.NextUnit(); !more {
			return err
		}
		for batch, err := reader.Next(3); batch != nil || err != nil; batch, err = reader.Next(3) {
			if err != nil {
				return err
			}
			for row := range batch.Count {
				visit(parsed, batch.Inputs, row)
			}
		}
	}
}

// label is a delivered record's category and label.
func label(record []byte) string {
	return string(zos.Charset.AppendUTF8(nil, append([]byte{record[prefixLength-1]}, record[len(record)-2:]...)))
}

func TestDelivery(t *testing.T) {
	r := testRecord
	for _, c := range []struct {
		name  string
		cards []string
		files map[string][][]byte
		want  string
	}{
		{
			"by key, entity, full key and date; type T last",
			[]string{entityCard("LOG", "N", "T", ""), entityCard("ORD", "DM", "", "")},
			map[string][][]byte{
				"LOGN00": {r("AA0", 0, 0, "l1"), r("CC0", 0, 0, "l2")},
				"ORDD00": {r("AA1", 0, 2, "d1"), r("AA3", 0, 0, "d2")},
				"ORDM00": {r("AA1", 0, 1, "m1"), r("AA2", 0, 0, "m2"), r("BB1", 0, 0, "m3")},
			},
			"Mm1 Dd1 Mm2 Dd2 Nl1 Mm3 Nl2",
		},
		{
			"a tie between files", []string{entityCard("ORD", "DM", "", "")},
			map[string][][]byte{"ORDD00": {r("AA1", 0, 0, "d1")}, "ORDM00": {r("AA1", 0, 0, "m1")}},
			"give it a DUPS line",
		},
		{
			"a tie with DUPS", []string{entityCard("ORD", "DM", "", ""), "         DUPS"},
			map[string][][]byte{"ORDD00": {r("AA1", 0, 0, "d1")}, "ORDM00": {r("AA1", 0, 0, "m1")}},
			"Dd1 Mm1",
		},
		{
			"repeats collapse", []string{entityCard("ORD", "D", "", "1")},
			map[string][][]byte{"ORDD00": {r("AA1", 1, 0, "d1"), r("AA1", 2, 0, "d1"), r("AA1", 3, 0, "d2")}},
			"Dd1 Dd2",
		},
		{
			"superseded records are marked", []string{entityCard("ORD", "D", "", "M")},
			map[string][][]byte{"ORDD00": {r("AA1", 1, 0, "d1"), r("AA1", 2, 0, "d2"), r("AA2", 3, 0, "d3")}},
			"Xd1 Dd2 Dd3",
		},
		{
			"out of order", []string{entityCard("ORD", "D", "", "")},
			map[string][][]byte{"ORDD00": {r("BB1", 0, 0, "d1"), r("AA1", 0, 0, "d2")}},
			"record 2: the common key X'C1C1' is lower than the X'C2C2' before it",
		},
	} {
		var got []string
		err := merge(t, c.cards, c.files, func(_ *Cards, inputs []*vector.Vector, row int) { got = append(got, label(inputs[0].Bytes(row))) })
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestSearchTypes(t *testing.T) {
	r := testRecord
	for _, padding := range []int{0, 30} { // enough records make the searches binary
		files := map[string][][]byte{
			"EVTN00": {r("AA0", 25, 0, "ev")},
			"REFN00": {
				r("AA1", 25, 20260501, "a1"),
				r("AA2", 20, 20260101, "b1"), r("AA2", 10, 20260201, "b2"), r("AA2", 30, 20260301, "b3"),
			},
		}
		for range padding {
			files["REFN00"] = append(files["REFN00"], r("AA9", 99, 20991231, "zz"))
		}
		searches := map[string]string{
			"TAA2": "Nb1", "?AA2": "Nb1", "RAA2": "Nb2", "XAA7": "Na1", "EAA2": "Nb2", "BAA2": "Nb2",
			"PAA7": "Nb1", "NAA7": "Nb3", "EAA1": "", "TAA3": "", "CAA2": map[int]string{0: "Nb1", 30: "Nb2"}[padding],
		}
		err := merge(t, []string{entityCard("EVT", "N", "", ""), entityCard("REF", "N", "", "")}, files, func(cards *Cards, inputs []*vector.Vector, row int) {
			if label(inputs[0].Bytes(row)) != "Nev" {
				return
			}
			search, err := cards.NewSearch("REF")
			if err != nil {
				t.Fatal(err)
			}
			for key, want := range searches {
				keys := vector.New(vector.Column{})
				found := vector.New(vector.Column{})
				dates := &vector.Vector{Low: new([vector.Size]int64)}
				keys.SetBytes(row, zos.Encode(key))
				dates.Low[row] = 20260201
				search.Routine()(found, []*vector.Vector{inputs[0], inputs[1], keys, dates}, vector.Rows{uint16(row)}, nil)
				if found.Empty.Has(row) != (want == "") || want != "" && label(found.Bytes(row)) != want {
					t.Errorf("with %d more records, %s finds %X, want %q", padding, key, found.Bytes(row), want)
				}
				delete(searches, key)
			}
		})
		if err != nil || len(searches) > 0 {
			t.Errorf("searches %v were not made: %v", searches, err)
		}
	}
}

func TestBadCards(t *testing.T) {
	for want, card := range map[string]string{
		"line 1: entity ORD has type V":       entityCard("ORD", "D", "V", ""),
		`line 1: columns 49-51 hold "x1"`:     strings.Replace(entityCard("ORD", "D", "", ""), " 01 ", " x1 ", 1),
		`line 1: NOTFND is "MAYBE"`:           "NOTFND                 MAYBE",
		"BREAKLEN with the common key's leng": entityCard("ORD", "D", "", ""),
	} {
		if _, err := Parse([]string{card}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
}
