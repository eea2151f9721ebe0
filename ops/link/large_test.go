//go:build system && linux

package link_test

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/store"
)

var megabytes = flag.Int("megabytes", 400, "the size of the large batch")

// writeJournal writes CSV that compresses about as well as real records do.
func writeJournal(t *testing.T, path string, size int) {
	f, err := os.Create(path)
	must(t, err)
	w, random := bufio.NewWriterSize(f, 1<<20), rand.New(rand.NewPCG(1, 2))
	for entry := 0; size > 0; entry++ {
		n, _ := fmt.Fprintf(w, "%09d,2027-02-%02d,BR%03d,%06d,%d.%02d,GBP,POSTED,Sale at the counter\n",
			entry, 1+random.IntN(28), random.IntN(200), random.IntN(50_000), random.IntN(10_000), random.IntN(100))
		size -= n
	}
	must(t, errors.Join(w.Flush(), f.Sync(), f.Close()))
}

func plainCopy(t *testing.T, from, to string) {
	source, err := os.Open(from)
	must(t, err)
	target, err := os.Create(to)
	must(t, err)
	_, err = io.Copy(target, source)
	must(t, errors.Join(err, target.Sync(), target.Close(), source.Close()))
}

func checksum(t *testing.T, path string) string {
	f, err := os.Open(path)
	must(t, err)
	sum, err := store.Sum(t.Context(), f)
	must(t, errors.Join(err, f.Close()))
	return sum
}

func (p *place) peakMegabytes() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.manager.Process.Pid))
	must(p.t, err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	must(p.t, err)
	return kilobytes / 1000
}

func TestALargeBatchCrossesInFlatMemory(t *testing.T) {
	centre := newHost(t)
	leeds := centre.guest("leeds")
	centre.do("link", "add", "leeds/sales", "--into", "in")
	afterSmall := map[*place]int{}
	for i, size := range []int{*megabytes / 10, *megabytes} {
		journal := leeds.path("journal.csv")
		writeJournal(t, journal, size*1e6)
		started := time.Now()
		plainCopy(t, journal, leeds.path("copy.csv"))
		copied := time.Since(started)
		must(t, os.Remove(leeds.path("copy.csv")))

		started = time.Now()
		leeds.do("export", "sales", journal)
		exported := time.Since(started)
		centre.manager.Await(fmt.Sprintf("run %d, try 1: imported", i+1))
		t.Logf("%d MB: plain copy %.2f s; export %.2f s, imported after %.2f s; peak memory %d MB at the source, %d MB at the target",
			size, copied.Seconds(), exported.Seconds(), time.Since(started).Seconds(), leeds.peakMegabytes(), centre.peakMegabytes())
		same(t, "checksum", checksum(t, centre.path(fmt.Sprintf("in/leeds/sales/run-%06d/journal.csv", i+1))), checksum(t, journal))
		if i == 0 {
			afterSmall[leeds], afterSmall[centre] = leeds.peakMegabytes(), centre.peakMegabytes()
		}
	}
	raced := strings.Contains(os.Getenv("GOFLAGS"), "-race") // The detector's own memory passes the fixed bound.
	for _, p := range []*place{leeds, centre} {
		if peak := p.peakMegabytes(); peak > 250 && !raced || peak > afterSmall[p]+150 {
			t.Errorf("the manager of %s took %d MB, and %d MB for a tenth of the bytes", p.name, peak, afterSmall[p])
		}
		p.manager.Stop()
		t.Logf("the manager of %s took %v of user time and %v of system time", p.name, p.manager.ProcessState.UserTime(), p.manager.ProcessState.SystemTime())
	}
}
