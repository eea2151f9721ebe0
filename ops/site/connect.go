package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Access says how to reach a site.
type Access struct {
	// Store is the store folder.
	Store string
	// Server, if set, is one or more URLs to use instead of the store's own server.
	Server string
	// Credential is a file to use instead of the store's.
	Credential string
	// CA is a PEM file of the authority that signed the server's certificate.
	CA string
	// Managed keeps Connect from starting a server.
	Managed bool
	// Manager is set by a manager, which may upgrade the records of the server that it reaches.
	Manager bool
}

// Command returns the words that run a command of this program with the same access, from any folder.
func (a Access) Command(name string) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	words := []string{self, name}
	if a.Server != "" {
		words = append(words, "--server", a.Server)
	}
	for _, file := range []struct{ flag, path string }{{"--store", a.Store}, {"--credential", a.Credential}, {"--tls-ca", a.CA}} {
		if file.path == "" {
			continue
		}
		path, err := filepath.Abs(file.path)
		if err != nil {
			return nil, err
		}
		words = append(words, file.flag, path)
	}
	return words, nil
}

// Site is a connection to a site's server. It reconnects for as long as it is open.
type Site struct {
	Conn      *nats.Conn
	JetStream jetstream.JetStream
	// Folder is empty if the site was reached by Access.Server.
	Folder Folder
	// MayUpgrade says that no manager of an earlier release should be using the server.
	MayUpgrade bool
	// storage is where new streams are kept.
	storage jetstream.StorageType
	// private is the server that was started for this connection alone.
	private *Server
}

// Connect reaches Access.Server, or else the store's manager. If the store has
// none, it runs the server within this process until Close. A manager that starts
// meanwhile has to wait, so such a connection should be brief.
func Connect(ctx context.Context, access Access) (*Site, error) {
	if access.Server != "" {
		return dial(access, access.Server, "")
	}
	folder, err := OpenFolder(ctx, access.Store)
	if err != nil {
		return nil, err
	}
	return Get(ctx, func(context.Context) (*Site, error) { return connectLocally(folder, access) })
}

// ErrUnmanaged says that a store has no server running.
var ErrUnmanaged = errors.New("no manager is running on this store")

var errStoreHeld = errors.New("another command has the store to itself")

func connectLocally(folder Folder, access Access) (*Site, error) {
	lock := flock.New(folder.Path(serverLock))
	free, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !free {
		address, err := folder.address()
		if err != nil {
			return nil, err
		}
		access.CA = cmp.Or(access.CA, address.CA)
		return dial(access, address.URL, folder, nats.SetCustomDialer(dialer{folder}), nats.SkipHostLookup(), nats.IgnoreDiscoveredServers())
	}
	if folder.has(clusterFile) {
		return nil, errors.Join(fmt.Errorf("%s is one store of a cluster: start its manager, or give another's address with --server", folder), lock.Close())
	}
	if access.Managed {
		return nil, errors.Join(fmt.Errorf("%s: %w", folder, ErrUnmanaged), lock.Close())
	}
	private, err := start(&Server{folder: folder, lock: lock})
	if err != nil {
		return nil, err
	}
	s, err := private.connect(access)
	if err != nil {
		private.Close()
		return nil, err
	}
	s.private = private
	return s, nil
}

// address is what a listening server tells the commands on its store.
type address struct{ URL, CA string }

func (f Folder) address() (a address, err error) {
	content, err := os.ReadFile(f.Path(addressFile))
	if err != nil {
		return a, errStoreHeld
	}
	return a, json.Unmarshal(content, &a)
}

// dialer follows a store's server to whichever port it has after a restart.
// While none runs it dials nothing, as a stranger may have taken the last one.
type dialer struct{ folder Folder }

