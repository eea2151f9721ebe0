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

	"github.com/onepass/onepass/control"
	"github.com/onepass/onepass/ops/site"
	"github.com/onepass/onepass/ops/stamp"
)

const (
	envelopeHeader = "Onepass"
	// largestBody is the most that a message may expand to, and fits the server's limit even if it does not compress.
	largestBody = 6 << 20
	// answerWait is how long an answer may take: the list of a batch's files may cross a slow line, and a large batch be checked.
	answerWait = 15 * time.Minute
)

// kind says what a request is.
type kind string

const (
	// A batch is sent as export done, whose body lists its entries, then their pieces, then completed.
	exportDone kind = "export-done"
	piece      kind = "piece"
	completed  kind = "completed"
	importDone kind = "import-done"
	// An end that has become active asks the other for whatever it has not accepted.
	resendExports kind = "resend-exports"
	resendImports kind = "resend-imports"
	// A source asks which batches its target has.
	listHoldings kind = "list-holdings"
)

// envelope is all of a request, or of its answer, but the body.
type envelope struct {
	Kind   kind   `json:"kind,omitempty"`
	Export string `json:"export,omitempty"`
	Number
	Stamp stamp.Stamp `json:"stamp,omitempty"`
	// Occasion, in export done, is that of the batch.
	Occasion string `json:"occasion,omitempty"`
	// Sending is Message.Sendings, by which the source knows that a message is still in its hands.
	Sending int `json:"-"`
	// Entry and Offset place a piece.
	Entry  int   `json:"line,omitempty"`
	Offset int64 `json:"offset,omitempty"`
	// Plain says that the body is not compressed.
	Plain bool `json:"plain,omitempty"`
	// Resume, in export done, asks the target to keep the pieces that it has. In the answer it says that they were kept.
	Resume bool `json:"resume,omitempty"`

	// The rest is for answers. One that has none of these says yes.

	// Wanted asks for the batch's files.
	Wanted bool `json:"wanted,omitempty"`
	// Refusal is why the answer is no, and Again says that another sending may fare better.
	Refusal string `json:"refusal,omitempty"`
	Again   bool   `json:"again,omitempty"`
	// Trouble is a fault of the site that answers, which has left the request undone.
	Trouble string `json:"trouble,omitempty"`
}

// The constructors fail only for options that are out of range.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(largestPiece))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(largestBody))
		return d
	})
)

// requestSubject is where a site takes its peer's requests, and answerPrefix starts the subjects of the answers to its own.
func requestSubject(site string) string { return "to." + site }
func answerPrefix(site string) string   { return "answer." + site }

func pack(subject string, e envelope, body []byte) *nats.Msg {
	if !e.Plain {
		body = encoder().EncodeAll(body, nil)
	}
	header, _ := json.Marshal(e) // It holds only strings, numbers and truth values.
	return &nats.Msg{Subject: subject, Header: nats.Header{envelopeHeader: {string(header)}}, Data: body}
}

// unpack may use the buffer for the body.
func unpack(message *nats.Msg, buffer []byte) (e envelope, body []byte, err error) {
	body = message.Data
	if err = json.Unmarshal([]byte(message.Header.Get(envelopeHeader)), &e); err == nil && !e.Plain {
		body, err = decoder().DecodeAll(body, buffer[:0])
	}
	if err != nil {
		return e, nil, fmt.Errorf("an unreadable message: %w", err)
	}
	const longest = "%.2000s"
	e.Refusal, e.Trouble = control.Printable(fmt.Sprintf(longest, e.Refusal)), control.Printable(fmt.Sprintf(longest, e.Trouble))
	return e, body, nil
}

// errUnanswered says that a request may or may not have been carried out, and is to be made again later.
var errUnanswered = errors.New("no answer has come")

// connection is one leaf-node connection to a peer, for as long as it lasts. Nothing is queued on it: the
// records say what is still to be sent, and every request is one that can safely be made twice.
type connection struct {
	conn *nats.Conn
	peer string
	// id is the server's number for it.
	id uint64
	// open ends when the connection does.
	open  context.Context
	close context.CancelFunc
	// compared holds the exports whose batches have been compared with the peer's since it connected.
	compared sync.Map
}

// ask makes a request, and returns the answer with its body.
func (c *connection) ask(ctx context.Context, e envelope, body []byte) (envelope, []byte, error) {
	return c.request(ctx, pack(requestSubject(c.peer), e, body))
}

func (c *connection) request(ctx context.Context, message *nats.Msg) (envelope, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()
	reply, err := c.conn.RequestMsgWithContext(ctx, message)
	// The peer's manager starts to listen a moment after its server connects.
	for started := time.Now(); errors.Is(err, nats.ErrNoResponders) && site.Sleep(ctx, glance/4) == nil; {
		if time.Since(started) > time.Minute {
			return envelope{}, nil, fmt.Errorf("%w: its manager does not listen; if that is of an earlier release, upgrade it", errUnanswered)
		}
		reply, err = c.conn.RequestMsgWithContext(ctx, message)
	}
	if err != nil {
		return envelope{}, nil, fmt.Errorf("%w: %w", errUnanswered, err)
	}
	answer, body, err := unpack(reply, nil)
	if err == nil && answer.Trouble != "" {
		err = errors.New(answer.Trouble)
	}
	if err != nil {
		return envelope{}, nil, fmt.Errorf("%w: %w", errUnanswered, err)
	}
	return answer, body, nil
}

// answerRequests answers the peer's requests one at a time, in order. A body is valid until handle returns.
func answerRequests(ctx context.Context, requests *nats.Subscription, handle func(context.Context, envelope, []byte) (envelope, []byte, error)) error {
	buffer := make([]byte, largestPiece)
	for {
		request, err := requests.NextMsgWithContext(ctx)
		if err != nil {
			return err
		}
		var answer envelope
		var result []byte
		e, body, err := unpack(request, buffer)
		if err == nil {
			answer, result, err = handle(ctx, e, body)
		}
		if err != nil {
			answer, result = envelope{Trouble: err.Error()}, nil
		}
		if err := request.RespondMsg(pack(request.Reply, answer, result)); err != nil && !errors.Is(err, nats.ErrMsgNoReply) {
			return err
		}
	}
}
