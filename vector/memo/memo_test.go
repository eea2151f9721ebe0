package memo

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/onepass/onepass/internal/tests/vectortest"
	"github.com/onepass/onepass/vector"
)

func TestABatchRecallsOnlyWhatItLearnt(t *testing.T) {
	const inputs = 40
	r, dictionary := rand.New(rand.NewPCG(1, 2)), vector.NewDictionary()
	for dictionary.Len() < inputs {
		dictionary.Add(fmt.Append(nil, dictionary.Len()))
	}
	for name, m := range map[string]*Batch[int32]{
		"words": ForWords[int32](3, 1<<12), "few words": ForWords[int32](3, 8),
		"numbers": ForNumbers[int32](64), "few numbers": ForNumbers[int32](8), "codes": ForCodes[int32](dictionary),
	} {
		// One vector holds each row's input in all three forms. The bytes after a text's three must not count.
		v := &vector.Vector{Low: new([vector.Size]int64), Code: new([vector.Size]int32), Data: make([]byte, 8*vector.Size), Start: &vector.WordStarts}
		var learnt [inputs]bool
		recalled := 0
		for round := range 50 {
			for row := range vector.Size {
				input := r.Int32N(inputs)
				v.Low[row], v.Code[row] = int64(input), input
				binary.LittleEndian.PutUint64(v.Data[8*row:], uint64(input)|r.Uint64()<<24)
			}
			rows := []vector.Rows{vectortest.Rows(r, vector.Size), vector.FirstRows(1 + r.IntN(vector.Size))}[round%2]
			var results [vector.Size]int32
			unknown := m.Recall(v, rows, &results)
			skipped := unknown.Mask()
			for _, row := range rows {
				if input := v.Code[row]; !skipped.Has(int(row)) && (!learnt[input] || results[row] != input+1) {
					t.Fatalf("%s: %d is recalled as %d", name, input, results[row])
				}
			}
			for _, row := range unknown[:min(len(unknown), 3)] {
				learnt[v.Code[row]] = true
				m.Learn(v, row, v.Code[row]+1)
			}
			recalled += len(rows) - len(unknown)
		}
		if recalled == 0 {
			t.Errorf("%s: nothing was recalled", name)
		}
	}
}

func TestTextForgetsWhenFull(t *testing.T) {
	var memo Text[int]
	room, hits := make([]byte, 0, 8+vector.Slack), 0
	for i := range 40000 {
		n := i / 2 % 9000
		result, found := memo.Find(fmt.Append(room, n))
		if found && *result != n {
			t.Fatalf("%d was remembered as %d", n, *result)
		}
		*result = n
		if found {
			hits++
		}
	}
	if hits < 19000 {
		t.Errorf("only %d were found", hits)
	}
}
