package main

import (
	"fmt"

	"github.com/onepass/onepass/bench/ledgerexport"
)

// ledgerJob is the job of package ledgerexport, from its export or from its pass file.
func ledgerJob(rows int, export bool) job {
	const entities, accounts, versions = 150, 9000, 2
	currencies := []string{"EUR", "USD", "GBP", "JPY", "CHF", "SEK"}
	filler := func(length int) field { return field{"filler", text, length, 0, oneOf(0, "")} }
	code := func(of func(int) int) func([]byte, int) []byte {
		return func(dst []byte, id int) []byte { return appendCode(dst, of(id)*977, 4) }
	}
	journal := storedSource("JOURNAL", fmt.Sprintf("journal-%d", rows), rows, []field{
		filler(8),
		{"entity_id", text, 4, 0, code(func(id int) int { return skewed(id, 40, entities) })},
		{"account_id", zoned, 8, 0, number(func(id int) int { return 313 * skewed(id, 41, accounts) })},
		filler(16),
		{"posted", date, 8, 0, day(func(id int) int { return random(id, 42, days) })},
		{"period", packed, 4, 0, func(dst []byte, id int) []byte { return append(dst, calendar[random(id, 42, days)][:6]...) }},
		{"currency", text, 3, 0, func(dst []byte, id int) []byte { return append(dst, currencies[skewed(id, 43, len(currencies))]...) }},
		{"status", text, 1, 0, oneOf(44, "P|P|P|P|R")},
		filler(3),
		{"amount", packed, 8, 2, number(func(id int) int { return random(id, 45, 2_000_000) - 1_000_000 })},
		filler(37),
	})
	journal.files = 4
	j := job{bound: true, definition: "pass.yaml", text: string(ledgerexport.PassFile), sources: []*source{
		journal,
		storedSource("ENTITIES", "entities", entities, []field{
			{"id", text, 4, 0, code(func(i int) int { return i })},
			{"name", text, 30, 0, words(46, towns, 30)},
			filler(5),
			{"division", text, 12, 0, oneOf(47, "Retail|Wholesale|Shipping|Finance")},
		}),
		storedSource("ACCOUNTS", "accounts", accounts*versions, []field{
			{"id", zoned, 8, 0, number(func(i int) int { return 313 * (i / versions) })},
			{"valid_from", date, 8, 0, day(func(i int) int { return i % versions * (1 + random(i, 48, days-1)) })},
			filler(40),
			{"category", text, 20, 0, func(dst []byte, i int) []byte { return append(dst, goods[random(i, 49, len(goods))]...) }},
		}),
		storedSource("RATES", "rates", len(currencies)*days, []field{
			{"currency", text, 3, 0, func(dst []byte, i int) []byte { return append(dst, currencies[i/days]...) }},
			{"valid_from", date, 8, 0, day(func(i int) int { return i % days })},
			{"rate", packed, 5, 6, number(func(i int) int { return 500_000 + random(i, 50, 1_000_000) })},
		}),
	}}
	if export {
		j.definition, j.text = "export.xml", string(ledgerexport.Export())
	}
	return j
}

// ledgerReportsJob lists the journal in so many Workbench reports.
func ledgerReportsJob(rows, reports int) job {
	return ledgerJob(rows, true).with(func(j *job) { j.sources, j.text = j.sources[:1], string(ledgerexport.Reports(reports)) })
}
