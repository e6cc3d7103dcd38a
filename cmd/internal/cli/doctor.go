package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/stackhist/hist/cmd/internal/render"
	"github.com/stackhist/hist/internal/ingest"
	"github.com/stackhist/hist/internal/team"
	"github.com/stackhist/hist/query"
)

type doctorOptions struct {
	filter             query.Filter
	ingest             ingest.Options
	offline, allStacks bool
	gate               gate
}

func (a *app) doctorCommand() *cobra.Command {
	var o doctorOptions
	cmd := &cobra.Command{
		Use:   "doctor [stack]",
		Short: "Ingest, then list what is wrong, worst first",
		Example: `  hist doctor
  hist doctor shop/prod --backend s3://my-state
  hist doctor --all-stacks
  hist doctor --fail-on refs,drift --baseline known.json --format markdown`,
		Args:              takes(0, 1),
		ValidArgsFunction: inOrder(a.completeStacks),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(a.stackArgument(args), a.loadGate(cmd, &o.gate)); err != nil {
				return err
			}
			o.filter.Brief = !a.json && !o.filter.All
			if o.allStacks {
				return a.doctorAll(cmd.Context(), o)
			}
			return a.doctor(cmd.Context(), o)
		},
	}
	a.queryFlags(cmd)
	a.filterFlags(cmd, &o.filter, "show every finding in full, the harmless and the resolved too")
	ingestFlags(cmd, &o.ingest)
	o.gate.flags(cmd)
	cmd.Flags().BoolVar(&o.offline, "offline", false, "answer from the index as it is")
	cmd.Flags().BoolVar(&o.allStacks, "all-stacks", false, "every stack of the backend or, with --offline, of the index")
	excludeOffline(cmd)
	return cmd
}

func (a *app) doctor(ctx context.Context, o doctorOptions) error {
	c, stack, err := a.fresh(ctx, o.offline, o.ingest)
	if err != nil {
		return err
	}
	return a.readStack(ctx, c, stack, withNeighbours, func(s subject) error {
		d, err := s.Doctor(o.filter)
		if err != nil {
			return err
		}
		d.Notes = append(d.Notes, a.lapsedIn(o.filter, render.Checkup{About: s.about(), Diagnosis: d})...)
		defer a.enforce(&o.gate, stack.String(), d)
		return show(a, render.AboutStack(s.Stack()), d, func(p *render.Printer) {
			s.prepare(p, o.filter)
			p.Doctor(s.Stack(), d)
		})
	})
}

// lapsedIn is lapsed for the findings of some stacks.
func (a *app) lapsedIn(filter query.Filter, checkups ...render.Checkup) []string {
	var survey team.Survey
	for _, c := range checkups {
		survey.Stacks = append(survey.Stacks, *c.Stack)
		if c.Diagnosis != nil && !c.NewestMissing && filter.String() == "" {
			survey.Whole = append(survey.Whole, *c.Stack)
		}
	}
	return a.lapsed(survey)
}
