package importer_test

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"maps"
	"math/big"
	"os"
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

// imported is an export and the pass file that it became.
type imported struct {
	xml, pass string
	bindings  []pipeline.Binding
	// views go with exported.
	views    []*importer.View
	exported []*export.View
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
	exported, err := export.Read([]views.Document{{Path: xml, Content: read(t, xml)}})
	if err != nil {
		t.Fatal(err)
	}
	m.exported = exported.Views
	return m
}

var runDate = []string{"RUN_DATE=20260331"}

// sameValues holds every view to be whole and to give the export's values. It returns the rows of each output, by DD.
func (m imported) sameValues(t *testing.T) map[string][]string {
	t.Helper()
	outputs := map[string][]string{}
	for i, view := range m.views {
		if view.Fate() != importer.Whole {
			t.Fatalf("view %d is not whole: %v\n%s", view.ID, view.Notes, read(t, m.pass))
		}
		rows, err := m.compare(t, i)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(outputs, rows)
	}
	return outputs
}

// compare runs one view from the export and from the pass file, and fails the test if their values differ.
// It returns the rows of each of the view's outputs, by DD, or the error that stopped the export.
func (m imported) compare(t *testing.T, i int) (map[string][]string, error) {
	t.Helper()
	view, exported, out := m.views[i], m.exported[i], pipeline.Options{Out: t.TempDir(), Threads: 1}
	if view.Outputs == nil {
		return nil, nil
	}
	original := pipeline.Pass{Definitions: []string{m.xml}, Bindings: m.bindings, Parms: runDate, Views: []string{strconv.Itoa(view.ID)}}
	if _, err := pipeline.Run(t.Context(), original, out); err != nil {
		return nil, err
	}
	rewritten, outputs := pipeline.Pass{Definitions: []string{m.pass}, Parms: runDate}, map[string][]string{}
	for _, output := range view.Outputs {
		rewritten.Views = append(rewritten.Views, output.Name)
		outputs[output.DD] = rowsOf(exported, read(t, filepath.Join(out.Out, output.DD)))
	}
	out.Out = t.TempDir()
	if _, err := pipeline.Run(t.Context(), rewritten, out); err != nil {
		t.Errorf("view %d runs as exported, and not as imported: %v", view.ID, err)
		return outputs, nil
	}
	for _, output := range view.Outputs {
		got, want := cellsOf(t, exported, read(t, filepath.Join(out.Out, output.Name+".csv"))), outputs[output.DD]
		if !slices.Equal(got, want) {
			t.Errorf("%s has\n%q\nand the export's %s\n%q", output.Name, got, output.DD, want)
		}
	}
	return outputs, nil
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
