package link

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/onepass/onepass/ops/site"
)

const invitationVersion = 1

var secretPattern = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

// Station is what a store knows of itself and of the sites that it is joined to. It lives in a file,
// since the server needs it to start.
type Station struct {
	Name string `json:"name"`
	// Listen is where other sites connect, and TLS says whether they must use TLS.
	Listen string `json:"listen,omitempty"`
	TLS    bool   `json:"tls,omitempty"`
	// Peers are by name.
	Peers map[string]Peer `json:"peers"`
}

// Peer is a joined site.
type Peer struct {
	// Address is where this site connects to it; it is empty for a site that connects to this one.
	Address string `json:"address,omitempty"`
	TLS     bool   `json:"tls,omitempty"`
	// CA holds, as PEM, the certificates to trust in place of the system's.
	CA string `json:"ca,omitempty"`
	// Secret is the password of the connection between the two.
	Secret string `json:"secret"`
	// Own is the password by which this site's manager enters the account that it keeps for the peer.
	Own string `json:"own,omitempty"`
}

// Invitation is all that a guest site needs to connect to its host.
type Invitation struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	Guest   string `json:"guest"`
	Peer
}

// Home is the folder in a store where the exchange keeps its files.
type Home string

// HomeIn returns the Home of a store.
func HomeIn(store site.Folder) Home { return Home(store.Path("exchange")) }

func (h Home) path(parts ...string) string {
	return filepath.Join(string(h), filepath.Join(parts...))
}

// Station reads the site's file. A store that has none is a site with no name yet.
func (h Home) Station() (Station, error) {
	station := Station{Peers: map[string]Peer{}}
	if err := readJSON(h.path("site.json"), &station); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return station, err
	}
	return station, nil
}

func (h Home) changeStation(ctx context.Context, change func(*Station) error) error {
	unlock, err := lock(ctx, h.path("site.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	station, err := h.Station()
	if err != nil {
		return err
	}
	if err := change(&station); err != nil {
		return err
	}
	return writeJSON(h.path("site.json"), station)
}

// PeerNames are in order.
func (s Station) PeerNames() []string { return slices.Sorted(maps.Keys(s.Peers)) }

func (s *Station) rename(name string) error {
	if name != s.Name && len(s.Peers) > 0 {
		return refuse("this site is named %s, and cannot become %s while it is joined to others", s.Name, name)
	}
	s.Name = name
	return nil
}

func (s Station) knows(peer string) error {
	if _, joined := s.Peers[peer]; !joined {
		return refuse("this site is not joined to %s: see 'gvbsvc site --help'", peer)
	}
	return nil
}

// Open records a manager's choices, which hold until a later manager makes others: the site's name,
// and the address on which it accepts other sites, or "none". Port 0 becomes a free port.
func (h Home) Open(ctx context.Context, name, listen string, secure bool) error {
	return h.changeStation(ctx, func(station *Station) (err error) {
		if name != "" {
			if name, err = ParseName(name); err != nil {
				return err
			}
			if err := station.rename(name); err != nil {
				return err
			}
		}
		switch listen {
		case "":
		case "none":
			station.Listen = ""
		default:
			station.Listen = listen
		}
		if station.TLS = secure; station.Listen == "" {
			return nil
		}
		if station.Name == "" {
			return refuse("a site that accepts others needs a name: give --site")
		}
		host, _, err := site.Address(station.Listen, secure)
		if err != nil {
			return refuse("%v", err)
		}
		probe, err := net.Listen("tcp", station.Listen)
		if err != nil {
			return refuse("cannot accept sites: %v", err)
		}
		_, port, _ := net.SplitHostPort(probe.Addr().String())
		station.Listen = net.JoinHostPort(host, port)
		return probe.Close()
	})
}

// Invite lets a site connect to this one, and writes its invitation to a file for the owner's eyes only.
// The address defaults to the one that this site listens on; ca, if any, is a file of certificates.
// Inviting a site again gives it the same credential.
func (h Home) Invite(ctx context.Context, guest, address, ca, file string) error {
	return h.changeStation(ctx, func(station *Station) error {
		peer, known := station.Peers[guest]
		switch {
		case station.Listen == "":
			return refuse("this site accepts no others: start its manager with --site NAME --accept-sites HOST:PORT")
		case peer.Address != "":
			return refuse("this site has joined %s, and one connection serves both ways", guest)
		case !known:
			peer = Peer{Secret: rand.Text(), Own: rand.Text()}
		}
		invitation := Invitation{invitationVersion, station.Name, guest, Peer{Address: address, TLS: station.TLS, Secret: peer.Secret}}
		if address == "" {
			invitation.Address = station.Listen
		}
		if ca != "" {
			certificates, err := os.ReadFile(ca)
			if err != nil {
				return refuse("%v", err)
			}
			invitation.CA = string(certificatesIn(certificates))
			if invitation.CA == "" {
				return refuse("%s holds no certificate in PEM form", ca)
			}
		}
		if err := invitation.check(); err != nil {
			return err
		}
		station.Peers[guest] = peer
		return writeJSON(file, invitation)
	})
}

// Join takes up an invitation, which also names this site.
func (h Home) Join(ctx context.Context, content []byte) (invitation Invitation, err error) {
	if json.Unmarshal(content, &invitation) != nil || invitation.Version != invitationVersion {
		return invitation, refuse("this is not an invitation that 'gvbsvc site invite' of this version wrote")
	}
	if err := invitation.check(); err != nil {
		return invitation, err
	}
	return invitation, h.changeStation(ctx, func(station *Station) error {
		peer, known := station.Peers[invitation.Host]
		switch {
		case station.Name != "" && station.Name != invitation.Guest:
			return refuse("the invitation is for %s, and this site is %s", invitation.Guest, station.Name)
		case known && peer.Address == "":
			return refuse("this site has invited %s, and one connection serves both ways", invitation.Host)
		}
		peer = invitation.Peer
		peer.Own = rand.Text()
		station.Name, station.Peers[invitation.Host] = invitation.Guest, peer
		return nil
	})
}

func (i Invitation) check() error {
	host, _, err := site.Address(i.Address, i.TLS)
	switch {
	case !namePattern.MatchString(i.Host) || !namePattern.MatchString(i.Guest) || !secretPattern.MatchString(i.Secret),
		i.CA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(i.CA)):
		return refuse("the invitation is damaged")
	case i.Host == i.Guest:
		return refuse("%s is this site's own name", i.Guest)
	case err != nil:
		return refuse("%v", err)
	case host == "" || net.ParseIP(host).IsUnspecified():
		return refuse("no site can connect to %s: give --address HOST:PORT with the invitation", i.Address)
	}
	return nil
}
