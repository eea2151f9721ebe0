package main

import (
	"fmt"
	"strings"
)

// Views are written without their source, which freightPass adds.

// mixed is a night's work: three summaries, a sorted listing of a fifth of the records, and an extract of a tenth.
const mixed = `
revenue:
  where: state <> "RET"
  columns:
    - {name: region, value: site.region, default: Unknown, sort: asc}
    - {name: site, value: site.name, default: Unknown, sort: asc}
    - {name: service, sort: asc}
    - {name: billed, value: charge * fuel.factor, decimals: 2, aggregate: sum}
    - {name: credits, value: charge, aggregate: sum, where: charge < 0}
    - {name: consignments, aggregate: count}
    - {name: average, calculate: billed / consignments, decimals: 2}
lanes:
  where: pieces > 0
  columns:
    - {name: sector, value: customer.sector, sort: asc}
    - {name: country, sort: asc}
    - {name: shipped, sort: desc}
    - {name: grams, aggregate: sum}
    - {name: largest, value: charge, aggregate: max}
shippers:
  where: pieces > 0
  columns:
    - {name: shipper, sort: asc}
    - {name: charge, aggregate: sum}
    - {name: pieces, aggregate: sum}
    - {name: latest, value: shipped, aggregate: max}
invoices:
  where: grams > 1600000
  columns:
    - {name: shipper, sort: asc}
    - {name: shipped, sort: asc}
    - {name: waybill, sort: asc}
    - {name: name, value: customer.name}
    - service
    - {name: billed, value: charge * fuel.factor, decimals: 2}
    - note
held:
  where: state = "HLD"
  columns: [waybill, shipper, depot, country, postcode, charge, insured, note]
`

// changes goes with mixed, and looks at the record before.
const changes = `
changes:
  where: depot <> PRIOR(depot)
  columns:
    - {name: depot, sort: asc}
    - {name: step, value: charge - PRIOR(charge), aggregate: sum}
`

// listing sorts every record, and keeps ties in order.
const listing = `
listing:
  columns:
    - {name: shipper, sort: asc}
    - {name: name, value: customer.name}
    - waybill
    - shipped
    - service
    - {name: pieces, subtotal: sum}
    - {name: charge, subtotal: sum}
    - note
`

// firstAndLast is a summary that depends on the order of its records, all of which it sorts.
const firstAndLast = `
first_and_last:
  extract_summary: false
  columns:
    - {name: shipper, sort: asc}
    - {name: opened, value: waybill, aggregate: first}
    - {name: closed, value: note, aggregate: last}
    - {name: charge, aggregate: sum}
`

// conversion prints every field.
const conversion = `
conversion:
  columns: all
`

// smallSummary is what varies among many views: two keys, a filter on grams and service, and one on pieces for a column.
type smallSummary struct {
	major, minor, service string
	grams, pieces         int
}

func smallSummaryOf(i int) smallSummary {
	keys := []string{"site.region", "service", "country", "state", "customer.sector", "depot", "pieces"}
	return smallSummary{keys[i%5], keys[(i%5+1+i/5%2*2)%len(keys)], services[i%len(services)], random(i, 30, 2_000_000), random(i, 31, 100)}
}

// manyViews returns n different summaries.
func manyViews(n int) string {
	var b strings.Builder
	for i := range n {
		s := smallSummaryOf(i)
		fmt.Fprintf(&b, `
summary_%d:
  where: grams > %d AND service <> "%s"
  columns:
    - {name: major, value: %s, sort: asc}
    - {name: minor, value: %s, sort: desc}
    - {name: billed, value: charge * fuel.factor, decimals: 2, aggregate: sum}
    - {name: cover, value: insured, aggregate: sum, where: pieces > %d}
    - {name: consignments, aggregate: count}`,
			i, s.grams, s.service, s.major, s.minor, s.pieces)
	}
	return b.String() + "\n"
}

// copies has n views that each print every field, to a file of their own with that ending.
func copies(f feed, n int, format, ending string) job {
	var b strings.Builder
	b.WriteString("views:\n")
	for i := range n {
		fmt.Fprintf(&b, "  copy_%d: {source: consignments, columns: all, output: {format: %s, path: copy_%[1]d.%[3]s}}\n", i, format, ending)
	}
	return passJob(b.String(), f.consignments())
}

