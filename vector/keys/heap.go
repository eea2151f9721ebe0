package keys

import "encoding/binary"

// heap holds the bytes of long keys, each after its length.
type heap []byte

// add stores a long key's bytes, and returns its low with their place.
func (h *heap) add(low int64, bytes []byte) int64 {
	at := len(*h)
	if need := at + 4 + len(bytes); need > cap(*h) {
		*h = append(make(heap, 0, 2*need), *h...)
	}
	*h = append(binary.LittleEndian.AppendUint32(*h, uint32(len(bytes))), bytes...)
	return low&^place | int64(at)
}

func (h heap) bytes(low int64) []byte {
	entry := h[low&place:]
	return entry[4:][:binary.LittleEndian.Uint32(entry)]
}
