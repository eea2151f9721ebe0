package records

import (
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/value"
)

var (
	money = value.Format{Usage: value.Numeral, Decimals: 2, Signed: true}
	day   = value.Format{Usage: value.Calendar}
)

// sales frames a CSV with a name and an amount.
func sales(patterns ...string) Framing {
	f := Framing{Kind: CSV, Fields: []Field{{Header: "name"}, {Header: "amount", Format: money}}}
	if patterns != nil {
		f.Skip = skipOf(patterns...)
	}
	return f
}

func skipOf(patterns ...string) *Skip {
	skip := new(Skip)
	for _, pattern := range patterns {
		if err := skip.Add(pattern); err != nil {
			panic(err)
		}
	}
	return skip
}

func numbered(header HeaderRow, columns ...int) Framing {
	f := sales()
	f.Header, f.Fields[0].Column, f.Fields[1].Column = header, columns[0], columns[1]
	return f
}

// scanEveryWay reads a file in blocks of many sizes and in shares, and expects one outcome.
func scanEveryWay(t *testing.T, content string, f Framing) (whole outcome) {
	t.Helper()
	whole = scanOne("f", content, f, Options{})
	for blockSize := 1; blockSize < len(content); blockSize += 1 + blockSize/2 {
		var got outcome
		var titles, skipped int64
		for part := 1; part <= 3 && got.err == nil; part++ {
			o := scanOne("f", content, f, Options{BlockSize: blockSize, Threads: 2, Part: part, Parts: 3})
			got.records, got.err = append(got.records, o.records...), o.err
			titles, skipped = titles+o.counts[0].Titles, skipped+o.counts[0].Skipped
		}
		sameEnd := got.err == nil && whole.err == nil && titles == whole.counts[0].Titles && skipped == whole.counts[0].Skipped ||
			got.err != nil && whole.err != nil && got.err.Error() == whole.err.Error()
		if !slices.Equal(got.records, whole.records) || !sameEnd {
			t.Fatalf("%q in blocks of %d:\n got %q, %d titles, %d skipped, %v\nwant %q, %+v, %v",
				content, blockSize, got.rows(), titles, skipped, got.err, whole.rows(), whole.counts, whole.err)
		}
	}
	return whole
}

func TestLinesThatAreNoRecordsAreCounted(t *testing.T) {
	host := sales(`^Seite \d+ für`)
	host.Charset = value.CP037
	for _, c := range []struct {
		content         string
		framing         Framing
		titles, skipped int64
	}{
		{"Sales\n\nPrinted,2026-01-31\n2026,\nname,amount\nA,1\nB,2\n", sales(), 3, 0},
		{"Sales\nYear,2026\nname,amount\nA,1\n# checked\nB,2\n2 rows", sales(`^Year,`, `^#`, `(?i)^\d+ ROWS$`), 1, 3},
		{"name,amount\nA,1\n\"Note: over\ntwo lines\",\nB,2\n", sales(`^"Note`), 0, 1},
		{encoded(value.CP037, "name,amount\nA,1\nSeite 2 für Mai\nB,2\n"), host, 0, 1},
		{"=====\nname,amount\n----,------\nA,1\n,______\nB,2\n", sales(), 0, 3},
		{"name,amount\nA,1\n\uFEFF\"Name\",\"Amount\"\n\fNAME  ,AMOUNT,\nB,2\n", sales(), 0, 2},
		{"+--+--+\n| name | amount |\n+--+--+\n| A | 1 |\n|name|amount|\n| B | 2 |\n+--+--+\n", sales(), 0, 4},
		{"| name | amount |\n|:---|---:|\n|A|1|\n|B|2|\n", numbered(HeaderAssumed, 1, 2), 0, 1},
		{" name | amount\n------+-------\n A    |      1\n B    |      2\n(2 rows)\n", sales(`^\(\d+ rows\)`), 0, 2},
		{"name,amount,\nA,1\nB,2\n", sales(), 0, 0},
		{"name,amount\nA,1.,\nB,2, \n", sales(), 0, 0},
		{"Sales,,\n,EUR,EUR\nA,9,1\nB,9,2\n", numbered(HeaderAssumed, 1, 3), 1, 0},
		{"name,2025\nA,1\nB,2\n", numbered(HeaderStated, 1, 2), 0, 0},
		{"1;x;A\n---\n2;y;B\n", numbered(NoHeader, 3, 1), 0, 1},
		{"|A|1|\n|B|2|\n", numbered(NoHeader, 1, 2), 0, 0},
	} {
		o := scanEveryWay(t, c.content, c.framing)
		got := strings.NewReplacer(" ", "", ".", "").Replace(strings.Join(o.rows(), ";"))
		want := strings.ReplaceAll(encoded(c.framing.Charset, "A")+"|"+encoded(c.framing.Charset, "1")+";"+encoded(c.framing.Charset, "B")+"|"+encoded(c.framing.Charset, "2"), " ", "")
		if o.err != nil || got != want || o.counts[0].Titles != c.titles || o.counts[0].Skipped != c.skipped {
			t.Errorf("%q: got %q, %+v, %v", c.content, o.rows(), o.counts, o.err)
		}
	}
}

