package format

import "testing"

func TestPairSetCountsEachPairOnceAsItGrows(t *testing.T) {
	const different = 5000
	var set pairSet
	set.reset(0)
	counts := make([]int64, 2)
	for i := range 4 * different {
		set.add([]pair{{low: int64(i % different)}, {high: uint32(i / 4), group: 1}}, counts)
	}
	if counts[0] != different || counts[1] != different {
		t.Errorf("counted %v, want %d of each", counts, different)
	}
}
