package records

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

func csvOf(headers ...string) Framing {
	f := Framing{Kind: CSV}
	for _, header := range headers {
		f.Fields = append(f.Fields, Field{Header: header})
	}
	return f
}

func encoded(charset value.Charset, text string) string {
	data, _ := charset.AppendEncoded(nil, []byte(text))
	return string(data)
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	wide, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return wide
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "account_id,name\n1,Zoë\n2,b\n"
	for name, content := range map[string]string{
		"clean":          clean,
		"no last end":    strings.TrimSpace(clean),
		"windows":        "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n") + "\x1A",
		"old mac":        strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":     strings.ReplaceAll(clean, ",", ";"),
		"bars":           strings.ReplaceAll(clean, ",", "|"),
		"sep line":       "\uFEFFsep=:\r\n" + strings.ReplaceAll(clean, ",", ":"),
		"unicode text":   utf16(unicode.LittleEndian, unicode.UseBOM, strings.ReplaceAll(clean, ",", "\t")),
		"big-endian":     utf16(unicode.BigEndian, unicode.UseBOM, clean),
		"titles":         "\"Accounts, 5\" wide\nname,\n,\n\n" + clean,
		"unclosed title": "\"Accounts\n" + clean,
		"long titles":    strings.Repeat(strings.Repeat("x", 1000)+"\n", 100) + clean,
		"other spelling": " NAME ;x;\"Account\nID\"\nZoë;1,5;1\nb;;2\n",
		"exact name":     "Name,account_id,name\nx,1,Zoë\nx,2,b\n",
		"empty rows":     "account_id,name\n\n,\n1,Zoë\n\"\",\"\"\n , \n2,b\n,,,\n",
		"quoted blanks":  "account_id,name\n1,Zoë\n\" \",\"  \"\n2,b\n",
		"all quoted":     "\"account_id\",\"name\"\n\"1\",\"Zoë\" \n\"2\",\"b\"",
	} {
		for _, path := range []string{"f", "pipe"} {
			if o := scanOne(path, content, csvOf("account_id", "name"), Options{}); o.err != nil || !slices.Equal(o.rows(), []string{"1|Zoë", "2|b"}) {
				t.Errorf("%s, as %s: got %q, %v", name, path, o.rows(), o.err)
			}
		}
	}
}

func TestCSVInCodePages(t *testing.T) {
	for _, charset := range []value.Charset{value.Latin1, value.CP037, value.CP1047} {
		f := csvOf("größe")
		f.Charset = charset
		o := scanOne("f", encoded(charset, "a|Größe\r\n1|\"x|\"\"é\"\n"), f, Options{})
		if o.err != nil || !slices.Equal(o.rows(), []string{encoded(charset, `x|"é`)}) {
			t.Errorf("%s: got %q, %v", charset, o.rows(), o.err)
		}
	}
}

func TestCSVRows(t *testing.T) {
	o := scanOne("f", "a,b\n5\" disk,6\" disk\n1\n1,2,3\n\"x\"y,2\n\"\"\"\",\",\"\n", csvOf("a", "b"), Options{})
	want := []string{`5" disk|6" disk`, "has 1 cell, but the header has 2", "holds ',' needs quotes", "cell 1 has text after its closing quote", `"|,`}
	if o.err != nil || !slices.EqualFunc(o.rows(), want, strings.Contains) {
		t.Errorf("got %q, %v", o.rows(), o.err)
	}
}

func TestStrayQuoteInAnUnreadCellLosesNoRowSilently(t *testing.T) {
	o := scanOne("f", "a,b\n1,\"x\n2,\"y\n", csvOf("a"), Options{})
	if len(o.records) != 1 || !strings.Contains(o.records[0].reason, "closing quote") {
		t.Errorf("got %q, %v", o.rows(), o.err)
	}
}

func TestOnlyNeededCellsAreSplit(t *testing.T) {
	o := scanOne("f", "a,b,c\n1,2,\"3\"\"\"\n", csvOf("a", "b", "c"), Options{Needed: []bool{false, false, true}})
	if o.err != nil || !slices.Equal(o.rows(), []string{"|2|"}) {
		t.Errorf("got %q, %v", o.rows(), o.err)
	}
}

func TestWideRowsInAnyOrderOfColumns(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 8))
		table := make([][]string, 2+r.IntN(40))
		columns := r.Perm(1 + r.IntN(30))
		var lines, want []string
		for i := range table {
			for c := range columns {
				table[i] = append(table[i], fmt.Sprint("c", c, randomText(r, "x", min(i, r.IntN(9)))))
			}
			lines = append(lines, strings.Join(table[i], ","))
		}
		columns = columns[:1+r.IntN(len(columns))]
		for _, cells := range table {
			var picked []string
			for _, c := range columns {
				picked = append(picked, cells[c])
			}
			want = append(want, strings.Join(picked, "|"))
		}
		o := scanOne("f", strings.Join(lines, "\n"), csvOf(strings.Split(want[0], "|")...), Options{})
		if o.err != nil || !slices.Equal(o.rows(), want[1:]) {
			t.Fatalf("seed %d: got %q, %v", seed, o.rows(), o.err)
		}
	}
}

