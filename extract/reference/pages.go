package reference

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/onepass/onepass/vector"
)

// page is the records from one hash up to that of the next page. A key with many dates or ranges has pages of its own,
// each with the records that the searches from one point up to that of the next page need.
type page struct {
	hash, size uint32
	// point is math.MinInt64 in the first page of a hash.
	point, offset int64
}

func comparePages(a, b page) int {
	return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.point, b.point))
}

// diskAxis says by which bounds a key's records are divided among pages. Its points are those of an axis.
type diskAxis struct {
	// from and to are indexes into the disk's schema, or -1.
	from, to int
	// isRange is set if a search's point is its value, rather than its date.
	isRange bool
	// overlaps is set if a search needs all the records that hold its point, rather than the last to start by it.
	overlaps bool
}

// diskAxis returns nil if a search may need any record of its key.
func (b *Builder) diskAxis() *diskAxis {
	index := func(stored int) int {
		if stored < 0 {
			return -1
		}
		return len(b.spec.Keys) + stored
	}
	switch s, closed := &b.spec, b.spec.RangeFrom && b.spec.RangeTo; {
	case s.Range == nil && b.dated():
		return &diskAxis{from: index(b.dateFrom), to: index(b.dateTo)}
	case s.Range == nil || s.Range.Spanned() || b.dated() && !closed:
		return nil
	default:
		return &diskAxis{from: index(b.rangeFrom), to: index(b.rangeTo), isRange: !b.periods, overlaps: closed}
	}
}

// point returns where a row's search is on the axis.
func (a *diskAxis) point(asOf, within *vector.Vector, row int) int64 {
	v := asOf
	if a.isRange {
		v = within
	}
	if a.from < 0 {
		return ^v.Int(row).Clamped()
	}
	return v.Int(row).Clamped()
}

// placed is a record's bytes, with its bounds on the axis.
type placed struct {
	data       []byte
	start, end int64
}

// place lists the records of one hash by their starts. It returns nil if they have several keys.
func (d *disk) place(records []byte) (all []placed) {
	var firstKey []byte
	for rest := records; len(rest) > 0; {
		r, after := cutRecord(rest)
		p, values := placed{rest[:len(rest)-len(after)], math.MinInt64, math.MaxInt64}, r.values
		for range d.spec.Keys {
			_, values = cutValue(values)
		}
		if key := r.values[:len(r.values)-len(values)]; all == nil {
			firstKey = key
		} else if !bytes.Equal(key, firstKey) {
			return nil
		}
		for i := len(d.spec.Keys); i <= max(d.axis.from, d.axis.to); i++ {
			var v storedValue
			switch v, values = cutValue(values); {
			case v.tag == emptyTag:
			case i == d.axis.from:
				p.start = v.number.Clamped()
			case i == d.axis.to && d.axis.from < 0:
				p.start = ^v.number.Clamped()
			case i == d.axis.to:
				p.end = v.number.Clamped()
			}
		}
		all, rest = append(all, p), after
	}
	slices.SortFunc(all, func(a, b placed) int { return cmp.Compare(a.start, b.start) })
	return all
}

// pager lays out records in pages, whose offsets are within its data.
type pager struct {
	disk  *disk
	data  []byte
	pages []page
	// rows counts the records of the last page, and largest is the most bytes that one search fetches.
	rows, largest int
}

func (p *pager) startPage(hash uint32, point int64) {
	p.pages, p.rows = append(p.pages, page{hash: hash, point: point, offset: int64(len(p.data))}), 0
}

func (p *pager) put(records []byte, count int) {
	p.data, p.rows = append(p.data, records...), p.rows+count
	p.pages[len(p.pages)-1].size += uint32(len(records))
}

// add adds all the records of a hash.
func (p *pager) add(hash uint32, records []byte, count int) {
	if d := p.disk; d.axis != nil && count > 2*d.pageRows {
		if all := d.place(records); all != nil {
			p.divide(hash, all)
			return
		}
	}
	if len(p.pages) == 0 || p.rows >= p.disk.pageRows {
		p.startPage(hash, math.MinInt64)
	}
	p.put(records, count)
	p.largest = max(p.largest, len(records))
}

// divide gives a key pages of its own. A page repeats the earlier records that overlap it, and has at least as many new
// ones, so that the repeats at most double the file.
func (p *pager) divide(hash uint32, all []placed) {
	var held []placed
	for point := int64(math.MinInt64); len(all) > 0; {
		held = slices.DeleteFunc(held, func(r placed) bool { return !p.disk.axis.overlaps || r.end < point })
		n := min(max(p.disk.pageRows, len(held)), len(all))
		// No page starts at the greatest point, which stands for all the numbers beyond it too.
		for n < len(all) && (all[n].start == all[n-1].start || all[n].start == math.MaxInt64) {
			n++
		}
		held, all = append(held, all[:n]...), all[n:]
		p.startPage(hash, point)
		for _, r := range held {
			p.put(r.data, 1)
		}
		p.largest = max(p.largest, int(p.pages[len(p.pages)-1].size))
		if len(all) > 0 {
			point = all[0].start
		}
	}
	p.rows = p.disk.pageRows // The next hash starts a page.
}
