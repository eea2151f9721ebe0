package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/pipeline"
)

type entry struct {
	Account string
	Posted  time.Time
	Amount  pipeline.Decimal
	Line    int64
}

const tableOfEntries = `{fields: [account, {name: posted, type: date}, {name: amount, type: number, decimals: 3}, {name: line, type: number}]}`

// layouts are ways to declare a file of entries. Rows must come through each unchanged.
var layouts = map[string]string{
	"table": tableOfEntries,
	"csv with marks": `{format: csv, header: false, encoding: cp037, delimiter: ";", decimal: ",", thousands: ".",
    fields: [account, FILLER, {name: posted, date: CCYY-DD-MM}, {name: amount, type: number, decimals: 3}, {name: line, type: number}]}`,
	"jsonl":   strings.NewReplacer("{fields", "{format: jsonl, fields", "account", "{name: account, header: a.b}").Replace(tableOfEntries),
	"parquet": strings.NewReplacer("{fields", "{format: parquet, fields", "account", "{name: account, type: text}").Replace(tableOfEntries),
	"packed": `{format: variable, encoding: cp037, header_bytes: 7, fields: [{name: account, length: 9}, {name: FILLER, length: 2},
    {name: posted, type: packed, length: 4, date: CCYYDDD}, {name: amount, type: packed, length: 16, decimals: 3}, {name: line, type: binary, length: 4}]}`,
	"lines": `{format: lines, fields: [{name: account, length: 12}, {name: posted, length: 10, date: DD/MM/CCYY},
    {name: amount, type: edited, length: 33, decimals: 3}, {name: line, type: zoned, length: 7}]}`,
}

func journalPass(layout, views string) pipeline.Pass {
	if !strings.Contains(layout, "format:") {
		layout = strings.Replace(layout, "{", "{format: csv, ", 1)
	}
	return pipeline.Pass{FS: pipeline.InMemory(map[string]string{"pass.yaml": "files:\n  journal: " + layout + "\n" + views})}
}

const copyView = "views:\n  copy: {source: journal, columns: [account, posted, amount, line], output: none}\n"

func decimal(text string) pipeline.Decimal {
	d, err := pipeline.ParseDecimal(text)
	if err != nil {
		panic(err)
	}
	return d
}

func randomEntries(n int) []entry {
	random := rand.New(rand.NewPCG(1, 2))
	accounts := []string{"", " lead", "Total", `a"b\c`, "x,y;z", "two\nlines", "Zoë", "-----", "account"}
	entries := make([]entry, n)
	for i := range entries {
		amount := pipeline.NewDecimal(random.Int64N(4000)*25-50_000, 3)
		if i%97 == 0 {
			amount = decimal(fmt.Sprintf("-%d%018d.%03d", 1+random.IntN(1e3), random.Int64N(1e18), random.IntN(1000)))
		}
		entries[i] = entry{accounts[random.IntN(len(accounts))], time.Date(1+random.IntN(9998), 1, 1+random.IntN(366), 0, 0, 0, 0, time.UTC), amount, int64(i)}
	}
	return entries
}

func typed(pass pipeline.Pass, journal pipeline.Source, sinks map[string]pipeline.Sink) pipeline.Pass {
	pass.Sources, pass.Sinks = map[string]pipeline.Source{"journal": journal}, sinks
	return pass
}

func sinkOf[T any](view string, rows *[]T) map[string]pipeline.Sink {
	return map[string]pipeline.Sink{view: pipeline.ToSlice(rows)}
}

func sameRows[T any](t *testing.T, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("row %d is %+v, want %+v", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

func TestRowsComeThroughEveryLayoutUnchanged(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			f := fixture{t, t.TempDir()}
			for _, n := range []int{0, 1, 20_000} {
				var got []entry
				want := randomEntries(n)
				report := f.done(pipeline.Run(t.Context(), typed(journalPass(layout, copyView), pipeline.FromSlice(want), sinkOf("copy", &got)), f.options("out")))
				sameRows(t, got, want)
				if h := report.Handovers[0]; report.RecordsRead() != int64(n) || h.RowsGot != int64(n) || len(h.Totals) != 2 || h.Totals[0].Left != h.Totals[0].Got {
					t.Errorf("the report has %d records and %+v", report.RecordsRead(), h)
				}
			}
		})
	}
}

