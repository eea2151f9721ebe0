package passfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

// The oracle holds the functions' ordinary results to its own. These are their edges, and what is refused.

func TestFunctions(t *testing.T) {
	expectAll(t, columnForm, map[string]string{
		`value: MOD(7, 3) + LEAST(1, 2)`:                           "2 2 2",
		`value: MOD(amount, amount - 20)`:                          "!division by zero",
		"value: TRUNC(amount / 3, 1)\n  length: 6":                 "3.3 6.6 -1.3",
		`value: MOD(tax, 2)`:                                       `0 "" 1`,
		"value: LEAST(amount / 3, 4)\n  decimals: 2":               "3.33 4.00 -1.33",
		`value: LEAST(acct.level, 1)`:                              noAccount,
		`value: GREATEST(9, acct.level)`:                           noAccount,
		`value: GREATEST(due, "2000-01-01")`:                       "2000-01-01 2050-12-31 2051-01-01",
		`value: COALESCE(acct.kind, "none")`:                       "ASSET none DEBT",
		`value: COALESCE(tax, acct.level)`:                         noAccount,
		`value: LOWER(maybe.kind) & LPAD(TEXT(amount), 3, "*")`:    `asset*10 "" debt*-4`,
		`value: RPAD(account, 3, " ") & RPAD("é", 4, "-=")`:        "A  é-=- Z  é-=- B  é-=-",
		`value: REPLACE(RPAD(maybe.kind, 6, " ") & "|", " ", ".")`: `ASSET.| "" DEBT..|`,
		`value: ROUND_EVEN(amount / 80, 2)`:                        "0.12 0.25 -0.05",
		`value: LENGTH(maybe.kind)`:                                "5 0 4",
		`value: UPPER("straße é ɐ")`:                               "STRAßE É ɐ STRAßE É ɐ STRAßE É ɐ",
		`value: ADDMONTHS(DATE("202601", CCYYMM), -amount_1)`:      "2025-12 2025-11 2025-10",
		`value: ADDDAYS(due, amount * 1000000)`:                    "!ADDDAYS of 1951-01-01: the result would be outside the years 1 to 9999",
		`value: TEXT(due, "YY")`:                                   "!TEXT of 2051-01-01: it would be read back",
		`value: TEXT(amount / 3, "LN12Y") & ";"`:                   "3.33; 6.67; -1.33;",
		`value: NUMBER(account, 0)`:                                `!"A" is not a number`,
		`value: LPAD(account, amount * 10000, "x")`:                "!at most 32,760",
		`value: TEXT(amount / 3)`:                                  "!write TEXT(ROUND(x, 2))",
		`value: LEFT(account, amount * 0.5)`:                       "!LEFT needs a whole number here",
		`value: ROUND(amount, tax)`:                                "!ROUND needs a constant from -18 to 38",
		`value: ROUND(amount * 125, -2)`:                           "1300 2500 -500",
		`value: TRUNC(amount * 1.99, -1)`:                          "10 30 0",
		`value: ROUND(tax, -3)`:                                    `0 "" 0`,
		`value: UPPER(amount)`:                                     "!UPPER needs text here, not amount (a number)",
		`value: SPLIT(account, "-")`:                               "!write SPLIT(text, separator, n)",
		`value: UPER(account)`:                                     "!did you mean UPPER?",
		`value: LEAST(amount, due)`:                                "!LEAST cannot hold both",
		`value: LEAST(amount, 1,000)`:                              "!1,000 looks like one number",
	})
}

