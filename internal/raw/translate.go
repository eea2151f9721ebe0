package raw

import (
	"encoding/binary"
	"unsafe"
)

// Translate replaces each byte of some text by its entry in a table.
func Translate(text []byte, table *[256]byte) {
	translateGo(text[translateBlocks(text, table):], table)
}

// TranslateWords is Translate for the bytes of some words.
func TranslateWords(words []int64, table *[256]byte) {
	Translate(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words)), table)
}

func translateGo(text []byte, table *[256]byte) {
	_ = table[0]
	for ; len(text) >= 4; text = text[4:] {
		binary.LittleEndian.PutUint32(text, uint32(table[text[0]])|uint32(table[text[1]])<<8|uint32(table[text[2]])<<16|uint32(table[text[3]])<<24)
	}
	for i, b := range text {
		text[i] = table[b]
	}
}
