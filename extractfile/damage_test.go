package extractfile

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/internal/tests/streamtest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

func TestEveryCutAndFlippedBitIsNoticed(t *testing.T) {
	for _, c := range []Compression{Plain, S2, Zstd} {
		whole := smallFile(t, c)
		for path, data := range whole {
			for at := range len(data) - 1 {
				files := maps.Clone(whole)
				files[path] = data[:at]
				if _, err := read(t.Context(), files); err == nil || !strings.Contains(err.Error(), path) {
					t.Fatalf("%s %s cut to %d bytes: %v", c, path, at, err)
				}
				// JSON names ignore case, which is bit 5.
				files[path] = bytes.Clone(data)
				files[path][at] ^= 1 << (at % 5)
				if _, err := read(t.Context(), files); err == nil || !strings.Contains(err.Error(), path) {
					t.Fatalf("%s %s changed at byte %d: %v", c, path, at, err)
				}
			}
		}
	}
}

func TestManifestsThatCannotBeRead(t *testing.T) {
	files := smallFile(t, Plain)
	const manifest = name + ManifestSuffix
	var indented bytes.Buffer
	if err := json.Indent(&indented, files[manifest], "", "\t"); err != nil {
		t.Fatal(err)
	}
	files[manifest] = indented.Bytes()
	if _, err := read(t.Context(), files); err != nil {
		t.Errorf("indenting changes nothing, but: %v", err)
	}
	files[manifest] = bytes.Replace(files[manifest], []byte(`"version": 2`), []byte(`"version": 3`), 1)
	if _, err := read(t.Context(), files); err == nil || !strings.Contains(err.Error(), "format version 3") {
		t.Errorf("a newer version: %v", err)
	}
	delete(files, manifest)
	if _, err := read(t.Context(), files); err == nil || !strings.Contains(err.Error(), "needs its manifest") {
		t.Errorf("no manifest: %v", err)
	}
}

func TestForgedManifests(t *testing.T) {
	far := 99
	for want, forge := range map[string]func(m *Manifest, s *StoredView, v *views.View){
		"lead out":           func(_ *Manifest, _ *StoredView, v *views.View) { v.Outputs[0].Name = "../small.csv" },
		`"/etc/small" would`: func(_ *Manifest, _ *StoredView, v *views.View) { v.Outputs[0].Name = "/etc/small" },
		"split_by":           func(_ *Manifest, _ *StoredView, v *views.View) { v.Outputs[0].SplitBy = &far },
		"a trailer": func(_ *Manifest, _ *StoredView, v *views.View) {
			v.Outputs[0].Trailer = []views.TrailerItem{{Aggregate: views.Sum}}
		},
		"a sort key":             func(_ *Manifest, _ *StoredView, v *views.View) { v.Keys[0].Column = -1 },
		"a type":                 func(_ *Manifest, _ *StoredView, v *views.View) { v.Columns[0].Type.Width = 1 << 30 },
		"a format":               func(_ *Manifest, _ *StoredView, v *views.View) { v.Columns[0].Format.Length = 1 << 30 },
		"unknown type or encod":  func(_ *Manifest, _ *StoredView, v *views.View) { v.Columns[0].Type.Charset = "cp0" },
		"its sum":                func(_ *Manifest, _ *StoredView, v *views.View) { v.Columns[1].Subtotal = views.Sum },
		"a missing expression":   func(_ *Manifest, _ *StoredView, v *views.View) { v.Having.Args[1] = nil },
		"(compare)":              func(_ *Manifest, _ *StoredView, v *views.View) { v.Having.Args[1] = views.Text("a", 0) },
		"(column)":               func(_ *Manifest, _ *StoredView, v *views.View) { v.Columns[3].Calculate.Args[0].Column = far },
		"calculated from itself": func(_ *Manifest, _ *StoredView, v *views.View) { v.Columns[3].Calculate.Args[0].Column = 3 },
		"a condition":            func(_ *Manifest, _ *StoredView, v *views.View) { v.Having = views.Integer(1) },
		"number of columns":      func(_ *Manifest, s *StoredView, _ *views.View) { s.Cells = s.Cells[1:] },
		"its stored length":      func(_ *Manifest, s *StoredView, _ *views.View) { s.Cells[2].Length = 1 },
		"its stored type":        func(_ *Manifest, s *StoredView, _ *views.View) { s.Cells[0].Type.Kind = value.KindNumber },
		`"note": its stored len`: func(_ *Manifest, s *StoredView, _ *views.View) { s.Cells[1].Length = 200 },
		"block after byte 0":     func(_ *Manifest, s *StoredView, _ *views.View) { s.Blocks[0].Size = 1 << 40 },
		"has no header":          func(_ *Manifest, s *StoredView, _ *views.View) { s.Blocks[0].Partition = 2 },
		"header of journal1":     func(_ *Manifest, s *StoredView, _ *views.View) { s.Headers[0].Rows++ },
		"header record of view":  func(_ *Manifest, s *StoredView, _ *views.View) { s.Headers[0].Source = "other" },
		"control record counts":  func(m *Manifest, _ *StoredView, _ *views.View) { m.Records++ },
		"control record disagre": func(m *Manifest, _ *StoredView, _ *views.View) { m.Rank++ },
		"missing or doubled":     func(m *Manifest, s *StoredView, _ *views.View) { m.Views = append(m.Views, *s) },
		"wrong length": func(_ *Manifest, s *StoredView, v *views.View) {
			s.Cells[1].Length, s.Cells[1].Type.Width, v.Columns[1].Type.Width = 200, 200, 200
		},
	} {
		files := smallFile(t, Plain)
		m, err := parseManifest(files[name+ManifestSuffix])
		if err != nil {
			t.Fatal(err)
		}
		forge(m, &m.Views[0], m.Views[0].View)
		if files[name+ManifestSuffix], err = m.marshal(); err != nil {
			t.Fatal(err)
		}
		if _, err := read(t.Context(), files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// FuzzExtractFile mends the checksums, so that damage reaches what lies behind them.
func FuzzExtractFile(f *testing.F) {
	add := func(files folder) {
		var e envelope
		if err := json.Unmarshal(files[name+ManifestSuffix], &e); err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(e.Manifest), files[name])
	}
	add(smallFile(f, S2))
	add(smallFile(f, Zstd))
	for seed := range uint64(12) {
		spec, rows := randomView(rand.New(rand.NewPCG(seed, 0)), 1, 3)
		add(write(f, Plain, 1, []Spec{spec}, [][]streamtest.Row{rows}))
	}
	f.Fuzz(func(t *testing.T, manifest, data []byte) {
		var m Manifest
		if json.Unmarshal(manifest, &m) != nil {
			return
		}
		for _, b := range m.blocks() {
			if b.Offset >= 0 && b.Stored >= 0 && b.Offset <= int64(len(data))-b.Stored {
				b.Checksum = xxh3.Hash(data[b.Offset:][:b.Stored])
			}
		}
		manifest, err := m.marshal()
		if err != nil {
			return
		}
		files := folder{name: data, name + ManifestSuffix: manifest}
		file, err := files.open(t.Context())
		if err != nil {
			return
		}
		_, err = read(t.Context(), files)
		if dumped := Dump(t.Context(), io.Discard, file, DumpOptions{}); (err == nil) != (dumped == nil) {
			t.Errorf("replaying says %v, and dumping %v", err, dumped)
		}
	})
}
