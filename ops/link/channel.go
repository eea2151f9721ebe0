package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
)

const (
	outbox, inbox = "OUTBOX", "INBOX"
	// reader is the consumer by which the manager reads the inbox.
	reader         = "manager"
	envelopeHeader = "Onepass"

	// pieceSize is how much of a file a message carries. Each costs a synced write at both ends.
	pieceSize = 1 << 20
	// inFlight messages may be on their way between the servers. The outbox is filled up to window,
	// which must be more, since the server asks for acknowledgements only once inFlight are outstanding.
	inFlight, window = 8, 20
	// largestBody is the most that a message may expand to, and fits the server's limit even if it does not compress.
	largestBody = 6 << 20
)

// kind says what a message is.
type kind string

const (
	// A batch is sent as export done, whose body lists its lines, then their pieces, then completed.
	exportDone kind = "export-done"
	piece      kind = "piece"
	completed  kind = "completed"
	importDone kind = "import-done"
	// An answer says whether the message of that name was accepted.
	exportAnswer kind = "export-answer"
	importAnswer kind = "import-answer"
	// An end that has become active asks the other for whatever it has not accepted.
	resendExports kind = "resend-exports"
	resendImports kind = "resend-imports"
)

// envelope is all of a message but its body.
type envelope struct {
	Kind   kind   `json:"kind"`
	Export string `json:"export"`
	Number
	Stamp stamp.Stamp `json:"stamp,omitempty"`
	// Sending is Message.Sendings, by which an answer to an earlier sending is known.
	Sending int `json:"sending,omitempty"`
	// Line and Offset place a piece.
	Line   int   `json:"line,omitempty"`
	Offset int64 `json:"offset,omitempty"`
	verdict
}

// verdict is the content of an answer. The zero one says yes.
type verdict struct {
	// Refusal is why the answer is no, and Again says that another sending may fare better.
	Refusal string `json:"refusal,omitempty"`
	Again   bool   `json:"again,omitempty"`
}

// The constructors fail only for options that are out of range.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(largestBody))
		return d
	})
)

func postSubject(peer string, k kind) string { return "to." + peer + "." + string(k) }

// channel is the pair of streams between this site and a peer. What is posted to the outbox stays there
// until the peer's inbox, which has it as its source, has stored it. Messages arrive in order, at least once.
type channel struct {
	js          jetstream.JetStream
	self, other string
	outbox      jetstream.Stream
	// feed is the consumer through which the peer's server takes the outbox.
	feed jetstream.PushConsumer
}

func openChannel(ctx context.Context, conn *nats.Conn, self, peer string) (*channel, error) {
	// A full disk queue can hold up a synced write for longer than the default 5 seconds.
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	if err != nil {
		return nil, err
	}
	c := &channel{js: js, self: self, other: peer}
	c.outbox, err = js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: outbox, Subjects: []string{postSubject(peer, "*")}, Retention: jetstream.WorkQueuePolicy,
	})
	if err != nil {
		return nil, err
	}
	c.feed, err = c.outbox.CreateOrUpdatePushConsumer(ctx, jetstream.ConsumerConfig{
		Durable: peer, DeliverSubject: deliverSubject(peer), AckPolicy: jetstream.AckFlowControlPolicy, MaxAckPending: inFlight,
	})
	if err != nil {
		return nil, err
	}
	return c, errors.Join(c.sweep(ctx), c.source(ctx, false))
}

// sweep removes acknowledged messages that the server has left in the outbox, as it may around a crash.
func (c *channel) sweep(ctx context.Context) error {
	info, err := c.feed.Info(ctx)
	if err != nil || info.AckFloor.Stream == 0 {
		return err
	}
	return c.outbox.Purge(ctx, jetstream.WithPurgeSequence(info.AckFloor.Stream+1))
}

// source makes the peer's outbox the source of the inbox, or not. Doing so just when the peer connects
// spares the wait for the server's own next attempt, which can be minutes away.
func (c *channel) source(ctx context.Context, connected bool) error {
	config := jetstream.StreamConfig{Name: inbox, Retention: jetstream.WorkQueuePolicy, Subjects: []string{postSubject(c.other, "nobody.*")}}
	if connected {
		config.Sources = []*jetstream.StreamSource{{
			Name:     outbox,
			External: &jetstream.ExternalStream{APIPrefix: apiPrefix(c.other)},
			Consumer: &jetstream.StreamConsumerSource{Name: c.self, DeliverSubject: deliverSubject(c.self)},
		}}
	}
	_, err := c.js.CreateOrUpdateStream(ctx, config)
	return err
}

// post returns once the message is stored in the outbox.
func (c *channel) post(ctx context.Context, e envelope, body []byte) error {
	header, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_, err = c.js.PublishMsg(ctx, &nats.Msg{
		Subject: postSubject(c.other, e.Kind),
		Header:  nats.Header{envelopeHeader: {string(header)}},
		Data:    encoder().EncodeAll(body, nil),
	})
	return err
}

// awaitRoom keeps a large batch from piling up in the outbox. It goes by what is still to be
// acknowledged, and not by what the stream holds, which may include what sweep has yet to remove.
func (c *channel) awaitRoom(ctx context.Context) error {
	for wait := time.Millisecond; ; wait = min(2*wait, 100*time.Millisecond) {
		info, err := c.feed.Info(ctx)
		if err != nil || info.NumPending+uint64(info.NumAckPending) < window {
			return err
		}
		if err := site.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// errUnreadable marks a message that no later attempt could make sense of.
var errUnreadable = errors.New("an unreadable message")

// read hands over the inbox's messages in order, and deletes each once it is handled or found unreadable.
// A body is valid until handle returns.
func (c *channel) read(ctx context.Context, handle func(context.Context, envelope, []byte) error, dropped func(error)) error {
	// A new consumer starts at the first message. The old one would keep back, until after later ones,
	// those that it had given to a manager that died.
	if err := c.js.DeleteConsumer(ctx, inbox, reader); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	consumer, err := c.js.CreateConsumer(ctx, inbox, jetstream.ConsumerConfig{Durable: reader, AckWait: 24 * time.Hour, MemoryStorage: true})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(inFlight))
	if err != nil {
		return err
	}
	defer messages.Stop()
	var body []byte
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		var e envelope
		body, err = decoder().DecodeAll(message.Data(), body[:0])
		if err = errors.Join(err, json.Unmarshal([]byte(message.Headers().Get(envelopeHeader)), &e)); err != nil {
			err = fmt.Errorf("%w: %w", errUnreadable, err)
		} else {
			err = handle(ctx, e, body)
		}
		if errors.Is(err, errUnreadable) {
			dropped(err)
		} else if err != nil {
			return err
		}
		if err := message.Ack(); err != nil {
			return err
		}
	}
}
