package raw

import (
	"unsafe"
)

// Translate replaces each byte of some text by its entry in a table.
func Translate(text []byte, table *[256]byte) { translate(text, table) }

var translate = translateGo

// TranslateWords is Translate for the bytes of some words.
func TranslateWords(words []int64, table *[256]byte) {
	Translate(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words)), table)
}

func translateGo(text []byte, table *[256]byte) {
	_ = table[0]
	whole := len(text) &^ 7
	for at := 0; at < whole; at += 8 {
		b := Of(text).From(at).Word(0)
		b[0], b[1], b[2], b[3] = table[b[0]], table[b[1]], table[b[2]], table[b[3]]
		b[4], b[5], b[6], b[7] = table[b[4]], table[b[5]], table[b[6]], table[b[7]]
	}
	for i, b := range text[whole:] {
		text[whole+i] = table[b]
	}
}
