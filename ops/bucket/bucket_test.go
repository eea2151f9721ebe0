package bucket

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onepass/onepass/store"
)

const out = "s3://books/out"

// fixture is a storage whose bucket "books" is in memory.
type fixture struct {
	*testing.T
	*Storage
	server *memoryS3
}

func newFixture(t *testing.T) fixture {
	f := fixture{t, New(), &memoryS3{objects: map[string]storedObject{}}}
	f.Temp, f.client = t.TempDir(), f.server.client()
	t.Cleanup(f.Close)
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) open() store.Folder {
	f.Helper()
	folder, err := f.OpenFolder(f.Context(), out)
	f.must(err)
	return folder
}

// publish gives every file the name of its edition as its content.
func (f fixture) publish(folder store.Folder, edition string, targets ...store.Target) error {
	defer folder.Close()
	for _, target := range targets {
		file, err := folder.Create(target)
		f.must(err)
		_, err = io.WriteString(file, edition)
		f.must(errors.Join(err, file.Finish(1)))
	}
	return folder.Publish([]store.Document{{Extension: ".json", Content: []byte(edition)}})
}

func (f fixture) holds(want map[string]string) {
	f.Helper()
	objects, err := object{client: f.client, bucket: "books"}.list(f.Context(), "")
	f.must(err)
	got := map[string]string{}
	for _, found := range objects {
		content, err := f.ReadFile(f.Context(), "s3://books/"+found.key)
		f.must(err)
		got[strings.TrimPrefix(found.key, "out/")] = string(content)
	}
	if !maps.Equal(got, want) {
		f.Errorf("got %v\nwant %v", got, want)
	}
}

func TestPublishingReplacesFilesAndSetsAndNothingElse(t *testing.T) {
	f := newFixture(t)
	f.must(f.publish(f.open(), "old", store.Target{Name: "a"}, store.Target{Name: "b"}, store.Target{Name: "part-1", Set: "part"}))
	f.must(f.publish(f.open(), "new", store.Target{Name: "a"}, store.Target{Name: "part-2", Set: "part"}, store.Target{Name: "c", Path: "s3://books/sent"}))
	f.holds(map[string]string{"a": "new", "b": "old", "part-2": "new", "sent": "new", "control-report.json": "new", store.SetsName: `{"part":["part-2"]}`})
}

func TestTargetsThatAreRefused(t *testing.T) {
	folder := newFixture(t).open()
	defer folder.Close()
	for _, targets := range [][]store.Target{
		{{Name: "../x"}}, {{Name: "../x", Set: "x"}}, {{Name: "control-report.json"}}, {{Name: store.LockName + "-x"}}, {{Name: "input"}},
		{{Name: "x", Path: "s3:///x"}}, {{Name: "x", Path: "s3://books"}}, {{Name: "x", Path: "s3://books/sent/"}},
		{{Name: "x", Path: "local"}}, {{Name: "x"}, {Name: "y", Path: out + "/x"}},
	} {
		if err := folder.Expect([]string{out + "/input"}, targets); !errors.Is(err, store.ErrTarget) {
			t.Errorf("%+v: %v", targets, err)
		}
	}
}

func TestOneRunAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		first := f.open()
		for range 2 {
			if _, err := f.OpenFolder(t.Context(), out+"/"); !errors.Is(err, store.ErrBusy) {
				t.Fatalf("a second run got %v", err)
			}
			time.Sleep(10 * lockLease)
		}
		f.must(f.publish(first, "first"))
		f.must(f.publish(f.open(), "second"))
		f.holds(map[string]string{"control-report.json": "second"})
	})
}

func TestARunThatStopsRenewingLosesItsFolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		cutOff := newFixture(t)
		stalled := cutOff.open()
		// Its server has its mark, and hears no more of it.
		marks, err := cutOff.Glob(t.Context(), out+"/.*")
		f.must(err)
		f.must(f.WriteFile(t.Context(), marks[0], nil))
		cutOff.server.down.Store(true)

		time.Sleep(lockTrust + time.Second)
		if err := stalled.Fail([]store.Document{{Extension: ".json"}}); !errors.Is(err, errLapsed) {
			t.Errorf("the report of the run that was cut off got %v", err)
		}
		if err := cutOff.publish(stalled, "stalled"); !errors.Is(err, errLapsed) {
			t.Errorf("the run that was cut off got %v", err)
		}
		if _, err := f.OpenFolder(t.Context(), out); !errors.Is(err, store.ErrBusy) {
			t.Fatalf("within the lease, another run got %v", err)
		}
		time.Sleep(lockLease - lockTrust)
		f.must(f.publish(f.open(), "next"))
		f.holds(map[string]string{"control-report.json": "next"})
	})
}

func TestGlobAndRangedReads(t *testing.T) {
	f := newFixture(t)
	for _, key := range []string{"in/j-2", "in/j-1", "in/.j-3", "in/j-4/x"} {
		f.must(f.WriteFile(f.Context(), "s3://books/"+key, []byte(key)))
	}
	urls, err := f.Glob(f.Context(), "s3://books/in/*")
	if !slices.Equal(urls, []string{"s3://books/in/j-1", "s3://books/in/j-2"}) {
		t.Fatal(urls, err)
	}
	input, err := f.Open(f.Context(), urls[0])
	f.must(err)
	defer input.Close()
	end := make([]byte, 4)
	if n, err := input.ReadAt(end, 3); string(end[:n]) != "j-1" || !errors.Is(err, io.EOF) {
		t.Errorf("read %q, %v", end[:n], err)
	}
	f.must(f.WriteFile(f.Context(), urls[0], []byte("another edition")))
	replaced, err := f.Open(f.Context(), urls[0])
	f.must(err)
	f.must(f.WriteFile(f.Context(), urls[0], []byte("ANOTHER EDITION")))
	if again, _ := f.Open(f.Context(), urls[0]); again.(store.Dated).Modified().Equal(replaced.(store.Dated).Modified()) {
		t.Error("two versions of one size and second have one time")
	}
	if _, err := replaced.ReadAt(end, 0); err == nil || !strings.Contains(err.Error(), "was replaced") {
		t.Errorf("after a change: %v", err)
	}
}
