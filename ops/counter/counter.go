// Package counter counts a site's runs, outputs and batches.
//
// Each thing counted is stored under a key of its own, so a step that is repeated
// after a crash counts once, and whoever counts never contends with anyone else.
// Read adds to the totals whatever has been stored since they were last read.
package counter

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/site"
)

// Mode says what is counted.
type Mode string

// The modes.
const (
	None       Mode = "NONE"
	Messages   Mode = "MSGS"
	Deliveries Mode = "DELIVS"
	Both       Mode = "BOTH"
)

// ParseMode goes by the first letter.
func ParseMode(text string) (Mode, error) {
	for _, mode := range []Mode{None, Messages, Deliveries, Both} {
		if strings.HasPrefix(strings.ToUpper(text), string(mode[0])) {
			return mode, nil
		}
	}
	return None, fmt.Errorf("%q is not a way to count: choose NONE, MSGS, DELIVS or BOTH", text)
}

func (m Mode) counts(kind Kind) bool {
	if kind == LocalDelivery {
		return m == Deliveries || m == Both
	}
	return m == Messages || m == Both
}

// Kind is what happened.
type Kind string

// The kinds.
const (
	// LocalSubmit is a run that was queued.
	LocalSubmit Kind = "local_submits"
	// LocalDelivery is an output that was published.
	LocalDelivery Kind = "local_deliveries"
	// RemoteSent is a batch that another site has accepted.
	RemoteSent Kind = "remote_sent"
	// RemoteReceived is a batch that this site has accepted.
	RemoteReceived Kind = "remote_received"
)

// Count is Overflowed once it has passed 4,294,967,295.
type Count int64

// Overflowed stays until the next reset.
const Overflowed Count = -1

func (c Count) plus(n uint32) Count {
	if sum := c + Count(n); c != Overflowed && sum <= math.MaxUint32 {
		return sum
	}
	return Overflowed
}

// Event is something to count.
type Event struct {
	Kind  Kind      `json:"kind"`
	Class ops.Class `json:"class"`
	// Site is the other site for a batch. Left empty, it is this one.
	Site string `json:"site"`
	N    uint32 `json:"n"`
}

// Counter is the count of one kind in one class.
type Counter struct {
	Kind  Kind             `json:"kind"`
	Class ops.Class        `json:"class"`
	Total Count            `json:"total"`
	Sites map[string]Count `json:"sites"`
	// LastReset is when counting began if there has been no reset. Either time is zero until it has come.
	LastReset  time.Time `json:"last_reset,omitzero"`
	LastUpdate time.Time `json:"last_update,omitzero"`
}

// Counts has a Counter for every kind and class.
type Counts struct {
	Mode     Mode      `json:"mode"`
	Counters []Counter `json:"counters"`
}

type settings struct {
	Mode  Mode      `json:"mode"`
	Site  string    `json:"site"`
	Began time.Time `json:"began"`
}

type stored struct {
	Event
	At time.Time `json:"at"`
}

type totals struct {
	Counters []Counter `json:"counters"`
	// Through is the revision of the last event that is in the counters.
	Through uint64 `json:"through"`
	// Reader tells a reader that is retried that its reset has already been made.
	Reader string `json:"reader"`
}

// only is the key of a table that has one value.
const only = "current"

// Counters are a site's.
type Counters struct {
	client   *ops.Client
	settings site.Table[settings]
	events   site.Table[stored]
	totals   site.Table[totals]
	// submitted and delivered say how far the runs have been counted.
	submitted, delivered site.Mark
}

// Open opens a site's counters.
func Open(ctx context.Context, client *ops.Client) (*Counters, error) {
	bucket, err := client.Bucket(ctx, "counters", 0)
	if err != nil {
		return nil, err
	}
	return &Counters{
		client:    client,
		settings:  site.NewTable[settings](bucket, "settings"),
		events:    site.NewTable[stored](bucket, "event"),
		totals:    site.NewTable[totals](bucket, "totals"),
		submitted: site.NewMark(bucket, string(LocalSubmit)),
		delivered: site.NewMark(bucket, string(LocalDelivery)),
	}, nil
}

