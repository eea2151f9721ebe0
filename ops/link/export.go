package link

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/store"
)

// Contents sums up a batch.
type Contents struct {
	Number
	Stamp   stamp.Stamp `json:"stamp"`
	Files   int         `json:"files"`
	Bytes   int64       `json:"bytes"`
	Records int64       `json:"records"`
	// Occasion is that of the service's run that the batch comes from, if that has one.
	Occasion string `json:"occasion,omitempty"`
}

func contentsOf(n Number, name stamp.Stamp, entries []Entry) Contents {
	c := Contents{Number: n, Stamp: name, Files: len(entries)}
	for _, entry := range entries {
		c.Bytes, c.Records = c.Bytes+entry.Bytes, c.Records+entry.Records
	}
	return c
}

// Export is a batch at its source.
type Export struct {
	Export string `json:"export"`
	Contents
	// Checksum covers the entries.
	Checksum string `json:"checksum"`
	// Messages are the export-done messages, by site. Each goes when that site has imported the batch.
	Messages map[string]*Message `json:"messages"`
	// Importers are the sites that have imported it. Version 1 did not record them, and has null.
	Importers []string `json:"importers"`
	// Numbered says that its run was asked for, and was not simply the next.
	Numbered bool `json:"numbered,omitempty"`
	// Purged says that the files are gone.
	Purged bool `json:"purged"`
}

func exportKey(export string, n Number) string { return export + "." + n.key() }

// forgottenKey is that of the batch which a site got for an occasion, and which this store has lost in a restore.
func forgottenKey(export, site string, c Contents) string {
	return export + "." + site + "." + cmp.Or(c.Occasion, strings.ReplaceAll(string(c.Stamp), ".", "-"))
}

func (e Export) key() string   { return exportKey(e.Export, e.Number) }
func (e Export) settled() bool { return len(e.Messages) == 0 }

// reportKey has no colon, which a key cannot hold.
func (e Export) reportKey() string { return e.Export + "." + strings.ReplaceAll(e.Checksum, ":", "-") }

// Awaited names, in order, the sites that have yet to import the batch.
func (e Export) Awaited() []string { return slices.Sorted(maps.Keys(e.Messages)) }

func (h Home) exportFolder(export string, n Number) batchFolder {
	return batchFolder(h.path("exports", export, n.key()))
}

// Request says what to export.
type Request struct {
	Export string
	// Paths are files, or folders. Of a folder with a control report, that is the report and the outputs that it lists.
	Paths []string
	// Run is the run of which this is the first or a further try. 0 is the next run.
	Run int
	// Separator and Quote, if set, are those of CSV files.
	Separator, Quote string
	// Stamp names the batch after a service's run. Without it the batch gets a stamp of its own.
	Stamp stamp.Stamp

	// started is that of a service's run, which the only path must hold.
	started  time.Time
	occasion string
}

// Export copies files into the store as a batch, with an export-done message for each subscription.
// A repeat stores nothing, and returns the batch that it repeats: the same files as the last try
// of the run named, the same control report as that of any batch, or a service's run that was exported before a restore.
func (x *Exchange) Export(ctx context.Context, r Request) (e Export, repeat bool, err error) {
	e = Export{Export: r.Export, Importers: []string{}, Numbered: r.Run != 0}
	if e.Messages, err = x.messagesFor(ctx, r.Export); err != nil {
		return e, false, err
	}
	runs, err := runsAt(ctx, r.Paths)
	if err != nil {
		return e, false, err
	}
	if !r.started.IsZero() && !r.started.Equal(runs[0]) {
		return e, false, errReplaced
	}
	files, err := gather(ctx, r)
	if err != nil {
		return e, false, err
	}
	lock, err := site.Lock(ctx, x.path("exports", r.Export, "lock"))
	if err != nil {
		return e, false, err
	}
	defer lock.Close()

	if earlier, err := x.dropServed(ctx, r, e.Messages); earlier != nil || err != nil {
		return *cmp.Or(earlier, &e), err == nil, err
	}
	staged := batchFolder(x.path("exports", r.Export, "new"))
	defer staged.clear() //nolint:errcheck // The next export clears it too.
	entries, err := staged.fill(ctx, files)
	if err = cmp.Or(checkStillThere(ctx, r.Paths, runs), err); err != nil {
		return e, false, err
	}
	if e.Checksum, err = sumLines(entries); err != nil {
		return e, false, err
	}
	reported := slices.ContainsFunc(files, func(f file) bool { return f.checksum != "" })
	next, last, err := x.place(ctx, r)
	if err == nil && reported && r.Run == 0 {
		last, err = x.exportedAs(ctx, e)
	}
	if err != nil {
		return e, false, err
	}
	if last != nil && last.Checksum == e.Checksum {
		return *last, true, nil
	}
	if reported {
		if err := x.reports.Put(ctx, e.reportKey(), next); err != nil {
			return e, false, err
		}
	}
	if r.Stamp == "" {
		if r.Stamp, err = x.client.Stamps.Next(ctx); err != nil {
			return e, false, err
		}
	}
	e.Contents = contentsOf(next, r.Stamp, entries)
	e.Occasion = r.occasion
	return e, false, x.commit(ctx, e, staged)
}

