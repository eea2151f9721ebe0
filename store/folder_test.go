package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func local() *store.Local { return &store.Local{FS: storetest.NoFault} }

func open(t *testing.T, l *store.Local, dir string) store.Folder {
	t.Helper()
	folder, err := l.OpenFolder(t.Context(), dir)
	must(t, err)
	return folder
}

func write(folder store.Folder, target store.Target, content string) error {
	out, err := folder.Create(target)
	if err != nil {
		return err
	}
	if _, err := out.Write([]byte(content)); err != nil {
		return err
	}
	return out.Finish(1)
}

func report(content string) []store.Document {
	return []store.Document{{Extension: ".txt", Content: []byte(content)}, {Extension: ".json", Content: []byte(content)}}
}

// publish makes a run in root/out whose every file holds that edition's name.
func publish(t testing.TB, l *store.Local, root, edition string) error {
	folder, err := l.OpenFolder(t.Context(), filepath.Join(root, "out"))
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, target := range []store.Target{
		{Name: "a.csv"}, {Name: "deep/er/b.csv"}, {Name: "c.csv", Path: filepath.Join(root, "sent", "c.csv")},
		{Name: "part-both.csv", Set: "part.csv"}, {Name: "part-" + edition + ".csv", Set: "part.csv"},
	} {
		if err := write(folder, target, edition); err != nil {
			return err
		}
	}
	return folder.Publish(report(edition))
}

func published(t *testing.T, editions ...string) map[string]string {
	root := t.TempDir()
	for _, edition := range editions {
		must(t, publish(t, local(), root, edition))
	}
	return storetest.Tree(t, root)
}

