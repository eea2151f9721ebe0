package export

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/compose"
)

func read(contents ...string) (*Export, error) {
	var documents []views.Document
	for _, content := range contents {
		documents = append(documents, views.Document{Path: "export.xml", Content: []byte(content)})
	}
	return Read(documents)
}

// oneView is an export of a view with a column for each piece of logic.
func oneView(name string, logic ...string) string {
	view := compose.View{Name: name, Sources: []compose.Source{{Record: "IN"}}}
	for _, text := range logic {
		view.Columns = append(view.Columns, compose.Column{Format: "ALNUM 1", Logic: text})
	}
	return string(compose.Export{Records: []compose.Record{{Name: "IN", Fields: []string{"T ALNUM 1"}}}, Views: []compose.View{view}}.XML())
}

func TestExportsAsTheyAreSaved(t *testing.T) {
	const logic = "COLUMN = \"a\" ' first\nCOLUMN = \"é\""
	text := oneView("R&D", logic)
	ebcdic, _ := zos.Charset.AppendEncoded(nil, []byte(strings.ReplaceAll(text, "\n", "\u0085")))
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + strings.Replace(text, "'1.0'", "'1.0' encoding='UTF-16'", 1))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, content := range map[string]string{
		"mark and CRLF": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":        string(wide),
		"EBCDIC":        string(ebcdic),
		"Windows":       strings.ReplaceAll(text, "é", "\xE9"),
		"bare breaks":   strings.ReplaceAll(text, "<BR/>\n", "<br/>"),
		"annotated":     strings.ReplaceAll(text, "<NAME>", `<!-- <NAME> --><NOTE/><NAME lang="a>b" >`),
	} {
		x, err := read(content)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if view := x.Views[0]; view.Name != "R&D" || view.Sources[0].Columns[0].Logic.Text != logic {
			t.Errorf("%s: view %q has the logic %q", name, view.Name, view.Sources[0].Columns[0].Logic.Text)
		}
	}
}

var noExports = map[string]string{
	"":                                      "has no <safrxml>",
	"<vdp xmlns='x'/>":                      "its root is <vdp>",
	"<safrxml>\n<View>":                     "export.xml:2:7: the XML is damaged: unexpected EOF",
	"<safrxml><![CDATA[</safrxml>":          "unexpected EOF",
	"<safrxml><View></Veiw></safrxml>":      "<View> closed by </Veiw>",
	"<safrxml/></View>":                     "unexpected end element </View>",
	"<safrxml>a &b c</safrxml>":             "invalid character entity",
	"<safrxml>a < b</safrxml>":              "expected element name",
	"<safrxml>\n \x00</safrxml>":            "export.xml:2:3: the XML is damaged: illegal character code U+0000",
	"<safrxml>" + strings.Repeat("<a>", 99): "nested more than 32 deep",
}

func TestWhatIsNoExport(t *testing.T) {
	for content, says := range noExports {
		if _, err := read(content); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.30q: got %v, want %q", content, err, says)
		}
	}
}

func TestAnExportInAnotherEBCDICPage(t *testing.T) {
	for _, page := range []value.Charset{value.CP037, "cp273", "cp500"} {
		content, _ := page.AppendEncoded(nil, []byte(oneView("One", "{T}")))
		if _, err := read(string(content)); err == nil || !strings.Contains(err.Error(), "other than cp1047") {
			t.Errorf("%s: %v", page, err)
		}
	}
}

func TestALaterExportReplacesAView(t *testing.T) {
	x, err := read(oneView("First", "{T}", "{T}"), oneView("Renamed", "{T}"))
	if err != nil {
		t.Fatal(err)
	}
	if view := x.Views[0]; len(view.Columns) != 1 || len(x.Warnings) != 1 || !strings.Contains(x.Warnings[0].Message, "Renamed replaces First") {
		t.Errorf("got %d columns and the warnings %v", len(view.Columns), x.Warnings)
	}
}

func TestAPipeKnowsItsEnds(t *testing.T) {
	writing := func(logic string) compose.View {
		return compose.View{Sources: []compose.Source{{Record: "R", Output: logic}}}
	}
	x, err := read(string(compose.Export{
		Files: []compose.File{{Name: "P", Type: "PIPE"}}, Records: []compose.Record{{Name: "R"}},
		Views: []compose.View{
			writing("WRITE(DEST=FILE={P.P}) WRITE(DEST=FILE={p})"), writing("WRITE()"), writing("WRITE(DEST=FILE={P.P}"),
			{Sources: []compose.Source{{Record: "R", File: "P"}, {Record: "R", File: "P"}}},
		},
	}.XML()))
	if err != nil {
		t.Fatal(err)
	}
	pipe := x.LogicalFiles[0].Files[0]
	if !slices.Equal(pipe.Writers, []*View{x.Views[0], x.Views[2]}) || !slices.Equal(pipe.Readers, x.Views[3:]) {
		t.Errorf("the pipe has %d writers and %d readers", len(pipe.Writers), len(pipe.Readers))
	}
}
