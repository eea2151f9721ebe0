//go:build system

package link_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// filesOf makes the files of a run. Every tenth has one of several pieces.
func filesOf(run int) map[string]string {
	files := map[string]string{"day.csv": fmt.Sprintf("run\n%d\n", run), "more/lines.txt": strings.Repeat(fmt.Sprintln("line of", run), run)}
	if run%10 == 0 {
		noise := make([]byte, 3<<20+run)
		_, _ = rand.NewChaCha8([32]byte{byte(run)}).Read(noise)
		files["noise.dat"] = string(noise)
	}
	return files
}

// taker takes each run's folder away as soon as it appears, as a job downstream might.
// A batch that was imported twice would then appear twice.
type taker struct {
	centre *place
	taken  int
}

func (k *taker) take() {
	t := k.centre.t
	folders, _ := filepath.Glob(k.centre.path("in/leeds/sales/run-*"))
	for _, folder := range folders {
		k.taken++
		name := fmt.Sprintf("run-%06d", k.taken)
		same(t, "the next folder to appear", filepath.Base(folder), name)
		must(t, os.Rename(folder, k.centre.path(name)))
		for file, content := range filesOf(k.taken) {
			if k.centre.read(name+"/"+file) != content {
				t.Fatalf("%s of %s is not what was exported", file, name)
			}
		}
		must(t, os.RemoveAll(k.centre.path(name)))
	}
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	const batches = 200
	centre, leeds := newPair(t)
	seed := rand.Uint64()
	t.Log("seed", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	downstream, exported, kills := &taker{centre: centre}, 0, 0
	pause := func(most time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(most)))) }

	for downstream.taken < batches {
		// A backlog builds up while one site is down, so that the next kill finds both at work.
		victim := []*place{centre, leeds}[random.IntN(2)]
		victim.manager.Kill()
		kills++
		downstream.take()
		for ; exported < min(downstream.taken+16, batches); exported++ {
			folder := fmt.Sprint("out-", exported+1)
			for file, content := range filesOf(exported + 1) {
				leeds.write(folder+"/"+file, content)
			}
			export := []string{"export", "sales", folder, "--run", fmt.Sprint(exported + 1)}
			if random.IntN(8) == 0 {
				doomed := leeds.begin(export...)
				pause(60 * time.Millisecond)
				doomed.Kill()
			}
			leeds.do(export...)
		}
		before := downstream.taken
		victim.start()
		if random.IntN(5) == 0 {
			pause(500 * time.Millisecond) // Perhaps while they connect.
			continue
		}
		for deadline := time.Now().Add(2 * time.Minute); downstream.taken == before && before < batches; downstream.take() {
			time.Sleep(time.Millisecond)
			if time.Now().After(deadline) {
				t.Fatalf("stuck after run %d:\n%s%s", before, leeds.do("message", "list"), centre.do("batch", "list"))
			}
		}
		pause(60 * time.Millisecond)
		downstream.take()
	}
	t.Log("kills:", kills)

	leeds.awaitMessages()
	centre.awaitMessages()
	downstream.take()
	var want []string
	for run := range batches {
		want = append(want, fmt.Sprint(run+1, ".1"))
	}
	same(t, "folders that appeared", downstream.taken, batches)
	same(t, "imported", centre.imported(), strings.Join(want, " "))
	same(t, "counts", centre.counted()+"; "+leeds.counted(), "remote_received 2 leeds=200; remote_sent 2 centre=200")
	for _, folder := range []string{"in/leeds/sales", "store/exchange/batches/leeds/sales"} {
		left, err := os.ReadDir(centre.path(folder))
		must(t, err)
		same(t, "what is left in "+folder, fmt.Sprint(left), "[]")
	}
}
