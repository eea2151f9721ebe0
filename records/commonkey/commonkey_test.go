package commonkey

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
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
func merge(t testing.TB, cards []string, files map[string][][]byte, visit func(*Cards, []*vector.Vector, int)) error {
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
		"line 1: entity ORD has category S":   entityCard("ORD", "DS", "", ""),
		"line 1: BREAKLEN EXTRACT (":          "BREAKLEN               EXTRACT",
		"line 1: PADDECOMP (":                 "PADDECOMP",
		"line 1: BUFFEREXIT (":                "BUFFEREXIT             MYEXIT",
		"line 1: DUPS, in column 10, must":    "ORD      DUPS",
		"BREAKLEN with the common key's leng": entityCard("ORD", "D", "", ""),
	} {
		if _, err := Parse([]string{card}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
}

func optionCard(entity, keyword, setting string) string {
	return fmt.Sprintf("%-9s%-14s%s", entity, keyword, setting)
}

func TestOptionsThatAreRefusedByName(t *testing.T) {
	for _, keyword := range []string{"DCMP", "OMAP", "KMAP", "KXIT", "RXIT", "PXIT", "NEWB", "NBLK", "EFDP", "WHAT"} {
		_, err := Parse([]string{entityCard("ORD", "D", "", ""), optionCard("ORD", keyword, "")})
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), keyword) {
			t.Errorf("%s: the error is %v", keyword, err)
		}
	}
}

func TestOptionsThatAreBuilt(t *testing.T) {
	cards, err := Parse([]string{
		"BUFNO                  20", "PTRTBLSIZE             10", "IGNOREDDN", "BREAKLEN               02",
		entityCard("ORD", "D", "", ""), optionCard("ORD", "EFDP", "1001"), optionCard("ORD", "DUPS", ""),
		entityCard("LOG", "N", "T", ""), optionCard("LOG", "NEWB", ""), optionCard("LOG", "DSN", "PROD.LOG.P!!"),
	})
	if err != nil {
		t.Fatal(err)
	}
	// z/OS would find the log without a DD, so it must not pass for empty.
	files := (&Merge{Cards: cards}).Add(0)
	if orders := files[0].entity; len(files) != 2 || orders.dateAt != 1000 || !orders.duplicates || !files[0].Optional || files[1].Optional || files[1].DataSet != "PROD.LOG.P!!" {
		t.Errorf("got %+v, with %+v", files, orders)
	}
}

// searcher returns a function that makes a search for one event, and gives the place in its block of what it finds, or -1.
func searcher(t testing.TB, cards *Cards, parameter string, mostScanned int) func(inputs []*vector.Vector, row int, key string, date uint32) int {
	search, err := cards.NewSearch(parameter)
	if err != nil {
		t.Fatal(err)
	}
	search.mostScanned = mostScanned
	routine, keys, found, dates := search.Routine(), vector.New(vector.Column{}), vector.New(vector.Column{}), &vector.Vector{Low: new([vector.Size]int64)}
	return func(inputs []*vector.Vector, row int, key string, date uint32) int {
		keys.Reset()
		found.Reset()
		keys.SetBytes(row, zos.Encode(key)[:search.KeyLength()])
		dates.Low[row] = int64(date)
		if routine(found, []*vector.Vector{inputs[0], inputs[1], keys, dates}, vector.Rows{uint16(row)}, nil); found.Empty.Has(row) {
			return -1
		}
		return int(found.Start[row])
	}
}

func TestAnIndexFindsWhatAScanDoes(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		files := map[string][][]byte{}
		for _, common := range []string{"AA", "BB", "CC"} {
			for _, dd := range []string{"EVTN00", "REFN00"} {
				var group [][]byte
				for range random.IntN(30) {
					group = append(group, testRecord(fmt.Sprint(common, random.IntN(4)), random.IntN(6), random.Uint32N(6), fmt.Sprint("l", random.IntN(3))))
				}
				if seed%2 == 0 {
					slices.SortStableFunc(group, func(a, b []byte) int { return bytes.Compare(a[:3], b[:3]) })
				}
				files[dd] = append(files[dd], group...)
			}
		}
		// The entities have both clocks, or lack the date, or the timestamp too.
		event, reference := entityCard("EVT", "N", "", ""), entityCard("REF", "N", "", "")
		event, reference = event[:len(event)-[]int{0, 6}[seed/6]], reference[:len(reference)-3*int(seed%3)]
		type search = func([]*vector.Vector, int, string, uint32) int
		var scans, indexes []search
		err := merge(t, []string{event, reference}, files, func(cards *Cards, inputs []*vector.Vector, row int) {
			for i, parameter := range []string{"REF", "REF     0020018"} { // The second's key is the label.
				if i == len(scans) {
					scans, indexes = append(scans, searcher(t, cards, parameter, math.MaxInt)), append(indexes, searcher(t, cards, parameter, 0))
				}
				sought := []string{string(zos.Charset.AppendUTF8(nil, inputs[0].Bytes(row)[prefixLength:][:2])), "l"}[i]
				for _, kind := range "TERBCXPN" {
					key, date := fmt.Sprintf("%c%s%d", kind, sought, random.IntN(5)), random.Uint32N(7)
					if got, want := indexes[i](inputs, row, key, date), scans[i](inputs, row, key, date); got != want {
						t.Fatalf("seed %d: %s on day %d finds the record at %d, want %d", seed, key, date, got, want)
					}
				}
			}
		})
		if err != nil || scans == nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// BenchmarkOneLargeGroup has each record of a group search all the others, which have one key.
func BenchmarkOneLargeGroup(b *testing.B) {
	for _, size := range []int{5_000, 50_000} {
		files := map[string][][]byte{}
		for i := range size {
			files["REFN00"] = append(files["REFN00"], testRecord("AA0", i, uint32(i), "l0"))
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				var search func([]*vector.Vector, int, string, uint32) int
				err := merge(b, []string{entityCard("REF", "N", "", "")}, files, func(cards *Cards, inputs []*vector.Vector, row int) {
					if search == nil {
						search = searcher(b, cards, "REF", shortScan)
					}
					for _, key := range []string{"TAA0", "EAA0", "RAA0", "BAA0", "XAA0", "PAA0", "NAA0"} {
						search(inputs, row, key, uint32(size/2))
					}
				})
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