func TestDays360(t *testing.T) {
	cases := map[string]string{
		`value: DAYS360(2050-12-15, due, "30/360")`:                                 "-35984 16 16",
		`value: DAYS360(due, 2051-01-31, "30e/360")`:                                "36029 30 29",
		`value: DAYS360(due, ADDMONTHS(due, LEAST(tax, 0)), "30/360")`:              `0 "" 0`,
		`value: DAYS360(DATE("205012", CCYYMM), due, "30/360")`:                     "-35970 30 30",
		"value: amount * DAYS360(2050-07-01, due, \"30/360\") / 360\n  decimals: 2": "-995.00 10.00 -2.00",
		`value: DAYS360(due, due, "ACT/360")`:                                       `!DAYS360: the basis must be "30/360" (bond basis) or "30E/360"`,
		`value: DAYS360(due, due, account)`:                                         "!DAYS360 needs a constant in double quotes",
		`value: DAYS360(due, due)`:                                                  `!write DAYS360(from, to, "basis")`,
	}
	for _, c := range []struct {
		from, to       string
		bond, eurobond int
	}{
		{"2026-01-15", "2026-03-31", 76, 75},
		{"2026-03-31", "2026-01-15", -76, -75},
		{"2026-01-30", "2026-03-31", 60, 60},
		{"2026-01-31", "2026-03-31", 60, 60},
		{"2026-01-31", "2026-01-31", 0, 0},
		{"2026-01-31", "2026-02-28", 28, 28},
		{"2026-02-28", "2026-03-31", 33, 32},
		{"2024-02-29", "2025-02-28", 359, 359},
		{"0001-01-01", "9999-12-31", 3599640, 3599639},
	} {
		for basis, days := range map[string]int{"30/360": c.bond, "30E/360": c.eurobond} {
			cases[fmt.Sprintf("value: DAYS360(DATE(%q), DATE(%q), %q)", c.from, c.to, basis)] = fmt.Sprint(days, days, days)
		}
	}
	expectAll(t, columnForm, cases)
}

func TestCase(t *testing.T) {
	expectAll(t, columnForm, map[string]string{
		`value: CASE WHEN account = "Z" THEN 0 ELSE acct.level END`:           "1 0 2",
		`value: CASE WHEN account = "Z" THEN maybe.level ELSE acct.level END`: "1 0 2",
		`value: CASE WHEN acct.level = 1 THEN 1 ELSE 0 END`:                   noAccount,
		`value: CASE account WHEN "A" THEN 1.5 WHEN "B" THEN 2 ELSE 0 END`:    "1.5 0.0 2.0",
		"value: CASE WHEN amount > 0 THEN due END\n  default: 2000-01-01":     "1951-01-01 2050-12-31 2000-01-01",
		`value: CASE WHEN amount > 0 THEN 1 END`:                              "!add an ELSE",
		`value: CASE WHEN amount > 0 THEN 1 ELSE 2`:                           "!this CASE has no END",
	})
}

func TestWordTests(t *testing.T) {
	var long []string
	for n := range 20_000 {
		long = append(long, fmt.Sprint(20+n))
	}
	expectAll(t, whereForm, map[string]string{
		"amount IN (" + strings.Join(long, ", ") + ", -4.0, 10.5)":        "Z B",
		`tax NOT IN (2, 3, 4, 5)`:                                         "B",
		`amount NOT IN (tax, 10)`:                                         "B",
		`due IN (DATE("2050", CCYY), 1951-01-01, "20000101", 2001-01-01)`: "A Z",
		`amount / 4 IN (2.5, -1, 7, 8)`:                                   "A B",
		`acct.kind NOT IN ("A", "B", "C", "D")`:                           noAccount,
		`maybe.kind NOT IN ("ASSET ", "B", "C", "D")`:                     "B",
		`maybe.kind NOT LIKE "_S%"`:                                       "B",
		`acct.kind MATCHES "S"`:                                           noAccount,
		`NOT tax BETWEEN 2 AND 5 AND amount > 0`:                          "Z",
		`account LIKE "A %"`:                                              "",
		`amount LIKE "1%"`:                                                "!LIKE needs text",
		`account MATCHES "("`:                                             "!missing closing )",
	})
}

