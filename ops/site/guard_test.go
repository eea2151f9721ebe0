package site

import (
	"strings"
	"testing"
)

// The checks are pure, so these addresses are never bound or contacted.
func TestBeyondLoopbackNeedsTLS(t *testing.T) {
	const local = "127.0.0.1:6222"
	for _, address := range []string{":4222", "0.0.0.0:4222", "[::]:4222", "192.0.2.1:4222", "leeds.example:4222"} {
		refusals := []error{
			ServerOptions{Listen: address}.Check(),
			ServerOptions{Cluster: address, Peers: []string{local}}.Check(),
			ServerOptions{Cluster: local, Peers: []string{address}}.Check(),
			checkServers("nats://" + local + ",nats://" + address),
		}
		for i, err := range refusals {
			if err == nil || !strings.Contains(err.Error(), "beyond loopback, which needs TLS") {
				t.Errorf("%s, case %d: got %v", address, i, err)
			}
		}
	}
	for _, address := range []string{"", local, "[::1]:4222", "localhost:0"} {
		if err := (ServerOptions{Listen: address}).Check(); err != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
}
