package extractfile

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/internal/tests/streamtest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// textView has one column, of text of any length.
func textView(id int) Spec {
	return specOf(&views.View{ID: views.ViewID(id), Columns: []views.Column{{Type: value.Type{Kind: value.KindText}, Area: views.DT}}})
}

// textUnits returns units of one row each, whose text starts with the unit's number.
func textUnits(count int, length func(unit int) int) (units [][]streamtest.Row) {
	for unit := range count {
		units = append(units, []streamtest.Row{{{Text: fmt.Sprint(unit) + strings.Repeat("x", length(unit))}}})
	}
	return units
}

func TestTheIndexGrowsWithBytesNotUnits(t *testing.T) {
	const count = 400
	units := [][][]streamtest.Row{
		textUnits(count, func(int) int { return 1 }),
		textUnits(count, func(int) int { return 3000 }),
		// Now and then a unit fills half a block, or more than a whole one.
		textUnits(count, func(unit int) int {
			return map[int]int{7: blockSize / 2, 8: blockSize / 2, 50: blockSize + 1}[unit%100]
		}),
	}
	specs := []Spec{textView(1), textView(2), textView(3)}
	for _, c := range []Compression{Plain, S2, Zstd} {
		files := write(t, c, 4, specs, units...)
		if !maps.EqualFunc(files, write(t, c, 1, specs, units...), bytes.Equal) {
			t.Errorf("%q: the files depend on the threads", c)
		}
		got, err := read(t.Context(), files)
		if err != nil {
			t.Fatal(err)
		}
		m, _ := parseManifest(files[name+ManifestSuffix]) // it has just been read
		for i, v := range m.Views {
			if !sameRows(got[i], slices.Concat(units[i]...)) {
				t.Errorf("%q: the rows of view %d differ", c, v.View.ID)
			}
			size := 0
			for _, b := range v.Blocks {
				size += int(b.Size)
			}
			if most := size/(blockSize/2) + len(v.Headers); len(v.Blocks) > most {
				t.Errorf("%q: view %d has %d blocks for %d bytes", c, v.View.ID, len(v.Blocks), size)
			}
		}
	}
}

func TestTooManyBlocksStopTheScan(t *testing.T) {
	spec := textView(1)
	w, err := Create(t.Context(), storetest.Discard, name, Options{}, []Spec{spec})
	if err != nil {
		t.Fatal(err)
	}
	w.gatherer.mostBlocks = 2
	units := textUnits(5, func(int) int { return blockSize })
	err = streamtest.Feed(1, 2, []vector.Sink{w.Sink(0)}, []vector.Schema{spec.Schema}, [][][]streamtest.Row{units})
	if err == nil || !strings.Contains(err.Error(), "limit of 2 blocks") {
		t.Errorf("the error is %v", err)
	}
}
