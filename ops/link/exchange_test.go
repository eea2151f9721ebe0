//go:build system

package link_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops/link"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	demo := exec.Command("sh", example(t, "demo.sh"))
	demo.Env = append(os.Environ(), "PATH="+opstest.Bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	if output, err := demo.CombinedOutput(); err != nil || !strings.Contains(string(output), "All is well") {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestUnknownAndInactiveEndsRefuse(t *testing.T) {
	t.Parallel()
	centre := newHost(t)
	leeds := centre.guest("leeds")
	leeds.begin("export", "wages", leeds.write("day.csv", "x\n")).Expect(8, "no site subscribes to wages")
	leeds.begin("subscription", "add", "york/sales").Expect(8, "not joined to york")
	centre.begin("link", "activate", "leeds/sales").Expect(8, "there is no link leeds/sales")

	leeds.export("one\n")
	leeds.export("two\n")
	leeds.awaitRejection("there is no link leeds/sales", link.Rejected, link.Waiting)

	centre.do("link", "add", "leeds/sales", "--into", "in", "--inactive")
	leeds.do("resend", "exports")
	leeds.awaitRejection("the link leeds/sales is inactive", link.Rejected, link.Waiting)
	centre.begin("batch", "test").Expect(4, "")

	centre.do("link", "activate", "leeds/sales")
	leeds.awaitMessages()
	same(t, "imported", centre.imported(), "1.1 2.1")

	leeds.do("subscription", "deactivate", "centre/sales")
	leeds.do("subscription", "add", "centre/wages")
	centre.do("link", "add", "leeds/wages", "--into", "in", "--class", "1")
	leeds.export("three\n")
	leeds.do("export", "wages", "day.csv")
	same(t, "sendings while a later batch crossed", leeds.awaitMessages(link.Waiting)[0].Sendings, 0)
	leeds.do("subscription", "activate", "centre/sales")
	leeds.awaitMessages()
	same(t, "run 3", centre.read("in/leeds/sales/run-000003/day.csv"), "three\n")
	same(t, "counts", centre.counted(), "remote_received 1 leeds=1, remote_received 2 leeds=3")
}

func TestSitesAreFormattedInOrderAndALaterTryReplaces(t *testing.T) {
	t.Parallel()
	centre := newHost(t)
	york, leeds := centre.guest("york"), centre.guest("leeds")
	centre.do("link", "add", "york/sales", "leeds/sales", "--into", "in", "--format", "reports")
	pass := example(t, "pass.yaml")
	send := func(p *place, day int, flags ...string) {
		opstest.Run(t, "gvbmr95", "extract", pass, "--dd", "sales="+example(t, fmt.Sprintf("sales-%d.csv", day)), "--out", p.path("work"), "--compress", "zstd")
		p.do(append([]string{"export", "sales", "work"}, flags...)...)
		p.awaitMessages()
	}
	check := func(leedsDay, yorkDay string) {
		t.Helper()
		opstest.Run(t, "gvbmr95", "run", pass, "--dd", "sales="+example(t, leedsDay), "--dd", "sales="+example(t, yorkDay), "--out", centre.path("local"))
		for _, output := range []string{"by_department.csv", "largest_first.csv"} {
			same(t, output, centre.read("reports/run-000001/"+output), centre.read("local/"+output))
		}
	}
	send(york, 1, "--run", "1", example(t, "sales-1.csv"))
	if _, err := os.Stat(centre.path("reports/run-000001")); err == nil {
		t.Fatal("the run was formatted before every site had sent it")
	}
	send(leeds, 3) // Days 1 and 3 each have an atlas at 18.00, so the order of the sites shows.
	check("sales-3.csv", "sales-1.csv")

	send(york, 2, "--run", "1")
	check("sales-3.csv", "sales-2.csv")
	if _, err := os.Stat(centre.path("in/york/sales/run-000001/sales-1.csv")); err == nil {
		t.Error("a file of the first try is still there")
	}
	for _, flags := range [][]string{{}, {"--run", "1"}} {
		if said := york.do(append([]string{"export", "sales", "work"}, flags...)...); !strings.Contains(said, "try 2") || !strings.Contains(said, "not again") {
			t.Errorf("exporting the same run again with %v: %s", flags, said)
		}
	}
	same(t, "imported", centre.imported("york/sales"), "1.1 1.2")
	opstest.Run(t, "gvbmr95", "verify", centre.path("in/york/sales/run-000001"))

	york.write("work/EXTR001.manifest.json", york.read("work/EXTR001.manifest.json")+"\n")
	york.begin("export", "sales", "work").Expect(12, "has changed")
	opstest.Start(t, "gvbmr95", "extract", pass, "--dd", "sales="+york.write("bad.csv", "sold,department,item,amount\n,,,x\n"), "--out", york.path("work")).Expect(12, "")
	york.begin("export", "sales", "work").Expect(8, "the last run in work failed")
}

func TestADamagedFileIsNeverImported(t *testing.T) {
	centre, leeds := newPair(t)
	leeds.manager.Stop()
	leeds.export("a,b\n1,2\n")
	leeds.export("next\n")
	const kept, lines = "store/exchange/exports/sales/1.1/0", "store/exchange/exports/sales/1.1/lines.json"
	leeds.write(kept, "a,b\n1,3\n")
	leeds.start().awaitRejection("day.csv is damaged: its checksum", link.Rejected, link.Waiting)

	leeds.write(kept, "a,b\n1,2\n")
	listed := leeds.read(lines)
	for _, c := range [][3]string{
		{`"records": 2`, `"records": 3`, "it has 2 records, and should have 3"},
		{`"day.csv"`, `"../../../../day.csv"`, "could lead out of the import folder"},
	} {
		leeds.write(lines, strings.Replace(listed, c[0], c[1], 1))
		leeds.do("resend", "exports")
		leeds.awaitRejection(c[2], link.Rejected, link.Waiting)
	}
	same(t, "imported", centre.imported(), "")
	same(t, "counts", centre.counted()+leeds.counted(), "")

	// Now it arrives whole, and is damaged while it waits for its folder.
	centre.write("in/leeds", "a file in the way")
	leeds.write(lines, listed)
	leeds.do("resend", "exports")
	leeds.awaitMessages(link.Accepted, link.Accepted)
	centre.write("store/exchange/batches/leeds/sales/1.1/0", "a,b\n9,9\n")
	must(t, os.Remove(centre.path("in/leeds")))
	opstest.Eventually(t, "the damage to be found", func() bool { return asked[[]link.Batch](centre, "batch", "list")[0].State == link.Damaged })
	leeds.do("resend", "exports", "--run", "1")
	leeds.awaitMessages()
	same(t, "imported", centre.imported(), "1.1 2.1")
	same(t, "the file", centre.read("in/leeds/sales/run-000001/day.csv"), "a,b\n1,2\n")
	same(t, "counts", centre.counted()+"; "+leeds.counted(), "remote_received 2 leeds=2; remote_sent 2 centre=2")
}

func TestResendAndPurge(t *testing.T) {
	centre, leeds := newPair(t)
	centre.write("in/leeds", "a file in the way")
	for run := 1; run <= 4; run++ {
		leeds.export(fmt.Sprintf("run;day\n%d;1\n", run))
	}
	first := leeds.awaitMessages(link.Accepted, link.Accepted, link.Accepted, link.Accepted)[0]
	line := asked[[]link.Batch](centre, "batch", "list", "leeds/sales", "--run", "2")[0].Entries[0]
	same(t, "settings", line.Settings, link.Settings{Compression: "none", Framing: link.CSV, Separator: ";", Quote: `"`})
	leeds.begin("purge", "sales", "--run", "..2").Expect(8, "run 1 of sales cannot be purged while the export-done message to centre refers to it")
	leeds.begin("purge", string(first.Stamp)).Expect(8, "cannot be purged")
	leeds.begin("subscription", "delete", "centre/sales").Expect(8, "still has messages")

	same(t, "one deleted", centre.do("batch", "delete", "leeds/sales", "--run", "4", "--try", "1"), "batches deleted: 1\n")
	same(t, "the rest deleted", centre.do("batch", "delete", "leeds/sales"), "batches deleted: 3\n")
	leeds.begin("resend", "exports", "--site", "d..z").Expect(4, "")
	leeds.do("resend", "exports", "--site", "a..d", "--export", "s..t", "--run", "..3")
	leeds.awaitMessages(link.Accepted, link.Accepted, link.Accepted, link.Accepted)
	same(t, "batches after the resend", centre.do("batch", "test"), "batches: 3\n")

	// The source is down for the imports, and its subscription inactive when it is back.
	leeds.manager.Kill()
	centre.manager.Await("leeds has gone")
	must(t, os.Remove(centre.path("in/leeds")))
	centre.awaitRejection("leeds is not connected", link.Rejected, link.Rejected, link.Rejected)
	leeds.do("subscription", "deactivate", "centre/sales")
	leeds.start()
	centre.awaitRejection("the subscription centre/sales is inactive", link.Rejected, link.Rejected, link.Rejected)
	before := centre.awaitMessages(link.Rejected, link.Rejected, link.Rejected)
	same(t, "resent", centre.do("resend", "imports", "leeds/a..leeds/z", "--run", "2.."), "messages to be sent again: 2\n")
	for i, m := range centre.awaitMessages(link.Rejected, link.Rejected, link.Rejected) {
		same(t, fmt.Sprint("further sendings of run ", m.Run), m.Sendings-before[i].Sendings, min(i, 1))
	}

	centre.do("message", "delete", "leeds/sales", "--run", "3")
	leeds.do("subscription", "activate", "centre/sales")
	centre.awaitMessages()
	leeds.awaitMessages(link.Accepted) // The source has learnt of run 3 from the target's list.
	same(t, "purged", leeds.do("purge", "sales", "--run", "..2"), "batches purged: 2\n")
	if _, err := os.Stat(leeds.path("store/exchange/exports/sales/1.1")); err == nil {
		t.Error("the purged run's files are still there")
	}

	leeds.do("resend", "exports")
	leeds.awaitMessages()
	same(t, "imported", centre.imported(), "1.1 2.1 3.1 4.1")
	same(t, "counts", centre.counted()+"; "+leeds.counted(), "remote_received 2 leeds=4; remote_sent 2 centre=4")
}

func TestAHostCanSendAndAGuestCanBeAHost(t *testing.T) {
	t.Parallel()
	centre := newHost(t)
	// York's manager is up before it joins.
	guests := []*place{centre.guest("leeds"), newPlace(t, "york").start()}
	centre.do("site", "invite", "york")
	guests[1].do("site", "join", centre.path("york.invitation"))
	centre.do("subscription", "add", "leeds/prices", "york/prices")
	centre.write("list/deep/prices.txt", "1\n")
	centre.write("list/empty", "")
	must(t, os.Chmod(centre.path("list/empty"), 0o600))
	centre.do("export", "prices", "list")
	for _, g := range guests {
		g.do("link", "add", "centre/prices", "--into", "in")
	}
	centre.awaitMessages()
	for _, g := range guests {
		same(t, "the file", g.read("in/centre/prices/run-000001/deep/prices.txt"), "1\n")
		info, err := os.Stat(g.path("in/centre/prices/run-000001/empty"))
		must(t, err)
		same(t, "a private file's mode", info.Mode(), 0o600)
	}
	same(t, "counts", centre.counted(), "remote_sent 2 leeds=1, remote_sent 2 york=1")

	leeds := guests[0]
	leeds.manager.Stop()
	leeds.flags = []string{"--accept-sites", "127.0.0.1:0"}
	otley := leeds.start().guest("otley")
	leeds.do("link", "add", "otley/sales", "--into", "in")
	otley.export("one\n")
	otley.awaitMessages()
}

func TestARebuiltSourceIsNotTakenForADuplicate(t *testing.T) {
	centre, leeds := newPair(t)
	leeds.export("old\n")
	leeds.awaitMessages()
	leeds.manager.Stop()

	leeds = centre.guest("leeds")
	leeds.export("new\n")
	leeds.awaitMessages()
	same(t, "imported", centre.imported(), "1.1 2.1")
}

func TestAServiceExportsAndAnotherIsStartedOnItsFiles(t *testing.T) {
	t.Parallel()
	centre := newHost(t)
	leeds := centre.guest("leeds")
	pass := example(t, "pass.yaml")
	centre.begin("link", "add", "leeds/sales", "--service", "post").Expect(8, "there is no service post")
	centre.do("service", "define", "post", pass, "--input", "sales", "--control", "AUTO")
	centre.do("link", "add", "leeds/sales", "--service", "post")
	awaitOneRun := func(want string) {
		t.Helper()
		opstest.Eventually(t, "one run, with "+want, func() bool {
			outputs, _ := filepath.Glob(centre.path("store/files/*/out-1/by_department.csv"))
			if len(outputs) != 1 {
				return false
			}
			content, _ := os.ReadFile(outputs[0])
			return strings.Contains(string(content), want)
		})
	}
	leeds.export(opstest.Read(t, example(t, "sales-1.csv")))
	awaitOneRun("Garden,27.75,2")
	leeds.export(opstest.Read(t, example(t, "sales-3.csv")), "--run", "1")
	awaitOneRun("Garden,39.98,2")

	leeds.do("subscription", "add", "centre/daily")
	centre.do("link", "add", "leeds/daily", "--format", "reports", "--inactive")
	leeds.do("service", "define", "daily", pass, "--extract", "--export", "daily", "--control", "START")
	run := string(leeds.awaitMessages(link.Rejected)[0].Stamp)
	leeds.begin("purge", run).Expect(8, "cannot be purged")
	centre.do("link", "activate", "leeds/daily")
	leeds.awaitMessages()
	same(t, "the centre's output", centre.read("reports/run-000001/by_department.csv"), "department,amount,lines\nBooks,18.00,1\nGarden,27.75,2\nKitchen,31.99,1\n")
	leeds.do("purge", run)
	if _, err := os.Stat(leeds.path("store/files/" + run)); err == nil {
		t.Error("the purged run's files are still there")
	}
}
