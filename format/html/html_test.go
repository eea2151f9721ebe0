package html

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	parser "golang.org/x/net/html"

	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/outputtest"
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
	want := slices.Concat(table.Lines...)
	if len(page["td"]) != len(want) {
		t.Fatalf("%d cells, want %d", len(page["td"]), len(want))
	}
	grouped := regexp.MustCompile(`^(-?\d{1,3}(,\d{3})*\.\d+)?$`)
	for i, got := range page["td"] {
		if name := table.Columns[i%len(table.Columns)].Name; name == "amount" || name == "wide" {
			if !grouped.MatchString(got) {
				t.Fatalf("%s is %q", name, got)
			}
			got = strings.ReplaceAll(got, ",", "")
		}
		if got != strings.TrimPrefix(want[i], outputtest.Empty) {
			t.Fatalf("cell %d is %q, want %q", i, got, want[i])
		}
	}
}

func TestAnEmptyViewHasNoButtons(t *testing.T) {
	table := outputtest.Ledger("a.html")
	table.Lines, table.Totals = nil, nil
	page := elements(t, table)
	if len(page["script"])+len(page["button"]) != 0 || !slices.Contains(page["p"], "This view has no rows.") {
		t.Errorf("%q", page["body"])
	}
}

func TestTotalsAndMarkupInText(t *testing.T) {
	const markup = "</title><img src=x>"
	table := outputtest.Ledger("a.html")
	table.Title, table.Columns[0].Heading, table.Lines[2][1], table.Columns[4].Name = markup, markup, markup, markup
	table.View, table.Run = "</script>"+markup, output.Run{Date: "</style>" + markup, Fingerprint: "0", Arguments: []string{"</script>" + markup}}
	table.Trailer = []views.TrailerItem{{Aggregate: views.Sum, Column: 4}}
	page := elements(t, table)
	if len(page["img"]) != 0 || len(page["script"]) != 1 || page["h1"][0] != markup || page["th"][0] != markup {
		t.Errorf("markup did not stay text: %q", page["body"])
	}
	want := []string{markup + " total", "Fees total", "North total", "Cash total", "South total", "Grand total", "Grand total", markup, "account", "All rows", "Copy", "Close"}
	if !slices.Equal(page["button"], want) {
		t.Errorf("buttons %q", page["button"])
	}
	if want := "TRAILER  sum(" + markup + ") 12345678902470334.40"; !slices.Contains(page["p"], want) {
		t.Errorf("trailer %q", page["p"])
	}
}
