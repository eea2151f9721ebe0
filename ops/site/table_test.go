package site

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/tests/opstest"
)

// newBucket returns an empty bucket in a store of its own.
func newBucket(t *testing.T) Bucket {
	t.Helper()
	s, err := Connect(t.Context(), Access{Store: t.TempDir()})
	opstest.Must(t, err)
	t.Cleanup(s.Close)
	bucket, err := s.Bucket(t.Context(), "test", 0)
	opstest.Must(t, err)
	return bucket
}

func TestTablesChangeAtomicallyAndAreFollowedOnce(t *testing.T) {
	ctx, bucket := t.Context(), newBucket(t)
	numbers := NewTable[int](bucket, "number")
	opstest.Must(t, errors.Join(numbers.Put(ctx, "b", 0), numbers.Put(ctx, "a.1", 1)))
	if stands, err := numbers.Create(ctx, "a.1", 2); err != nil || *stands != 1 {
		t.Fatalf("Create replaced a value (%v)", err)
	}

	const adders = 8
	var group errgroup.Group
	for range adders {
		group.Go(func() error {
			_, err := numbers.Amend(ctx, "b", func(n *int) bool { *n++; return true })
			return err
		})
	}
	opstest.Must(t, group.Wait())

	var followed []int
	for range 2 {
		opstest.Must(t, numbers.Follow(ctx, NewMark(bucket, "reader"), func(n int) error {
			followed = append(followed, n)
			return nil
		}))
	}
	opstest.Must(t, numbers.Delete(ctx, "a.>"))
	if left, err := numbers.All(ctx); !slices.Equal(followed, []int{1, adders}) || !slices.Equal(left, []int{adders}) {
		t.Errorf("followed %v, and %v are left (%v)", followed, left, err)
	}
}

// deafOnce loses the answer to its first write.
type deafOnce struct {
	jetstream.Publisher
	lost bool
}

func (d *deafOnce) PublishMsg(ctx context.Context, message *nats.Msg, options ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	answer, err := d.Publisher.PublishMsg(ctx, message, options...)
	if !d.lost {
		d.lost = true
		return nil, nats.ErrTimeout
	}
	return answer, err
}

func TestAChangeWhoseAnswerIsLostIsMadeOnce(t *testing.T) {
	ctx, bucket := t.Context(), newBucket(t)
	bucket.publisher = &deafOnce{Publisher: bucket.publisher}
	numbers := NewTable[int](bucket, "number")
	opstest.Must(t, numbers.Put(ctx, "n", 1))
	changed, err := numbers.Amend(ctx, "n", func(n *int) bool { *n++; return true })
	if stands, _ := numbers.GetOr(ctx, "n", 0); !changed || stands != 2 {
		t.Errorf("1 plus 1 is %d (changed: %t, %v)", stands, changed, err)
	}
}