// messagesFor returns a new message for each site that subscribes to an export.
func (x *Exchange) messagesFor(ctx context.Context, export string) (map[string]*Message, error) {
	subscriptions, err := x.subscriptions.All(ctx)
	if err != nil {
		return nil, err
	}
	messages := map[string]*Message{}
	for _, s := range subscriptions {
		if s.Export == export {
			messages[s.Site] = &Message{State: Waiting}
		}
	}
	if len(messages) == 0 {
		return nil, refuse("no site subscribes to %s: use 'gvbsvc subscription add SITE/%[1]s'", export)
	}
	return messages, nil
}

// dropServed deletes the messages for the sites that got a service's run before this store was restored.
// If that leaves none, it returns the batch that they got.
func (x *Exchange) dropServed(ctx context.Context, r Request, messages map[string]*Message) (*Export, error) {
	if r.Stamp == "" {
		return nil, nil
	}
	for site := range messages {
		earlier, err := x.forgotten.Get(ctx, forgottenKey(r.Export, site, Contents{Stamp: r.Stamp, Occasion: r.occasion}))
		if err != nil {
			return nil, err
		}
		if earlier != nil {
			if delete(messages, site); len(messages) == 0 {
				return &Export{Export: r.Export, Contents: *earlier}, nil
			}
		}
	}
	return nil, nil
}

// exportedAs returns the batch that the same control report and outputs were to be exported as, if there is one.
func (x *Exchange) exportedAs(ctx context.Context, e Export) (*Export, error) {
	n, err := x.reports.Get(ctx, e.reportKey())
	if n == nil {
		return nil, err
	}
	return x.exports.Get(ctx, exportKey(e.Export, *n))
}

// place returns the number of the next batch, and the try before it if there is one.
func (x *Exchange) place(ctx context.Context, r Request) (next Number, last *Export, err error) {
	latest, err := x.latest.GetOr(ctx, r.Export, 1)
	if err != nil {
		return next, nil, err
	}
	next = Number{Run: cmp.Or(r.Run, latest), Try: 1}
	for next.valid() {
		taken, err := x.exports.Get(ctx, exportKey(r.Export, next))
		switch {
		case taken == nil:
			return next, last, err
		case r.Run == 0:
			next.Run++
		default:
			last = taken
			next.Try++
		}
	}
	return next, nil, refuse("%s has used all its numbers", r.Export)
}

// commit writes the batch's record last. Until then, a later export may take its number and its folder.
func (x *Exchange) commit(ctx context.Context, e Export, staged batchFolder) error {
	kept := x.exportFolder(e.Export, e.Number)
	if err := kept.clear(); err != nil {
		return err
	}
	if err := os.Rename(string(staged), string(kept)); err != nil {
		return err
	}
	if err := store.OS.SyncDir(x.path("exports", e.Export)); err != nil {
		return err
	}
	if err := x.noteRun(ctx, e); err != nil {
		return err
	}
	return x.exports.Put(ctx, e.key(), e)
}

// noteRun keeps later batches from being numbered below this one.
func (x *Exchange) noteRun(ctx context.Context, e Export) error {
	_, err := x.latest.Change(ctx, e.Export, func(latest *int) (*int, error) {
		if latest != nil && *latest >= e.Run {
			return nil, nil
		}
		return &e.Run, nil
	})
	return err
}

func sumLines(entries []Entry) (string, error) {
	content, err := json.Marshal(entries)
	if len(content) > largestBody {
		return "", refuse("the list of the batch's files takes more than %d MB: export fewer at a time", largestBody>>20)
	}
	var sum store.Checksum
	_, _ = sum.Write(content)
	return sum.String(), err
}

// Exports lists in order the selected batches that this site has exported.
func (x *Exchange) Exports(ctx context.Context, s Selection) ([]Export, error) {
	exports, err := x.exports.All(ctx)
	exports = slices.DeleteFunc(exports, func(e Export) bool { return !s.holds(Name{Export: e.Export}, e.Number) })
	slices.SortFunc(exports, func(a, b Export) int { return cmp.Or(cmp.Compare(a.Export, b.Export), a.compare(b.Number)) })
	return exports, err
}
