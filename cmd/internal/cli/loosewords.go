package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onepass/onepass/pipeline"
)

var errLooseWord = errors.New("a word after --exit is no file and no flag, and is not shown in case it is a password; " +
	"write --exit 'NAME=COMMAND' in quotes, after the files")

// noLooseWords refuses such a word at once, for a command that would otherwise put it in the report of a failed run.
func noLooseWords(_ *cobra.Command, args []string) error {
	if slices.ContainsFunc(looseWords(os.Args), func(word string) bool { return slices.Contains(args, word) }) {
		return errLooseWord
	}
	return nil
}

// hideLooseWords replaces a refusal that quotes part of an exit's command, which may hold a password.
// That happens when the command lacks its quotes, so that its arguments are taken for files and flags.
func hideLooseWords(err error, args []string) error {
	if coded, ok := errors.AsType[*pipeline.Error](err); err == nil || ok && coded.Code != pipeline.ExitRefused {
		return err
	}
	if slices.ContainsFunc(looseWords(args), func(word string) bool { return strings.Contains(err.Error(), word) }) {
		return errLooseWord
	}
	return err
}

// looseWords returns the arguments that follow an --exit of one word, up to the next long flag, and any -exit that lacks a hyphen.
// It leaves out those that name a file.
func looseWords(args []string) (words []string) {
	loose := false
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "--exit="), i > 0 && args[i-1] == "--exit":
			loose = !strings.Contains(arg, " ")
		case strings.HasPrefix(arg, "--"):
			loose = false
		case loose, strings.HasPrefix(arg, "-exit="):
			if _, missing := os.Stat(arg); missing != nil {
				words = append(words, arg)
			}
		}
	}
	return words
}
