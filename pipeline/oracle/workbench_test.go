package oracle

import (
	"encoding/csv"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
	"github.com/onepass/onepass/views/workbench/compose"
	"github.com/onepass/onepass/views/workbench/importer"
)

// TestRandomExports runs random Workbench exports under strict rules, and then imports them and runs their whole views.
func TestRandomExports(t *testing.T) {
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			e, dir := newHostExport(seed), t.TempDir()
			if *keep != "" {
				dir = filepath.Join(*keep, fmt.Sprint("export", seed))
			}
			e.files["export.xml"] = string(e.XML())
			storetest.Plant(t, dir, e.files)
			pass := pipeline.Pass{Definitions: []string{filepath.Join(dir, "export.xml")}}
			for dd, length := range e.recordLengths {
				pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: dd, Path: filepath.Join(dir, dd), RecordLength: length})
			}
			if e.checkExport(t, pass); e.stopsAt == 0 {
				e.checkImport(t, pass)
			}
		})
	}
}

// hostExport is a Workbench export with its data and its meaning. Its views read
// the file IN, which has two partitions, and look up the effective-dated file REF.
type hostExport struct {
	dice
	compose.Export
	// views read IN, and outputs are the views that write files.
	views, outputs []*hostView
	files          map[string]string
	recordLengths  map[string]int
	// stopsAt numbers the record of the last partition at which the run must stop, or is 0.
	stopsAt int
}

var hostPartitions = []string{"IN1", "IN2"}

// Every record of IN and REF starts with a key and a date.
const keyField, dayField = 0, 1

func newHostExport(seed uint64) *hostExport {
	e := &hostExport{dice: dice{rand.New(rand.NewPCG(seed, 1))}, files: map[string]string{}, recordLengths: map[string]int{}}
	events, reference := e.addLayout("IN"), e.addLayout("REF")
	e.Records[1].Key, e.Records[1].From = []string{"KEY"}, "DAY"
	e.Files = []compose.File{{Name: "IN", Partitions: hostPartitions}}
	e.Lookups = []compose.Lookup{{Name: "Path", From: "IN", Steps: []compose.Step{{Record: "REF", Key: []string{"IN.KEY"}}}}}
	scope := hostScope{dice: e.dice, hasLookup: true}
	for i := dayField + 1; i < len(events); i++ {
		prior := hostExpr{text: fmt.Sprintf("PRIOR({F%d})", i), format: events[i], eval: func(r *hostRecord) value { return r.prior[i] }}
		found := hostExpr{text: fmt.Sprintf("{Path.F%d,{DAY}}", i), format: reference[i], eval: func(r *hostRecord) value {
			if r.found == nil {
				return value{state: missing}
			}
			return r.found[i]
		}}
		scope.items = append(scope.items, fieldItem(i, events[i]), pick(e.dice, fieldItem(i, events[i]), prior, found, found))
	}
	for range e.between(1, 3) {
		e.addView(scope)
	}
	e.addRecords(events, e.addVersions(reference))
	return e
}

func fieldItem(n int, format hostFormat) hostExpr {
	format.option = ""
	return hostExpr{text: fmt.Sprintf("{F%d}", n), format: format, eval: func(r *hostRecord) value { return r.fields[n] }}
}

func (e *hostExport) addLayout(name string) []hostFormat {
	layout := []hostFormat{{usage: "ALNUM", length: 1}, {usage: "ALNUM", length: 8}}
	record := compose.Record{Name: name, Fields: []string{"KEY ALNUM 1", "DAY ALNUM 8 CYMD"}}
	for i := range 6 {
		f := hostFormat{usage: "ALNUM", length: e.between(1, 5)}
		if i >= 2 {
			f = e.numberFormat(e.between(2, 7), "NUMER", "NUMER", "PACKD", "PACKD", "BINRY", "PSORT", "BSORT", "BCD")
		}
		record.Fields, layout = append(record.Fields, fmt.Sprintf("F%d %s", len(layout), f)), append(layout, f)
	}
	e.Records = append(e.Records, record)
	return layout
}

