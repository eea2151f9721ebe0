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

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

func create(t *testing.T, files *storetest.Memory, name string) Target {
	t.Helper()
	output, err := files.Create(store.Target{Name: name})
	if err != nil {
		t.Fatal(err)
	}
	return output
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
		files := new(storetest.Memory)
		streams := []*Stream{New(t.Context(), create(t, files, "a"), memory), New(t.Context(), create(t, files, "b"), memory)}
		var next atomic.Int64
		var threads sync.WaitGroup
		for range 5 {
			threads.Go(func() {
				a, b := streams[0].Lane(), streams[1].Lane()
				for unit := int(next.Add(1) - 1); unit < units; unit = int(next.Add(1) - 1) {
					err := errors.Join(a.Begin(vector.Unit(unit)), b.Begin(vector.Unit(unit)))
					for line := range lines(unit) {
						a.Buffer = fmt.Appendln(a.Buffer, unit, line)
						err = errors.Join(err, a.Flush(), b.Add(func(dst []byte) ([]byte, error) { return fmt.Appendln(dst, unit, line), nil }))
					}
					if err := errors.Join(err, b.End(), a.End()); err != nil {
						t.Error(err)
					}
				}
			})
		}
		threads.Wait()
		if !bytes.Equal(files.Files["a"], want) || !bytes.Equal(files.Files["b"], want) {
			t.Errorf("with %d bytes of memory the files differ from their units in order", memory)
		}
	}
}

func TestASmallStreamKeepsNoLargeBuffer(t *testing.T) {
	stream := New(t.Context(), create(t, new(storetest.Memory), "a"), 64<<10)
	lane := stream.Lane()
	for _, size := range []int{1 << 20, 10, 1 << 20, 10} {
		err := lane.Add(func(dst []byte) ([]byte, error) { return append(dst, make([]byte, size)...), nil })
		if err != nil || cap(lane.Buffer) > stream.largestKept || len(stream.free) > 0 {
			t.Fatalf("after %d bytes it keeps %d, and %d spare buffers (%v)", size, cap(lane.Buffer), len(stream.free), err)
		}
	}
}

func TestLaneAheadWaitsUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		stream := New(ctx, create(t, new(storetest.Memory), "a"), 1000)
		done, cause := make(chan error, 1), errors.New("unit 0 failed")
		go func() { done <- stream.Put(1, func([]byte) ([]byte, error) { return make([]byte, 2000), nil }) }()
		synctest.Wait()
		if len(done) > 0 {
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
	files := new(storetest.Memory)
	stream := New(t.Context(), create(t, files, "a"), 1000)
	files.Before = func(storetest.Operation) error { return full }
	for unit := range vector.Unit(2) {
		if err := stream.Put(unit, func(dst []byte) ([]byte, error) { return append(dst, 'x'), nil }); !errors.Is(err, full) {
			t.Errorf("unit %d: got %v", unit, err)
		}
	}
}
