package ops

import (
	"testing"
	"time"
)

func TestProfileByServerAndTimeOfDay(t *testing.T) {
	profile, err := ParseProfile("8@19:00, 2@8:00, york=1")
	if err != nil {
		t.Fatal(err)
	}
	for hour, want := range map[int]int{0: 8, 7: 8, 8: 2, 18: 2, 19: 8} {
		now := time.Date(2027, 2, 15, hour, 0, 0, 0, time.Local)
		if leeds, york := profile.agents("leeds", now), profile.agents("york", now); leeds != want || york != 1 {
			t.Errorf("at %d:00 leeds has %d agents and york %d", hour, leeds, york)
		}
	}
}
