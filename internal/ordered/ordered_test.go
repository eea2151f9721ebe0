package ordered

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/onepass/onepass/internal/vector"
)

// file copies late, so that a buffer reused too soon shows.
type file struct {
	data []byte
	size int
	err  error
}

func (f *file) Reserve(piece []byte) func() error {
	room := f.data[f.size:]
	f.size += len(piece)
	return func() error {
		copy(room, piece)
		return f.err
	}
}

func TestUnitsComeOutInOrder(t *testing.T) {
	const units = 200
	lines := func(unit int) int { return unit * 7919 % 13 * (unit % 5) * 40 }
	var want []byte
	for unit := range units {
		for line := range lines(unit) {
			want = fmt.Appendln(want, unit, line)
		}
	}
	for _, memory := range []int64{0, 20 << 10, 1 << 30} {
		files := []*file{{data: make([]byte, len(want))}, {data: make([]byte, len(want))}}
		streams := []*Stream{New(t.Context(), files[0], memory), New(t.Context(), files[1], memory)}
		var next atomic.Int64
		var threads sync.WaitGroup
		for range 5 {
			threads.Go(func() {
				a, b := streams[0].Lane(), streams[1].Lane()
				for unit := int(next.Add(1) - 1); unit < units; unit = int(next.Add(1) - 1) {
					err := errors.Join(a.Begin(vector.Unit(unit)), b.Begin(vector.Unit(unit)))
					for line := range lines(unit) {
						a.Buffer, b.Buffer = fmt.Appendln(a.Buffer, unit, line), fmt.Appendln(b.Buffer, unit, line)
						err = errors.Join(err, a.Flush(), b.Flush())
					}
					if err := errors.Join(err, b.End(), a.End()); err != nil {
						t.Error(err)
					}
				}
			})
		}
		threads.Wait()
		if !bytes.Equal(files[0].data, want) || !bytes.Equal(files[1].data, want) {
			t.Errorf("with %d bytes of memory the files differ from their units in order", memory)
		}
	}
}

func TestLaneAheadWaitsUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		stream, done, cause := New(ctx, new(file), 1000), make(chan error, 1), errors.New("unit 0 failed")
		go func() { done <- stream.Put(1, func([]byte) ([]byte, error) { return make([]byte, 2000), nil }) }()
		if synctest.Wait(); len(done) > 0 {
			t.Fatal("a lane went on past the stream's memory")
		}
		cancel(cause)
		if err := <-done; !errors.Is(err, cause) {
			t.Errorf("got %v", err)
		}
	})
}

func TestFailedWriteStopsEveryLane(t *testing.T) {
	full := errors.New("disk full")
	stream := New(t.Context(), &file{data: make([]byte, 2), err: full}, 1000)
	for unit := range vector.Unit(2) {
		if err := stream.Put(unit, func(dst []byte) ([]byte, error) { return append(dst, 'x'), nil }); !errors.Is(err, full) {
			t.Errorf("unit %d: got %v", unit, err)
		}
	}
}