// wideJob copies a file with that many columns, of text and of numbers by turns.
func wideJob(columns, rows int, format string) job {
	fields := make([]field, columns)
	for i := range fields {
		fields[i] = field{fmt.Sprint("c", i), []usage{text, zoned}[i%2], 6, 0, number(func(id int) int { return random(id, uint64(i), 1_000_000) })}
	}
	wide := storedSource("wide", fmt.Sprintf("wide-%d-%d", columns, rows), rows, fields)
	return passJob("views:\n  copy: {source: wide, columns: all, output: "+format+"}\n", wide)
}

// passJob runs the text of a pass file on some sources.
func passJob(text string, sources ...*source) job {
	return job{sources: sources, definition: "pass.yaml", text: text}
}

// chainJob adds a month's interest so many times over, on one record. Each step names the one before twice.
func chainJob(steps int) job {
	loan := storedSource("loan", "loan", 1, []field{{"month_0", packed, 7, 2, number(func(int) int { return 1_000_000 })}})
	loan.keys += "derived:\n"
	for i := range steps {
		loan.keys += fmt.Sprintf("  month_%d: {value: month_%d + month_%[2]d * 0.004, decimals: 2}\n", i+1, i)
	}
	return passJob(fmt.Sprintf("views:\n  owed: {source: loan, columns: [month_%d], output: csv}\n", steps), loan)
}

// missesJob makes so many lookups, none of which finds any of a feed's waybills.
func missesJob(f feed, lookups int) job {
	var declared, columns string
	for i := range lookups {
		declared += fmt.Sprintf("  site_%d: {file: depots, match: {id: waybill + %[1]d}, optional: true}\n", i)
		columns += fmt.Sprintf("      - {name: last_%d, value: site_%[1]d.name, aggregate: max}\n", i)
	}
	return passJob("lookups:\n"+declared+"views:\n  sites:\n    source: consignments\n    output: csv\n    columns:\n      - {name: service, sort: asc}\n"+columns,
		f.consignments(), f.references()[1])
}

// selfLookupJob looks each consignment up in a view of them all, which is in no order.
func selfLookupJob(f feed) job {
	return passJob(`lookups:
  same: {file: notes, match: {waybill: waybill}}
views:
  notes: {source: consignments, columns: [waybill, note, postcode, charge], output: none}
  services:
    source: consignments
    output: csv
    columns:
      - {name: service, sort: asc}
      - {name: note, value: same.note, aggregate: max}
      - {name: postcode, value: same.postcode, aggregate: max}
      - {name: charge, value: same.charge, aggregate: sum}
`, f.consignments())
}

// spread has a column for each of 1,000 values.
const spread = `
spread:
  columns:
    - {name: depot, sort: asc}
    - {name: band, value: "MOD(grams, 1000)", sort: asc}
    - {name: charge, aggregate: sum}
`

// occursJob sums a table of 9,999 amounts in each record.
func occursJob(rows int) job {
	const entries = 9999
	amount := []field{{"amount", packed, 4, 2, number(func(id int) int { return random(id, 32, 1_000_000) })}}
	readings := &source{
		name: "readings", folder: fmt.Sprint("readings-", rows), records: rows, files: 1, keys: "encoding: cp1047\n",
		copybook: fmt.Sprintf("       01 READINGS.\n           05 READING OCCURS %d.\n", entries) + items(amount),
		record: func(dst []byte, i int) []byte {
			for entry := range entries {
				dst = appendStored(dst, amount, i*entries+entry)
			}
			return dst
		},
	}
	return passJob("views:\n  total: {source: readings, each: reading, columns: [{name: amount, aggregate: sum}], output: csv}\n", readings)
}

// loadJob reads every field of a reference, for a few consignments.
func loadJob(reference feed) job {
	return passJob(`lookups:
  customer: {file: shippers, match: {id: shipper}, optional: true}
views:
  named: {source: consignments, columns: [waybill, customer.name, customer.sector], output: csv}
`, feed{rowsStep, plain}.consignments(), reference.references()[0])
}

// freightPass returns the lookups and views of a pass on a feed. Every view gets that output.
func freightPass(f feed, views, output string, merge bool) string {
	common := "  source: consignments\n  output: " + output + "\n"
	if f.twist == tabled {
		common += "  each: consignment\n"
	}
	var b strings.Builder
	fmt.Fprintf(&b, `lookups:
  customer: {file: shippers, match: {id: shipper}, merge: %t}
  site: {file: depots, match: {id: depot}, optional: true}
  fuel: {file: surcharges, match: {service: service}, as_of: shipped}
views:
`, merge)
	return b.String() + indent(strings.ReplaceAll(views, "  columns:", common+"  columns:"), "  ")
}

func indent(text, by string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(by + line)
	}
	return b.String()
}
