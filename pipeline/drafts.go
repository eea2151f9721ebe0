package pipeline

import (
	"context"
	"encoding/json"
	"strconv"
	"sync"
)

// Drafts returns a storage on which Run, Extract and Format leave in their output
// folder a draft for Assemble, and write nowhere else. A draft is private to its owner.
func Drafts(storage Storage) Storage { return drafts{storage} }

type drafts struct{ Storage }

func (d drafts) OpenFolder(ctx context.Context, path string) (Folder, error) {
	folder, err := d.Storage.OpenFolder(ctx, path)
	if err != nil {
		return nil, err
	}
	return &draftFolder{Folder: folder}, nil
}

// draftIndex is the file of a draft that says where the others, which are numbered, belong.
const draftIndex = "draft.json"

type draft struct {
	Planned []Target
	Files   []File
}

type draftFolder struct {
	Folder
	planned []Target
	mutex   sync.Mutex
	created []Target
}

func (d *draftFolder) Expect(_ []string, targets []Target) error {
	d.planned = targets
	return nil
}

func (d *draftFolder) Create(target Target) (Output, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.created = append(d.created, target)
	return d.Folder.Create(Target{Name: strconv.Itoa(len(d.created) - 1), Private: true})
}

func (d *draftFolder) Files() []File {
	files := d.Folder.Files()
	for i := range files {
		number, _ := strconv.Atoi(files[i].Path)
		files[i].Target = d.created[number]
	}
	return files
}

func (d *draftFolder) Publish(report []Document) error {
	content, err := json.Marshal(draft{d.planned, d.Files()})
	if err != nil {
		return err
	}
	index, err := d.Folder.Create(Target{Name: draftIndex, Private: true})
	if err != nil {
		return err
	}
	if _, err := index.Write(content); err != nil {
		return err
	}
	if err := index.Finish(0); err != nil {
		return err
	}
	return d.Folder.Publish(report)
}
