package passfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/value"
)

// readFeed runs a view over a file with those keys, and returns its CSV without the header, and then its fixed output. Other files come as name and content.
func readFeed(t *testing.T, keys, view, data string, others ...string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	pass := "files:\n  feed: {paths: feed.dat, " + keys + "}\nviews:\n  rows: {source: feed, " + view + "}\n"
	files := append(others, "pass.yaml", pass, "feed.dat", data)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{filepath.Join(dir, "pass.yaml")}}, pipeline.Options{Out: filepath.Join(dir, "out")})
	if err != nil {
		return "", fmt.Errorf("%s", strings.ReplaceAll(err.Error(), dir, ""))
	}
	written, _ := os.ReadFile(filepath.Join(dir, "out", "rows.csv"))
	fixed, _ := os.ReadFile(filepath.Join(dir, "out", "rows.dat"))
	_, rows, _ := strings.Cut(string(written), "\n")
	return rows + string(fixed), nil
}

func inPage(charset value.Charset, text string) string {
	encoded, _ := charset.AppendEncoded(nil, []byte(text))
	return string(encoded)
}

func framed(word records.LengthWord, content string) string {
	return string(word.Append(nil, len(content)+records.RDWLength)) + content
}

// TestAdviceOnFramingIsSafe follows whatever a message suggests. That must give every record, and where
// the data proves nothing the message must suggest nothing.
func TestAdviceOnFramingIsSafe(t *testing.T) {
	const (
		zoned  = "fields: [{name: item, length: 6}, {name: amount, type: zoned, length: 4}]"
		packed = "fields: [{name: item, length: 6}, {name: amount, type: packed, length: 4}]"
		words  = "fields: [{name: item, length: 6}, {name: code, length: 4}]"
		host   = "encoding: cp037, "
	)
	items := []string{"Desk", "Lamp", "Bulb", "Sofa", "Rug", "Shelf", "Chair", "Vase", "Clock", "Stool", "Bed", "Mat"}
	each := func(spell func(text, packed string) string) (all string) {
		for i, item := range items {
			all += spell(fmt.Sprintf("%-6s%04d", item, 10*i), fmt.Sprintf("%-6s\x00\x00%c\x0D", item, i/10<<4|i%10))
		}
		return all
	}
	plain := each(func(text, _ string) string { return text })
	lines := each(func(text, _ string) string { return text + "\n" })
	zos, zowe, little := records.LengthWord{}, records.LengthWord{Wide: true, ExcludesItself: true}, records.LengthWord{Wide: true, LittleEndian: true}
	spanned := each(func(text, _ string) string {
		return framed(zos, "\x00\x0B\x01\x00"+text[:7]) + framed(zos, "\x00\x07\x02\x00"+text[7:])
	})
	for name, c := range map[string]struct{ wrong, fields, data, advice string }{
		"the layout's length":        {"record_length: 16", host + zoned, inPage(value.CP037, plain), "record_length: 10"},
		"a layout without numbers":   {"record_length: 16", words, plain, "record_length: 10"},
		"padded records":             {"record_length: 16", zoned, each(func(text, _ string) string { return text + "   " }), "record_length: 13"},
		"records padded to double":   {"record_length: 13", zoned, each(func(text, _ string) string { return fmt.Sprintf("%-20s", text) }), "record_length: 20"},
		"records shorter than it":    {"record_length: 16", strings.Replace(zoned, "]", ", {name: flag, length: 1}]", 1), plain, ""},
		"a file cut short":           {"record_length: 10", zoned, plain[:108], ""},
		"digits alone, cut short":    {"record_length: 16", zoned, strings.Repeat("0123456789", 7), ""},
		"lines":                      {"format: fixed", zoned, lines, "format: lines"},
		"lines whose size divides":   {"format: fixed", words, strings.Repeat("Desk  A\nLamp  ABC\nBulb  AB\n", 3) + "Rug   AB\n", "format: lines"},
		"lines of packed numbers":    {"format: fixed", packed, each(func(_, packed string) string { return packed + "\n" }), "record_length: 11"},
		"several records to a line":  {"format: fixed", zoned, plain[:60] + "\n" + plain[60:] + "\n", ""},
		"a line end within a text":   {"format: fixed", words, "De\nsk 0010" + plain + "Lam", ""},
		"one line of all records":    {"format: lines", zoned, plain + "\n", "format: fixed, record_length: 10"},
		"no length words":            {"format: variable", zoned, plain, "format: fixed, record_length: 10"},
		"length words dropped":       {"format: variable", host + words, inPage(value.CP037, "Desk  1Lamp  234Rug   56Bulb  7"), ""},
		"length words":               {"format: fixed", zoned, each(func(text, _ string) string { return framed(zos, text) }), "format: variable"},
		"Zowe's length words":        {"format: variable", zoned, each(func(text, _ string) string { return framed(zowe, text) }), "rdw: " + zowe.Setting()},
		"words that chain both ways": {"format: variable", words, strings.Repeat(framed(little, "Desk  0010  "), 512), "rdw: " + little.Setting()},
		"blocks of one record":       {"format: variable", words, each(func(text, _ string) string { return framed(zos, framed(zos, text)) }), "bdw: true"},
		"spanned blocks":             {"format: variable", words, spanned, "bdw: true"},
		"spanned blocks, cut short":  {"format: variable, bdw: true", words, spanned[:len(spanned)-11], ""},
		"cut within a length word":   {"format: variable", words, framed(zos, "Desk  0010") + "\x00\x0E", ""},
		"translated text":            {"encoding: cp037", zoned, plain, "encoding: utf-8"},
		"translated binary numbers":  {"encoding: cp037", strings.Replace(zoned, "zoned", "binary", 1), plain, ""},
	} {
		t.Run(name, func(t *testing.T) {
			const count = "columns: [{name: item, aggregate: last}, {name: n, aggregate: count}]"
			_, err := readFeed(t, c.wrong+", "+c.fields, count, c.data)
			if err == nil {
				t.Fatal("the file was not refused")
			}
			var settings []string
			for _, found := range regexp.MustCompile("`([a-z_]+: [^`]+)`").FindAllStringSubmatch(err.Error(), -1) {
				settings = append(settings, found[1])
			}
			advice := strings.Join(settings, ", ")
			if advice != c.advice {
				t.Fatalf("the advice is %q, and should be %q: %v", advice, c.advice, err)
			}
			if advice == "" {
				return
			}
			if key, _, _ := strings.Cut(c.wrong, ":"); !strings.Contains(advice, key) {
				advice += ", " + c.wrong
			}
			want := map[string]string{"lines whose size divides": "Rug,10\n", "words that chain both ways": "Desk,512\n"}[name]
			if want == "" {
				want = "Mat,12\n"
			}
			if got, err := readFeed(t, advice+", "+c.fields, count, c.data); got != want || err != nil {
				t.Errorf("with %s: got %q, %v", advice, got, err)
			}
		})
	}
}

