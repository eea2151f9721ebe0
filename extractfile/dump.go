package extractfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// DumpOptions pick the records to show.
type DumpOptions struct {
	// Skip is the records to pass over, and Limit the most to show; 0 shows all.
	Skip, Limit int64
}

// Dump shows a file's records, each decoded and in hex.
func Dump(ctx context.Context, w io.Writer, f *File, options DumpOptions) error {
	d := &dumper{out: bufio.NewWriter(w), file: f, DumpOptions: options, decoders: map[*StoredView]*decoder{}}
	m := f.Manifest
	d.printf("%s: %d records, %d bytes, compression %s\n", f.Path, m.Records, m.Bytes, cmp.Or(m.Compression, "none"))
	for i := range m.Views {
		v := &m.Views[i]
		d.printf("view %d %q: %d extract records, %d header records\n", v.View.ID, v.View.Name, v.Rows, len(v.Headers))
	}
	err := d.records(ctx)
	if errors.Is(err, errEnough) {
		err = nil
	}
	return cmp.Or(err, d.out.Flush())
}

var errEnough = errors.New("the limit is reached")

type dumper struct {
	DumpOptions
	out      *bufio.Writer
	file     *File
	blocks   blockDecoder
	decoders map[*StoredView]*decoder
	number   int64 // of the latest record
	err      error
}

func (d *dumper) printf(format string, args ...any) { _, d.err = fmt.Fprintf(d.out, format, args...) }

// next moves to the next record, and reports whether to show it.
func (d *dumper) next() (bool, error) {
	d.number++
	if d.Limit > 0 && d.number-d.Skip > d.Limit {
		return false, errEnough
	}
	return d.number > d.Skip && d.err == nil, d.err
}

func (d *dumper) records(ctx context.Context) error {
	for _, b := range d.file.Manifest.blocks() {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case b.view == nil: // Open found the closing records to be as the manifest implies.
		case d.number+b.Records <= d.Skip:
			d.number += b.Records
		default:
			if err := d.block(fileBlock{b, d.file}); err != nil {
				return err
			}
		}
	}
	for record := range d.file.Manifest.closingRecords() {
		if show, err := d.next(); err != nil {
			return err
		} else if show {
			d.closingRecord(record)
		}
	}
	return nil
}

func (d *dumper) block(b fileBlock) error {
	if d.decoders[b.view] == nil {
		d.decoders[b.view] = newDecoder(b.view.Schema())
	}
	d.blocks.decoder = d.decoders[b.view]
	if err := d.blocks.start(b); err != nil {
		return err
	}
	// Decoding changes descending keys, and the hex must show them as they are stored.
	for stored := bytes.Clone(d.blocks.rest); ; {
		batch, err := d.blocks.Next()
		if batch == nil {
			return err
		}
		for row := range batch.Rows {
			record := stored[:lengthOf(stored)]
			stored = stored[len(record):]
			if show, err := d.next(); err != nil {
				return err
			} else if show {
				d.extractRecord(b.view, batch, row, record)
			}
		}
	}
}

var areaNames = [...]string{views.SK: "SK", views.TitleKey: "title", views.DT: "DT", views.CT: "CT"}

func (d *dumper) extractRecord(v *StoredView, batch *vector.Batch, row int, record []byte) {
	size := func(at int) uint16 { return binary.BigEndian.Uint16(record[at:]) }
	d.printf("\nrecord %d: extract record of view %d, %d bytes (SK %d, title %d, DT %d, CT entries %d)\n",
		d.number, v.View.ID, len(record), size(4), size(6), size(8), size(10))
	width := 0
	for _, f := range v.layout.fields {
		width = max(width, len(f.name))
	}
	for _, f := range v.layout.fields {
		shown := "empty"
		if column := batch.Columns[f.vector]; !column.Empty.Has(row) {
			shown = column.Show(f.Type, row)
		}
		d.printf("  %-5s %-*s  %s\n", areaNames[f.area], width, f.name, shown)
	}
	d.hex(record)
}

func (d *dumper) closingRecord(r closingRecord) {
	if m := d.file.Manifest; r.view == nil {
		d.printf("\nrecord %d: control record, count %d, file %d of its run, run date %s\n",
			d.number, m.Records, m.Rank, m.RunDate.Format(time.DateOnly))
	} else {
		d.printf("\nrecord %d: header record of view %d, source %q, count %d with itself\n",
			d.number, r.view.View.ID, r.header.Source, r.header.Rows+1)
	}
	d.hex(r.bytes)
}

// hex shows 32 bytes to the line, in groups of four, after their offset.
func (d *dumper) hex(record []byte) {
	for at := 0; at < len(record); at += 32 {
		var line strings.Builder
		for group := at; group < min(at+32, len(record)); group += 4 {
			fmt.Fprintf(&line, " %X", record[group:min(group+4, len(record))])
		}
		d.printf("  %04X %s\n", at, line.String())
	}
}
