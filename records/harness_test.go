package records

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/store"
	"github.com/onepass/onepass/vector"
)

// seen is a record as a Reader gave it.
type seen struct {
	partition int
	number    int64
	raw       string
	// cells are joined by bars, and reason is set for a bad row.
	cells, reason string
	// prior is the record before, under Overlap.
	prior string
}

// outcome is what a caller makes of a scan: the records up to the error of the lowest unit.
type outcome struct {
	records []seen
	counts  []Count
	err     error
}

func (o outcome) raws() (raws []string) {
	for _, r := range o.records {
		raws = append(raws, r.raw)
	}
	return raws
}

func (o outcome) rows() (rows []string) {
	for _, r := range o.records {
		rows = append(rows, r.cells+r.reason)
	}
	return rows
}

func scanAll(inputs store.Inputs, partitions []Partition, options Options, batchSize int) outcome {
	options.Threads = max(options.Threads, 1)
	scan, err := NewScan(context.Background(), inputs, partitions, options)
	if err != nil {
		return outcome{err: err}
	}
	defer scan.Close()
	var mu sync.Mutex
	units := make(map[vector.Unit]outcome)
	var threads sync.WaitGroup
	for range options.Threads {
		threads.Go(func() {
			r := scan.Reader().(*Reader)
			for {
				unit, partition, ok, _ := r.NextUnit()
				if !ok {
					return
				}
				got := readUnit(r, partition, len(partitions[partition].Framing.Fields), batchSize)
				mu.Lock()
				units[unit] = got
				mu.Unlock()
				if got.err != nil {
					return
				}
			}
		})
	}
	threads.Wait()
	all := outcome{counts: scan.Counts()}
	for i, unit := range slices.Sorted(maps.Keys(units)) {
		if unit != options.FirstUnit+vector.Unit(i) || unit >= scan.nextUnit() {
			return outcome{err: fmt.Errorf("unit %d is out of sequence", unit)}
		}
		all.records = append(all.records, units[unit].records...)
		if all.err = units[unit].err; all.err != nil {
			break
		}
	}
	return all
}

func readUnit(r *Reader, partition, headers, batchSize int) (o outcome) {
	prior := ""
	for {
		b, err := r.Next(batchSize)
		if b == nil {
			o.err = err
			return o
		}
		for row := range b.Count {
			var texts []string
			for _, v := range b.Inputs[:1+headers] {
				text := v.Bytes(row)
				if int(v.Start[row])+len(text)+vector.Slack > len(v.Data) || v.Fixed != 0 && v.Fixed != len(text) {
					return outcome{err: fmt.Errorf("record %d breaks the rules of a vector", b.First+int64(row))}
				}
				texts = append(texts, string(text))
			}
			s := seen{partition: partition, number: b.First + int64(row), raw: texts[0], cells: strings.Join(texts[1:], "|"), prior: prior}
			if b.Bad.Has(row) {
				s.cells, s.reason = "", b.Reason(row)
			}
			if r.scan.options.Overlap {
				prior = fmt.Sprint(s.number, s.raw, s.cells)
			}
			if !b.Overlap {
				o.records = append(o.records, s)
			}
		}
	}
}

func scanOne(path string, content string, f Framing, options Options) outcome {
	return scanAll(storetest.OneFile(path, []byte(content)), []Partition{{Path: path, Framing: f}}, options, vector.Size)
}

var zstdEncoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))

// stored compresses content as its path says.
func stored(path string, content []byte) []byte {
	switch {
	case strings.HasSuffix(path, ".zst"):
		return zstdEncoder.EncodeAll(content, nil)
	case strings.HasSuffix(path, ".gz"):
		var out bytes.Buffer
		w, _ := gzip.NewWriterLevel(&out, gzip.StatelessCompression)
		_, _ = w.Write(content)
		_ = w.Close()
		return out.Bytes()
	}
	return content
}

// selfMeasured frames records whose first byte counts the rest.
var selfMeasured = Framing{Kind: Measured, Measure: func(data []byte) (int, error) {
	if len(data) == 0 {
		return 1, nil
	}
	if data[0] == 0xFF {
		return 0, fmt.Errorf("the count is bad")
	}
	return 1 + int(data[0]), nil
}}
