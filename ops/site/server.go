package site

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
)

// Account is the NATS account that holds a site's own streams, and that the credential admits to.
const Account = "ONEPASS"

// ServerOptions shape an embedded server.
type ServerOptions struct {
	// Name must differ among the servers of a cluster.
	Name string
	// Listen is HOST:PORT for clients; the default is a free port on loopback.
	Listen string
	// Cluster is HOST:PORT for the other servers of a cluster, and Peers are theirs.
	Cluster string
	Peers   []string
	TLS     TLS
	Adjust  Adjust
}

// Adjust, if set, may add accounts, users and leaf nodes to fresh options, which
// already hold Account. A server that listens to nobody has DontListen set.
type Adjust func(Folder, *server.Options) error

// TLS names PEM files. A client needs at most CA.
type TLS struct{ Certificate, Key, CA string }

// Config returns what a server listens with, or nil if there is no certificate.
func (t TLS) Config() (*tls.Config, error) {
	if t.Certificate == "" && t.Key == "" {
		return nil, nil
	}
	config, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: t.Certificate, KeyFile: t.Key, CaFile: t.CA})
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	config.RootCAs = config.ClientCAs
	return config, nil
}

// Address splits HOST:PORT as the server takes it. Unless it is secured by TLS, it must be on loopback.
func Address(address string, secured bool) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(digits, 10, 16)
	switch {
	case err != nil || portErr != nil:
		return "", 0, fmt.Errorf("%q is not an address: write HOST:PORT", address)
	case !secured && !isLoopback(host):
		return "", 0, fmt.Errorf("%s is beyond loopback, which needs TLS: give --tls-cert and --tls-key", address)
	}
	return host, cmp.Or(int(number), server.RANDOM_PORT), nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Check refuses options that no server may start with. It binds and contacts nothing.
func (o ServerOptions) Check() error { return o.network(&server.Options{}) }

func (o ServerOptions) network(options *server.Options) (err error) {
	if options.TLSConfig, err = o.TLS.Config(); err != nil {
		return err
	}
	secured := options.TLSConfig != nil
	if options.Host, options.Port, err = Address(cmp.Or(o.Listen, "127.0.0.1:0"), secured); err != nil {
		return err
	}
	if (o.Cluster == "") != (len(o.Peers) == 0) {
		return errors.New("a cluster needs both --cluster and --peer")
	}
	if o.Cluster == "" {
		return nil
	}
	cluster := &options.Cluster
	if cluster.Host, cluster.Port, err = Address(o.Cluster, secured); err != nil {
		return err
	}
	cluster.Name, cluster.TLSConfig = "onepass", options.TLSConfig.Clone()
	for _, peer := range o.Peers {
		if _, _, err := Address(peer, secured); err != nil {
			return err
		}
		options.Routes = append(options.Routes, &url.URL{Scheme: "nats-route", Host: peer})
	}
	return nil
}

// Served reports whether a server has ever run on the store.
func (f Folder) Served() bool { return f.has(server.JetStreamStoreDir) }

// Server is a running embedded server.
type Server struct {
	*server.Server
	folder  Folder
	lock    *flock.Flock
	options ServerOptions
	listens bool
}

