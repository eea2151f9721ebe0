package link

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/onepass/onepass/ops/site"
)

// reconnectWait is how soon a site tries again to reach its host.
const reconnectWait = 250 * time.Millisecond

// handshakeWait replaces the server's second or two, which a busy machine or a distant site would overrun.
const handshakeWait = 20 * time.Second

// Each site keeps an account for each peer, and the leaf-node connection joins those two alone.
func account(peer string) string { return "SITE_" + peer }

// guestUser is the name under which a peer connects, and ownUser that of the manager in the peer's account.
func guestUser(peer string) string { return "site." + peer }
func ownUser(peer string) string   { return "exchange." + peer }

// spokenTo lists the subjects on which a peer may speak to a site: its requests, and its answers to the site's.
func spokenTo(site string) []string { return []string{requestSubject(site), answerPrefix(site) + ".>"} }

// ErrNotAlone refuses links to a server that is not its manager's own.
var ErrNotAlone = refuse("links to other sites need a manager with a server of its own, outside any cluster")

// Configure adds the site's peers to the options of its server. Other sites meet the certificate that clients do.
func (h Home) Configure(options *server.Options) error {
	s, err := h.SiteConfig()
	if err != nil {
		return err
	}
	clustered := len(options.Routes) > 0
	if clustered && len(s.Peers) > 0 {
		return ErrNotAlone
	}
	if !clustered {
		// A server that is itself a guest turns away one of its own name, as two on one machine would have.
		// The owner's public key tells stores apart, and stays the same when the site gets its name.
		options.ServerName += "-" + options.Nkeys[0].Nkey[:12]
	}
	if err := s.addAccounts(options); err != nil {
		return err
	}
	leaf := &options.LeafNode
	leaf.ReconnectInterval = reconnectWait
	leaf.AuthTimeout = handshakeWait.Seconds()
	leaf.TLSTimeout = handshakeWait.Seconds()
	leaf.WriteDeadline = answerWait               // The usual ten seconds end a connection that is only slow.
	leaf.Compression.Mode = server.CompressionOff // The files are compressed already.
	if s.Listen == "" {
		return nil
	}
	leaf.TLSConfig = options.TLSConfig.Clone()
	leaf.NoAdvertise = true
	leaf.Host, leaf.Port, err = site.Address(s.Listen, options.TLSConfig != nil)
	return err
}

// addAccounts gives each peer its account, and either a user to connect as or a connection to make.
func (s SiteConfig) addAccounts(options *server.Options) error {
	type object = map[string]any
	accounts := object{}
	for name, peer := range s.Peers {
		users := []object{{"user": ownUser(name), "password": peer.Own, "allowed_connection_types": []string{"IN_PROCESS"}}}
		if peer.Address == "" {
			users = append(users, object{
				"user": guestUser(name), "password": peer.Secret, "allowed_connection_types": []string{"LEAFNODE"},
				"permissions": object{"publish": spokenTo(s.Name), "subscribe": spokenTo(name)},
			})
		} else {
			options.LeafNode.Remotes = append(options.LeafNode.Remotes, s.remote(name))
		}
		accounts[account(name)] = object{"users": users}
	}
	// The configuration's parser reads JSON, but for the escape that JSON's encoder puts for ">".
	text, err := json.Marshal(object{"accounts": accounts})
	if err != nil {
		return err
	}
	var parsed server.Options
	if err := parsed.ProcessConfigString(strings.ReplaceAll(string(text), `\u003e`, ">")); err != nil {
		return err
	}
	options.Accounts = append(options.Accounts, parsed.Accounts...)
	options.Users = append(options.Users, parsed.Users...)
	return nil
}

func (s SiteConfig) remote(name string) *server.RemoteLeafOpts {
	peer := s.Peers[name]
	remote := &server.RemoteLeafOpts{
		LocalAccount:            account(name),
		URLs:                    []*url.URL{{Scheme: "nats-leaf", User: url.UserPassword(guestUser(s.Name), peer.Secret), Host: peer.Address}},
		Compression:             server.CompressionOpts{Mode: server.CompressionOff},
		IgnoreDiscoveredServers: true,
		FirstInfoTimeout:        handshakeWait,
		TLSTimeout:              handshakeWait.Seconds(),
	}
	if peer.TLS {
		remote.TLS, remote.TLSConfig = true, &tls.Config{MinVersion: tls.VersionTLS12}
		if peer.CA != "" {
			remote.TLSConfig.RootCAs = x509.NewCertPool()
			remote.TLSConfig.RootCAs.AppendCertsFromPEM([]byte(peer.CA))
		}
	}
	return remote
}
