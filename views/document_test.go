package views

import "testing"

func TestTextIsTheSameHoweverWindowsSavedIt(t *testing.T) {
	for _, saved := range []string{"A=é", "\xEF\xBB\xBFA=é", "\xFF\xFEA\x00=\x00\xE9\x00", "\xFE\xFF\x00A\x00=\x00\xE9"} {
		if got := string(Document{Content: []byte(saved)}.Text()); got != "A=é" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}
