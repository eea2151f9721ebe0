package main

import (
	"errors"
	"net"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/onepass/onepass/internal/tests/opstest"
)

func TestOnlyTheCredentialAdmits(t *testing.T) {
	t.Parallel()
	s, stranger, address := newStore(t), newStore(t), opstest.FreeAddress(t)
	s.manager("--listen", address)
	if _, err := nats.Connect("nats://" + address); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("a client with no credential got %v", err)
	}
	stranger.do("runs")
	stranger.refuses("refused the credential", "runs", "--server", "nats://"+address)

	pass, out := sales(t, 100), t.TempDir()
	stranger.do("run", pass, fixedDate, "--out", out, "--server", "nats://"+address, "--credential", filepath.Join(s.path, "credential"))
	sameRun(t, out, plainRun(t, 0, pass))
	s.ended(1)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	s, address := newStore(t), opstest.FreeAddress(t)
	cert := opstest.Certificate(t)
	s.manager(append(opstest.TLSFlags(cert), "--listen", address)...)
	s.refuses("certificate", "runs", "--server", "tls://"+address)
	s.do("runs", "--server", "tls://"+address, "--tls-ca", cert)
	s.do("run", sales(t, 100), "--out", t.TempDir())
}

func TestARunDoesNotWaitForAManagerThatHasNoServer(t *testing.T) {
	t.Parallel()
	s, helper, address := newStore(t), newStore(t), opstest.FreeAddress(t)
	s.manager("--listen", address)
	helper.manager("--name", "helper", "--files", t.TempDir(), "--server", "nats://"+address, "--credential", filepath.Join(s.path, "credential"))
	helper.refuses("give the --server", "run", sales(t, 10), "--out", t.TempDir())
}

func TestARunLeavesTheSitesAddressAlone(t *testing.T) {
	t.Parallel()
	s, address := newStore(t), opstest.FreeAddress(t)
	s.manager("--site", "centre", "--accept-sites", address).Stop()
	taken, err := net.Listen("tcp", address)
	must(t, err)
	defer taken.Close()
	s.do("run", sales(t, 10), "--out", t.TempDir())
}
