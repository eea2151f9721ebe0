package examples

import (
	"archive/zip"
	"cmp"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/onepass/onepass/internal/tests/golden"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
)

const (
	closeFolder = "../../testdata/close"
	journalLine = 62 // bytes
)

// books does the close example's accounting without the engine, from the same files. Money is in cents.
type books struct {
	*testing.T
	files      map[string]string
	usd, euros map[int]int    // balances, by account
	sales      map[string]int // of the last month closed, by customer
}

func openBooks(t *testing.T) *books {
	b := &books{T: t, files: storetest.Tree(t, closeFolder), usd: map[int]int{}, euros: map[int]int{}}
	for _, row := range csvRows(b.files["opening.csv"]) {
		b.post(b.digits(row[0]), row[1], b.digits(row[3]), b.digits(row[4]))
	}
	return b
}

func csvRows(file string) (rows [][]string) {
	for _, line := range strings.Split(strings.TrimSpace(file), "\n")[1:] {
		rows = append(rows, strings.Split(line, ","))
	}
	return rows
}

// digits reads a number in units of its last decimal.
func (b *books) digits(number string) int {
	n, err := strconv.Atoi(strings.NewReplacer(".", "", ",", "").Replace(number))
	if err != nil {
		b.Fatal(err)
	}
	return n
}

func (b *books) unpack(field string) int {
	nibbles := hex.EncodeToString([]byte(field))
	if magnitude, negative := strings.CutSuffix(nibbles, "d"); negative {
		return -b.digits(magnitude)
	}
	return b.digits(strings.TrimSuffix(nibbles, "c"))
}

// dollars converts at the rate of a day, given as CCYYMMDD, and rounds half away from zero.
func (b *books) dollars(currency string, amount int, day string) int {
	if currency == "USD" {
		return amount
	}
	rate := 0
	for _, row := range csvRows(b.files["rates.csv"]) {
		if row[0] == currency && strings.ReplaceAll(row[1], "-", "") <= day {
			rate = b.digits(row[2])
		}
	}
	return (amount*rate + 5_000*cmp.Compare(amount, 0)) / 10_000
}

func (b *books) post(account int, currency string, amount, usd int) {
	b.usd[account] += usd
	if currency == "EUR" && account < 4000 {
		b.euros[account] += amount
	}
}

func (b *books) closeMonth(periodEnd string) {
	b.sales = map[string]int{}
	for journal := b.files["journal-"+periodEnd+".dat"]; journal != ""; journal = journal[journalLine:] {
		text := func(from, to int) string {
			decoded, _ := charmap.CodePage037.NewDecoder().String(journal[from:to])
			return strings.TrimSpace(decoded)
		}
		account, currency, amount := b.digits(text(12, 16)), text(16, 19), b.unpack(journal[19:26])
		usd := b.dollars(currency, amount, strconv.Itoa(b.unpack(journal[7:12])))
		b.post(account, currency, amount, usd)
		if account/1000 == 4 {
			b.sales[text(26, 42)] -= usd
		}
	}
	for account, held := range b.euros {
		gain := b.dollars("EUR", held, strings.ReplaceAll(periodEnd, "-", "")) - b.usd[account]
		b.usd[account] += gain
		b.usd[8100] -= gain
	}
	b.recharge(b.usd[7100] + b.usd[7200] + b.usd[7900])
}

// recharge shares a cost by floor space. The odd cents go to the largest remainders.
func (b *books) recharge(cost int) {
	floors, area, left := csvRows(b.files["floor_space.csv"]), 0, cost
	for _, floor := range floors {
		area += b.digits(floor[1])
	}
	for _, floor := range floors {
		part := cost * b.digits(floor[1]) / area
		b.usd[b.digits(floor[0])] += part
		left -= part
	}
	slices.SortStableFunc(floors, func(x, y []string) int { return cost*b.digits(y[1])%area - cost*b.digits(x[1])%area })
	for _, floor := range floors[:left] {
		b.usd[b.digits(floor[0])]++
	}
	b.usd[7900] -= cost
}

