// Command hist is git blame for Pulumi state. Run `hist help` for its commands.
package main

import (
	"os"

	"github.com/stackhist/hist/cmd/internal/cli"
	"github.com/stackhist/hist/cmd/internal/quietstart"
)

func init() { quietstart.End() }

func main() { os.Exit(cli.Process()) }
