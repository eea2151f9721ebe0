package link

import (
	"testing"
	"time"
)

func TestPiecesSuitTheirLine(t *testing.T) {
	const compressing, shrink = 200e6, 4
	for _, c := range []struct {
		bytesPerSecond float64
		largest        int64
		plain          bool
	}{{16e3, 32 << 10, false}, {12e6, largestPiece, false}, {1e9, largestPiece, true}} {
		p, now, plain := newPace(), time.Unix(0, 0), 0
		for range 2000 {
			speed := min(c.bytesPerSecond*shrink, compressing)
			if p.plain {
				speed = c.bytesPerSecond
				plain++
			}
			each := time.Duration(float64(p.size) / speed * float64(time.Second))
			now = now.Add(each)
			p.answered(p.size, each*inFlight, now)
		}
		if p.size > c.largest || p.size < c.largest/4 || c.plain && plain < 1800 || !c.plain && plain > 200 {
			t.Errorf("%+v: the pieces have %d bytes, and %d of 2000 were plain", c, p.size, plain)
		}
	}
}