// Serve starts the store's server, once any command that has the store to itself has ended.
func Serve(ctx context.Context, folder Folder, o ServerOptions) (*Server, error) {
	if folder.has(clusterFile) && o.Cluster == "" {
		return nil, fmt.Errorf("%s is one store of a cluster: give --cluster and --peer", folder)
	}
	if !folder.has(clusterFile) && o.Cluster != "" {
		if folder.Served() {
			return nil, fmt.Errorf("%s has been used alone, and cannot join a cluster: give --store a new folder", folder)
		}
		if err := folder.Write(clusterFile, nil); err != nil {
			return nil, err
		}
	}
	lock := flock.New(folder.Path(serverLock))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, err
	}
	s, err := start(folder, lock, o, true)
	if err != nil {
		return nil, err
	}
	if err := s.announce(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// announce tells the store's commands where to connect. A server on every interface goes by its certificate's first name.
func (s *Server) announce() error {
	at, err := url.Parse(s.ClientURL())
	if err != nil {
		return err
	}
	config, err := s.options.TLS.Config()
	if err != nil {
		return err
	}
	if config != nil && net.ParseIP(at.Hostname()).IsUnspecified() {
		leaf := config.Certificates[0].Leaf
		names := slices.Clone(leaf.DNSNames)
		for _, ip := range leaf.IPAddresses {
			names = append(names, ip.String())
		}
		at.Host = net.JoinHostPort(append(names, "localhost")[0], at.Port())
	}
	a := address{URL: at.String()}
	if s.options.TLS.CA != "" {
		if a.CA, err = filepath.Abs(s.options.TLS.CA); err != nil {
			return err
		}
	}
	content, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return s.folder.Write(addressFile, content)
}

// start takes over the lock. A server that does not listen can be reached only from this process.
func start(folder Folder, lock *flock.Flock, o ServerOptions, listen bool) (_ *Server, err error) {
	s := &Server{folder: folder, lock: lock, options: o, listens: listen}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	_ = os.Remove(folder.Path(addressFile)) // A killed server leaves its own.
	options, err := s.build()
	if err != nil {
		return nil, err
	}
	if s.Server, err = server.NewServer(options); err != nil {
		return nil, err
	}
	log := &serverLog{folder: folder}
	s.SetLogger(log, false, false)
	s.Start()
	for log.fatal.Load() == nil {
		if s.ReadyForConnections(time.Millisecond) {
			return s, nil
		}
	}
	return nil, errors.New(*log.fatal.Load())
}

// Reload makes the options afresh, and puts in force what Adjust now gives.
func (s *Server) Reload() error {
	options, err := s.build()
	if err != nil {
		return err
	}
	return s.ReloadOptions(options)
}

func (s *Server) build() (*server.Options, error) {
	o, folder := s.options, s.folder
	owner, err := readCredential(folder.Path(credentialFile))
	if err != nil {
		return nil, err
	}
	options := &server.Options{DontListen: !s.listens}
	// Only a configuration can give an account JetStream before the server starts.
	if err := options.ProcessConfigString(fmt.Sprintf("accounts { %s { jetstream: enabled, users: [{nkey: %s}] } }", Account, owner.public)); err != nil {
		return nil, err
	}
	options.ServerName, options.NoSigs, options.MaxPayload = o.Name, true, 8<<20
	// The usual two seconds are too few on a machine that a pass keeps busy.
	options.AuthTimeout, options.TLSTimeout = 30, 30
	options.JetStream, options.StoreDir, options.SyncAlways = true, string(folder), true
	if err := o.network(options); err != nil {
		return nil, err
	}
	if o.Cluster != "" {
		// Routes know only passwords, so the servers that share the credential derive one from it.
		seed, err := owner.Seed()
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(append([]byte("route "), seed...))
		options.Cluster.Username, options.Cluster.Password = "route", hex.EncodeToString(sum[:])
		for _, route := range options.Routes {
			route.User = url.UserPassword(options.Cluster.Username, options.Cluster.Password)
		}
	}
	if o.Adjust != nil {
		err = o.Adjust(folder, options)
	}
	return options, err
}

// Close stops the server, and lets the store go.
func (s *Server) Close() {
	_ = os.Remove(s.folder.Path(addressFile))
	if s.Server != nil {
		s.Shutdown()
		s.WaitForShutdown()
	}
	_ = s.lock.Close()
}

// serverLog keeps the server's complaints in the store, and holds on to one that stops it.
type serverLog struct {
	folder Folder
	fatal  atomic.Pointer[string]
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Errorf(format string, v ...any) { l.Warnf(format, v...) }

func (l *serverLog) Fatalf(format string, v ...any) {
	l.Warnf(format, v...)
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, v...)))
}

func (l *serverLog) Warnf(format string, v ...any) {
	now := time.Now()
	if file, err := l.folder.OpenLog("server-" + now.Format("20060102") + ".log"); err == nil {
		_, _ = fmt.Fprintln(file, now.Format(time.DateTime), fmt.Sprintf(format, v...))
		_ = file.Close()
	}
}
