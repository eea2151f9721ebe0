//go:build system

package link_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/link"
)

func TestMain(m *testing.M) { opstest.Main(m) }

// place is a site of real processes, with a folder of its own that holds its store.
type place struct {
	t         *testing.T
	name, dir string
	flags     []string
	manager   *opstest.Process
}

func newPlace(t *testing.T, name string, flags ...string) *place {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return &place{t: t, name: name, dir: dir, flags: append([]string{"--count-messages", "BOTH"}, flags...)}
}

func newHost(t *testing.T, flags ...string) *place {
	return newPlace(t, "centre", append(flags, "--site", "centre", "--accept-sites", opstest.FreeAddress(t))...).start()
}

// guest returns a running site that has joined the host and subscribes it to sales.
func (p *place) guest(name string, inviteFlags ...string) *place {
	g := newPlace(p.t, name)
	p.do(append([]string{"site", "invite", name}, inviteFlags...)...)
	g.do("site", "join", p.path(name+".invitation"))
	g.do("subscription", "add", p.name+"/sales")
	return g.start()
}

// newPair returns two sites with a link that imports to the centre's folder "in".
func newPair(t *testing.T) (centre, leeds *place) {
	t.Parallel()
	centre = newHost(t)
	leeds = centre.guest("leeds")
	centre.do("link", "add", "leeds/sales", "--into", "in")
	return centre, leeds
}

var must = opstest.Must

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (p *place) path(name string) string { return filepath.Join(p.dir, name) }

func (p *place) begin(args ...string) *opstest.Process {
	command := opstest.Command(p.t, "gvbsvc", append([]string{"--store", "store"}, args...)...)
	command.Dir = p.dir
	return command.Begin()
}

func (p *place) do(args ...string) string {
	p.t.Helper()
	return p.begin(args...).Expect(0, "").Printed()
}

func (p *place) start() *place {
	p.manager = p.begin(append([]string{"manager"}, p.flags...)...).Await("is ready")
	return p
}

func (p *place) write(name, content string) string { return opstest.Write(p.t, p.path(name), content) }

func (p *place) read(name string) string {
	p.t.Helper()
	return opstest.Read(p.t, p.path(name))
}

// export sends one file, day.csv, as the next run of sales.
func (p *place) export(content string, flags ...string) {
	p.t.Helper()
	p.do(append([]string{"export", "sales", p.write("day.csv", content)}, flags...)...)
}

func asked[T any](p *place, args ...string) T {
	p.t.Helper()
	return opstest.Decode[T](p.t, p.do(append(args, "--json")...))
}

// awaitMessages waits until the site's messages are in these states, and returns them.
func (p *place) awaitMessages(states ...link.Delivery) (messages []link.Listed) {
	p.t.Helper()
	defer func() {
		if p.t.Failed() {
			p.t.Logf("the messages of %s: %+v", p.name, messages)
		}
	}()
	opstest.Eventually(p.t, fmt.Sprint("the messages of ", p.name, " to be ", states), func() bool {
		messages = asked[[]link.Listed](p, "message", "list")
		return slices.EqualFunc(messages, states, func(m link.Listed, state link.Delivery) bool { return m.State == state })
	})
	return messages
}

func (p *place) awaitRejection(reason string, states ...link.Delivery) {
	p.t.Helper()
	opstest.Eventually(p.t, "the rejection "+reason, func() bool { return strings.Contains(p.awaitMessages(states...)[0].Reason, reason) })
}

// imported lists what the site has imported, in order, as RUN.TRY.
func (p *place) imported(args ...string) string {
	var numbers []string
	for _, b := range asked[[]link.Batch](p, append([]string{"batch", "list", "--imported"}, args...)...) {
		numbers = append(numbers, fmt.Sprintf("%d.%d", b.Run, b.Try))
	}
	return strings.Join(numbers, " ")
}

// counted returns the counts that are not zero, as KIND CLASS SITE=N.
func (p *place) counted(args ...string) string {
	var found []string
	for _, c := range asked[counter.Counts](p, append([]string{"counts"}, args...)...).Counters {
		for name, n := range c.Sites {
			found = append(found, fmt.Sprintf("%s %d %s=%d", c.Kind, c.Class, name, n))
		}
	}
	slices.Sort(found)
	return strings.Join(found, ", ")
}

func example(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("../../testdata/two-sites", name))
	must(t, err)
	return path
}
