package html

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	parser "golang.org/x/net/html"

	"github.com/onepass/onepass/format/output/outputtest"
	"github.com/onepass/onepass/views"
)

// elements returns the text of each of the page's elements, by tag.
func elements(t *testing.T, table *outputtest.Table) map[string][]string {
	t.Helper()
	root, err := parser.Parse(bytes.NewReader(table.Bytes(t, Open)))
	if err != nil {
		t.Fatal(err)
	}
	found := map[string][]string{}
	for element := range root.Descendants() {
		if element.Type != parser.ElementNode {
			continue
		}
		var text strings.Builder
		for n := range element.Descendants() {
			if n.Type == parser.TextNode {
				text.WriteString(n.Data)
			}
		}
		found[element.Data] = append(found[element.Data], text.String())
	}
	return found
}

func TestCellsHoldTheValues(t *testing.T) {
	table := outputtest.Random("a.html", 1, 1500)
	page := elements(t, table)
	if !slices.EqualFunc(page["td"], slices.Concat(table.Lines...), func(got, want string) bool { return got == strings.TrimPrefix(want, outputtest.Empty) }) {
		t.Error("the cells are not the table's")
	}
	if len(page["script"])+len(page["button"]) != 0 {
		t.Error("a page without totals has nothing to fold")
	}
}

func TestTotalsAndMarkupInText(t *testing.T) {
	const markup = "</title><img src=x>"
	table := outputtest.Ledger("a.html")
	table.Title, table.Columns[0].Heading, table.Lines[2][1], table.Columns[4].Name = markup, markup, markup, markup
	table.Trailer = []views.TrailerItem{{Aggregate: views.Sum, Column: 4}}
	page := elements(t, table)
	if len(page["img"]) != 0 || len(page["script"]) != 1 || page["h1"][0] != markup || page["th"][0] != markup {
		t.Errorf("markup did not stay text: %q", page["body"])
	}
	want := []string{"Grand total", markup, "account", "All rows", markup + " total", "Fees total", "North total", "Cash total", "South total", "Grand total"}
	if !slices.Equal(page["button"], want) {
		t.Errorf("buttons %q", page["button"])
	}
	if want := "TRAILER  sum(" + markup + ") 12345678902470334.40"; page["p"][0] != want {
		t.Errorf("trailer %q", page["p"])
	}
}
