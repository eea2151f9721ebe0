//go:build !linux

package sortphase

func mapHuge(size int) (memory []byte, unmap func(), err error) {
	return make([]byte, size), func() {}, nil
}
