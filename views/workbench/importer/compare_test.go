package importer_test

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onepass/onepass/codec/zos"
	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/workbench/export"
	"github.com/onepass/onepass/views/workbench/importer"
)

type tally struct {
	exports, compared, rows, feeders, stopped int
	fates                                     [importer.LeftOut + 1]int
}

// imported is an export and the pass file that it became.
type imported struct {
	xml, pass string
	bindings  []pipeline.Binding
	views     []*importer.View
}

func mustImport(t *testing.T, xml string, bindings []pipeline.Binding) imported {
	t.Helper()
	m := imported{xml: xml, pass: filepath.Join(t.TempDir(), "pass.yaml"), bindings: bindings}
	var err error
	if m.views, err = author.Import(m.pass, author.ImportOptions{Exports: []string{xml}, Bindings: bindings}); err != nil {
		t.Fatal(err)
	}
	if _, err := pipeline.Check(pipeline.Pass{Definitions: []string{m.pass}}); err != nil {
		t.Fatal(err)
	}
	return m
}

var runDate = []string{"RUN_DATE=20260331"}

// compare runs each whole view both ways.
func (m imported) compare(t *testing.T, total *tally) {
	exported, err := export.Read([]views.Document{{Path: m.xml, Content: read(t, m.xml)}})
	if err != nil {
		t.Fatal(err)
	}
	for i, view := range m.views {
		if view.Fate() != importer.Whole {
			continue
		}
		if exported.Views[i].WritesPipe() {
			total.feeders++
			continue
		}
		selected, out := []string{strconv.Itoa(view.ID)}, t.TempDir()
		report, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{m.xml}, Bindings: m.bindings, Views: selected, Parms: runDate}, pipeline.Options{Out: out})
		if err != nil && strings.Contains(err.Error(), "--rules mainframe") {
			total.stopped++
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		want := rowsOf(exported.Views[i], read(t, filepath.Join(out, filepath.Base(report.Outputs[0].Path))))
		if _, err = pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{m.pass}, Views: selected, Parms: runDate}, pipeline.Options{Out: out}); err != nil {
			t.Errorf("view %d: %v", view.ID, err)
			continue
		}
		got := cellsOf(t, exported.Views[i], read(t, filepath.Join(out, view.Name+".csv")))
		if !slices.Equal(got, want) {
			t.Errorf("view %d gives\n%q\nand the export\n%q", view.ID, got, want)
		}
		total.compared, total.rows = total.compared+1, total.rows+len(want)
	}
}

func shown(view *export.View) []*export.Column {
	return slices.DeleteFunc(slices.Clone(view.Columns), func(c *export.Column) bool {
		return !view.Formatted() && c.Area != views.DT || view.Formatted() && c.Hidden
	})
}

// rowsOf reads the values out of z/OS's records.
func rowsOf(view *export.View, data []byte) (rows []string) {
	for len(data) > 0 {
		var rest []byte
		if !view.Formatted() {
			data, rest = data[4:], data[binary.BigEndian.Uint16(data):]
		}
		var cells []string
		for _, c := range shown(view) {
			if view.Formatted() {
				data = data[c.Host.Spaces:]
			}
			cells = append(cells, valueOf(c.Format, data[:c.Format.Length]))
			data = data[c.Format.Length:]
		}
		rows = append(rows, strings.Join(cells, "|"))
		if !view.Formatted() {
			data = rest
		}
	}
	return rows
}

func valueOf(f value.Format, cell []byte) string {
	if f.Usage == value.Text || f.Usage == value.Edited || f.Usage == value.Masked {
		return normal(f, string(zos.Charset.AppendUTF8(nil, cell)))
	}
	f.Signed = f.Signed || f.Usage != value.Binary
	n, _ := f.ReadInteger(cell)
	return normal(f, string(value.AppendDecimal(nil, n, f.Decimals)))
}

// normal spells a value in one way, whatever its padding or mask.
func normal(f value.Format, text string) string {
	if f.Usage == value.Text {
		return strings.TrimRight(text, " ")
	}
	digits := strings.NewReplacer(" ", "", ",", "", "-", "", "(", "", ")", "").Replace(text)
	n, ok := new(big.Rat).SetString("0" + digits + strings.Repeat(".0", 1-strings.Count(digits, ".")))
	if !ok {
		return text
	}
	if strings.ContainsAny(text, "-(") {
		n.Neg(n)
	}
	return n.RatString()
}

func cellsOf(t *testing.T, view *export.View, text []byte) (rows []string) {
	lines, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		if len(line) != len(shown(view)) {
			return []string{fmt.Sprint(line)}
		}
		for i, c := range shown(view) {
			line[i] = normal(c.Format, line[i])
		}
		rows = append(rows, strings.Join(line, "|"))
	}
	return rows
}
