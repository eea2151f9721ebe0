// Package outputtest feeds rows to outputs, and keeps their files in memory.
package outputtest

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/onepass/onepass/internal/store"
)

// Stage is a store.Stage in memory.
type Stage struct {
	mu    sync.Mutex
	Files map[string]*File
	// MostOpen is the most files that were unfinished at once.
	MostOpen, open int
}

// File is a file of a Stage.
type File struct {
	store.Target
	Data    []byte
	Records int64
	stage   *Stage
}

// Create refuses a name that it has seen.
func (s *Stage) Create(target store.Target) (store.Output, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Files[target.Name] != nil {
		return nil, fmt.Errorf("%s is created twice", target.Name)
	}
	if s.Files == nil {
		s.Files = map[string]*File{}
	}
	s.open++
	s.Files[target.Name], s.MostOpen = &File{Target: target, stage: s}, max(s.MostOpen, s.open)
	return s.Files[target.Name], nil
}

func (f *File) Write(p []byte) (int, error) { return len(p), f.Reserve(p)() }

// Reserve copies late, so that a buffer reused too soon shows.
func (f *File) Reserve(p []byte) func() error {
	f.stage.mu.Lock()
	defer f.stage.mu.Unlock()
	offset := len(f.Data)
	f.Data = append(f.Data, bytes.Repeat([]byte{'?'}, len(p))...)
	return func() error {
		f.stage.mu.Lock()
		defer f.stage.mu.Unlock()
		copy(f.Data[offset:], p)
		return nil
	}
}

// Finish keeps the count.
func (f *File) Finish(records int64) error {
	f.stage.mu.Lock()
	defer f.stage.mu.Unlock()
	f.Records = records
	f.stage.open--
	return nil
}
