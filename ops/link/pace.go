package link

import "time"

const (
	smallestPiece, firstPiece, largestPiece = 4 << 10, 16 << 10, 1 << 20
	// pieceTime is about how long a piece should take to be answered.
	pieceTime = 2 * time.Second
	// A round is so many of the largest pieces, all compressed or all plain. The slower way has one round in trialEvery.
	roundPieces, trialEvery = 24, 32
	// fastRound is a plain round at 200 MB a second, which leaves compression too little to gain to be tried.
	fastRound = time.Second * roundPieces * largestPiece / 200_000_000
)

// pace fits a batch's pieces to its line. Their size keeps a fast line full, and on a slow one lets nothing wait
// behind minutes of data. A line that takes the largest pieces may be faster than compression, so there both ways are timed.
type pace struct {
	size  int64
	plain bool

	rounds, pieces int
	roundBegan     time.Time
	// lastRound is how long the last round took, by whether it was plain.
	lastRound map[bool]time.Duration
}

func newPace() *pace { return &pace{size: firstPiece, lastRound: map[bool]time.Duration{}} }

// answered takes note of a piece that has just been answered.
func (p *pace) answered(length int64, took time.Duration, now time.Time) {
	// The last piece of a file may be tiny, and shows a slow line but not a fast one.
	ratio := pieceTime.Seconds() / max(took, time.Microsecond).Seconds()
	if fitting := int64(float64(length) * min(ratio, 2)); ratio < 1 || fitting > p.size {
		p.size = min(max(fitting, smallestPiece), largestPiece)
	}
	switch {
	case p.size < largestPiece:
		p.plain, p.pieces = false, 0
	case length < largestPiece:
	case p.pieces == 0:
		p.roundBegan, p.pieces, p.plain = now, 1, p.plain || p.rounds == 0
	case p.pieces < roundPieces:
		p.pieces++
	default:
		p.lastRound[p.plain], p.pieces = now.Sub(p.roundBegan), 0
		p.rounds++
		// A way that has had no round seems to take no time, and so has the next.
		faster := p.lastRound[true] < p.lastRound[false]
		p.plain = p.lastRound[true] < fastRound || faster != (p.rounds%trialEvery == 0)
	}
}
