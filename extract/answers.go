package extract

import (
	"github.com/onepass/onepass/exit"
	"github.com/onepass/onepass/vector"
)

// answerCache holds one thread's answers from a lookup exit that keeps no state, by key.
// When it is full it starts afresh or, if keys have seldom repeated, is given up.
type answerCache struct {
	// places gives the index in answers of each key's. It is nil once the cache has been given up.
	places  map[string]int
	answers []cachedAnswer
	// records has the bytes of the answers.
	records    []byte
	size, hits int
	// placeOf has the index for each row of the current batch.
	placeOf [vector.Size]int
}

type cachedAnswer struct {
	code       exit.Code
	start, end int
}

const (
	answerCacheSize = 8 << 20
	// entrySize is about what an entry takes besides the bytes of its key and its record.
	entrySize = 64
)

func newAnswerCache() *answerCache { return &answerCache{places: map[string]int{}} }

// inUse makes room for another batch, and reports whether the cache is still worth asking.
func (a *answerCache) inUse() bool {
	switch {
	case a.size+len(a.records) <= answerCacheSize:
	case 4*a.hits < len(a.answers):
		*a = answerCache{}
	default:
		clear(a.places)
		a.answers, a.records, a.size, a.hits = a.answers[:0], a.records[:0], 0, 0
	}
	return a.places != nil
}

// askForNewKeys calls the exit once for each key that the cache lacks, and answers all the rows from the cache.
func (c *call) askForNewKeys(rows *vector.Mask) error {
	a := c.session.answers
	for row := range rows.All() {
		key := c.Args[0].Vector.Bytes(row)
		place, known := a.places[string(key)]
		if known {
			a.hits++
		} else {
			place = len(a.answers)
			a.places[string(key)], a.answers = place, append(a.answers, cachedAnswer{})
			a.size += entrySize + len(key)
			c.add(row)
		}
		a.placeOf[row] = place
	}
	err := c.send(func(row int, code exit.Code, record []byte) {
		a.answers[a.placeOf[row]] = cachedAnswer{code, len(a.records), len(a.records) + len(record)}
		a.records = append(a.records, record...)
	})
	for row := range rows.All() {
		answer := a.answers[a.placeOf[row]]
		c.store(row, answer.code, a.records[answer.start:answer.end])
	}
	return err
}
