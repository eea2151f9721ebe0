package offheap

import (
	"slices"
	"testing"
)

func TestAnArenaKeepsWhatComesAfterAMark(t *testing.T) {
	const pieces, length = 40, 30_001
	arena := new(Arena)
	var taken [][]int64
	var marks []Mark
	for i := range int64(pieces) {
		odd, numbers := Take[byte](arena, 3), Take[int64](arena, length)
		if slices.Max(odd) != 0 || slices.Max(numbers) != 0 {
			t.Fatalf("piece %d is not zero", i)
		}
		copy(numbers, slices.Repeat([]int64{i + 1}, length))
		taken, marks = append(taken, numbers), append(marks, arena.Mark())
	}
	for i, numbers := range taken {
		if slices.Min(numbers) != int64(i+1) || slices.Max(numbers) != int64(i+1) {
			t.Fatalf("piece %d has been overwritten", i)
		}
		arena.FreeTo(marks[i])
	}
	if held := slices.DeleteFunc(slices.Clone(*arena.unmap), func(unmap func()) bool { return unmap == nil }); len(held) != 1 {
		t.Errorf("%d blocks are left", len(held))
	}
	arena.Free()
}