// checkAgainstLibrary reads rows of three cells, and expects what encoding/csv makes of them if it takes them.
func checkAgainstLibrary(t *testing.T, rows string, blockSize int) {
	t.Helper()
	content := "a,b,c\n" + rows
	agree(t, content, csvOf("a", "b", "c"), blockSize)
	parsed, err := csv.NewReader(strings.NewReader(content)).ReadAll()
	// The library has its own ways with CR, and none with Ctrl-Z, rows of blanks, footers, ruled lines or repeated headers.
	o := scanOne("f", content, csvOf("a", "b", "c"), Options{Threads: 2, BlockSize: blockSize})
	hasFooter := slices.ContainsFunc(o.records, func(r seen) bool { return strings.Contains(r.reason, "under the data") })
	if err != nil || strings.ContainsAny(rows, "\r\x1A ") || hasFooter || strings.Contains(fmt.Sprint(o.err), "must not be summed") || o.counts[0].Skipped > 0 {
		return
	}
	var want []string
	for _, cells := range parsed[1:] {
		if strings.Join(cells, "") != "" {
			want = append(want, strings.Join(cells, "|"))
		}
	}
	if o.err != nil || !slices.Equal(o.rows(), want) {
		t.Fatalf("%q:\n got %q, %v\nwant %q", rows, o.rows(), o.err, want)
	}
}

func TestCSVAgreesWithTheLibrary(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 4))
		alphabet := pick(r, "ab", "abcdefgh,\n", "a,\n\"")
		var rows strings.Builder
		w := csv.NewWriter(&rows)
		for range pick(r, 3, 30, 2*vector.Size) {
			cell := func() string { return randomText(r, alphabet, pick(r, 0, 1, r.IntN(12), r.IntN(12), r.IntN(150))) }
			if err := w.Write([]string{cell(), cell(), cell()}); err != nil {
				t.Fatal(err)
			}
		}
		w.Flush()
		checkAgainstLibrary(t, rows.String(), pick(r, 100, 1000, 20000))
	}
}

// The bitmaps and the byte-at-a-time parser must see the same cells in any text at all.
func TestBitmapsAgreeWithTheParser(t *testing.T) {
	d := newCSVDialect(value.UTF8, ',')
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 5))
		text := []byte(randomText(r, pick(r, "aaa,,\n\" ", "aaaaaaaaaaaa,,,,\n\n\"", "a,\n\"\"\""), r.IntN(700)))
		var want []string
		unclosed := false
		for at := 0; at < len(text) && !unclosed; {
			parsed := d.parse(text[at:], nil)
			line := text[at:][:parsed.length]
			at += parsed.length + 1
			unclosed = errors.Is(parsed.fault, errUnclosed)
			switch {
			case unclosed, d.isEmpty(line):
			case parsed.fault != nil, len(parsed.cells) != 2:
				want = append(want, (&table{dialect: &dialect{specials: d.specials, blank: ' ', cells: 2}, names: []string{"a", "b"}}).explain(line))
			default:
				first, second := parsed.cells[0], parsed.cells[1]
				want = append(want, string(d.appendUnquoted(append(d.appendUnquoted(nil, line[:first.end]), '|'), line[second.start:])))
			}
		}
		o := scanOne("f", "a,b\n"+strings.Repeat("1,2\n", sampleRows)+string(text), csvOf("a", "b"), Options{BlockSize: pick(r, 64, 200, 1000)})
		o.records = o.records[sampleRows:] // They settle how the rows end.
		if !slices.Equal(o.rows(), want) || unclosed != (o.err != nil) {
			t.Fatalf("seed %d, %q:\n got %q, %v\nwant %q", seed, text, o.rows(), o.err, want)
		}
	}
}

func TestOnlyUTF8WithoutAPlusIsPlain(t *testing.T) {
	var m marks
	for at := range 2*wordBytes + 2 {
		for odd, want := range map[string]bool{"€": true, "€"[:2]: false, "€"[1:]: false, "+": false} {
			text := []byte(strings.Repeat("a", at) + odd + strings.Repeat("b", at%70))
			if m.classify(text, &specials{}); m.isPlain(text) != want {
				t.Errorf("%q after %d bytes: want %v", odd, at, want)
			}
		}
	}
}

func TestKernelsAgreeWithTheirTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 6))
	s := &specials{[3]byte{0x15, 0x25, 0x0D}, 0xEB, 0x7F}
	for range 500 {
		words := r.IntN(6)
		text := []byte(randomText(r, pick(r, "\x15\x25\x0D\xEB\x7F\x00\x80\xFF\x95\x6B", "\xEB", "\xEBabcdefg", "a", strings.Repeat("*,", 99)+"+"), words*wordBytes))
		got, want := make([]uint64, 3*words), make([]uint64, 3*words)
		unplain, twinUnplain := make([]bool, words), make([]bool, words)
		quoted := classifyWords(text, s, got, got[words:], got[2*words:], unplain)
		if quoted != classifyGo(text, s, want, want[words:], want[2*words:], twinUnplain) || !slices.Equal(unplain, twinUnplain) || !slices.Equal(got, want) {
			t.Fatalf("% X: marked %X, want %X", text, got, want)
		}
		var places []uint32
		for place := range uint32(len(want) * wordBytes) {
			if want[place/wordBytes]>>(place%wordBytes)&1 != 0 {
				places = append(places, place)
			}
		}
		for _, listed := range [][]uint32{list(nil, want, listSparse), list(nil, want, listDense), list(nil, want, listGo)} {
			if !slices.Equal(listed, places) {
				t.Fatalf("%X: listed %v", want, listed)
			}
		}
		if len(places) < groupColumns {
			continue
		}
		n := 1 + r.IntN(vector.Size)
		var firsts rowPlaces
		for row := range n {
			firsts[row] = r.Uint32N(uint32(len(places) - groupColumns + 1))
		}
		var edges, twins [groupColumns]rowPlaces
		gatherEdges(&edges, &firsts, places, n)
		gatherGo(&twins, &firsts, places, n)
		var spans, twinSpans [groupColumns]rowPlaces
		for i := 0; i < groupColumns; i += 2 {
			empty := spansBetween(&spans[i], &spans[i+1], &edges[i], &edges[i+1], n)
			twinEmpty := spansGo(&twinSpans[i], &twinSpans[i+1], &twins[i], &twins[i+1], n)
			if slices.Contains(spans[i+1][:n], 0) && (!empty || !twinEmpty) {
				t.Fatalf("an empty span among %v was not reported", spans[i+1][:n])
			}
		}
		for i := range spans {
			if !slices.Equal(spans[i][:n], twinSpans[i][:n]) {
				t.Fatalf("spans of %d rows: got %v, want %v", n, spans[i][:n], twinSpans[i][:n])
			}
		}
	}
}

// FuzzCSV's keys choose, bit by bit, among what a pass file can say of a CSV.
func FuzzCSV(f *testing.F) {
	f.Add("1,2,3\n", uint8(3), uint8(0))
	f.Add("\"a,\"\"\nb\",,\"\"\n,,\nx\"y,\"z\" ,\r\n", uint8(7), uint8(1))
	f.Add("1,2,3\nTotal,,3\n,,\nSource: x,,\nend\n", uint8(5), uint8(5))
	f.Add("Year,1\na,b,c\nx,1.5,1\n# n\ny,2 DR,2\nz,n/a,\nTRAILER,3\n", uint8(5), uint8(0xC8))
	f.Add("+--+--+\n| a | b |\n|x|1|\n| a | b |\n|y|2|\n", uint8(2), uint8(4))
	f.Add("a,b\nx,1,\ny,2,\n", uint8(2), uint8(0x22))
	f.Add("sep=;\nA;b\n\"open", uint8(0), uint8(0x10))
	f.Add("\xFF\xFEa\x00,\x00b\x00\n\x00", uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, content string, blockSize, keys uint8) {
		size := 1 + int(blockSize) + len(content)/64
		checkAgainstLibrary(t, content, size)
		framing := csvOf("a", "b")
		amount := &framing.Fields[1]
		amount.Format = money
		for bit, set := range []func(){
			func() { framing.Header, framing.Fields[0].Column, amount.Column = NoHeader, 1, 2 },
			func() { framing.Fields[0].Column, amount.Column = 1, 2 },
			func() { amount.Column = 3 },
			func() { framing.Skip = skipOf(`^#`, `(?i)year`) },
			func() { framing.Skip = skipOf() },
			func() { framing.Header = max(framing.Header, HeaderStated) },
			func() { amount.Format.Empty, amount.Format.Negative = "n/a\n-\n", "DR" },
			func() { amount.Format.NoPoint = value.ImpliedPoint },
		} {
			if keys>>bit&1 != 0 {
				set()
			}
		}
		agree(t, content, framing, size)
		hints := Hints{Table: true, Skip: framing.Skip, Header: framing.Header}
		_, _ = Sniff(t.Context(), storetest.OneFile("f.csv", []byte(content)), "f.csv", hints) // It must only not panic.
	})
}
