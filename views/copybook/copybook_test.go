package copybook

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/viewstest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func mustRead(t *testing.T, text string, options Options) *Item {
	t.Helper()
	root, diagnostics := Read([]views.Document{{Path: "test.cpy", Content: []byte(text)}}, options)
	if root == nil {
		t.Fatalf("%s\n%v", text, diagnostics)
	}
	return root
}

// places lists each named item with its offset and length, and then the record's length.
func places(root *Item) string {
	var text strings.Builder
	for it := range root.All() {
		if it.Name != "" {
			fmt.Fprintf(&text, "%s:%d+%d ", it.Name, it.Offset, it.Format.Length)
		}
	}
	return fmt.Sprint(text.String(), root.Format.Length)
}

func TestPictures(t *testing.T) {
	for clauses, want := range map[string]value.Format{
		"PIC XXA(3)9":                        {Usage: value.Text, Length: 6},
		"picture is s9(3)v99":                {Usage: value.Zoned, Length: 5, Decimals: 2, Signed: true},
		"PIC S99 LEADING SEPARATE CHARACTER": {Usage: value.Zoned, Length: 3, Signed: true, Sign: value.LeadingSeparate},
		"PIC 9(4) PACKED-DECIMAL":            {Usage: value.Packed, Length: 3, Digits: 4},
		"PIC VPP999 COMP-3":                  {Usage: value.Packed, Length: 2, Decimals: 5},
		"PIC 9(3)PP USAGE IS COMP":           {Usage: value.Binary, Length: 2, Decimals: -2, Digits: 3},
		"PIC S9(10) BINARY VALUE -1":         {Usage: value.Binary, Length: 8, Digits: 10, Signed: true},
		"PIC S9(20) COMP":                    {Usage: value.Binary, Length: 9, Digits: 20, Signed: true},
		"PIC 9(4) COMP-5":                    {Usage: value.Binary, Length: 2},
		"PIC 9(7) COMP-X":                    {Usage: value.Binary, Length: 3},
		"PIC 9(5) COMP-6":                    {Usage: value.BCD, Length: 3, Digits: 5},
		"COMP-2":                             {Usage: value.HexFloat, Length: 8},
		"USAGE POINTER":                      {Usage: value.Binary, Length: 4},
		"PIC G(3) DISPLAY-1":                 {Usage: value.Graphic, Length: 6},
		"PIC U(3) USAGE UTF-8":               {Usage: value.Text, Length: 12},
		"PIC U BYTE-LENGTH IS 5":             {Usage: value.Text, Length: 5},
		"PIC 9 COMP-3 NATIVE":                {Usage: value.Packed, Length: 1},
		"PIC N(3)":                           {Usage: value.National, Length: 6},
		"PIC $$,$$9.99CR":                    {Usage: value.Edited, Length: 11, Decimals: 2, Signed: true, Picture: "$$,$$9.99CR"},
		"PIC Z(3)V9-":                        {Usage: value.Edited, Length: 5, Decimals: 1, Signed: true, Picture: "ZZZV9-"},
		"PIC 99 BLANK WHEN ZERO":             {Usage: value.Edited, Length: 2, Picture: "99"},
		"PIC 99.99.9999":                     {Usage: value.Text, Length: 10},
		"PIC +9.9E+99":                       {Usage: value.Text, Length: 8},
	} {
		if got := mustRead(t, "01 A "+clauses+".", Options{}).Children[0].Format; got != want {
			t.Errorf("%s is %+v, want %+v", clauses, got, want)
		}
	}
	if got := mustRead(t, "01 A PIC Z.ZZ9,99.", Options{DecimalComma: true}).Children[0].Format; got.Decimals != 2 {
		t.Errorf("with a decimal comma: %+v", got)
	}
}

