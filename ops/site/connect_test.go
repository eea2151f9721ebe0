package site

import (
	"net"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/onepass/onepass/internal/tests/opstest"
)

// interrupter does something once, just before a client first writes to its server.
type interrupter struct {
	net.Conn
	interrupt func()
}

func (i interrupter) Dial(network, address string) (_ net.Conn, err error) {
	i.Conn, err = net.Dial(network, address)
	return i, err
}

func (i interrupter) Write(b []byte) (int, error) {
	i.interrupt()
	return i.Conn.Write(b)
}

func TestAClientConnectsWhileTheServerReloads(t *testing.T) {
	folder, err := OpenFolder(t.Context(), t.TempDir())
	opstest.Must(t, err)
	server, err := Serve(t.Context(), folder, ServerOptions{Name: "test"})
	opstest.Must(t, err)
	defer server.Close()
	reload := sync.OnceFunc(func() { opstest.Must(t, server.Reload()) })
	s, err := dial(Access{}, server.ClientURL(), folder, nats.SetCustomDialer(interrupter{interrupt: reload}))
	opstest.Must(t, err)
	defer s.Close()
	opstest.Must(t, s.Conn.Flush())
}
