//go:build system

package link_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/site"
)

func TestCountingModes(t *testing.T) {
	centre, leeds := newPair(t)
	leeds.begin("manager", "--count-messages", "ALL").Expect(8, "NONE, MSGS, DELIVS or BOTH")
	leeds.do("service", "define", "daily", example(t, "pass.yaml"), "--class", "3", "--export", "sales")
	const messages, deliveries = "local_submits 3 leeds=1, remote_sent 2 centre=1", "local_deliveries 3 leeds=2"
	for i, c := range []struct {
		flags []string
		want  string
	}{
		{nil, ""},
		{[]string{"--count-messages", "MSGS"}, messages},
		{[]string{"--count-messages", "Nothing"}, ""},
		{[]string{"--count-messages", "d"}, deliveries},
		{[]string{"--count-messages", "BOTH"}, deliveries + ", " + messages},
	} {
		leeds.manager.Stop()
		leeds.flags = c.flags
		leeds.start().do("service", "start", "daily")
		opstest.Eventually(t, "the run's import", func() bool { return centre.imported("--run", fmt.Sprint(i+1)) != "" })
		leeds.awaitMessages()
		same(t, fmt.Sprint("counts under ", c.flags), leeds.counted("--reset"), c.want)
		same(t, "counts after the reset", leeds.counted(), "")
	}
	same(t, "the centre's counts", centre.counted(), "remote_received 2 leeds=5")
}

func TestACountPastTheLimitReadsMinusOne(t *testing.T) {
	centre, leeds := newPair(t)
	client, err := ops.Connect(t.Context(), site.Access{Store: centre.path("store")})
	must(t, err)
	defer client.Close()
	counters, err := counter.Open(t.Context(), client)
	must(t, err)
	must(t, counters.Add(t.Context(), "earlier", counter.Event{Kind: counter.RemoteReceived, Class: 2, Site: "leeds", N: math.MaxUint32 - 1}))
	for _, want := range []string{"4294967295", "-1", "-1"} {
		leeds.export("x\n")
		leeds.awaitMessages()
		same(t, "counts", centre.counted(), "remote_received 2 leeds="+want)
	}
	centre.do("counts", "--reset")
	leeds.export("x\n")
	leeds.awaitMessages()
	same(t, "counts after the reset", centre.counted(), "remote_received 2 leeds=1")
}