func TestPublishingReplacesFilesAndSetsAndNothingElse(t *testing.T) {
	root := t.TempDir()
	must(t, publish(t, local(), root, "old"))
	must(t, os.WriteFile(filepath.Join(root, "out", "part-mine.csv"), []byte("mine"), 0o600))
	other := open(t, local(), filepath.Join(root, "out"))
	must(t, write(other, store.Target{Name: "x-1.csv", Set: "x.csv"}, "x"))
	must(t, other.Publish(report("x")))
	other.Close()
	must(t, publish(t, local(), root, "new"))

	got := storetest.Tree(t, root)
	delete(got, "out/.onepass-sets")
	want := map[string]string{
		"out/a.csv": "new", "out/deep/er/b.csv": "new", "sent/c.csv": "new", "out/part-both.csv": "new", "out/part-new.csv": "new",
		"out/control-report.txt": "new", "out/control-report.json": "new", "out/part-mine.csv": "mine", "out/x-1.csv": "x",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestASetWithNoFilesReplacesTheOldOne(t *testing.T) {
	root := t.TempDir()
	must(t, publish(t, local(), root, "old"))
	folder := open(t, local(), filepath.Join(root, "out"))
	must(t, folder.Expect([]string{filepath.Join(root, "out", "part-both.csv")}, []store.Target{{Name: "part.csv", Set: "part.csv"}}))
	must(t, folder.Publish(report("new")))
	folder.Close()
	if got := storetest.Tree(t, root); got["out/part-old.csv"] != "" || got["out/part-both.csv"] != "old" {
		t.Errorf("only the member that is an input should stay: %v", got)
	}
}

// From operation n on everything fails, as if the process had been killed, or else that operation alone does.
func TestEveryFaultLeavesTheOldFilesOrTheNew(t *testing.T) {
	old, renewed := published(t, "old"), published(t, "old", "new")
	for _, killed := range []bool{false, true} {
		outcomes := map[bool]int{}
		for n, reached := int64(1), true; reached; n++ {
			root := t.TempDir()
			must(t, publish(t, local(), root, "old"))
			var count atomic.Int64
			err := publish(t, &store.Local{FS: storetest.Hook(func(string, string) error {
				if i := count.Add(1); i == n || killed && i > n {
					return syscall.EIO
				}
				return nil
			})}, root, "new")
			reached = count.Load() >= n

			seen := storetest.Tree(t, root)
			maps.DeleteFunc(seen, func(path, _ string) bool {
				return strings.Contains(path, ".onepass") && !strings.HasSuffix(path, "-sets")
			})
			if seen["out/control-report.json"] != "" && !maps.Equal(seen, old) && !maps.Equal(seen, renewed) {
				t.Fatalf("fault %d: a folder with a report is not whole: %v", n, seen)
			}
			open(t, local(), filepath.Join(root, "out")).Close()
			settled := storetest.Tree(t, root)
			isNew := maps.Equal(settled, renewed)
			if !isNew && (err == nil || !maps.Equal(settled, old)) {
				t.Fatalf("fault %d (killed %v, error %v) left %v", n, killed, err, settled)
			}
			outcomes[isNew]++
		}
		if outcomes[false] < 20 || outcomes[true] < 20 {
			t.Errorf("the faults should fall on both sides of the commit: %v", outcomes)
		}
	}
}

func TestSettleCompletesAPublication(t *testing.T) {
	root := t.TempDir()
	must(t, publish(t, local(), root, "old"))
	err := publish(t, &store.Local{FS: storetest.Hook(func(op, path string) error {
		if op == "rename" && filepath.Base(path) == "c.csv" {
			return syscall.EIO
		}
		return nil
	})}, root, "new")
	if !errors.Is(err, store.ErrCommitted) || storetest.Tree(t, root)["out/control-report.json"] != "" {
		t.Fatalf("the old report should be gone, and the error %v say what comes next", err)
	}
	must(t, local().Settle(t.Context(), filepath.Join(root, "out")))
	if got := storetest.Tree(t, root); !maps.Equal(got, published(t, "old", "new")) {
		t.Error(got)
	}
}

func TestAJournalKeepsANameThatIsNotUTF8(t *testing.T) {
	const name = "caf\xe9.csv"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil || runtime.GOOS == "windows" {
		t.Skip("names here are Unicode")
	}
	folder := open(t, &store.Local{FS: storetest.Hook(func(op, path string) error {
		if op == "rename" && filepath.Base(path) == name {
			return syscall.EIO
		}
		return nil
	})}, dir)
	must(t, write(folder, store.Target{Name: name}, "new"))
	if err := folder.Publish(report("new")); !errors.Is(err, store.ErrCommitted) {
		t.Fatal(err)
	}
	folder.Close()
	must(t, local().Settle(t.Context(), dir))
	if content, err := os.ReadFile(filepath.Join(dir, name)); string(content) != "new" {
		t.Errorf("the file has %q (%v)", content, err)
	}
}

func TestAJournalCannotReachOutside(t *testing.T) {
	for _, journal := range []string{
		`{"Remove": ["../precious"]}`,
		`{"Files": [{"From": ".onepass/1", "To": "../precious"}]}`,
		`{"Files": [{"From": "../precious", "To": "taken"}]}`,
		`{"Files": [`,
	} {
		root := t.TempDir()
		storetest.Plant(t, root, map[string]string{"precious": "safe", "out/.onepass/1": "x", "out/.onepass/journal": journal})
		if err := local().Settle(t.Context(), filepath.Join(root, "out")); err == nil || storetest.Tree(t, root)["precious"] != "safe" {
			t.Errorf("%s: %v", journal, err)
		}
	}
}

func TestAFailureLeavesTheLastGoodRun(t *testing.T) {
	root, want := t.TempDir(), published(t, "old")
	must(t, publish(t, local(), root, "old"))
	folder := open(t, local(), filepath.Join(root, "out"))
	must(t, write(folder, store.Target{Name: "a.csv"}, "bad"))
	_, err := folder.Create(store.Target{Name: "unfinished.csv"})
	must(t, err)
	must(t, folder.Fail(report("why")))
	folder.Close()
	want["out/control-report.failed.txt"], want["out/control-report.failed.json"] = "why", "why"
	if got := storetest.Tree(t, root); !maps.Equal(got, want) {
		t.Error(got)
	}
	must(t, publish(t, local(), root, "new"))
	if got := storetest.Tree(t, root); !maps.Equal(got, published(t, "old", "new")) {
		t.Errorf("a good run should remove the report of a failed one: %v", got)
	}
}

func TestOneRunAtATime(t *testing.T) {
	dir := t.TempDir()
	first := open(t, local(), dir)
	if _, err := local().OpenFolder(t.Context(), dir); !errors.Is(err, store.ErrBusy) {
		t.Fatal(err)
	}
	first.Close()

	var inside atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 100 {
				if folder, err := local().OpenFolder(t.Context(), dir); err == nil {
					if inside.Add(1) > 1 {
						t.Error("two runs hold the folder")
					}
					runtime.Gosched()
					inside.Add(-1)
					folder.Close()
				}
			}
		})
	}
	group.Wait()
}

