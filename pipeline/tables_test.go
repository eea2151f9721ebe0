package pipeline_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
)

const (
	tableFields = `[item, {name: sold, date: "CCYY-MM-DD HH:NN:SS"}, {name: due, type: date}, {name: amount, type: number, decimals: 2}]`
	// tableViews read a file as a source, in order and with the record before, and as a reference.
	tableViews = `
lookups: {same: {file: feed, match: {item: item}}}
views:
  rows: {source: feed, columns: [record_number, item, sold, due, amount, {name: before, value: PRIOR(amount)}, {name: again, value: same.due}]}
`
)

// sendTables writes so many rows of feed.csv in each format, into the folder sent.
func sendTables(t *testing.T, rows int) fixture {
	f := fixture{t, t.TempDir()}
	feed := "item,sold,due,amount\n"
	for i := range rows {
		feed += fmt.Sprintf("\"%03d, é\",2026-01-31 10:20:%02d,%s,%d.%02d\n", i, i%60, []string{"1899-12-31", "2026-02-28", ""}[i%3], i*i-50, i%100)
	}
	f.plant("feed.csv", feed)
	f.plant("send.yaml", "files: {feed: {paths: feed.csv, fields: "+tableFields+"}}\nviews: {feed_out: {source: feed, columns: all, output: [parquet, xlsx, {format: jsonl, trailer: count}]}}")
	f.done(f.try(f.feeding("send.yaml"), "sent"))
	return f
}

func TestEveryFormatReadsAsItsCSV(t *testing.T) {
	f := sendTables(t, 5000)
	f.plant("pass.yaml", "files: {feed: {paths: feed.csv, fields: "+tableFields+"}}"+tableViews)
	f.run("csv")
	for _, file := range []string{
		"{paths: sent/*.parquet}", "{paths: sent/*.parquet, fields: [item, sold, due, amount]}", "{paths: sent/*.parquet, invalid: empty, empty: n/a, fields: " + tableFields + "}",
		"{paths: sent/*.jsonl, fields: " + tableFields + "}", "{paths: sent/*.xlsx, fields: " + tableFields + "}",
		`{paths: sent/*.xlsx, decimal: ",", thousands: ".", fields: ` + strings.Replace(tableFields, "CCYY-MM-DD", "DD/MM/CCYY", 1) + "}",
	} {
		f.plant("pass.yaml", "files: {feed: "+file+"}"+tableViews)
		whole := f.run("whole")
		f.sameOutputs(f.outputs("whole"), f.outputs("csv"))
		for part := 1; part <= 3; part++ {
			f.extract(fmt.Sprint(part), f.pass(), pipeline.Share{Part: part, Parts: 3})
		}
		joined := f.done(f.format("joined", "1", "2", "3"))
		f.sameOutputs(f.outputs("joined"), f.outputs("csv"))
		if whole.Sources[0] != joined.Sources[0] || whole.Sources[0].Checksum == "" {
			t.Errorf("%s: a run read %+v, and its shares %+v", file, whole.Sources[0], joined.Sources[0])
		}
		var listing strings.Builder
		f.must(pipeline.Dump(t.Context(), whole.Sources[0].Path, &listing, pipeline.DumpOptions{Layout: f.pass(), Skip: 1, Limit: 1}))
		for _, want := range []string{"record 2", "001, é", "2026-01-31T10:20:01", "2026-02-28", "-49.01"} {
			if !strings.Contains(listing.String(), want) {
				t.Errorf("%s: the dump lacks %s:\n%s", file, want, listing.String())
			}
		}
	}
}

func TestRejectsOfEveryFormatCanBeCorrected(t *testing.T) {
	f := newFeed(t)
	f.plant("feed.csv", "item,amount\nDesk,10.25\nLamp,4.5O\n")
	f.plant("send.yaml", "files: {feed: {paths: feed.csv, fields: [item, amount]}}\nviews: {sales: {source: feed, columns: all, output: [parquet, xlsx, jsonl]}}")
	f.done(f.try(f.feeding("send.yaml"), "sent"))
	for format, rejects := range map[string]string{"parquet": "sales.parquet.csv", "xlsx": "sales.xlsx.csv", "jsonl": "sales.jsonl"} {
		f.plant("pass.yaml", strings.Replace(fmt.Sprintf(feedPass, ""), "format: csv, paths: feed.csv", "paths: sent/sales."+format, 1))
		_, err := f.try(f.pass(), format)
		f.fails(err, pipeline.ExitFailed, "record 2: "+map[string]string{"xlsx": "sheet sales, row 3: "}[format]+"field amount")
		options := f.options(format)
		options.MaxRejects = 1
		f.done(pipeline.Run(t.Context(), f.pass(), options))
		f.plant(rejects, strings.Replace(f.tree(format)["rejects/"+rejects], "4.5O", "4.50", 1))
		f.done(f.try(f.feeding("pass.yaml", rejects), "corrected"))
		if got := f.tree("corrected")["sub/items.csv"]; got != "item,amount\nLamp,4.50\n" {
			t.Errorf("%s: got %q", format, got)
		}
	}
}

