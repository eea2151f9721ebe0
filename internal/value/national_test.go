package value

import "testing"

func TestNationalDigitsAreNumeric(t *testing.T) {
	for stored, want := range map[string]bool{"\x009\x000": true, "\x009\x00 ": false, "9090": false, "": false} {
		if got := (Format{Usage: National, Length: len(stored)}).IsNumeric([]byte(stored)); got != want {
			t.Errorf("IsNumeric(%q) is %v", stored, got)
		}
	}
}
