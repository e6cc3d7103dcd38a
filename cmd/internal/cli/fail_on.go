package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/internal/errs"
	"github.com/stackhist/hist/query"
)

const anyKind = "any"

// severities are listed from the mildest.
var severities = []string{string(query.Info), string(query.Warning), string(query.Critical)}

// failOn holds the flags that say what fails a CI job.
type failOn struct {
	choices, chosen []string
	least           string
}

func (g *failOn) flags(cmd *cobra.Command, choices []string, usage string) {
	g.choices = choices
	cmd.Flags().StringSliceVar(&g.chosen, "fail-on", nil, usage)
	cmd.Flags().StringVar(&g.least, "min-severity", string(query.Info), "let what is below this `severity` pass --fail-on: info, warning or critical")
	completeFlag(cmd, "min-severity", cobra.FixedCompletions(severities, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "fail-on", cobra.FixedCompletions(append(slices.Clone(choices), anyKind), cobra.ShellCompDirectiveNoFileComp))
}

// check refuses flags that would let everything pass by mistake.
func (g *failOn) check(cmd *cobra.Command) error {
	switch {
	case cmd.Flags().Changed("fail-on") && !g.isSet():
		return errs.Errorf("--fail-on is empty, so nothing could fail").Hint("give any or some kinds, or leave the flag out")
	case !slices.Contains(severities, g.least):
		return errs.Errorf("--min-severity: there is no severity %q", g.least).
			Hint("give one of %s", strings.Join(severities, ", "))
	case cmd.Flags().Changed("min-severity") && !g.isSet():
		return errs.Errorf("--min-severity does nothing without --fail-on").Hint("add --fail-on any")
	}
	for _, kind := range g.chosen {
		if kind != anyKind && !slices.Contains(g.choices, kind) {
			return errs.Errorf("--fail-on: there is no kind %q", kind).
				Hint("give any, or some of %s", strings.Join(g.choices, ","))
		}
	}
	return nil
}

func (g *failOn) isSet() bool { return len(g.chosen) > 0 }

// stops reports whether the gate names one of some kinds. inAny says whether "any" covers them.
func (g *failOn) stops(severity query.Severity, inAny bool, kinds ...string) bool {
	isChosen := func(kind string) bool { return slices.Contains(g.chosen, kind) }
	severe := slices.Index(severities, string(severity)) >= slices.Index(severities, g.least)
	return severe && (inAny && isChosen(anyKind) || slices.ContainsFunc(kinds, isChosen))
}