func TestParquetFilesOfDifferentScalesAndMistakes(t *testing.T) {
	f := newFeed(t)
	for i, amount := range []string{"1.5", "-0.125"} {
		f.plant("feed.csv", "item,amount\nDesk,"+amount+"\n")
		f.plant("send.yaml", fmt.Sprintf("files: {feed: {paths: feed.csv, fields: [item, {name: amount, type: number, decimals: %d}]}}\n"+
			"views: {sales: {source: feed, columns: all, output: parquet}}", 1+2*i))
		f.done(f.try(f.feeding("send.yaml"), fmt.Sprint("month", i)))
	}
	try := func(file string) error {
		f.plant("pass.yaml", "files: {feed: "+file+"}\nviews: {total: {source: feed, columns: [{name: amount, aggregate: sum}]}}")
		_, err := f.try(f.pass(), "out")
		return err
	}
	if f.must(try("{paths: month*/sales.parquet}")); f.tree("out")["total.csv"] != "amount\n1.375\n" {
		t.Errorf("got %q", f.tree("out")["total.csv"])
	}
	f.fails(try("{paths: month*/sales.parquet, fields: [{name: amount, decimals: 2}]}"), pipeline.ExitFailed, "field amount")
	f.fails(try("{paths: month0/sales.parquet, fields: [amount, clerk]}"), pipeline.ExitRefused, "no column clerk (it has item, amount)")
	f.fails(try("{paths: month9/sales.parquet}"), pipeline.ExitRefused, "there is no file")
	f.fails(try("{paths: feed.csv, format: parquet}"), pipeline.ExitRefused, "not a Parquet file")

	// Whole extracts take their types from different files, so their numbers must not be added as they stand.
	f.must(try("{paths: month*/sales.parquet}"))
	for _, month := range []string{"month0", "month1"} {
		f.extract("of-"+month, f.feeding("pass.yaml", month+"/sales.parquet"), pipeline.Share{})
	}
	_, err := f.format("out", "of-month0", "of-month1")
	f.fails(err, pipeline.ExitFailed, "differ")
}

func TestAWorkbookHasTheRulesOfACSV(t *testing.T) {
	book := excelize.NewFile()
	for cell, row := range map[string][]any{
		"B1": {"Sales, January"}, "B3": {"Item", "Amount"}, "B4": {"Desk", 10.25}, "B5": {"Lamp", 19.5, nil, "checked"}, "B7": {"Total", 29.75}, "B8": {"Checked, twice", 1},
	} {
		if err := book.SetSheetRow("Sheet1", cell, &row); err != nil {
			t.Fatal(err)
		}
	}
	var file bytes.Buffer
	f := newFeed(t)
	f.must(book.Write(&file))
	f.plant("feed.xlsx", file.String())
	plant := func(keys string) {
		f.plant("pass.yaml", strings.Replace(fmt.Sprintf(feedPass, keys), "format: csv, paths: feed.csv", "paths: feed.xlsx", 1))
	}
	plant("")
	_, err := f.try(f.pass(), "out")
	f.fails(err, pipeline.ExitFailed, "skip")
	plant(", skip: ['^,Total,', '^,Checked, twice,']")
	if source := f.run("out").Sources[0]; source.Records != 2 || source.Titles != 1 || source.Skipped != 2 || f.tree("out")["sub/items.csv"] != feedRows {
		t.Errorf("got %+v", source)
	}
}

func TestInitReadsEveryFormat(t *testing.T) {
	f := sendTables(t, 30)
	f.plant("odd.json", `{"id":1,"ID":"a","party":{"name":"Ann"},"mixed":{"a":1},"rate":1e-3}`+"\n"+`{"id":2,"party":null,"mixed":"x","late":true}`)
	for data, want := range map[string]string{
		"sent/feed_out.parquet": "\"001, é\",2026-01-31T10:20:01,2026-02-28,-49.01\n", "sent/feed_out.jsonl": "\"001, é\",2026-01-31T10:20:01,2026-02-28,-49.01\n",
		"sent/feed_out.xlsx": "\"001, é\",2026-01-31T10:20:01,2026-02-28,-49.01\n",
		"odd.json":           "id,id_2,party_name,mixed,rate,late\n1,a,Ann,\"{\"\"a\"\":1}\",0.001,\n2,,,x,,true\n",
	} {
		f.must(author.Init(t.Context(), f.path(data+".yaml"), author.InitOptions{Data: f.path(data)}))
		f.done(f.try(f.feeding(data+".yaml"), "out"))
		if got := f.tree("out")["records.csv"]; !strings.Contains(got, want) {
			t.Errorf("%s: got\n%s", data, got)
		}
	}
}
