package extractfile

import (
	"fmt"
	"slices"

	"github.com/onepass/onepass/records/rowstore"
	"github.com/onepass/onepass/vector"
	"github.com/onepass/onepass/views"
)

// Rows returns the records that some files hold for one view, as the pages of a source. Each site is the shares
// of one run. Its records come partition by partition, and within one in the order of its files, which is that of the input.
func Rows(sites [][]*File, id views.ViewID) (rowstore.Pages, error) {
	var pages rowstore.Pages
	var blocks []fileBlock
	var first *File
	for _, files := range sites {
		start := len(blocks)
		for _, f := range files {
			index := slices.IndexFunc(f.Manifest.Views, func(v StoredView) bool { return v.View.ID == id })
			if index < 0 {
				continue
			}
			v := &f.Manifest.Views[index]
			if first == nil {
				first, pages.Name, pages.Schema = f, v.View.Name, v.Schema()
			} else if !slices.Equal(pages.Schema, v.Schema()) {
				return pages, fmt.Errorf("%s and %s give view %s different columns: they come from different passes", first.Path, f.Path, v.View.Name)
			}
			for i := range v.Blocks {
				blocks = append(blocks, fileBlock{placedBlock{&v.Blocks[i], v}, f})
			}
		}
		slices.SortStableFunc(blocks[start:], func(a, b fileBlock) int { return a.Partition - b.Partition })
	}
	for _, b := range blocks {
		pages.Sizes = append(pages.Sizes, rowstore.PageSize{Rows: b.Records, Bytes: b.Size})
	}
	pages.NewReader = func() rowstore.PageReader { return &blockDecoder{blocks: blocks, decoder: newDecoder(pages.Schema)} }
	return pages, nil
}

// blockDecoder reads blocks of records into batches, for one thread.
type blockDecoder struct {
	blocks  []fileBlock
	room    blockReader
	decoder *decoder
	// open is the block in hand. Rest is its records that are not yet decoded, and count the number that are.
	open  fileBlock
	rest  []byte
	count int64
}

func (d *blockDecoder) Open(index int) error { return d.start(d.blocks[index]) }

func (d *blockDecoder) start(b fileBlock) (err error) {
	d.open, d.count = b, 0
	d.rest, err = d.room.read(d.open.file, d.open.block)
	return err
}

func (d *blockDecoder) Next() (_ *vector.Batch, err error) {
	b := d.open
	if len(d.rest) == 0 {
		if d.count != b.Records {
			err = b.file.damaged("the block at byte %d has %d records, and its header counts %d", b.Offset, d.count, b.Records)
		}
		return nil, err
	}
	if d.rest, err = d.decoder.next(b.view.layout, d.rest); err != nil {
		return nil, b.file.damaged("the block at byte %d: %w", b.Offset, err)
	}
	d.count += int64(len(d.decoder.batch.Rows))
	return &d.decoder.batch, nil
}
