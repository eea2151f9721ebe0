package site

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Table keeps values as JSON under one prefix of a key-value bucket. Every method retries through a failover.
type Table[T any] struct {
	bucket Bucket
	prefix string
}

// NewTable returns the table of that name in a bucket.
func NewTable[T any](b Bucket, name string) Table[T] { return Table[T]{b, name + "."} }

// Within returns the part of the table whose keys start with a name and a dot.
func (t Table[T]) Within(name string) Table[T] {
	return Table[T]{t.bucket, t.prefix + name + "."}
}

func (t Table[T]) subject(key string) string {
	return "$KV." + t.bucket.keys.Bucket() + "." + t.prefix + key
}

// Get returns nil for a key that has no value.
func (t Table[T]) Get(ctx context.Context, key string) (*T, error) {
	value, _, err := t.get(ctx, key)
	if errors.Is(err, jetstream.ErrInvalidKey) {
		return nil, nil
	}
	return value, err
}

// GetOr returns a default for a key that has no value.
func (t Table[T]) GetOr(ctx context.Context, key string, absent T) (T, error) {
	value, err := t.Get(ctx, key)
	if value == nil {
		return absent, err
	}
	return *value, err
}

func (t Table[T]) get(ctx context.Context, key string) (*T, uint64, error) {
	entry, err := Get(ctx, func(ctx context.Context) (jetstream.KeyValueEntry, error) {
		return t.bucket.keys.Get(ctx, t.prefix+key)
	})
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	value := new(T)
	return value, entry.Revision(), json.Unmarshal(t.bucket.Relocate(entry.Value(), entry.Revision()), value)
}

// Put sets a key's value.
func (t Table[T]) Put(ctx context.Context, key string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = Get(ctx, func(ctx context.Context) (uint64, error) { return t.bucket.keys.Put(ctx, t.prefix+key, content) })
	return err
}

// Create gives a key its value unless it has one, and returns the value that stands.
func (t Table[T]) Create(ctx context.Context, key string, value T) (*T, error) {
	return t.Change(ctx, key, func(old *T) (*T, error) {
		if old != nil {
			return nil, nil
		}
		return &value, nil
	})
}

// Change replaces a key's value by compare-and-swap, and returns the value that
// stands. The function gets nil if there is none, and returns nil to leave things
// be. It is called again after a conflict. It meets its own change only if the answer to that
// write was lost, and another write followed it.
func (t Table[T]) Change(ctx context.Context, key string, change func(old *T) (*T, error)) (*T, error) {
	for {
		old, revision, unreadable := t.get(ctx, key)
		if unreadable != nil && !errors.Is(unreadable, jetstream.ErrInvalidKey) {
			return nil, unreadable
		}
		value, err := change(old)
		if err != nil || value == nil {
			return old, err
		}
		content, err := json.Marshal(value)
		if err = cmp.Or(unreadable, err); err != nil {
			return nil, err
		}
		if err := t.swap(ctx, key, content, revision); !Conflict(err) {
			return value, err
		}
	}
}

// writerHeader tells one call of swap from any other.
const writerHeader = "Onepass-Write"

// swap writes a key if it still has that revision. A try whose answer is lost makes the next one
// conflict with it, so after a repeat swap looks at whose write stands.
func (t Table[T]) swap(ctx context.Context, key string, content []byte, revision uint64) error {
	writer, repeated := rand.Text(), false
	return Retry(ctx, func(ctx context.Context) error {
		message := &nats.Msg{Subject: t.subject(key), Data: content, Header: nats.Header{writerHeader: {writer}}}
		_, err := t.bucket.publisher.PublishMsg(ctx, message, jetstream.WithExpectLastSequencePerSubject(revision))
		if repeated && Conflict(err) {
			last, unread := t.bucket.stream.GetLastMsgForSubject(ctx, message.Subject)
			if Passing(unread) || unread == nil && last.Header.Get(writerHeader) == writer {
				return unread
			}
		}
		repeated = true
		return err
	})
}

// Amend is Change for a value that is edited in place, and left be unless the function says
// that it changed it. It reports whether it made a change, as it cannot if the key has no value.
func (t Table[T]) Amend(ctx context.Context, key string, edit func(*T) bool) (changed bool, err error) {
	_, err = t.Change(ctx, key, func(value *T) (*T, error) {
		changed = value != nil && edit(value)
		if !changed {
			return nil, nil
		}
		return value, nil
	})
	return changed && err == nil, err
}

// Conflict reports whether a write was refused because another came first.
func Conflict(err error) bool {
	answer, ok := errors.AsType[*jetstream.APIError](err)
	return ok && answer.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence
}

// Delete removes a key without trace. The key may have NATS wildcards.
func (t Table[T]) Delete(ctx context.Context, key string) error {
	return Retry(ctx, func(ctx context.Context) error {
		return t.bucket.stream.Purge(ctx, jetstream.WithPurgeSubject(t.subject(key)))
	})
}

// DeleteWhere removes the values that a function picks.
func (t Table[T]) DeleteWhere(ctx context.Context, pick func(revision uint64, value T) bool) error {
	return t.scan(ctx, 1, func(message *jetstream.RawStreamMsg, value T) error {
		if !pick(message.Sequence, value) {
			return nil
		}
		return t.Delete(ctx, strings.TrimPrefix(message.Subject, t.subject("")))
	})
}

// All returns the values in the order of their keys.
func (t Table[T]) All(ctx context.Context) ([]T, error) {
	found := map[string]T{}
	err := t.scan(ctx, 1, func(message *jetstream.RawStreamMsg, value T) error {
		found[message.Subject] = value
		return nil
	})
	var values []T
	for _, key := range slices.Sorted(maps.Keys(found)) {
		values = append(values, found[key])
	}
	return values, err
}

// Since visits the values written after a revision, in the order of their writing.
func (t Table[T]) Since(ctx context.Context, revision uint64, visit func(revision uint64, value T) error) error {
	return t.scan(ctx, revision+1, func(message *jetstream.RawStreamMsg, value T) error { return visit(message.Sequence, value) })
}

// Mark remembers how far one reader has followed a table.
type Mark struct {
	revisions Table[uint64]
	name      string
}

// NewMark returns the mark of that name in a bucket.
func NewMark(b Bucket, name string) Mark { return Mark{NewTable[uint64](b, "mark"), name} }

// Follow visits the values written since a mark, and moves it past each. After a crash a visit may be repeated.
func (t Table[T]) Follow(ctx context.Context, mark Mark, visit func(T) error) error {
	last, err := mark.revisions.GetOr(ctx, mark.name, 0)
	if err != nil {
		return err
	}
	return t.Since(ctx, last, func(revision uint64, value T) error {
		if err := visit(value); err != nil {
			return err
		}
		return mark.revisions.Put(ctx, mark.name, revision)
	})
}

// scan misses no key, as one that changes meanwhile moves to the end of the stream.
func (t Table[T]) scan(ctx context.Context, next uint64, visit func(*jetstream.RawStreamMsg, T) error) error {
	for {
		message, err := Get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
			return t.bucket.stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(t.subject(">")))
		})
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		var value T
		if err := json.Unmarshal(t.bucket.Relocate(message.Data, message.Sequence), &value); err != nil {
			return err
		}
		if err := visit(message, value); err != nil {
			return err
		}
		next = message.Sequence + 1
	}
}
