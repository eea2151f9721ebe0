package site

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"

	"github.com/nats-io/nats-server/v2/server"
)

// ownAccount is the NATS account that holds a site's own streams, and that the credential admits to.
const ownAccount = "ONEPASS"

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
	// Throwaway spares the syncs of a store that is deleted when its process ends.
	Throwaway bool
	// Adjust, if set, may add accounts, users and leaf nodes to fresh options, which already hold the site's own account.
	Adjust func(*server.Options) error
}

// TLS names PEM files. A client needs at most CA.
type TLS struct{ Certificate, Key, CA string }

// config returns what a server listens with, or nil if there is no certificate.
func (t TLS) config() (*tls.Config, error) {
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
	case !secured && !IsLoopback(host):
		return "", 0, fmt.Errorf("%s is beyond loopback, which needs TLS: give --tls-cert and --tls-key", address)
	}
	return host, cmp.Or(int(number), server.RANDOM_PORT), nil
}

// IsLoopback reports whether a host is this machine alone.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Check refuses options that no server may start with. It binds and contacts nothing.
func (o ServerOptions) Check() error { return o.network(&server.Options{}) }

func (o ServerOptions) network(options *server.Options) (err error) {
	if options.TLSConfig, err = o.TLS.config(); err != nil {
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
	others := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(o.Peers))), func(peer string) bool { return peer == o.Cluster })
	if len(others) < 2 {
		return errors.New("a cluster needs three servers, so that any two are a majority: name both others with --peer. " +
			"For two machines, run one manager with --listen, and give the other --server")
	}
	return nil
}

// fill gives the server's own options all that they need to serve a store.
func (o ServerOptions) fill(options *server.Options, folder Folder, owner credential) error {
	// Only a configuration can give an account JetStream before the server starts.
	accounts := fmt.Sprintf("accounts { %s { jetstream: enabled, users: [{nkey: %s}] } }", ownAccount, owner.public)
	if err := options.ProcessConfigString(accounts); err != nil {
		return err
	}
	options.ServerName = o.Name
	options.NoSigs = true
	options.MaxPayload = largestMessage
	// The usual two seconds are too few on a machine that a pass keeps busy.
	options.AuthTimeout, options.TLSTimeout = 30, 30
	options.JetStream, options.StoreDir = true, string(folder)
	options.JetStreamMaxStore = 1 << 50 // The default goes by the room that the disk has at the start, which may be next to none.
	options.SyncAlways = !o.Throwaway   // The default is every two minutes.
	if err := o.network(options); err != nil {
		return err
	}
	if o.Cluster != "" {
		const user = "route"
		password, err := owner.routePassword()
		if err != nil {
			return err
		}
		options.Cluster.Username, options.Cluster.Password = user, password
		for _, route := range options.Routes {
			route.User = url.UserPassword(user, password)
		}
	}
	if o.Adjust == nil {
		return nil
	}
	return o.Adjust(options)
}
