package site

import (
	"errors"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/onepass/onepass/internal/tests/opstest"
)

func TestTablesChangeAtomicallyAndAreFollowedOnce(t *testing.T) {
	ctx := t.Context()
	s, err := Connect(ctx, Access{Store: t.TempDir()})
	opstest.Must(t, err)
	defer s.Close()
	bucket, err := s.Bucket(ctx, "test", 0)
	opstest.Must(t, err)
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
