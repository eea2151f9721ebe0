package opstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/onepass/onepass/internal/tests/storetest"
)

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write makes a file with the folders above it, and returns its path.
func Write(t testing.TB, path, content string) string {
	t.Helper()
	// A child that another test forked meanwhile would have the file open for writing, and a queue refuses such a file.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	storetest.Plant(t, filepath.Dir(path), map[string]string{filepath.Base(path): content})
	return path
}

// Read returns the content of a file.
func Read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// Decode reads JSON.
func Decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	Must(t, json.Unmarshal([]byte(text), &value))
	return value
}

// portsTried counts those that FreeAddress has tried.
var portsTried atomic.Int64

// FreeAddress returns HOST:PORT of a free port on loopback. It lies below those that the system gives to
// servers and clients that choose none, which might take it before it is used.
func FreeAddress(t testing.TB) string {
	t.Helper()
	const first, count, forEachProcess = 10_000, 20_000, 211
	for range 100 {
		port := first + (os.Getpid()*forEachProcess+int(portsTried.Add(1)))%count
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			Must(t, listener.Close())
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// Certificate returns a PEM file with a certificate for loopback, which is its own authority, and its private key.
func Certificate(t testing.TB) string {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	Must(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	return Write(t, filepath.Join(t.TempDir(), "tls.pem"), string(both))
}

// TLSFlags are those of a manager that uses a Certificate.
func TLSFlags(certificate string) []string {
	return []string{"--tls-cert", certificate, "--tls-key", certificate, "--tls-ca", certificate}
}
