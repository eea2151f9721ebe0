package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nkeys"

	"github.com/onepass/onepass/internal/tests/opstest"
)

// releasedStores unpacks the stores of two sites, which version 1 wrote in /srv/stores. Leeds has
// published and exported a run, has another export waiting, and has begun on the first file of a queue.
func releasedStores(t *testing.T) (leeds, centre store) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	plain, err := gzip.NewReader(strings.NewReader(read(t, "testdata/version-1/stores.tar.gz")))
	must(t, err)
	archive := tar.NewReader(plain)
	for header, err := archive.Next(); !errors.Is(err, io.EOF); header, err = archive.Next() {
		must(t, err)
		content, err := io.ReadAll(archive)
		must(t, err)
		if path := filepath.Join(root, header.Name); header.Typeflag == tar.TypeDir {
			must(t, os.MkdirAll(path, 0o700))
		} else {
			write(t, path, string(content))
		}
	}
	leeds, centre = store{t, filepath.Join(root, "leeds")}, store{t, filepath.Join(root, "centre")}
	address := opstest.FreeAddress(t)
	for _, s := range []store{leeds, centre} {
		key, err := nkeys.CreateUser()
		must(t, err)
		seed, err := key.Seed()
		must(t, err)
		write(t, filepath.Join(s.path, "credential"), string(seed))
		station := filepath.Join(s.path, "exchange", "site.json")
		write(t, station, strings.ReplaceAll(read(t, station), "127.0.0.1:17422", address))
	}
	return leeds, centre
}

// covers reports whether decoded JSON has all that an earlier release's has, whatever keys it has gained.
func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			if !covers(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := got.([]any)
		for i := 0; i < len(want) && len(list) == len(want); i++ {
			if !covers(list[i], want[i]) {
				return false
			}
		}
		return len(list) == len(want)
	case string:
		return got == want || strings.HasPrefix(want, "127.0.0.1:")
	}
	return got == want
}

func TestStoresOfVersion1OpenWholeWhereverTheyAre(t *testing.T) {
	t.Parallel()
	leeds, centre := releasedStores(t)
	for _, s := range []store{leeds, centre} {
		// The text files hold what version 1 printed for each listing.
		listings := strings.ReplaceAll(read(t, "testdata/version-1/"+filepath.Base(s.path)+".txt"), "/srv/stores", filepath.Dir(s.path))
		for _, listing := range strings.Split(listings, "$ ")[1:] {
			command, want, _ := strings.Cut(listing, "\n")
			if got := s.do(append(strings.Fields(command), "--json")...); !covers(opstest.Decode[any](t, got), opstest.Decode[any](t, want)) {
				t.Errorf("%s prints\n%s\nand version 1 printed\n%s", command, got, want)
			}
		}
	}
	for _, want := range []string{"--dd sales=sales-1.csv,encoding=windows-1252 --parm RUN_DATE=20270215 --max-rejects 2 --threads 1 --memory 262144KB", "with exit code 0"} {
		if shown := leeds.do("service", "show", "daily"); !strings.Contains(shown, want) {
			t.Errorf("the service lacks %q:\n%s", want, shown)
		}
	}

	centre.manager()
	leeds.manager()
	for i, run := range leeds.ended(3)[1:] {
		if want := []string{"sales-2.csv", "sales-3.csv"}[i]; run.Outcome != "published" || run.Activated != filepath.Join(leeds.path, "books", want) {
			t.Errorf("the run of %s is %+v", want, run)
		}
	}
	opstest.Eventually(t, "the export that was waiting", func() bool { return len(list[any](centre, "batch", "list", "--imported")) == 2 })
	if got := read(t, filepath.Join(centre.path, "exchange/imports/leeds/sales/run-000002/sales-2.csv")); got != read(t, filepath.Join(leeds.path, "books/sales-2.csv")) {
		t.Errorf("the centre has imported %q", got)
	}
}
