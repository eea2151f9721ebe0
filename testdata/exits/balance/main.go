// Balance is a lookup exit that keeps state: the key is an account and an amount, and the record adds the account's balance so far.
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/onepass/onepass/exit"
)

func main() {
	balances := map[string]int64{}
	err := exit.Serve(os.Stdin, os.Stdout, exit.Func(func(call exit.Call) (exit.Answer, error) {
		account := string(call.Data[:4])
		cents, err := strconv.ParseInt(string(call.Data[4:]), 10, 64)
		balances[account] += cents
		return exit.Answer{Records: [][]byte{fmt.Appendf(nil, "%s%+012d", call.Data, balances[account])}}, err
	}))
	if err != nil {
		log.Fatal(err)
	}
}