const stagedViews = `lookups:
  totals: {file: balances, match: {account: account}}
views:
  balances:
    source: journal
    columns: [{name: account, sort: desc}, {name: amount, aggregate: sum}, {name: lines, aggregate: count}]
    output: report
  latest:
    source: journal
    columns: [{name: line, sort: desc}, account, {name: lines, value: totals.lines}, {name: before, value: PRIOR(line)}]
    limit: 15000
`

type balance struct {
	Account string
	Total   pipeline.Decimal `onepass:"amount"`
	Lines   uint16
	Note    string `onepass:"-"`
}

type latest struct {
	Line, Lines, Before int
}

func TestSinksGetEachViewInOrder(t *testing.T) {
	entries := randomEntries(40_000)
	var wantBalances []balance
	for _, e := range entries {
		i := slices.IndexFunc(wantBalances, func(b balance) bool { return b.Account == e.Account })
		if i < 0 {
			i, wantBalances = len(wantBalances), append(wantBalances, balance{Account: e.Account})
		}
		sum := e.Amount.Rat()
		wantBalances[i].Total = decimal(sum.Add(sum, wantBalances[i].Total.Rat()).FloatString(3))
		wantBalances[i].Lines++
	}
	slices.SortFunc(wantBalances, func(a, b balance) int { return strings.Compare(b.Account, a.Account) })
	var wantLatest []latest
	for line := len(entries) - 1; len(wantLatest) < 15_000; line-- {
		i := slices.IndexFunc(wantBalances, func(b balance) bool { return b.Account == entries[line].Account })
		wantLatest = append(wantLatest, latest{line, int(wantBalances[i].Lines), line - 1})
	}
	for _, apart := range []bool{false, true} {
		for _, memory := range []int64{0, 16 << 20} {
			f := fixture{t, t.TempDir()}
			var balances []balance
			var lines []latest
			ranged := 0
			pass := typed(journalPass(layouts["packed"], stagedViews), pipeline.FromSeq(func(yield func(entry, error) bool) {
				ranged++
				slices.Values(entries)(func(e entry) bool { return yield(e, nil) })
			}), map[string]pipeline.Sink{"BALANCES": pipeline.ToSlice(&balances), "latest": pipeline.ToSlice(&lines)})
			options := f.options("out")
			options.Memory = memory
			var report *pipeline.Report
			if apart {
				f.done(pipeline.Extract(t.Context(), pass, pipeline.ExtractOptions{Options: options}))
				options.Out = f.path("formatted")
				report = f.done(pipeline.Format(t.Context(), pipeline.Extracts{Paths: f.paths("out"), Sinks: pass.Sinks}, options))
			} else {
				report = f.done(pipeline.Run(t.Context(), pass, options))
			}
			sameRows(t, balances, wantBalances)
			sameRows(t, lines, wantLatest)
			if ranged != 1 || !strings.Contains(string(report.Text()), "the Go program") {
				t.Errorf("the source was read %d times, and the report is\n%s", ranged, report.Text())
			}
		}
	}
}