func TestOrdinaryFramingsAreRead(t *testing.T) {
	const words = "fields: [{name: item, length: 4}, {name: code, length: 2}]"
	zos := records.LengthWord{}
	for name, c := range map[string]struct{ keys, data, want string }{
		"a closing line end":             {words, "DeskA1LampB2\r\n", "Desk,A1\nLamp,B2\n"},
		"a length that takes in the end": {"record_length: 7, " + words, "DeskA1\nLampB2\n", "Desk,A1\nLamp,B2\n"},
		"a line end within a text":       {words, "D\nskA1LampB2B\nlbC3", "\"D\nsk\",A1\nLamp,B2\n\"B\nlb\",C3\n"},
		"one line with a blank rest":     {"format: lines, " + words, "DeskA1      \n", "Desk,A1\n"},
		"one line with a remark":         {"format: lines, " + words, "DeskA1 is in oak\n", "Desk,A1\n"},
		"records that count themselves":  {"format: variable, bdw: false, fields: [{name: item, start: 5, length: 4}]", framed(zos, framed(zos, "Desk")), "Desk\n"},
	} {
		if got, err := readFeed(t, c.keys, "columns: all", c.data); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestALineEndWithinABinaryNumber(t *testing.T) {
	const keys = "format: lines, fields: [{name: item, length: 4}, {name: units, type: binary, length: 2}, {name: code, length: 2}]"
	if _, err := readFeed(t, keys, "columns: [item]", "Desk\x00\x01A1\nLamp\x00\x0AB2\n"); err == nil || !strings.Contains(err.Error(), "record 3: it is the rest of the record before") {
		t.Errorf("got %v", err)
	}
}
