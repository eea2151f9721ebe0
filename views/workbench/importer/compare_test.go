package importer_test

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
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

// sameValues runs the export and the pass file, and returns the rows of each output of a whole view, by DD, once they have proved alike.
func (m imported) sameValues(t *testing.T) map[string][]string {
	t.Helper()
	exported, err := export.Read([]views.Document{{Path: m.xml, Content: read(t, m.xml)}})
	if err != nil {
		t.Fatal(err)
	}
	zosOut, passOut, outputs := t.TempDir(), t.TempDir(), map[string][]string{}
	if _, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{m.xml}, Bindings: m.bindings, Parms: runDate}, pipeline.Options{Out: zosOut}); err != nil {
		t.Fatal(err)
	}
	if _, err := pipeline.Run(t.Context(), pipeline.Pass{Definitions: []string{m.pass}, Parms: runDate}, pipeline.Options{Out: passOut}); err != nil {
		t.Fatalf("%v\n%s", err, read(t, m.pass))
	}
	for i, view := range m.views {
		if view.Fate() != importer.Whole {
			t.Fatalf("view %d is not whole: %v\n%s", view.ID, view.Notes, read(t, m.pass))
		}
		for _, output := range view.Outputs {
			want := rowsOf(exported.Views[i], read(t, filepath.Join(zosOut, output.DD)))
			if got := cellsOf(t, exported.Views[i], read(t, filepath.Join(passOut, output.Name+".csv"))); !slices.Equal(got, want) {
				t.Errorf("%s has\n%q\nand the export's %s\n%q\n%s", output.Name, got, output.DD, want, read(t, m.pass))
			}
			outputs[output.DD] = want
		}
	}
	return outputs
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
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
	decimals, _ := n.FloatPrec()
	return n.FloatString(decimals)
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
