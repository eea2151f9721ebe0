// Gvbmr95 runs a pass: it reads each event file once, and writes every view's
// outputs with a control report. See docs/commands.md.
package main

import "github.com/onepass/onepass/cmd/internal/cli"

func main() { cli.Main(cli.GVBMR95()) }