func TestExpressionsStandAnywhere(t *testing.T) {
	expect(t, "in match, calculate, having and assert", runView(t, `columns:
  - {name: kind, value: by_code.kind, default: none, sort: asc}
  - {name: last, value: due, aggregate: max}
  - {name: label, calculate: 'LOWER(kind) & TEXT(NUMBER(TEXT(YEAR(last)), 1))'}
having: kind NOT IN ("none", "a", "b", "c") AND label MATCHES "[0-9]"
assert: MONTHEND(last) BETWEEN last AND ADDDAYS(last, 30)`, func(dir string, pass *pipeline.Pass, _ *pipeline.Options) {
		storetest.Plant(t, dir, map[string]string{"files.yaml": books["files.yaml"] + "  by_code: {file: chart, match: {id: UPPER(LOWER(account))}}\n"})
	}), "ASSET,1951-01-01,asset1951.0 DEBT,2051-01-01,debt2051.0")
}

func TestATableMayHaveTheNameOfAFunction(t *testing.T) {
	expect(t, "MONTH(2)", runView(t, "columns: [{name: x, value: month(2) + MONTH(2026-05-01) + LENGTH(TEXT(100))}]", func(dir string, _ *pipeline.Pass, _ *pipeline.Options) {
		storetest.Plant(t, dir, map[string]string{
			"files.yaml": "files: {journal: {paths: j.txt, format: lines, copybook: j.cpy}}",
			"j.cpy":      "01 R.\n 05 MONTH PIC 99 OCCURS 2.\n 05 TEXT PIC X.\n", "j.txt": "1020x\n",
		})
	}), "28")
}

func TestAKeyGroupsByWhatItsDateShows(t *testing.T) {
	const moment = `DATE(TEXT(due) & " 09:" & TEXT(amount_1 + 10), "CCYY-MM-DD HH:NN")`
	expectAll(t, "columns:\n- name: k\n  sort: desc\n  %s\n- {name: amount, aggregate: sum}", map[string]string{
		"value: due\n  date: MM":               "12,20 01,6",
		"value: due\n  date: MON":              "DEC,20 JAN,6",
		"value: due\n  date: DD/MM":            "31/12,20 01/01,6",
		"value: " + moment + "\n  date: HH":    "09,26",
		"value: " + moment + "\n  date: HH AM": "09 AM,26",
		`value: DATE("2026-01-31 9:" & TEXT(amount_1), "CCYY-MM-DD HH:NN")` + "\n  date: CCYYMMDDHH": "2026013109,26",
	})
}

func TestOtherViewsReadSuchAKeyAsText(t *testing.T) {
	for layout, want := range map[string]string{"MM": "01. 12.", "MON": "JAN. DEC."} {
		expect(t, layout, runView(t, "", func(dir string, _ *pipeline.Pass, _ *pipeline.Options) {
			storetest.Plant(t, dir, map[string]string{"view.yaml": `views:
  months: {source: journal, columns: [{name: due, sort: asc, date: ` + layout + `}, {name: n, aggregate: count}]}
  v: {source: months, columns: [{name: x, value: due & "."}]}`})
		}), want)
	}
}

func TestAColumnAfterAllTakesItsFieldsPlace(t *testing.T) {
	narrow := func(dir string, _ *pipeline.Pass, _ *pipeline.Options) {
		storetest.Plant(t, dir, map[string]string{"files.yaml": "files: {journal: {paths: journal.csv, fields: [account, currency]}}"})
	}
	for columns, want := range map[string]string{
		"[all, {name: currency, sort: asc}, {name: account, value: LOWER(account), sort: desc}]": "z,CHF b,EUR a,EUR",
		"[all, {name: currency, sort: desc}, {name: account, sort: desc}]":                       "B,EUR A,EUR Z,CHF",
		"[all, account, account]": "!already a column named account",
	} {
		expect(t, columns, runView(t, "columns: "+columns, narrow), want)
	}
}