// addView adds a view of IN. Some extract-only views feed a second view through a token or a pipe.
func (e *hostExport) addView(scope hostScope) {
	kinds := []string{"EXTR", "EXTR", "DETL", "SUMRY"}
	v := newHostView(scope, len(e.Views)+1, pick(e.dice, kinds...), "IN")
	e.views = append(e.views, v)
	if v.Type == "EXTR" && e.chance(40) {
		record, piped := compose.Record{Name: fmt.Sprint("MID", v.ID)}, hostScope{dice: e.dice}
		for i, c := range v.columns {
			record.Fields = append(record.Fields, fmt.Sprintf("F%d %s", i, fieldItem(i, c.format).format))
			if c.format.usage != "MSKNM" && !c.keepsLast {
				piped.items = append(piped.items, fieldItem(i, c.format))
			}
		}
		v.Sources[0].Output = fmt.Sprintf("WRITE(SOURCE=DATA,DEST=FILE={%s.%[1]s})", record.Name)
		v.reader = newHostView(piped, v.ID+1, pick(e.dice, kinds...), record.Name)
		e.Files = append(e.Files, compose.File{Name: record.Name, Type: pick(e.dice, "TOKEN", "PIPE")})
		e.Records, e.Views, v = append(e.Records, record), append(e.Views, v.View), v.reader
	}
	e.Views, e.outputs = append(e.Views, v.View), append(e.outputs, v)
}

// newRecord makes the values of a record with a key and a day of one month.
func (e *hostExport) newRecord(layout []hostFormat, key string, day int) []value {
	record := []value{{s: key}, {s: fmt.Sprintf("202403%02d", day)}}
	for _, f := range layout[len(record):] {
		if f.isText() {
			record = append(record, e.hostText(f.length))
		} else {
			record = append(record, e.number(min(f.digits(), 7), f.decimals, f.signed))
		}
	}
	return record
}

func (e *hostExport) write(dd string, layout []hostFormat, record []value) {
	for i, f := range layout {
		if f.isText() {
			e.files[dd] += string(encode("cp1047", record[i].s))
		} else {
			e.files[dd] += string(storage{usage: hostUsages[f.usage], length: f.length}.integer(record[i].units(f.decimals), f.signed, "cp1047"))
		}
	}
}

func (e *hostExport) addFile(dd string, layout []hostFormat) {
	e.files[dd] = ""
	for _, f := range layout {
		e.recordLengths[dd] += f.length
	}
}

// addVersions fills REF, and returns its records in order of key and date.
func (e *hostExport) addVersions(layout []hostFormat) (versions [][]value) {
	e.addFile("REF", layout)
	for _, key := range []string{"a", "b", "C"} {
		for day := e.between(1, 5); day < 28; day += e.between(1, 20) {
			versions = append(versions, e.newRecord(layout, key, day))
			e.write("REF", layout, versions[len(versions)-1])
		}
	}
	return versions
}

// addRecords fills IN with records whose outcome the manual settles. In some exports, the last record is one that stops the run.
func (e *hostExport) addRecords(layout []hostFormat, versions [][]value) {
	mayStop := e.chance(20)
	for _, dd := range hostPartitions {
		e.addFile(dd, layout)
		var prior []value
		for _, v := range e.views {
			if v.last = nil; v.reader != nil {
				v.reader.last = nil
			}
		}
		for offers := pick(e.dice, 3, 40, 150); offers > 0 && e.stopsAt == 0; offers-- {
			r := &hostRecord{fields: e.newRecord(layout, pick(e.dice, "a", "a", "b", "C", "x"), e.between(1, 28)), prior: prior}
			keep := e.evaluate(r, versions)
			if r.open || r.stops && (!mayStop || dd != hostPartitions[1]) {
				continue
			}
			e.write(dd, layout, r.fields)
			if keep(); r.stops {
				e.stopsAt = len(e.files[dd]) / e.recordLengths[dd]
			}
			prior = r.fields
		}
	}
}

// evaluate runs every view for one record. The function that it returns keeps what they made.
func (e *hostExport) evaluate(r *hostRecord, versions [][]value) (keep func()) {
	if r.prior == nil {
		r.prior = r.fields
	}
	for _, version := range versions {
		if version[keyField].s == r.fields[keyField].s && version[dayField].s <= r.fields[dayField].s {
			r.found = version
		}
	}
	var keeps []func()
	for _, v := range e.views {
		keeps = append(keeps, v.extract(r))
	}
	return func() {
		for _, keep := range keeps {
			keep()
		}
	}
}

func (e *hostExport) options(t *testing.T) pipeline.Options {
	o := pipeline.Options{Out: t.TempDir(), Threads: pick(e.dice, 1, 2, 8), BatchSize: pick(e.dice, 1, 2, 7, 0)}
	t.Logf("%d threads, batches of %d", o.Threads, o.BatchSize)
	return o
}

