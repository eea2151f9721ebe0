//go:build system

package link_test

import (
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/onepass/onepass/internal/tests/opstest"
	"github.com/onepass/onepass/ops/link"
)

// plainLeaf connects a server of no special make to a host, as a guest would.
func plainLeaf(t *testing.T, invitation link.Invitation) *server.Server {
	options := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true}
	options.LeafNode.ReconnectInterval = 100 * time.Millisecond
	options.LeafNode.Remotes = []*server.RemoteLeafOpts{{
		URLs: []*url.URL{{Scheme: "nats-leaf", Host: invitation.Address, User: url.UserPassword("site."+invitation.Guest, invitation.Secret)}},
	}}
	s, err := server.NewServer(options)
	must(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	opstest.Eventually(t, "the server", func() bool { return s.ReadyForConnections(time.Second) })
	return s
}

func (p *place) awaitServerLog(text string) {
	p.t.Helper()
	opstest.Eventually(p.t, "the server to log "+text, func() bool {
		logs, _ := filepath.Glob(p.path("store/logs/server-*.log"))
		return slices.ContainsFunc(logs, func(log string) bool {
			content, _ := os.ReadFile(log)
			return strings.Contains(string(content), text)
		})
	})
}

func TestASiteReachesOnlyItsOwnLinks(t *testing.T) {
	centre, leeds := newPair(t)
	centre.do("site", "invite", "york")
	york := opstest.Decode[link.Invitation](t, centre.read("york.invitation"))
	info, err := os.Stat(centre.path("york.invitation"))
	must(t, err)
	same(t, "the invitation's mode", info.Mode(), 0o600)

	leaf := plainLeaf(t, york)
	centre.manager.Await("york is connected")
	conn, err := nats.Connect(leaf.ClientURL())
	must(t, err)
	defer conn.Close()
	heard, err := conn.SubscribeSync(">")
	must(t, err)
	ask := func(subject string) error {
		answers, err := conn.SubscribeSync("answer.york." + rand.Text())
		must(t, err)
		defer answers.Unsubscribe() //nolint:errcheck // The connection closes anyway.
		must(t, conn.PublishRequest(subject, answers.Subject, nil))
		_, err = answers.NextMsg(500 * time.Millisecond)
		return err
	}
	const own = "to.centre"
	opstest.Eventually(t, "an answer to york's own request", func() bool { return ask(own) == nil })
	others := []string{
		"roll-call", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.INFO.KV_exchange",
		"$KV.exchange.link.york.sales", "to.leeds",
	}
	for _, subject := range others {
		if err := ask(subject); !errors.Is(err, nats.ErrNoResponders) && !errors.Is(err, nats.ErrTimeout) {
			t.Errorf("york asked %s, and got %v", subject, err)
		}
	}

	leeds.export("secret\n")
	leeds.awaitMessages()
	must(t, conn.Flush())
	for message, err := heard.NextMsg(time.Second); err == nil; message, err = heard.NextMsg(10 * time.Millisecond) {
		if strings.Contains(message.Header.Get("Onepass"), "sales") || strings.Contains(message.Subject, "leeds") && !slices.Contains(others, message.Subject) {
			t.Errorf("york heard %s", message.Subject)
		}
	}

	clients := opstest.Decode[struct{ URL string }](t, centre.read("store/address"))
	if _, err := nats.Connect(clients.URL, nats.UserInfo("site.york", york.Secret)); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("york's credential on the clients' port: %v", err)
	}
	york.Guest = "leeds"
	plainLeaf(t, york)
	centre.awaitServerLog(`authentication error - User "site.leeds"`)

	centre.begin("site", "delete", "leeds").Expect(8, "delete the link leeds/sales first")
	centre.do("site", "delete", "york")
	centre.awaitServerLog(`authentication error - User "site.york"`)
	same(t, "the sites", strings.Join(strings.Fields(centre.do("site", "list"))[8:], " "), "leeds guest connected")
}

func TestBeyondLoopbackNeedsTLS(t *testing.T) {
	t.Parallel()
	const elsewhere, refusal = "192.0.2.1:7422", "is beyond loopback, which needs TLS" // An address kept for documentation.
	newPlace(t, "centre").begin("manager", "--site", "centre", "--accept-sites", elsewhere).Expect(8, refusal)
	centre := newHost(t)
	centre.begin("site", "invite", "leeds", "--address", elsewhere).Expect(8, refusal)
	centre.do("site", "invite", "leeds")
	leeds := newPlace(t, "leeds")
	altered := strings.Replace(centre.read("leeds.invitation"), centre.flags[len(centre.flags)-1], elsewhere, 1)
	leeds.begin("site", "join", leeds.write("altered", altered)).Expect(8, refusal)
}

func TestBatchesCrossOverTLS(t *testing.T) {
	t.Parallel()
	both := opstest.Certificate(t)
	centre := newHost(t, opstest.TLSFlags(both)...)
	centre.guest("york").awaitServerLog("unknown authority")
	leeds := centre.guest("leeds", "--trust", both)
	if strings.Contains(centre.read("leeds.invitation"), "PRIVATE") {
		t.Error("the invitation holds the private key")
	}
	centre.do("link", "add", "leeds/sales", "--into", "in")
	leeds.export("one\n")
	leeds.awaitMessages()
	same(t, "imported", centre.imported(), "1.1")
}