// Set chooses what is counted from now on, by every process of the site, and the name that local counts go under.
func (c *Counters) Set(ctx context.Context, mode Mode, siteName string) error {
	_, err := c.settings.Change(ctx, only, func(old *settings) (*settings, error) {
		set := cmp.Or(old, &settings{})
		set.Mode, set.Site = mode, siteName
		if mode != None && set.Began.IsZero() {
			set.Began = time.Now().UTC()
		}
		return set, nil
	})
	return err
}

func (c *Counters) current(ctx context.Context) (settings, error) {
	return c.settings.GetOr(ctx, only, settings{Mode: None})
}

// Add counts an event if the mode says so, unless one of that kind has been counted under the same key.
func (c *Counters) Add(ctx context.Context, key string, event Event) error {
	set, err := c.current(ctx)
	if err != nil || !set.Mode.counts(event.Kind) || event.N == 0 {
		return err
	}
	event.Site = cmp.Or(event.Site, set.Site, "local")
	key = string(event.Kind) + "." + base64.RawURLEncoding.EncodeToString([]byte(key))
	_, err = c.events.Create(ctx, key, stored{event, time.Now().UTC()})
	return err
}

// Read returns the counts, and may reset them in the same step: each event is in the answer to just one reset.
func (c *Counters) Read(ctx context.Context, reset bool) (Counts, error) {
	if err := c.CatchUp(ctx); err != nil {
		return Counts{}, err
	}
	set, err := c.current(ctx)
	if err != nil {
		return Counts{}, err
	}
	counts, reader := Counts{Mode: set.Mode}, rand.Text()
	_, err = c.totals.Change(ctx, only, func(t *totals) (*totals, error) {
		t = cmp.Or(t, &totals{Counters: zeros(time.Time{})})
		if t.Reader == reader {
			return nil, nil
		}
		if err := c.events.Since(ctx, t.Through, t.add); err != nil {
			return nil, err
		}
		counts.Counters = t.Counters
		t.Reader = reader
		if reset {
			t.Counters = zeros(time.Now().UTC())
			for i := range t.Counters {
				t.Counters[i].LastUpdate = counts.Counters[i].LastUpdate
			}
		}
		return t, nil
	})
	for i := range counts.Counters {
		counts.Counters[i].LastReset = cmp.Or(counts.Counters[i].LastReset, set.Began)
	}
	return counts, err
}

func zeros(reset time.Time) (counters []Counter) {
	for _, kind := range []Kind{LocalSubmit, LocalDelivery, RemoteSent, RemoteReceived} {
		for class := ops.Class(1); class.Check() == nil; class++ {
			counters = append(counters, Counter{Kind: kind, Class: class, Sites: map[string]Count{}, LastReset: reset})
		}
	}
	return counters
}

func (t *totals) add(revision uint64, event stored) error {
	t.Through = revision
	for i := range t.Counters {
		if c := &t.Counters[i]; c.Kind == event.Kind && c.Class == event.Class {
			c.Total = c.Total.plus(event.N)
			c.Sites[event.Site] = c.Sites[event.Site].plus(event.N)
			c.LastUpdate = event.At
		}
	}
	return nil
}

// Forget deletes the events from before a time, once they are in the totals, which stay.
func (c *Counters) Forget(ctx context.Context, before time.Time) error {
	if _, err := c.Read(ctx, false); err != nil {
		return err
	}
	added, err := c.totals.GetOr(ctx, only, totals{})
	if err != nil {
		return err
	}
	return c.events.DeleteWhere(ctx, func(revision uint64, event stored) bool { return revision <= added.Through && event.At.Before(before) })
}
