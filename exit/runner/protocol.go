package runner

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/onepass/onepass/exit"
)

// batchBytes is the size at which a batch takes no more calls.
const batchBytes = 1 << 20

// program is an exit.Handler that speaks the protocol of package exit to a process.
type program struct {
	*process
	answers *bufio.Reader
	// batch, data and records are buffers: the encoded calls, and one answer's bytes and records.
	batch, data []byte
	records     [][]byte
}

func openProgram(ctx context.Context, b bound, use exit.Use, timeout time.Duration) (exit.Handler, error) {
	p, err := start(ctx, b, use, timeout)
	if err != nil {
		return nil, err
	}
	return &program{process: p, answers: bufio.NewReaderSize(p, 64<<10)}, nil
}

func (p *program) Call(calls []exit.Call, answer func(exit.Answer) error) error {
	for len(calls) > 0 {
		count := p.encode(calls)
		sent := p.send()
		for next := 0; next < count; {
			a, err := p.readAnswer()
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				p.await(p.reaped) // If the program failed, that is the better reason.
				err = errors.New("the program ended without an answer")
			}
			if err != nil {
				return p.fail(fmt.Errorf("at record %d, %w", calls[next].Record, err))
			}
			if err := answer(a); err != nil {
				return p.fail(err)
			}
			if a.Final() {
				next++
			}
		}
		p.await(sent)
		if p.answers.Buffered() > 0 {
			return p.fail(errSurplus)
		}
		calls = calls[count:]
	}
	return nil
}

var errSurplus = errors.New("the program wrote more than its answers; messages belong on standard error")

// encode makes a batch of the first calls, and returns how many it took.
func (p *program) encode(calls []exit.Call) (count int) {
	b := append(p.batch[:0], make([]byte, 8)...)
	for ; count < len(calls) && len(b) < batchBytes; count++ {
		call := &calls[count]
		b = binary.BigEndian.AppendUint32(b, call.View)
		b = binary.BigEndian.AppendUint64(b, call.Record)
		b = binary.BigEndian.AppendUint32(b, uint32(len(call.Data)))
		b = binary.BigEndian.AppendUint32(b, uint32(len(call.Event)))
		b = append(append(b, call.Data...), call.Event...)
	}
	binary.BigEndian.PutUint32(b, uint32(count))
	binary.BigEndian.PutUint32(b[4:], uint32(len(b)-8))
	p.batch = b
	return count
}

// send writes the batch from another goroutine, and returns a channel that is closed once it is written.
// The caller reads meanwhile, so a program that answers each call as it comes cannot block on a full pipe.
func (p *program) send() <-chan struct{} {
	sent := make(chan struct{})
	go func(batch []byte) {
		defer close(sent)
		_, _ = p.stdin.Write(batch) // A program that has stopped reading shows in its answers or its status.
	}(p.batch)
	return sent
}

func (p *program) readAnswer() (exit.Answer, error) {
	header, err := p.answers.Peek(8)
	if err != nil {
		return exit.Answer{}, err
	}
	code, count := exit.Code(binary.BigEndian.Uint32(header)), binary.BigEndian.Uint32(header[4:])
	if code > exit.Abort {
		return exit.Answer{}, fmt.Errorf("the program wrote %q where an answer should start; messages belong on standard error", header[:4])
	}
	if count > exit.MaxAnswer/4 {
		return exit.Answer{}, errLongAnswer
	}
	_, _ = p.answers.Discard(8) // They have been peeked.
	p.data, p.records = p.data[:0], p.records[:0]
	room := exit.MaxAnswer - 4*int64(count)
	for range count {
		if header, err = p.answers.Peek(4); err != nil {
			return exit.Answer{}, err
		}
		size := binary.BigEndian.Uint32(header)
		if room -= int64(size); room < 0 {
			return exit.Answer{}, errLongAnswer
		}
		_, _ = p.answers.Discard(4)
		from, to := len(p.data), len(p.data)+int(size)
		p.data = slices.Grow(p.data, int(size))[:to] // If this moves the buffer, earlier records keep the old one.
		if _, err := io.ReadFull(p.answers, p.data[from:]); err != nil {
			return exit.Answer{}, err
		}
		p.records = append(p.records, p.data[from:to:to])
	}
	return exit.Answer{Code: code, Records: p.records}, nil
}

// Close sends the batch of no calls, and requires the program to end well without writing more.
func (p *program) Close() error {
	defer p.release()
	if p.ctx.Err() != nil {
		return p.finish()
	}
	p.encode(nil)
	p.await(p.send())
	p.stdin.Close()
	if _, err := p.answers.Peek(1); err == nil {
		return p.fail(errSurplus)
	}
	return p.finish()
}
