//go:build system

package link_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops/link"
)

// restore stops the site, and puts its backup in the place of its store.
func (p *place) restore() {
	p.manager.Stop()
	must(p.t, os.RemoveAll(p.path("store")))
	p.do("restore", "backup.zip")
}

func (p *place) awaitImports(want string) {
	p.t.Helper()
	opstest.Eventually(p.t, "the imports "+want, func() bool { return p.imported() == want })
}

func TestARestoredTargetMissesNothingAndImportsNothingTwice(t *testing.T) {
	centre, leeds := newPair(t)
	leeds.export("one\n")
	leeds.awaitMessages()
	centre.do("backup", "backup.zip")
	leeds.export("two\n")
	leeds.export("three\n")
	leeds.awaitMessages()
	must(t, os.RemoveAll(centre.path("in/leeds/sales/run-000002"))) // A job downstream has taken it.

	centre.restore()
	leeds.export("four\n")
	centre.start().awaitImports("1.1 2.1 3.1 4.1")
	leeds.awaitMessages()
	if _, err := os.Stat(centre.path("in/leeds/sales/run-000002")); err == nil {
		t.Error("run 2 has appeared twice")
	}
	same(t, "run 4", centre.read("in/leeds/sales/run-000004/day.csv"), "four\n")
}

func TestImportsThatWereLostWithTheStoreComeAgain(t *testing.T) {
	centre, leeds := newPair(t)
	centre.do("link", "add", "leeds/sales", "--into", "store/exchange/imports")
	centre.do("backup", "backup.zip")
	leeds.export("one\n")
	leeds.export("two\n")
	leeds.awaitMessages()
	leeds.do("purge", "sales", "--run", "2")
	centre.restore()
	centre.start().awaitImports("1.1")
	same(t, "run 1", centre.read("store/exchange/imports/leeds/sales/run-000001/day.csv"), "one\n")
	leeds.awaitRejection("it has been purged", link.Rejected)
	if said := leeds.begin("status").Expect(12, "").Printed(); !strings.Contains(said, "run 2, try 1 was rejected") {
		t.Errorf("status says %q", said)
	}
	leeds.do("message", "delete", "centre/sales")
	leeds.manager.Stop()
	leeds.export("three\n")
	leeds.start().awaitMessages()
	same(t, "imported", centre.imported(), "1.1 3.1")
}

func TestARestoredSourceNumbersOnFromItsTarget(t *testing.T) {
	centre, leeds := newPair(t)
	leeds.export("one\n")
	leeds.do("backup", "backup.zip")
	leeds.export("two\n")
	leeds.export("three\n")
	leeds.awaitMessages()

	leeds.restore()
	for _, day := range []string{"three\n", "four\n", "five\n"} { // They take the numbers 2, 3 and 4.
		leeds.export(day)
	}
	leeds.start().awaitMessages()
	leeds.export("six\n")
	leeds.awaitMessages()
	var days string
	for _, b := range asked[[]link.Batch](centre, "batch", "list", "--imported") {
		days += opstest.Read(t, b.Folder+"/day.csv")
	}
	same(t, "the days", days, "one\ntwo\nthree\nfour\nfive\nsix\n")
	same(t, "imported", centre.imported(), "1.1 2.1 3.1 4.1 5.1 6.1")
}

func TestSitesOfDifferentDatesAreNotJoined(t *testing.T) {
	t.Parallel()
	centre := newHost(t)
	york, leeds := centre.guest("york"), centre.guest("leeds")
	centre.do("link", "add", "york/sales", "leeds/sales", "--format", "reports")
	send := func(p *place, date string, flags ...string) {
		opstest.Run(t, "gvbmr95", "extract", example(t, "pass.yaml"), "--parm", "RUN_DATE="+date, "--out", p.path("work"))
		p.do(append([]string{"export", "sales", "work"}, flags...)...)
		p.awaitMessages()
	}
	send(leeds, "20270102")
	send(york, "20270103")
	if said := centre.begin("status").Expect(12, "").Printed(); !strings.Contains(said, "leeds/sales has 2027-01-02, york/sales has 2027-01-03") {
		t.Errorf("status says %q", said)
	}
	if _, err := os.Stat(centre.path("reports/run-000001")); err == nil {
		t.Fatal("the two days were joined")
	}
	send(leeds, "20270103", "--run", "1")
	opstest.Run(t, "gvbmr95", "verify", centre.path("reports/run-000001"))
	centre.do("status")

	send(leeds, "20270101", "--run", "1")
	if _, err := os.Stat(centre.path("reports/run-000001/control-report.failed.json")); err != nil {
		t.Errorf("the results of a replaced try look current: %v", err)
	}
	send(leeds, "20270103", "--run", "1")

	centre.do("link", "add", "york/sales", "--format", "reports", "--any-date")
	send(leeds, "20270104")
	if said := centre.begin("status", "--patience", "1ms").Expect(12, "").Printed(); !strings.Contains(said, "to be formatted with that of york/sales") {
		t.Errorf("status says %q", said)
	}
	send(york, "20270105")
	opstest.Run(t, "gvbmr95", "verify", centre.path("reports/run-000002"))
}

