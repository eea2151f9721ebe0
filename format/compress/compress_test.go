package compress

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/internal/store/storetest"
)

// written returns the file that text becomes when it comes in pieces of a size, each written by its own thread.
func written(t *testing.T, name string, text []byte, piece int) []byte {
	t.Helper()
	stage := new(storetest.Memory)
	file, err := stage.Create(store.Target{Name: name})
	if err == nil {
		file, err = ByName(t.Context(), file, name, 1<<10)
	}
	if err != nil {
		t.Fatal(err)
	}
	var threads errgroup.Group
	for p := range slices.Chunk(text, piece) {
		threads.Go(file.Reserve(p))
	}
	if err := threads.Wait(); err != nil {
		t.Fatal(err)
	}
	if err := file.Finish(0); err != nil {
		t.Fatal(err)
	}
	return stage.Files[name]
}

func TestReadersGetTheTextBackHoweverItCame(t *testing.T) {
	readers := map[string]func(io.Reader) (io.Reader, error){
		"a.csv":     func(r io.Reader) (io.Reader, error) { return r, nil },
		"a.csv.gz":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"a.csv.ZST": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	}
	var text []byte
	for i := 0; len(text) < 3*blockSize; i++ {
		text = fmt.Appendf(text, "%d,%d\n", i, i*i)
	}
	for name, open := range readers {
		for _, size := range []int{0, 1, blockSize, 2*blockSize + 1} {
			file := written(t, name, text[:size], 70_001)
			if !bytes.Equal(file, written(t, name, text[:size], len(text))) {
				t.Errorf("%s of %d bytes depends on its pieces", name, size)
			}
			r, err := open(bytes.NewReader(file))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, text[:size]) {
				t.Errorf("%s of %d bytes: read %d: %v", name, size, len(got), err)
			}
		}
	}
}
