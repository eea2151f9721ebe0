// Instalments is a write exit: one record for each instalment of an invoice. The last takes the odd cents.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/onepass/onepass/exit"
)

func main() {
	if err := exit.Serve(os.Stdin, os.Stdout, exit.Func(instalments)); err != nil {
		log.Fatal(err)
	}
}

func instalments(call exit.Call) (answer exit.Answer, err error) {
	var invoice, count, cents int64
	if _, err := fmt.Sscanf(strings.Replace(string(call.Data), ".", "", 1), "%d,%d,%d", &invoice, &count, &cents); err != nil {
		return answer, fmt.Errorf("record %d: %w", call.Record, err)
	}
	for number := int64(1); number <= count; number++ {
		share, sign := cents/count, ""
		if number == count {
			share += cents % count
		}
		if share < 0 {
			share, sign = -share, "-"
		}
		answer.Records = append(answer.Records, fmt.Appendf(nil, "%d,%d,%s%d.%02d", invoice, number, sign, share/100, share%100))
	}
	return answer, nil
}
