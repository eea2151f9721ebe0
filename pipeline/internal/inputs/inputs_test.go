package inputs

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// reading is a program that reads one file, whose partitions have these paths.
func reading(paths ...string) *logictable.Program {
	file := &views.File{Name: "sales"}
	for _, path := range paths {
		file.Partitions = append(file.Partitions, records.Partition{Name: file.Name, Path: path})
	}
	return &logictable.Program{Pass: &views.Pass{}, Sets: []*logictable.Set{{File: file}}}
}

func TestPatternsBecomePartitions(t *testing.T) {
	t.Chdir(t.TempDir())
	storetest.Plant(t, ".", map[string]string{"a.dat": "1", "b.dat": "2"})
	for given, want := range map[string][]string{"b.dat *.dat": {"b.dat", "a.dat"}, "a.dat a.dat": {"a.dat", "a.dat"}} {
		found, err := Find(t.Context(), store.NewLocal(), reading(strings.Fields(given)...), nil)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(found.Events, want, func(p records.Partition, path string) bool { return p.Path == path }) || found.EventBytes() != 2 {
			t.Errorf("%s: %+v", given, found.Events)
		}
	}
}

func TestAStreamThatIsReadTwiceIsHeld(t *testing.T) {
	const content = "0123456789"
	scratch := new(storetest.Memory)
	found, err := Find(t.Context(), &store.Local{FS: storetest.NoFault, Stdin: strings.NewReader(content)}, reading("-", "-"), scratch)
	if err != nil {
		t.Fatal(err)
	}
	for _, partition := range found.Events {
		input, err := found.Open(t.Context(), partition.Path)
		if err != nil {
			t.Fatal(err)
		}
		if data, err := io.ReadAll(input); err != nil || string(data) != content {
			t.Errorf("got %q, %v", data, err)
		}
	}
	if err := found.Close(); err != nil || scratch.MostOpen != 1 || scratch.NowOpen != 0 {
		t.Errorf("%d temporary files were made, and %d are left: %v", scratch.MostOpen, scratch.NowOpen, err)
	}
}
