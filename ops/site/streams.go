package site

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// notClustered is the answer of a lone server that is asked for replicas.
const notClustered jetstream.ErrorCode = 10074

// Stream opens a stream. One that is missing is created, on three servers if there is a cluster.
func (s *Site) Stream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	return Get(ctx, func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := s.JetStream.Stream(ctx, config.Name)
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return stream, err
		}
		config.Replicas, config.Storage = 3, s.storage
		stream, err = s.JetStream.CreateStream(ctx, config)
		if answer, ok := errors.AsType[*jetstream.APIError](err); ok && answer.ErrorCode == notClustered {
			config.Replicas = 1
			return s.JetStream.CreateStream(ctx, config)
		}
		return justMade(stream, err)
	})
}

// awaitLeader waits out any election for a stream.
func (s *Site) awaitLeader(ctx context.Context, name string) error {
	return Retry(ctx, func(ctx context.Context) error {
		stream, err := s.JetStream.Stream(ctx, name)
		if err != nil {
			return err
		}
		if cluster := stream.CachedInfo().Cluster; cluster != nil && cluster.Leader == "" {
			return jetstream.ErrNoStreamResponse
		}
		return nil
	})
}

// Bucket is a key-value bucket for tables to share.
type Bucket struct {
	keys      jetstream.KeyValue
	stream    jetstream.Stream
	publisher jetstream.Publisher
	// moves are those of the store's folder, if the bucket follows them.
	moves  []move
	folder Folder
}

// Bucket opens a bucket as Stream does, whose entries last for ttl, or for ever if that is 0.
// The client library's own buckets may answer from a replica that lags; this one always asks the leader.
func (s *Site) Bucket(ctx context.Context, name string, ttl time.Duration) (b Bucket, err error) {
	b.publisher = s.JetStream
	b.stream, err = s.Stream(ctx, jetstream.StreamConfig{
		Name: "KV_" + name, Subjects: []string{"$KV." + name + ".>"}, MaxMsgsPerSubject: 1, MaxAge: ttl,
		AllowRollup: true, DenyDelete: true, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return b, err
	}
	b.keys, err = Get(ctx, func(ctx context.Context) (jetstream.KeyValue, error) {
		return justMade(s.JetStream.KeyValue(ctx, name))
	})
	return b, err
}

// Watch calls changed, from a goroutine of its own, after each write to the bucket until the context ends.
func (b Bucket) Watch(ctx context.Context, changed func()) error {
	watcher, err := b.keys.WatchAll(ctx, jetstream.UpdatesOnly(), jetstream.MetaOnly())
	if err != nil {
		return err
	}
	go func() {
		for range watcher.Updates() {
			changed()
		}
	}()
	return nil
}

// justMade has Retry wait for a stream that exists, but that some of a cluster's servers have yet to hear of.
func justMade[T any](opened T, err error) (T, error) {
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
		err = errors.Join(err, jetstream.ErrNoStreamResponse)
	}
	return opened, err
}
