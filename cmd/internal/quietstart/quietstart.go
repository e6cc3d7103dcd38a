// Package quietstart keeps a dependency from questioning the terminal at every start.
//
// Pulumi's securestore links in Bubble Tea, whose init asks the terminal for its background
// colour. That swallows typed-ahead keys, and takes five seconds where no answer comes. It is
// skipped when CI is set, so this package sets CI until that init has run. Only hist's own main
// package imports it: a library has no business in its caller's environment.
//
// Go initialises the ready package whose path sorts first. This one must import only os: it then
// goes before os/exec, which Bubble Tea waits for.
package quietstart

import "os"

var earlier, wasSet = os.LookupEnv("CI")

func init() { _ = os.Setenv("CI", "true") }

// End restores the environment. It is for the init of main, which runs last.
func End() {
	if wasSet {
		_ = os.Setenv("CI", earlier)
	} else {
		_ = os.Unsetenv("CI")
	}
}