func TestALookupAndADrillReadSources(t *testing.T) {
	const rest = `  accounts: {format: fixed, copybook: ACCOUNT.cpy}
lookups:
  owner: {file: accounts, match: {account-id: account}}
views:
  named: {source: journal, columns: [{name: name, value: owner.full_name, sort: asc}, {name: amount, aggregate: sum}]}
`
	type account struct{ AccountID, FullName string }
	pass := pipeline.Pass{FS: pipeline.InMemory(map[string]string{
		"pass.yaml":   "files:\n  journal: " + layouts["jsonl"] + "\n" + rest,
		"ACCOUNT.cpy": "       01 ACCOUNT.\n          05 ACCOUNT-ID PIC XX.\n          05 OPENED PIC 9(8).\n          05 FULL-NAME PIC X(9).\n",
	})}
	var got []struct {
		Name   string
		Amount pipeline.Decimal
	}
	type amount struct {
		Account, Amount string
	}
	pass = typed(pass, pipeline.FromSlice([]amount{{"A", "1.5"}, {"B", "2"}, {"A", "-0.25"}}), sinkOf("named", &got))
	pass.Sources["accounts"] = one(struct{ AccountID string }{"A"})
	f := fixture{t, t.TempDir()}
	_, err := pipeline.Check(pass)
	f.fails(err, pipeline.ExitRefused, "source accounts: the pass reads field full_name")

	pass.Sources["accounts"] = pipeline.FromSlice([]account{{"A", "Ann"}, {"B", "Bo"}})
	f.done(pipeline.Run(t.Context(), pass, f.options("out")))
	pass.Views = []string{"named"}
	drilled, err := pipeline.Drill(t.Context(), pass, map[string]string{"name": "Ann"}, io.Discard, pipeline.Options{})
	if f.must(err); fmt.Sprint(got) != "[{Ann 1.250} {Bo 2.000}]" || drilled.Records != 2 {
		t.Errorf("got %v, and %+v", got, drilled)
	}
}

func TestEmptyValuesTimesAndOtherTypes(t *testing.T) {
	type Common struct{ Account *string }
	type row struct {
		Common
		Amount *pipeline.Decimal
		At     *time.Time
		Clock  time.Time
		Day    time.Time
	}
	const layout = `{fields: [account, {name: amount, type: number, decimals: 2},
    {name: at, date: "CCYY-MM-DDTHH:NN:SS.FFFFFF"}, {name: clock, date: "HH:NN"}, {name: day, type: date}]}`
	const views = "views:\n  copy: {source: journal, columns: all}\n"
	f := fixture{t, t.TempDir()}
	late := time.Date(2026, 1, 31, 23, 30, 1, 123_456_000, time.FixedZone("west", -8*3600))
	noon, err := time.Parse("15:04", "12:05")
	f.must(err)
	var got []row
	rows := []row{{Common{new("A")}, new(decimal("12")), &late, noon, late}, {Amount: new(decimal("1.2000"))}, {}}
	f.done(pipeline.Run(t.Context(), typed(journalPass(layout, views), pipeline.FromSlice(rows), sinkOf("copy", &got)), f.options("out")))
	midnight := time.Unix(0, 0).UTC()
	sameRows(t, got, []row{
		{Common{new("A")}, new(decimal("12.00")), new(time.Date(2026, 1, 31, 23, 30, 1, 123_456_000, time.UTC)), midnight.Add(725 * time.Minute), time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC)},
		{Amount: new(decimal("1.20")), Clock: midnight, Day: time.Time{}.UTC()}, {Clock: midnight, Day: time.Time{}.UTC()},
	})

	var texts []struct{ Account, Amount, At string }
	f.done(pipeline.Run(t.Context(), typed(journalPass(layout, views), pipeline.FromSlice(rows[:2]), sinkOf("copy", &texts)), f.options("out")))
	if got := fmt.Sprint(texts); got != "[{A 12.00 2026-01-31T23:30:01.123456} { 1.20 }]" {
		t.Error(got)
	}
}

func one[T any](row T) pipeline.Source { return pipeline.FromSlice([]T{row}) }

func into[T any]() pipeline.Sink { return pipeline.ToSlice(new([]T)) }

