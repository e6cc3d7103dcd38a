// Command hist is git blame for Pulumi state. Run `hist help` for its commands.
package main

import (
	"os"

	"github.com/stackhist/hist/cmd/internal/cli"
)

func main() { os.Exit(cli.Process()) }
