package passfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

// books are three postings. The chart lacks the second one's account, and the rates its currency.
var books = map[string]string{
	"journal.csv": "account,currency,amount,amount_1,tax,due\nA,EUR,10,1,2,1951-01-01\nZ,CHF,20,2,,2050-12-31\nB,EUR,-4,3,1,2051-01-01\n",
	"chart.csv":   "id,kind,level,level_1\nA,ASSET,1,7\nB,DEBT,2,8\n",
	"rates.csv":   "currency,rate\nEUR,2\n",
	"bands.csv":   "low,high,first,last,band\n-9,9,2026-01-01,2025-12-31,small\n99,10,2026-01-01,1999-12-31,large\n",
	"files.yaml": `files:
  journal:
    paths: journal.csv
    fields: [account, currency, {name: amount, type: number}, {name: amount_1, type: number}, {name: tax, type: number}, {name: due, type: date}]
    derived:
      depth: {logic: IF account = "Z" THEN COLUMN = 0 ELSE COLUMN = acct.level ENDIF}
      asset: {logic: IF acct.kind = "ASSET" THEN COLUMN = 1 ELSE COLUMN = 0 ENDIF}
      amount_tax: {value: amount-tax}
  chart: {paths: chart.csv, fields: [id, kind, {name: level, type: number}, {name: level_1, type: number}]}
  rates: {paths: rates.csv, fields: [currency, {name: rate, type: number}]}
  bands: {paths: bands.csv, fields: [{name: low, type: number}, {name: high, type: number}, band]}
  periods: {paths: bands.csv, fields: [{name: first, type: date}, {name: last, type: date}, band], effective: {from: first, to: last}}
  spare: {paths: journal.csv, fields: [account]}
lookups:
  acct: {file: chart, match: {id: account}}
  maybe: {file: chart, match: {id: account}, optional: true}
  fx: {file: rates, match: {currency: currency}}
  maybe_fx: {file: rates, match: {currency: currency}, optional: true}
  band: {file: bands, between: {value: amount, from: low, to: high}}
  mended_band: {file: bands, between: {value: amount, from: low, to: high}, where: "NOT {high} < {low}"}
  period: {file: periods, as_of: due}
  withdrawn: {file: periods, as_of: due, where: band = "small"}
`,
}

// runView runs one view of the journal, whose keys are given a line each. It returns its rows, parted by blanks, or else the error.
func runView(t *testing.T, keys string, change func(dir string, pass *pipeline.Pass, options *pipeline.Options)) string {
	t.Helper()
	dir := t.TempDir()
	storetest.Plant(t, dir, books)
	storetest.Plant(t, dir, map[string]string{"view.yaml": "views:\n  v:\n    source: journal\n    " + strings.ReplaceAll(keys, "\n", "\n    ") + "\n"})
	pass := pipeline.Pass{Definitions: []string{filepath.Join(dir, "files.yaml"), filepath.Join(dir, "view.yaml")}}
	options := pipeline.Options{Out: filepath.Join(dir, "out"), Threads: 1}
	if change != nil {
		change(dir, &pass, &options)
	}
	if _, err := pipeline.Run(t.Context(), pass, options); err != nil {
		return "error: " + err.Error()
	}
	written, err := os.ReadFile(filepath.Join(options.Out, "v.csv"))
	if err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(strings.TrimSuffix(string(written), "\n"), "\n")
	return strings.ReplaceAll(rows, "\n", " ")
}

// expect compares the result of runView with the rows wanted, or with "!" and a part of the error.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if part, fails := strings.CutPrefix(want, "!"); fails && (!strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) || !fails && got != want {
		t.Errorf("%s\n got %s\nwant %s", what, got, want)
	}
}

func expectAll(t *testing.T, form string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		expect(t, text, runView(t, strings.Replace(form, "%s", text, 1), nil), want)
	}
}

const (
	whereForm  = "columns: account\nwhere: %s"
	columnForm = "columns:\n- name: x\n  %s"
	noAccount  = `!lookup acct found nothing for account "Z": add that record to chart`
)

