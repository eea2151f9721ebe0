package compress_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/format/compress"
	"github.com/onepass/onepass/format/output"
	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/store"
)

const blockSize = 1 << 20

// written returns the file that text becomes when it comes in pieces of a size, each written by its own thread.
// A block has the memory of two pieces.
func written(t *testing.T, name string, text []byte, piece int) []byte {
	t.Helper()
	stage := new(storetest.Memory)
	file, err := stage.Create(store.Target{Name: name})
	if err == nil {
		spec := output.Spec{Scratch: new(storetest.Memory)}
		file, err = compress.ByName(t.Context(), file, name, spec.NewSpool(2*int64(piece)), 1<<10)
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
