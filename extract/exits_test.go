package extract_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/pipeline"
)

// answering is a lookup exit that finds the records of a map, by key.
func answering(name string, records map[string]string) pipeline.Exit {
	return pipeline.Exit{Name: name, Open: exit.Func(func(call exit.Call) (exit.Answer, error) {
		if record, found := records[string(call.Data)]; found {
			return exit.Answer{Records: [][]byte{[]byte(record)}}, nil
		}
		return exit.Answer{Code: exit.NotFound}, nil
	}).Open}
}

// counting is a lookup exit whose record is the key and then the number of the call.
func counting() pipeline.Exit {
	return pipeline.Exit{Name: "ticket", Open: func(context.Context, exit.Use) (exit.Handler, error) {
		calls := 0
		return exit.Func(func(call exit.Call) (exit.Answer, error) {
			calls++
			return exit.Answer{Records: [][]byte{fmt.Appendf(nil, "%s,%d", call.Data, calls)}}, nil
		}), nil
	}}
}

// runExits runs the pass.yaml among some files, and returns the folder of its outputs.
func runExits(t *testing.T, files map[string]string, options pipeline.Options, exits ...pipeline.Exit) (string, *pipeline.Report, error) {
	t.Helper()
	dir, pass := folder(t, files)
	pass.Exits, options.Out = exits, dir
	report, err := pipeline.Run(t.Context(), pass, options)
	return dir, report, err
}

func wantFailure(t *testing.T, err error, code int, says string) {
	t.Helper()
	if pipeline.ExitCode(err) != code || !strings.Contains(err.Error(), says) {
		t.Errorf("the error is %v, want exit code %d with %q", err, code, says)
	}
}

const buyersPass = `
files:
  orders:
    paths: orders.csv
    fields: [{name: region}, {name: customer, type: number, decimals: 1}, {name: amount, type: number}, {name: boss, type: number}]
  customers:
    paths: customers.%s
    %s
    derived: {city: {value: town.name}, twice: {value: credit * 2}}
  towns: {paths: towns.csv, fields: [{name: region}, {name: name}]}
lookups:
  buyer: {file: customers, match: {region: region, id: customer}, where: credit < 900, optional: true}
  town: {file: towns, match: {region: region}}
  peer: {file: towns, match: {region: buyer.region}, optional: true}
views:
  joined:
    source: orders
    where: amount > 20
    columns: [customer, {name: name, value: buyer.name, default: NONE}, {name: twice, value: buyer.twice}, {name: city, value: buyer.city}, {name: peer, value: peer.name}]
  summed:
    source: orders
    where: amount < 70 AND ISFOUND(buyer) OR amount > 90
    columns: [{name: name, value: buyer.name, sort: asc}, {name: amount, aggregate: sum}, {name: credit, value: buyer.credit, default: 0, aggregate: sum}]
`

