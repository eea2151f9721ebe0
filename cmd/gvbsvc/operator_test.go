//go:build system && unix

package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/pipeline"
)

// problems waits until status lists just these, each as KIND SUBJECT, and checks its exit code.
func (s store) problems(want string, flags ...string) {
	s.t.Helper()
	opstest.Eventually(s.t, "the problems "+want, func() bool {
		status := s.start(append([]string{"status", "--json"}, flags...)...)
		opstest.Eventually(s.t, "status", status.Ended)
		var found []string
		for _, problem := range opstest.Decode[ops.Health](s.t, status.Printed()).Problems {
			found = append(found, string(problem.Kind)+" "+problem.Subject)
		}
		status.Expect(min(len(found), 1)*pipeline.ExitFailed, "")
		return strings.Join(found, ", ") == want
	})
}

func TestStatusFindsWhatNeedsAnOperator(t *testing.T) {
	t.Parallel()
	s, pass, out := newStore(t), sales(t, 2), t.TempDir()
	s.do("service", "define", "late", pass, "--frequency", time.Now().Add(-time.Hour).Format("20060102 15:04")+" 1D")
	s.problems("down manager, overdue late")
	s.manager()
	s.problems("")

	release := hold(t, out)
	s.do("service", "define", "books", pass, "--out", out, "--control", "START")
	s.problems("stuck books", "--patience", "1s")
	s.do("service", "cancel", "books")
	s.problems("failed books")
	s.refuses("no run to cancel", "service", "cancel", "books")
	release()
	s.do("service", "start", "books")
	s.problems("")
	s.do("service", "define", "away", pass, "--servers", "york", "--control", "START")
	s.problems("down away")
}

func TestATimeoutIsLoggedCountedAndAlerted(t *testing.T) {
	t.Parallel()
	s, out, alerts := newStore(t), t.TempDir(), write(t, filepath.Join(t.TempDir(), "alerts"), "")
	defer hold(t, out)()
	alert := `echo "$GVBSVC_SERVICE $GVBSVC_EXIT_CODE $GVBSVC_MESSAGE" >>` + alerts
	s.do("service", "define", "books", sales(t, 2), "--out", out, "--control", "START", "--timeout", "1s", "--on-failure", alert)
	s.do("service", "define", "good", sales(t, 2), "--control", "START", "--on-failure", alert)
	s.refuses("on loopback", "manager", "--metrics", ":9464")
	manager := s.manager("--metrics", "127.0.0.1:0", "--log-json").Await("command has run").Await(`"outcome":"published"`).Await(`"outcome":"failed"`)
	address := regexp.MustCompile(`http://[^"]+`).FindString(manager.Messages())
	for _, want := range []string{
		`gvbsvc_runs_total{outcome="failed",service="books"} 1`, `gvbsvc_runs_total{outcome="published",service="good"} 1`,
		`gvbsvc_problems{kind="failed"} 1`, `gvbsvc_service_last_exit_code{service="books"} 12`,
	} {
		opstest.Eventually(t, want, func() bool {
			response, err := http.Get(address)
			must(t, err)
			defer response.Body.Close()
			metrics, err := io.ReadAll(response.Body)
			return err == nil && strings.Contains(string(metrics), want)
		})
	}
	if got := read(t, alerts); got != "books 12 the run was given up, as it took longer than its --timeout of 1s\n" {
		t.Errorf("the alerts are %q", got)
	}
	if shown := s.do("service", "show", "books") + s.do("service", "show", "books", "--json"); strings.Contains(shown, alerts) {
		t.Error("the command is shown, and might hold a password")
	}
}

func TestWatchedFilesRunOnceEach(t *testing.T) {
	t.Parallel()
	s, landing := newStore(t), t.TempDir()
	land := func(name, rows string) {
		must(t, os.Rename(write(t, filepath.Join(landing, name+".part"), rows), filepath.Join(landing, name)))
	}
	s.queueService("--watch", filepath.Join(landing, "*.csv"), "--settle", "200ms")
	land("feed.csv", salesRows(0, 3))
	manager := s.manager()
	published(t, s.ended(1)[0], salesRows(0, 3))
	manager.Stop()
	land("resent.csv", salesRows(0, 3))
	s.manager().Await("resent.csv is passed over")
	land("feed.csv", salesRows(10, 3))
	published(t, s.ended(2)[1], salesRows(10, 3))

	land("feed.csv", salesRows(10, 6))
	failedWith(t, s.ended(3)[2], "has grown since an earlier run published it")
	s.settled(ops.Stop)
	s.do("service", "start", "books")
	published(t, s.ended(4)[3], salesRows(10, 6))
}

func TestKeepDeletesWhatIsOld(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.do("service", "define", "books", sales(t, 2))
	s.do("service", "run", "books", "--date", "20270101")
	s.do("service", "run", "books", "--date", "20270102")
	manager := s.manager("--count-messages", "MSGS")
	runs := s.ended(2)
	manager.Stop()
	s.manager("--keep", "1s", "--count-messages", "MSGS")
	opstest.Eventually(t, "the old run and logs to go", func() bool { return len(list[runRow](s, "runs")) == 1 && len(s.logs()) == 0 })
	if _, err := os.Stat(runs[0].Outs[0]); err == nil {
		t.Error("the old run's outputs are still there")
	}
	opstest.Run(t, "gvbmr95", "verify", runs[1].Outs[0])
	if submits := opstest.Decode[counter.Counts](t, s.do("counts", "--json")).Counters[1]; submits.Total != 2 {
		t.Errorf("the count is %+v", submits)
	}
}

func TestSystemdAcceptsTheManualsUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip(err)
	}
	unit := regexp.MustCompile("(?s)```ini\n(.*?)```").FindStringSubmatch(read(t, "../../docs/operations.md"))[1]
	path := write(t, filepath.Join(t.TempDir(), "gvbsvc.service"), strings.ReplaceAll(unit, "/usr/local/bin", opstest.Bin))
	if output, err := exec.Command("systemd-analyze", "verify", path).CombinedOutput(); err != nil || strings.Contains(string(output), "gvbsvc") {
		t.Errorf("%v\n%s", err, output)
	}
}