func TestAFailedLookupInATestStopsTheRun(t *testing.T) {
	expectAll(t, whereForm, map[string]string{
		`acct.kind <> "ASSET"`:                         noAccount,
		`NOT acct.kind = "ASSET"`:                      noAccount,
		`acct.kind CONTAINS "A"`:                       noAccount,
		`ISNUMERIC(acct.level)`:                        noAccount,
		`ISNOTEMPTY(acct.kind)`:                        noAccount,
		`asset = 1`:                                    noAccount,
		`maybe.kind = acct.kind`:                       noAccount,
		`ISFOUND(acct) OR acct.level > 0`:              noAccount,
		`acct.level > 1 OR ISFOUND(acct)`:              noAccount,
		`acct.level > 1 AND ISFOUND(fx)`:               noAccount,
		`maybe.kind <> "ASSET"`:                        "B",
		`amount < 20 AND acct.level > 1`:               "B",
		`depth < 2`:                                    "A Z",
		`ISFOUND(acct) AND acct.kind <> "ASSET"`:       "B",
		`acct.kind <> "ASSET" AND ISFOUND(acct)`:       "B",
		`acct.kind <> "ASSET" OR ISNOTFOUND(acct)`:     "Z B",
		`NOT ISFOUND(acct) OR acct.kind <> "ASSET"`:    "Z B",
		`acct.level > 1 OR 1 = 2 OR NOT ISFOUND(acct)`: "Z B",
	})
	expectAll(t, columnForm, map[string]string{
		"value: amount\n  aggregate: sum\n  where: acct.level = 1":                       noAccount,
		"logic: IF acct.level = 1 THEN COLUMN = 1 ENDIF\n  default: 0":                   noAccount,
		"value: amount\n  aggregate: sum\n  where: acct.level = 1\nwhere: ISFOUND(acct)": "10",
	})
}

func TestTheAdviceForAMissingRateHolds(t *testing.T) {
	const total = "columns: [{name: usd, value: amount * fx.rate, aggregate: sum}]"
	message := runView(t, total, nil)
	cure, wayRound, _ := strings.Cut(message, "optional")
	expect(t, "the cure comes first", cure, `!for currency "CHF": add that record to rates (`)
	if !strings.Contains(wayRound, "zero") || !strings.Contains(wayRound, "totals short") {
		t.Errorf("the way round does not say what it costs: %s", message)
	}
	expect(t, "with the rate added", runView(t, total, func(dir string, _ *pipeline.Pass, _ *pipeline.Options) {
		storetest.Plant(t, dir, map[string]string{"rates.csv": books["rates.csv"] + "CHF,3\n"})
	}), "72")
	expect(t, "with the lookup optional, CHF is zero", runView(t, strings.Replace(total, "fx.", "maybe_fx.", 1), nil), "12")
}

func TestCommentsEndWithTheirLineInTheFile(t *testing.T) {
	expectAll(t, whereForm, map[string]string{
		">\n  currency = \"EUR\" ' euros\n  AND amount > 0 \\ and only debits":   "A",
		"currency = \"EUR\" ' euros\n  ' it's so\n  AND amount > 0":              "A",
		"&shared currency = \"EUR\" ' euros\n  AND amount > 0":                   "A",
		"'currency = \"EUR\" '' it''s euros\n  AND amount > 0'":                  "A",
		`"currency = \"EUR\"\t' \u20AC\x20\n` + "\n" + `  amount > 0 AND 1 = 1"`: "!expected an operator",
		`"currency = \"EUR\"\t' \u20AC\x20` + "\n" + `  AND amount > 0"`:         "A",
		">\n  currency <> \"E\n  R\"":                                            "A Z B",
		"amount > 10 ' 10 is the limit":                                          "Z",
		`amount > 10 \ the large ones`:                                           "Z",
		"amount < 1'000":                                                         "!this number ends at 1",
		`1 < amount \ 10`:                                                        "!divides nothing",
		`1 < (amount) \ amount_1 AND 1 = 1`:                                      "!divides nothing",
		"|\n  amount > 0 AND account = 'A'\n  account":                           "!'A' is no text",
	})
}