var layouts = map[string]string{
	// Slack bytes belong with the elementary item before them.
	"01 R. 05 G. 10 H. 15 A PIC X. 05 S. 10 T. 15 B PIC 9(5) COMP SYNC. 05 U REDEFINES S PIC X(4).": "R:0+8 G:0+4 H:0+4 A:0+1 S:4+4 T:4+4 B:4+4 U:4+4 8",
	"01 R. 05 A PIC X. 05 T OCCURS 2. 10 B PIC 9(5) COMP SYNC. 05 C PIC X.":                         "R:0+13 A:0+1 T:4+4 B:4+4 C:12+1 13",
	// Items without a name, and names that are reserved words.
	"05 BINARY PIC 9(4). 05 PACKED-DECIMAL PICTURE IS 9(5). 05 POINTER. 05 SIGN LEADING SEPARATE PIC S9. 05 VALUE 'A' PIC X. 05 Z PIC X.": "Z:12+1 13",
	"05 BINARY PIC X(4). 05 INDEX. 10 SIGN PIC X. 10 VALUE PIC 9 COMP. 05 DISPLAY PIC X.":                                                 "BINARY:0+4 INDEX:4+3 SIGN:4+1 VALUE:5+2 DISPLAY:7+1 8",
	// Statements that describe no item.
	"05 A PIC X.\nTITLE 'T'\n05 TITLE\nSKIP1.\nPIC X.\nEXEC SQL DECLARE S.T TABLE (A CHAR(1))\nEND-EXEC\nEXEC SQL INCLUDE SQLCA END-EXEC.\n05 C PIC X.": "A:0+1 TITLE:1+1 C:2+1 3",
	"01 R. 05 G. 10 A PIC X. 10 N PIC 99. 10 T PIC X OCCURS 1 TO UNBOUNDED DEPENDING N. 66 M RENAMES N.":                                                "R:0+102 G:0+102 A:0+1 N:1+2 T:3+1 M:1+2 102",
	"ID DIVISION. DATA DIVISION. FILE SECTION. FD OUT. COPY NONE. FD SALES. 01 S PIC XX. WORKING-STORAGE SECTION. 01 W PIC X(9).\n" +
		"PROCEDURE DIVISION.\n>>IF TRACE\nOPEN INPUT SALES OUTPUT OUT. CLOSE SALES OUT.": "S:0+2 2",
	"01 R. 05 A PIC X. 05 B REDEFINES A PIC X(3). 05 C REDEFINES A PIC XX. 05 D PIC X.":                      "R:0+4 A:0+1 B:0+3 C:0+2 D:3+1 4",
	"01 R. 05 G COMP-3. 10 A PIC 9(3). 10 PIC 9. 05 S SIGN TRAILING SEPARATE. 7 B PIC S9. 7 C PIC 9.":        "R:0+6 G:0+3 A:0+2 S:3+3 B:3+2 C:5+1 6",
	"01 R. 05 A PIC X. 05 B PIC 9(4) COMP SYNC. 05 C PIC X. 05 D PIC 9(18) COMP SYNC. 05 E COMP-2 SYNC.":     "R:0+24 A:0+1 B:2+2 C:4+1 D:8+8 E:16+8 24",
	"01 R. 05 A PIC X. 05 T OCCURS 2. 10 B PIC X. 10 C PIC 9(5) COMP SYNC. 10 D PIC X(2). 05 E PIC X.":       "R:0+26 A:0+1 T:1+12 B:1+1 C:4+4 D:8+2 E:25+1 26",
	"01 R. 05 T OCCURS 2 TIMES ASCENDING KEY IS A INDEXED BY I, J. 10 A PIC X OCCURS 3. 05 B PIC X.":         "R:0+7 T:0+3 A:0+1 B:6+1 7",
	"01 R. 05 A PIC X. 05 B PIC X. 05 C PIC X. 66 D RENAMES B THRU C. 01 S PIC X(5). 77 T PIC X.":            "R:0+3 A:0+1 B:1+1 C:2+1 D:1+2 S:0+5 T:0+1 5",
	"78 WIDTH VALUE 3. 05 COUNT PIC X(WIDTH) VALUE 'A. B'. 03 DATE PIC X OCCURS WIDTH. 03 INDEX PIC X JUST.": "COUNT:0+3 DATE:3+1 INDEX:6+1 7",
}

