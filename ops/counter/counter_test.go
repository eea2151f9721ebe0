package counter_test

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/site"
)

var must = opstest.Must

func open(t *testing.T) *counter.Counters {
	client, err := ops.Connect(t.Context(), site.Access{Store: t.TempDir()})
	must(t, err)
	t.Cleanup(client.Close)
	counters, err := counter.Open(t.Context(), client)
	must(t, err)
	must(t, counters.Set(t.Context(), counter.Messages, "here"))
	return counters
}

// sent reads the counter of the batches sent in class 1.
func sent(t *testing.T, counters *counter.Counters, reset bool) (found counter.Counter) {
	counts, err := counters.Read(t.Context(), reset)
	must(t, err)
	for _, c := range counts.Counters {
		if c.Kind == counter.RemoteSent && c.Class == 1 {
			found = c
		}
	}
	return found
}

func batches(to string, n uint32) counter.Event {
	return counter.Event{Kind: counter.RemoteSent, Class: 1, Site: to, N: n}
}

func TestEachEventIsInOneReset(t *testing.T) {
	const sites = 300
	counters := open(t)
	var adders sync.WaitGroup
	for range 2 { // Each event is added twice.
		adders.Go(func() {
			for i := range sites {
				if err := counters.Add(t.Context(), fmt.Sprint("key ", i), batches(fmt.Sprint("site", i), 1)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	var total counter.Count
	seen := map[string]counter.Count{}
	for i := range 20 {
		if i == 19 {
			adders.Wait()
		}
		c := sent(t, counters, true)
		total += c.Total
		for name, n := range c.Sites {
			seen[name] += n
		}
	}
	if total != sites || len(seen) != sites {
		t.Errorf("a total of %d over %d sites, want %d of each", total, len(seen), sites)
	}
}

func TestATotalOverflowsByItself(t *testing.T) {
	counters := open(t)
	must(t, counters.Add(t.Context(), "1", batches("leeds", math.MaxUint32)))
	must(t, counters.Add(t.Context(), "2", batches("york", 1)))
	before := sent(t, counters, true)
	if before.Total != counter.Overflowed || before.Sites["leeds"] != math.MaxUint32 || before.Sites["york"] != 1 || before.LastUpdate.IsZero() {
		t.Errorf("before the reset: %+v", before)
	}
	if after := sent(t, counters, false); after.Total != 0 || len(after.Sites) != 0 || after.LastReset.Equal(before.LastReset) || !after.LastUpdate.Equal(before.LastUpdate) {
		t.Errorf("after the reset: %+v", after)
	}
}

func TestForgottenEventsStayInTheCounts(t *testing.T) {
	counters := open(t)
	for want := range counter.Count(2) {
		// Only an event that has been forgotten can count again.
		must(t, counters.Add(t.Context(), "key", batches("york", 1)))
		must(t, counters.Forget(t.Context(), time.Now().Add(time.Hour)))
		if got := sent(t, counters, false).Total; got != want+1 {
			t.Errorf("the count is %d, want %d", got, want+1)
		}
	}
}
