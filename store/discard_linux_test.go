package store

import (
	"bytes"
	"testing"
)

func TestDiscardFreesOnlyItsOwnBytes(t *testing.T) {
	file, err := (&Local{FS: OS}).Scratch("/dev/shm").Temp()
	if err != nil {
		t.Skip("no tmpfs:", err)
	}
	defer file.Close()
	want := bytes.Repeat([]byte{1}, 30_000)
	if _, err := file.WriteAt(want, 0); err != nil {
		t.Fatal(err)
	}
	file.(Discarder).Discard(1_001, 20_000)
	clear(want[1_001:21_001])
	got := make([]byte, len(want))
	if _, err := file.ReadAt(got, 0); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%d bytes are freed, want 20,000 from the 1,001st; %v", bytes.Count(got, []byte{0}), err)
	}
}
