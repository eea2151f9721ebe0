package link

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Stage is how far a batch has got at its target.
type Stage string

// The stages.
const (
	// Receiving is from its creation until all its files have been checked.
	Receiving Stage = "receiving"
	// Completed is until its turn to be imported.
	Completed Stage = "completed"
	// Damaged is for one that was completed, and has been damaged since. It holds up its link until it comes again.
	Damaged Stage = "damaged"
	// Importing is once its files are whole beside their folder, and until all that follows is done.
	Importing Stage = "importing"
	// Imported leaves only this record, which keeps the batch from being imported again.
	Imported Stage = "imported"
	// deleted is as if it had never come.
	deleted Stage = "deleted"
)

// Batch is a batch at its target.
type Batch struct {
	Name
	Contents
	// Checksum covers the entries, as at the source.
	Checksum string `json:"checksum,omitempty"`
	State    Stage  `json:"state"`
	// Note says what holds it up or, once it is imported, what came of it.
	Note string `json:"note,omitempty"`
	// Folder is where it is imported to, and Imported when.
	Folder   string    `json:"folder,omitempty"`
	Imported time.Time `json:"imported,omitzero"`
	// Message is the import-done message, until the source has accepted it.
	Message *Message `json:"message,omitempty"`
	// Entries are only in a listing, and only until the import.
	Entries []Entry `json:"lines,omitempty"`
}

func batchKey(name Name, n Number) string { return name.key() + "." + n.key() }

func (b Batch) key() string   { return batchKey(b.Name, b.Number) }
func (b Batch) settled() bool { return b.State == deleted || b.State == Imported && b.Message == nil }

// wantsFiles reports whether pieces are to be written to its folder.
func (b Batch) wantsFiles() bool { return b.State == Receiving || b.State == Damaged }

func (h Home) receivedFolder(name Name, n Number) batchFolder {
	return batchFolder(h.path("batches", name.Site, name.Export, n.key()))
}

// Batches lists the selected batches that are to be imported, by link and number, with their entries.
func (x *Exchange) Batches(ctx context.Context, s Selection) ([]Batch, error) {
	batches, err := x.selectBatches(ctx, s, func(state Stage) bool { return state != deleted && state != Imported })
	for i, b := range batches {
		batches[i].Entries, _ = x.receivedFolder(b.Name, b.Number).entries() // They may have gone this moment.
	}
	return batches, err
}

// Imports lists the selected batches that have been imported, in the order of their import.
func (x *Exchange) Imports(ctx context.Context, s Selection) ([]Batch, error) {
	return x.selectBatches(ctx, s, func(state Stage) bool { return state == Imported })
}

func (x *Exchange) selectBatches(ctx context.Context, s Selection, wanted func(Stage) bool) ([]Batch, error) {
	batches, err := x.batches.All(ctx)
	batches = slices.DeleteFunc(batches, func(b Batch) bool { return !wanted(b.State) || !s.holds(b.Name, b.Number) })
	slices.SortFunc(batches, func(a, b Batch) int {
		return cmp.Or(a.Imported.Compare(b.Imported), a.compare(b.Name), a.Number.compare(b.Number))
	})
	return batches, err
}

// DeleteBatches deletes the selected batches with their files, but for one whose import has begun,
// and returns how many it deleted. The source still has each, and can resend it.
func (x *Exchange) DeleteBatches(ctx context.Context, s Selection) (n int, err error) {
	batches, err := x.Batches(ctx, s)
	if err != nil {
		return 0, err
	}
	for _, b := range slices.Backward(batches) {
		gone, err := x.batches.Amend(ctx, b.key(), func(b *Batch) bool {
			idle := b.wantsFiles() || b.State == Completed
			b.State = deleted
			return idle
		})
		if gone {
			n++
			err = x.receivedFolder(b.Name, b.Number).clear()
		}
		if err != nil {
			return n, err
		}
	}
	return n, nil
}
