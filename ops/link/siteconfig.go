package link

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
)

// SiteConfig is what a store knows of itself and of the sites that it is joined to. It lives in a file,
// since the server needs it to start.
type SiteConfig struct {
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

// Home is the folder in a store where the exchange keeps its files.
type Home string

// HomeIn returns the Home of a store.
func HomeIn(folder site.Folder) Home { return Home(folder.Path("exchange")) }

func (h Home) path(parts ...string) string {
	return filepath.Join(string(h), filepath.Join(parts...))
}

// SiteConfig reads the site's file. A store that has none is a site with no name yet.
func (h Home) SiteConfig() (SiteConfig, error) {
	config := SiteConfig{Peers: map[string]Peer{}}
	if err := readJSON(h.path("site.json"), &config); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return config, err
	}
	return config, nil
}

func (h Home) changeSiteConfig(ctx context.Context, change func(*SiteConfig) error) error {
	lock, err := site.Lock(ctx, h.path("site.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	config, err := h.SiteConfig()
	if err != nil {
		return err
	}
	if err := change(&config); err != nil {
		return err
	}
	return writeJSON(h.path("site.json"), config)
}

func (s *SiteConfig) rename(text string) error {
	name, err := ParseName(text)
	if err != nil {
		return err
	}
	if name != s.Name && len(s.Peers) > 0 {
		return refuse("this site is named %s, and cannot become %s while it is joined to others", s.Name, name)
	}
	s.Name = name
	return nil
}

func (s SiteConfig) knows(peer string) error {
	if _, joined := s.Peers[peer]; !joined {
		return refuse("this site is not joined to %s: see 'gvbsvc site --help'", peer)
	}
	return nil
}

// Choices are a manager's, and hold until a later manager makes others. Name and Listen may be empty, for no change.
type Choices struct {
	Name string
	// Listen is where other sites are accepted, or "none". Port 0 becomes a free port.
	Listen string
	TLS    bool
}

// Choose records a manager's choices, before its server starts.
func (h Home) Choose(ctx context.Context, choices Choices) error {
	// Version 1 kept messages in streams. Whatever those hold, the records have the sites send again.
	streams, _ := fs.Glob(os.DirFS(h.path("..")), "jetstream/"+account("*"))
	for _, name := range streams {
		if err := os.RemoveAll(h.path("..", name)); err != nil {
			return err
		}
	}
	return h.changeSiteConfig(ctx, func(config *SiteConfig) error {
		if choices.Name != "" {
			if err := config.rename(choices.Name); err != nil {
				return err
			}
		}
		config.TLS = choices.TLS
		config.Listen = cmp.Or(choices.Listen, config.Listen)
		if config.Listen == "" || config.Listen == "none" {
			config.Listen = ""
			return nil
		}
		return config.settlePort()
	})
}

// settlePort checks that the site can listen, and picks its port if that is 0.
func (s *SiteConfig) settlePort() error {
	if s.Name == "" {
		return refuse("a site that accepts others needs a name: give --site")
	}
	host, _, err := site.Address(s.Listen, s.TLS)
	if err != nil {
		return ops.Refused(err)
	}
	probe, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return refuse("cannot accept sites: %v", err)
	}
	_, port, _ := net.SplitHostPort(probe.Addr().String())
	s.Listen = net.JoinHostPort(host, port)
	return probe.Close()
}