func TestAnExitGivesWhatItsFileGives(t *testing.T) {
	const cells = "fields: [{name: region}, {name: id, type: number}, {name: name}, {name: credit, type: number}]"
	for _, c := range []struct{ extension, declared, header, key, record string }{
		{"csv", cells, "region,id,name,credit\n", "%s,%d", `%s,%d,"N""%d",%d`},
		{"jsonl", cells, "", "%s,%d", `{"region":"%s","id":%d,"name":"Né%d","credit":%d}`},
		{"txt", "format: lines\n    fields: [{name: region, length: 2}, {name: id, type: zoned, length: 2, signed: false}, {name: name, length: 4}, {name: credit, type: zoned, length: 3}]",
			"", "%-2s%02d", "%-2s%02dN%03d%03d"},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		records, customers, orders := map[string]string{}, c.header, "region,customer,amount,boss\n,1,50,\nA,,50,\nLONG,1,50,\nA,-1,50,\nA,1.5,50,\nA,100,50,\n"
		for id := range 80 {
			region := []string{"A", "BC"}[id%2]
			record := fmt.Sprintf(c.record, region, id, random.IntN(20), random.IntN(1000))
			records[fmt.Sprintf(c.key, region, id)], customers = record, customers+record+"\n"
		}
		for range 5000 {
			orders += fmt.Sprintf("%s,%d,%d,\n", []string{"A", "BC"}[random.IntN(2)], random.IntN(90), random.IntN(100))
		}
		files := map[string]string{
			"pass.yaml": fmt.Sprintf(buyersPass, c.extension, c.declared), "orders.csv": orders, "customers." + c.extension: customers, "towns.csv": lines("region,name A,Ayr BC,Bath"),
		}
		outcome := func(batch int, exits ...pipeline.Exit) string {
			dir, report, err := runExits(t, files, pipeline.Options{BatchSize: batch}, exits...)
			if err != nil {
				t.Fatalf("%s: %v", c.extension, err)
			}
			counts := map[string]string{}
			for _, lookup := range report.Lookups {
				counts[lookup.Name] = fmt.Sprintf("%+v", lookup)
			}
			if exits != nil && report.Exits[0].Calls > 200 {
				t.Errorf("%s: equal keys made %d calls", c.extension, report.Exits[0].Calls)
			}
			return fmt.Sprintln(counts, read(t, dir, "summed.csv"), read(t, dir, "joined.csv"))
		}
		want := outcome(0)
		delete(files, "customers."+c.extension)
		for _, batch := range []int{0, 1, 7} {
			if got := outcome(batch, answering("buyer", records)); got != want || !strings.Contains(want, "NONE") || !strings.Contains(want, "Bath") {
				t.Errorf("%s, batches of %d: the exit gives\n%.1500s\nand the file\n%.1500s", c.extension, batch, got, want)
			}
		}
	}
}

const ratesPass = `
files:
  sales: {paths: sales.csv, fields: [{name: currency}, {name: sold, type: date}]}
  rates: {format: csv, fields: [{name: currency}, {name: since, type: date}, {name: rate, type: number}, {name: unused, type: number}], effective: {from: since}}
lookups:
  rate: {file: rates, match: {currency: currency}, as_of: sold}
views:
  priced: {source: sales, columns: [{name: rate, value: rate.rate}]}
`

func TestAnExitsMissesAndBadRecordsStopTheRun(t *testing.T) {
	files := map[string]string{"pass.yaml": ratesPass, "sales.csv": lines(`currency,sold "E,R",2026-03-01 USD,2026-03-02`)}
	for record, want := range map[string]string{
		"USD,2026-01-01,3,bad": "",
		"":                     `record 2: lookup rate found nothing for currency "USD", sold 2026-03-02: add that record to exit rate`,
		"USD,2026-01-01,x,1":   `in the record that exit rate gave for the key`,
		"USD,2026-01-01,3":     "it has 3 cells, but its file declares 4",
		"USD,2026-01-01,3,0,5": "it has 5 cells, but its file declares 4",
	} {
		records := map[string]string{`"E,R",2026-03-01`: "EUR,2026-01-01,2,0\n", "USD,2026-03-02": record}
		if record == "" {
			delete(records, "USD,2026-03-02")
		}
		// The event is sound, so it cannot be rejected for the exit's fault.
		dir, _, err := runExits(t, files, pipeline.Options{MaxRejects: 5}, answering("rate", records))
		if want != "" {
			wantFailure(t, err, pipeline.ExitFailed, want)
		} else if err != nil || read(t, dir, "priced.csv") != lines("rate 2 3") {
			t.Errorf("a bad value that no view uses gave %v", err)
		}
	}
	skipping := exit.Func(func(exit.Call) (exit.Answer, error) { return exit.Answer{Code: exit.Skip}, nil })
	_, _, err := runExits(t, files, pipeline.Options{}, pipeline.Exit{Name: "rate", Open: skipping.Open})
	wantFailure(t, err, pipeline.ExitFailed, "record 1: lookup exit rate gave code 8, which only an export's exit may")
}

