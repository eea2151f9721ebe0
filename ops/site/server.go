package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Served reports whether a server has ever run on the store.
func (f Folder) Served() bool { return f.has(server.JetStreamStoreDir) }

// Server is a running embedded server.
type Server struct {
	*server.Server
	folder  Folder
	lock    io.Closer
	options ServerOptions
	// listens is false for a server that can be reached only from this process.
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
	lock, err := Lock(ctx, folder.Path(serverLock))
	if err != nil {
		return nil, err
	}
	s, err := start(&Server{folder: folder, lock: lock, options: o, listens: true})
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
	config, err := s.options.TLS.config()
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

// start takes over the lock, and lets it go if it fails.
func start(s *Server) (_ *Server, err error) {
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	_ = os.Remove(s.folder.Path(addressFile)) // A killed server leaves its own.
	options, err := s.build()
	if err = cmp.Or(err, s.folder.upgrade()); err != nil {
		return nil, err
	}
	if s.Server, err = server.NewServer(options); err != nil {
		return nil, err
	}
	log := &serverLog{folder: s.folder}
	s.SetLogger(log, false, false)
	s.Start()
	for log.fatal.Load() == nil {
		if s.ReadyForConnections(time.Millisecond) {
			// Such a stream would otherwise be made afresh, and empty.
			if complaint := s.complaint("could not be recovered"); complaint != "" {
				return nil, fmt.Errorf("%s: %s; see the server's log in %s. If the disk has room, restore the store from a backup", s.folder, complaint, s.folder.Path("logs"))
			}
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
	owner, err := readCredential(s.folder.Path(credentialFile))
	if err != nil {
		return nil, err
	}
	options := &server.Options{DontListen: !s.listens}
	return options, s.options.fill(options, s.folder, owner)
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
