package main

import (
	"fmt"
	"io"
	"os"

	"github.com/onepass/onepass/exit"
)

// exitWord, as the first argument, makes this program the lookup exit of exitJob.
const exitWord = "exit"

// serveExit answers a key of ten digits with a record of the key and its last three digits.
func serveExit(w io.Writer) error {
	records := make([][]byte, 1)
	return exit.Serve(os.Stdin, w, exit.Func(func(call exit.Call) (exit.Answer, error) {
		records[0] = append(append(records[0][:0], call.Data...), call.Data[7:]...)
		return exit.Answer{Records: records}, nil
	}))
}

// exitJob adds up a value for each of so many distinct keys, on one thread. The lookup has some more keys.
func exitJob(rows int, value, more string) job {
	events := storedSource("events", fmt.Sprint("keys-", rows), rows, []field{{"id", zoned, 10, 0, number(func(id int) int { return id })}})
	const pass = `  scores:
    format: fixed
    encoding: cp1047
    fields: [{name: id, type: zoned, length: 10, signed: false}, {name: score, type: zoned, length: 3}]
lookups:
  rated: {file: scores, match: {id: id}%s}
views:
  total: {source: events, columns: [{name: score, value: %q, aggregate: sum}], output: csv}
`
	return passJob(fmt.Sprintf(pass, more, value), events).with(func(j *job) { j.threads = 1 })
}

func (w workload) exits() []benchCase {
	self, _ := os.Executable() // The benchmark has stopped already if this fails.
	called := func(name, about, more string) benchCase {
		j := exitJob(w.rows, "rated.score", more).with(func(j *job) { j.flags = []string{"--exit", fmt.Sprintf("rated='%s' %s", self, exitWord)} })
		return benchCase{name, about, j, exitJob(w.rows, "MOD(id, 1000)", ""), sameBytes, 1}
	}
	return []benchCase{
		called("lookup-exit", "a Go program looks up a distinct key for every record, on one thread", ""),
		called("lookup-exit-state", "the same, with `keeps_state`", ", keeps_state: true"),
	}
}
