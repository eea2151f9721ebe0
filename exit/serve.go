package exit

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Serve makes a Go program an exit: it gives the handler the batches that arrive on in, which
// is standard input, and writes the answers to out. It closes the handler when the run closes the exit.
func Serve(in io.Reader, out io.Writer, handler Handler) error {
	writer := bufio.NewWriterSize(out, 64<<10)
	answer := func(a Answer) error {
		encoded := binary.BigEndian.AppendUint32(writer.AvailableBuffer(), uint32(a.Code))
		encoded = binary.BigEndian.AppendUint32(encoded, uint32(len(a.Records)))
		for _, record := range a.Records {
			encoded = append(binary.BigEndian.AppendUint32(encoded, uint32(len(record))), record...)
		}
		_, err := writer.Write(encoded)
		return err
	}
	var header [8]byte
	var body []byte
	var calls []Call
	for {
		if _, err := io.ReadFull(in, header[:]); err != nil {
			return fmt.Errorf("the run did not close the exit: %w", err)
		}
		count, size := binary.BigEndian.Uint32(header[:]), int(binary.BigEndian.Uint32(header[4:]))
		if count == 0 {
			return handler.Close()
		}
		body = slices.Grow(body[:0], size)[:size]
		_, err := io.ReadFull(in, body)
		if err != nil {
			return err
		}
		if calls, err = appendCalls(calls[:0], body); err != nil {
			return err
		}
		if err := handler.Call(calls, answer); err != nil {
			return err
		}
		if err := writer.Flush(); err != nil {
			return err
		}
	}
}

var errNoBatch = errors.New("the input is not a batch of calls")

// appendCalls decodes the calls of a batch.
func appendCalls(calls []Call, body []byte) ([]Call, error) {
	const headerSize = 20
	for len(body) > 0 {
		if len(body) < headerSize {
			return nil, errNoBatch
		}
		dataEnd := headerSize + int64(binary.BigEndian.Uint32(body[12:]))
		end := dataEnd + int64(binary.BigEndian.Uint32(body[16:]))
		if end > int64(len(body)) {
			return nil, errNoBatch
		}
		calls = append(calls, Call{
			View: binary.BigEndian.Uint32(body), Record: binary.BigEndian.Uint64(body[4:]),
			Data: body[headerSize:dataEnd:dataEnd], Event: body[dataEnd:end:end],
		})
		body = body[end:]
	}
	return calls, nil
}
