package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The cases here set Onepass, reading EBCDIC, against DuckDB, reading the same records as Parquet that it
// has written itself. DuckDB is not charged for that conversion, and must write the same bytes as Onepass.

// billing is a filter, two lookups and a summary.
const billing = `
billing:
  where: state <> "RET"
  columns:
    - {name: region, value: site.region, default: Unknown, sort: asc}
    - {name: service, sort: asc}
    - {name: billed, value: charge * fuel.factor, decimals: 2, aggregate: sum}
    - {name: consignments, aggregate: count}
`

// daily has a group for about every two records.
const daily = `
daily:
  columns:
    - {name: shipped, sort: asc}
    - {name: depot, sort: asc}
    - {name: country, sort: asc}
    - {name: charge, aggregate: sum}
    - {name: grams, aggregate: sum}
`

// statement sorts every record, on keys that leave no ties.
const statement = `
statement:
  columns:
    - {name: shipper, sort: asc}
    - {name: shipped, sort: asc}
    - {name: waybill, sort: asc}
    - {name: name, value: customer.name}
    - service
    - charge
    - note
`

// medians has a median and a distinct count for each of about a million groups.
const medians = `
medians:
  columns:
    - {name: shipper, sort: asc}
    - {name: service, sort: asc}
    - {name: grams, aggregate: median, decimals: 1}
    - {name: depots, value: depot, aggregate: count_distinct}
`

// fuelByDay spells out the surcharge of every day, since DuckDB joins on equal keys several times faster than with ASOF.
const fuelByDay = `CREATE TABLE fuel AS
SELECT service, unnest(range(starts, ends, INTERVAL 1 DAY))::DATE AS shipped, factor
FROM (SELECT *, lead(starts, 1, starts + 31) OVER (PARTITION BY service ORDER BY starts) AS ends FROM surcharges);
`

// copyTo returns the statement that writes a query's rows as a view's output.
func copyTo(view, query string) string {
	return fmt.Sprintf("COPY (%s) TO '%s.csv';\n", query, view)
}

func (w workload) againstDuckDB() []benchCase {
	versus := func(name, about string, own job, sql string) benchCase {
		peer := job{sources: own.sources, definition: "plan.sql", text: sql, way: byDuckDB}
		return benchCase{"duckdb-" + name, about, own, peer, sameBytes, 0}
	}
	against := func(name, about, views, sql string) benchCase {
		return versus(name, about, freightJob(w.whole, views), sql)
	}
	const summaries = 32
	return []benchCase{
		against("summary", "a filter, two lookups and a summary", billing, fuelByDay+copyTo("billing", `
			SELECT coalesce(region, 'Unknown') AS region, service, sum(billed) AS billed, sum(n) AS consignments
			FROM (SELECT depot, service, sum(round(charge * factor, 2)) AS billed, count(*) AS n
			      FROM consignments JOIN fuel USING (service, shipped) WHERE state <> 'RET' GROUP BY ALL)
			LEFT JOIN depots ON id = depot GROUP BY ALL ORDER BY 1, 2`)),
		against("views", fmt.Sprint(summaries, " summaries on three lookups"), manyViews(summaries), manyQueries(summaries)),
		against("groups", "a summary with millions of groups", daily, copyTo("daily",
			"SELECT shipped, depot, country, sum(charge) AS charge, sum(grams) AS grams FROM consignments GROUP BY ALL ORDER BY 1, 2, 3")),
		against("sort", "every record, with a lookup, sorted on three keys", statement, copyTo("statement",
			"SELECT shipper, shipped, waybill, name, service, charge, note FROM consignments JOIN shippers ON id = shipper ORDER BY 1, 2, 3")),
		against("convert", "every field of every record, as CSV", conversion, copyTo("conversion", "FROM consignments")),
		against("medians", "a median and a distinct count, for a million groups", medians, copyTo("medians",
			"SELECT shipper, service, median(grams)::DECIMAL(18, 1) AS grams, count(DISTINCT depot) AS depots FROM consignments GROUP BY ALL ORDER BY 1, 2")),
		versus("self-join", "a fifth of the records, each looked up in a view of them all", selfLookupJob(feed{w.rows / 5, plain}), copyTo("services", `
			SELECT a.service, max(b.note) AS note, max(b.postcode) AS postcode, sum(b.charge) AS charge
			FROM consignments a JOIN consignments b USING (waybill) GROUP BY ALL ORDER BY 1`)),
	}
}

