package starter_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
)

// initAndRun returns the starter for a CSV, and what it lists. An error is init's.
func initAndRun(t *testing.T, data string, options author.InitOptions) (starter, listed string, err error) {
	t.Helper()
	dir := t.TempDir()
	options.Data = filepath.Join(dir, "feed.csv")
	if err := os.WriteFile(options.Data, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "pass.yaml")
	err = author.Init(t.Context(), path, options)
	text, absent := os.ReadFile(path)
	if err != nil {
		if absent == nil || pipeline.ExitCode(err) != pipeline.ExitRefused {
			t.Errorf("init failed with %v, and left %q", err, text)
		}
		return "", "", err
	}
	if _, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{path}}, pipeline.Options{Out: filepath.Join(dir, "out")}); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	rows, _ := os.ReadFile(filepath.Join(dir, "out", "records.csv"))
	return string(text), string(rows), nil
}

func TestAStarterKeepsEveryRecordAndColumnOfACSV(t *testing.T) {
	const two = "name,amount\nA,1.50\nB,2.25\n"
	const unnamed = "column_1,column_2\nA,1.50\nB,2.25\n"
	long := "name,amount\n" + strings.Repeat(strings.Repeat("x", 90)+",1.50\n", 12_000)
	for _, c := range []struct{ data, says, want string }{
		{"A,1.50\nB,2.25\n", "header: false", unnamed},
		{"A;1,50\nB;2,25\n", `delimiter: ";"`, unnamed},
		{"|A|1.50|\n|B|2.25|\n", "header: false", unnamed},
		{"A,1.50,\nB,2.25,\n", "header: false", unnamed},
		{"A,1.50\n", "header: false", "column_1,column_2\nA,1.50\n"},
		{"A,,x\nB,2026-01-31,x\nC,2026-02-01,y\n", "header: false", "column_1,column_2,column_3\nA,,x\nB,2026-01-31,x\nC,2026-02-01,y\n"},
		{"Desk,A1\nLamp,B22\n", "header: false", "column_1,column_2\nDesk,A1\nLamp,B22\n"},
		{"Artikel,Fach\nDesk,A1\nLamp,B22\n", "name: fach", "artikel,fach\nDesk,A1\nLamp,B22\n"},
		{"Name,City\nAnn,Oslo\n", "name: city", "name,city\nAnn,Oslo\n"},
		{"account,pending\nRent,1.50\n", "name: pending", "account,pending\nRent,1.50\n"},
		{"line1,amount,date\nB2,1.50,2026-01-31\n", "name: line1", "line1,amount,date\nB2,1.50,2026-01-31\n"},
		{"f1,f2\nB2,1.50\n", "name: f2", "f1,f2\nB2,1.50\n"},
		{"name,amount\n", "name: amount", "name,amount\n"},
		{"name,amount,\nA,1.50\nB,2.25\n", "decimals: 2", two},
		{"name,amount\nA,1.50,\nB,2.25,\n", "decimals: 2", two},
		{"Sales,\n\nname,amount\nA,1.50\nname,amount\nB,2.25\n", "decimals: 2", two},
		{"+--+--+\n| name | amount |\n+--+--+\n| A    |   1.50 |\n| B    |   2.25 |\n+--+--+\n", "decimals: 2", two},
		{two + "Total,3.75\n", `- '^Total,3\.75$'`, two},
		{two + "TRAILER,2,3.75\n", "looks like a trailer", two},
		{"id,day,amount\n1,2026-01-31,1.50\n1 Total,,1.50\n2,2026-01-31,2.25\n2 Total,,2.25\nTotal,,3.75\n", "name: id, type: number", "id,day,amount\n1,2026-01-31,1.50\n2,2026-01-31,2.25\n"},
		{"name,amount\nA,1.50\nA Total,1.50\nB,2.25\nB Total,2.25\nGrand Total,3.75\n", `- '^B Total,2\.25$'`, two},
		{"name,amount\nA,1.50\nA Total,1.50\nColgate Total,9.00\nB,2.25\nB Total,11.25\n", "looks like a total", "name,amount\nA,1.50\nColgate Total,9.00\nB,2.25\n"},
		{"k,item,n\nA,x,1\nA,Total,1\nB,y,2\nB,Total,2\n", "looks like a total", "k,item,n\nA,x,1\nB,y,2\n"},
		{"name,amount\nA,1.50\nTotal for A,1.50\nB,2.25\nTotal for B,2.25\nTOTAL,3.75\n", "looks like a total", two},
		{"name,amount\nTotal,3.75\nA,1.50\nB,2.25\n", "looks like a total", two},
		{"k,amount\nA,950\nB,1.200\n", `"1.200" can be read in two ways`, "k,amount\nA,950\nB,1.200\n"},
		{"account,n\n4000.1,1\n4000.10,2\n", "one code", "account,n\n4000.1,1\n4000.10,2\n"},
		{"From:,2026-01-01\nTo:,2026-01-31\n\nday,value_day,amount\n2026-01-02,2026-01-03,1.50\n", "type: date", "day,value_day,amount\n2026-01-02,2026-01-03,1.50\n"},
		{"Total credits,,1.50\nTotal debits,,0.00\n\nday,memo,amount\n2026-01-02,x,1.50\n", "type: date", "day,memo,amount\n2026-01-02,x,1.50\n"},
		{",,EUR,eur\nK1,x,1,2\nK2,y,3,4\n", "column: 4", "column_1,column_2,eur,eur_2\nK1,x,1,2\nK2,y,3,4\n"},
		{"name,amount,\nA,1,\nB,2,check\n", "column: 3", "name,amount,column_3\nA,1,\nB,2,check\n"},
		{"at\n2026-01-31 23:10:05\n2026-02-01T00:00:00\n", "type: date", "at\n2026-01-31T23:10:05\n2026-02-01T00:00:00\n"},
		{"at\n1/31/2026 1:05 PM\n", "type: date", "at\n2026-01-31T13:05:00\n"},
		{"at\n2026-01-31-10.20.30.123456\n", "type: date", "at\n2026-01-31T10:20:30.123456\n"},
		{"at\n2026-01-31T23:10:05+01:00\n", "keep the time", "at\n2026-01-31T23:10:05+01:00\n"},
		{"at\n2026-01-31\n2026-01-31 08:00\n", "keep the time", "at\n2026-01-31\n2026-01-31 08:00\n"},
		{"day\n26-01-31\n", "year first or last", "day\n26-01-31\n"},
		{"tax,paid\nn/a,0000-00-00\n1.5,2026-01-31\n-,NULL\n", `empty: ["n/a", "-"]`, "tax,paid\n,\n1.5,2026-01-31\n,\n"},
		{"amount\n1.50\n2.25\n3O.00\n", `because of "3O.00"`, "amount\n1.50\n2.25\n3O.00\n"},
		{"amount\n1.50 DR\n2.25 CR\n", "negative: DR", "amount\n1.50 DR\n2.25 CR\n"},
		{"amount\n$1.50\n€2.25\n", "one currency", "amount\n$1.50\n€2.25\n"},
		{"k,x\nA,1.20050E+03\nB,5e-02\nC,0E+00\n", "decimals: 2", "k,x\nA,1200.50\nB,0.05\nC,0.00\n"},
		{"k,x\nA,1.2E+01\nB,0.25\n", "lost digits", "k,x\nA,1.2E+01\nB,0.25\n"},
		{"rate\n0.30000000000000004\n", "decimals: 17", "rate\n0.30000000000000004\n"},
		{"name,Betrag \x80\n" + strings.Repeat("A,1\n", 2000), "windows-1252   # a guess", "name,betrag\n" + strings.Repeat("A,1\n", 2000)},
		{"name,n\n" + strings.Repeat("A,1\n", 2000) + "Zo\xEB,1\n", "windows-1252", "name,n\n" + strings.Repeat("A,1\n", 2000) + "Zoë,1\n"},
		{long, "decimals: 2", long},
	} {
		starter, got, err := initAndRun(t, c.data, author.InitOptions{})
		if err != nil || got != c.want || !strings.Contains(starter, c.says) {
			t.Errorf("%.200q: %v\n got %.200q\nwant %.200q, and %q in\n%s", c.data, err, got, c.want, c.says, starter)
		}
	}
}

