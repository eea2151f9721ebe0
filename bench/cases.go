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
	// cpuRatio and peakRatio are the CPU time and the peak as multiples of the baseline's.
	cpuRatio
	peakRatio
	// peakPerByte is what the peak grows by, for each byte more that is read than in the baseline.
	peakPerByte
	// callCost is the microseconds of CPU time, beyond the baseline's, for each record.
	callCost
	// footerSizeAtScale is the megabytes of a Parquet footer, in proportion, at 100 million rows.
	footerSizeAtScale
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

// workload is the feeds and the jobs that several tables share.
type workload struct {
	rows         int
	whole, tenth feed
	// These run on the whole feed: the five mixed views, the sorted listing, and the printing of every field.
	night, sort, convert job
	// These run that many summaries on the tenth.
	fifty, fiveHundred job
	// wideParquet copies 500 columns of a fiftieth of the rows.
	wideParquet job
}

// sections returns all the cases for that many rows.
func sections(rows, threads int) []section {
	whole, tenth := feed{rows, plain}, feed{rows / 10, plain}
	w := workload{
		rows: rows, whole: whole, tenth: tenth,
		night: freightJob(whole, mixed), sort: freightJob(whole, listing), convert: freightJob(whole, conversion),
		fifty: freightJob(tenth, manyViews(50)), fiveHundred: freightJob(tenth, manyViews(500)),
		wideParquet: wideJob(500, rows/50, "parquet"),
	}
	return []section{
		{"Against DuckDB", "times as fast", speedUp, w.againstDuckDB()},
		{"Inputs", "cost a byte", byteCost, w.inputs()},
		{"Outputs", "against CSV", byteCost, w.outputs()},
		{"Other ways to run", "against `run`", byteCost, w.ways()},
		{"Exits", "CPU µs a call", callCost, w.exits()},
		{"Growth", "times as long", timeRatio, w.growth()},
		{"Compiling", "seconds", seconds, w.compiling()},
		{"Memory", "peak / `--memory`", memoryUsed, w.memory()},
		{"Parquet footers", "MB at 100 million rows", footerSizeAtScale, w.footers()},
		{"Large references", "peak / fields read", peakPerByte, w.references()},
		{"Threads", "speed-up", speedUp, w.speedUps(threads)},
		{"Many cores: CPU time", "against 2 threads", cpuRatio, w.manyCores("cores-cpu", 1.5)},
		{"Many cores: memory", "against 2 threads", peakRatio, w.manyCores("cores-memory", 2)},
		{"Serial share", "% of CPU time", serialShare, w.profiled("-serial", 1)},
		{"Writing files", "% of CPU time", writingShare, w.profiled("-writing", 0)},
	}
}

func (w workload) inputs() []benchCase {
	twisted := func(t twist, about string, l likeness) benchCase {
		return benchCase{string(t), about, freightJob(feed{w.rows, t}, mixed), w.night, l, 3}
	}
	twistedSort := func(t twist, l likeness) benchCase {
		return benchCase{string(t) + "-sort", "the same, all sorted", freightJob(feed{w.rows, t}, listing), w.sort, l, 3}
	}
	inOrder := feed{w.rows, sorted}
	merged := freightJob(inOrder, mixed).with(func(j *job) { j.text = freightPass(inOrder, mixed, "csv", true) })
	rejecting := freightJob(feed{w.rows, damaged}, mixed).with(func(j *job) { j.flags = []string{"--max-rejects", fmt.Sprint(w.rows)} })
	byCopybook := twisted(copybook, "a copybook in place of listed fields", sameBytes)
	byCopybook.goal = 1.1
	return []benchCase{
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
		{"equal-keys-first", "the same, as one group with `first` and `last`", freightJob(feed{w.rows, equalKeys}, firstAndLast), freightJob(w.whole, firstAndLast), inBalance, 3},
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
		{"prior", "one more view, with `PRIOR`", freightJob(w.whole, mixed+changes), w.night, sameBytes, 3},
		{"rejects", "one record in 1,000 rejected", rejecting, w.night, sameBytes, 3},
	}
}

