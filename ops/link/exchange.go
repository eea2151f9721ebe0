// Package link hands batches of files from site to site. docs/exchange.md is its manual.
//
// Two sites are joined by a NATS leaf-node connection, and each keeps a NATS account for the
// other alone. Their managers send requests over that connection, and NATS queues nothing.
//
// A batch goes from its source site to a target site in these steps:
//
//  1. Export copies the files into the source's store, and records an export-done message for each subscription.
//  2. The source sends that message with the list of files, each a [Line]. If the target wants the files, the source
//     sends them in pieces (send.go).
//  3. The target checks the files against the list, and accepts the batch (receive.go).
//  4. The target copies the files to a hidden folder, renames that into place (import.go), and sends import-done.
//
// A request can be lost, or made twice. Records in each site's store make the import happen exactly once: the source
// has an [Export] for each batch that it has exported, and the target a [Batch] for each that it has heard of, which
// outlives the import. Every step first does what can safely be done again, and then changes one record, so a manager
// may die anywhere. After each connection the sites compare records, in case either was restored from a backup (reconcile.go).
//
// Commands change records through an Exchange, with or without a manager. Only Serve,
// in the manager, sends, receives and imports. The files are in the store:
//
//	exchange/site.json                     this site's name, and its peers with their credentials
//	exchange/exports/EXPORT/RUN.TRY/       a batch's files, each under its index, until it is purged
//	exchange/batches/SITE/EXPORT/RUN.TRY/  the same at the target, until it is imported
//	exchange/imports/                      where a link imports to, unless it names a folder
package link

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/counter"
	"github.com/onepass/onepass/ops/site"
)

// Exchange is a site's links, subscriptions, batches and messages.
type Exchange struct {
	Home
	client   *ops.Client
	counters *counter.Counters
	bucket   site.Bucket

	subscriptions, links site.Table[End]
	exports              site.Table[Export]
	batches              site.Table[Batch]
	// latest has the highest run of each export.
	latest site.Table[int]
	// reports has, by export and checksum, the number that each batch with a control report was to get.
	reports site.Table[Number]
	// forgotten has the batches that other sites got from this one, and that a restore has made it forget.
	forgotten site.Table[Contents]
	// unexported has the services' published runs that are still to be exported, and noted is how far the runs have been read.
	unexported site.Table[ops.Outcome]
	noted      site.Mark
	// lost says, for each service whose last published run could not be exported, why not.
	lost site.Table[string]
	// presence says which peers were connected when the manager last looked.
	presence site.Table[bool]
}

// Open opens the exchange of a site. One that was not reached by its store has no Home,
// and then only PurgeRun is of use.
func Open(ctx context.Context, client *ops.Client) (*Exchange, error) {
	counters, err := counter.Open(ctx, client)
	if err != nil {
		return nil, err
	}
	bucket, err := client.MovableBucket(ctx, "exchange")
	if err != nil {
		return nil, err
	}
	return &Exchange{
		Home: HomeIn(client.Folder), client: client, counters: counters, bucket: bucket,
		subscriptions: site.NewTable[End](bucket, string(Subscription)),
		links:         site.NewTable[End](bucket, string(Link)),
		exports:       site.NewTable[Export](bucket, "export"),
		batches:       site.NewTable[Batch](bucket, "batch"),
		latest:        site.NewTable[int](bucket, "latest"),
		forgotten:     site.NewTable[Contents](bucket, "forgotten"),
		reports:       site.NewTable[Number](bucket, "report"),
		unexported:    site.NewTable[ops.Outcome](bucket, "unexported"),
		noted:         site.NewMark(bucket, "ended"),
		lost:          site.NewTable[string](bucket, "lost"),
		presence:      site.NewTable[bool](bucket, "presence"),
	}, nil
}

// Site is this site or one that it is joined to, as a listing shows it.
type Site struct {
	Name string `json:"name"`
	// Role is "this site", "host" or "guest".
	Role    string `json:"role"`
	Address string `json:"address,omitempty"`
	// State says whether a peer is connected to this site's manager.
	State string `json:"state,omitempty"`
}

// Sites lists this site, if it has a name, and then its peers in order.
func (x *Exchange) Sites(ctx context.Context) ([]Site, error) {
	config, err := x.SiteConfig()
	if err != nil || config.Name == "" {
		return nil, err
	}
	sites := []Site{{Name: config.Name, Role: "this site", Address: config.Listen}}
	for _, name := range slices.Sorted(maps.Keys(config.Peers)) {
		s := Site{Name: name, Role: "guest", Address: config.Peers[name].Address, State: "not connected"}
		if s.Address != "" {
			s.Role = "host"
		}
		present, err := x.presence.GetOr(ctx, name, false)
		if err != nil {
			return nil, err
		}
		if present && !x.client.Alone() { // A manager that has ended leaves its last look behind.
			s.State = "connected"
		}
		sites = append(sites, s)
	}
	return sites, nil
}

// ErrNoStore refuses what can be done only where the site's files are.
var ErrNoStore = refuse("links are kept in a store folder: run this on the manager's machine, with --store and no --server")

// refuse is for a request that is wrong, and has changed nothing.
func refuse(format string, args ...any) error {
	return ops.Refused(fmt.Errorf(format, args...))
}