func TestRowsThatWouldBeWrongStopTheRun(t *testing.T) {
	const refused, failed = pipeline.ExitRefused, pipeline.ExitFailed
	good := entry{"A", time.Date(2026, 1, 31, 0, 0, 0, 0, time.UTC), decimal("1.5"), 300}
	with := func(change func(*entry)) pipeline.Source {
		e := good
		change(&e)
		return pipeline.FromSlice([]entry{good, e})
	}
	type optional struct {
		Account string
		Posted  time.Time
		Amount  *pipeline.Decimal
		Line    *int
	}
	for _, c := range []struct {
		layout string
		source pipeline.Source
		sink   pipeline.Sink
		code   int
		words  string
	}{
		{"table", one(3), into[entry](), refused, "source journal: a row must be a struct, not int"},
		{"table", one(struct{ Acount string }{}), into[entry](), refused, "Acount: there is no field Acount (did you mean account?)"},
		{"table", one(struct{ Amount float64 }{}), into[entry](), refused, "Amount is float64, but field amount is an exact number"},
		{"table", one(struct{ Posted string }{}), into[entry](), refused, "use a time.Time"},
		{"table", one(struct{ Account string }{}), into[entry](), refused, "the pass reads field posted, which the struct lacks"},
		{"packed", one(struct{ Account string }{}), into[entry](), refused, "the pass reads field posted, which the struct lacks"},
		{"packed", one(struct{ Line, LINE int }{}), into[entry](), refused, "Line and LINE both fill byte 32"},
		{"table", one(struct{ Line, LINE int }{}), into[entry](), refused, "Line and LINE both fill the column line"},
		{"table", with(func(e *entry) { e.Amount = decimal("0.0001") }), into[entry](), failed, "record 2"},
		{"table", with(func(e *entry) { e.Account = "\xff" }), into[entry](), failed, "record 2"},
		{"table", with(func(e *entry) { e.Posted = e.Posted.AddDate(8000, 0, 0) }), into[entry](), failed, "row 2: Posted: the date is outside"},
		{"packed", with(func(e *entry) { e.Amount = decimal("0.0001") }), into[entry](), failed, "row 2: Amount: 0.0001 has more than 3 decimals"},
		{"packed", with(func(e *entry) { e.Line = 1 << 40 }), into[entry](), failed, "does not fit 4 bytes"},
		{"packed", with(func(e *entry) { e.Account = "ten letters" }), into[entry](), failed, "does not fit the 9 bytes"},
		{"packed", with(func(e *entry) { e.Account = "€" }), into[entry](), failed, "lacks a character"},
		{"packed", one(optional{"A", good.Posted, &good.Amount, nil}), into[entry](), failed, "the binary field line cannot be empty"},
		{"table", one(good), into[struct{ Amount float64 }](), refused, "sink copy: Amount is float64"},
		{"table", one(good), into[struct{ Amount int64 }](), refused, "use a pipeline.Decimal"},
		{"table", one(good), into[struct{ Memo string }](), refused, "there is no column Memo"},
		{"table", one(good), into[struct{ Line int8 }](), failed, "sink copy: row 1: Line: 300 does not fit int8"},
		{"table", one(optional{Posted: good.Posted}), into[entry](), failed, "row 1: Amount: the value is empty"},
	} {
		f := fixture{t, t.TempDir()}
		_, err := pipeline.Run(t.Context(), typed(journalPass(layouts[c.layout], copyView), c.source, map[string]pipeline.Sink{"copy": c.sink}), f.options("out"))
		if pipeline.ExitCode(err) != c.code || !strings.Contains(err.Error(), c.words) {
			t.Errorf("got exit code %d and %v; want %d and %q", pipeline.ExitCode(err), err, c.code, c.words)
		}
	}
}