const splitByCountry = "{format: csv, split_by: country}"

func (w workload) outputs() []benchCase {
	printed := func(name, about string, f feed, views, output string, goal float64) benchCase {
		return benchCase{name, about, freightJobTo(f, views, output), freightJob(f, views), sameRows, goal}
	}
	return []benchCase{
		printed("report", "the five views as printed reports", w.whole, mixed, "report", 3),
		printed("report-sort", "every record, sorted and subtotalled", w.whole, listing, "report", 3),
		printed("jsonl", "every field as JSON lines", w.whole, conversion, "jsonl", 3),
		printed("parquet", "every field as Parquet", w.whole, conversion, "parquet", 3),
		printed("fixed", "every field as EBCDIC records", w.whole, conversion, "{format: fixed, encoding: cp037}", 3),
		printed("split", "every field, split into 18 files", w.whole, conversion, splitByCountry, 3),
		printed("csv-zstd", "a tenth of the rows as `.csv.zst`", w.tenth, conversion, "{format: csv, path: all.csv.zst}", 0),
		printed("csv-gzip", "a tenth of the rows as `.csv.gz`", w.tenth, conversion, "{format: csv, path: all.csv.gz}", 0),
		printed("xlsx", "a tenth, sorted, as a workbook", w.tenth, listing, "xlsx", 0),
		printed("html", "a tenth, sorted, as a page", w.tenth, listing, "html", 0),
	}
}

func (w workload) ways() []benchCase {
	return []benchCase{
		{"extract-format", "`extract` and `format`, extract files aside", w.night.by(byExtractAndFormat), w.night, sameBytes, 1.3},
		{"extract-format-sort", "the same, all sorted", w.sort.by(byExtractAndFormat), w.sort, sameBytes, 1.3},
		{"api", "the Go API", w.night.by(byAPI), w.night, sameBytes, 1.2},
		{"export", "a Workbench export against its pass file", ledgerJob(w.rows, true), ledgerJob(w.rows, false), inBalance, 3},
	}
}

func (w workload) growth() []benchCase {
	widened := func(name, about string, rows int) benchCase {
		return benchCase{name, about, wideJob(4000, rows, "csv"), wideJob(500, 8*rows, "csv"), inBalance, 2}
	}
	return []benchCase{
		{"rows", "ten times the rows", w.night, freightJob(w.tenth, mixed), inBalance, 11},
		{"rows-convert", "the same, printing every field", w.convert, freightJob(w.tenth, conversion), inBalance, 11},
		{"rows-sort", "the same, all sorted", w.sort, freightJob(w.tenth, listing), inBalance, 13},
		{"views", "500 views against 50, on a tenth of the rows", w.fiveHundred, w.fifty, sameBytes, 10},
		{"views-compile", "the same, only compiled", w.fiveHundred.by(byExplain), w.fifty.by(byExplain), inBalance, 10},
		widened("columns", "as many cells in 4,000 columns as in 500", w.rows/5000+1),
		widened("columns-long", "the same, with ten times the cells", w.rows/500),
	}
}

func (w workload) compiling() []benchCase {
	return []benchCase{
		{name: "compile", about: "500 views, to a listed logic table", job: w.fiveHundred.by(byExplain), goal: 1},
		{name: "chain", about: "1,000 derived fields, each naming the one before twice, run on one record", job: chainJob(1000), goal: 1},
	}
}