func (d dialer) Dial(network, _ string) (net.Conn, error) {
	lock := flock.New(d.folder.Path(serverLock))
	defer lock.Close()
	if free, err := lock.TryLock(); free || err != nil {
		return nil, cmp.Or(err, nats.ErrNoServers)
	}
	address, err := d.folder.address()
	if err != nil {
		return nil, err
	}
	_, hostPort, _ := strings.Cut(address.URL, "://")
	return net.DialTimeout(network, hostPort, tryTimeout)
}

// Connect reaches the server from within its own process.
func (s *Server) Connect() (*Site, error) {
	connection, err := s.connect(Access{})
	if err == nil {
		if s.options.Throwaway { // Making and deleting the streams' files would be a good part of a small run's time.
			connection.storage = jetstream.MemoryStorage
		}
		_, err = connection.Conn.Subscribe(embeddedSubject(s.ID()), func(request *nats.Msg) { _ = request.Respond(nil) })
	}
	return connection, err
}

func (s *Server) connect(access Access) (*Site, error) {
	access.Manager = true
	return open(access, "", s.folder, nats.InProcessServer(s.Server))
}

// checkServers refuses to talk in the clear beyond loopback.
func checkServers(servers string) error {
	for server := range strings.SplitSeq(servers, ",") {
		address, err := url.Parse(strings.TrimSpace(server))
		switch {
		case err != nil || address.Host == "" || address.Scheme != "nats" && address.Scheme != "tls":
			return fmt.Errorf("--server %s: write tls://HOST:PORT, or nats://127.0.0.1:PORT", server)
		case address.Scheme == "nats" && !IsLoopback(address.Hostname()):
			return fmt.Errorf("%s is beyond loopback, which needs TLS: write tls://%s", server, address.Host)
		}
	}
	return nil
}

func dial(access Access, servers string, folder Folder, options ...nats.Option) (*Site, error) {
	if err := checkServers(servers); err != nil {
		return nil, err
	}
	if access.CA != "" {
		options = append(options, nats.RootCAs(access.CA))
	}
	s, err := open(access, servers, folder, options...)
	if err == nil {
		if err = s.checkServer(); err != nil {
			s.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", servers, err)
	}
	return s, nil
}

func open(access Access, servers string, folder Folder, options ...nats.Option) (*Site, error) {
	home := cmp.Or(folder, Folder(access.Store))
	owner, err := readCredential(cmp.Or(access.Credential, home.Path(credentialFile)))
	if err != nil {
		return nil, err
	}
	conn, err := handshake(servers, append(options,
		nats.Nkey(owner.public, owner.Sign),
		nats.Timeout(10*time.Second),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250*time.Millisecond),
		Quiet,
	))
	if errors.Is(err, nats.ErrAuthorization) {
		err = fmt.Errorf("the server refused the credential; give its own with --credential (%w)", err)
	}
	if err != nil {
		return nil, err
	}
	js, err := jetstream.New(conn)
	return &Site{Conn: conn, JetStream: js, Folder: folder, MayUpgrade: access.Manager}, err
}

// Quiet keeps a connection from writing its passing errors to standard error, as it would by default.
var Quiet = nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})

// handshake connects, and believes a refusal only when it is repeated. A server that reloads its accounts, as it
// does when a site is joined, refuses or drops every client that has not yet presented its credential.
func handshake(servers string, options []nats.Option) (conn *nats.Conn, err error) {
	const tries, pause = 4, 30 * time.Millisecond
	_, _ = backoff.Retry(context.Background(), func() (struct{}, error) {
		conn, err = nats.Connect(servers, options...)
		if errors.Is(err, nats.ErrAuthorization) || dropped(err) {
			return struct{}{}, err
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(pause)), backoff.WithMaxTries(tries))
	return conn, err
}

// Alone reports whether the store had no manager, so that Connect started a server for this connection.
func (s *Site) Alone() bool { return s.private != nil }

// Close ends the connection.
func (s *Site) Close() {
	s.Conn.Close()
	if s.private != nil {
		s.private.Close()
	}
}
