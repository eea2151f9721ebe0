package starter_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
)

const customers = "01 CUSTOMER. 05 :TAG:-NAME PIC X(4). 05 BALANCE PIC S9(3)V99 COMP-3."

// TestStartersRun runs each starter as it stands, with its example of a summary switched on.
func TestStartersRun(t *testing.T) {
	const ann, bob, listed = "\xc1\x95\x95\x40\x12\x34\x5c", "\xc2\x96\x82\x40\x00\x05\x0d", "cust_name,balance\nAnn,123.45\nBob,-0.50\n"
	for name, c := range map[string]struct{ copybook, data, says, want string }{
		"fixed":            {customers, ann + bob, "encoding: cp037", listed},
		"padded":           {customers, ann + "\x40\x40\x40" + bob + "\x40\x40\x40", "record_length: 10", listed},
		"rdw":              {customers, "\x00\x00\x07\x00" + ann + "\x00\x00\x07\x00" + bob, "byte_order: little", listed},
		"program":          {"ID DIVISION. FILE SECTION. FD F. " + customers + " WORKING-STORAGE SECTION. 01 W PIC X(80).", ann + bob, "format: fixed", listed},
		"closing line end": {"01 R. 05 N PIC 99. 05 T PIC X.", "01a02b03c\n", "format: fixed", "n,t\n1,a\n2,b\n3,c\n"},
		"zowe":             {customers, "\x00\x00\x00\x07" + ann + "\x00\x00\x00\x07" + bob, "size: 4", listed},
		"blank numbers":    {customers, ann + bob[:4] + "\x40\x40\x40", "empty: [SPACES]", "cust_name,balance\nAnn,123.45\nBob,\n"},
		"from a PC":        {"01 R. 05 T PIC X(9). 05 N PIC S9(4) COMP-5. 05 F COMP-1.", "Desk lamp\x07\x00\x00\x00\x20\x40", "byte_order: little   # a guess", "t,n,f\nDesk lamp,7,2.5\n"},
		"host floats":      {"01 R. 05 T PIC X(4). 05 F COMP-1.", ann[:4] + "\x41\x28\x00\x00", "float: hex   # a guess", "t,f\nAnn,2.5\n"},
		"full tables":      {"01 R. 05 N PIC 9. 05 A PIC X OCCURS 2 DEPENDING ON N. 05 Z PIC X.", "\x00\x08\x00\x001a z\x00\x08\x00\x002bcy", "depending_on: full", "n,a(1),a(2),z\n1,a,,z\n2,b,c,y\n"},
		"counts":           {"01 R. 05 N PIC 9. 05 A PIC X OCCURS 2 DEPENDING ON N.", "1a2bc01d", "rdw: none", "n,a(1),a(2)\n1,a,\n2,b,c\n0,,\n1,d,\n"},
		"record types": {"01 A. 05 KIND PIC X. 05 N PIC 99. 01 B. 05 FILLER PIC X. 05 T PIC XX.", "A12\nBxy\n",
			"# when:", "kind,n,t\nA,12,12\nB,,xy\n"},
		"plain csv": {"", "id,Zip,Posted Date,amount,note\n1,01234,20260131,1.255,\n2,99999,20260201,-3,x\n",
			"header: Posted Date", "id,zip,posted_date,amount,note\n1,01234,2026-01-31,1.255,\n2,99999,2026-02-01,-3.000,x\n"},
		"spreadsheet": {"", "\uFEFFRates;;;\r\n\r\nW\u00e4hrung;Tag;Betrag (\u20ac): netto;2026\r\nEUR;03.04.2026;1.234,50;a\r\nUSD;13.04.2026;7,1;b\r\n",
			`thousands: "."`, "w\u00e4hrung,tag,betrag_netto,_2026\nEUR,2026-04-03,1234.50,a\nUSD,2026-04-13,7.10,b\n"},
		"doubts": {"", "day,amount,x,X\n03/04/2026,\"1,234\",1,2\n", "can be read in two ways", "day,amount,x,x_2\n03/04/2026,\"1,234\",1,2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			save := func(name, content string) string {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
				return filepath.Join(dir, name)
			}
			options := author.InitOptions{Data: save("feed [1].dat", c.data)}
			path := filepath.Join(dir, "pass.yaml")
			if c.copybook != "" {
				options.Copybooks = []string{save("feed.cpy", c.copybook)}
				options.Replacing = []string{":TAG:=CUST"}
			}
			if err := author.Init(t.Context(), path, options); err != nil {
				t.Fatal(err)
			}
			starter, _ := os.ReadFile(path)
			if !strings.Contains(string(starter), c.says) {
				t.Errorf("want %q in\n%s", c.says, starter)
			}
			save("pass.yaml", regexp.MustCompile(`(?m)^  # (totals:|  )`).ReplaceAllString(string(starter), "  $1"))
			if _, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{path}}, pipeline.Options{Out: filepath.Join(dir, "out")}); err != nil {
				t.Fatalf("%v\n%s", err, starter)
			}
			if got, _ := os.ReadFile(filepath.Join(dir, "out", "records.csv")); string(got) != c.want {
				t.Errorf("got\n%s\nwant\n%s\nfrom\n%s", got, c.want, starter)
			}
			if err := author.Init(t.Context(), path, options); pipeline.ExitCode(err) != pipeline.ExitRefused {
				t.Errorf("a second init gives %v", err)
			}
		})
	}
}