func (w workload) memory() []benchCase {
	within := func(name, about string, j job, megabytes int) benchCase {
		return benchCase{fmt.Sprintf("%s-%dmb", name, megabytes), about, j.with(func(j *job) { j.megabytes = megabytes }), j, sameBytes, 1}
	}
	hundredth, few := feed{w.rows / 100, plain}, feed{w.rows / 500, plain}
	return []benchCase{
		within("mixed", "the five views", w.night, 64),
		within("sort", "every record sorted", w.sort, 256),
		within("sort", "every record sorted", w.sort, 64),
		within("report", "the same as a report", freightJobTo(w.whole, listing, "report"), 64),
		within("parquet", "every field as Parquet", freightJobTo(w.whole, conversion, "parquet"), 64),
		within("split", "every field, split", freightJobTo(w.whole, conversion, splitByCountry), 64),
		within("xlsx", "a tenth as a workbook", freightJobTo(w.tenth, listing, "xlsx"), 64),
		within("50-views", "50 views on a tenth of the rows", w.fifty, 64),
		within("500-views", "500 views on a tenth", w.fiveHundred, 256),
		within("500-views", "500 views on a hundredth", freightJob(hundredth, manyViews(500)), 64),
		within("40-parquet", "40 Parquet files, each of a hundredth", copies(hundredth, 40, "parquet", "parquet"), 64),
		within("100-gzip", "100 `.csv.gz` files, each of a five-hundredth", copies(few, 100, "csv", "csv.gz"), 64),
		within("100-xlsx", "100 workbooks, the same", copies(few, 100, "xlsx", "xlsx"), 64),
		within("wide-parquet", "500 columns as Parquet, with a fiftieth of the rows", w.wideParquet, 256),
		within("40-misses", "40 lookups that miss, on a fiftieth of the rows", missesJob(feed{w.rows / 50, plain}, 40), 64),
		within("across", "`across` with 1,000 values, on a tenth", freightJobTo(w.tenth, spread, "{format: csv, across: band}"), 64),
		within("occurs", "`OCCURS 9999` with `each`", occursJob(w.rows/2000), 64),
		within("disk-reference", "a reference that outgrows the memory, on a tenth", freightJob(feed{w.rows / 10, largeReference}, mixed), 64),
		within("view-reference", "a view of a fifth of the rows, used as a reference", selfLookupJob(feed{w.rows / 5, plain}), 64),
		within("reference", "a reference row for every record", freightJob(feed{w.rows, largeReference}, mixed), max(w.rows/1000*16/100, 64)),
	}
}

// footers has for its goal the most that Thrift, and so many a reader, takes by default.
func (w workload) footers() []benchCase {
	return []benchCase{{name: "wide-parquet-footer", about: "500 columns, with a fiftieth of the rows", job: w.wideParquet, goal: 100}}
}

func (w workload) references() []benchCase {
	return []benchCase{
		{"reference-load", "loading a reference of 48-byte records, two for every five rows", loadJob(feed{w.rows / 5 * 2, largeReference}), loadJob(feed{rowsStep, plain}), inBalance, 1.5},
	}
}

func (w workload) manyCores(name string, goal float64) []benchCase {
	views := min(2000, w.rows/20)
	summaries := freightJob(w.tenth, manyViews(views))
	on := func(threads int) job { return summaries.with(func(j *job) { j.threads = threads }) }
	return []benchCase{{name, fmt.Sprintf("%d summaries on a tenth of the rows, on 32 threads", views), on(32), on(2), sameBytes, goal}}
}

func (w workload) speedUps(threads int) []benchCase {
	threaded := func(name, about string, j job) benchCase {
		return benchCase{name + "-threads", about, j, j.with(func(j *job) { j.threads = 1 }), sameBytes, 0.9 * float64(threads)}
	}
	return []benchCase{
		threaded("mixed", "the five views", w.night),
		threaded("sort", "every record sorted", w.sort),
		threaded("convert", "printing every field", w.convert),
		threaded("views", "500 views on a tenth of the rows", w.fiveHundred),
		threaded("reports", "eight Workbench reports, each of a twentieth of the rows", ledgerReportsJob(w.rows/20, 8)),
	}
}

func (w workload) profiled(suffix string, goal float64) []benchCase {
	return []benchCase{
		{name: "mixed" + suffix, about: "the five views", job: w.night, goal: goal},
		{name: "sort" + suffix, about: "every record sorted", job: w.sort, goal: goal},
		{name: "convert" + suffix, about: "printing every field", job: w.convert, goal: goal},
		{name: "views" + suffix, about: "500 views on a tenth of the rows", job: w.fiveHundred, goal: goal},
	}
}
