package stamp

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestNext(t *testing.T) {
	now := time.Date(2027, 2, 15, 14, 0, 0, 5_400_000, time.UTC)
	for last, want := range map[Stamp]Stamp{
		"":                           "2027-02-15-14.00.00.005001",
		"2027-02-15-13.00.00.000041": "2027-02-15-14.00.00.005042",
		"2027-02-15-14.00.00.005999": "2027-02-15-14.00.00.006001",
		"2027-12-31-23.59.59.999999": "2028-01-01-00.00.00.000001",
	} {
		if got := last.next(now); got != want {
			t.Errorf("after %q came %s, want %s", last, got, want)
		}
	}
}

func TestStampsAscendWhateverTheClockDoes(t *testing.T) {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Date(2027, 2, 15, 14, 0, 0, 0, time.UTC)
	stamps := []Stamp{Stamp("").next(now)}
	for i := range 20_000 {
		now = now.Add(time.Duration(random.IntN(2001)-1000) * time.Microsecond)
		next, err := Parse(string(stamps[i].next(now)))
		if err != nil || next <= stamps[i] {
			t.Fatalf("after %s came %s (%v)", stamps[i], next, err)
		}
		stamps = append(stamps, next)
	}
	if err := Verify(stamps); err != nil {
		t.Error(err)
	}
	if Verify([]Stamp{stamps[0], stamps[0]}) == nil || Verify([]Stamp{stamps[0], stamps[2]}) == nil {
		t.Error("a duplicate or a gap passed")
	}
}
