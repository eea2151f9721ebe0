package records

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/value"
)

func TestMessagesNameTheCause(t *testing.T) {
	zos, pc := LengthWord{}, LengthWord{LittleEndian: true, ExcludesItself: true}
	two := func(w LengthWord) string { return withWord(w, "first") + withWord(w, "second") }
	vb := Framing{Kind: Variable}
	lines := Framing{Kind: Lines}
	hostLines := Framing{Kind: Lines, Charset: value.CP037}
	blocked := Framing{Kind: Variable, BDW: &zos}
	host := encoded(value.CP037, "ACCOUNT 0001 OPEN\nACCOUNT 0002 SHUT\n")
	zipped := string(stored(".gz", []byte(strings.Repeat("some text\n", 50))))
	for _, c := range []struct {
		path, content string
		framing       Framing
		want          string
	}{
		{"f", two(pc), vb, "use `rdw: {byte_order: little, counts_itself: false}`"},
		{"f", two(LengthWord{ExcludesItself: true}), vb, "{byte_order: big, counts_itself: false}"},
		{"f", two(zos), blocked, "no `bdw`"},
		{"f", withWord(zos, two(zos)), vb, "`bdw: true`"},
		{"f", strings.ReplaceAll(host, "\x25", ""), vb, "the transfer dropped the RDWs"},
		{"f", "plain text", vb, "the transfer dropped the RDWs"},
		{"f", two(zos) + "\x00\x09\x01\x00spans", vb, "record 3: the file ends before the last segment"},
		{"f", two(zos) + "\x00\x09\x01\x00spans" + two(zos), vb, "record 3: this spanned record has no last segment"},
		{"f", two(zos) + "\x00\x09\x02\x00spans", vb, "record 3: this spanned record has no first segment"},
		{"f", two(zos) + "\x00\x09", vb, "it was cut short, so transfer it again"},
		{"f", two(zos)[:17], vb, "record 2: the file ends 8 bytes into a record of 10"},
		{"f", two(zos) + "\n", vb, "`trailer_bytes: 1`"},
		{"f", withWord(zos, two(zos)) + withWord(zos, two(zos)[:17]), blocked, "record 4: it runs past the end of its block"},
		{"f", "\x01a\x05b", selfMeasured, "record 2: the file ends 2 bytes into the record"},
		{"f", strings.Repeat("\x01", 1212), Framing{Length: 100}, "1212 bytes are not a whole number of 100-byte records (12 whole, and 12 bytes over): check that the file is complete"},
		{"pipe", strings.Repeat("\x01", 70007), Framing{Length: 100}, "70007 bytes are not a whole number"},
		{"f", "abcde\r\nfghij\r\n", Framing{Length: 5}, "a line end after each record, so use `format: lines`"},
		{"f", strings.Repeat("abcde\n", 5), Framing{Length: 5}, "a line end after every 5 bytes"},
		{"f", strings.Repeat("abc\n", 3), Framing{Length: 3}, "a line end after every 3 bytes"},
		{"f", strings.Repeat("\x00\x08\x00\x00abcd", 9), Framing{Length: 4}, "each record of 4 bytes has a length word before it"},
		{"f", "abc\nfghij\nk\n", Framing{Length: 5}, "text with a line end after each record"},
		{"f", two(zos), Framing{Length: 5}, "use `format: variable`"},
		{"f", "abc", Framing{Length: 1, HeaderBytes: 2, TrailerBytes: 2}, "shorter than its header_bytes"},
		{"pipe", "abc", Framing{Length: 1, HeaderBytes: 2, TrailerBytes: 2}, "shorter than its header_bytes"},
		{"f", "", Framing{Length: MaxLength + 1}, "must be from 1 to"},
		{"f", host, lines, "the file is EBCDIC"},
		{"f", host, csvOf("account"), "`encoding: cp037`"},
		{"f", encoded(value.CP037, "DOPEN") + "\x12\x3C", Framing{Length: 7, Assumed: true}, "`encoding: cp037`"},
		{"f", withWord(zos, encoded(value.CP037, "DOPEN")), Framing{Kind: Variable, Assumed: true}, "`encoding: cp037`"},
		{"f", strings.Repeat("ACCOUNT 0001", 3), Framing{Length: 12, Charset: value.CP037}, "set `encoding: utf-8`"},
		{"f", "ACCOUNT 0001\n", hostLines, "set `encoding: utf-8`"},
		{"f", "\uFEFFa\n", Framing{Kind: Lines, Charset: value.Latin1}, "byte-order mark"},
		{"f", utf16(unicode.LittleEndian, unicode.IgnoreBOM, "account,name\n"), lines, "UTF-16 without"},
		{"f", "a\n" + strings.Repeat("x", MaxLength+1) + "\n", lines, "record 2: the line is longer than the limit"},
		{"f", "a\n\"" + strings.Repeat("x\n", MaxLength), csvOf("a"), "record 1: the row is longer than the limit"},
		{"f", "a,b\n1,2\nTotal,2\n3," + strings.Repeat("x", MaxLength) + "\n", csvOf("a"), "record 3: the row is longer than the limit"},
		{"f", zipped, lines, "ends in .gz"},
		{"f.gz", zipped[:len(zipped)-9], lines, "cut short"},
		{"f.gz", zipped + "\x00\x00more", lines, "other bytes follow"},
		{"f.zst", "", lines, "cut short"},
		{"f.gz", "this is plain text\n", lines, "not compressed that way"},
		{"f.zst", "this is plain text\n", lines, "not compressed that way"},
		{"f", "PK\x03\x04....", csvOf("a"), "`format: xlsx`"},
		{"f", "a,b\n1,2\n3,\"4\n5,6\n", csvOf("a"), "record 2: a cell opens with a quote that is never closed"},
		{"f", "Rates\nid;Ammount\n1;2\n", csvOf("id", "amount"), `no header row has "amount"; the nearest row has "id", "Ammount": did you mean "Ammount"`},
		{"f", "id,Amount,AMOUNT\n", csvOf("id", "amount"), `has "amount" twice, as column 2 ("Amount") and column 3 ("AMOUNT")`},
		{"f", "a;b\n", Framing{Kind: CSV, Fields: csvOf("a").Fields, Delimiter: ','}, "separated by ';', but `delimiter` says ','"},
		{"f", "a;b\n", Framing{Kind: CSV, Fields: csvOf("a").Fields, Delimiter: '§'}, "cannot separate cells"},
		{"f", "id,gr\xF6\xDFe\n", csvOf("größe"), "windows-1252"},
	} {
		wantError(t, scanOne(c.path, c.content, c.framing, Options{Threads: 2}).err, c.want)
	}
}