// manyQueries is manyViews for DuckDB. It joins once, into a table whose codes are enums, and then runs a query for each view.
func manyQueries(n int) string {
	sql := fuelByDay
	for _, code := range [][2]string{{"region", "depots"}, {"sector", "shippers"}, {"service", "surcharges"}, {"country", "consignments"}, {"state", "consignments"}} {
		sql += fmt.Sprintf("CREATE TYPE %s_code AS ENUM (SELECT DISTINCT %[1]s FROM %s ORDER BY 1);\n", code[0], code[1])
	}
	sql += `CREATE TABLE joined AS
SELECT "site.region", "customer.sector", service::service_code AS service, country::country_code AS country, state::state_code AS state,
       depot, pieces, grams, insured, round(charge * factor, 2) AS billed
FROM consignments JOIN fuel USING (service, shipped)
JOIN (SELECT id AS shipper, sector::sector_code AS "customer.sector" FROM shippers) USING (shipper)
LEFT JOIN (SELECT id AS depot, region::region_code AS "site.region" FROM depots) USING (depot);
`
	for i := range n {
		s := smallSummaryOf(i)
		sql += copyTo(fmt.Sprint("summary_", i), fmt.Sprintf(`
			SELECT %q AS major, %q AS minor, sum(billed) AS billed, sum(if(pieces > %d, insured, 0)) AS cover, count(*) AS consignments
			FROM joined WHERE grams > %d AND service <> '%s'::service_code GROUP BY ALL ORDER BY 1 NULLS FIRST, 2 DESC NULLS LAST`,
			s.major, s.minor, s.pieces, s.grams, s.service))
	}
	return sql
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// preparePlan writes the script of a job for DuckDB, and any Parquet that it lacks.
func (r *runner) preparePlan(j job) (arguments []string, err error) {
	script := fmt.Sprintf("SET threads = %d;\nSET temp_directory = %s;\n", r.threads, quoted(r.path("spill")))
	for _, s := range j.sources {
		path, err := r.parquetOf(s)
		if err != nil {
			return nil, err
		}
		script += fmt.Sprintf("CREATE VIEW %s AS FROM %s;\n", s.name, quoted(path))
	}
	script += strings.ReplaceAll(j.text, " TO '", " TO "+strings.TrimSuffix(quoted(r.path(outFolder)+"/"), "'"))
	return []string{r.path(j.definition)}, os.WriteFile(r.path(j.definition), []byte(script), 0o644)
}

// parquetOf returns the path of a source's records as Parquet. DuckDB makes that from CSV, which owes nothing to Onepass.
func (r *runner) parquetOf(s *source) (path string, err error) {
	path = filepath.Join(r.data, s.folder, "all.parquet")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	plain := *s
	plain.folder += "-for-duckdb"
	plain.spellAsCSV()
	defer func() { err = errors.Join(err, os.RemoveAll(filepath.Join(r.data, plain.folder))) }()
	if err := errors.Join(s.write(r.data), plain.write(r.data)); err != nil {
		return "", err
	}
	var columns []string
	for _, f := range s.fields {
		columns = append(columns, quoted(f.name)+": "+quoted(f.sqlType()))
	}
	convert := fmt.Sprintf("COPY (FROM read_csv(%s, header = true, encoding = 'latin-1', columns = {%s})) TO %s (FORMAT parquet)",
		quoted(plain.glob(r.data)), strings.Join(columns, ", "), quoted(path+".part"))
	if output, err := exec.Command(r.duckdb, "-c", convert).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", r.duckdb, err, output)
	}
	return path, os.Rename(path+".part", path)
}

// sqlType returns the narrowest type that holds the field.
func (f *field) sqlType() string {
	switch {
	case f.usage == text:
		return "VARCHAR"
	case f.usage == date:
		return "DATE"
	case f.decimals > 0:
		return fmt.Sprintf("DECIMAL(%d, %d)", 2*f.length-1, f.decimals)
	case f.usage == packed:
		return "BIGINT"
	}
	return "INTEGER"
}

// readPlanOutputs notes what DuckDB's last run wrote.
func (r *runner) readPlanOutputs(to *result) error {
	to.checksums = map[string]uint32{}
	files, err := os.ReadDir(r.path(outFolder))
	for i := 0; i < len(files) && err == nil; i++ {
		to.checksums[files[i].Name()], err = checksum(filepath.Join(r.path(outFolder), files[i].Name()))
	}
	return err
}
