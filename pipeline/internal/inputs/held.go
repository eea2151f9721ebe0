package inputs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/onepass/onepass/internal/control"
	"github.com/onepass/onepass/logictable"
)

// holdStreams arranges to keep in memory each stream that the pass reads more than
// once, as when a lookup's file is also a source. A second read would otherwise find nothing.
func (f *Found) holdStreams(ctx context.Context, program *logictable.Program, memory int64) {
	reads := map[string]int{}
	for _, partition := range f.Events {
		reads[partition.Path]++
	}
	for _, table := range program.Tables {
		times := 1
		if table.Source.Merged {
			times = len(f.Events) // It is read alongside each of them.
		}
		for _, partition := range table.Set.File.Partitions {
			reads[partition.Path] += times
		}
	}
	for path, times := range reads {
		if times > 1 && f.sizes[path] < 0 {
			f.held[path] = sync.OnceValues(func() ([]byte, error) { return f.readWhole(ctx, path, memory) })
		}
	}
}

func (f *Found) readWhole(ctx context.Context, path string, memory int64) ([]byte, error) {
	input, err := f.storage.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	most := memory / 8
	content, err := io.ReadAll(io.LimitReader(input, most+1))
	if int64(len(content)) > most {
		err = fmt.Errorf("the pass reads this stream more than once, and it has more than %s, an eighth of --memory: save it as a file", control.Size(most))
	}
	return content, errors.Join(err, input.Close())
}

type heldStream struct{ *bytes.Reader }

func (heldStream) Size() int64  { return -1 }
func (heldStream) Close() error { return nil }
