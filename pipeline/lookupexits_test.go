package pipeline_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/pipeline"
)

const ticketsPass = `
files:
  events: {paths: events-*.csv, fields: [{name: k, type: number}, {name: v, type: number}]}
  tickets: {format: csv, fields: [{name: k, type: number}, {name: n, type: number}]}
  tags: {paths: tags.csv, fields: [{name: k, type: number}, {name: tag, type: number}]}
lookups:
  ticket: {file: tickets, match: {k: %s}, keeps_state: %t}
  tagged: {file: tags, match: {k: k}, duplicates: all}
views:
%s`

// ticketViews share the lookup, and the last of them runs in a later stage.
const ticketViews = `
  low: {source: events, where: v < 3, columns: [v, {name: n, value: ticket.n}]}
  high: {source: events, where: v > 5, columns: [{name: k, sort: asc}, {name: n, value: ticket.n, aggregate: sum}]}
  last: {source: events, where: v = 9, columns: [{name: k, sort: asc}, {name: n, value: ticket.n, aggregate: sum}]}
  all: {source: high, columns: [{name: n, aggregate: sum}]}
`

// tickets has two partitions of about so many events, whose k counts to 3 and whose v counts to 9.
func tickets(t *testing.T, events int, key string, keepsState bool, views string) fixture {
	f := fixture{t, t.TempDir()}
	f.plant("pass.yaml", fmt.Sprintf(ticketsPass, key, keepsState, views))
	f.plant("tags.csv", "k,tag\n0,1\n1,1\n2,1\n3,5\n3,6\n")
	text := []byte("k,v\n")
	for i := range events {
		text = fmt.Appendf(text, "%d,%d\n", i%4, i%10)
	}
	f.plant("events-1.csv", string(text))
	f.plant("events-2.csv", string(text)+"0,4\n")
	return f
}

// ticketing answers a key with the key and the number of the call.
var ticketing = pipeline.Exit{Name: "ticket", Open: func(context.Context, exit.Use) (exit.Handler, error) {
	calls := 0
	return exit.Func(func(call exit.Call) (exit.Answer, error) {
		calls++
		return exit.Answer{Records: [][]byte{fmt.Appendf(nil, "%s,%d", call.Data, calls)}}, nil
	}), nil
}}

func TestAFailedLookupExitPublishesNothing(t *testing.T) {
	for _, keepsState := range []bool{false, true} {
		f := tickets(t, 3000, "k", keepsState, "  a: {source: events, where: ISFOUND(ticket), columns: [v]}")
		for i, c := range []struct{ steps, want string }{
			{"until:2 say:lost kill", "its standard error ends:\n  LOST"},
			{"until:2", "the program ended without an answer"},
			{"serve:1 end:1", "exit status 1"},
			{"serve:2", "a lookup gives one record"},
			{"hang", "the program was silent"},
			{"flood", "to its standard error"},
			{"code:16", "aborted the run"},
		} {
			out, pass := fmt.Sprint("out", i), f.passWith(program("ticket", strings.Fields(c.steps)...))
			if c.steps == "hang" {
				pass.ExitTimeout = 200 * time.Millisecond
			}
			options := f.options(out)
			options.MaxRejects = 10 // A failure is no bad record.
			report, err := pipeline.Run(t.Context(), pass, options)
			f.fails(err, pipeline.ExitFailed, "lookup exit ticket")
			f.fails(err, pipeline.ExitFailed, c.want)
			if report.InBalance || len(f.outputs(out)) > 0 {
				t.Errorf("%s: something was published", c.steps)
			}
		}
	}
}

func TestAGoExitMayAppendToItsKeyAndMayPanic(t *testing.T) {
	f := tickets(t, 4, "k", false, "  a: {source: events, columns: [k, ticket.n]}")
	run := func(out string, answer exit.Func) error {
		_, err := pipeline.Run(t.Context(), f.passWith(pipeline.Exit{Name: "ticket", Open: answer.Open}), f.options(out))
		return err
	}
	err := run("out", func(call exit.Call) (exit.Answer, error) {
		return exit.Answer{Records: [][]byte{append(append(call.Data, ','), call.Data...)}}, nil
	})
	if got := f.outputs("out")["a.csv"]; err != nil || !strings.Contains(got, "\n0,0\n1,1\n2,2\n3,3\n") {
		t.Errorf("got %q, %v", got, err)
	}
	f.fails(run("failed", func(exit.Call) (exit.Answer, error) { panic("lost") }), pipeline.ExitFailed, "it panicked: lost")
}

func TestSharesKeepALookupExitsState(t *testing.T) {
	f := tickets(t, 50_000, "k", true, strings.Split(ticketViews, "  all:")[0])
	pass := f.passWith(ticketing)
	whole := f.done(f.runWith("whole", ticketing))
	f.wantExits(whole, pipeline.ReportExit{Name: "ticket", Kind: "lookup", Opens: 2, Calls: 70_000, Records: 70_000})
	var shares []string
	for part := 1; part <= 3; part++ {
		shares = append(shares, fmt.Sprint("share", part))
		f.extract(shares[part-1], pass, pipeline.Share{Part: part, Parts: 3})
	}
	report := f.done(f.format("out", shares...))
	f.sameOutputs(f.outputs("out"), f.outputs("whole"))
	f.wantExits(report, whole.Exits...)
}

func TestDrillShowsWhatALookupExitGaveTheRun(t *testing.T) {
	lines := strings.SplitAfter(ticketViews, "\n")
	alone := lines[2] + lines[4]
	for _, c := range []struct{ view, key, views, refusal string }{
		{"high", "k", ticketViews, ""},
		{"last", "k", ticketViews, ""},
		{"all", "k", alone, ""},
		{"all", "k", ticketViews, "view high calls exit ticket as view low does"},
		{"last", "tagged.tag", strings.ReplaceAll(ticketViews, "events,", "events, each: tagged,"), ""},
		{"high", "tagged.tag", strings.ReplaceAll(alone, "events,", "events, each: tagged,"), "for each row of a record"},
	} {
		f := tickets(t, 40, c.key, true, c.views)
		f.done(f.runWith("out", ticketing))
		pass, keys := f.passWith(ticketing), map[string]string{"k": "3"}
		if pass.Views = []string{c.view}; c.view == "all" {
			keys = nil
		}
		drilled, err := pipeline.Drill(t.Context(), pass, keys, io.Discard, f.options("drilled"))
		if c.refusal != "" {
			f.fails(err, pipeline.ExitRefused, c.refusal)
			continue
		}
		f.must(err)
		rows := strings.Fields(f.outputs("out")[c.view+".csv"])
		if got, want := fmt.Sprint(drilled.Totals[0].AtExtract), strings.TrimPrefix(rows[len(rows)-1], "3,"); got != want {
			t.Errorf("the records behind view %s add up to %s, and its row has %s", c.view, got, want)
		}
	}
}

func TestALookupExitKeepsItsStateThroughAConcatenation(t *testing.T) {
	f := tickets(t, 3000, "k", true, "  a: {source: events, columns: [v, {name: n, value: ticket.n}]}")
	f.plant("pass.yaml", strings.Replace(f.tree(".")["pass.yaml"], "events-*.csv,", "events-*.csv, concatenate: true,", 1))
	f.wantExits(f.done(f.runWith("out", ticketing)), pipeline.ReportExit{Name: "ticket", Kind: "lookup", Opens: 1, Calls: 6001, Records: 6001})
}