func TestSourcesAndSinksMustNameSomething(t *testing.T) {
	f := fixture{t, t.TempDir()}
	pass := journalPass(tableOfEntries, copyView)
	_, err := pipeline.Run(t.Context(), typed(pass, one(entry{}), sinkOf("copi", new([]entry))), f.options("out"))
	f.fails(err, pipeline.ExitRefused, "sink copi: no such view runs (did you mean copy?)")
	_, err = pipeline.Check(typed(pass, one(entry{}), sinkOf("copy", new([]balance))))
	f.fails(err, pipeline.ExitRefused, "sink copy: Lines: there is no column Lines")
	misspelt := pass
	misspelt.Sources = map[string]pipeline.Source{"jornal": one(entry{})}
	_, err = pipeline.Check(misspelt)
	f.fails(err, pipeline.ExitRefused, "source jornal: the pass has no such file")
	withExit := typed(pass, one(entry{}), nil)
	withExit.Exits = []pipeline.Exit{{Name: "journal", Read: func(context.Context, pipeline.ExitUse, io.Writer) error { return nil }}}
	_, err = pipeline.Check(withExit)
	f.fails(err, pipeline.ExitRefused, "source journal: the file has a binding, an exit")
	pass.Bindings = []pipeline.Binding{{Name: "journal", Path: "other.csv"}}
	_, err = pipeline.Run(t.Context(), typed(pass, one(entry{}), nil), f.options("out"))
	f.fails(err, pipeline.ExitRefused, "the file has a binding")
	_, err = pipeline.Run(t.Context(), typed(exportedPass(), one(entry{}), nil), f.options("out"))
	f.fails(err, pipeline.ExitRefused, "typed rows are for pass files")
	exported := exportedPass()
	for _, view := range f.done(pipeline.Run(t.Context(), exported, f.options("out"))).Views {
		exported.Sinks = sinkOf(view.Name, new([]entry))
		_, err = pipeline.Check(exported)
		f.fails(err, pipeline.ExitRefused, "typed rows are for pass files")
	}
}

func TestAFailureOfEitherSidePublishesNothing(t *testing.T) {
	entries := randomEntries(30_000)
	endingWith := func(end func() error) pipeline.Source {
		return pipeline.FromSeq(func(yield func(entry, error) bool) {
			if !slices.ContainsFunc(entries, func(e entry) bool { return !yield(e, nil) }) {
				yield(entry{}, end())
			}
		})
	}
	const views = "views:\n  copy: {source: journal, columns: [account, posted, amount, line]}\n"
	lost := errors.New("the connection was lost")
	for _, layout := range []string{"table", "packed"} {
		f := fixture{t, t.TempDir()}
		ctx, cancel := context.WithCancel(t.Context())
		var got []entry
		for _, c := range []struct {
			end   func() error
			words string
		}{
			{func() error { return lost }, lost.Error()},
			{func() error { return io.EOF }, "EOF"},
			{func() error { return fmt.Errorf("query: %w", io.ErrUnexpectedEOF) }, "query: unexpected EOF"},
			{func() error { panic("oops") }, "the source panicked: oops"},
			{func() error { cancel(); return nil }, "the run was stopped"},
		} {
			_, err := pipeline.Run(ctx, typed(journalPass(layouts[layout], views), endingWith(c.end), sinkOf("copy", &got)), f.options("out"))
			f.fails(err, pipeline.ExitFailed, c.words)
			if got != nil || errors.Is(err, lost) != (c.words == lost.Error()) {
				t.Errorf("%d rows were delivered, with the error %v", len(got), err)
			}
		}
		cancel()
		refusing := map[string]pipeline.Sink{"copy": pipeline.ToFunc(func(entry) error { return lost })}
		report, err := pipeline.Run(t.Context(), typed(journalPass(layouts[layout], views), pipeline.FromSlice(entries), refusing), f.options("out"))
		if !errors.Is(err, lost) || report.InBalance || len(f.outputs("out")) > 0 {
			t.Errorf("got %v, and the outputs %v", err, f.outputs("out"))
		}
		_, err = pipeline.Run(t.Context(), typed(journalPass(layouts[layout], views[:len(views)-2]+", assert: line < 29999}\n"), pipeline.FromSlice(entries), sinkOf("copy", &got)), f.options("out"))
		if f.fails(err, pipeline.ExitFailed, "29999"); got != nil {
			t.Errorf("%d rows of a failed run were delivered", len(got))
		}
	}
}

