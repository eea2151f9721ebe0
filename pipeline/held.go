package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/internal/store"
	"github.com/onepass/onepass/views"
)

// heldInputs keeps in memory each stream that the pass reads more than once, as
// when a lookup's file is also a source. A second read would otherwise find nothing.
type heldInputs struct {
	store.Inputs
	held map[string]func() ([]byte, error)
}

// holdStreams returns the inputs to read from.
func (s *scan) holdStreams() (store.Inputs, error) {
	inputs := heldInputs{Inputs: steadyInputs{s.Storage, s.sizes}, held: map[string]func() ([]byte, error){}}
	reads, standardInput := map[string]int{}, map[string]bool{}
	count := func(file *views.File, times int) {
		for _, partition := range file.Partitions {
			if reads[partition.Path] += times; partition.Path == "-" {
				standardInput[partition.Name] = true
			}
		}
	}
	partitions := 0
	for _, file := range s.eventFiles() {
		count(file, 1)
		partitions += len(file.Partitions)
	}
	for _, table := range s.program.Tables {
		if table.Source.Merged {
			count(table.Set.File, partitions)
		} else {
			count(table.Set.File, 1)
		}
	}
	if len(standardInput) > 1 {
		return nil, refused(errors.New("only one file can be standard input"))
	}
	for path, times := range reads {
		if times > 1 && s.sizes[path] < 0 {
			inputs.held[path] = sync.OnceValues(func() ([]byte, error) { return s.readWhole(path) })
		}
	}
	return inputs, nil
}

func (s *scan) readWhole(path string) ([]byte, error) {
	input, err := s.Storage.Open(s.ctx, path)
	if err != nil {
		return nil, err
	}
	most := s.Memory / 8
	content, err := io.ReadAll(io.LimitReader(input, most+1))
	if int64(len(content)) > most {
		err = fmt.Errorf("the pass reads this stream more than once, and it has more than %s, an eighth of --memory: save it as a file", control.Size(most))
	}
	return content, errors.Join(err, input.Close())
}

func (h heldInputs) Open(ctx context.Context, path string) (store.Input, error) {
	read := h.held[path]
	if read == nil {
		return h.Inputs.Open(ctx, path)
	}
	content, err := read()
	if err != nil {
		return nil, err
	}
	return heldStream{bytes.NewReader(content)}, nil
}

type heldStream struct{ *bytes.Reader }

func (heldStream) Size() int64  { return -1 }
func (heldStream) Close() error { return nil }
