// Format sorts and formats the extract files that gvbmr95 extract writes. See docs/commands.md.
package main

import "github.com/onepass/onepass/cmd/internal/cli"

func main() { cli.Main(cli.Format()) }
