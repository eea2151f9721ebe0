package extract_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
)

const mergePass = `
files:
  orders:
    paths: orders-*.csv
    format: csv
    fields: [{name: region, type: text}, {name: customer, type: number}, {name: placed, type: date}]
  customers:
    paths: customers.csv
    format: csv
    fields:
      - {name: region, type: text}
      - {name: id, type: number}
      - {name: since, type: date}
      - {name: name, type: text}
      - {name: credit, type: number}
    effective: {from: since}
lookups:
  buyer: {file: customers, match: {region: region, id: customer}, as_of: placed, optional: true, merge: %v}
views:
  joined:
    source: orders
    columns: [{name: customer}, {name: name, value: buyer.name, default: NONE}, {name: credit, value: buyer.credit}]
  idle:
    source: {unmatched: buyer}
    columns: all
`

// runMerge returns both outputs, and the lookup's counts.
func runMerge(t *testing.T, files map[string]string, merge bool, batch int) (string, error) {
	t.Helper()
	files["pass.yaml"] = fmt.Sprintf(mergePass, merge)
	dir, pass := folder(t, files)
	report, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: dir, BatchSize: batch})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s%s%+v", read(t, dir, "joined.csv"), read(t, dir, "idle.csv"), report.Lookups), nil
}

func TestMergingGivesWhatLoadingGives(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 4))
		sorted := func(header string, most int, line func(n int) string) string {
			text := []string{header}
			for _, region := range []string{"A", "AB", "Z", "a"} {
				for id := range 150 {
					for n := range random.IntN(most+1) * random.IntN(2) {
						text = append(text, fmt.Sprintf("%s,%d,%s", region, id, line(n)))
					}
				}
			}
			return strings.Join(text, "\n")
		}
		order := func(int) string { return fmt.Sprintf("2026-%02d-15", 1+random.IntN(12)) }
		files := map[string]string{
			"orders-1.csv": sorted("region,customer,placed", 9, order) + "\na,,2026-01-01",
			"orders-2.csv": sorted("region,customer,placed", 1, order),
			"customers.csv": sorted("region,id,since,name,credit", 5, func(n int) string {
				return fmt.Sprintf("2026-%02d-01,N%d,%d", 2+2*n, random.IntN(1000), random.IntN(1000))
			}),
		}
		batch := []int{512, 7, 1}[seed%3]
		loaded, err := runMerge(t, files, false, 0)
		merged, mergeErr := runMerge(t, files, true, batch)
		if err != nil || mergeErr != nil || merged != loaded || !strings.Contains(loaded, ",NONE,") || !strings.Contains(loaded, ",N1") {
			t.Fatalf("seed %d, batches of %d: merging differs from loading (%v; %v)", seed, batch, err, mergeErr)
		}
	}
}

func TestMergingRefusesUnsortedFiles(t *testing.T) {
	const orders, customers = "region,customer,placed\nA,1,2026-05-01\n", "region,id,since,name,credit\nA,2,2026-01-01,X,1\nB,1,2026-01-01,Y,1\n"
	for want, files := range map[string]map[string]string{
		`orders-1.csv: record 2: lookup buyer merges sorted files, but the key "A", 0 comes after "A", 1`: {
			"orders-1.csv": orders + "A,0,2026-05-01\n", "customers.csv": customers,
		},
		// The record that would have matched lies beyond the last that any event needs.
		`customers.csv: record 3: lookup buyer merges sorted files, but the key "A", 1 comes after "B", 1`: {
			"orders-1.csv": orders, "customers.csv": customers + "A,1,2026-01-01,Z,1\n",
		},
	} {
		if _, err := runMerge(t, files, true, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
}

func TestMergingTakesInvalidValuesAsLoadingDoes(t *testing.T) {
	const pass = `
files:
  orders:
    paths: orders-*.csv
    invalid: empty
    fields: [{name: customer, type: number, default: 0}]
  customers:
    paths: customers.csv
    invalid: empty
    fields: [{name: id, type: number}, {name: name}, {name: credit, type: number}]
lookups:
  buyer: {file: customers, match: {id: customer}, merge: %v}
views:
  joined:
    source: orders
    columns: [{name: name, value: buyer.name, default: NONE}, {name: credit, value: buyer.credit, default: -1}]
`
	for _, merge := range []bool{false, true} {
		dir, pass := folder(t, map[string]string{
			"pass.yaml":     fmt.Sprintf(pass, merge),
			"orders-1.csv":  lines("customer n/a 1"),
			"orders-2.csv":  lines("customer 2"),
			"customers.csv": lines("id,name,credit 0,Sundry,5 1,One,n/a 2,Two,7 3,Three,n/a"),
		})
		report, err := pipeline.Run(t.Context(), pass, pipeline.Options{Out: dir})
		if err != nil {
			t.Fatal(err)
		}
		if got, want := read(t, dir, "joined.csv"), lines("name,credit Sundry,5 One,-1 Two,7"); got != want {
			t.Errorf("merge %v: got %q, want %q", merge, got, want)
		}
		counts := map[string]int64{}
		for _, event := range report.Events {
			counts[event.Subject] = event.Count
		}
		if want := map[string]int64{"customer": 1, "credit": 2}; !maps.Equal(counts, want) {
			t.Errorf("merge %v: the values taken as empty are %v, want %v", merge, counts, want)
		}
	}
}