// check holds a month's outputs to the books.
func (b *books) check(outputs map[string]string) {
	closing := map[int]int{}
	for _, row := range csvRows(outputs["closing.csv"]) {
		closing[b.digits(row[0])] += b.digits(row[4])
	}
	if !maps.Equal(closing, b.usd) {
		b.Errorf("closing balances: got %v, want %v", closing, b.usd)
	}
	// The pattern matches a report's line up to the figure that is wanted.
	checkFigure := func(report, pattern string, want int) {
		line := regexp.MustCompile(`(?m)^ *` + pattern + ` (-?[\d,]+\.\d\d)( +\d+\.\d)?$`).FindStringSubmatch(outputs[report])
		if line == nil || b.digits(line[1]) != want {
			b.Errorf("%s, %s: got %q, want %d cents", report, pattern, line, want)
		}
	}
	profit, revenue := 0, 0
	for account, balance := range b.usd {
		checkFigure("trial_balance.txt", fmt.Sprintf("%d .*", account), balance)
		if account < 4000 {
			checkFigure("statements.txt", fmt.Sprintf("Total %d .*", account), balance)
			profit += balance // The net assets have grown by the profit.
		} else if account < 5000 {
			revenue -= balance
		}
	}
	checkFigure("trial_balance.txt", "Grand total .*", 0)
	checkFigure("results.txt", "Profit .*", profit)
	checkFigure("results.txt", "Revenue .*", revenue)
	customers := slices.SortedFunc(maps.Keys(b.sales), func(x, y string) int { return b.sales[y] - b.sales[x] })
	for i, customer := range customers[:3] {
		checkFigure("top_customers.txt", fmt.Sprintf("%d  %s *", i+1, customer), b.sales[customer])
	}
}

func checkSheets(t *testing.T, workbook string, want ...string) {
	t.Helper()
	parts, err := zip.NewReader(strings.NewReader(workbook), int64(len(workbook)))
	if err != nil {
		t.Fatal(err)
	}
	index, err := fs.ReadFile(parts, "xl/workbook.xml")
	var sheets []string
	for _, sheet := range regexp.MustCompile(`<sheet name="([^"]*)"`).FindAllSubmatch(index, -1) {
		sheets = append(sheets, string(sheet[1]))
	}
	if !slices.Equal(sheets, want) {
		t.Errorf("got the sheets %q (%v), want %q", sheets, err, want)
	}
}

func TestClose(t *testing.T) {
	books, opening := openBooks(t), filepath.Join(closeFolder, "opening.csv")
	for _, periodEnd := range []string{"2026-01-31", "2026-02-28"} {
		out := t.TempDir()
		_, err := pipeline.Run(t.Context(), pipeline.Pass{
			Definitions: []string{filepath.Join(closeFolder, "pass.yaml")},
			Bindings:    []pipeline.Binding{{Name: "opening", Path: opening}},
			Params:      map[string]string{"period_end": periodEnd},
			Parms:       []string{"RUN_DATE=20260331"},
		}, pipeline.Options{Out: out})
		if err != nil {
			t.Fatal(err)
		}
		golden.Check(t, "close-"+periodEnd+".txt", printedOutputs(t, out))
		outputs := storetest.Tree(t, out)
		books.closeMonth(periodEnd)
		books.check(outputs)
		checkSheets(t, outputs["close.xlsx"], "Postings", "Trial balance", "Results", "Statements", "Customers", "Exceptions")
		opening = filepath.Join(out, "closing.csv")
	}
}

func TestCloseFailures(t *testing.T) {
	const journal = "journal-2026-01-31.dat"
	checkFailure(t, "close", edit{journal, func(lines string) string { return lines[journalLine:] }}, "vouchers", "GJ01001")
	checkFailure(t, "close", replacing(journal, "\x02\x02\x60\x10\x2c", "\x02\x02\x60\x20\x2c"), "vouchers", "2026-02-02")
	checkFailure(t, "close", replacing("opening.csv", "2025-12-31", "2025-11-30"), "right_opening", "2025-11-30")
	checkFailure(t, "close", replacing("opening.csv", "84300.00", "84300.01"), "nets_to_zero", "0.01")
	checkFailure(t, "close", replacing("chart.csv", "6110,60,result,Marketing\n", ""), "gl", "6110")
}
