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

// apiPrefix stands for a site's JetStream API, as a domain's prefix would. A domain would lay the whole
// API open to the peer, and could not be named without a restart; this is mapped for one request only.
func apiPrefix(name string) string { return "api." + name }

// resetRequest is that one request: the reader's server asks the consumer that feeds it to start over.
func resetRequest(prefix, reader string) string {
	return prefix + ".CONSUMER.RESET." + outbox + "." + reader
}

func deliverSubject(reader string) string { return "deliver." + reader }

// spokenBy lists the subjects on which one site's server may speak to another's: those of a sourced stream each way.
func spokenBy(from, to string) []string {
	return []string{resetRequest(apiPrefix(to), from), "$JSC.R.*", deliverSubject(to), "$JS.FC.>"}
}

// ErrNotAlone refuses links to a server that is not its manager's own.
var ErrNotAlone = refuse("links to other sites need a manager with a server of its own, outside any cluster")

// Configure adds the site's peers to the options of its server. Other sites meet the certificate that clients do.
func (h Home) Configure(options *server.Options) error {
	s, err := h.Station()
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
func (s Station) addAccounts(options *server.Options) error {
	type object = map[string]any
	accounts := object{}
	for name, peer := range s.Peers {
		users := []object{{"user": ownUser(name), "password": peer.Own, "allowed_connection_types": []string{"IN_PROCESS"}}}
		if peer.Address == "" {
			users = append(users, object{
				"user": guestUser(name), "password": peer.Secret, "allowed_connection_types": []string{"LEAFNODE"},
				"permissions": object{"publish": spokenBy(name, s.Name), "subscribe": spokenBy(s.Name, name)},
			})
		} else {
			options.LeafNode.Remotes = append(options.LeafNode.Remotes, s.remote(name))
		}
		accounts[account(name)] = object{
			"jetstream": "enabled", "users": users,
			"mappings": object{resetRequest(apiPrefix(s.Name), name): resetRequest(server.JSApiPrefix, name)},
		}
	}
	// Only the configuration's parser can give an account JetStream in a way that outlasts a reload.
	// It reads JSON, but for the escape that JSON's encoder puts for ">".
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

func (s Station) remote(name string) *server.RemoteLeafOpts {
	peer := s.Peers[name]
	remote := &server.RemoteLeafOpts{
		LocalAccount:            account(name),
		URLs:                    []*url.URL{{Scheme: "nats-leaf", User: url.UserPassword(guestUser(s.Name), peer.Secret), Host: peer.Address}},
		Compression:             server.CompressionOpts{Mode: server.CompressionOff},
		IgnoreDiscoveredServers: true,
		FirstInfoTimeout:        handshakeWait,
		TLSTimeout:              handshakeWait.Seconds(),
		// A host sets the permissions of the connection, so its guest has to guard its own outbox.
		DenyImports: []string{postSubject(name, ">")},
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
