package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/onepass/onepass/ops/opstest"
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

// certificate returns the files of one for loopback, which is its own authority.
func certificate(t *testing.T) (certificate, key string) {
	private, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	if err = errors.Join(keyErr, signErr, err); err != nil {
		t.Fatal(err)
	}
	save := func(kind string, content []byte) string {
		return write(t, filepath.Join(t.TempDir(), "file.pem"), string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content})))
	}
	return save("CERTIFICATE", signed), save("PRIVATE KEY", secret)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	s, address := newStore(t), opstest.FreeAddress(t)
	cert, key := certificate(t)
	s.manager("--listen", address, "--tls-cert", cert, "--tls-key", key, "--tls-ca", cert)
	s.refuses("certificate", "runs", "--server", "tls://"+address)
	s.do("runs", "--server", "tls://"+address, "--tls-ca", cert)
	s.do("run", sales(t, 100), "--out", t.TempDir())
}
