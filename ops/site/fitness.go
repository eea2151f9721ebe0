package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// largestMessage is what a server must take: a service's record, with a full activation queue.
const largestMessage = 8 << 20

// ErrUnwritable says that a server has failed to write to its store. It refuses all further writes until it is started again.
var ErrUnwritable = errors.New("the server cannot write to the store")

// Fault returns ErrUnwritable once a write has failed, as on a full disk.
func (s *Server) Fault() error {
	if !s.JetStreamEnabled() {
		return fmt.Errorf("%w: it has run out of room", ErrUnwritable)
	}
	if complaint := s.complaint("write error"); complaint != "" {
		return fmt.Errorf("%w: %s", ErrUnwritable, complaint)
	}
	return nil
}

// complaint returns the first finding of the server's own health check that has some words in it.
func (s *Server) complaint(words string) string {
	for _, found := range s.Healthz(&server.HealthzOptions{Account: ownAccount, Details: true}).Errors {
		if strings.Contains(found.Error, words) {
			return found.Error
		}
	}
	return ""
}

// CheckRoom returns an error unless the store's disk takes a write as large as any of the server's.
func (f Folder) CheckRoom() error {
	const probe = "room"
	defer os.Remove(f.Path(probe))
	return f.Write(probe, make([]byte, largestMessage))
}

// embeddedSubject is where the process that embeds a server answers for it.
func embeddedSubject(serverID string) string { return "embedded." + serverID }

// NoMonitor stands for a monitoring URL where the operator vouches that the server syncs every write.
const NoMonitor = "none"

var errSyncUnknown = errors.New("a client cannot see whether this NATS server has jetstream { sync_interval: always }, without which a power cut loses or " +
	"repeats two minutes of runs. Give --server-monitor its monitoring URL; or, if it has none and you have checked that setting, " + NoMonitor)

// CheckSync returns an error unless the server syncs every write. One that gvbsvc does not embed tells that only at its monitoring URL.
func (s *Site) CheckSync(ctx context.Context, monitor string) error {
	if monitor == NoMonitor {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if monitor == "" {
		if _, err := s.Conn.RequestWithContext(ctx, embeddedSubject(s.Conn.ConnectedServerId()), nil); err != nil {
			return errSyncUnknown
		}
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(monitor, "/")+"/varz", nil)
	if err != nil {
		return fmt.Errorf("--server-monitor: %w", err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("--server-monitor: %w", err)
	}
	defer response.Body.Close()
	var settings server.Varz
	if err := json.NewDecoder(response.Body).Decode(&settings); err != nil {
		return fmt.Errorf("--server-monitor %s is not a NATS server's monitoring port: %w", monitor, err)
	}
	if cluster := settings.Cluster.Name; settings.ID != s.Conn.ConnectedServerId() && (cluster == "" || cluster != s.Conn.ConnectedClusterName()) {
		return fmt.Errorf("--server-monitor %s is the port of another server than --server", monitor)
	}
	if config := settings.JetStream.Config; config == nil || !config.SyncAlways {
		return errors.New("the NATS server does not sync every write, so a power cut would lose or repeat runs: give it jetstream { sync_interval: always }")
	}
	return nil
}

// checkServer refuses a server that lacks what a store needs.
func (s *Site) checkServer() error {
	if most := s.Conn.MaxPayload(); most < largestMessage {
		return fmt.Errorf("the server takes messages of only %d KB, which a long activation queue outgrows: give it max_payload: 8MB", most>>10)
	}
	if enabled, _ := s.Conn.ConnectedServerJetStream(); enabled {
		return nil
	}
	// Another server that this one is joined to may have it.
	if _, err := s.JetStream.AccountInfo(context.Background()); errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
		return errors.New("the server has no JetStream, or has turned it off for want of room")
	}
	return nil
}