func TestInitNamesRowsThatAreAllShortOfTheHeader(t *testing.T) {
	if _, _, err := initAndRun(t, "day,amount,memo\n2026-01-01,1.00\n2026-01-02,2.00\n", author.InitOptions{}); err == nil || !strings.Contains(err.Error(), "has 3 names, but the rows below it have 2 cells") {
		t.Errorf("got %v", err)
	}
}

func TestInitNamesAJSONArray(t *testing.T) {
	if _, _, err := initAndRun(t, `[{"a":1},{"a":2}]`, author.InitOptions{}); err == nil || !strings.Contains(err.Error(), "JSON array") {
		t.Errorf("got %v", err)
	}
}

func TestInitRefusesWhatItCannotTellUntilAFlagSays(t *testing.T) {
	yes, no := author.InitOptions{Header: new(true)}, author.InitOptions{Header: new(false)}
	skip := func(pattern string) author.InitOptions { return author.InitOptions{Skip: []string{pattern}} }
	const sums = "name,memo,amount\nA,x,1.50\nB,y,2.25\n"
	for _, c := range []struct {
		data, says string
		options    author.InitOptions
		want       string
	}{
		{"Account,2025,2026\nRent,10,20\n", "--header", yes, "account,_2025,_2026\nRent,10,20\n"},
		{"Age,30,60,90\nRent,1,5,2\n", "--header", yes, "age,_30,_60,_90\nRent,1,5,2\n"},
		{"Alice,London\nBob,Paris\n", "--header", no, "column_1,column_2\nAlice,London\nBob,Paris\n"},
		{"IBM,Mexico City\nApple,Cupertino\n", "--header", no, "column_1,column_2\nIBM,Mexico City\nApple,Cupertino\n"},
		{"name,memo,amount\n,,EUR\nA,x,1.50\nB,y,2.25\n", "a row of units", skip("^,,EUR$"), sums},
		{"X1,open,late\nX2,1.50,2026-01-31\n", "like that below it", no, "column_1,column_2,column_3\nX1,open,late\nX2,1.50,2026-01-31\n"},
		{"X1,unknown,pending\nX2,1.50,2026-01-31\n", "like that below it", no, "column_1,column_2,column_3\nX1,unknown,pending\nX2,1.50,2026-01-31\n"},
		{"Ann,unknown\nBob,1.50\n", "missing values", no, "column_1,column_2\nAnn,unknown\nBob,1.50\n"},
		{"A,n/a\nB,1\nC,2\n", "--header", no, "column_1,column_2\nA,\nB,1\nC,2\n"},
		{sums + "C,,3.75\n", "--skip", skip("^C,,"), sums},
		{sums + "C,,3.75\n", "--skip '[]'", skip("[]"), sums + "C,,3.75\n"},
		{sums + "C,,3.75\nEnd\n", "--skip", author.InitOptions{Skip: []string{"^End", "[]"}}, sums + "C,,3.75\n"},
		{sums + "Total,,9.00\nC,z,1.00\n", "--skip '[]'", skip("[]"), sums + "Total,,9.00\nC,z,1.00\n"},
		{"name,n,amount\nColgate Total,3,3.50\nA,1,1.00\nB,2,2.00\n", "--skip '[]'", skip("[]"), "name,n,amount\nColgate Total,3,3.50\nA,1,1.00\nB,2,2.00\n"},
		{"Acme, London, UK, Budget\nAccount,2025,2026\nRent,10,20\n", "--skip", yes, "account,_2025,_2026\nRent,10,20\n"},
		{sums + "2 rows selected\n", "--skip", skip(`^\d+ rows`), sums},
		{"Year,2026,1\n" + sums, "--skip", skip("^Year"), sums},
		{"\x96\xBC\x91\x4F,n\n\x95\x5C,1\n", "", author.InitOptions{Encoding: "shift_jis"}, "名前,n\n表,1\n"},
	} {
		if _, got, err := initAndRun(t, c.data, author.InitOptions{}); c.says != "" && (err == nil || !strings.Contains(err.Error(), c.says)) {
			t.Errorf("%q: got %q, %v; want a refusal with %s", c.data, got, err, c.says)
		}
		if _, got, err := initAndRun(t, c.data, c.options); got != c.want {
			t.Errorf("%q with %+v: got %q, %v", c.data, c.options, got, err)
		}
	}
}
