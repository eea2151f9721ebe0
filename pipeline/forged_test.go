package pipeline_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/onepass/onepass/extractfile"
	"github.com/onepass/onepass/pipeline"
)

var forgeries = flag.Uint64("forgeries", 100, "how many altered extracts to format")

const variedViews = `
  varied:
    source: sales
    columns:
      - {name: town, value: place.town, default: null, sort: desc}
      - {name: day, logic: 'IF amount > 50000 THEN COLUMN = RUNDAY() ENDIF', default: null, sort: asc, date: DD/MM/CCYY}
      - {name: amount, sort: asc, mask: LY12Y}
      - {name: item}
      - {name: since, value: RUNDAY()}
      - {name: square, value: amount * amount * amount, subtotal: sum}
      - {name: half, calculate: square / 2, decimals: 2}
    having: item <> "000000" AND amount > 1
    output: [report, jsonl, parquet, html, {format: fixed, trailer: [count, sum(amount)]}]
  top:
    source: sales
    limit: 2
    columns: [{name: shop, sort: asc}, {name: low, value: amount, aggregate: min}, {name: lines, aggregate: count}]
    assert: lines + 1 > 0
    output: [xlsx, {format: csv, split_by: shop}]
`

var setting = regexp.MustCompile(`"\w+":(-?\d+|true|false)`)

// forge changes some settings or bytes of an extract file, and mends its checksums.
func forge(t *testing.T, random *rand.Rand, manifest, data []byte) (_, _ []byte) {
	var envelope struct{ Manifest json.RawMessage }
	var m extractfile.Manifest
	if json.Unmarshal(manifest, &envelope) != nil || json.Unmarshal(envelope.Manifest, &m) != nil {
		t.Fatal("the manifest cannot be read")
	}
	for range random.IntN(2) * 3 {
		b := &m.Views[random.IntN(len(m.Views))].Blocks[0]
		block := data[b.Offset:][:b.Stored]
		block[random.IntN(len(block))] = []byte{0, 1, 0x7F, 0x80, 0x99, 0xFF, byte(random.Int())}[random.IntN(7)]
		b.Checksum = xxh3.Hash(block)
	}
	content, err := json.Marshal(&m)
	if err != nil {
		t.Fatal(err)
	}
	for range random.IntN(3) {
		settings := setting.FindAllSubmatchIndex(content, -1)
		at := settings[random.IntN(len(settings))]
		now, isSwitch := map[string]string{"true": "false", "false": "true"}[string(content[at[2]:at[3]])]
		if !isSwitch {
			now = fmt.Sprint([]int{-1, 0, 1, 2, 3, 4, 5, 7, 9, 19, 38, 39, 76, 255, 70_000}[random.IntN(15)])
		}
		old := content[at[0] : at[1]+1]
		changed := slices.Concat(content[at[0]:at[2]], []byte(now), content[at[1]:at[1]+1])
		if random.IntN(2) == 0 {
			content = bytes.ReplaceAll(content, old, changed)
		} else {
			content = slices.Concat(content[:at[0]], changed, content[at[1]+1:])
		}
	}
	return sealed(content), data
}

func sealed(manifest []byte) []byte {
	return fmt.Appendf(nil, `{"format":"onepass extract file","version":2,"xxh3":"%d","manifest":%s}`, xxh3.Hash(manifest), manifest)
}

const manifestName = "EXTR001" + extractfile.ManifestSuffix

// Checksums can be worked out again, so whatever lies behind them must be formatted or refused.
func TestForgedExtractsCrashNothing(t *testing.T) {
	f := newFixture(t, 6)
	f.plant("pass.yaml", salesPass+variedViews)
	f.extract("pass", f.pass(), pipeline.Share{})
	f.extract("export", exportedPass(), pipeline.Share{})
	originals, published := []map[string]string{f.tree("pass"), f.tree("export")}, 0
	for seed := range *forgeries {
		files := originals[seed%3/2]
		manifest, data := forge(t, rand.New(rand.NewPCG(seed, 0)), []byte(files[manifestName]), []byte(files["EXTR001"]))
		f.plant("forged/"+manifestName, string(manifest))
		f.plant("forged/EXTR001", string(data))
		if _, err := f.format("out", "forged/EXTR001"); err == nil {
			published++
		}
	}
	if published == 0 || published == int(*forgeries) {
		t.Errorf("%d of %d were published", published, *forgeries)
	}
}

func TestAForgedViewOfAnExportIsRefused(t *testing.T) {
	f := newFixture(t, 0)
	f.extract("work", exportedPass(), pipeline.Share{})
	original := f.tree("work")[manifestName]
	for words, change := range map[string]func(*extractfile.StoredView){
		"the title of a sort key":  func(s *extractfile.StoredView) { s.View.Host.Keys[0].Title = 2 },
		"the column of a sort key": func(s *extractfile.StoredView) { s.View.Host.Keys[0].Format.Length++ },
		"its stored type":          func(s *extractfile.StoredView) { s.Cells[0].Type.Optional = true },
		"the type or area of a column": func(s *extractfile.StoredView) {
			s.Cells[0].Type.Optional, s.View.Columns[0].Type.Optional = true, true
		},
	} {
		var envelope struct{ Manifest extractfile.Manifest }
		f.must(json.Unmarshal([]byte(original), &envelope))
		change(&envelope.Manifest.Views[0])
		content, err := json.Marshal(&envelope.Manifest)
		f.must(err)
		f.plant("work/"+manifestName, string(sealed(content)))
		_, err = f.format("out", "work")
		f.fails(err, pipeline.ExitFailed, words+" is impossible")
	}
}