func TestALinkGoesOnAfterItsCredentialIsReplaced(t *testing.T) {
	centre, leeds := newPair(t)
	for run, replace := range []func(){
		func() { centre.do("site", "invite", "leeds", "--renew") },
		func() {
			centre.do("link", "delete", "leeds/sales")
			centre.do("site", "delete", "leeds")
			centre.do("site", "invite", "leeds")
			centre.do("link", "add", "leeds/sales", "--into", "in")
		},
		func() {}, // The same invitation is taken up again.
	} {
		centre.awaitMessages()
		replace()
		leeds.do("site", "join", centre.path("leeds.invitation"))
		leeds.export(fmt.Sprintln("run", run))
		leeds.awaitMessages()
	}
	same(t, "imported", centre.imported(), "1.1 2.1 3.1")
}

// slowLine carries connections to an address at 128 kbit/s, and cuts each once it has carried so many bytes.
func slowLine(t *testing.T, to string, cutAfter int64) (address string, carried *atomic.Int64) {
	const bytesPerSecond, step = 16_000, 1600
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var lines sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); lines.Wait() })
	carried = new(atomic.Int64)
	lines.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", to)
			if err != nil {
				_ = near.Close()
				continue
			}
			lines.Go(func() { _, _ = io.Copy(near, far); _ = near.Close() })
			lines.Go(func() {
				defer far.Close()
				buffer := make([]byte, step)
				for total := int64(0); total < cutAfter; {
					n, err := near.Read(buffer)
					time.Sleep(time.Duration(n) * time.Second / bytesPerSecond)
					if _, writeErr := far.Write(buffer[:n]); err != nil || writeErr != nil {
						return
					}
					total += int64(n)
					carried.Add(int64(n))
				}
			})
		}
	})
	return listener.Addr().String(), carried
}

func TestABatchCrossesASlowLineThatKeepsDropping(t *testing.T) {
	t.Parallel()
	const size = 400_000
	centre := newHost(t)
	address, carried := slowLine(t, centre.flags[len(centre.flags)-1], size*2/3)
	leeds := centre.guest("leeds", "--address", address)
	centre.do("link", "add", "leeds/sales", "--into", "in")
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	leeds.do("export", "sales", leeds.write("noise.dat", string(noise)))
	centre.manager.Await("run 1, try 1: imported")
	if centre.read("in/leeds/sales/run-000001/noise.dat") != string(noise) || carried.Load() > size*3/2 {
		t.Errorf("the file differs, or the line has carried %d bytes for its %d", carried.Load(), size)
	}
}

func TestARestoredServiceDoesNotExportItsLastTimeAgain(t *testing.T) {
	for _, connected := range []bool{true, false} {
		t.Run(fmt.Sprint("connected first ", connected), func(t *testing.T) {
			centre, leeds := newPair(t)
			leeds.manager.Stop()
			due := time.Now().Add(-time.Hour).Format("20060102 15:04")
			leeds.do("service", "define", "daily", example(t, "pass.yaml"), "--export", "sales", "--frequency", due+" 1D")
			leeds.do("backup", "backup.zip")
			leeds.start()
			centre.awaitImports("1.1")
			leeds.awaitMessages()

			leeds.restore()
			if connected {
				idle := leeds.begin("manager", "--debug")
				opstest.Eventually(t, "the forgotten batch", func() bool { return len(asked[[]link.Export](leeds, "exports")) == 1 })
				idle.Stop()
				leeds.start().manager.Await("the run is not exported, as it repeats")
			} else {
				centre.manager.Stop()
				leeds.start().manager.Await("the run is exported")
				centre.start()
				leeds.manager.Await("not sent")
			}
			leeds.do("service", "run", "daily", "--date", "20260101")
			centre.awaitImports("1.1 2.1")
			leeds.awaitMessages()
			same(t, "imported", centre.imported(), "1.1 2.1")
			if report := opstest.Read(t, asked[[]link.Batch](centre, "batch", "list", "--imported")[1].Folder+"/control-report.json"); !strings.Contains(report, `"2026-01-01"`) {
				t.Error("the second batch is not the run that was asked for")
			}
		})
	}
}
