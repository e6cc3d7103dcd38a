package cli

import (
	"github.com/spf13/cobra"
)

// pathFlags are flags that also take the arguments after them, as a shell's pattern gives those.
type pathFlags []pathFlag

// pathFlag is one use of such a flag.
type pathFlag struct {
	paths *[]string
	// after counts the arguments ahead of it.
	after int
}

func (p *pathFlags) add(cmd *cobra.Command, paths *[]string, name, usage string) {
	cmd.Flags().Func(name, usage, func(path string) error {
		*paths, *p = append(*paths, path), append(*p, pathFlag{paths, cmd.Flags().NArg()})
		return nil
	})
}

// take gives each flag its arguments, and returns those ahead of them all.
func (p pathFlags) take(args []string) []string {
	for i, flag := range p {
		end := len(args)
		if i+1 < len(p) {
			end = p[i+1].after
		}
		*flag.paths = append(*flag.paths, args[flag.after:end]...)
	}
	if len(p) > 0 {
		return args[:p[0].after]
	}
	return args
}
