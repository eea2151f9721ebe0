package records

import "fmt"

// measured cuts records that tell their own lengths. Nothing marks where one
// starts, so the blocks of a file are cut one after another.
type measured func(data []byte) (int, error)

func (m measured) cut(data []byte, from, stop int, final bool, into *index) (int, error) {
	for from < stop {
		length, err := m(data[from:])
		switch rest := len(data) - from; {
		case err != nil:
			return from, err
		case length < 1:
			return from, fmt.Errorf("its counts give it a length of %d", length)
		case length > rest && final:
			return from, fmt.Errorf("the file ends %d bytes into the record: it was cut short, or the layout is not the file's", rest)
		case length > rest:
			return from, nil
		}
		into.add(from, length)
		from += length
	}
	return from, nil
}

func (measured) guess([]byte, int) int { return -1 }

func (measured) overlong() error {
	return fmt.Errorf("its counts make it longer than the limit of %d bytes", MaxLength)
}

func (measured) appendFrame(dst, record []byte) []byte { return append(dst, record...) }
