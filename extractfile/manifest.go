package extractfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

const (
	// ManifestSuffix follows the name of an extract file to name its manifest.
	ManifestSuffix = ".manifest.json"

	// A block takes about 100 bytes of the manifest, so mostBlocks leave room for the views.
	// They are two terabytes of records, if they are full.
	largestManifest = 1 << 30
	mostBlocks      = 8_000_000
	// largestBlock is a block that was nearly full, and one more record.
	largestBlock = largestRecord + blockSize
)

// Manifest describes an extract file. The tags name its stored keys, and schema.go those of its views and cells.
type Manifest struct {
	// Version is that of a manifest that was read, which its Run is still in. It is 0 in one being written.
	Version int `json:"-"`
	// Records counts every record, headers and the control record included. Bytes is the file's size.
	Records     int64       `json:"records"`
	Bytes       int64       `json:"bytes"`
	Compression Compression `json:"compression,omitempty"`
	// Rank and RunDate are those of the control record.
	Rank    int       `json:"rank"`
	RunDate time.Time `json:"run_date"`
	// Run is whatever the writer was given about the run as a whole.
	Run   json.RawMessage `json:"run,omitempty"`
	Views []StoredView    `json:"-"`
	// Closing holds the header and control records.
	Closing []block `json:"closing"`
}

// StoredView describes the records of one view.
type StoredView struct {
	View *views.View `json:"-"`
	// Cells go with View.Extracted.
	Cells []Cell `json:"-"`
	// Rows counts the extract records.
	Rows         int64    `json:"rows"`
	Headers      []Header `json:"headers"`
	LimitReached bool     `json:"limit_reached,omitempty"`
	// Blocks are in their order in the file, which is the order of input.
	Blocks []block `json:"blocks"`

	layout *layout
}

// Header is what a header record says: the extract records that came from one partition.
type Header struct {
	Source string `json:"source"`
	Rows   int64  `json:"rows"`
}

// Schema describes the batches that the view's records are read into.
func (v *StoredView) Schema() vector.Schema {
	schema := make(vector.Schema, len(v.Cells))
	for i, cell := range v.Cells {
		schema[i].Type = cell.Type
		if cell.Type.Kind == value.KindText {
			schema[i].Longest = cell.Length
		}
	}
	return schema
}

// block is some whole records. Its checksum covers the stored bytes.
type block struct {
	Offset    int64  `json:"at"`
	Stored    int64  `json:"stored"`
	Size      int64  `json:"size"`
	Records   int64  `json:"records"`
	Partition int    `json:"partition,omitempty"`
	Checksum  uint64 `json:"xxh3,string"`
}

func (b *block) isPossible(c Compression) bool {
	return b.Size > 0 && b.Size <= largestBlock &&
		b.Stored > 0 && b.Stored <= 2*largestBlock && (c != Plain || b.Stored == b.Size) &&
		b.Records >= 0 && b.Records <= b.Size/controlSize
}

var errChecksum = errors.New("its checksum does not match")

func damaged(err error) error {
	return fmt.Errorf("it is damaged (%w): copy it again, or run the extract again", err)
}

// check makes sure that the manifest agrees with itself, and lays out its views.
func (m *Manifest) check() error {
	if m.Compression != Plain && m.Compression != S2 && m.Compression != Zstd {
		return fmt.Errorf("unknown compression %q", m.Compression)
	}
	records, seen := int64(1), map[views.ViewID]bool{}
	for i := range m.Views {
		v := &m.Views[i]
		if v.View == nil || seen[v.View.ID] {
			return errors.New("a view is missing or doubled")
		}
		seen[v.View.ID] = true
		if err := cmp.Or(checkView(v.View, v.Cells), v.checkCounts()); err != nil {
			return fmt.Errorf("view %q: %w", v.View.Name, err)
		}
		v.layout = newLayout(v.View, v.Cells)
		records += v.Rows + int64(len(v.Headers))
	}
	if records != m.Records {
		return fmt.Errorf("the control record counts %d records, and the headers %d", m.Records, records)
	}
	end := int64(0)
	for _, b := range m.blocks() {
		if b.Offset != end || !b.isPossible(m.Compression) {
			return fmt.Errorf("the block after byte %d is impossible", end)
		}
		end += b.Stored
	}
	if end != m.Bytes {
		return fmt.Errorf("the blocks take %d bytes of %d", end, m.Bytes)
	}
	return nil
}

func (v *StoredView) checkCounts() error {
	rows := make([]int64, len(v.Headers))
	for _, b := range v.Blocks {
		if b.Partition < 0 || b.Partition >= len(rows) {
			return errors.New("a block has no header")
		}
		rows[b.Partition] += b.Records
	}
	var total int64
	for i, h := range v.Headers {
		total += h.Rows
		if h.Rows != rows[i] {
			return fmt.Errorf("the header of %s counts %d records, and its blocks %d", h.Source, h.Rows, rows[i])
		}
	}
	if total != v.Rows {
		return fmt.Errorf("it counts %d records, and its headers %d", v.Rows, total)
	}
	return nil
}

// placedBlock is a block and its view, which is nil for the closing records.
type placedBlock struct {
	*block
	view *StoredView
}

// index lists the blocks, which lie end to end in the file.
func (m *Manifest) index(all []placedBlock) {
	for _, b := range all {
		b.Offset = m.Bytes
		m.Bytes += b.Stored
		if b.view == nil {
			m.Closing = append(m.Closing, *b.block)
		} else {
			b.view.Blocks = append(b.view.Blocks, *b.block)
		}
	}
}

// blocks returns all the blocks, in their order in the file.
func (m *Manifest) blocks() (all []placedBlock) {
	for i := range m.Views {
		for j := range m.Views[i].Blocks {
			all = append(all, placedBlock{&m.Views[i].Blocks[j], &m.Views[i]})
		}
	}
	for j := range m.Closing {
		all = append(all, placedBlock{block: &m.Closing[j]})
	}
	slices.SortFunc(all, func(a, b placedBlock) int { return cmp.Compare(a.Offset, b.Offset) })
	return all
}
