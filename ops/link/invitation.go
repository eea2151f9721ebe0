package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"os"
	"regexp"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
)

const (
	invitationVersion = 1
	largestInvitation = 1 << 20
)

var secretPattern = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

// Invitation is all that a guest site needs to connect to its host.
type Invitation struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	Guest   string `json:"guest"`
	Peer
}

// Invite says how to write an invitation.
type Invite struct {
	// File takes it, for its owner's eyes only.
	File string
	// Address is where the guest is to connect; the default is where this site listens.
	Address string
	// Trust, if set, is a PEM file of the certificates that the guest is to trust.
	Trust string
	// Renew gives the guest a new credential, and revokes the one that it has.
	Renew bool
}

// Invite lets a site connect to this one. Inviting it again gives it the same credential, unless that is renewed.
func (h Home) Invite(ctx context.Context, guest string, invite Invite) error {
	return h.changeSiteConfig(ctx, func(config *SiteConfig) error {
		peer, known := config.Peers[guest]
		switch {
		case config.Listen == "":
			return refuse("this site accepts no others: start its manager with --site NAME --accept-sites HOST:PORT")
		case peer.Address != "":
			return refuse("this site has joined %s, and one connection serves both ways", guest)
		case !known || invite.Renew:
			peer = Peer{Secret: rand.Text(), Own: rand.Text()}
		}
		certificates, err := certificatesIn(invite.Trust)
		if err != nil {
			return err
		}
		invitation := Invitation{
			Version: invitationVersion, Host: config.Name, Guest: guest,
			Peer: Peer{Address: cmp.Or(invite.Address, config.Listen), TLS: config.TLS, CA: certificates, Secret: peer.Secret},
		}
		if err := invitation.check(); err != nil {
			return err
		}
		config.Peers[guest] = peer
		return writeJSON(invite.File, invitation)
	})
}

// Join takes up an invitation, which also names this site.
func (h Home) Join(ctx context.Context, path string) (invitation Invitation, err error) {
	file, err := os.Open(path)
	if err != nil {
		return invitation, ops.Refused(err)
	}
	defer file.Close()
	if json.NewDecoder(io.LimitReader(file, largestInvitation)).Decode(&invitation) != nil || invitation.Version != invitationVersion {
		return invitation, refuse("this is not an invitation that 'gvbsvc site invite' of this version wrote")
	}
	if err := invitation.check(); err != nil {
		return invitation, err
	}
	return invitation, h.changeSiteConfig(ctx, func(config *SiteConfig) error {
		peer, known := config.Peers[invitation.Host]
		switch {
		case config.Name != "" && config.Name != invitation.Guest:
			return refuse("the invitation is for %s, and this site is %s", invitation.Guest, config.Name)
		case known && peer.Address == "":
			return refuse("this site has invited %s, and one connection serves both ways", invitation.Host)
		}
		peer = invitation.Peer
		peer.Own = rand.Text()
		config.Name, config.Peers[invitation.Host] = invitation.Guest, peer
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
		return ops.Refused(err)
	case host == "" || net.ParseIP(host).IsUnspecified():
		return refuse("no site can connect to %s: give --address HOST:PORT with the invitation", i.Address)
	}
	return nil
}

// certificatesIn returns those of a PEM file, if one is named, without any private key that shares it.
func certificatesIn(path string) (certificates string, err error) {
	if path == "" {
		return "", nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", ops.Refused(err)
	}
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates += string(pem.EncodeToMemory(block))
		}
	}
	if certificates == "" {
		return "", refuse("%s holds no certificate in PEM form", path)
	}
	return certificates, nil
}