func TestSkipServesLines(t *testing.T) {
	o := scanEveryWay(t, "PAGE 1\nA\n----\nPAGE 2\nB PAGE\n", Framing{Kind: Lines, Skip: skipOf(`^PAGE \d`)})
	if !slices.Equal(o.raws(), []string{"A", "----", "B PAGE"}) || o.counts[0].Skipped != 2 {
		t.Errorf("got %q, %+v, %v", o.raws(), o.counts, o.err)
	}
}

func TestRowsThatOnlyResembleOtherLinesAreKept(t *testing.T) {
	for _, c := range []struct {
		content string
		framing Framing
		want    []string
	}{
		{"name,amount\n-,-\n--,1\nname,2\n", sales(), []string{"-|-", "--|1", "name|2"}},
		{"word\nsentence\nword\n", csvOf("word"), []string{"sentence", "word"}},
		{"name,amount\n\"Note: 5\nA,1\n\"B\",2\n", sales(`^"Note`), []string{"closing quote"}},
		{"name,amount\nA,1.50,\nB,2.50,\nC,3,50\n", sales(), []string{"A|", "B|", "3 cells, but the header has 2"}},
		{"name,amount,memo\nA,1.50,\nB,2.50,\nC,3,50,\n", sales(), []string{"A|", "B|", "4 cells, but the header has 3"}},
		{"name,amount,memo\nC,3,50,\n", sales(), []string{"4 cells, but the header has 3"}},
		{"A,1,x\nB,2\n", numbered(NoHeader, 1, 2), []string{"A|1", "2 cells, but the first rows have 3"}},
		{"", numbered(NoHeader, 1, 2), nil},
		{"name,amount\n", sales(), nil},
	} {
		if o := scanEveryWay(t, c.content, c.framing); o.err != nil || !slices.EqualFunc(o.rows(), c.want, strings.Contains) {
			t.Errorf("%q: got %q, %v", c.content, o.rows(), o.err)
		}
	}
}

func TestTablesInDoubtAreRefused(t *testing.T) {
	dated := Framing{Kind: CSV, Fields: []Field{{Header: "name"}, {Header: "paid", Format: day}}}
	for _, c := range []struct {
		content string
		framing Framing
		want    string
	}{
		{"", sales(), "without even a header row"},
		{"\uFEFF\r\n,,\n", sales(), "without even a header row"},
		{"name,value\nA,\"1,200.00\"\nname,amount\nB,2\n", sales(), `skip: ['^A,"1,200\.00"$']`},
		{"name,amount\nA,1\nB,2\nname,amount,paid\n", Framing{Kind: CSV, Fields: append(sales().Fields, dated.Fields[1])}, "reads as a record"},
		{"A,1,extra\nname,amount\nB,2\n", sales(), "reads as a record"},
		{"\"A\nand B\",1\nname,amount\nB,2\n", sales(), "reads as a record"},
		{"who,when\nA,03/04/2026\nname,paid\n", dated, "reads as a record"},
		{"code,label\n4100,Sales\nid,name\n4200,Rent\n", csvOf("id", "name"), "reads as a record"},
		{"A,1\nB,2\n", sales(), "`header: false`"},
		{"A,1\nB,2\n", numbered(HeaderAssumed, 1, 2), "`header: false`"},
		{"Name,Amount\nB,2\n", numbered(NoHeader, 1, 2), "take out `header: false`"},
		{"A;1,50\nB;2,50\n", numbered(NoHeader, 1, 2), "set `delimiter`"},
		{"Sales\nA,1\nB,2\n", numbered(NoHeader, 1, 2), "add it to `skip`"},
		{"name,amount net,amount gross\n", sales(), "check the fields' names"},
	} {
		wantError(t, scanOne("f", c.content, c.framing, Options{}).err, c.want)
	}
}