const ticketsPass = `
files:
  events: {paths: events-*.csv, fields: [{name: k, type: number}, {name: v, type: number}]}
  tickets: {format: csv, fields: [{name: k, type: number}, {name: n, type: number}]}
  tags: {paths: tags.csv, fields: [{name: k, type: number}, {name: tag, type: number}]}
lookups:
  ticket: {file: tickets, match: {k: %s}, keeps_state: true}
  tagged: {file: tags, match: {k: k}, duplicates: all}
views:
%s`

func TestAnExitWithStateSeesTheRecordsThatReachItInOrder(t *testing.T) {
	const columns = "columns: [v, {name: n, value: ticket.n}, {name: again, value: ticket.n, default: 0}]"
	view := func(name, keys string) string { return fmt.Sprintf("  %s: {%s, %s}\n", name, keys, columns) }
	high, all := view("a", "source: events, where: v > 29"), view("a", "source: events")
	for name, c := range map[string]struct {
		key, views string
		// reaches says whether a record makes calls, and lists whether view a has it. It has so many rows.
		reaches, lists func(v int) bool
		rows           int
		// apart is set if each row makes a call, and piped if the state runs on through the partitions.
		apart, piped bool
	}{
		"one view":      {views: high, reaches: func(v int) bool { return v > 29 }},
		"two views":     {views: high + view("b", "source: events, where: v < 9"), reaches: func(v int) bool { return v > 29 || v < 9 }, lists: func(v int) bool { return v > 29 }},
		"first for all": {views: all + view("b", "source: events, where: v < 9")},
		"each record":   {views: view("a", "source: events, each: tagged, where: v > 29"), reaches: func(v int) bool { return v > 29 }, rows: 2},
		"each row":      {key: "tagged.tag", views: view("a", "source: events, each: tagged"), rows: 2, apart: true},
		"a pipe":        {views: "  p: {source: events, columns: all, output: none}\n" + view("a", "source: p"), piped: true},
		"a later stage": {views: "  p: {source: events, columns: [{name: k, sort: asc}, v], output: none}\n" + view("a", "source: p"), piped: true},
	} {
		if c.key == "" {
			c.key = "k"
		}
		files := map[string]string{"pass.yaml": fmt.Sprintf(ticketsPass, c.key, c.views), "tags.csv": lines("k,tag 1,5 1,6")}
		random, want, calls := rand.New(rand.NewPCG(3, 4)), []string{"v,n,again"}, 0
		for partition := range 3 {
			events := []string{"k,v"}
			if !c.piped {
				calls = 0
			}
			for range 2500 {
				v := random.IntN(100)
				events = append(events, fmt.Sprint("1,", v))
				for row := 0; row < max(c.rows, 1) && (c.reaches == nil || c.reaches(v)); row++ {
					if row == 0 || c.apart {
						calls++
					}
					if c.lists == nil || c.lists(v) {
						want = append(want, fmt.Sprintf("%d,%d,%[2]d", v, calls))
					}
				}
			}
			files[fmt.Sprintf("events-%d.csv", partition)] = strings.Join(events, "\n")
		}
		for _, options := range []pipeline.Options{{Threads: 3}, {Threads: 1, BatchSize: 7, MaxRejects: 1}} {
			dir, _, err := runExits(t, files, options, counting())
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if got := read(t, dir, "a.csv"); got != strings.Join(want, "\n")+"\n" {
				t.Errorf("%s, with %d threads: got\n%.100s\nwant %q", name, options.Threads, got, want[:10])
			}
		}
	}
}

func TestAnExitsStateOwesNothingToARejectedRecord(t *testing.T) {
	files := map[string]string{
		"pass.yaml":    fmt.Sprintf(ticketsPass, "k", "  a: {source: events, columns: [{name: n, value: ticket.n}, v]}"),
		"events-1.csv": lines("k,v 1,10 1,bad bad,30 1 1,50"),
	}
	dir, report, err := runExits(t, files, pipeline.Options{MaxRejects: 3}, counting())
	if err != nil {
		t.Fatal(err)
	}
	if got := read(t, dir, "a.csv") + read(t, dir, "rejects", "events-1.csv"); got != lines("n,v 1,10 2,50 k,v 1,bad bad,30 1") || report.Exits[0].Calls != 2 {
		t.Errorf("got %q after %+v", got, report.Exits)
	}
}

