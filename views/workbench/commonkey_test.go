package workbench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/views/workbench/compose"
)

// merging is a view of the merged entities ORD and REF. For each order it looks up, by its item, the V of a REF that has the same customer.
func merging(t *testing.T, inputs files, cards ...string) job {
	j := simple("ENTITY ALNUM 3, REST ALNUM 8, CUSTOMER ALNUM 1, ITEM ALNUM 6", "", "ALNUM 1: {L.V}")
	j.Exits, j.inputs = words{"GVBXRCK", "GVBXLCK"}, inputs
	j.Files = []compose.File{{Name: "IN", Partitions: words{"MERGED00"}, Cells: cells{"READEXITID": 1}}}
	j.Records = append(j.Records, compose.Record{
		Name: "REF", Fields: words{"PREFIX ALNUM 11", "CUSTOMER ALNUM 1", "ITEM ALNUM 7", "V ALNUM 1"}, Key: words{"ITEM"},
		Cells: cells{"LOOKUPEXITID": 2, "LOOKUPEXITSTARTUP": "REF     0060002"},
	})
	j.Lookups = lookups{{Name: "L", From: "IN", Steps: steps{{Record: "REF", Key: words{"=T ALNUM 1", "IN.ITEM"}}}}}
	j.Views[0].Sources[0].Filter = `SELECTIF({ENTITY} = "ORD")`
	path := filepath.Join(t.TempDir(), "MERGPARM")
	cards = slices.Concat(words{
		"BREAKLEN               01", "NOTFND                 CONTINUE",
		"ORD           ORD%!!   D            00/00     11 01 01", "REF           REF%!!   D            00/00     11 01 01",
	}, cards, words{""})
	if err := os.WriteFile(path, []byte(strings.Join(cards, "\n")), 0o666); err != nil {
		t.Fatal(err)
	}
	j.bindings = []pipeline.Binding{{Name: "MERGPARM", Path: path}}
	return j
}

func TestASearchOfALargeGroup(t *testing.T) {
	const items = 30_000
	var orders, references, want []string
	for _, customer := range "ab" {
		for i := range items {
			found := func(item int) string { return fmt.Sprint((item + int(customer)) % 7) }
			references = append(references, fmt.Sprintf("%c%06d %s", customer, items-1-i, found(items-1-i)))
			orders, want = append(orders, fmt.Sprintf("%c%06d", customer, i)), append(want, found(i))
		}
	}
	merging(t, files{"ORDD00": strings.Join(orders, "|"), "REFD00": strings.Join(references, "|")}).expect(t, false, outcome{first: strings.Join(want, "|")})
}

func TestAMergeWithoutOneOfItsDDs(t *testing.T) {
	orders := files{"ORDD00": "a000001"}
	merging(t, orders).both(t, outcome{exit: 8, says: "nothing is bound to DD REFD00"})
	merging(t, orders, "IGNOREDDN").both(t, outcome{first: " ", says: "DD REFD00, which IGNOREDDN in MERGPARM makes an empty file"})
	merging(t, orders, "REF      DSN           PROD.REF", "IGNOREDDN").both(t, outcome{exit: 8, says: "(data set PROD.REF)"})
}
