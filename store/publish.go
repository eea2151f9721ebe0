package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

func (f *folder) Publish(report []Document) error {
	var j journal
	var err error
	if j.Remove, err = f.replaceSets(); err != nil {
		return err
	}
	for _, document := range report {
		j.Remove = append(j.Remove, FailedReportName+document.Extension)
	}
	if err := f.stageReport(ReportName, report); err != nil {
		return err
	}
	moves, err := f.moves()
	if err != nil {
		return err
	}
	j.Files, j.Report = moves[:len(moves)-len(report)], moves[len(moves)-len(report):]
	if f.ctx.Err() != nil {
		return context.Cause(f.ctx)
	}
	if err := f.commit(j); err != nil {
		return err
	}
	if err := f.replay(j); err != nil {
		return fmt.Errorf("%w: %w", ErrCommitted, err)
	}
	f.committed = false
	return nil
}

func (f *folder) Fail(report []Document) error {
	var kept []move
	for _, out := range f.outputs {
		if out.KeptOnFailure() {
			kept = append(kept, move{From: journalPath(f.shortPath(out.staged)), To: journalPath(out.file.Path), Mode: ownerOnly})
		}
	}
	f.abandon()
	if kept != nil {
		if err := f.move(kept); err != nil {
			return err
		}
	}
	// This makes room for the report, if the disk is full.
	if err := f.clear(); err != nil {
		return err
	}
	if err := f.makePrivate(f.workPath()); err != nil {
		return err
	}
	if err := f.stageReport(FailedReportName, report); err != nil {
		return err
	}
	moves, err := f.moves()
	if err != nil {
		return err
	}
	return f.move(moves)
}

func (f *folder) stageReport(name string, report []Document) error {
	for _, document := range report {
		if err := f.stageReserved(name+document.Extension, document.Content); err != nil {
			return err
		}
	}
	return nil
}

// stageReserved stages a file under one of the reserved names.
func (f *folder) stageReserved(name string, content []byte) error {
	p, err := f.inspect(Destination{Path: f.fullPath(name), ShortPath: name, existingDir: f.root})
	if err = cmp.Or(err, p.refuseIfInput()); err != nil {
		return err
	}
	out, err := f.create(Target{Name: name}, p)
	if err != nil {
		return err
	}
	if _, err := out.Write(content); err != nil {
		return err
	}
	return out.Finish(0)
}

// moves waits until the staged files are durable, and lists their renames in order of creation.
func (f *folder) moves() ([]move, error) {
	usual, err := f.defaultMode()
	if err = cmp.Or(f.syncs.Wait(), err, f.CheckFinished()); err != nil {
		return nil, err
	}
	var moves []move
	for _, out := range f.outputs {
		if out.Destination.stream {
			continue
		}
		// A file inherits the access of the file that it replaces. This is set before the commit,
		// because another user may replay the journal and could not set it.
		to := cmp.Or(out.Destination.access, access{usual, noGroup})
		if out.file.Target.Private {
			to = access{ownerOnly, noGroup}
		}
		mode, err := grant(f.fs, out.staged, to)
		if err != nil {
			return nil, out.explain(err)
		}
		moves = append(moves, move{From: journalPath(f.shortPath(out.staged)), To: journalPath(out.file.Path), Mode: mode})
	}
	return moves, nil
}

// defaultMode returns the mode of a new file, by creating one. Reading the umask would change it for other threads.
func (f *folder) defaultMode() (fs.FileMode, error) {
	name := f.workPath("mode")
	probe, err := f.fs.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return 0, err
	}
	info, err := probe.Stat()
	if err = errors.Join(err, probe.Close(), f.fs.Remove(name)); err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
}

// replaceSets stages the new list of the folder's sets, and returns the old members that must go.
func (f *folder) replaceSets() (stale []string, err error) {
	stale, list, err := f.ReplaceSets(func(name string) ([]byte, error) { return readFile(f.fs, f.fullPath(name)) })
	if list == nil {
		return nil, err
	}
	return stale, f.stageReserved(SetsName, list)
}

// commit makes the journal durable. From then on the new files are published, by this run or the next.
func (f *folder) commit(j journal) error {
	content, err := json.Marshal(j)
	if err != nil {
		return err
	}
	draft := f.workPath(journalName + ".draft")
	if err := appendDurably(f.fs, draft, content); err != nil {
		return err
	}
	for dir, staging := range f.stagings {
		if err := errors.Join(f.fs.SyncDir(staging), f.fs.SyncDir(dir)); err != nil {
			return err
		}
	}
	if err := f.fs.Rename(draft, f.workPath(journalName)); err != nil {
		return err
	}
	f.committed = true
	return nil
}
