package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
	"github.com/onepass/onepass/store"
)

// Either store may have been restored from a backup, and have forgotten batches that the other remembers.
// So after each connection, and before it sends anything, a source compares its exports with what its target has.

// mostHoldings keeps the list within one message. Earlier batches are not compared.
const mostHoldings = 20_000

// holding is a batch that a target has, or has had.
type holding struct {
	Contents
	// Checksum is empty for a batch that version 1 received.
	Checksum string `json:"checksum,omitempty"`
	State    Stage  `json:"state"`
	// Told says that no import-done message is to come.
	Told bool `json:"told,omitempty"`
}

// holdings lists in order the latest batches of a link.
func (x *Exchange) holdings(ctx context.Context, name Name) ([]byte, error) {
	batches, err := x.batches.Within(name.key()).All(ctx)
	if err != nil {
		return nil, err
	}
	var list []holding
	for _, b := range batches {
		if b.State != Receiving {
			list = append(list, holding{b.Contents, b.Checksum, b.State, b.State == Imported && b.Message == nil})
		}
	}
	slices.SortFunc(list, func(a, b holding) int { return a.compare(b.Number) })
	return json.Marshal(list[max(len(list)-mostHoldings, 0):])
}

// compareExports reconciles the exports of the peer's active subscriptions that have not been compared on this connection.
func (p *peer) compareExports(ctx context.Context, c *connection) error {
	subscriptions, err := p.subscriptions.Within(p.name).All(ctx)
	if err != nil {
		return err
	}
	for _, s := range subscriptions {
		if _, done := c.compared.Load(s.Export); done || !s.Active {
			continue
		}
		_, body, err := c.ask(ctx, envelope{Kind: listHoldings, Export: s.Export}, nil)
		if err != nil {
			return err
		}
		var list []holding
		if json.Unmarshal(body, &list) != nil || slices.ContainsFunc(list, holding.impossible) {
			return fmt.Errorf("%w: its list of the batches of %s is unreadable", errUnanswered, s.Export)
		}
		if err := p.reconcileSource(ctx, s.Name, list); err != nil {
			return err
		}
		if err := p.reconcileTarget(ctx, s.Name, list); err != nil {
			return err
		}
		c.compared.Store(s.Export, true)
	}
	return nil
}

func (h holding) impossible() bool {
	_, err := stamp.Parse(string(h.Stamp))
	return err != nil || !h.valid() || !occasionPattern.MatchString(h.Occasion) || h.Checksum != "" && !checksumPattern.MatchString(h.Checksum)
}

func byNumber(list []holding) map[Number]holding {
	held := map[Number]holding{}
	for _, h := range list {
		held[h.Number] = h
	}
	return held
}

func (x *Exchange) exportsOf(ctx context.Context, export string) ([]Export, error) {
	exports, err := x.exports.Within(export).All(ctx)
	slices.SortFunc(exports, func(a, b Export) int { return a.compare(b.Number) })
	return exports, err
}