// closing counts its closes, which fail.
type closing struct {
	exit.Func
	closes *atomic.Int64
}

func (c closing) Close() error { return errors.New("close " + strconv.FormatInt(c.closes.Add(1), 10)) }

func TestAnExitThatFailsToCloseFailsTheRun(t *testing.T) {
	for _, declared := range []string{"keeps_state: true", "keeps_state: false"} {
		pass := fmt.Sprintf(ticketsPass, "k", "  a: {source: events, columns: [{name: n, value: ticket.n}]}")
		files := map[string]string{"pass.yaml": strings.Replace(pass, "keeps_state: true", declared, 1), "events-1.csv": lines("k,v 1,1")}
		handler := closing{func(exit.Call) (exit.Answer, error) { return exit.Answer{Records: [][]byte{[]byte("1,1")}}, nil }, new(atomic.Int64)}
		_, _, err := runExits(t, files, pipeline.Options{}, pipeline.Exit{Name: "ticket", Open: func(context.Context, exit.Use) (exit.Handler, error) { return handler, nil }})
		wantFailure(t, err, pipeline.ExitFailed, "close 1")
	}
}

func TestMoreKeysThanTheCacheHolds(t *testing.T) {
	for _, repeats := range []int{1, 2} {
		events, total := []string{"k,v"}, 0
		for k := range 120_000 * repeats {
			events, total = append(events, fmt.Sprint(k/repeats, ",0")), total+k/repeats
		}
		pass := fmt.Sprintf(ticketsPass, "k", "  a: {source: events, columns: [{name: k, value: ticket.k, aggregate: sum}]}")
		files := map[string]string{"pass.yaml": strings.Replace(pass, ", keeps_state: true", "", 1), "events-1.csv": strings.Join(events, "\n")}
		dir, _, err := runExits(t, files, pipeline.Options{Threads: 1}, counting())
		if err != nil || read(t, dir, "a.csv") != fmt.Sprintf("k\n%d\n", total) {
			t.Errorf("each key %d times: %v", repeats, err)
		}
	}
}

func TestLookupsThatAnExitCannotAnswer(t *testing.T) {
	const plain = "  a: {source: events, columns: [{name: n, value: ticket.n}]}"
	for _, c := range []struct{ old, changed, views, want string }{
		{"keeps_state: true", "duplicates: all", plain, "gives only one record"},
		{"keeps_state: true", "between: {value: v, from: n}", plain, "cannot have between"},
		{"{k: k}, keeps", `{"{k} + 1": k}, keeps`, plain, "fields that tickets stores"},
		{"", "", "  a: {source: {unmatched: ticket}, columns: all}", "could be unmatched"},
		{"", "", "  a: {source: events, columns: [{name: n, value: PRIOR(number)}]}", "cannot be called again for PRIOR"},
		{"name: n, type: number}]", "name: m, type: number}], derived: {n: {value: PRIOR(m)}}", plain, "one record at a time"},
	} {
		pass := strings.Replace(fmt.Sprintf(ticketsPass, "k", c.views), c.old, c.changed, 1)
		if strings.Contains(c.views, "PRIOR") {
			pass = strings.Replace(pass, "name: v, type: number}]", "name: v, type: number}], derived: {number: {value: ticket.n}}", 1)
		}
		_, _, err := runExits(t, map[string]string{"pass.yaml": pass, "events-1.csv": "k,v"}, pipeline.Options{}, counting())
		wantFailure(t, err, pipeline.ExitRefused, c.want)
	}
	_, _, err := runExits(t, map[string]string{"pass.yaml": fmt.Sprintf(ticketsPass, "k", plain)}, pipeline.Options{})
	wantFailure(t, err, pipeline.ExitRefused, "--exit ticket=COMMAND")
}
