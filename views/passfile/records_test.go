package passfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
)

// recordFile is a file, a view of it, and what that gives: rows, or after a ! a part of the error.
type recordFile struct{ keys, copybook, view, data, want string }

func checkFeeds(t *testing.T, feeds map[string]recordFile) {
	for name, c := range feeds {
		t.Run(name, func(t *testing.T) {
			if c.copybook != "" {
				c.keys += ", copybook: feed.cpy"
			}
			if c.view == "" {
				c.view = "columns: all"
			}
			got, err := readFeed(t, c.keys, c.view, c.data, "feed.cpy", c.copybook)
			if says, refused := strings.CutPrefix(c.want, "!"); refused && (err == nil || !strings.Contains(err.Error(), says)) || !refused && (got != c.want || err != nil) {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
		})
	}
}

func TestLowValuesPadText(t *testing.T) {
	const (
		keys   = "encoding: latin1, fields: [{name: city, length: 11}, {name: n, type: zoned, length: 1}]"
		blanks = "OSLO       1"
		lows   = "OSLO\x00\x00\x00\x00\x00\x00\x002"
		mixed  = "OSLO\x00      3"
		within = "OS\x00LO      4"
		count  = "columns: [{name: city, sort: asc}, {name: n, aggregate: count}]"
	)
	checkFeeds(t, map[string]recordFile{
		"in a test":            {keys, "", `where: city = "OSLO", columns: [n]`, blanks + lows + mixed + within, "1\n2\n3\n"},
		"in a key":             {keys, "", count, blanks + lows + mixed, "OSLO,3\n"},
		"first met late":       {keys, "", count, strings.Repeat(blanks, 5000) + mixed + strings.Repeat(blanks, 5000), "OSLO,10001\n"},
		"in a later branch":    {keys, "", `where: 'n = 1 AND city = "OSLO" OR n = 2 AND city = "OSLO"', columns: [city]`, blanks + lows, "OSLO\nOSLO\n"},
		"in lines":             {"format: lines, fields: [{name: city, length: 6}]", "", "", "Köln\x00\x00\n", "Köln\n"},
		"in UTF-16":            {"fields: [{name: city, type: national, length: 6}]", "", "", "\x00A\x00\x00\x00\x00", "A\n"},
		"under a level 88":     {"format: fixed", "01 R. 05 C PIC X(3). 88 WANTED VALUE 'AB'.", "where: wanted, columns: [c]", "AB AB\x00ABC", "AB\nAB\n"},
		"not in binary groups": {"format: fixed", "01 R. 05 G. 10 N PIC 9(4) COMP.", "columns: [{name: g, sort: asc, hidden: true}, {name: n, aggregate: sum}]", "\x01\x00\x01 ", "288\n256\n"},
		"kept when fixed":      {keys, "", "columns: all, output: fixed", lows + mixed, lows[:11] + "B" + mixed[:11] + "C"},
		"kept beside a CSV":    {keys, "", "columns: [city], output: [csv, fixed]", lows, "OSLO\n" + lows[:11]},
		"kept in a sort key":   {keys, "", "columns: [{name: city, sort: asc}], output: fixed", blanks + lows + blanks, blanks[:11] + lows[:11] + blanks[:11]},
		"kept for a reader":    {keys, "", `columns: [city], output: fixed}` + "\n" + `  check: {source: rows, columns: all, assert: city = "OSLO"`, lows, lows[:11]},
		"kept under having":    {keys, "", `columns: [city], having: city = "OSLO", output: fixed`, lows + within, lows[:11]},
	})
}

func TestPicturesShowADecimalComma(t *testing.T) {
	checkFeeds(t, map[string]recordFile{
		"alone":          {"format: lines", "01 R. 05 A PIC ZZ9,99-.", "", "234,50-\n", "-234.50\n"},
		"for the others": {"format: lines", "01 R. 05 A PIC Z.ZZ9. 05 B PIC 9,999. 05 C PIC Z.ZZ9,99.", "", "1.2341,5001.234,50\n", "1234,1.500,1234.50\n"},
		"beside a point": {"format: lines", "01 R. 05 A PIC 9.99. 05 B PIC 9,99.", "", "1.252,50\n", "1.25,2.50\n"},
		"thousands":      {"format: lines", "01 R. 05 A PIC Z,ZZ9. 05 B PIC Z,ZZZ9. 05 C PIC 9,99,999.", "", "1,2341,23451,23,456\n", "1234,12345,123456\n"},
		"denied":         {`format: lines, decimal: "."`, "01 R. 05 A PIC 99,99.", "", "12,34\n", "1234\n"},
		"by thousands":   {`format: lines, thousands: "."`, "01 R. 05 A PIC 9,999.", "", "1,500\n", "1.500\n"},
	})
}

func TestPositionsInLines(t *testing.T) {
	const fields = "fields: [{name: city, length: 5}, {name: n, type: zoned, length: 2}]"
	checkFeeds(t, map[string]recordFile{
		"each line by its length":    {"format: lines, " + fields, "", "", "Köln 12\nKöln34\nÅåÄäÖ56\n", "Köln,12\nKöln,34\nÅåÄäÖ,56\n"},
		"an accent amid many":        {"format: lines, " + fields, "", "where: n = 12, columns: all", strings.Repeat("Bonn 34\n", 50) + "Köln 12\n" + strings.Repeat("Bonn 34\n", 50), "Köln,12\n"},
		"in doubt":                   {"format: lines, " + fields, "", "", "Köln 1234\n", "!positions: characters"},
		"only the field is shown":    {"format: lines, " + fields, "", "", "Köln 1?\n", "!field n (hex 313F)"},
		"alike either way":           {"format: lines, " + fields, "", "columns: [city]", "Kö   1234\nBern 12 für\n", "Kö\nBern\n"},
		"stated":                     {"format: lines, positions: characters, " + fields, "", "columns: [{name: city, sort: desc}, n]", "ÅåÄäA1234\nÅåÄäÖ5678\n", "ÅåÄäÖ,56\nÅåÄäA,12\n"},
		"an accent in a later batch": {"format: lines, positions: characters, " + fields, "", "", strings.Repeat("Bonn 1234\n", 5000) + "Köln 5678\n" + strings.Repeat("Ulm  9012\n", 5000), strings.Repeat("Bonn,12\n", 5000) + "Köln,56\n" + strings.Repeat("Ulm,90\n", 5000)},
		"a number cut short":         {"format: lines, positions: characters, " + fields, "", "", "Köln 1\n", "!holds 1 of the field's 2 bytes"},
		"under a level 88":           {"format: lines", "01 R. 05 C PIC X(5). 88 WANTED VALUE 'Köln'. 05 N PIC 9.", "where: wanted, columns: [n]", "Köln 1\nKöln2\nBonn 3\n", "1\n2\n"},
		"in Shift JIS":               {"format: lines, encoding: sjis, " + fields, "", "", inPage("shift_jis", "東京 12\n"), "東京,12\n"},
		"its characters":             {"format: lines, encoding: sjis, positions: characters, " + fields, "", "", inPage("shift_jis", "東京   12\n"), "東京,12\n"},
	})
}

func TestWhatTheMachineDecides(t *testing.T) {
	const layout = "01 R. 05 A PIC S9(4) COMP-5. 05 B PIC S9(4) COMP. 05 F COMP-1."
	const little = "\xFE\xFF\x00\x07\x00\x00\x20\x40"
	checkFeeds(t, map[string]recordFile{
		"unread":              {"format: fixed", layout, "columns: [b]", little, "7\n"},
		"no order":            {"format: fixed", layout, "where: a < 0, columns: [b]", little, "!A of file feed is COMP-5"},
		"no float":            {"byte_order: little", layout, "", little, "!float: ieee"},
		"little, and back":    {"byte_order: little, float: ieee", layout, "columns: all, output: [csv, fixed]", little, "-2,7,2.5\n" + little},
		"an item's own":       {"fields: [{name: a, byte_order: little}, {name: b, byte_order: little}]", layout, "columns: [a, b]", little, "-2,1792\n"},
		"renamed":             {"byte_order: little", layout + " 66 C RENAMES A.", "columns: [c]", little, "-2\n"},
		"on the host":         {"encoding: cp037", layout, "", "\xFF\xFE\x00\x07\x41\x28\x00\x00", "-2,7,2.5\n"},
		"not a listed binary": {"byte_order: little, fields: [{name: n, type: binary, length: 2}]", "", "", "\x01\x00", "!give the field its own byte_order"},
		"a count":             {"format: variable, rdw: none, byte_order: little", "01 R. 05 N PIC 9(4) COMP-5. 05 T PIC X OCCURS 2 DEPENDING N.", "", "\x01\x00a\x02\x00bc", "1,a,\n2,b,c\n"},
		"beyond its picture":  {"encoding: cp037", "01 N PIC 9(4) COMP.", "", "\xFF\xFE", "!truncate: binary"},
		"TRUNC(BIN)":          {"encoding: cp037, truncate: binary", "01 N PIC 9(4) COMP.", "", "\xFF\xFF", "65535\n"},
	})
}

func TestLengthsOfRecords(t *testing.T) {
	const (
		counted = "format: variable, rdw: none, fields: [{name: n, type: zoned, length: 1}, {name: memo, length: 9}], record_length: "
		tabled  = "01 R. 05 N PIC 9. 05 T PIC X OCCURS 2 DEPENDING N."
	)
	record := func(text string) string { return framed(records.LengthWord{}, text) }
	checkFeeds(t, map[string]recordFile{
		"from a field":       {counted + "n + 1", "", "", "2ab03cde", "2,ab\n0,\n3,cde\n"},
		"over many blocks":   {counted + "n + 1", "", "columns: [{name: n, aggregate: sum}]", strings.Repeat("2ab9123456789", 50_000), "550000\n"},
		"unreadable":         {counted + "n + 1", "", "", "2ab?yz", "!record 2: its length is unknown, because of n"},
		"zero":               {counted + "n", "", "", "2a0", "!record 2: `record_length` gives 0"},
		"cut short":          {counted + "n + 1", "", "", "2ab3c", "!record 2: the file ends 2 bytes into the record"},
		"from outside":       {counted + "record_number", "", "", "", "!only fields that are at a fixed place"},
		"a full table":       {"format: variable, depending_on: full", tabled + " 05 Z PIC X.", "", record("1a?z"), "1,a,,z\n"},
		"or padding":         {"format: variable, depending_on: used", tabled + " 05 Z PIC X.", "", record("1az?"), "1,a,,z\n"},
		"which is in doubt":  {"format: variable", tabled + " 05 Z PIC X.", "", record("2abz") + record("1a?z"), "!record 2: its counts make it 3 bytes long"},
		"unless it is last":  {"format: variable", tabled, "", record("1a?"), "1,a,\n"},
		"renamed before one": {"format: variable", "01 R. 05 A PIC X. 05 N PIC 9. 05 T PIC X OCCURS 2 DEPENDING N. 66 B RENAMES A.", "columns: [b]", record("a0"), "a\n"},
	})
}

func TestTextInOtherPages(t *testing.T) {
	const graphic = "01 R. 05 G PIC G(3) DISPLAY-1. 88 WANTED VALUE '一'. 05 T PIC X(6)."
	const stored = "\x45\x41\x40\x40\x40\x40" + "\xC1\x0E\x45\x42\x0F\x40"
	feeds := map[string]recordFile{
		"mixed, and back":     {"encoding: cp939", graphic, "where: wanted, columns: all, output: [csv, fixed]", stored, "一,A二\n" + stored},
		"not in a single one": {"encoding: cp037", graphic, "", stored, "!give the file its mixed encoding"},
		"cut in a character":  {"encoding: cp930, fields: [{name: t, length: 2}]", "", "", "\x0E\x45", "!not text in cp930"},
		"a CSV in another":    {"format: csv, encoding: sjis, fields: [a]", "", "", "a\nx\x81\n", `!the bytes after "x" are not text in shift_jis`},
		"UTF-16 in a record":  {"encoding: utf-16le, fields: [{name: t, length: 2}]", "", "", "a\x00", "!serves only for a CSV or lines"},
	}
	for _, charset := range []value.Charset{"shift_jis", "big5", "cp930", "iso-2022-jp", "utf-16le", "utf-16"} {
		feeds["a CSV in "+string(charset)] = recordFile{
			fmt.Sprintf("format: csv, encoding: %s, fields: [a, {name: b, type: number}]", charset), "", "", inPage(charset, "a|b\n鋼材|1\n四|2\n"), "鋼材,1\n四,2\n",
		}
	}
	checkFeeds(t, feeds)
}

func TestFractionsOfASecond(t *testing.T) {
	const keys = "format: lines, fields: [{name: at, length: 26, date: CCYY-MM-DD-HH.NN.SS.FFFFFF}]"
	const early, late = "2026-01-31-10.20.30.000001", "2026-01-31-10.20.30.000002"
	checkFeeds(t, map[string]recordFile{
		"sorted, and back": {keys, "", "columns: [{name: at, sort: asc}], output: [csv, fixed]", late + "\n" + early, "2026-01-31T10:20:30.000001\n2026-01-31T10:20:30.000002\n" + early + late},
		"compared":         {keys, "", `where: at > "2026-01-31T10:20:30.000001" AND at = "2026-01-31", columns: [{name: at, date: SS.FFF}]`, late + "\n" + early, "30.000\n"},
		"summed by day":    {keys, "", "columns: [{name: day, value: at, sort: asc, date: CYYDDD}, {name: at, aggregate: max}]", early + "\n" + late, "126031,2026-01-31T10:20:30.000002\n"},
	})
}