func TestTargetsThatAreRefused(t *testing.T) {
	root := t.TempDir()
	out := filepath.Join(root, "out")
	storetest.Plant(t, root, map[string]string{"out/input.csv": "in", "out/folder/x": "", "other/input.csv": "in"})
	if err := os.Symlink(filepath.Join(root, "other"), filepath.Join(out, "link")); err != nil {
		t.Skip(err)
	}
	must(t, os.Symlink(filepath.Join(root, "nowhere"), filepath.Join(out, "broken")))
	must(t, os.Symlink(filepath.Join(root, "other", "input.csv"), filepath.Join(root, "alias")))
	folder := open(t, local(), out)
	defer folder.Close()
	must(t, folder.Expect([]string{filepath.Join(out, "input.csv"), filepath.Join(root, "other", "input.csv")}, nil))
	must(t, write(folder, store.Target{Name: "taken"}, ""))
	must(t, write(folder, store.Target{Name: "new/file"}, ""))
	targets := []store.Target{{Name: "x", Path: filepath.Join(root, "alias")}, {Name: "x", Path: filepath.Join(out, "taken")}}
	for _, name := range []string{
		"", ".", "..", "../x", "a/../../x", "/x", "link/x", "link/new/x", "broken/x", "folder", "input.csv", "input.csv/x", "taken", "taken/x", "new",
		"control-report.json", "Control-Report.failed.html", ".onepass/journal", ".onepass.lock", "a\x00b", strings.Repeat("n", 256),
	} {
		targets = append(targets, store.Target{Name: name})
	}
	for _, target := range targets {
		if _, err := folder.Create(target); !errors.Is(err, store.ErrTarget) {
			t.Errorf("%+v: %v", target, err)
		}
	}
}

func TestALinkUnderAnOutputsNameIsReplacedNotFollowed(t *testing.T) {
	root := t.TempDir()
	storetest.Plant(t, root, map[string]string{"precious": "safe", "out/x": ""})
	if err := os.Symlink(filepath.Join(root, "precious"), filepath.Join(root, "out", "a.csv")); err != nil {
		t.Skip(err)
	}
	must(t, publish(t, local(), root, "new"))
	if got := storetest.Tree(t, root); got["precious"] != "safe" || got["out/a.csv"] != "new" {
		t.Error(got)
	}
}

func TestPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no modes")
	}
	dir := t.TempDir()
	mode := func(name string) fs.FileMode {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		return info.Mode().Perm()
	}
	must(t, os.WriteFile(filepath.Join(dir, "usual"), nil, 0o666))
	must(t, os.WriteFile(filepath.Join(dir, "shut"), nil, 0o600))
	folder := open(t, local(), dir)
	defer folder.Close()
	for _, target := range []store.Target{{Name: "plain"}, {Name: "shut"}, {Name: "rejects/x", Private: true}} {
		must(t, write(folder, target, "x"))
	}
	if mode(".onepass") != 0o700 || mode(".onepass/1") != 0o600 {
		t.Error("staged files are open to others")
	}
	must(t, folder.Publish(nil))
	if mode("plain") != mode("usual") || mode("shut") != 0o600 || mode("rejects/x") != 0o600 {
		t.Error(mode("plain"), mode("shut"), mode("rejects/x"))
	}
}

func TestReservedPlacesAreFilledInAnyOrder(t *testing.T) {
	dir, stdout := t.TempDir(), new(bytes.Buffer)
	folder := open(t, &store.Local{FS: storetest.NoFault, Stdout: stdout}, dir)
	defer folder.Close()
	for _, target := range []store.Target{{Name: "file"}, {Name: "stream", Path: "-"}} {
		out, err := folder.Create(target)
		must(t, err)
		first, second := out.Reserve([]byte("one ")), out.Reserve([]byte("two"))
		must(t, errors.Join(second(), first(), out.Finish(2)))
	}
	files := folder.Files()
	must(t, folder.Publish(nil))
	sum, err := store.Sum(t.Context(), strings.NewReader("one two"))
	must(t, err)
	if stdout.String() != "one two" || storetest.Tree(t, dir)["file"] != "one two" || !files[0].Stream || files[1].Checksum != sum || files[1].Bytes != 7 {
		t.Errorf("%q %+v", stdout, files)
	}
}

func TestChecksumIsXXH128(t *testing.T) {
	if got := new(store.Checksum).String(); got != "xxh3-128:99aa06d3014798d86001c324468d497f" {
		t.Error(got)
	}
}

func BenchmarkPublish32Files(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		folder, err := store.NewLocal().OpenFolder(b.Context(), dir)
		must(b, err)
		for i := range 32 {
			must(b, write(folder, store.Target{Name: fmt.Sprint(i)}, "a few bytes"))
		}
		must(b, folder.Publish(report("report")))
		folder.Close()
	}
}