func TestInitRefusesRecordsThatItCannotRead(t *testing.T) {
	for name, c := range map[string]struct{ copybook, data, says string }{
		"a layout too long":     {"01 R. 05 N PIC 99. 05 T PIC X(3).", "01ab02cd03ef04gh", "not a whole number of 5-byte records"},
		"ruined packed numbers": {"01 R. 05 T PIC X(4). 05 N PIC S9(3) COMP-3.", "Desk\x01\x29Lamp\x72\xE6", "transfer it again in binary"},
		"ruined and redefined":  {"01 R. 05 T PIC X(4). 05 X PIC XX. 05 N REDEFINES X PIC S9(3) COMP-3.", "Desk\x01\x29Lamp\x72\xE6\n", "transfer it again in binary"},
		"one bad number":        {"01 R. 05 N PIC 99.", "01\n0x\n03\n", "record 2: N, with the bytes 3078"},
	} {
		dir := t.TempDir()
		options := author.InitOptions{Data: filepath.Join(dir, "feed.dat"), Copybooks: []string{filepath.Join(dir, "feed.cpy")}}
		if err := errors.Join(os.WriteFile(options.Data, []byte(c.data), 0o600), os.WriteFile(options.Copybooks[0], []byte(c.copybook), 0o600)); err != nil {
			t.Fatal(err)
		}
		var written strings.Builder
		if err := author.InitTo(t.Context(), &written, options); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, and\n%s", name, err, &written)
		}
	}
}

func TestInitSaysThatLinesRunPastTheirCopybook(t *testing.T) {
	for data, says := range map[string]bool{"10-\n20+\n": true, "10  \n20\n": false} {
		dir := t.TempDir()
		options := author.InitOptions{Data: filepath.Join(dir, "feed.dat"), Copybooks: []string{filepath.Join(dir, "feed.cpy")}}
		if err := errors.Join(os.WriteFile(options.Data, []byte(data), 0o600), os.WriteFile(options.Copybooks[0], []byte("01 R. 05 N PIC S99."), 0o600)); err != nil {
			t.Fatal(err)
		}
		var written strings.Builder
		if err := author.InitTo(t.Context(), &written, options); err != nil || strings.Contains(written.String(), "data up to byte 3") != says {
			t.Errorf("%q: got %v, and\n%s", data, err, &written)
		}
	}
}