func TestLayouts(t *testing.T) {
	for text, want := range layouts {
		if got := places(mustRead(t, text, Options{})); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestSourceForms(t *testing.T) {
	cards := func(end string, lines ...string) (text string) {
		for i, line := range lines {
			text += fmt.Sprintf("%04d00%-66sCUST%04d%s", i, line, i, end)
		}
		return text
	}
	lines := []string{"* 05 OLD PIC X.", " 01  R.", "/", "     05  NA", "-    ME", "         PIC X(4).", "D    05 DEBUG PIC X.", "     EJECT", "     05  N PIC 9(12)."}
	ebcdic, _ := value.CP037.AppendEncoded(nil, []byte(cards("", lines...)))
	for form, text := range map[string]string{
		"cards":      cards("\r\n", lines...) + "\x1a",
		"as stored":  string(ebcdic),
		"free":       "\uFEFF*> a comment\n01 R.\n  05 NAME PIC X(4). *> another\n  05 N\n  PIC 9(12)",
		"tabs":       "\t01\tR.\n\t\t05\tNAME\tPIC X(4).\n\t* caf\xe9\n\t\t05\tN PIC 9(12).\n",
		"change tag": "AB12   01  R.\nAB12  *    05 OLD PIC X.\nCHG001     05 NAME PIC X(4).\n           05 N PIC 9(12).\n",
		"runs on":    fmt.Sprintf("       01 R.\n%-68sPIC X(4).\n%-65sPIC 999999999999.\n", "         05 NAME", "         05 N"),
		"remarks":    fmt.Sprintf("       01 R.\n%-72swho it is\n         05 N PIC 9(12).\n", "         05 NAME PIC X(4)."),
	} {
		t.Run(form, func(t *testing.T) {
			if got, want := places(mustRead(t, text, Options{})), "R:0+16 NAME:0+4 N:4+12 16"; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestReplacing(t *testing.T) {
	options := Options{Replacing: []Replacement{{"==:T:==", "==IN=="}, {"ws-", "OUT-"}, {"ID", "KEY"}, {"SIZE", "3"}}}
	got := places(mustRead(t, "01 :T:-R. 05 WS-ID PIC X(SIZE). 05 NEWS-ID PIC X. 05 ID PIC X.", options))
	if want := "IN-R:0+5 OUT-ID:0+3 NEWS-ID:3+1 KEY:4+1 5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestConditions(t *testing.T) {
	root := mustRead(t, "01 A PIC X(9).\n88 C VALUES ARE 'it''s', \"a\" THRU X'FF'\n -.5 ZERO ALL '*' WHEN SET TO FALSE IS 'n'.", Options{})
	want := []Range{
		{From: Literal{Text: "it's"}}, {Literal{Text: "a"}, &Literal{Text: "\xff", Raw: true}}, {From: Literal{Text: "-0.5", Numeric: true}},
		{From: Literal{Text: "0", Numeric: true, Repeated: true}}, {From: Literal{Text: "*", Repeated: true}},
	}
	if got := root.Children[0].Conditions[0].Values; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestValuesAreReadAsWritten(t *testing.T) {
	german, _ := value.Charset("cp273").AppendEncoded(nil, []byte("01 A PIC X(9). 88 C VALUE 'Köln'."))
	for text, want := range map[string]string{
		string(german): "Köln",
		"01 A PIC X(9). 88 C VALUE 'OLD' \"IT'S OLD\" 'A','B'.":                                                  "OLD IT'S OLD A B",
		"01 A PIC 99. 88 C VALUE 1,2 3,4,5 ,6.":                                                                  "1 2 3 4 5 6",
		fmt.Sprintf("       01 A PIC X(9).\n%72sTAG00001\n      * a remark\n      -    'CD'.", "88 C VALUE 'AB"): "ABCD",
	} {
		var got []string
		for _, values := range mustRead(t, text, Options{Charset: "cp273", Replacing: []Replacement{{"OLD", "NEW"}}}).Children[0].Conditions[0].Values {
			got = append(got, values.From.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\nhas the values %q", text, got)
		}
	}
}

func TestDoubtfulTextIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"01 A PIC 9V9. 88 C VALUE 1,2.":                                                                      "may be one value or two",
		"000100 01 R.\n000200 >>IF WIDE\n000300 05 A PIC X.":                                                 ">>IF is not supported",
		"01 R.\n>> evaluate true\n05 A PIC X.":                                                               ">>EVALUATE is not supported",
		"01 R. EXEC SQL INCLUDE NONE END-EXEC.":                                                              "EXEC SQL INCLUDE NONE: there is no such file",
		"01 R. 05 N PIC 9. 05 T PIC X OCCURS 2 DEPENDING N. 05 B PIC X. 66 M RENAMES N THRU B.":              "move with a DEPENDING ON table",
		"ID DIVISION. FILE SECTION. FD A. 01 X PIC X. FD B. 01 Y PIC X. PROCEDURE DIVISION. OPEN INPUT A B.": "not just one of them",
		"ID DIVISION. WORKING-STORAGE SECTION. 01 X PIC X.":                                                  "without a FILE SECTION",
	} {
		if root, diagnostics := Read([]views.Document{{Path: "test.cpy", Content: []byte(text)}}, Options{}); root != nil || !strings.Contains(diagnostics.Error(), want) {
			t.Errorf("%s\ngives %v", text, diagnostics)
		}
	}
}

func TestConstantsKeepTheirKind(t *testing.T) {
	root := mustRead(t, "78 PAIR VALUE 'A,B'. 78 TOP VALUE HIGH-VALUES. 78 TEN VALUE 10. 01 A PIC X(3). 88 C VALUE PAIR TOP TEN.", Options{})
	want := []Range{{From: Literal{Text: "A,B"}}, {From: Literal{Text: "\xff", Raw: true, Repeated: true}}, {From: Literal{Text: "10", Numeric: true}}}
	if got := root.Children[0].Conditions[0].Values; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

const nested = "01 R. 05 N PIC 9. 05 G OCCURS 0 TO 2 DEPENDING N. 10 M PIC 9. 10 A PIC X OCCURS 3 DEPENDING ON M OF G. 05 K PIC 9. 05 B PIC XX OCCURS 2 DEPENDING K."

func TestMeasure(t *testing.T) {
	measure, err := mustRead(t, nested, Options{}).Measure()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range []string{"00", "01bb", "102bbbb", "21a3aaa1bb"} {
		if got, err := measure([]byte(record + "999")); got != len(record) || err != nil {
			t.Errorf("%s measures %d, %v", record, got, err)
		}
		for cut := range len(record) {
			if got, err := measure([]byte(record[:cut])); got <= cut || got > len(record) || err != nil {
				t.Errorf("%s, cut to %d, measures %d, %v", record, cut, got, err)
			}
		}
	}
	if _, err := measure([]byte("14aaaa0")); err == nil {
		t.Error("a count of 4 is allowed for 3 entries")
	}
	if _, err := mustRead(t, "01 A PIC X. 01 B PIC XX.", Options{}).Measure(); err == nil {
		t.Error("records of two lengths have a measure")
	}
}

func TestErrors(t *testing.T) {
	viewstest.CheckMarks(t, "*.cpy", func(document views.Document) views.Diagnostics {
		_, diagnostics := Read([]views.Document{document}, Options{})
		return diagnostics
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(nested), []byte("21a3aaa1bb"))
	for text := range layouts {
		f.Add([]byte(text), []byte{})
	}
	for _, document := range viewstest.Documents(f, "*.cpy") {
		f.Add(document.Content, []byte{})
	}
	f.Fuzz(func(t *testing.T, content, data []byte) {
		root, diagnostics := Read([]views.Document{{Content: content}}, Options{Replacing: []Replacement{{":TAG:", "T"}}})
		if (root == nil) != diagnostics.Failed() {
			t.Fatalf("a layout of %v, with %v", root, diagnostics)
		}
		if root == nil {
			return
		}
		for it := range root.All() {
			if it.Offset < 0 || it.Format.Length < 1 || it.Offset+it.size() > root.Format.Length {
				t.Fatalf("%s lies outside the record: %s", it.label(), places(root))
			}
		}
		if check := root.CheckSize(); check != nil {
			_ = check(data) // It must only not panic.
		}
		if measure, err := root.Measure(); err == nil {
			if length, err := measure(data); err == nil && (length < 0 || length > root.Format.Length) {
				t.Fatalf("a record of at most %d bytes measures %d", root.Format.Length, length)
			}
		}
	})
}
