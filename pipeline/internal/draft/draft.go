// Package draft lets one process write a run's files, and another publish them.
//
// A draft is an output folder whose files are named 0, 1, 2... and private to their
// owner. Beside them are the control report, and draft.json, which says where each belongs.
package draft

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/onepass/onepass/store"
)

// Storage returns a storage on which every output folder becomes a draft.
func Storage(storage store.Storage) store.Storage { return drafts{storage} }

type drafts struct{ store.Storage }

func (d drafts) OpenFolder(ctx context.Context, path string) (store.Folder, error) {
	opened, err := d.Storage.OpenFolder(ctx, path)
	if err != nil {
		return nil, err
	}
	return &folder{Folder: opened}, nil
}

// indexName is the file of a draft that says where the others, which are numbered, belong.
const indexName = "draft.json"

// folder stands between a run and its real output folder.
type folder struct {
	store.Folder
	planned []store.Target
	mutex   sync.Mutex
	created []store.Target
}

func (f *folder) Expect(_ []string, targets []store.Target) error {
	f.planned = targets
	return nil
}

func (f *folder) Create(target store.Target) (store.Output, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.created = append(f.created, target)
	return f.Folder.Create(store.Target{Name: strconv.Itoa(len(f.created) - 1), Private: true, KeptOnFailure: target.KeptOnFailure})
}

func (f *folder) Files() []store.File {
	files := f.Folder.Files()
	for i := range files {
		if number, err := strconv.Atoi(files[i].Path); err == nil {
			files[i].Target = f.created[number]
		}
	}
	return files
}

func (f *folder) Publish(report []store.Document) error {
	if err := f.writeIndex(Draft{Planned: f.planned, Files: f.Files()}, false); err != nil {
		return err
	}
	return f.Folder.Publish(report)
}

// Fail leaves a draft of the files that a failed run keeps, if it has any.
func (f *folder) Fail(report []store.Document) error {
	if kept := slices.DeleteFunc(f.Files(), func(file store.File) bool { return !file.Target.KeptOnFailure }); len(kept) > 0 {
		_ = f.writeIndex(Draft{Files: kept}, true) // The report matters more.
	}
	return f.Folder.Fail(report)
}

func (f *folder) writeIndex(index Draft, failed bool) error {
	content, err := json.Marshal(index)
	if err != nil {
		return err
	}
	output, err := f.Folder.Create(store.Target{Name: indexName, Private: true, KeptOnFailure: failed})
	if err != nil {
		return err
	}
	if _, err := output.Write(content); err != nil {
		return err
	}
	return output.Finish(0)
}