func TestLines(t *testing.T) {
	o := scanOne("f", "\uFEFFa\r\n\r\n \nb\rc\n\x1A", Framing{Kind: Lines}, Options{})
	if o.err != nil || !slices.Equal(o.raws(), []string{"a", " ", "b", "c"}) {
		t.Errorf("got %q, %v", o.raws(), o.err)
	}
	o = scanOne("f", "\xC1\x15\xC2\x25\xC3\x0D\x25\xC4", Framing{Kind: Lines, Charset: value.CP037}, Options{})
	if o.err != nil || !slices.Equal(o.raws(), []string{"\xC1", "\xC2", "\xC3", "\xC4"}) {
		t.Errorf("got %q, %v", o.raws(), o.err)
	}
}

func TestGzipPaddedWithZeros(t *testing.T) {
	member := func(text string) string { return string(stored(".gz", []byte(text))) }
	o := scanOne("f.gz", member("a\n")+member("")+member("b\n")+"\x00\x00"+member("c\n")+strings.Repeat("\x00", 9000), Framing{Kind: Lines}, Options{})
	if o.err != nil || !slices.Equal(o.raws(), []string{"a", "b", "c"}) {
		t.Errorf("got %q, %v", o.raws(), o.err)
	}
}

func TestSniff(t *testing.T) {
	host := encoded(value.CP037, "ACCOUNT 0001")
	record := withWord(LengthWord{}, host)
	for _, c := range []struct {
		path, content string
		want          Guess
	}{
		{"f", host + "\x12\x3C\x00", Guess{Framing: Framing{Charset: value.CP037}}},
		{"f.gz", record + record, Guess{Framing: Framing{Kind: Variable, Charset: value.CP037}}},
		{"f", withWord(LengthWord{}, record+record), Guess{Framing: Framing{Kind: Variable, Charset: value.CP037, BDW: &LengthWord{}}}},
		{"f", "0001 Smith, J\n0002 Jones\n0003 Brown\n", Guess{Framing: Framing{Kind: Lines}}},
		{"f", "\uFEFFRates;;\r\n;;\r\nId;Name;Rate\r\n1;\"a;b\";1,5\r\n2;;2,5\r\n", Guess{
			Framing:  Framing{Kind: CSV, Delimiter: ';'},
			Headers:  []string{"Id", "Name", "Rate"},
			Rows:     [][]string{{"1", "a;b", "1,5"}, {"2", "", "2,5"}},
			Complete: true,
		}},
		{"f", "Title\nid,name\n1,Zo\xEB\n", Guess{
			Framing:  Framing{Kind: CSV, Charset: value.Latin1, Delimiter: ','},
			Headers:  []string{"id", "name"},
			Rows:     [][]string{{"1", "Zoë"}},
			Complete: true,
		}},
	} {
		c.want.Head, c.want.Size = []byte(c.content), int64(len(c.content))
		got, err := Sniff(t.Context(), storetest.OneFile(c.path, stored(c.path, []byte(c.content))), c.path, Hints{})
		if err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q:\n got %+v, %v\nwant %+v", c.content, got, err, c.want)
		}
	}
}
