package records

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
)

var errStreamShared = errors.New("a stream cannot be divided by --part: save it as a file first")

// share returns the sources that have a part in the scan's share, and tells
// each which. Shares divide the stored bytes of all the partitions, end to end.
func (s *Scan) share() ([]*source, error) {
	part, parts := int64(s.options.Part), int64(s.options.Parts)
	if parts <= 1 {
		return s.sources, nil
	}
	if part < 1 || part > parts {
		return nil, fmt.Errorf("there is no part %d of %d", part, parts)
	}
	var total int64
	for _, src := range s.sources {
		if src.size < 0 {
			return nil, src.fault(0, errStreamShared)
		}
		total += src.size
	}
	var shared []*source
	// The share's bounds, from the start of each source in turn.
	from, to := Scale(total, part-1, parts), Scale(total, part, parts)
	for _, src := range s.sources {
		var included bool
		if s.options.Sequential || src.size == 0 {
			// A file that is not divided goes to the share that holds its middle.
			middle := src.size / 2
			included = from <= middle && (middle < to || part == parts)
		} else {
			src.storedFrom, src.storedTo = max(from, 0), min(to, src.size)
			included = src.storedFrom < src.storedTo
		}
		if included {
			shared = append(shared, src)
		}
		from, to = from-src.size, to-src.size
	}
	return shared, nil
}

// place turns the source's share of its stored bytes into a range of its body.
func (s *source) place(b *body) error {
	if s.storedFrom == 0 && s.storedTo == s.size {
		return nil
	}
	size := b.size
	if b.stream != nil {
		// Only decoding it all tells how long it is.
		trial, err := s.openBody()
		if err != nil {
			return err
		}
		defer trial.close()
		if size, err = io.Copy(io.Discard, trial.stream); err != nil {
			return err
		}
	}
	grain := int64(1)
	if s.Framing.Kind == Fixed {
		grain = int64(s.Framing.Length)
	}
	s.from = Scale(size, s.storedFrom, s.size) / grain * grain
	if s.storedTo < s.size {
		s.to = Scale(size, s.storedTo, s.size) / grain * grain
	}
	return nil
}

// Scale returns n*part/whole, for a part no greater than the whole.
func Scale(n, part, whole int64) int64 {
	high, low := bits.Mul64(uint64(n), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}