func (e *hostExport) checkExport(t *testing.T, pass pipeline.Pass) {
	o := e.options(t)
	pass.Bindings = slices.Clone(pass.Bindings)
	for _, v := range e.outputs {
		pass.Bindings = append(pass.Bindings, pipeline.Binding{Name: v.dd(), Path: filepath.Join(o.Out, v.dd()), RecordFormat: "FB", RecordLength: v.width()})
	}
	_, err := pipeline.Run(t.Context(), pass, o)
	if e.stopsAt > 0 {
		if got, isData := errors.AsType[*pipeline.DataError](err); !isData || filepath.Base(got.Path) != hostPartitions[1] || got.Record != int64(e.stopsAt) {
			t.Fatalf("got error %v, want a failure at %s record %d", err, hostPartitions[1], e.stopsAt)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	outputs := storetest.Tree(t, o.Out)
	for _, v := range e.outputs {
		var rows [][]value
		for record := range slices.Chunk([]byte(outputs[v.dd()]), v.width()) {
			var row []value
			for _, c := range v.columns {
				row, record = append(row, c.format.read(record[:c.format.length])), record[c.format.length:]
			}
			rows = append(rows, row)
		}
		v.check(t, "the export", rows)
	}
}

// checkImport holds each view that is imported whole to the evaluator's values. None may be left out.
func (e *hostExport) checkImport(t *testing.T, exported pipeline.Pass) {
	pass := pipeline.Pass{Definitions: []string{filepath.Join(filepath.Dir(exported.Definitions[0]), "imported.yaml")}}
	_ = os.Remove(pass.Definitions[0]) // An earlier run with -keep may have left one.
	imported, err := author.Import(pass.Definitions[0], author.ImportOptions{Exports: exported.Definitions, Bindings: exported.Bindings})
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range e.outputs {
		switch view := imported[v.ID-1]; view.Fate() {
		case importer.LeftOut:
			t.Errorf("view %d is left out: %v", v.ID, view.Notes)
		case importer.Whole:
			o := e.options(t)
			pass.Views = []string{view.Outputs[0].Name}
			if _, err := pipeline.Run(t.Context(), pass, o); err != nil {
				t.Fatal(err)
			}
			v.check(t, "the imported pass file", v.readCSV(t, storetest.Tree(t, o.Out)[pass.Views[0]+".csv"]))
		}
	}
}

func (v *hostView) dd() string { return fmt.Sprintf("F%07d", v.ID) }

func (v *hostView) width() (width int) {
	for _, c := range v.columns {
		width += c.format.length
	}
	return width
}

func (v *hostView) readCSV(t *testing.T, text string) (rows [][]value) {
	lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := make([]value, len(line))
		for i, cell := range line {
			if row[i].s = cell; !v.columns[i].format.isText() {
				row[i].n, _ = new(big.Rat).SetString(cell)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func (v *hostView) check(t *testing.T, origin string, got [][]value) {
	want := v.rows()
	if len(got) != len(want) {
		t.Fatalf("view %d of %s has %d rows, want %d\n%+v", v.ID, origin, len(got), len(want), v.View)
	}
	for n := range want {
		for i, c := range v.columns {
			spell := func(x value) string { return strings.TrimRight(x.spelt(shape{scale: 8}), " ") }
			if spell(got[n][i]) != spell(want[n][i]) {
				t.Fatalf("view %d of %s, row %d, column %d (%s): got %q, want %q\n%+v", v.ID, origin, n+1, i+1, c.format, spell(got[n][i]), spell(want[n][i]), v.View)
			}
		}
	}
}

// read returns the value in some bytes of an output. A number that is malformed comes back as text.
func (f hostFormat) read(stored []byte) value {
	nibbles, n, sound := hex.EncodeToString(stored), new(big.Int), true
	switch f.usage {
	case "ALNUM":
		return value{s: decode("cp1047", stored)}
	case "EDNUM", "MSKNM":
		v := value{s: decode("cp1047", stored)}
		v.n, _ = new(big.Rat).SetString(strings.TrimLeft(v.s, " "))
		return v
	case "NUMER", "PACKD":
		digits, sign := nibbles[:len(nibbles)-1], nibbles[len(nibbles)-1:]
		if f.usage == "NUMER" {
			digits, sign = strings.ReplaceAll(digits[:len(digits)-1], "f", "")+sign, digits[len(digits)-1:]
		}
		_, sound = n.SetString(map[string]string{"d": "-"}[sign]+digits, 10)
		sound = sound && strings.Contains("cdf", sign) && len(digits) == f.digits()
	case "PSORT":
		if nibbles[0] != 'f' {
			nibbles = strings.Map(func(r rune) rune { return rune("fedcba9876543210"[strings.IndexRune("0123456789abcdef", r)]) }, nibbles)
			nibbles = "f-" + nibbles[1:]
		}
		_, sound = n.SetString(nibbles[1:], 10)
	case "BSORT":
		n.Sub(n.SetBytes(stored), new(big.Int).Lsh(big.NewInt(1), uint(8*f.length-1)))
	default:
		if n.SetBytes(stored); f.signed && stored[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*f.length)))
		}
	}
	if !sound {
		return value{s: nibbles}
	}
	return value{n: new(big.Rat).SetFrac(n, power(f.decimals))}
}
