package main

import "fmt"

// figure is what a case works out from its results.
type figure uint8

const (
	// byteCost is the time for each byte read, less what is set aside, as a multiple of the baseline's.
	byteCost figure = iota
	// timeRatio is the time as a multiple of the baseline's, and speedUp the inverse.
	timeRatio
	speedUp
	// seconds is the time itself.
	seconds
	// memoryUsed is the peak as a share of --memory.
	memoryUsed
	// serialShare is the percentage of a profile that only one thread at a time can do, and
	// writingShare that which the system spends writing files.
	serialShare
	writingShare
)

// likeness is how a case's outputs must agree with its baseline's.
type likeness uint8

const (
	// sameBytes: every output of the baseline.
	sameBytes likeness = iota
	// sameRows: the rows that each view wrote, where the format or the values differ.
	sameRows
	// inBalance asks only what every run must do.
	inBalance
)

// benchCase is one line of a table.
type benchCase struct {
	name, about   string
	job, baseline job
	likeness      likeness
	// goal is 0 for a figure that is only shown.
	goal float64
}

// section is one table.
type section struct {
	title, figureName string
	figure            figure
	cases             []benchCase
}

// sections returns all the cases for that many rows.
func sections(rows, threads int) []section {
	whole, tenth := feed{rows, plain}, feed{rows / 10, plain}
	night, sort, convert := freightJob(whole, mixed), freightJob(whole, listing), freightJob(whole, conversion)
	fifty, fiveHundred := freightJob(tenth, manyViews(50)), freightJob(tenth, manyViews(500))
	twisted := func(t twist, about string, l likeness) benchCase {
		return benchCase{string(t), about, freightJob(feed{rows, t}, mixed), night, l, 3}
	}
	twistedSort := func(t twist, l likeness) benchCase {
		return benchCase{string(t) + "-sort", "the same, all sorted", freightJob(feed{rows, t}, listing), sort, l, 3}
	}
	printed := func(name, about string, f feed, views, output string, goal float64) benchCase {
		return benchCase{name, about, freightJobTo(f, views, output), freightJob(f, views), sameRows, goal}
	}
	by := func(w way) func(*job) { return func(j *job) { j.way = w } }
	within := func(name, about string, j job, megabytes int) benchCase {
		return benchCase{fmt.Sprintf("%s-%dmb", name, megabytes), about, j.with(func(j *job) { j.megabytes = megabytes }), j, sameBytes, 1}
	}
	threaded := func(name, about string, j job) benchCase {
		return benchCase{name + "-threads", about, j, j.with(func(j *job) { j.threads = 1 }), sameBytes, 0.9 * float64(threads)}
	}
	profiled := func(suffix string) []benchCase {
		return []benchCase{
			{name: "mixed" + suffix, about: "the five views", job: night},
			{name: "sort" + suffix, about: "every record sorted", job: sort},
			{name: "convert" + suffix, about: "printing every field", job: convert},
			{name: "views" + suffix, about: "500 views on a tenth of the rows", job: fiveHundred},
		}
	}

	inOrder := feed{rows, sorted}
	merged := freightJob(inOrder, mixed).with(func(j *job) { j.text = freightPass(inOrder, mixed, "csv", true) })
	rejecting := freightJob(feed{rows, damaged}, mixed).with(func(j *job) { j.flags = []string{"--max-rejects", fmt.Sprint(rows)} })
	byCopybook := twisted(copybook, "a copybook in place of listed fields", sameBytes)
	byCopybook.goal = 1.1
	const splitByCountry = "{format: csv, split_by: country}"

	return []section{
		{"Inputs", "cost a byte", byteCost, []benchCase{
			twisted(variable, "variable records", sameBytes),
			twisted(longRecords, "2,000-byte records", inBalance),
			twistedSort(longRecords, inBalance),
			twisted(wideAmounts, "amounts of 20 to 24 digits", sameRows),
			twistedSort(wideAmounts, sameRows),
			twisted(largeReference, "a reference row for every record", sameBytes),
			twisted(longKeys, "80-byte text keys", sameRows),
			twistedSort(longKeys, sameRows),
			twisted(equalKeys, "one shipper has every record", inBalance),
			twistedSort(equalKeys, sameRows),
			{"equal-keys-first", "the same, as one group with `first` and `last`", freightJob(feed{rows, equalKeys}, firstAndLast), freightJob(whole, firstAndLast), inBalance, 3},
			twisted(sorted, "input in key order", sameRows),
			twistedSort(sorted, sameBytes),
			{"merge", "the same, with `merge: true`", merged, freightJob(inOrder, mixed), sameBytes, 3},
			twisted(oneFile, "one file", sameBytes),
			twisted(manyFiles, "1,000 files", sameBytes),
			twisted(gzipped, "gzip, decompression aside", sameBytes),
			twisted(zstandard, "zstd, decompression aside", sameBytes),
			twisted(lines, "lines of text", sameBytes),
			twisted(csv, "CSV", sameBytes),
			byCopybook,
			twisted(carried, "headers and details, with `carry`", sameBytes),
			twisted(tabled, "tables of eight, with `each`", sameBytes),
			{"prior", "one more view, with `PRIOR`", freightJob(whole, mixed+changes), night, sameBytes, 3},
			{"rejects", "one record in 1,000 rejected", rejecting, night, sameBytes, 3},
		}},
		{"Outputs", "against CSV", byteCost, []benchCase{
			printed("report", "the five views as printed reports", whole, mixed, "report", 3),
			printed("report-sort", "every record, sorted and subtotalled", whole, listing, "report", 3),
			printed("jsonl", "every field as JSON lines", whole, conversion, "jsonl", 3),
			printed("parquet", "every field as Parquet", whole, conversion, "parquet", 3),
			printed("fixed", "every field as EBCDIC records", whole, conversion, "{format: fixed, encoding: cp037}", 3),
			printed("split", "every field, split into 18 files", whole, conversion, splitByCountry, 3),
			printed("csv-zstd", "a tenth of the rows as `.csv.zst`", tenth, conversion, "{format: csv, path: all.csv.zst}", 0),
			printed("csv-gzip", "a tenth of the rows as `.csv.gz`", tenth, conversion, "{format: csv, path: all.csv.gz}", 0),
			printed("xlsx", "a tenth, sorted, as a workbook", tenth, listing, "xlsx", 0),
			printed("html", "a tenth, sorted, as a page", tenth, listing, "html", 0),
		}},
		{"Other ways to run", "against `run`", byteCost, []benchCase{
			{"extract-format", "`extract` and `format`, extract files aside", night.with(by(byExtractAndFormat)), night, sameBytes, 1.5},
			{"extract-format-sort", "the same, all sorted", sort.with(by(byExtractAndFormat)), sort, sameBytes, 1.5},
			{"api", "the Go API", night.with(by(byAPI)), night, sameBytes, 1.2},
			{"export", "a Workbench export against its pass file", ledgerJob(rows, true), ledgerJob(rows, false), inBalance, 3},
		}},
		{"Growth", "times as long", timeRatio, []benchCase{
			{"rows", "ten times the rows", night, freightJob(tenth, mixed), inBalance, 11},
			{"rows-convert", "the same, printing every field", convert, freightJob(tenth, conversion), inBalance, 11},
			{"rows-sort", "the same, all sorted", sort, freightJob(tenth, listing), inBalance, 13},
			{"views", "500 views against 50, on a tenth of the rows", fiveHundred, fifty, sameBytes, 10},
			{"views-compile", "the same, only compiled", fiveHundred.with(by(byExplain)), fifty.with(by(byExplain)), inBalance, 10},
		}},
		{"Compiling", "seconds", seconds, []benchCase{
			{name: "compile", about: "500 views, to a listed logic table", job: fiveHundred.with(by(byExplain)), goal: 1},
		}},
		{"Memory", "peak / `--memory`", memoryUsed, []benchCase{
			within("mixed", "the five views", night, 64),
			within("sort", "every record sorted", sort, 256),
			within("sort", "every record sorted", sort, 64),
			within("report", "the same as a report", freightJobTo(whole, listing, "report"), 64),
			within("parquet", "every field as Parquet", freightJobTo(whole, conversion, "parquet"), 64),
			within("split", "every field, split", freightJobTo(whole, conversion, splitByCountry), 64),
			within("xlsx", "a tenth as a workbook", freightJobTo(tenth, listing, "xlsx"), 64),
			within("50-views", "50 views on a tenth of the rows", fifty, 64),
			within("500-views", "500 views on a tenth", fiveHundred, 256),
			within("500-views", "500 views on a hundredth", freightJob(feed{rows / 100, plain}, manyViews(500)), 64),
			within("reference", "a reference row for every record", freightJob(feed{rows, largeReference}, mixed), max(rows/1000*16/100, 64)),
		}},
		{"Threads", "speed-up", speedUp, []benchCase{
			threaded("mixed", "the five views", night),
			threaded("sort", "every record sorted", sort),
			threaded("convert", "printing every field", convert),
			threaded("views", "500 views on a tenth of the rows", fiveHundred),
		}},
		{"Serial share", "% of CPU time", serialShare, profiled("-serial")},
		{"Writing files", "% of CPU time", writingShare, profiled("-writing")},
	}
}
