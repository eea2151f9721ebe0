package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/onepass/onepass/store"
)

// importer imports one batch at a time, so that links that are formatted together never race.
type importer struct {
	*manager
	// resting has the links whose import has failed, and when to try again.
	resting map[Name]time.Time
}

func newImporter(m *manager) *importer { return &importer{m, map[Name]time.Time{}} }

func (m *importer) run(ctx context.Context) error { return m.work(ctx, m.importNext) }

func (m *importer) importNext(ctx context.Context) (bool, error) {
	b, link, err := m.next(ctx)
	if link == nil {
		return false, err
	}
	fault := m.importBatch(ctx, b, *link)
	if fault == nil || ctx.Err() != nil {
		return true, ctx.Err()
	}
	m.resting[b.Name] = time.Now().Add(retryWait)
	note := fault.Error()
	if errors.Is(fault, errDamaged) {
		note += "; use 'gvbsvc resend exports' at " + b.Site
	}
	if note != b.Note {
		m.warn(b.Name, b.Number, "not imported: %s", note)
	}
	_, err = m.batches.Amend(ctx, b.key(), func(b *Batch) bool {
		if b.State == Completed && errors.Is(fault, errDamaged) {
			b.State = Damaged
		} else if b.Note == note {
			return false
		}
		b.Note = note
		return true
	})
	return true, err
}

// next takes the lowest completed batch of each active link, and of those the one of the lowest class,
// and then the oldest. An import that was cut short goes before any other of its link, active or not.
func (m *importer) next(ctx context.Context) (next Batch, its *End, err error) {
	batches, err := m.openBatches.load(ctx)
	if err != nil {
		return next, nil, err
	}
	lowest := map[Name]Batch{}
	for _, b := range batches {
		if b.State == Receiving || b.State == Imported {
			continue
		}
		if other, found := lowest[b.Name]; !found || b.State == Importing || other.State != Importing && b.Number.compare(other.Number) < 0 {
			lowest[b.Name] = b
		}
	}
	for _, b := range slices.SortedFunc(maps.Values(lowest), func(a, b Batch) int { return cmp.Compare(a.Stamp, b.Stamp) }) {
		if b.State == Damaged || time.Now().Before(m.resting[b.Name]) {
			continue
		}
		link, err := m.links.Get(ctx, b.Name.key())
		if err != nil {
			return next, nil, err
		}
		if link != nil && (link.Active || b.State == Importing) && (its == nil || link.Class < its.Class) {
			next, its = b, link
		}
	}
	return next, its, nil
}

// runFolder names the folder of one run.
func runFolder(run int) string { return fmt.Sprintf("run-%06d", run) }

// beside names a hidden neighbour of a run's folder.
func beside(folder, suffix string) string {
	return filepath.Join(filepath.Dir(folder), "."+filepath.Base(folder)+suffix)
}

const stagedSuffix, replacedSuffix = ".new", ".old"

// importBatch copies the files out under a hidden name, records that, and only then renames their folder.
// So after a crash a missing hidden folder means that the files have appeared, even if someone has
// since taken them away, and they never appear twice.
func (m *importer) importBatch(ctx context.Context, b Batch, link End) error {
	if b.State == Completed {
		last, err := m.lastImported(ctx, b.Name, b.Run)
		if err != nil {
			return err
		}
		if last != nil && last.Try > b.Try {
			return m.finish(ctx, b, fmt.Sprintf("passed over, since try %d is imported", last.Try))
		}
		b.Folder = filepath.Join(link.Into, b.Site, b.Export, runFolder(b.Run))
		if begun, err := m.stage(ctx, b, link); !begun {
			return err
		}
	}
	if exists(beside(b.Folder, stagedSuffix)) {
		if err := m.withdraw(ctx, b, link); err != nil {
			return err
		}
		if err := reveal(b.Folder); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(beside(b.Folder, replacedSuffix)); err != nil {
		return err
	}
	if err := writeReceipt(b, link); err != nil {
		return err
	}
	if err := m.activate(ctx, b, link); err != nil {
		return err
	}
	note, err := m.format(ctx, b, link)
	if err != nil {
		return err
	}
	return m.finish(ctx, b, note)
}

// stage copies a batch out beside its folder, and records that its import has begun, unless it was deleted meanwhile.
// If its files have appeared before, there is nothing to copy.
func (m *importer) stage(ctx context.Context, b Batch, link End) (begun bool, err error) {
	staged := beside(b.Folder, stagedSuffix)
	if exists(receipt(b, link)) {
		m.tell(b.Name, b.Number, "its files appeared before the store was restored, and do not appear again")
		err = m.withdraw(ctx, b, link)
	} else {
		err = m.receivedFolder(b.Name, b.Number).copyOut(ctx, staged)
	}
	if err != nil {
		return false, errors.Join(err, os.RemoveAll(staged))
	}
	begun, err = m.batches.Amend(ctx, b.key(), func(stored *Batch) bool {
		ours := stored.State == Completed || stored.State == Importing
		stored.State, stored.Folder, stored.Note = Importing, b.Folder, ""
		return ours
	})
	if begun || err != nil {
		return begun, err // A change that seemed to fail may have been made, so the copy stays.
	}
	return false, os.RemoveAll(staged)
}

// receipt names a small file in a link's folder, which says that a batch's files have appeared there.
// Unlike the batch's record, it is still there after the store has been restored from an older backup.
func receipt(b Batch, link End) string {
	return filepath.Join(link.Into, ".onepass-imported", b.Name.key(), string(b.Stamp))
}

func writeReceipt(b Batch, link End) error {
	path := receipt(b, link)
	if err := os.MkdirAll(filepath.Dir(path), sharedFolder); err != nil {
		return err
	}
	return store.ReplaceFile(path, []byte(b.Number.String()+"\n"))
}

// finish deletes the batch's files from the store, marks it imported, and records an import-done message for the source.
func (m *importer) finish(ctx context.Context, b Batch, note string) error {
	if err := m.receivedFolder(b.Name, b.Number).clear(); err != nil {
		return err
	}
	b.State, b.Note = Imported, note
	b.Imported = time.Now().UTC()
	b.Message = &Message{State: Waiting}
	if err := m.batches.Put(ctx, b.key(), b); err != nil {
		return err
	}
	m.tell(b.Name, b.Number, "imported")
	if strings.HasPrefix(note, notFormatted) {
		m.warn(b.Name, b.Number, "%s", note)
	} else if note != "" {
		m.tell(b.Name, b.Number, "%s", note)
	}
	return nil
}

// lastImported returns the highest try of a run that has been imported, if any has.
func (x *Exchange) lastImported(ctx context.Context, name Name, run int) (last *Batch, err error) {
	tries, err := x.batches.Within(name.key()).Within(strconv.Itoa(run)).All(ctx)
	for _, b := range tries {
		if b.State == Imported && (last == nil || b.Try > last.Try) {
			last = &b
		}
	}
	return last, err
}

// reveal puts the staged folder in the place of any earlier try's.
func reveal(folder string) error {
	if replaced := beside(folder, replacedSuffix); exists(folder) {
		if err := cmp.Or(os.RemoveAll(replaced), os.Rename(folder, replaced)); err != nil {
			return err
		}
	}
	if err := os.Rename(beside(folder, stagedSuffix), folder); err != nil {
		return err
	}
	return store.OS.SyncDir(filepath.Dir(folder))
}