// reconcileTarget sends again the batches that the target once had, and has forgotten.
func (p *peer) reconcileTarget(ctx context.Context, name Name, list []holding) error {
	exports, err := p.exportsOf(ctx, name.Export)
	if err != nil {
		return err
	}
	held := byNumber(list)
	for _, e := range exports {
		if len(list) == mostHoldings && e.compare(list[0].Number) < 0 {
			continue
		}
		h, has := held[e.Number]
		m := e.Messages[p.name]
		// Version 1 did not record who imported a batch. A target that has earlier ones was surely sent it.
		imported := slices.Contains(e.Importers, p.name) || e.Importers == nil && len(list) > 0 && e.compare(list[len(list)-1].Number) > 0
		switch lacks := !has || h.State == Damaged; {
		case lacks && (m == nil && imported || m != nil && m.State == Accepted):
			p.warn(name, e.Number, "%s no longer has it, so it is sent again", p.name)
			_, err = p.exports.Amend(ctx, e.key(), func(e *Export) bool {
				e.Messages[p.name] = &Message{State: Waiting}
				// So if the message is deleted, the batch is not sent a third time.
				e.Importers = slices.DeleteFunc(append([]string{}, e.Importers...), func(site string) bool { return site == p.name })
				return true
			})
		case m != nil && h.Told && h.Stamp == e.Stamp:
			err = p.accepted(ctx, envelope{Export: e.Export, Number: e.Number, Stamp: e.Stamp}, (*Message).fulfil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reconcileSource learns of the batches that this site has sent and forgotten, so that it never gives out their numbers again.
// Any that it has given out again already, and not sent, get new ones.
func (p *peer) reconcileSource(ctx context.Context, name Name, list []holding) error {
	exports, err := p.exportsOf(ctx, name.Export)
	if err != nil {
		return err
	}
	known := map[stamp.Stamp]bool{}
	for _, e := range exports {
		known[e.Stamp] = true
	}
	forgotten := slices.DeleteFunc(slices.Clone(list), func(h holding) bool { return known[h.Stamp] || h.State == deleted })
	if len(forgotten) == 0 {
		return nil
	}
	lock, err := site.Lock(ctx, p.path("exports", name.Export, "lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if exports, err = p.exportsOf(ctx, name.Export); err != nil {
		return err
	}
	// From the last, so that each number is given up before it is given out.
	for _, move := range slices.Backward(renumberings(p.name, exports, list, forgotten)) {
		if move.to.valid() {
			if err := p.renumber(ctx, move.Export, move.to); err != nil {
				return err
			}
		}
		if _, err := p.amendMessage(ctx, exportDone, name, move.Number, (*Message).discard); err != nil {
			return err
		}
		p.warn(name, move.Number, "%s", move.why)
	}
	for _, h := range forgotten {
		record := Export{Export: name.Export, Contents: h.Contents, Checksum: h.Checksum, Messages: map[string]*Message{}, Importers: []string{}, Purged: true}
		if err := cmp.Or(p.noteRun(ctx, record), p.forgotten.Put(ctx, forgottenKey(name.Export, p.name, h.Contents), h.Contents)); err != nil {
			return err
		}
		// A batch that another site has had under this number keeps it.
		stands, err := p.exports.Change(ctx, record.key(), func(old *Export) (*Export, error) {
			if old != nil && len(old.Messages)+len(old.Importers) > 0 {
				return nil, nil
			}
			return &record, p.exportFolder(record.Export, record.Number).clear()
		})
		if err == nil && stands.Stamp == h.Stamp && h.Checksum != "" {
			err = p.reports.Put(ctx, record.reportKey(), h.Number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// renumbering gives a batch that is waiting for one peer a new number.
type renumbering struct {
	Export
	// to is zero for a batch that is not to be sent at all, and why is for the log.
	to  Number
	why string
}

// renumberings moves the batches whose numbers the target has given to forgotten ones. Those that
// follow them keep their order, and leave no gap, as sites' runs are formatted together by number.
func renumberings(peer string, exports []Export, list, forgotten []holding) (moves []renumbering) {
	held, taken := byNumber(list), map[Number]bool{}
	lastRun, following := 0, false
	for _, h := range list {
		taken[h.Number], lastRun = true, max(lastRun, h.Run)
	}
	for _, e := range exports {
		// A batch that only this peer waits for gives its number up as it moves.
		if e.numbered() || len(e.Importers) > 0 || slices.ContainsFunc(e.Awaited(), func(site string) bool { return site != peer }) {
			taken[e.Number] = true
		}
	}
	forgotten = slices.Clone(forgotten)
	for i, e := range exports {
		h, has := held[e.Number]
		if e.Messages[peer] == nil || h.Stamp == e.Stamp {
			continue
		}
		clashes, next := has && h.State != deleted, e.Number
		twin := slices.IndexFunc(forgotten, func(h holding) bool {
			return h.Checksum == e.Checksum && (!e.numbered() || h.Run == e.Run) || e.Occasion != "" && h.Occasion == e.Occasion
		})
		switch {
		case twin >= 0:
			moves = append(moves, renumbering{Export: e, why: fmt.Sprintf("not sent, as %s has the same files, or those of the same run, already, as %s", peer, forgotten[twin].Number)})
			forgotten = slices.Delete(forgotten, twin, twin+1)
			continue
		case slices.ContainsFunc(exports[i+1:], func(later Export) bool { return later.Stamp == e.Stamp && later.Messages[peer] != nil }):
			moves = append(moves, renumbering{Export: e, why: "it has a new number already"}) // A manager died in moving it.
			continue
		case clashes && h.Checksum == "" && h.Bytes == e.Bytes && h.Records == e.Records:
			continue // It may be the same batch. The target refuses it, and a person decides.
		case e.numbered() && clashes:
			for taken[next] {
				next.Try++
			}
		case !e.numbered() && (clashes || following && e.Run <= lastRun):
			for next.Run = lastRun + 1; taken[next]; {
				next.Run++
			}
			lastRun, following = next.Run, true
		default:
			taken[next] = true
			continue
		}
		taken[next] = true
		moves = append(moves, renumbering{e, next, fmt.Sprintf("sent as %s, since %s has batches that this store has forgotten", next, peer)})
	}
	return moves
}

// numbered reports whether the batch's run is one that was asked for.
func (e Export) numbered() bool { return e.Numbered || e.Try > 1 }

// renumber exports a batch's files again, for this peer alone. The caller holds the export's lock.
func (p *peer) renumber(ctx context.Context, e Export, n Number) error {
	kept, staged := p.exportFolder(e.Export, e.Number), batchFolder(p.path("exports", e.Export, "new"))
	entries, err := os.ReadDir(string(kept))
	if err = errors.Join(err, staged.clear(), os.Mkdir(string(staged), privateFolder)); err != nil {
		return err
	}
	for _, entry := range entries {
		from, to := filepath.Join(string(kept), entry.Name()), filepath.Join(string(staged), entry.Name())
		if err := copyFile(from, to, privateFile, copyAll); err != nil {
			return err
		}
	}
	e.Number, e.Messages, e.Importers = n, map[string]*Message{p.name: {State: Waiting}}, []string{}
	if err := cmp.Or(store.OS.SyncDir(string(staged)), p.reports.Put(ctx, e.reportKey(), n)); err != nil {
		return err
	}
	return p.commit(ctx, e, staged)
}

func copyAll(r io.Reader, w io.Writer) error {
	_, err := io.Copy(w, r)
	return err
}

var checksumPattern = regexp.MustCompile(`^[a-z0-9-]{1,32}:[0-9a-f]{1,128}$`)

var occasionPattern = regexp.MustCompile(`^[0-9a-f]{0,64}$`)