// The second stage is the first to read the amount, so the run starts again without the bad row.
func TestARunThatStartsAgainDeliversOnce(t *testing.T) {
	const views = `lookups:
  known: {file: lines, match: {line: line}}
views:
  lines: {source: journal, columns: [{name: line, sort: asc}]}
  amounts: {source: journal, columns: [{name: line, value: known.line}, amount]}
`
	f := fixture{t, t.TempDir()}
	var got []struct{ Line int }
	options := f.options("out")
	pass := typed(journalPass(tableOfEntries, views), pipeline.FromSlice([]entry{{Line: 1}, {Line: 2, Amount: decimal("0.0001")}, {Line: 3}}), sinkOf("lines", &got))
	options.MaxRejects = 1
	report := f.done(pipeline.Run(t.Context(), pass, options))
	if rejects := f.tree("out/rejects"); fmt.Sprint(got) != "[{1} {3}]" || report.Rejected() != 1 || !strings.Contains(rejects["journal"], `"amount":0.0001`) {
		t.Errorf("got %v, with the rejects %v", got, rejects)
	}
}

func TestAnEndlessSourceEndsWithItsRun(t *testing.T) {
	f := fixture{t, t.TempDir()}
	pass := journalPass(tableOfEntries, copyView)
	pass.Parms = []string{"SOURCE_RECORD_LIMIT=5"}
	var got []entry
	returned := false
	f.done(pipeline.Run(t.Context(), typed(pass, pipeline.FromSeq(func(yield func(entry, error) bool) {
		for yield(entry{}, nil) {
			continue
		}
		returned = true
	}), sinkOf("copy", &got)), f.options("out")))
	if len(got) != 5 || !returned {
		t.Errorf("got %d rows, and the iterator has returned: %v", len(got), returned)
	}
}

func TestDecimal(t *testing.T) {
	d := decimal("-12.50")
	for decimals, want := range map[int]string{0: "0 false", 1: "-125 true", 4: "-125000 true", 30: "0 false", 38: "0 false", -1: "0 false"} {
		if got := fmt.Sprint(d.Units(decimals)); got != want {
			t.Errorf("with %d decimals: got %s, want %s", decimals, got, want)
		}
	}
	var scanned pipeline.Decimal
	if scanned.Scan(1.5) == nil || scanned.Scan("1e3") == nil || scanned.Scan([]byte("-12.5")) != nil || scanned.Cmp(d) != 0 || d.Cmp(pipeline.Decimal{}) != -1 || d.Rat().String() != "-25/2" {
		t.Errorf("got %v and %v", scanned, d.Rat())
	}
}

// BenchmarkTypedRows times a million rows: in alone, which are summed, and in and out, which are copied.
func BenchmarkTypedRows(b *testing.B) {
	entries := randomEntries(1_000_000)
	const sumView = "views:\n  sum: {source: journal, columns: [{name: account, sort: asc}, {name: posted, aggregate: max}, {name: amount, aggregate: sum}, {name: line, aggregate: sum}]}\n"
	discard := map[string]pipeline.Sink{"copy": pipeline.ToFunc(func(entry) error { return nil })}
	for _, layout := range []string{"table", "packed"} {
		run := func(views string, sinks map[string]pipeline.Sink) func(*testing.B) {
			return func(b *testing.B) {
				pass, options := typed(journalPass(layouts[layout], views), pipeline.FromSlice(entries), sinks), pipeline.Options{Out: b.TempDir()}
				for b.Loop() {
					report, err := pipeline.Run(b.Context(), pass, options)
					if err != nil {
						b.Fatal(err)
					}
					if last := report.Phases[len(report.Phases)-1]; sinks != nil {
						b.ReportMetric(last.Seconds, "s-delivering")
					}
				}
			}
		}
		b.Run(layout+"/in", run(sumView, nil))
		b.Run(layout+"/in-and-out", run(copyView, discard))
	}
}
