package raw

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestTranslateLooksUpEveryByteAndNoOther(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	var table [256]byte
	for length := range 600 {
		text := make([]byte, length+64)
		_, _ = random.Read(table[:])
		_, _ = random.Read(text)
		want := bytes.Clone(text)
		for i, b := range text[:length] {
			want[i] = table[b]
		}
		if Translate(text[:length], &table); !bytes.Equal(text, want) {
			t.Fatalf("%d bytes: got %x, want %x", length, text, want)
		}
	}
}
