package inputs

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/logictable"
	"github.com/onepass/onepass/records"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/views"
)

// plantRandom writes a file of random bytes, and returns its path and checksum.
func plantRandom(t testing.TB, seed byte, size int) (path, checksum string) {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	path = filepath.Join(t.TempDir(), "journal.dat")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	checksum, _ = store.SumBlocks(t.Context(), bytes.NewReader(content))
	return path, checksum
}

func findEvents(t testing.TB, paths ...string) *Found {
	file := new(views.File)
	for _, path := range paths {
		file.Partitions = append(file.Partitions, records.Partition{Path: path})
	}
	found, err := Find(t.Context(), store.NewLocal(), &logictable.Program{Pass: &views.Pass{}, Sets: []*logictable.Set{{File: file}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestTheChecksumIsTheSameHoweverAFileIsRead(t *testing.T) {
	for seed := range byte(40) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		size := []int{0, 1, store.SumBlock, 3*store.SumBlock + 1, random.IntN(1 << 19)}[min(seed, 4)]
		path, want := plantRandom(t, seed, size)
		found := findEvents(t, path)
		input, err := found.Open(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		// With an even seed the reads cover the file. With an odd one they overlap, and leave gaps.
		var readers sync.WaitGroup
		for at := 0; at < size; {
			length, offset := 1+store.SumBlock+random.IntN(3*store.SumBlock), at
			if at += length; seed%2 == 1 {
				length, offset = random.IntN(length), random.IntN(size)
			}
			readers.Go(func() { _, _ = input.ReadAt(make([]byte, length), int64(offset)) })
		}
		readers.Wait()
		if n := found.sums[path].unhashed(); seed%2 == 0 && n > 0 {
			t.Errorf("seed %d: %d blocks would be read again", seed, n)
		}
		report := &control.Report{Sources: []control.Source{{Path: path}}}
		if err := found.Finish(t.Context(), report, 2); err != nil || report.Sources[0].Checksum != want || input.Close() != nil {
			t.Errorf("seed %d: %v, and the checksum is %s, want %s", seed, err, report.Sources[0].Checksum, want)
		}
	}
}

func TestThePartsOfSharesAddUp(t *testing.T) {
	const parts = 5
	first, firstSum := plantRandom(t, 1, 7*store.SumBlock+5)
	second, secondSum := plantRandom(t, 2, 2*store.SumBlock-5)
	for path, want := range map[string]string{first: firstSum, second: secondSum} {
		var total store.BlockSum
		for part := 1; part <= parts; part++ {
			found := findEvents(t, first, second)
			found.divide(part, parts)
			if err := found.Finish(t.Context(), new(control.Report), 2); err != nil {
				t.Fatal(err)
			}
			evidence := found.Evidence(path)
			sum, err := store.ParseBlockSum(evidence.Part + evidence.Checksum)
			if err != nil {
				t.Fatal(err)
			}
			total.Add(sum)
		}
		if total.String() != want {
			t.Errorf("the parts add up to %s, want %s", total, want)
		}
	}
}

func TestAFileThatChangesBetweenTwoReadsIsRefused(t *testing.T) {
	path, _ := plantRandom(t, 1, 100)
	found := findEvents(t, path)
	for day := range 2 {
		if err := os.Chtimes(path, time.Time{}, time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC)); err != nil {
			t.Fatal(err)
		}
		if input, err := found.Open(t.Context(), path); err != nil || input.Close() != nil {
			t.Fatal(err)
		}
	}
	if err := found.Finish(t.Context(), &control.Report{Sources: []control.Source{{Path: path}}}, 1); err == nil {
		t.Error("the change went unnoticed")
	}
}

// BenchmarkHashing hashes reads of 2,048 records of 100 bytes, which are in the cache.
func BenchmarkHashing(b *testing.B) {
	data := make([]byte, 204_800)
	f := &hashingFile{fileSum: newFileSum(int64(b.N*len(data)), time.Time{}), parts: map[int64]*partBlock{}}
	b.SetBytes(int64(len(data)))
	for i := range b.N {
		f.hash(data, int64(i*len(data)))
	}
}