func TestWhatWouldPassForArithmetic(t *testing.T) {
	expectAll(t, columnForm, map[string]string{
		"value: AMOUNT-1":                "!write amount_1 or {AMOUNT-1} for the name, or AMOUNT - 1 to subtract",
		"value: 2 * (amount_1-amount-1)": "!amount-1 is a name",
		"value: maybe.LEVEL-1":           "!write maybe.level_1 or {maybe.LEVEL-1} for the name, or maybe.LEVEL - 1",
		"value: amount-2":                "8 18 -6",
		"value: '{amount}-1'":            "9 19 -5",
		"value: 1\n- {name: x_1, value: 2}\n- {name: y, calculate: x-1}": "!x-1 is a name",
	})
	expectAll(t, whereForm, map[string]string{
		"amount > 31/01/2026": "!looks like a date",
		"amount > 2026-01":    "!looks like a date",
		"due > 2050-1-5":      "Z B",
		"amount*2000-10 > 0":  "A Z",
	})
}

func TestCountWorksOutItsValue(t *testing.T) {
	expectAll(t, "columns: [{name: n, aggregate: count, %s}]", map[string]string{
		"value: tax":                   "2",
		"value: amount + tax":          "!field tax",
		"value: 1 / (amount - 20)":     "!division by zero",
		"value: acct.kind":             noAccount,
		"value: acct.kind, default: 0": "2",
		"value: maybe.kind":            "2",
		"value: depth":                 "3",
	})
}

func TestYearsThatWouldNotReadBack(t *testing.T) {
	expectAll(t, "%s", map[string]string{
		"columns: [{name: due, date: DD/MM/YY}]":                  "!2051-01-01 would be read back in another century",
		"columns: [{name: due, date: YY, sort: asc}]":             "!write the layout as CCYY",
		"columns: [due, {name: x, calculate: due, date: YYMMDD}]": "!2051-01-01 would be read back",
		"columns: [{name: due, date: YYMMDD}]\nwhere: amount > 0": "510101 501231",
		"columns: [account, {name: due, date: YY, hidden: true}]": "A Z B",
	})
}

func TestBoundsTheWrongWayRound(t *testing.T) {
	expectAll(t, whereForm, map[string]string{
		"ISFOUND(period)":      "!last 1999-12-31 is before first 2026-01-01",
		"ISFOUND(band)":        "!`where: NOT {high} < {low}`",
		"ISFOUND(mended_band)": "B",
		"ISFOUND(withdrawn)":   "",
	})
}

func TestBindingsThatCannotDoWhatTheySay(t *testing.T) {
	bind := func(name, path string) []pipeline.Binding { return []pipeline.Binding{{Name: name, Path: path}} }
	for want, change := range map[string]func(*pipeline.Pass, *pipeline.Options){
		"write --dd journal=feb.csv": func(p *pipeline.Pass, _ *pipeline.Options) { p.ReferenceBindings = bind("journal", "feb.csv") },
		"--ref-dd rates: no lookup":  func(p *pipeline.Pass, _ *pipeline.Options) { p.ReferenceBindings = bind("rates", "feb.csv") },
		"--dd spare: no view":        func(p *pipeline.Pass, _ *pipeline.Options) { p.Bindings = bind("spare", "feb.csv") },
		"keep one of the two flags": func(p *pipeline.Pass, _ *pipeline.Options) {
			p.Bindings, p.ReferenceBindings = bind("chart", "a.csv"), bind("chart", "b.csv")
		},
		"csv has no recfm": func(p *pipeline.Pass, _ *pipeline.Options) {
			p.Bindings = []pipeline.Binding{{Name: "v", Path: "v.csv", RecordFormat: "FB"}}
		},
		"--dd takes a local path":     func(p *pipeline.Pass, _ *pipeline.Options) { p.Bindings = bind("v", "s3://books/v.csv") },
		"--out takes a local folder":  func(_ *pipeline.Pass, o *pipeline.Options) { o.Out = "s3://books/close" },
		"--temp takes a local folder": func(_ *pipeline.Pass, o *pipeline.Options) { o.Temp = "s3://books/temp" },
	} {
		expect(t, want, runView(t, "columns: account\nwhere: ISFOUND(acct)", func(dir string, p *pipeline.Pass, o *pipeline.Options) {
			t.Chdir(dir)
			change(p, o)
		}), "!"+want)
		if _, err := os.Stat("s3:"); err == nil {
			t.Errorf("%s: a folder s3: was made", want)
		}
	}
}
